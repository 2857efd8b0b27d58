let x = 1 let y = 2;                                    // error: expected `;`, found `let`
// ---
let x;                                                  // error: expected `=`, found `;`
// ---
let + = 2;                                              // error: expected a pattern, found `+`
// ---
print(1 +);                                             // error: expected an expression, found `)`
// ---
print(1 2);                                             // error: expected `,` or `)`, found `2`
// ---
fn f() { print(1);                                      // error: expected `}`, found the end of the file
// ---
fn f(x) {}                                              // error: expected `:`, found `)`
// ---
fn f(x: 1) {}                                           // error: expected a type, found `1`
// ---
{ fn f() {} }                                           // error: `fn` belongs at the top level
// ---
1 < 2 < 3;                                              // error: comparisons cannot be chained
// ---
let x = 1 $ 2;                                          // error: unexpected character `$`
// ---
print(“a”);                                             // error: unexpected character `“`
// ---
'ab';                                                   // error: a character literal holds one character or escape
// ---
b'ab';                                                  // error: a byte literal holds one ASCII character or escape
// ---
'a: 1;                                                  // error: expected `loop`, `while` or `for`, found `1`
// ---
print("a);                                              // error: this string is never closed
// ---
/* /* */                                                // error: this comment is never closed
// ---
"\q";                                                   // error: unknown escape
// ---
"\u{D800}";                                             // error: unknown escape
// ---
"\xFF";                                                 // error: unknown escape
// ---
f"{}";                                                  // error: this hole has no expression
// ---
f"}";                                                   // error: this `}` closes no hole
// ---
f"{1:y}";                                               // error: unknown format
// ---
f"{1:99999}";                                           // error: a width or a precision is at most 10000
// ---
f"{1 2}";                                               // error: expected `}`, found `2`
// ---
9223372036854775808;                                    // error: 9223372036854775808 is out of range for `int`
// ---
0x1_0000_0000_0000_0000;                                // error: this literal does not fit in 64 bits
// ---
1e999;                                                  // error: this is too big for `float`
// ---
12u7;                                                   // error: this is not a number
// ---
0b12;                                                   // error: this is not a number
// ---
1e;                                                     // error: this is not a number
// ---
let (.., a, ..) = (1, 2);                               // error: a tuple pattern can have only one `..`
// ---
match 1 { 0..= => 1 }                                   // error: expected the end of the range, found `=>`
// ---
match (1, 2) { _ => 1 _ => 2 }                          // error: expected `,` or `}`, found `_`
// ---
if let Some(x) = y && x > 0 {}                          // error: `let` must be the whole condition
// ---
let f = |x: int| -> int x;                              // error: expected `{`, found `x`
// ---
fn f<T: Ord>() {}                                       // error: expected `,` or `>`, found `:`
// ---
let x = f::<>();                                        // error: expected a type, found `>`
// ---
struct Meters(float);                                   // error: expected `{` and the fields, found `(`
// ---
impl S { const N = 1; }                                 // error: expected `fn` or `}`, found `const`
// ---
{ enum E { A } }                                        // error: `enum` belongs at the top level
// ---
mod tests {}                                            // error: expected `;` after the module's name, found `{`
// ---
use a::b::c::d::e::f::g::h::i;                          // error: this path is over the limit of 8 segments
// ---
#[derive(Debug)] struct S {}                            // error: the only attribute is `#[test]`
// ---
#[test] fn f(x: int) {}                                 // error: a test has no parameters or type parameters
// ---
(1, 2).0u8;                                             // error: expected a name or a tuple index, found `0u8`
