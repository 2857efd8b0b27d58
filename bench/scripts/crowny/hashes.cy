// Checksums: CRC-32, Adler-32, FNV-1a, SHA-256 and Base64 over n messages of about 1 KB.
const BASE64_DIGITS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

fn build_crc_table() -> [u32] {
    let table: [u32] = [];
    for byte in 0..256u32 {
        let mut crc = byte;
        for _ in 0..8 { crc = if crc & 1 == 1 { 0xEDB8_8320 ^ (crc >> 1) } else { crc >> 1 }; }
        table.push(crc);
    }
    table
}

let crc_table = build_crc_table();

fn compute_crc32(data: bytes) -> u32 {
    let mut crc = u32::MAX;
    for byte in data { crc = crc_table[(crc ^ byte as u32) & 0xFF] ^ (crc >> 8); }
    !crc
}

fn compute_adler32(data: bytes) -> u32 {
    let (mut low, mut high) = (1u32, 0u32);
    for byte in data {
        low = (low + byte as u32) % 65_521;
        high = (high + low) % 65_521;
    }
    high << 16 | low
}

fn compute_fnv1a(data: bytes) -> u32 {
    let mut hash: u32 = 0x811C_9DC5;
    for byte in data { hash = (hash ^ byte as u32).wrapping_mul(0x0100_0193); }
    hash
}

// The first 32 bits of the fraction of a root of each of the first `count` primes.
fn compute_root_fractions(count: int, exponent: float) -> [u32] {
    let primes: [int] = [];
    let mut candidate = 2;
    while primes.len() < count {
        if primes.all(|prime| candidate % prime != 0) { primes.push(candidate); }
        candidate += 1;
    }
    primes.map(|prime| ((prime as float).powf(exponent) % 1.0 * 4_294_967_296.0) as u32)
}

let initial_state = compute_root_fractions(8, 1.0 / 2.0);
let round_constants = compute_root_fractions(64, 1.0 / 3.0);

fn compress_block(state: [u32], schedule: [u32], data: bytes, offset: int) {
    for i in 0..16 { schedule[i] = data.read_u32_be(offset + 4 * i) as u32; }
    for i in 16..64 {
        let (x, y) = (schedule[i - 15], schedule[i - 2]);
        let s0 = x.rotate_right(7) ^ x.rotate_right(18) ^ (x >> 3);
        let s1 = y.rotate_right(17) ^ y.rotate_right(19) ^ (y >> 10);
        schedule[i] = schedule[i - 16].wrapping_add(s0).wrapping_add(schedule[i - 7]).wrapping_add(s1);
    }
    let (mut a, mut b, mut c, mut d) = (state[0], state[1], state[2], state[3]);
    let (mut e, mut f, mut g, mut h) = (state[4], state[5], state[6], state[7]);
    for i in 0..64 {
        let s1 = e.rotate_right(6) ^ e.rotate_right(11) ^ e.rotate_right(25);
        let choice = (e & f) ^ (!e & g);
        let t1 = h.wrapping_add(s1).wrapping_add(choice).wrapping_add(round_constants[i]).wrapping_add(schedule[i]);
        let s0 = a.rotate_right(2) ^ a.rotate_right(13) ^ a.rotate_right(22);
        let t2 = s0.wrapping_add((a & b) ^ (a & c) ^ (b & c));
        (h, g, f, e, d, c, b, a) = (g, f, e, d.wrapping_add(t1), c, b, a, t1.wrapping_add(t2));
    }
    for (i, word) in [a, b, c, d, e, f, g, h].enumerate() { state[i] = state[i].wrapping_add(word); }
}

fn compute_sha256(message: bytes) -> bytes {
    let padded = message.clone();
    padded.push(0x80);
    padded.extend(bytes((55 - message.len()).rem_euclid(64) + 8));
    padded.write_u64_be(padded.len() - 8, 8 * message.len());
    let state = initial_state.clone();
    let schedule = [0u32; 64];
    for offset in (0..padded.len()).step_by(64) { compress_block(state, schedule, padded, offset); }
    let digest = bytes(32);
    for (i, word) in state.enumerate() { digest.write_u32_be(4 * i, word); }
    digest
}

fn encode_base64(data: bytes) -> str {
    let text = bytes(0);
    for offset in (0..data.len()).step_by(3) {
        let second = data.get(offset + 1);
        let third = data.get(offset + 2);
        let group = data[offset] << 16 | second.unwrap_or(0) << 8 | third.unwrap_or(0);
        text.push(BASE64_DIGITS[group >> 18]);
        text.push(BASE64_DIGITS[group >> 12 & 63]);
        text.push(if second.is_some() { BASE64_DIGITS[group >> 6 & 63] } else { b'=' });
        text.push(if third.is_some() { BASE64_DIGITS[group & 63] } else { b'=' });
    }
    text.to_str()
}

// Each message is the Base64 text of the digest and a part of the message before it.
let mut message = "abc".repeat(333).to_bytes();
let mut digest = bytes(0);
let (mut crc, mut adler, mut fnv) = (0u32, 0u32, 0u32);
for index in 0..args()[0].parse_int() {
    crc ^= compute_crc32(message);
    adler ^= compute_adler32(message);
    fnv ^= compute_fnv1a(message);
    digest = compute_sha256(message);
    let next = digest.clone();
    next.extend(message.slice(0, 700 + index % 50));
    message = encode_base64(next).to_bytes();
}
print(f"crc32 {crc:08x}, adler32 {adler:08x}, fnv1a {fnv:08x}");
print(f"sha256 {encode_base64(digest)}");
