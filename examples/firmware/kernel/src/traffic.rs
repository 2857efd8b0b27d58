//! Stands in for a network card.

/// An IPv4 header and a TCP header.
pub const LONGEST: usize = 40;

/// Packet number `id` of a capture in which a few hosts flood, and a few packets are broken.
pub fn packet(id: u32, buffer: &mut [u8; LONGEST]) -> &[u8] {
    let [kind, host, port, flags] = (id ^ id << 13).wrapping_mul(0x9E37_79B1).to_be_bytes();
    let host = if id.is_multiple_of(8) { host % 3 } else { host % 100 };
    let protocol = [6, 6, 17, 1][usize::from(kind >> 6)];
    let port: u16 = [22, 23, 53, 443][usize::from(port >> 6)];

    *buffer = [0; LONGEST];
    buffer[..4].copy_from_slice(&[0x45, 0, 0, LONGEST as u8]);
    buffer[8..20].copy_from_slice(&[64, protocol, 0, 0, 192, 0, 2, host, 198, 51, 100, 1]);
    buffer[22..24].copy_from_slice(&port.to_be_bytes());
    buffer[33] = if flags < 128 { 0x02 } else { 0x10 };

    let words = buffer[..20].chunks(2).map(|word| u32::from(word[0]) << 8 | u32::from(word[1]));
    let checksum = 0xFFFF - (words.sum::<u32>() % 0xFFFF) as u16;
    buffer[10..12].copy_from_slice(&checksum.to_be_bytes());
    match id % 100 {
        41 => buffer[8] ^= 1,
        97 => return &buffer[..14],
        _ => {}
    }
    buffer
}
