// Base64-encodes the whole groups of `data` (at most 192 bytes); returns the sum of the characters.
const ALPHABET = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
let text = [0u8; 256];

fn run(data: bytes) -> int {
    let mut i = 0i32;
    let mut end = 0i32;
    while i + 2 < data.len() as i32 {
        let group = (data[i] as u32) << 16 | (data[i + 1] as u32) << 8 | data[i + 2] as u32;
        text[end] = ALPHABET[group >> 18] as u8;
        text[end + 1] = ALPHABET[group >> 12 & 63] as u8;
        text[end + 2] = ALPHABET[group >> 6 & 63] as u8;
        text[end + 3] = ALPHABET[group & 63] as u8;
        i += 3;
        end += 4;
    }
    let mut sum = 0i32;
    for i in 0..end { sum += text[i] as i32; }
    sum as int
}
