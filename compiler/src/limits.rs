//! What the compiler refuses, so that no script can exhaust its stack, its memory or its time.

/// The most bytes in a script, and in all the strings and arrays that its constants build or compare.
///
/// ```
/// let blanks = " ".repeat(crowny_compiler::MAX_SOURCE_SIZE + 1);
/// assert!(crowny_compiler::compile(blanks).is_err());
/// ```
pub const MAX_SOURCE_SIZE: usize = 16 << 20;

/// Expressions, blocks and types inside one another. A chain of operators or of `else if` arms is
/// one level, however long.
pub const NESTING: u32 = 256;

/// Segments in the path of a `use`. Each leaf of a `use` tree has a copy of its prefix.
pub const USE_SEGMENTS: usize = 8;

/// Files that a program loads with `mod`.
pub const MODULES: usize = 1000;

/// Bytes in a name, and parameters of a function. Together they fit a symbol of the image.
pub const NAME_BYTES: usize = 1000;
pub const PARAMETERS: usize = 1000;

/// Fields in a struct, and functions and externs in a script: what an operand can number.
pub const FIELDS: usize = 255;
pub const FUNCTIONS: usize = 65_535;

/// The width or the precision of a format.
pub const FORMAT_WIDTH: u16 = 10_000;

/// Errors reported from one compilation.
pub const ERRORS: usize = 20;

/// Syntax errors in one file from which an editor's parse recovers.
pub const REPAIRS: u32 = 1000;

/// Warnings reported from one compilation.
pub const WARNINGS: usize = 50;

/// Parts of a type as it would be written in full, and type parameters of a declaration.
pub const TYPE_SIZE: usize = 1024;
pub const TYPE_PARAMETERS: usize = 32;

/// Parts of a pattern, counting only the largest alternative of each `|`.
pub const PATTERN_SIZE: usize = 1024;

/// The steps that exhaustiveness checking may take beyond a fixed number for each pattern.
pub const MATCH_STEPS: usize = 1 << 20;

/// Tuples, variants and values in one constant.
pub const CONSTANT_SIZE: usize = 256;

/// The length of a chain of generic functions that specialise one another.
pub const SPECIALISATION_DEPTH: usize = 64;

/// Bytes of source in all specialisations of generic functions and types.
pub const SPECIALISED_BYTES: usize = 4 << 20;
