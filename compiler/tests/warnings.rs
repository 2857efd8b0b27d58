//! Each warning appears where it should, and nowhere else.

use crowny_compiler::Compiler;

fn list_warnings(script: &str) -> Vec<String> {
    let compilation = Compiler::new().compile_detailed(script).unwrap();
    compilation.warnings().iter().map(|warning| warning.message().to_owned()).collect()
}

#[track_caller]
fn assert_warns(expected: &str, scripts: &[&str]) {
    for script in scripts {
        assert_eq!(list_warnings(script), [expected], "{script}");
    }
}

#[test]
fn unused_variables() {
    let scripts = [
        "{ let x = 1; }",
        "{ let mut x = 1; x += 2; }",
        "fn f(x: int) {}",
        "for x in 0..3 {}",
        "if let Some(x) = Some(1) {}",
        "let f = |x: int| { return 1; };",
        "fn f<T>(x: T) {} f(1); f(true);",
    ];
    assert_warns("unused variable `x`", &scripts);
}

#[test]
fn unused_results() {
    let scripts = ["1 + 2;", "let x = 1; x == 2;", "\" a\".trim();", "[1].first();", "[1][0];"];
    assert_warns("unused result", &scripts);
    let scripts = ["fn f() -> Result<(), str> { Ok(()) } f();", "\"1\".parse::<int>();"];
    assert_warns("unused `Result`", &scripts);
}

#[test]
fn unreachable_code() {
    let scripts = [
        "fn f() { return; print(1); print(2); }",
        "fn f() -> int { panic(\"a\"); 1 }",
        "for i in 0..1 { if i == 0 { break; } else { continue; } print(1); }",
        "loop {} print(1);",
    ];
    assert_warns("unreachable code", &scripts);
}

#[test]
fn unreachable_patterns() {
    let scripts = [
        "match 1 { _ => {} 1 => {} }",
        "match 1u8 { 0..=127 => {} 128.. => {} _ => {} }",
        "match \"a\" { \"a\" => {} \"a\" => {} _ => {} }",
        "match 0.0 { 0.0 => {} -0.0 => {} _ => {} }",
        "match (true, 1) { (true, _) => {} (false, _) => {} (_, 1) => {} }",
    ];
    assert_warns("unreachable pattern", &scripts);
}

#[test]
fn comparisons_that_are_always_false() {
    let scripts = [
        "fn f(x: u32) -> bool { x < 0 }",
        "fn f(x: u8) -> bool { 255 < x }",
        "fn f(x: [int]) -> bool { x.len() < 0 }",
        "fn f(x: bytes) -> bool { x[0] == 256 }",
        "fn f(x: float) -> bool { x == float::NAN }",
        "struct S {} fn f(s: S) -> bool { s == (S {}) }",
        "struct S {} fn f(s: S) -> bool { s == none }",
    ];
    assert_warns("this comparison is always false", &scripts);
}

#[test]
fn intended_code_has_no_warning() {
    let scripts = [
        "let read_by_the_host = 1; let (a, b) = (1, 2);",
        "fn f(_x: int, _: int) { let _y = 1; }",
        "fn f(x: int) -> fn() -> int { || x }",
        "struct S {} impl S { fn count(self) -> int { 1 } } let s = S {}; s.count();",
        "let items = [1, 2]; items.pop(); items.remove(0); let _ = \"1\".parse::<int>();",
        "fn f() -> Result<int, str> { \"1\".parse::<int>()?; f().unwrap(); Ok(1) }",
        "const LEVEL = 1; if LEVEL > 2 {}",
        "fn is_negative<T>(x: T) -> bool { x < 0 } is_negative(1u8);",
        "match 1 { 1 if false => {} 1 => {} 0..=2 => {} _ => {} }",
        "struct S {} fn f(s: S?) -> bool { s == none }",
    ];
    for script in scripts {
        assert_eq!(list_warnings(script), [""; 0], "{script}");
    }
}
