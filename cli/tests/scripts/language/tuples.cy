// A tuple is a value: assignment copies it.
let mut pair = (1, "one");
let copy = pair;
pair.0 += 10;
pair.1 += "!";
print(f"{pair.0} {pair.1} {copy.0} {copy.1}"); // prints 11 one! 1 one

fn swap(pair: (int, int)) -> (int, int) { (pair.1, pair.0) }
fn rotate(a: str, b: str, c: str, depth: int) -> (str, str, str) {
    if depth == 0 { (b, c, a) } else { let (a, b, c) = rotate(a, b, c, depth - 1); (b, c, a) }
}
let mut numbers = (1, 2);
numbers = (numbers.1, numbers.0);
print(f"{numbers.0} {swap(numbers).0}"); // prints 2 1
let (x, y, z) = rotate("a", "b", "c", 1);
print(x + y + z); // prints cab

// ---
// In a field, a global, an element and a map value.
struct Segment { name: str, ends: ((int, float), (int, float)), tag: (str, u8) }
let segment = Segment { tag: ("t", 7), name: "s", ends: ((1, 1.5), (2, 2.5)) };
segment.ends.1.0 = 20;
segment.ends.0 = segment.ends.1;
print(f"{segment.name} {segment.ends.0.0} {segment.ends.0.1} {segment.tag.0} {segment.tag.1}"); // prints s 20 2.5 t 7

let mut state = (0, "", false);
fn advance() { state.0 += 1; state.1 += "x"; }
for _ in 0..3 { advance(); }
print(f"{state.0} {state.1} {state.2}"); // prints 3 xxx false

let rows = [(0, "zero"); 3];
rows[1].0 = 5;
rows[2] = rows[1];
rows[2].1 += "!";
rows.push((9, "nine"));
rows.swap(0, 3);
for (number, name) in rows { print(f"{number} {name}"); }
// prints 9 nine
// prints 5 zero
// prints 5 zero!
// prints 0 zero
print(rows.pop().1); // prints zero

let totals = {"a": (1, 2.0)};
totals["a"].0 += 4;
totals["b"] = totals["a"];
totals["a"].1 = 0.5;
print(f"{totals["a"].0} {totals["a"].1} {totals.remove("b").1}"); // prints 5 0.5 2

// ---
// `()` takes no slot.
fn wrap(nothing: (), n: int) -> ((), int, ()) { (nothing, n, ()) }
fn empty() -> ((), ()) { ((), ()) }
let units = [empty(), empty()];
print(wrap(units[1].0, 4).1); // prints 4

// ---
// An abandoned `return` must not change the members that are already evaluated.
fn build(leaves: bool) -> (int, int) {
    (1, { loop { return (2, if leaves { break } else { 3 }); } 4 })
}
for leaves in [true, false] { let (a, b) = build(leaves); print(f"{a} {b}"); }
// prints 1 4
// prints 2 3

// ---
// More references than a short function may clear.
type Four = (str, str, str, str);
type Twenty = (Four, Four, Four, Four, Four);
fn identity(value: Twenty) -> Twenty { value }
let functions = [identity];
let four = ("a", "b", "c", "d");
print(functions[0]((four, four, four, four, ("w", "x", "y", "z"))).4.3); // prints z

// ---
// Ordering.
let nan = 0.0 / 0.0;
print((1, "b") < (1, "c")); // prints true
print((2, "a") <= (1, "c")); // prints false
print(((1, 2), 3) >= ((1, 2), 3)); // prints true
print(((1, 2), 3) > ((1, 2), 3)); // prints false
print((nan, 1) < (nan, 2) || (nan, 1) >= (nan, 2)); // prints false
print((1, nan) < (2, nan)); // prints true

// ---
type Four = (int, int, int, int);
type Wide = (Four, Four, Four, Four);
type Wider = (Wide, Wide, Wide, Wide);
struct Table { rows: (Wider, Wider, Wider), last: Wider } // error: `Table` holds 256 numbers and 0 references, over the limit of 255 each
