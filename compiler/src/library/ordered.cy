// Methods of integers, `char`, `bool` and ordered tuples.

pub fn cmp<T>(left: T, right: T) -> int {
    if left < right { -1 } else if left > right { 1 } else { 0 }
}
