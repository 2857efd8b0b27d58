struct S { n: int, next: S? }
let s = S { n: 1, next: none };
s.next.n;                                               // traps: use of none in the top level
// ---
struct S { n: int, next: S? }
let s = S { n: 1, next: none };
s.next.next = s;                                        // traps: use of none in the top level
// ---
struct S { n: int, next: S? }
let s = S { n: 1, next: none };
let t: S = s.next;                                      // traps: use of none in the top level
// ---
struct S { n: int, next: S? }
let s = S { n: 1, next: none };
fn ignore(s: S) {} ignore(s.next);                      // traps: use of none in the top level
// ---
struct S { n: int, next: S? }
let s = S { n: 1, next: none };
[s].push(s.next);                                       // traps: use of none in the top level
// ---
struct S { n: int, next: S? }
let s = S { n: 1, next: none };
fn next(s: S) -> S { s.next } next(s);                  // traps: use of none in `next`
