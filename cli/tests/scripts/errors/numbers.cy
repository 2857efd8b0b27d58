256u8;                                                  // error: 256 is out of range for `u8`
// ---
let x: i8 = -129;                                       // error: -129 is out of range for `i8`
// ---
let x: i16 = 0x8000;                                    // error: 32768 is out of range for `i16`
// ---
let x = 1u8; x + 300;                                   // error: 300 is out of range for `u8`
// ---
let x: u32 = -1;                                        // error: `-` does not apply to `u32`
// ---
let x: f32 = 1.0e39;                                    // error: this is too big for `f32`
// ---
1.5u8;                                                  // error: this is not a number
// ---
0b1f32;                                                 // error: this is not a number
// ---
1u8 + 1u16;                                             // error: expected `u8`, found `u16`
// ---
1.0f32 * 1.0f64;                                        // error: expected `f32`, found `float`
// ---
let x = 0; let y: u8 = x;                               // error: expected `u8`, found `int`
// ---
const N = 1; 2u32 + N;                                  // error: expected `u32`, found `int`
// ---
let x: u8 = b'a';                                       // error: expected `u8`, found `int`
// ---
let x: f32 = 1;                                         // error: expected `f32`, found `int`
// ---
for i in 0u8..9u16 {}                                   // error: expected `u8`, found `u16`
// ---
for c in 'a'..26 {}                                     // error: expected `char`, found `int`
// ---
[1][1.0];                                               // error: expected `int`, found `float`
// ---
1 << 'a';                                               // error: expected `int`, found `char`
// ---
'a' + 'b';                                              // error: `+` does not apply to `char`
// ---
65u32 as char;                                          // error: cannot convert `u32` to `char`
// ---
'a' as f32;                                             // error: cannot convert `char` to `f32`
// ---
1u8 as bool;                                            // error: cannot convert `u8` to `bool`
// ---
f"{'a':x}";                                             // error: this format does not apply to `char`
// ---
f"{1u8:.2}";                                            // error: this format does not apply to `u8`
// ---
u8::PI;                                                 // error: `u8` has no constant `PI`
// ---
u7::MAX;                                                // error: cannot find the type `u7`
// ---
u8::new();                                              // error: `u8` has no function `new`
// ---
'';                                                     // error: a character literal holds one character or escape
// ---
() < ();                                                // error: `()` has no order
