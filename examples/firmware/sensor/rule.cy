// Runs a fan by the median of the last few temperatures, and reports when that changes.
extern fn read_adc(channel: int) -> int;
extern fn set_fan(on: bool);

const THERMISTOR = 0;
const WINDOW = 5;
// In tenths of a degree. The gap between the two keeps the fan from chattering.
const TOO_HOT = 450;
const COOL_AGAIN = 400;

let recent = [0; WINDOW];
let mut samples = 0;
let mut cooling = false;

// A single spike on the wire cannot move a median.
fn median() -> int {
    let sorted = recent.slice(0, WINDOW);
    sorted.sort();
    sorted[WINDOW / 2]
}

fn on_sample() {
    // 12 bits span 0 to 100 degrees.
    recent[samples % WINDOW] = read_adc(THERMISTOR) * 1000 / 4095;
    samples += 1;
    let level = median();
    let limit = if cooling { COOL_AGAIN } else { TOO_HOT };
    if (level > limit) != cooling {
        cooling = !cooling;
        set_fan(cooling);
        print(f"sample {samples}: {level / 10}.{level % 10} °C");
    }
}
