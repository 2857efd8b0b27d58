// The 32-bit FNV-1a hash of `data`.
fn run(data: bytes) -> int {
    let mut hash = 0x811C9DC5u32;
    for byte in data { hash = (hash ^ byte as u32).wrapping_mul(0x01000193); }
    hash as int
}
