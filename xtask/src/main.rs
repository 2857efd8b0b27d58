//! Development tasks, one file each. Every task exits non-zero when a check fails.

mod aarch64;
mod bench;
mod capi;
mod cross;
mod firmware;
mod layers;
mod package;
mod targets;
mod verification;
mod wasm_spec;

use std::path::Path;
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use xshell::Shell;

/// Hakmem's development tasks.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Time Hakmem and Crowny beside their peers
    Bench(bench::Args),
    /// Compare the two settings of a gate
    Ab(bench::Args),
    /// Check the fast path's instruction counts against the committed budget
    Budget(bench::Args),
    /// Boot six bare-metal targets under QEMU, and measure flash, RAM and instructions
    Firmware(firmware::Args),
    /// Count the VM's instructions on microcontrollers, beside C, Lua and wasm3
    Kernels(firmware::kernels::Args),
    /// Count the instructions of each part of Crowny's library on microcontrollers, beside Lua
    Library(firmware::kernels::library::Args),
    /// Boot the C firmware on newlib and picolibc, and count calls from C and from Rust
    CFirmware(firmware::c::Args),
    /// Debug a script over an emulated UART with `crowny dap`, and weigh the agent
    Debugger,
    /// Build libhakmem_embedded.a, the heap and the VM for C, for one target
    Capi(capi::Args),
    /// Generate the headers of libhakmem_embedded.a
    Headers(capi::HeaderArgs),
    /// Compare ahead-of-time code with the interpreter on microcontrollers, on generated scripts
    Aot(firmware::aot::Args),
    /// Test the VM and the native back end for AArch64 Linux, under qemu-user
    Aarch64,
    /// Run WebAssembly's `.wast` tests on the interpreter and the native back end
    WasmSpec(wasm_spec::Args),
    /// Count the instructions of WebAssembly modules on a Cortex-M4, beside other engines and C
    WasmBench(firmware::modules::Args),
    /// Check that modules import only from lower layers, with no cycle
    Layers,
    /// Type-check the libraries for every host target that rustup offers
    Targets(targets::Args),
    /// Model-check the heap's protocols
    Loom(verification::loom::Args),
    /// Run the heap's and the VM's tests under Miri
    Miri(verification::miri::Args),
    /// Fuzz the heap, the compiler, the verifier and every engine
    Fuzz(verification::fuzz::Args),
    /// Stress the heaps on real threads under ThreadSanitizer
    Tsan,
    /// Apply each mutant to a scratch copy, and require a model or a fuzz target to fail
    Mutants(verification::mutants::Args),
    /// Install and use the packaged crates, and the same from a git URL
    Package,
}

fn main() -> ExitCode {
    let outcome = run(Task::parse()).inspect_err(|error| eprintln!("error: {error:#}"));
    if outcome.is_ok() { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn run(task: Task) -> Result<()> {
    // Every task starts in the repository's root.
    let sh = Shell::new()?;
    sh.change_dir(Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name(""));
    match task {
        Task::Bench(args) => bench::run(&sh, "bench", args),
        Task::Ab(args) => bench::run(&sh, "ab", args),
        Task::Budget(args) => bench::run(&sh, "budget", args),
        Task::Firmware(args) => firmware::run(&sh, args),
        Task::Kernels(args) => firmware::kernels::run(&sh, args),
        Task::Library(args) => firmware::kernels::library::run(&sh, args),
        Task::CFirmware(args) => firmware::c::run(&sh, args),
        Task::Debugger => firmware::debugger::run(&sh),
        Task::Capi(args) => capi::build_library(&sh, args),
        Task::Headers(args) => capi::generate_headers(&sh, args),
        Task::Aot(args) => firmware::aot::run(&sh, args),
        Task::Aarch64 => aarch64::run(&sh),
        Task::WasmSpec(args) => wasm_spec::run(&sh, args),
        Task::WasmBench(args) => firmware::modules::run(&sh, args),
        Task::Layers => layers::run(&sh),
        Task::Targets(args) => targets::run(&sh, args),
        Task::Loom(args) => verification::loom::run(&sh, args),
        Task::Miri(args) => verification::miri::run(&sh, args),
        Task::Fuzz(args) => verification::fuzz::run(&sh, args),
        Task::Tsan => verification::tsan::run(&sh),
        Task::Mutants(args) => verification::mutants::run(&sh, args),
        Task::Package => package::run(&sh),
    }
}
