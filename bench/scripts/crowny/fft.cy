// n round trips through a radix-2 transform of 1,024 points, with a table of twiddle factors.
const SIZE = 1024;

let cosines = [0.0; SIZE / 2];
let sines = [0.0; SIZE / 2];
for k in 0..SIZE / 2 {
    let angle = -2.0 * float::PI * k as float / SIZE as float;
    (cosines[k], sines[k]) = (angle.cos(), angle.sin());
}

fn transform(real: [float], imaginary: [float]) {
    let mut reversed = 0;
    for i in 1..SIZE {
        let mut bit = SIZE >> 1;
        while reversed & bit != 0 {
            reversed ^= bit;
            bit >>= 1;
        }
        reversed |= bit;
        if i < reversed {
            real.swap(i, reversed);
            imaginary.swap(i, reversed);
        }
    }
    let mut half = 1;
    while half < SIZE {
        let stride = SIZE / (2 * half);
        for start in (0..SIZE).step_by(2 * half) {
            for k in 0..half {
                let (i, j) = (start + k, start + k + half);
                let (cosine, sine) = (cosines[k * stride], sines[k * stride]);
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

let real = [0.0; SIZE];
let imaginary = [0.0; SIZE];
for i in 0..SIZE { real[i] = (i * i % 17) as float; }
for _ in 0..args()[0].parse_int() {
    transform(real, imaginary);
    // With its two arguments exchanged, it computes the inverse.
    transform(imaginary, real);
    for i in 0..SIZE {
        real[i] /= SIZE as float;
        imaginary[i] /= SIZE as float;
    }
}
print(f"{real.sum():.3}");
