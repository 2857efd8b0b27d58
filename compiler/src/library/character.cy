// Methods of `char`.

const MAX_RADIX = 36;

pub fn is_ascii_digit(value: char) -> bool {
    value >= '0' && value <= '9'
}

pub fn is_whitespace(value: char) -> bool {
    if value < '\u{85}' {
        value <= ' ' && (value == ' ' || value >= '\t' && value <= '\r')
    } else {
        is_non_ascii_whitespace(value)
    }
}

fn is_non_ascii_whitespace(value: char) -> bool {
    match value as u32 {
        0x85 | 0xA0 | 0x1680 | 0x2000..=0x200A | 0x2028 | 0x2029 | 0x202F | 0x205F | 0x3000 => true,
        _ => false,
    }
}

pub fn to_digit(value: char, radix: Index) -> Option<u32> {
    check_radix(radix);
    let digit = decode_digit(value as int);
    if digit < radix { Some(digit as u32) } else { None }
}

fn check_radix(radix: int) {
    if radix < 2 || radix > MAX_RADIX { trap_range(); }
}

// The value of an ASCII digit or letter, or else `MAX_RADIX`.
fn decode_digit(code: int) -> int {
    if code >= b'0' && code <= b'9' { return code - b'0'; }
    let lowercase = code | 0x20;
    if lowercase >= b'a' && lowercase <= b'z' { lowercase - b'a' + 10 } else { MAX_RADIX }
}

pub fn from_u32(code: u32) -> Option<char> {
    if code < 0xD800 || code >= 0xE000 && code <= 0x10FFFF { Some(code.reinterpret_as_char()) } else { None }
}

pub fn from_str(text: str) -> Result<char, str> {
    if text.is_empty() { return Err("cannot parse char from empty string"); }
    let (value, end) = string::decode_char(text, 0);
    if end == text.len() { Ok(value) } else { Err("too many characters in string") }
}
