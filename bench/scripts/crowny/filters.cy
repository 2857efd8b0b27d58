// Signal processing: n blocks of a noisy tone through four filters, and the spectrum of each block.
const BLOCK_SIZE = 256;
const SAMPLE_RATE = 8000.0;
const TAU = 2.0 * float::PI;

struct Median { history: [float], sorted: [float], cursor: int }

impl Median {
    fn new(size: int) -> Self { Median { history: [0.0; size], sorted: [0.0; size], cursor: 0 } }

    fn process_sample(&mut self, sample: float) -> float {
        let oldest = self.history[self.cursor];
        self.history[self.cursor] = sample;
        self.cursor = (self.cursor + 1) % self.history.len();
        self.sorted.remove(self.sorted.position(|value| value == oldest).unwrap());
        let index = self.sorted.position(|value| value > sample).unwrap_or(self.sorted.len());
        self.sorted.insert(index, sample);
        self.sorted[self.sorted.len() / 2]
    }
}

struct Biquad { b0: float, b1: float, a1: float, a2: float, z1: float, z2: float }

impl Biquad {
    fn design_low_pass(cutoff: float, quality: float) -> Self {
        let angle = TAU * cutoff / SAMPLE_RATE;
        let alpha = angle.sin() / (2.0 * quality);
        let scale = 1.0 / (1.0 + alpha);
        let b1 = (1.0 - angle.cos()) * scale;
        Biquad { b0: b1 / 2.0, b1, a1: -2.0 * angle.cos() * scale, a2: (1.0 - alpha) * scale, z1: 0.0, z2: 0.0 }
    }

    fn process_sample(&mut self, sample: float) -> float {
        let output = self.b0 * sample + self.z1;
        self.z1 = self.b1 * sample - self.a1 * output + self.z2;
        self.z2 = self.b0 * sample - self.a2 * output;
        output
    }
}

struct Fir { taps: [float], history: [float], cursor: int }

impl Fir {
    fn design_hann(size: int) -> Self {
        let window = [0.0; size];
        for i in 0..size { window[i] = 1.0 - (TAU * (i + 1) as float / (size + 1) as float).cos(); }
        let total = window.sum();
        Fir { taps: window.map(|weight| weight / total), history: [0.0; size], cursor: 0 }
    }

    fn process_sample(&mut self, sample: float) -> float {
        let size = self.history.len();
        self.history[self.cursor] = sample;
        self.cursor = (self.cursor + 1) % size;
        let mut output = 0.0;
        for (i, tap) in self.taps.enumerate() { output += tap * self.history[(self.cursor + i) % size]; }
        output
    }
}

fn create_kalman(process_noise: float, sensor_noise: float) -> fn(float) -> float {
    let mut estimate = 0.0;
    let mut variance = 1.0;
    |sample| {
        variance += process_noise;
        let gain = variance / (variance + sensor_noise);
        estimate += gain * (sample - estimate);
        variance *= 1.0 - gain;
        estimate
    }
}

// An in-place radix-2 transform.
fn compute_fft(real: [float], imaginary: [float]) {
    let size = real.len();
    let mut reversed = 0;
    for i in 1..size {
        let mut bit = size / 2;
        while reversed >= bit {
            reversed -= bit;
            bit /= 2;
        }
        reversed += bit;
        if i < reversed {
            real.swap(i, reversed);
            imaginary.swap(i, reversed);
        }
    }
    let mut half = 1;
    while half < size {
        for k in 0..half {
            let angle = -float::PI * k as float / half as float;
            let (cosine, sine) = (angle.cos(), angle.sin());
            for i in (k..size).step_by(2 * half) {
                let j = i + half;
                let x = cosine * real[j] - sine * imaginary[j];
                let y = cosine * imaginary[j] + sine * real[j];
                real[j] = real[i] - x;
                imaginary[j] = imaginary[i] - y;
                real[i] += x;
                imaginary[i] += y;
            }
        }
        half *= 2;
    }
}

let median = Median::new(5);
let biquad = Biquad::design_low_pass(1000.0, 0.707);
let fir = Fir::design_hann(9);
let kalman = create_kalman(0.5, 0.2);
let power = [0.0; BLOCK_SIZE / 2];
let block_count = args()[0].parse_int();
let mut seed = 42;
for block in 0..block_count {
    let real = [0.0; BLOCK_SIZE];
    let imaginary = [0.0; BLOCK_SIZE];
    for i in 0..BLOCK_SIZE {
        seed = seed * 16_807 % 2_147_483_647;
        let noise = if seed % 50 == 0 { 8.0 } else { (seed % 1000) as float / 1000.0 - 0.5 };
        let sample = (TAU * 440.0 * (block * BLOCK_SIZE + i) as float / SAMPLE_RATE).sin() + noise;
        real[i] = kalman(fir.process_sample(biquad.process_sample(median.process_sample(sample))));
    }
    compute_fft(real, imaginary);
    for bin in 0..power.len() { power[bin] += real[bin] * real[bin] + imaginary[bin] * imaginary[bin]; }
}
let peak = power.max().unwrap();
let peak_bin = power.position(|value| value == peak).unwrap();
print(f"peak at {peak_bin as float * SAMPLE_RATE / BLOCK_SIZE as float:.2} Hz");
print(f"{10.0 * (peak / (power.sum() - peak)).log10():.3} dB above the rest");
