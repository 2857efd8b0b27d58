fn main() -> Result<(), crowny_compiler::Error> {
    crowny_compiler::build("tour.cy")
}
