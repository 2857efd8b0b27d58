// The 32-bit FNV-1a hash of `data`.
fn run(data: bytes) -> int {
    let mut hash = 0x811C9DC5;
    for byte in data { hash = (hash ^ byte).wrapping_mul(0x01000193) & 0xFFFFFFFF; }
    hash
}
