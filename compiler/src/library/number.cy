// Methods of every number type.

pub fn clamp<T>(value: T, low: T, high: T) -> T {
    if !(low <= high) { trap_range(); }
    if value < low { low } else if value > high { high } else { value }
}
