//! The native back end: both instruction sets against a disassembler on any host, and the host's by
//! execution.

mod disassembly;
mod routines;

cfg_select! {
    all(target_os = "linux", any(target_arch = "x86_64", target_arch = "aarch64")) => {
        mod exhaustion;
        mod memory;
        mod model;
        mod scripts;
        mod steps;
    }
    _ => {}
}
