// One hot loop of about a hundred bytecode instructions, to time the JITs' compilation.
struct Filter { level: float, peak: float, alarms: int }

fn monitor(steps: int) -> int {
    let window = [0; 64];
    let histogram = [0; 16];
    let filter = Filter { level: 0.0, peak: 0.0, alarms: 0 };
    let mut seed = 42;
    let mut sum = 0;
    let mut rising = 0;
    let mut digest = 0;
    for step in 0..steps {
        seed = seed * 16_807 % 2_147_483_647;
        let sample = seed % 4096;
        let slot = step & 63;
        sum += sample - window[slot];
        window[slot] = sample;
        histogram[sample >> 8] += 1;

        let mean = sum / 64;
        let previous = window[(step + 63) & 63];
        let before = window[(step + 62) & 63];
        let slope = (3 * sample - 4 * previous + before) / 2;
        if slope > 0 { rising += 1; } else { rising = 0; }

        let error = (sample - mean) as float;
        filter.level = 0.875 * filter.level + 0.125 * error * error;
        if filter.level > filter.peak { filter.peak = filter.level; } else { filter.peak *= 0.999; }
        if rising > 3 && filter.level.sqrt() > 1200.0 {
            filter.alarms += 1;
            histogram[mean >> 8] -= 1;
        }

        let clamped = if slope < -2000 { -2000 } else if slope > 2000 { 2000 } else { slope };
        let median = sample.max(previous).min(sample.min(previous).max(before));
        digest = (digest * 31 + median + clamped.abs()) % 1_000_000_007;
        digest ^= histogram[step & 15] & 0xFF;
        if step % 1000 == 999 { digest += filter.peak as int; }
    }
    digest + filter.alarms
}

print(monitor(args()[0].parse_int()));
