// COBS-encodes `data` (at most 254 bytes); returns a Fletcher-style checksum of the frame.
let frame = bytes(256);

fn run(data: bytes) -> int {
    let mut code_index = 0;
    let mut end = 1;
    for byte in data {
        if byte == 0 {
            frame[code_index] = end - code_index;
            code_index = end;
        } else {
            frame[end] = byte;
        }
        end += 1;
    }
    frame[code_index] = end - code_index;

    let mut sum = 0;
    let mut checksum = 0;
    for i in 0..end {
        sum += frame[i];
        checksum += sum;
    }
    checksum
}
