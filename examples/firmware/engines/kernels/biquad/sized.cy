// A floating-point low-pass biquad, in transposed direct form II; returns its peak in 0.01 units.
const B0: f32 = 0.0675;
const B1: f32 = 0.135;
const B2: f32 = 0.0675;
const A1: f32 = -1.143;
const A2: f32 = 0.413;

fn run(samples: bytes) -> int {
    let mut state1 = 0.0f32;
    let mut state2 = 0.0f32;
    let mut peak = 0.0f32;
    for sample in samples {
        let input = sample as i32 as f32;
        let output = B0 * input + state1;
        state1 = B1 * input - A1 * output + state2;
        state2 = B2 * input - A2 * output;
        if output > peak { peak = output; }
    }
    (peak * 100.0) as i32 as int
}
