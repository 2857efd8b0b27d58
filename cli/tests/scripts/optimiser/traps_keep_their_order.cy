// What is the same on every turn may be hoisted, but never so that it traps early.
fn sum(rows: [[int]], row: int, n: int) -> int {
    let mut total = 0;
    for i in 0..n { total += rows[row][i]; }
    total
}
print(sum([], 5, 0));                           // prints 0
let zero = [0][0];
for i in 0..3 { if i > 5 { print(1 / zero); } }
for i in 0..3 {
    print(i);                                   // prints 0
    print(1 / zero);                            // traps: division by zero in the top level
}
// --- an unused result still traps
fn unused(n: int) { let _ = n * n; }            // traps: integer overflow in `unused`
unused([1 << 40][0]);
// --- a product traps before the place that it is added to
let sums = [0];
let big = [1 << 40][0];
sums[1] += big * big;                           // traps: integer overflow in the top level
// --- a counter that is fused with its test still overflows
fn count(mut i: int, n: int) {
    loop {
        i += 1;                                 // traps: integer overflow in `count`
        if i >= n { break; }
    }
}
count([0x7FFF_FFFF_FFFF_FFFF][0], [0][0]);
// --- an element that was read is gone once it has been popped
let items = [1];
print(items[0]);                                // prints 1
items.pop();
print(items[0]);                                // traps: index out of range in the top level
// --- a loop whose first turn is run apart
fn copy_row(rows: [[int]], row: int, out: [int], last: int) {
    for i in 0..=last {
        print(i);                               // prints 0 // prints 0 // prints 1 // prints 0
        out[i] = rows[row][i];                  // traps: index out of range in `copy_row`
    }
}
copy_row([[1, 2]], 0, [0, 0], 0);
copy_row([[1, 2]], 0, [0, 0], 1);
copy_row([[1, 2]], 1, [0, 0], 1);
