// Sines in Q14 by CORDIC rotations; returns the sum of `angle_count` of them (at most 64).
const STEP_COUNT = 12;
const ANGLES = [12868, 7596, 4014, 2037, 1023, 512, 256, 128, 64, 32, 16, 8];

fn compute_sine(angle: int) -> int {
    let mut x = 9949;
    let mut y = 0;
    let mut rest = angle;
    for step in 0..STEP_COUNT {
        let dx = y >> step;
        let dy = x >> step;
        if rest >= 0 {
            x -= dx;
            y += dy;
            rest -= ANGLES[step];
        } else {
            x += dx;
            y -= dy;
            rest += ANGLES[step];
        }
    }
    y
}

fn run(angle_count: int) -> int {
    let mut total = 0;
    for i in 0..angle_count { total += compute_sine(i * 400); }
    total
}
