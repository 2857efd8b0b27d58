// Functions of `f32`.

pub fn from_bits(bits: u32) -> f32 {
    bits.reinterpret_as_f32()
}

pub fn from_str(text: str) -> Result<f32, str> {
    let value = text.parse_f32_or_zero();
    if value != 0.0 || text.is_float() { Ok(value) } else { Err(floats::describe_parse_error(text)) }
}
