// A 16-tap Q15 FIR filter; returns the sum of `output_count` outputs (at most 128).
const TAPS: [i16] = [-120, -340, -210, 610, 2100, 3900, 5200, 5244, 5244, 5200, 3900, 2100, 610, -210, -340, -120];
let samples = [0i16; 144];
for i in 0..144 { samples[i] = (i * 773 % 4096 - 2048) as i16; }

fn run(output_count: int) -> int {
    let mut total = 0i32;
    for i in 0..output_count as i32 {
        let mut sum = 0i32;
        for j in 0..16i32 { sum += TAPS[j] as i32 * samples[i + j] as i32; }
        total += sum >> 15;
    }
    total as int
}
