// Methods of `bytes`.

pub fn get(items: bytes, index: Index) -> Option<int> {
    if index >= 0 && index < items.len() { Some(items[index]) } else { None }
}

pub fn first(items: bytes) -> Option<int> {
    items.get(0)
}

pub fn last(items: bytes) -> Option<int> {
    items.get(items.len() - 1)
}

pub fn insert(items: bytes, index: Index, item: int) {
    sequence::insert_element(items, index, item);
}

pub fn remove(items: bytes, index: Index) -> int {
    let item = items[index];
    sequence::remove_element(items, index);
    item
}

pub fn fill(items: bytes, item: int) {
    sequence::fill_elements(items, item);
}

pub fn to_str_lossy(data: bytes) -> str {
    if data.is_utf8() { return data.to_str(); }
    let repaired = bytes(0);
    let mut start = 0;
    while start < data.len() {
        let (end, is_complete) = scan_sequence(data, start);
        if is_complete {
            for index in start..end { repaired.push(data[index]); }
        } else {
            for byte in b"\xEF\xBF\xBD" { repaired.push(byte); }
        }
        start = end;
    }
    repaired.to_str()
}

// The end of the longest prefix of a UTF-8 sequence at `start`, and whether it is a whole character.
fn scan_sequence(data: bytes, start: int) -> (int, bool) {
    // The size, and the range of the second byte.
    let (size, mut low, mut high) = match data[start] {
        0..=0x7F => (1, 0, 0),
        0xC2..=0xDF => (2, 0x80, 0xBF),
        0xE0 => (3, 0xA0, 0xBF),
        0xED => (3, 0x80, 0x9F),
        0xE1..=0xEF => (3, 0x80, 0xBF),
        0xF0 => (4, 0x90, 0xBF),
        0xF1..=0xF3 => (4, 0x80, 0xBF),
        0xF4 => (4, 0x80, 0x8F),
        _ => return (start + 1, false),
    };
    for index in start + 1..start + size {
        if index == data.len() || data[index] < low || data[index] > high { return (index, false); }
        low = 0x80;
        high = 0xBF;
    }
    (start + size, true)
}
