// A scalar Kalman filter over `samples`; returns its last estimate in 0.1 units.
fn run(samples: bytes) -> int {
    let mut estimate = 0.0;
    let mut variance = 100.0;
    for sample in samples {
        variance += 0.5;
        let gain = variance / (variance + 16.0);
        estimate += gain * (sample as float - estimate);
        variance *= 1.0 - gain;
    }
    (estimate * 10.0) as int
}
