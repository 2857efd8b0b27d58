// Cheaper forms must agree with the plain ones, which get their constants from an array.
let k = [0, 1, 2, 3, 4];
fn bit(c: bool) -> int { if c { 1 } else { 0 } }
let mut tried = 0;
for x in -20..=20 {
    assert(bit(x % 4 == 0) == bit(x % k[4] == k[0]) && bit(x % 2 == 1) == bit(x % k[2] == k[1]));
    assert(bit(x & 4 == 4) == bit(x & k[4] == k[4]) && bit(x & 3 != 3) == bit(x & k[3] != k[3]));
    let r = x % 9;
    assert(bit(3 * r > 7) == bit(k[3] * r > 7) && bit(3 * r >= 6) == bit(k[3] * r >= 6));
    assert(bit(3 * r < -7) == bit(k[3] * r < -7) && bit(3 * r <= -6) == bit(k[3] * r <= -6));
    assert(if x % 4 == 0 { x / 4 } else { x / 4 + x / 2 } == x / k[4] + bit(x % k[4] != 0) * (x / k[2]));
    if x > 3 { assert(x > 3 && !(x <= 3)); } else { assert(x <= 3); }
    tried += 1;
}
print(tried);                                   // prints 41
// --- a `while` that counts to a constant
let mut i = [97][0];
while i < 100 { i += 1; }
let mut j = [200][0];
while j <= 100 { j += 1; }
print(f"{i} {j}");                              // prints 100 200
// --- the definitions of these globals are unreachable, and outnumber the instructions
if true { panic("stop"); }                      // traps: panic in the top level
let numbers = (1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12);
