// Converts ADC readings by binary search and linear interpolation; returns the sum of the results.
const POINT_COUNT = 12;
let readings = [0, 190, 420, 760, 1230, 1800, 2400, 2950, 3390, 3700, 3900, 4096];
let temperatures = [0, 150, 300, 450, 600, 750, 900, 1050, 1200, 1350, 1500, 1650];

fn interpolate_temperature(reading: int) -> int {
    let mut low = 0;
    let mut high = POINT_COUNT - 1;
    while high - low > 1 {
        let middle = (low + high) >> 1;
        if readings[middle] <= reading { low = middle; } else { high = middle; }
    }
    let rise = temperatures[high] - temperatures[low];
    temperatures[low] + rise * (reading - readings[low]) / (readings[high] - readings[low])
}

fn run(reading_count: int) -> int {
    let mut total = 0;
    for i in 0..reading_count { total += interpolate_temperature(i * 773 & 4095); }
    total
}
