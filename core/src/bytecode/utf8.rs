//! UTF-8 validation. A `compact` build uses a decoder that is smaller and slower than `core`'s.

/// As `str::from_utf8`.
#[inline]
pub fn from_utf8(bytes: &[u8]) -> Option<&str> {
    if !cfg!(compact) {
        return str::from_utf8(bytes).ok();
    }
    let mut rest = bytes;
    while !rest.is_empty() {
        rest = decode_char(rest)?.1;
    }
    // SAFETY: the bytes are all in well-formed characters.
    Some(unsafe { str::from_utf8_unchecked(bytes) })
}

/// The scalar value that `bytes` start with, if it is well-formed, and the bytes after it.
pub(crate) fn decode_char(bytes: &[u8]) -> Option<(u32, &[u8])> {
    let (&lead, rest) = bytes.split_first()?;
    let (tail_len, min_value) = match lead {
        ..0x80 => return Some((lead.into(), rest)),
        0xC0..0xE0 => (1, 0x80),
        0xE0..0xF0 => (2, 0x800),
        0xF0..0xF8 => (3, 0x1_0000),
        _ => return None,
    };
    let (tail, rest) = rest.split_at_checked(tail_len)?;
    let mut value = u32::from(lead) & 0x3F >> tail_len;
    for &byte in tail {
        (byte & 0xC0 == 0x80).then_some(())?;
        value = value << 6 | u32::from(byte & 0x3F);
    }
    (value >= min_value && char::from_u32(value).is_some()).then_some((value, rest))
}
