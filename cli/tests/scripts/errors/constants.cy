const A = 200u8 + 100;                                  // error: this constant overflows `u8`
// ---
const A = -i8::MIN;                                     // error: this constant overflows `i8`
// ---
const A = 1u16 << 16;                                   // error: this constant shifts by a count outside 0..=15
// ---
const A = 1u32 % 0;                                     // error: this constant divides by zero
// ---
const A = [[1]];                                        // error: a `const` array cannot hold `[int]`
// ---
const A = [0; -1];                                      // error: array length -1 is out of range
// ---
const A = [0u8; 1 << 40];                               // error: constant strings and arrays are over the limit of 16 MiB
// ---
const A = [1, 2]; const B = A[2];                       // error: index 2 is out of range
// ---
b"é";                                                   // error: a byte string holds only ASCII characters
// ---
b"\u{41}";                                              // error: a byte string holds only ASCII characters
// ---
br"é";                                                  // error: a byte string holds only ASCII characters
// ---
r#"a";                                                  // error: this string is never closed
// ---
type A = [B]; type B = {int: A};                        // error: `A` is defined in terms of itself
// ---
type A = Missing;                                       // error: cannot find the type `Missing`
// ---
type int = u8;                                          // error: `int` is built in
// ---
struct A {} type A = u8;                                // error: `A` appears twice
// ---
fn f() { type A = u8; }                                 // error: `type` belongs at the top level
