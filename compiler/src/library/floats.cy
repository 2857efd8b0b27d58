// Methods of both float types.

pub fn is_nan<T>(value: T) -> bool {
    value != value
}

pub fn is_finite<T>(value: T) -> bool {
    value.abs() < T::INFINITY
}

pub fn trunc<T>(value: T) -> T {
    if value < 0.0 { value.ceil() } else { value.floor() }
}

// NaN is last.
pub fn cmp<T>(left: T, right: T) -> int {
    if left < right { -1 } else if left > right { 1 } else { left.is_nan() as int - right.is_nan() as int }
}

pub fn powi<T>(mut base: T, exponent: Index) -> T {
    let mut power: T = 1.0;
    let mut remaining = exponent;
    loop {
        if remaining & 1 != 0 { power *= base; }
        remaining /= 2;
        if remaining == 0 { break; }
        base *= base;
    }
    if exponent < 0 { 1.0 / power } else { power }
}

fn describe_parse_error(text: str) -> str {
    if text.is_empty() { "cannot parse float from empty string" } else { "invalid float literal" }
}
