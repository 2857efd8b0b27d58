fn get_sign(n: int) -> str { if n > 0 { "+" } else { panic(f"{n} has no sign") } } // traps: panic (0 has no sign) in `get_sign`
get_sign(0); // caller 1: the top level
// ---
fn describe() -> str { print("evaluated"); "too small" }
assert(1 < 2, describe());
assert("1".parse_int() > 2, describe()); // prints evaluated // traps: assertion failed (too small) in the top level
// ---
assert_eq([Some("a\n")], [None]); // traps: assertion failed (left: [Some("a\n")], right: [None]) in the top level
// ---
[1].get(1).unwrap(); // traps: use of none in the top level
// ---
[1].get(1).expect("a second element"); // traps: panic (a second element) in the top level
// ---
"x".parse::<int>().unwrap(); // traps: panic (called `Result::unwrap()` on an `Err` value: "invalid digit found in string") in the top level
// ---
[1, 2].insert(3, 0); // traps: index out of range (index 3, length 2) in the top level
// ---
["a"].remove(1); // traps: index out of range (index 1, length 1) in the top level
// ---
[1].truncate(-1); // traps: value out of range (-1) in the top level
// ---
[int::MAX, 1].sum(); // traps: integer overflow in the top level
// ---
"ab".find_from("b", 3); // traps: index out of range (index 3, length 2) in the top level
// ---
"éb".find_from("b", 1); // traps: not valid UTF-8 in the top level
// ---
5.clamp(2, 1); // traps: value out of range in the top level
// ---
'1'.to_digit(37); // traps: value out of range in the top level
// ---
"ab".repeat(-1); // traps: value out of range in the top level
// ---
// memory: 100000
"ab".repeat(1 << 40); // traps: out of memory in the top level
// ---
let width = -1;
print(f"{1:width$}"); // traps: value out of range (-1) in the top level
// ---
let precision = 65535;
print(f"{1.0:.precision$}"); // traps: value out of range (65535) in the top level
// ---
// The library's frames, between a comparator and the script that sorts, are left out.
fn compare(a: int, b: int) -> int { 10 / (a - b) } // traps: division by zero in `compare`
fn sort_all(items: [int]) { items.sort_by(compare); } // caller 1: `sort_all`
sort_all([1, 2, 2]); // caller 2: the top level
// ---
let counts = {"a": 1, "b": 2};
for (key, _) in counts { counts[key + "!"] = 0; } // traps: map changed during iteration in the top level
// ---
// The length is the same afterwards.
let counts = {1: 1, 2: 2, 3: 3, 4: 4};
for (key, value) in counts { counts[key] = counts.remove(key) + value; } // traps: map changed during iteration in the top level
