enum E {}                                               // error: `E` has no variants
// ---
enum E { A, A }                                         // error: `A` appears twice
// ---
enum E { A = 1, B = 0, C }                              // error: the discriminant 1 appears twice
// ---
enum E { A = int::MAX, B }                              // error: this discriminant overflows `int`
// ---
enum E { A = 1, B(int) }                                // error: only an enum whose variants have no fields takes discriminants
// ---
enum E { A = N } const N = E::A as int;                 // error: `A` is defined in terms of itself
// ---
enum E { A(int) } E::A(1) as int;                       // error: cannot convert `E` to `int`
// ---
enum E { A } 0 as E;                                    // error: cannot convert `int` to `E`
// ---
enum E { A } E::A < E::A;                               // error: `E` has no order
// ---
enum E { A(int) } E::A(1, 2);                           // error: `A` takes 1 argument, not 2
// ---
enum E { A { x: int } } E::A { };                       // error: this `A` lacks the field `x`
// ---
enum E { A { x: int } } fn f(e: E) { E::A { ..e }; }    // error: `..base` applies only to a struct
// ---
enum E { A { x: int } } fn f(e: E) { e.x; }             // error: `E` has no fields
// ---
enum E { A(int) } let m: {E: int} = {};                 // error: `E` cannot be the key of a map
// ---
enum E { A } impl E { fn f(&mut self) {} }              // error: an enum's method cannot take `&mut self`
// ---
(1, 2).2;                                               // error: `(int, int)` has no field `2`
// ---
let t = (1, 2); t.0 = 3;                                // error: cannot assign to `t`, which is not `mut`
// ---
fn f() -> (int, int) { (1, 2) } f().0 = 3;              // error: only a variable, a field or an element can be assigned to
// ---
let x = Ok(1);                                          // error: the type of this is only known to be `Result<int, _>`
// ---
let x: int? = 1;                                        // error: expected `Option<int>`, found `int`
// ---
let x: int = Some(1);                                   // error: expected `int`, found `Option<int>`
// ---
Some(1)?;                                               // error: `?` is not inside a function
// ---
fn f() -> int? { Some(1?) }                             // error: `?` does not apply to `int`
// ---
fn f() -> int { Some(1)? }                              // error: `?` on `Option<int>` in a function that returns `int`
// ---
fn f(r: Result<int, int>) -> Result<int, str> { Ok(r?) } // error: `?` on `Result<int, int>` in a function that returns `Result<int, str>`
