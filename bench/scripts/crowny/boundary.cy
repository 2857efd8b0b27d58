// The script's side of the benchmarks of compound values.
struct Point { x: int, y: int, z: int }

extern type Counter;
impl Counter {
    extern fn new() -> Counter;
    extern fn add(&self, amount: int) -> int;
}

fn rotate(point: Point) -> Point { Point { x: point.y + 1, y: point.z, z: point.x } }

fn call_method(n: int) -> int {
    let counter = Counter::new();
    let mut total = 0;
    for i in 0..n { total = counter.add(i); }
    total
}
