// A value is reused only while nothing can have changed it.
struct Cell { n: int }
fn fields(a: Cell, b: Cell) -> int { let before = a.n; b.n += 1; a.n - before }
fn elements(a: [int], b: [int]) -> int {
    let mut total = 0;
    for i in 0..3 { total += a[0] + a.len(); b[0] += 1; b.push(i); }
    total
}
fn entries(a: {int: int}, b: {int: int}) -> str {
    let before = f"{a.len()} {a.contains(1)}";
    b[1] = 1;
    f"{before} {a.len()} {a.contains(1)}"
}
let cell = Cell { n: 0 }; let items = [0]; let map: {int: int} = {};
print(fields([cell][0], cell));                 // prints 1
print(elements([items][0], items));             // prints 9
print(entries([map][0], map));                  // prints 0 false 1 true
// --- a global that a real call changes
let mut n = 0;
fn bump(times: int) { if times > 0 { n += 1; bump(times - 1); } }
fn twice(depth: int) -> int { if depth > 0 { twice(0) } else { let old = n; bump(2); n - old } }
let old = n;
bump(3);
print(f"{old} {n} {twice(1)}");                 // prints 0 3 2
// --- a variable that is both an argument and the destination
fn pick(a: int, b: int) -> int { if a > b { a - b } else if a == b { 0 } else { b + a } }
fn gcd(mut a: int, mut b: int) -> int { while b != 0 { let t = a % b; a = b; b = t; } a }
let mut x = [3][0];
for _ in 0..2 { x = pick(x, x + 1); }
let mut list = [1, 2];
list = [list[1], list[0]];
print(f"{x} {list[0]}{list[1]} {gcd([84][0], 60)}");    // prints 15 21 12
// --- leaving from the middle of a call's arguments
fn add(a: int, b: int, depth: int) -> int { if depth == 0 { a + b } else { add(a, b, 0) } }
fn leave(c: bool) -> int { add(1, if c { return 100; } else { add(2, add(3, 4, 1), 1) }, 1) }
for c in [true, false] { print(add(leave(c), leave(!c), 1) + leave(c)); }   // prints 210 // prints 120
// --- a loop that leaves from its top, to where an `if` around it also goes
fn double_up(wanted: bool, turns: int) -> int {
    let mut value = 1;
    let mut left = turns;
    if wanted { while left > 0 { left -= 1; value *= 2; } }
    value
}
print(double_up([true][0], [3][0]));            // prints 8
