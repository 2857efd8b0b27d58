//! Sets `cfg(hakmem_native_tls)`, because `cfg(target_thread_local)` is unstable, and
//! `cfg(hakmem_interposes_atfork)`.

fn main() {
    let get_variable = |name| std::env::var(name).unwrap_or_default();
    let environment = get_variable("CARGO_CFG_TARGET_ENV");
    // A target that is missing here is still correct: its fast path has one more branch.
    let has_native_tls = match get_variable("CARGO_CFG_TARGET_OS").as_str() {
        "linux" => matches!(environment.as_str(), "gnu" | "musl"),
        "windows" => environment == "msvc",
        "macos" | "freebsd" | "netbsd" => true,
        _ => false,
    };
    let flags = get_variable("CARGO_ENCODED_RUSTFLAGS");
    let is_overridden = flags.contains("has-thread-local");
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::rustc-check-cfg=cfg(hakmem_native_tls, hakmem_interposes_atfork)");
    if has_native_tls && !is_overridden {
        println!("cargo::rustc-cfg=hakmem_native_tls");
    }
    // A sanitizer calls `pthread_atfork` before instrumented code can run.
    if environment == "gnu"
        && matches!(get_variable("CARGO_CFG_TARGET_ARCH").as_str(), "x86_64" | "aarch64")
        && !flags.contains("sanitizer")
    {
        println!("cargo::rustc-cfg=hakmem_interposes_atfork");
    }
}
