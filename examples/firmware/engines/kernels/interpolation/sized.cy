// Converts ADC readings by binary search and linear interpolation; returns the sum of the results.
const POINT_COUNT: i32 = 12;
const READINGS: [i32] = [0, 190, 420, 760, 1230, 1800, 2400, 2950, 3390, 3700, 3900, 4096];
const TEMPERATURES: [i32] = [0, 150, 300, 450, 600, 750, 900, 1050, 1200, 1350, 1500, 1650];

fn interpolate_temperature(reading: i32) -> i32 {
    let mut low = 0i32;
    let mut high = POINT_COUNT - 1;
    while high - low > 1 {
        let middle = (low + high) >> 1;
        if READINGS[middle] <= reading { low = middle; } else { high = middle; }
    }
    let rise = TEMPERATURES[high] - TEMPERATURES[low];
    TEMPERATURES[low] + rise * (reading - READINGS[low]) / (READINGS[high] - READINGS[low])
}

fn run(reading_count: int) -> int {
    let mut total = 0i32;
    for i in 0..reading_count as i32 { total += interpolate_temperature(i * 773 & 4095); }
    total as int
}
