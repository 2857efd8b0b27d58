print(x);                                               // error: cannot find `x`
// ---
{ let x = 1; } print(x);                                // error: cannot find `x`
// ---
fn f() -> int { x } { let x = 1; }                      // error: cannot find `x`
// ---
print(x); let x = 1;                                    // error: `x` is used before its `let`
// ---
f();                                                    // error: cannot find the function `f`
// ---
let x: usize = 1;                                       // error: cannot find the type `usize`
// ---
let x = 1; let x = 2;                                   // error: `x` appears twice
// ---
const X = 1; let X = 2;                                 // error: `X` appears twice
// ---
fn f() {} extern fn f();                                // error: `f` appears twice
// ---
fn f(a: int, a: int) {}                                 // error: `a` appears twice
// ---
struct S {} struct S {}                                 // error: `S` appears twice
// ---
struct S { a: int, a: int }                             // error: `a` appears twice
// ---
struct int {}                                           // error: `int` is built in
// ---
struct S { a: int } S { a: 1, a: 2 };                   // error: `a` appears twice
// ---
struct S { a: int } S { b: 1 };                         // error: `S` has no field `b`
// ---
struct S { a: int } S {};                               // error: this `S` lacks the field `a`
// ---
[1].len;                                                // error: `[int]` has no fields
// ---
1.len();                                                // error: `int` has no method `len`
// ---
[[1]].sort();                                           // error: `sort` is not available for `[[int]]`
// ---
[1].join("");                                           // error: `[int]` has no method `join`
// ---
let x = 1; x = 2;                                       // error: cannot assign to `x`, which is not `mut`
// ---
fn f(x: int) { x += 1; }                                // error: cannot assign to `x`, which is not `mut`
// ---
for i in 0..1 { i = 1; }                                // error: cannot assign to `i`, which is not `mut`
// ---
const X = 1; X = 2;                                     // error: cannot assign to `X`, which is not `mut`
// ---
1 = 2;                                                  // error: only a variable, a field or an element can be assigned to
// ---
"a"[0] = 1;                                             // error: a `str` cannot be changed
// ---
break;                                                  // error: this is not inside a loop
// ---
loop { continue 'a; }                                   // error: no loop around this is labelled `'a`
// ---
return;                                                 // error: this `return` is not inside a function
// ---
const A = B; const B = A;                               // error: `A` is defined in terms of itself
// ---
const A = 1 / 0;                                        // error: this constant divides by zero
// ---
const A = 1 << 64;                                      // error: this constant shifts by a count outside 0..=63
// ---
const A = 0x7FFF_FFFF_FFFF_FFFF + 1;                    // error: this constant overflows `int`
// ---
let x = 1; const A = x;                                 // error: a `const` takes only literals, other constants and operators
// ---
const A = {1: 2};                                       // error: a `const` takes only literals, other constants and operators
