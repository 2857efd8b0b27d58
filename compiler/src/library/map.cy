// Methods of `{K: V}`.

pub fn get<K, V>(entries: {K: V}, key: K) -> Option<V> {
    entries.find_value(key)
}

pub fn first_key<K, V>(entries: {K: V}) -> Option<K> {
    let cursor = entries.advance_cursor(0, entries.get_version());
    if cursor == 0 { None } else { Some(entries.get_key_at(cursor)) }
}

pub fn clone<K, V>(entries: {K: V}) -> {K: V} {
    let copy: {K: V} = {};
    copy.reserve(entries.len());
    for (key, value) in entries { copy[key] = value; }
    copy
}

// The position in the map, and the version that the map must keep.
fn start_entries<K, V>(entries: {K: V}) -> (int, int) {
    (0, entries.get_version())
}

fn advance_entries<K, V>(entries: {K: V}, state: (int, int)) -> Option<((K, V), (int, int))> {
    let cursor = entries.advance_cursor(state.0, state.1);
    if cursor == 0 { return None; }
    Some(((entries.get_key_at(cursor), entries.get_value_at(cursor)), (cursor, state.1)))
}
