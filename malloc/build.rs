//! Runs the constructor of libhakmem.so before those of all other libraries, so that its `fork`
//! handlers are registered first and acquire the heap's locks last.

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|os| os == "linux") {
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,initfirst");
    }
}
