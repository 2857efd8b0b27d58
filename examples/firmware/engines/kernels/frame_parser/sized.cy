// Parses serial frames (0x7E, length, payload, checksum); returns the sum of the valid payloads.
const SYNC: i32 = 0;
const LENGTH: i32 = 1;
const PAYLOAD: i32 = 2;
const CHECKSUM: i32 = 3;

fn run(data: bytes) -> int {
    let mut state = SYNC;
    let mut remaining = 0i32;
    let mut sum = 0i32;
    let mut total = 0i32;
    for element in data {
        let byte = element as i32;
        if state == PAYLOAD {
            sum += byte;
            remaining -= 1;
            if remaining == 0 { state = CHECKSUM; }
        } else if state == SYNC {
            if byte == 0x7E { state = LENGTH; }
        } else if state == LENGTH {
            remaining = byte;
            sum = 0;
            state = if byte == 0 || byte > 32 { SYNC } else { PAYLOAD };
        } else {
            if sum & 0xFF == byte { total += sum; }
            state = SYNC;
        }
    }
    total as int
}
