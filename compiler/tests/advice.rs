//! Those who write Rust out of habit are told what to write instead.

use crowny_compiler::{Compiler, compile};

#[test]
fn each_habit_gets_its_advice() {
    let habits = [
        ("fn f(x: &str) {}", "there is no `&`"),
        ("fn f(x: usize) {}", "lengths and indexes are `int`"),
        ("fn f(x: Vec<int>) {}", "an array's type is `[int]`"),
        ("fn f(x: [int; 4]) {}", "an array's length is not part"),
        ("let v = vec![1];", "an array's type is `[int]`"),
        ("let m = HashMap::new();", "a map's type is"),
        ("let n = u8::from(1);", "convert with `as`"),
        ("let x;", "a variable needs a value"),
        ("let s = t[1..];", "for a part of a string"),
        ("let s = format!(\"{}\", 1);", "there are no macros; write `f\"{x}\"`"),
        ("println!(\"a\");", "there are no macros; write `print"),
        ("use std::fmt;", "the library is built in"),
        ("enum E { A(Box<E>) }", "leave it out"),
        ("\x1b[1mlet x = 1;", "this starts a terminal's colour code"),
        ("if a and b {}", "write `&&`"),
        ("retrun x;", "did you mean `return`?"),
        ("for x in [1].iter() {}", "leave it out"),
        ("let m = {1: 2}; m.insert(3, 4);", "write `map[key] = value`"),
        ("let m = {1: 2}; m.contains_key(1);", "did you mean `contains`?"),
        ("1.to_string();", "format it"),
        ("[1].isEmpty();", "did you mean `is_empty`?"),
        ("[1].psuh(2);", "did you mean `push`?"),
        ("enum E { Stop } let e = Stop;", "write `E::Stop`"),
        ("struct S { f: fn() } fn g(s: S) { s.f(); }", "`f` is a field; call it as `(x.f)(..)`"),
        ("struct S {} impl S { fn f(self) { f(); } }", "write `self.f(..)`"),
        ("fn f() -> Result<(), str> { print(1); }", "end it with `Ok(())`"),
        ("Some([1]).len();", "take the value out"),
        ("Some(1) + 1;", "take the value out"),
        ("fn f() -> int? { 1 }", "wrap it in `Some(..)`"),
        ("fn f(x: int?) -> Result<int, str> { Ok(x?) }", "give it an error with `.ok_or(..)`"),
    ];
    for (script, advice) in habits {
        let error = compile(script).unwrap_err().to_string();
        assert!(error.contains(&format!("help: {advice}")), "{error}");
    }
}

#[test]
fn no_suggestion_changes_a_result() {
    let cases = [
        ("let n = 3; n * 1.5;", "convert the other operand with `as float`"),
        ("let n = 3; n < 3.5;", "convert the other operand with `as float`"),
        ("let mut n = 3; n *= 1.5;", "a cast to `int` drops the fraction"),
        ("let x = 1.5; 2 * x;", "write `2.0` for the other operand"),
        ("let n = 300; 1u8 + n;", "convert the other operand with `as int`"),
        ("let n: int = 1.5;", "a cast to `int` drops the fraction"),
        ("let n = 300; let byte: u8 = n;", "a cast to `u8` changes a value outside 0..=255"),
        ("let n: int = 1u8;", "write `as int`"),
        ("[1].sort_by(|a, b| a < b);", "write `a.cmp(b)`"),
        ("1.5.sinh();", "it has `abs`, `acos`"),
        ("1.sin();", "it has `abs`, `checked_add`"),
        ("bytes(2).read_u16(0);", "`read_u16_be`, `read_u16_le`"),
    ];
    for (script, advice) in cases {
        let error = compile(script).unwrap_err().to_string();
        assert!(error.contains(advice), "{error}");
    }
}

#[test]
fn a_hosts_externs_hold_no_code() {
    for other in ["fn f() {}", "struct S {} impl S { fn f() {} }", "let x = 1;", "mod other;"] {
        let error = Compiler::new().externs(other).compile("").unwrap_err();
        assert_eq!(
            error.diagnostics()[0].message(),
            "a host's externs hold only types, constants and `extern fn` lines"
        );
    }
}
