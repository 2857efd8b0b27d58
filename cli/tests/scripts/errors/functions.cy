impl int { fn f(self) {} }                              // error: `impl` applies to a declared struct or enum, not to `int`
// ---
struct S {} impl S { fn f() {} } impl S { fn f() {} }   // error: `f` appears twice
// ---
struct S {} impl S { fn new() {} } fn f(s: S) { s.new(); } // error: `new` does not take `self`
// ---
struct S {} S::new();                                   // error: `S` has no function `new`
// ---
struct S { f: fn() } fn g(s: S) { s.f(); }              // error: `S` has no method `f`
// ---
fn f() -> Self {}                                       // error: cannot find the type `Self`
// ---
let f = |x| x;                                          // error: the type of this parameter is not known
// ---
let f = || None;                                        // error: the result of this closure is only known to be `Option<_>`
// ---
let f: fn(int) = |a, b| {};                             // error: this closure takes 2 parameters, expected 1
// ---
let f: fn(int) -> str = |x| x;                          // error: expected `str`, found `int`
// ---
let f = |x: bool| { if x { return 1; } "a" };           // error: expected `int`, found `str`
// ---
let f = |x: int| x; f();                                // error: `f` takes 1 argument, not 0
// ---
let f = 1; f();                                         // error: expected a function, found `int`
// ---
{ let n = 0; let f = || n += 1; }                       // error: cannot assign to `n`, which is not `mut`
// ---
loop { let f = || { break; }; }                         // error: this is not inside a loop
// ---
fn f() -> ! {}                                          // error: this function is declared never to return
// ---
ptr_eq(1, 1);                                           // error: `ptr_eq` does not apply to `int`
// ---
extern type Led; Led {};                                // error: `Led` is a type of the host, with no fields
// ---
fn f<T, T>() {}                                         // error: `T` appears twice
// ---
fn f<T>() {} f();                                       // error: the type argument `T` of `f` is not known
// ---
fn f<T>() {} f::<int, int>();                           // error: `f` takes 1 type argument, not 2
// ---
fn f<T>(a: T, b: T) {} f(1, "a");                       // error: expected `int`, found `str`
// ---
fn f<T>(a: T) -> T { a + a } f(1); f([1]);              // error: `+` does not apply to `[int]`
// ---
struct S<T> { a: T } let s: S = S { a: 1 };             // error: `S` takes 1 type argument, not 0
// ---
fn f<K>(k: K) { let m: {K: int} = {}; } f(1.0);         // error: `float` cannot be the key of a map
// ---
[[1]].min();                                            // error: `min` is not available for `[[int]]`
// ---
for i in (0..9).step_by(0) {}                           // error: the step of `step_by` must be positive
// ---
let m = {1: 2}; for entry in m.rev() {}                 // error: a map has no `.rev()`
// ---
struct S<T> { a: T } impl<T> S<[T]> { fn f(self) {} }
S { a: 1 }.f();                                         // error: `S<int>` has no method `f`
