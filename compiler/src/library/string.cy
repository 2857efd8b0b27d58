// Methods of `str`.

pub fn parse<T>(text: str) -> Result<T, str> {
    T::from_str(text)
}

pub fn find_from(text: str, needle: Pattern, offset: Index) -> Option<int> {
    let index = text.search_from(needle, offset);
    if index < 0 { None } else { Some(index) }
}

// Rabin-Karp: the rolling hash keeps the time linear when many prefixes of `needle` match.
pub fn rfind(text: str, needle: Pattern) -> Option<int> {
    const MULTIPLIER: u32 = 0x01000193;
    let mut start = text.len() - needle.len();
    if start < 0 { return None; }
    let mut needle_hash: u32 = 0;
    let mut window_hash: u32 = 0;
    let mut weight: u32 = 1;
    for index in (0..needle.len()).rev() {
        needle_hash = needle_hash.wrapping_mul(MULTIPLIER).wrapping_add(needle[index] as u32);
        window_hash = window_hash.wrapping_mul(MULTIPLIER).wrapping_add(text[start + index] as u32);
        weight = weight.wrapping_mul(MULTIPLIER);
    }
    while window_hash != needle_hash || !matches_at(text, needle, start) {
        if start == 0 { return None; }
        start -= 1;
        let dropped = weight.wrapping_mul(text[start + needle.len()] as u32);
        window_hash = window_hash.wrapping_mul(MULTIPLIER).wrapping_add(text[start] as u32).wrapping_sub(dropped);
    }
    Some(start)
}

fn matches_at(text: str, needle: str, start: int) -> bool {
    for index in 0..needle.len() {
        if text[start + index] != needle[index] { return false; }
    }
    true
}

pub fn split_once(text: str, separator: Pattern) -> Option<(str, str)> {
    let index = text.find(separator);
    if index < 0 { return None; }
    Some((text.slice(0, index), text.slice(index + separator.len(), text.len())))
}

pub fn strip_prefix(text: str, prefix: Pattern) -> Option<str> {
    if text.starts_with(prefix) { Some(text.slice(prefix.len(), text.len())) } else { None }
}

pub fn strip_suffix(text: str, suffix: Pattern) -> Option<str> {
    if text.ends_with(suffix) { Some(text.slice(0, text.len() - suffix.len())) } else { None }
}

pub fn repeat(text: str, count: Index) -> str {
    if text.is_empty() && count > 0 { return text; }
    // An array of a negative or an impossible length traps at once.
    if count <= 256 || count > i32::MAX as int { return [text; count].join(""); }
    // Blocks of about the square root of `count` copies keep both arrays small.
    let block_count = 1 << (64 - count.leading_zeros()) / 2;
    let block = [text; count / block_count].join("");
    let parts = [block; block_count];
    parts.push([text; count % block_count].join(""));
    parts.join("")
}

pub fn trim_start(text: str) -> str {
    let mut start = 0;
    while start < text.len() {
        let next = skip_one_whitespace(text, start);
        if next == start { break; }
        start = next;
    }
    if start == 0 { text } else { text.slice(start, text.len()) }
}

pub fn trim_end(text: str) -> str {
    let mut end = text.len();
    for start in (0..text.len()).rev() {
        if text[start] & 0xC0 == 0x80 { continue; }
        if skip_one_whitespace(text, start) == start { break; }
        end = start;
    }
    if end == text.len() { text } else { text.slice(0, end) }
}

// The offset after the character at `offset` if that is whitespace, or else `offset`.
fn skip_one_whitespace(text: str, offset: int) -> int {
    let (value, next) = decode_char(text, offset);
    if value.is_whitespace() { next } else { offset }
}

// The character that starts at `offset`, and the offset after it.
fn decode_char(text: str, offset: int) -> (char, int) {
    let lead = text[offset];
    if lead < 0x80 { ((lead as u32).reinterpret_as_char(), offset + 1) } else { decode_multibyte(text, offset) }
}

fn decode_multibyte(text: str, offset: int) -> (char, int) {
    let lead = text[offset];
    let size = if lead < 0xE0 { 2 } else if lead < 0xF0 { 3 } else { 4 };
    let mut code = lead as u32 & 0x7Fu32 >> size;
    for index in offset + 1..offset + size { code = code << 6 | text[index] as u32 & 0x3F; }
    (code.reinterpret_as_char(), offset + size)
}

pub fn chars(text: str) -> [char] {
    let all: [char] = [];
    for value in text.chars() { all.push(value); }
    all
}

fn start_chars(text: str) -> int { 0 }

fn advance_chars(text: str, offset: int) -> Option<(char, int)> {
    if offset < text.len() { Some(decode_char(text, offset)) } else { None }
}

pub fn lines(text: str) -> [str] {
    let all: [str] = [];
    for line in text.lines() { all.push(line); }
    all
}

fn start_lines(text: str) -> int { 0 }

fn advance_lines(text: str, start: int) -> Option<(str, int)> {
    if start == text.len() { return None; }
    let newline = text.search_from("\n", start);
    if newline < 0 { return Some((text.slice(start, text.len()), text.len())); }
    let end = if newline > start && text[newline - 1] == b'\r' { newline - 1 } else { newline };
    Some((text.slice(start, end), newline + 1))
}

pub fn split_whitespace(text: str) -> [str] {
    let all: [str] = [];
    for word in text.split_whitespace() { all.push(word); }
    all
}

fn start_split_whitespace(text: str) -> int { 0 }

fn skip_whitespace_slowly(text: str, offset: int) -> int {
    skip_one_whitespace(text, offset)
}

fn advance_split_whitespace(text: str, offset: int) -> Option<(str, int)> {
    let mut start = offset;
    // The mask changes no offset, but proves that the index fits in 32 bits.
    for index in offset & i32::MAX as int..text.len() {
        // Every whitespace character outside ASCII starts with a byte from 0xC2.
        let byte = text[index];
        if byte > b' ' && byte < 0xC2 { continue; }
        let end = if byte == b' ' || byte == b'\n' { index + 1 } else { skip_whitespace_slowly(text, index) };
        if end == index { continue; }
        if index > start { return Some((text.slice(start, index), end)); }
        start = end;
    }
    if start < text.len() { Some((text.slice(start, text.len()), text.len())) } else { None }
}
