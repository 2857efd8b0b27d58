//! Chooses how the interpreter dispatches, and whether size comes before speed. Names the target,
//! for comparison with that of an image's native code.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(compact, tail_calls, unoptimised)");
    let var = |name| env::var(name).unwrap_or_default();

    println!("cargo::rustc-env=HAKMEM_TARGET={}", var("TARGET"));

    let level = var("OPT_LEVEL");
    if level == "0" {
        println!("cargo::rustc-cfg=unoptimised");
    }
    if matches!(&*level, "s" | "z") {
        println!("cargo::rustc-cfg=compact");
    }

    // Stable Rust does not promise to turn a tail call into a jump, so handlers call each other
    // only where tests/vm/dispatch.rs shows that it does, and nothing instruments the call.
    let flags = var("CARGO_ENCODED_RUSTFLAGS");
    let altered = ["sanitizer", "instrument", "profile-generate", "opt-level", "stack-protector"];
    if matches!(&*level, "2" | "3")
        && matches!(&*var("CARGO_CFG_TARGET_ARCH"), "x86_64" | "aarch64")
        && var("CARGO_CFG_TARGET_OS") == "linux"
        && !altered.iter().any(|flag| flags.contains(flag))
    {
        println!("cargo::rustc-cfg=tail_calls");
    }
}
