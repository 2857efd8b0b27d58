match true { true => {} }                               // error: this `match` does not cover `false`
// ---
match 1u8 { 0..=9 | 11.. => {} }                        // error: this `match` does not cover `10`
// ---
match 1 { 0.. => {} }                                   // error: this `match` does not cover `-1`
// ---
match 1i8 { ..0 | 0..127 => {} }                        // error: this `match` does not cover `127`
// ---
match 'a' { '\0'..='y' => {} }                          // error: this `match` does not cover `'z'`
// ---
match "a" { "a" => {} }                                 // error: this `match` does not cover `_`
// ---
match 1.0 { ..0.0 | 0.0.. => {} }                       // error: this `match` does not cover `_`
// ---
match 1 {}                                              // error: this `match` does not cover `_`
// ---
match Some(1) { Some(x) if x > 0 => {} None => {} }     // error: this `match` does not cover `Some(_)`
// ---
match (true, Some(true)) { (true, _) | (_, None | Some(true)) => {} } // error: this `match` does not cover `(false, Some(false))`
// ---
enum E { A, B(int, bool) } match E::A { E::A | E::B(_, true) => {} } // error: this `match` does not cover `E::B(_, false)`
// ---
enum E { A, B { x: int } } match E::A { E::A => {} }    // error: this `match` does not cover `E::B { .. }`
// ---
struct S { a: int, b: bool } fn f(s: S) { match s { S { b: true, .. } => {} } } // error: this `match` does not cover `S { b: false, .. }`
// ---
let Some(x) = Some(1);                                  // error: this pattern does not cover `None`
// ---
for (0, x) in [(0, 1)] {}                               // error: this pattern does not cover `(1, _)`
// ---
fn f(Ok(x): Result<int, str>) {}                        // error: this pattern does not cover `Err(_)`
// ---
let Some(x) = Some(1) else { print(1); };               // error: the `else` of a `let` must not finish
// ---
enum E { A, B } match E::A { A => {} }                  // error: `A` would bind a variable that matches every `E`
// ---
enum E { A } match E::A { E::C => {} }                  // error: `E` has no variant `C`
// ---
enum E { A(int) } match E::A(1) { E::A => {} }          // error: `A` is a tuple variant
// ---
enum E { A } match E::A { E::A() => {} }                // error: `A` is a unit variant
// ---
enum E { A { x: int } } fn f(e: E) { let E::A(x) = e; } // error: `A` is a struct variant
// ---
let (a, b) = (1, 2, 3);                                 // error: this pattern has 2 fields, expected 3
// ---
let (a, b, .., c) = (1, 2);                             // error: this pattern has 3 fields, expected 2
// ---
let (a, b) = 1;                                         // error: expected `int`, found a tuple
// ---
{ let (a, a) = (1, 2); }                                // error: `a` appears twice
// ---
if let Some(x) = 1 {}                                   // error: expected `int`, found `Option<_>`
// ---
if let Ok(x) = Some(1) {}                               // error: expected `Option<int>`, found `Result<_, _>`
// ---
if let "a" = 1 {}                                       // error: expected `int`, found `str`
// ---
if let 256 = 1u8 {}                                     // error: 256 is out of range for `u8`
// ---
if let 1..=2 = "a" {}                                   // error: expected `str`, found a range
// ---
if let 2..2 = 1 {}                                      // error: this range is empty
// ---
if let f64::NAN = 1.0 {}                                // error: NaN cannot be a pattern
// ---
const A = [1]; if let A = [1] {}                        // error: an array cannot be a pattern
// ---
let n = 1; if let 0..n = 1 {}                           // error: a pattern can name a constant, but not a variable or a function
// ---
if let Some(x) | None = Some(1) {}                      // error: `x` is not bound in every alternative
// ---
fn f(r: Result<int, str>) { let (Ok(x) | Err(x)) = r; } // error: `x` is `str` here, and `int` in an earlier alternative
// ---
struct S { a: int, b: int } fn f(S { a }: S) {}         // error: this pattern lacks the field `b`
// ---
struct S { a: int } fn f(S { c, .. }: S) {}             // error: `S` has no field `c`
// ---
if let Some(x) = Some(1) {} else { print(x); }          // error: cannot find `x`
// ---
let x = match 1 { 0 => 1, _ => "a" };                   // error: expected `int`, found `str`
