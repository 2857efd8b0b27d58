// Small functions are inlined, and a trap in them still names every call.
fn ratio(a: int, b: int) -> int {
    a / b                                       // traps: division by zero in `ratio`
}
fn percent(a: int, b: int) -> int {
    ratio(100 * a, b)                           // caller 1: `percent`
}
fn report(depth: int) {
    if depth > 0 {
        report(depth - 1);                      // caller 3: `report`
    }
    for total in (0..2).rev() {
        print(percent(1, total));               // caller 2: `report` // prints 100
    }
}
report(1);                                      // caller 4: the top level
// --- the line is that of the operator or the method
let n = [1, 0];
print(n[0]
    + n[0]
    / n[1]                                      // traps: division by zero in the top level
    + n[0]);
// ---
print(" x"
    .trim()
    .parse_int()                                // traps: not a number in the top level
    .abs());
// --- a global that is read before its `let`
fn early() -> int {
    late                                        // traps: global used before its let in `early`
}
let first = 1;
print(early());                                 // caller 1: the top level
let late = 2;
// --- and in a loop of a function that is not inlined
fn early(depth: int) {
    for i in 0..2 {
        print(i);                               // prints 0
        print(late);                            // traps: global used before its let in `early`
    }
    early(depth);
}
early(0);
let late = "late";
// --- and by its own value
fn own() -> int { x + 1 }                       // traps: global used before its let in `own`
let mut x = own();
// --- recursion without end
// long
fn down(n: int) -> int { down(n + 1) + 1 }      // traps: call depth exceeded in `down`
down(0);
// --- a function that is inlined into itself
fn split(n: int) -> int {
    if n == 0 { return 1 / n; }                 // traps: division by zero in `split`
    split(n - 1)                                // caller 1: `split` // caller 2: `split` // caller 3: `split`
        + split(n - 1)
}
split(3);                                       // caller 4: the top level
