//! Assertions on the opcodes that a script compiles to.

use hakmem_core::bytecode::Op;
use hakmem_core::vm::Image;

/// The opcodes of `script`, in order.
pub fn list_opcodes(script: &str) -> Vec<Op> {
    let bytes = crowny_compiler::compile(script).unwrap();
    let listing = crowny_compiler::disassemble(Image::new(&bytes).unwrap(), None).to_string();
    let find_op = |name| Op::ALL.iter().copied().find(|op| format!("{op:?}") == name);
    listing.split_whitespace().filter_map(find_op).collect()
}

#[track_caller]
pub fn assert_opcodes(script: &str, present: &[Op], absent: &[Op]) {
    let opcodes = list_opcodes(script);
    assert!(present.iter().all(|op| opcodes.contains(op)), "expected {present:?} in {opcodes:?}");
    assert!(!absent.iter().any(|op| opcodes.contains(op)), "expected no {absent:?} in {opcodes:?}");
}
