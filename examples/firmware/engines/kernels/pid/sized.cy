// `step_count` steps of a clamped PID controller on a first-order plant; returns the output in 0.01 units.
fn run(step_count: int) -> int {
    let mut value = 0.0f32;
    let mut integral = 0.0f32;
    let mut previous_error = 0.0f32;
    for step in 0..step_count as i32 {
        let error = 50.0 - value;
        integral += error * 0.01;
        let mut output = 2.2 * error + 0.7 * integral + 0.05 * (error - previous_error) / 0.01;
        if output > 100.0 { output = 100.0; } else if output < 0.0 { output = 0.0; }
        previous_error = error;
        value += (output - value) * 0.02;
    }
    (value * 100.0) as i32 as int
}
