// Methods of `[T]`.

pub fn get<T>(items: [T], index: Index) -> Option<T> {
    if index >= 0 && index < items.len() { Some(items[index]) } else { None }
}

pub fn first<T>(items: [T]) -> Option<T> {
    items.get(0)
}

pub fn last<T>(items: [T]) -> Option<T> {
    items.get(items.len() - 1)
}

pub fn insert<T>(items: [T], index: Index, item: T) {
    sequence::insert_element(items, index, item);
}

pub fn remove<T>(items: [T], index: Index) -> T {
    let item = items[index];
    sequence::remove_element(items, index);
    item
}

pub fn fill<T>(items: [T], item: T) {
    sequence::fill_elements(items, item);
}

pub fn contains<T>(items: [T], needle: T) -> bool {
    for item in items {
        if item == needle { return true; }
    }
    false
}

pub fn map<T, U>(items: [T], transform: fn(T) -> U) -> [U] {
    let mapped: [U] = [];
    for item in items { mapped.push(transform(item)); }
    mapped
}

pub fn filter<T>(items: [T], predicate: fn(T) -> bool) -> [T] {
    let kept: [T] = [];
    for item in items {
        if predicate(item) { kept.push(item); }
    }
    kept
}

pub fn fold<T, A>(items: [T], mut accumulator: A, combine: fn(A, T) -> A) -> A {
    for item in items { accumulator = combine(accumulator, item); }
    accumulator
}

pub fn any<T>(items: [T], predicate: fn(T) -> bool) -> bool {
    for item in items {
        if predicate(item) { return true; }
    }
    false
}

pub fn all<T>(items: [T], predicate: fn(T) -> bool) -> bool {
    for item in items {
        if !predicate(item) { return false; }
    }
    true
}

pub fn position<T>(items: [T], predicate: fn(T) -> bool) -> Option<int> {
    for (index, item) in items.enumerate() {
        if predicate(item) { return Some(index); }
    }
    None
}

pub fn sum<T>(items: [T]) -> T {
    // The identity of addition: 0 for integers and, as in Rust, -0.0 for floats.
    let mut total = 0 as T * -1 as T;
    for item in items { total += item; }
    total
}

pub fn min<T>(items: [T]) -> Option<T> {
    let mut least = items.first()?;
    for item in items {
        if item.cmp(least) < 0 { least = item; }
    }
    Some(least)
}

pub fn max<T>(items: [T]) -> Option<T> {
    let mut greatest = items.first()?;
    for item in items {
        if item.cmp(greatest) >= 0 { greatest = item; }
    }
    Some(greatest)
}
