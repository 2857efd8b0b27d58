// The factory script: a PID loop, and the Modbus registers that expose it.

extern fn read_temperature() -> f32;
extern fn set_heater(duty: f32);

const KP: f32 = 0.01;
const KI: f32 = 0.0002;
const KD: f32 = 0.005;

// A later script inherits these, by name and type.
let mut setpoint: f32 = 20.0;
let mut integral: f32 = 0.0;
let mut temperature = read_temperature();
let mut duty: f32 = 0.0;

fn limit(value: f32) -> f32 { value.max(0.0).min(1.0) }

fn update() {
    let previous = temperature;
    temperature = read_temperature();
    let error = setpoint - temperature;
    integral = limit(integral + KI * error);
    duty = limit(KP * error + integral - KD * (temperature - previous));
    set_heater(duty);
}

// Temperatures are in tenths of a degree, and the duty in thousandths. -1 is no such register.
fn read_register(address: u16) -> i32 {
    if address == 0 { (setpoint * 10.0) as i32 }
    else if address == 1 { (temperature * 10.0).round() as i32 }
    else if address == 2 { (duty * 1000.0).round() as i32 }
    else { -1 }
}

fn write_register(address: u16, value: u16) -> bool {
    if address == 0 { setpoint = value as f32 / 10.0; }
    address == 0
}
