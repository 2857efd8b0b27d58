//! Generates random well-typed Crowny scripts, for the fuzz targets and the compiler's tests.

mod choices;
mod formatting;
mod grammar;
mod program;

pub use choices::Choices;
pub use formatting::{check_formatting, insert_comments};
pub use program::{FIRST_GLOBAL, MODULE, generate};

/// The host functions that generated scripts call.
pub const EXTERNS: &str = "
    extern fn mix(a: int, x: float, b: bool) -> int;
    extern fn wait(a: int) -> int;
    extern fn fail(a: int) -> int;
    extern fn name(a: int) -> str;
    extern fn sum(items: [int]) -> int;
    extern fn scramble(buffer: bytes, key: int);
    extern fn wide(a: int, b: int, c: int, d: int, e: int, f: int,
                   g: int, h: int, i: int, j: int, k: int, l: int) -> int;
";
