// Table-driven CRC-32 of `data`.
let table = [0u32; 256];
for i in 0..256 {
    let mut crc = i as u32;
    for bit in 0..8 {
        if crc & 1 != 0 { crc = (crc >> 1) ^ 0xEDB88320; } else { crc >>= 1; }
    }
    table[i] = crc;
}

fn run(data: bytes) -> int {
    let mut crc = 0xFFFFFFFFu32;
    for byte in data { crc = table[(crc ^ byte as u32) & 0xFF] ^ (crc >> 8); }
    (crc ^ 0xFFFFFFFF) as int
}
