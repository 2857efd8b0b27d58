// Firmware logic: the device calls `on_tick` once a second. Temperatures are in tenths of a degree.
//
//     crowny test thermostat.cy
//     crowny build thermostat.cy -o thermostat.cyb

const TARGET: i16 = 200;
const HYSTERESIS: i16 = 5;
const MAX_FAILED_READS = 3;

let uart = Uart::open(115_200);
let mut is_heating = false;
let mut failed_read_count = 0;

fn should_heat(temperature: i16, was_heating: bool) -> bool {
    temperature < if was_heating { TARGET + HYSTERESIS } else { TARGET - HYSTERESIS }
}

fn on_tick() {
    if let Some(temperature) = read_temperature() {
        failed_read_count = 0;
        is_heating = should_heat(temperature, is_heating);
    } else {
        failed_read_count += 1;
        if failed_read_count == MAX_FAILED_READS {
            is_heating = false;
            uart.write_line("sensor fault");
        }
    }
    set_heater(is_heating);
}

#[test]
fn keeps_its_state_near_the_target() {
    assert_eq(should_heat(TARGET, true), true);
    assert_eq(should_heat(TARGET, false), false);
}
