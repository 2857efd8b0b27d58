// Edge detection on n frames of 160 by 120 pixels: a blur, the Sobel operator and a histogram.
const WIDTH = 160;
const HEIGHT = 120;
const BLUR: [int] = [1, 2, 1, 2, 4, 2, 1, 2, 1];

fn blur_image(source: bytes, target: bytes) {
    for y in 1..HEIGHT - 1 {
        for x in 1..WIDTH - 1 {
            let mut sum = 0;
            for row in 0..3 {
                for column in 0..3 { sum += BLUR[row * 3 + column] * source[(y + row - 1) * WIDTH + x + column - 1]; }
            }
            target[y * WIDTH + x] = sum >> 4;
        }
    }
}

fn count_gradients(image: bytes, histogram: [int]) {
    for y in 1..HEIGHT - 1 {
        for x in 1..WIDTH - 1 {
            let (above, centre, below) = ((y - 1) * WIDTH + x, y * WIDTH + x, (y + 1) * WIDTH + x);
            let horizontal = image[above + 1] + 2 * image[centre + 1] + image[below + 1]
                - image[above - 1] - 2 * image[centre - 1] - image[below - 1];
            let vertical = image[below - 1] + 2 * image[below] + image[below + 1]
                - image[above - 1] - 2 * image[above] - image[above + 1];
            histogram[(horizontal.abs() + vertical.abs()).min(255)] += 1;
        }
    }
}

let (image, blurred, histogram) = (bytes(WIDTH * HEIGHT), bytes(WIDTH * HEIGHT), [0; 256]);
for frame in 0..args()[0].parse_int() {
    for y in 0..HEIGHT {
        for x in 0..WIDTH { image[y * WIDTH + x] = (((x + frame) ^ y) & 32) * 4 + ((x * y + frame) & 31); }
    }
    blur_image(image, blurred);
    count_gradients(blurred, histogram);
}
let mut total = 0;
for (gradient, count) in histogram.enumerate() { total += gradient * count; }
print(f"{histogram[255]} edge pixels, total gradient {total}");
