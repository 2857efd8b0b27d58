// Base64-encodes the whole groups of `data` (at most 192 bytes); returns the sum of the characters.
const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
let text = bytes(256);

fn run(data: bytes) -> int {
    let mut i = 0;
    let mut end = 0;
    while i + 2 < data.len() {
        let group = data[i] << 16 | data[i + 1] << 8 | data[i + 2];
        text[end] = ALPHABET[group >> 18];
        text[end + 1] = ALPHABET[group >> 12 & 63];
        text[end + 2] = ALPHABET[group >> 6 & 63];
        text[end + 3] = ALPHABET[group & 63];
        i += 3;
        end += 4;
    }
    let mut sum = 0;
    for i in 0..end { sum += text[i]; }
    sum
}
