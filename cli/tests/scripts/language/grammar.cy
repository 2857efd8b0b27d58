// Contextual keywords are also names.
fn match(enum: int, impl: int) -> bool { enum < impl }
let (mut mod, mut use, pub, type) = (1, 2, [3], 4);
mod += 1;
use = type;
if match(mod, use) { print(pub[0]); }                   // prints 3
print(match mod { 2 => "two", _ => "other" });          // prints two
// ---
let mut match = [5];
match[0] -= 1;
while match.len() < 2 { match.push(0); }
for item in match { print(item); }                      // prints 4 // prints 0
// ---
// `match` is a keyword before these too.
print(match (1, 2) { (a, b) => a + b });                // prints 3
print(match -1 { ..0 => "negative", _ => "other" });    // prints negative
print(match [7][0] { seven => seven });                 // prints 7
// ---
// Tokens that the parser splits.
let nested: Option<Option<int>>= Some(Some(1));
let pairs = ((1, (2, 3)), 4);
print(pairs.0.1.1 + nested.unwrap().unwrap());          // prints 4
let add = |a: int||b: int| a + b;
print(add(1)(2));                                       // prints 3
// ---
// `<` after a cast is an operator, and a colon can fill a format.
fn identity<T>(value: T) -> T { value }
let (level, width) = (2.5, 3);
print(level as int < width);                            // prints true
print(level as int << 2);                               // prints 8
print(f"{width::<3}|{width::>width$}");                 // prints 3::|::3
print(f"{identity::<u8>(7):02}");                       // prints 07
// ---
// An arm that is a block needs no comma, and ends before the next pattern.
enum Signal { Low, High }
use Signal::{High as Up, Low};
match (Up, 1) {
    (Low, _) => {}
    (Up, | 0 | 1) => if true { print("up"); }           // prints up
    (..) => {},
}
