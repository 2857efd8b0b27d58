// Parses NMEA sentences; returns the sum of the numeric fields of those with a valid checksum.
fn run(text: bytes) -> int {
    let mut total = 0i32;
    let mut sum = 0i32;
    let mut field = 0i32;
    let mut checksum = 0i32;
    let mut is_trailer = false;
    for element in text {
        let byte = element as i32;
        if byte == 0x24 {
            sum = 0;
            field = 0;
            checksum = 0;
            is_trailer = false;
        } else if is_trailer {
            if byte == 0x0D && field == checksum { total += sum; }
            field = field << 4 | if byte > 0x39 { byte - 55 } else { byte & 15 };
        } else if byte == 0x2A {
            sum += field;
            field = 0;
            is_trailer = true;
        } else {
            checksum ^= byte;
            if byte == 0x2C {
                sum += field;
                field = 0;
            } else if byte >= 0x30 && byte <= 0x39 {
                field = field * 10 + byte - 0x30;
            }
        }
    }
    total as int
}
