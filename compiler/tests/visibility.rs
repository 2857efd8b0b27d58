//! Paths, `pub` and `use` across modules.

use std::io;

use crowny_compiler::{Compiler, Error};
use hakmem_core::vm::{Image, Vm};

const SHAPES: &str = "
    pub const SIDES = 4;
    const SECRET = 1;
    pub let mut created = 0;
    pub enum Kind { Square, Circle }
    pub struct Shape { size: int }
    impl Shape {
        fn new(size: int) -> Self { created += SECRET; Self { size } }
    }
    pub fn measure<T>(shape: T) -> int { scale(shape.size) }
    fn scale(size: int) -> int { SIDES * size }";

fn compile(script: &str) -> Result<Vec<u8>, Error> {
    let load = |name: &str| match name {
        "shapes" => Ok(SHAPES),
        "facade" => Ok("pub mod shapes; pub use shapes::measure as size; pub const SIDES = 3;"),
        "hidden" => Ok("mod shapes; use shapes::Shape;"),
        "clock" => Ok("extern fn now() -> int;"),
        _ => Err(io::ErrorKind::NotFound.into()),
    };
    Compiler::new().modules(load).compile(script)
}

#[test]
fn public_items_are_reached_by_path_and_by_import() {
    let cases = [
        ("mod shapes; let result = shapes::measure(shapes::Shape::new(2)) + shapes::created;", 9),
        (
            "mod shapes; use shapes::{Shape, Kind::*}; let result = Shape::new(2).size + Circle as int;",
            3,
        ),
        (
            "mod shapes; use shapes::*; const SIDES = 10; let result = SIDES + measure(Shape::new(1));",
            14,
        ),
        ("mod facade; let result = facade::size(facade::shapes::Shape { size: 5 });", 20),
        ("mod shapes; mod facade; shapes::created = 7; let result = facade::shapes::created;", 7),
        ("mod shapes; fn scale() -> int { 1 } let result = scale() + shapes::SIDES;", 5),
    ];
    for (script, expected) in cases {
        let image = compile(script).unwrap();
        let mut vm = Vm::builder(Image::new(&image).unwrap(), &std::alloc::System).load().unwrap();
        vm.run().unwrap();
        assert_eq!(vm.global::<i64>("result").unwrap(), expected, "{script}");
    }
}

#[test]
fn other_items_are_refused() {
    let cases = [
        ("mod shapes; shapes::scale(1);", "`scale` is private"),
        ("mod shapes; use shapes::SECRET;", "`SECRET` is private"),
        ("mod shapes; use shapes::*; scale(1);", "cannot find the function `scale`"),
        ("mod hidden; hidden::Shape::new(1);", "`Shape` is private"),
        ("mod hidden; print(shapes::SIDES);", "cannot find the type `shapes`"),
        ("mod shapes; shapes::area();", "the module `shapes` has no `area`"),
        ("mod shapes; use shapes::Kind::Line;", "`Kind` has no variant `Line`"),
        ("mod shapes; use shapes::Shape; struct Shape {}", "`Shape` appears twice"),
        ("mod shapes; let x: shapes = 1;", "`shapes` is a module, not a type"),
        ("use shapes::Shape;", "cannot find the module `shapes`"),
        ("mod shapes; mod facade; use shapes::*; use facade::*; SIDES;", "`SIDES` is ambiguous"),
        ("mod clock; extern fn now() -> u32;", "`now` is declared with two signatures"),
    ];
    for (script, expected) in cases {
        assert_eq!(compile(script).unwrap_err().diagnostics()[0].message(), expected, "{script}");
    }
}

#[test]
fn an_error_in_a_generic_function_shows_its_use() {
    let error = compile("mod shapes;\nshapes::measure(true);").unwrap_err().to_string();
    for expected in ["`bool` has no fields", "scale(shape.size)", "used here with `T = bool`"] {
        assert!(error.contains(expected), "{error}");
    }
}

#[test]
fn an_error_in_nested_specialisations_shows_the_first_and_the_last_use() {
    let script = "fn outer<T>(x: T) { inner(x); }\nfn inner<U>(y: U) { -y; }\nouter(true);";
    let error = compile(script).unwrap_err().to_string();
    for expected in ["`inner` is used here with `U = bool`", "the specialisation starts here"] {
        assert!(error.contains(expected), "{error}");
    }
}
