// Each faulty statement is reported once, and what follows from it is not.
let a = missing;                                // error: cannot find `missing`
print(a + 1);
fn f() -> int {
    let b: str = 1;                             // error: expected `str`, found `int`
    print(b.len() + a);
    true + 1;                                   // error: `+` does not apply to `bool`
}
print(f(1));                                    // error: `f` takes 0 arguments, not 1
