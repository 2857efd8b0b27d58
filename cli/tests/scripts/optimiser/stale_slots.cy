// The budget holds one big array and not two, so a dead one must not stay in a slot.
// memory: 1200000
fn big(depth: int) -> [int] { if depth > 0 { big(0) } else { [0; 100_000] } }
fn scopes() -> int {
    let total = { let small = [1]; let first = big(1); first.len() + small.len() };
    total + [0; 100_000].len()
}
fn turns() -> int {
    let mut total = 0;
    for _ in 0..3 { let label = [1]; let items = big(1); total += items.len() + label.len(); }
    total
}
fn borrowed() -> int {
    let mut outer = [big(1)];
    let length = outer[0].len();
    outer = [];
    length + big(1).len() + outer.len()
}
fn rarely() -> int {
    let kept: [int] = [];
    for i in 0..50_000 {
        if i == 0 { let a = [1]; let b = [2]; let once = big(1); kept.push(once.len() + a[0] + b[0]); }
        kept.push(i);
    }
    kept.len()
}
fn measure(items: [int], depth: int) -> int { if depth > 0 { measure(items, 0) } else { items.len() } }
print(scopes());                                // prints 200001
print(turns());                                 // prints 300003
print(borrowed());                              // prints 200000
print(rarely());                                // prints 50001
print(measure(big(1), 1) + measure(big(1), 1)); // prints 200000
// --- the head of a chain that is only ever walked forward
// memory: 100000
// long
struct Link { next: Link? }
fn walk() -> int {
    let mut tail = { let pad = [0]; let first = Link { next: none }; first.next = Link { next: none }; pad.push(1); first.next };
    for _ in 0..100_000 { tail.next = Link { next: none }; tail = tail.next; }
    1
}
print(walk());                                  // prints 1
