//! The VM that the command gives a script: its budgets and its host functions.

use std::alloc::GlobalAlloc;
use std::hash::{BuildHasher, RandomState};

use hakmem_core::vm::Builder;
use hakmem_std::Hakmem;

use crate::console::Console;
use crate::size::{parse_fuel, parse_size};

#[global_allocator]
pub static HEAP: Hakmem = Hakmem;

const CALL_DEPTH: u32 = 100_000;

#[derive(clap::Args)]
pub struct Budgets {
    /// Stop a call after about N instructions: 5000, 20K, 1M or 3G
    #[arg(long, value_name = "N", value_parser = parse_fuel)]
    pub fuel: Option<u64>,
    /// Let the script hold at most SIZE bytes: 65536, 64K, 8M or 1G
    #[arg(long, value_name = "SIZE", value_parser = parse_size)]
    pub memory: Option<usize>,
}

/// Binds the command's functions, of which `args` returns `arguments`.
///
/// An import with one of their names and other types is another host's, and stays unbound.
pub fn bind_functions<'a, A: GlobalAlloc>(
    builder: Builder<'a, A>,
    console: Console,
    arguments: &'a [&'a str],
) -> Builder<'a, A, Console> {
    let imports = Vec::from_iter(builder.unbound_imports().map(|import| import.to_string()));
    let mut builder =
        builder.depth(CALL_DEPTH).hash_seed(RandomState::new().hash_one(())).state(console);
    macro_rules! bind_matching {
        ($($name:literal $types:literal => $function:expr,)*) => {$(
            if imports.iter().any(|import| import == concat!("fn ", $name, $types)) {
                builder = builder.bind($name, $function);
            }
        )*};
    }
    bind_matching! {
        "print" "(str)" => |console: &mut Console, line: &str| console.print(line),
        "eprint" "(str)" => |console: &mut Console, line: &str| console.eprint(line),
        "read_line" "() -> str" => |console: &mut Console| console.read_line(),
        "at_eof" "() -> bool" => |console: &mut Console| console.at_eof(),
        "read_stdin" "() -> bytes" => |console: &mut Console| console.read_stdin(),
        "exit" "(int)" => |console: &mut Console, status: i64| console.exit(status),
        "now_us" "() -> int" => |console: &mut Console| console.get_elapsed_microseconds(),
        "args" "() -> [str]" => move || arguments,
    }
    builder
}
