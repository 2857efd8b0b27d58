// COBS-encodes `data` (at most 254 bytes); returns a Fletcher-style checksum of the frame.
let frame = [0u8; 256];

fn run(data: bytes) -> int {
    let mut code_index = 0i32;
    let mut end = 1i32;
    for byte in data {
        if byte == 0 {
            frame[code_index] = (end - code_index) as u8;
            code_index = end;
        } else {
            frame[end] = byte as u8;
        }
        end += 1;
    }
    frame[code_index] = (end - code_index) as u8;

    let mut sum = 0i32;
    let mut checksum = 0i32;
    for i in 0..end {
        sum += frame[i] as i32;
        checksum += sum;
    }
    checksum as int
}
