fn main() -> Result<(), crowny_compiler::Error> {
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
    crowny_compiler::build("../../c-firmware/cost/calls.cy")
}
