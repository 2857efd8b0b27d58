//! The part of the library that is written in Crowny.
//!
//! A `pub fn` of a module is a method of the types that `typeck::methods::get_method_modules` maps to it, with
//! the receiver as its first parameter, unless its name starts with `from_`: that is called as
//! `Type::from_x(..)`. A module is parsed when a script first needs it, and a function is checked
//! and linked only if it is called. The library may also call the private intrinsics of
//! `typeck::methods`.
//!
//! A parameter of type `Index` is an `int` that accepts any integer type, and a `Pattern` is a `str`
//! that accepts a `char`. `for item in x.name()` makes no array if `start_name` and `advance_name`
//! exist: the first gives a cursor, and the second the next item and cursor. A function
//! whose name ends in `_slowly` is not inlined.

macro_rules! include_modules {
    ($($name:literal),*) => {
        &[$(($name, include_str!(concat!($name, ".cy")))),*]
    };
}

/// The name and the source of each module.
pub const MODULES: &[(&str, &str)] = include_modules![
    "array",
    "boolean",
    "buffer",
    "character",
    "debug",
    "float32",
    "float64",
    "floats",
    "global",
    "integer",
    "map",
    "number",
    "option",
    "ordered",
    "result",
    "sequence",
    "sort",
    "string"
];
