//! Counts and sizes on the command line.

pub fn parse_fuel(text: &str) -> Result<u64, String> {
    parse_scaled(text, 1000)
        .ok_or_else(|| "expected a count below 2^64, as in 5000, 20K, 1M or 3G".into())
}

pub fn parse_size(text: &str) -> Result<usize, String> {
    let size = parse_scaled(text, 1024).and_then(|size| size.try_into().ok());
    size.ok_or_else(|| {
        format!("expected a size below 2^{}, as in 65536, 64K, 8M or 1G", usize::BITS)
    })
}

/// A number with an optional `K`, `M` or `G`, which multiplies it by a power of `base`.
fn parse_scaled(text: &str, base: u64) -> Option<u64> {
    let mut suffixes = [['K', 'k'], ['M', 'm'], ['G', 'g']].into_iter().zip(1..);
    let scaled = suffixes.find_map(|(suffix, power)| Some((text.strip_suffix(suffix)?, power)));
    let (digits, power) = scaled.unwrap_or((text, 0));
    digits.parse::<u64>().ok()?.checked_mul(base.pow(power))
}
