// Parses serial frames (0x7E, length, payload, checksum); returns the sum of the valid payloads.
const SYNC = 0;
const LENGTH = 1;
const PAYLOAD = 2;
const CHECKSUM = 3;

fn run(data: bytes) -> int {
    let mut state = SYNC;
    let mut remaining = 0;
    let mut sum = 0;
    let mut total = 0;
    for byte in data {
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
    total
}
