// Functions of `float`.

pub fn from_bits(bits: u64) -> float {
    bits.reinterpret_as_f64()
}

pub fn from_str(text: str) -> Result<float, str> {
    let value = text.parse_float_or_zero();
    if value != 0.0 || text.is_float() { Ok(value) } else { Err(floats::describe_parse_error(text)) }
}
