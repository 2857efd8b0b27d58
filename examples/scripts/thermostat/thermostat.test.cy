// Stubs for the functions and the type in externs.cy, and the tests that need them.

let mut sensor_reading: i16? = None;
let mut is_heater_on = false;

fn read_temperature() -> Option<i16> {
    sensor_reading
}

fn set_heater(is_on: bool) {
    is_heater_on = is_on;
}

struct Uart {
    lines: [str],
}

impl Uart {
    fn open(_baud_rate: u32) -> Uart {
        Uart { lines: [] }
    }

    fn write_line(&mut self, line: str) {
        self.lines.push(line);
    }
}

// Runs a tick for each reading, and returns the heater's state after each.
fn run_ticks(readings: [i16?]) -> [bool] {
    readings.map(|reading| {
        sensor_reading = reading;
        on_tick();
        is_heater_on
    })
}

#[test]
fn heats_until_above_the_target() {
    assert_eq(run_ticks([Some(190), Some(204), Some(205)]), [true, true, false]);
}

#[test]
fn stops_after_three_failed_reads() {
    assert_eq(run_ticks([Some(100), None, None, None, None]), [true, true, true, false, false]);
    assert_eq(uart.lines, ["sensor fault"]);
}
