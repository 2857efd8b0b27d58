//! The host may set a global wherever the VM suspends, even inside a statement.

use hakmem_core::vm::{Error, Image, Vm};

#[test]
fn a_compound_assignment_reads_and_writes_one_place() {
    let script = r#"
        let mut key = "a";
        let counts = {"a": 10, "b": 20};
        counts[key] += 1;
        let result = f"{counts["a"]} {counts["b"]}";
    "#;
    let bytes = crowny_compiler::compile(script).unwrap();
    let mut results = Vec::new();
    for fuel in 1..200 {
        let mut vm = Vm::builder(Image::new(&bytes).unwrap(), &std::alloc::System).load().unwrap();
        vm.set_fuel(fuel);
        if vm.run() == Err(Error::OutOfFuel) && vm.set_global("key", "b").is_ok() {
            vm.set_fuel(10_000);
            vm.run().unwrap();
            results.push(vm.global::<String>("result").unwrap());
        }
    }
    results.dedup();
    assert_eq!(results, ["10 21", "11 20"]);
}
