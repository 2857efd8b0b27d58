// Structs that do not escape are replaced by their fields, which must not hide aliasing.
struct Counter { count: int, name: str }
fn increment(counter: Counter) { counter.count += 1; }
fn alias(is_shared: bool) -> int {
    let first = Counter { count: 0, name: "a" };
    let second = if is_shared { first } else { Counter { count: 10, name: "b" } };
    increment(second);
    100 * first.count + second.count
}
print(f"{alias(true)} {alias(false)}"); // prints 101 11

fn keep_previous() -> str {
    let mut previous = Counter { count: -1, name: "start" };
    let mut text = "";
    for index in 0..3 {
        let current = Counter { count: index, name: f"n{previous.count}" };
        text += f"{previous.name} ";
        previous = current;
    }
    text + previous.name
}
print(keep_previous()); // prints start n-1 n0 n1

struct Outer { inner: Counter }
fn nest(limit: int) -> int {
    let counter = Counter { count: 0, name: "" };
    let outer = Outer { inner: counter };
    for _ in 0..limit { increment(outer.inner); increment(counter); }
    counter.count
}
print(nest(4)); // prints 8
