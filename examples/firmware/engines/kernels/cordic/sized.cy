// Sines in Q14 by CORDIC rotations; returns the sum of `angle_count` of them (at most 64).
const STEP_COUNT = 12;
const ANGLES: [i16] = [12868, 7596, 4014, 2037, 1023, 512, 256, 128, 64, 32, 16, 8];

fn compute_sine(angle: i32) -> i32 {
    let mut x = 9949i32;
    let mut y = 0i32;
    let mut rest = angle;
    for step in 0..STEP_COUNT {
        let dx = y >> step;
        let dy = x >> step;
        if rest >= 0 {
            x -= dx;
            y += dy;
            rest -= ANGLES[step] as i32;
        } else {
            x += dx;
            y -= dy;
            rest += ANGLES[step] as i32;
        }
    }
    y
}

fn run(angle_count: int) -> int {
    let mut total = 0i32;
    for i in 0..angle_count as i32 { total += compute_sine(i * 400); }
    total as int
}
