1 + 1.0;                                                // error: expected `int`, found `float`
// ---
let x: float = 1;                                       // error: expected `float`, found `int`
// ---
"a" + 1;                                                // error: expected `str`, found `int`
// ---
1 == true;                                              // error: expected `int`, found `bool`
// ---
if 1 {}                                                 // error: expected `bool`, found `int`
// ---
1 && true;                                              // error: expected `bool`, found `int`
// ---
1.0 << 2.0;                                             // error: `<<` does not apply to `float`
// ---
true + true;                                            // error: `+` does not apply to `bool`
// ---
-"a";                                                   // error: `-` does not apply to `str`
// ---
!1.0;                                                   // error: `!` does not apply to `float`
// ---
[1] < [2];                                              // error: `[int]` has no order
// ---
1 as bool;                                              // error: cannot convert `int` to `bool`
// ---
"1" as int;                                             // error: cannot convert `str` to `int`
// ---
[1, "a"];                                               // error: expected `int`, found `str`
// ---
let x = if true { 1 } else { "a" };                     // error: expected `int`, found `str`
// ---
let x: int = if true { 1 };                             // error: expected `int`, found no value
// ---
if true { 1 }                                           // error: expected no value, found `int`
// ---
fn f() -> int { 1; }                                    // error: expected `int`, found no value
// ---
fn f() { 1 }                                            // error: expected no value, found `int`
// ---
fn f() -> int { return; }                               // error: expected `int`, found no value
// ---
fn f() -> int { while true {} }                         // error: expected `int`, found no value
// ---
while true { break 1; }                                 // error: expected no value, found `int`
// ---
let x = loop {};                                        // error: this has no value to store
// ---
fn f(a: int) {} f();                                    // error: `f` takes 1 argument, not 0
// ---
print(1, 2);                                            // error: `print` takes 1 argument, not 2
// ---
[1].push("a");                                          // error: expected `int`, found `str`
// ---
let x = [];                                             // error: the type of this `[]` is not known
// ---
let x = {};                                             // error: the type of this `{}` is not known
// ---
let x = none;                                           // error: the type of this `none` is not known
// ---
let x: int = [];                                        // error: expected `int`, found an array
// ---
let x: {float: int} = {};                               // error: `float` cannot be the key of a map
// ---
struct S {} let x: S = none;                            // error: expected `S`, found `none`
// ---
struct S {} let a = [S {}]; let b: [S?] = a;            // error: expected `[S?]`, found `[S]`
// ---
print([1]);                                             // error: expected a number, `bool`, `char` or `str`, found `[int]`
// ---
f"{1.5:x}";                                             // error: this format does not apply to `float`
// ---
f"{1:.2}";                                              // error: this format does not apply to `int`
// ---
1[0];                                                   // error: cannot index into `int`
// ---
[1][0.0];                                               // error: expected `int`, found `float`
// ---
for c in "ab" {}                                        // error: expected a range, an array or a map, found `str`
// ---
let r = 0..1;                                           // error: a range belongs after the `in` of a `for`
