// Methods of the integer types. `T::MIN != 0` tests for a signed type, whose `!0` is -1.

pub fn checked_add<T>(left: T, right: T) -> Option<T> {
    let sum = left.wrapping_add(right);
    if (sum < left) == (right < 0) { Some(sum) } else { None }
}

pub fn checked_sub<T>(left: T, right: T) -> Option<T> {
    let difference = left.wrapping_sub(right);
    if (difference > left) == (right < 0) { Some(difference) } else { None }
}

pub fn checked_mul<T>(left: T, right: T) -> Option<T> {
    let product = left.wrapping_mul(right);
    let is_exact = if T::MAX as u64 <= u32::MAX as u64 {
        product as int == (left as int).wrapping_mul(right as int)
    } else {
        left == 0 || product.checked_div(left) == Some(right)
    };
    if is_exact { Some(product) } else { None }
}

pub fn checked_div<T>(dividend: T, divisor: T) -> Option<T> {
    let overflows = T::MIN != 0 && dividend == T::MIN && divisor == !0;
    if divisor == 0 || overflows { None } else { Some(dividend / divisor) }
}

pub fn saturating_add<T>(left: T, right: T) -> T {
    left.checked_add(right).unwrap_or(if right < 0 { T::MIN } else { T::MAX })
}

pub fn saturating_sub<T>(left: T, right: T) -> T {
    left.checked_sub(right).unwrap_or(if right < 0 { T::MAX } else { T::MIN })
}

pub fn saturating_mul<T>(left: T, right: T) -> T {
    left.checked_mul(right).unwrap_or(if (left < 0) == (right < 0) { T::MAX } else { T::MIN })
}

pub fn signum<T>(value: T) -> T {
    value.cmp(0) as T
}

pub fn rem_euclid<T>(dividend: T, divisor: T) -> T {
    let remainder = dividend % divisor;
    if remainder >= 0 { remainder } else if divisor < 0 { remainder - divisor } else { remainder + divisor }
}

pub fn from_str<T>(text: str) -> Result<T, str> {
    // The runtime is faster, but knows only `int` and gives no reason for a failure.
    let value = text.parse_int_or_zero();
    let fits = value != 0 && value as T as int == value && (T::MIN != 0 || value > 0);
    if fits || text == "0" { Ok(value as T) } else { parse_slowly::<T>(text) }
}

fn parse_slowly<T>(text: str) -> Result<T, str> {
    T::from_str_radix(text, 10)
}

pub fn from_str_radix<T>(text: str, radix: Index) -> Result<T, str> {
    character::check_radix(radix);
    if text.is_empty() { return Err("cannot parse integer from empty string"); }
    let is_negative = T::MIN != 0 && text[0] == b'-';
    let has_sign = (is_negative || text[0] == b'+') && text.len() > 1;
    let base = radix as T;
    // The largest magnitude that can take one more digit.
    let limit = if is_negative { T::MIN / base } else { T::MAX / base };
    let mut value: T = 0;
    for index in has_sign as int..text.len() {
        let digit = character::decode_digit(text[index]);
        if digit >= radix { return Err("invalid digit found in string"); }
        if is_negative {
            if value < limit || value * base < T::MIN + digit as T {
                return Err("number too small to fit in target type");
            }
            value = value * base - digit as T;
        } else {
            if value > limit || value * base > T::MAX - digit as T {
                return Err("number too large to fit in target type");
            }
            value = value * base + digit as T;
        }
    }
    Ok(value)
}
