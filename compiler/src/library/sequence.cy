// Methods that arrays and `bytes` share. `S` is either, and `T` its element. `array` and `buffer`
// declare the methods whose signatures have a `T`.

pub fn reverse<S>(items: S) {
    let last = items.len() - 1;
    for index in 0..items.len() / 2 { items.swap(index, last - index); }
}

fn insert_element<S, T>(items: S, index: int, item: T) {
    // A bad index traps here, before anything has changed.
    if index != items.len() { let _ = items[index]; }
    items.push(item);
    items.move_tail(index, index + 1);
    items[index] = item;
}

// `index` must be in range.
fn remove_element<S>(items: S, index: int) {
    // A lent buffer traps in `pop`, before anything has changed.
    let last = items.pop();
    if index < items.len() {
        items.move_tail(index + 1, index);
        items[items.len() - 1] = last;
    }
}

fn fill_elements<S, T>(items: S, item: T) {
    for index in 0..items.len() { items[index] = item; }
}
