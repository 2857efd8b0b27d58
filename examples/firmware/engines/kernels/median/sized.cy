// A median filter by insertion sort; returns the sum of its outputs.
const WIDTH = 5;
let window = [0u8; WIDTH];

fn run(samples: bytes) -> int {
    let mut total = 0i32;
    for start in 0..=samples.len() - WIDTH {
        for i in 0..WIDTH {
            let sample = samples[start + i] as u8;
            let mut j = i as i32;
            while j > 0 && window[j - 1] > sample {
                window[j] = window[j - 1];
                j -= 1;
            }
            window[j] = sample;
        }
        total += window[WIDTH / 2] as i32;
    }
    total as int
}
