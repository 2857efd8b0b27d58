let items = [1, 2, 3];
print(items[items[2] + 2]); // traps: index out of range (index 5, length 3) in the top level
// ---
fn store(items: [str], index: int) { items[index] = ""; } // traps: index out of range (index -7, length 1) in `store`
store(["a"], "-7".parse_int());
// ---
let samples = [1u16, 2];
print(samples["-7".parse_int()]); // traps: index out of range (index negative or over 31 bits, length 2) in the top level
// ---
let items = [1, 2, 3];
for index in 0..3 { items[index] = items[index - 1]; } // traps: index out of range (index -1, length 3) in the top level
// ---
fn read(samples: [u16], index: i32) -> u16 { samples[index] } // traps: index out of range (index -1, length 1) in `read`
read([1], "-1".parse_int() as i32);
// ---
fn read(items: [int], index: u32) -> int { items[index] } // traps: index out of range (index negative or over 31 bits, length 1) in `read`
read([1], "4294967289".parse_int() as u32);
// ---
let counts = {'a': 1};
print(counts['\'']); // traps: missing key ('\'') in the top level
// ---
let counts = {1u64: 1};
counts.remove(u64::MAX); // traps: missing key (18446744073709551615) in the top level
// ---
enum Phase { Idle, Busy }
let counts = {Phase::Idle: 1};
counts[Phase::Busy] += 1; // traps: missing key (the variant with index 1) in the top level
// ---
struct Switch { is_on: bool }
fn toggle(switch: Switch) -> bool { switch.is_on = !switch.is_on; false }
let switch = Switch { is_on: true };
match switch { // traps: assertion failed (no arm matches, because a guard changed the matched struct) in the top level
    Switch { is_on: false } => {}
    _ if toggle(switch) => {}
    Switch { is_on: true } => {}
}
// ---
[1, 2].swap(1, 9); // traps: index out of range (index 9, length 2) in the top level
// ---
print("abc".slice(2, 4)); // traps: index out of range (range 2..4, length 3) in the top level
// ---
let ages = {"ada": 36};
print(ages["a\"b\né"]); // traps: missing key ("a\"b\né") in the top level
// ---
let names = {1: "one"};
names.remove(-2); // traps: missing key (-2) in the top level
// ---
print("12x".parse_int()); // traps: not a number ("12x") in the top level
// ---
let long = ["0123456789"; 7].join("x");
print(long.parse_float()); // traps: not a number ("0123456789x0123456789x0123456789x0123456789x0123456789x012345678"...) in the top level
// ---
bytes(0).push(256); // traps: value out of range (256) in the top level
