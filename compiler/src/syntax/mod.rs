//! From text to a syntax tree.

pub mod ast;
#[cfg_attr(not(feature = "editor"), allow(dead_code))]
pub mod concrete;
mod lexer;
mod modules;
mod parser;
mod quoted;
mod token;

pub use modules::{Loader, ModuleProvider, TEST_FILE_SUFFIX};
pub use parser::parse;
#[cfg(feature = "editor")]
pub use {lexer::list_comments, parser::parse_concrete, token::KEYWORDS};
