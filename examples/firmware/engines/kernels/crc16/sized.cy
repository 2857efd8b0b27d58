// Bitwise CRC-16/MODBUS of `data`.
fn run(data: bytes) -> int {
    let mut crc = 0xFFFFu32;
    for byte in data {
        crc ^= byte as u32;
        for bit in 0..8 {
            if crc & 1 != 0 { crc = (crc >> 1) ^ 0xA001; } else { crc >>= 1; }
        }
    }
    crc as int
}
