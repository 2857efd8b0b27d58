// Values that leave 32 bits keep their high half, in and after a loop.
fn sum_around(limit: int) -> int {
    let mut total = 0;
    for i in 0x7FFF_FFFE..0x8000_0002 { total += i & limit; }
    total
}
print(sum_around([-1][0]));                             // prints 8589934590
// ---
// A narrowed variable is extended with its own signedness.
fn hash(data: bytes) -> int {
    let mut state = 0xFFFF_FFFF;
    for byte in data { state = (state ^ byte).wrapping_mul(3) & 0xFFFF_FFFF; }
    state
}
fn halve(data: bytes) -> int {
    let mut level = -1000;
    for byte in data { level = (level - byte) >> 1; }
    level
}
print(f"{hash(bytes(1))} {halve(bytes(2))}");           // prints 4294967293 -250
// ---
// The one quotient of two `i32` that needs 64 bits.
let operands = [int::MIN, -1];
print((operands[0] >> 32) / (operands[1] >> 32));       // prints 2147483648
// ---
// A bound on one path does not hold where the paths join.
fn increment(value: int, is_checked: bool) -> int {
    if is_checked { assert(value < 10); }
    value + 1                                           // traps: integer overflow in `increment`
}
increment([int::MAX][0], [false][0]);
// ---
// A bound from before a loop does not hold for a variable that the loop changes.
fn fill(data: bytes) {
    let mut value = 250;
    for i in 0..data.len() { data[i] = value; value += 1; } // traps: value out of range in `fill`
}
fill(bytes(7));
// ---
// An index that is valid in its low half only.
let data = bytes(4);
for i in 0..2 { print(data[i << 32]); }                 // prints 0 // traps: index out of range in the top level
