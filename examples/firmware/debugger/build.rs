fn main() -> Result<(), crowny_compiler::Error> {
    println!("cargo::rustc-link-arg-bins=-Tlink.x");
    crowny_compiler::Compiler::new().debug(true).build("thermostat.cy")
}
