//! Tuples, enums, closures and temporary structs compile to the code that one would write by hand.

mod listing;

use hakmem_core::bytecode::Op::*;
use hakmem_core::bytecode::Section;
use hakmem_core::vm::Image;
use listing::assert_opcodes;

#[test]
fn tuples_and_flat_enums_allocate_nothing() {
    let script = "enum Reading { Missing, Range(int, float), Note(str) }
        fn convert(reading: Reading, depth: int) -> Result<(int, float), str> {
            if depth > 0 { return Ok(convert(reading, depth - 1)?); }
            match reading {
                Reading::Range(low, high) => Ok((low, high)),
                Reading::Note(text) => Err(text),
                Reading::Missing => Err(\"missing\"),
            }
        }";
    assert_opcodes(script, &[ReturnMany], &[NewStruct]);
}

#[test]
fn a_dense_match_is_a_jump_table() {
    let script = "fn decode(opcode: int) -> int {
        match opcode { 100 => 7, 101 => 3, 103 => 9, 104 | 105 => 1, _ => 0 }
    }";
    assert_opcodes(script, &[JumpTable], &[]);
}

#[test]
fn a_closure_that_does_not_escape_needs_no_object_and_no_call() {
    let script = "fn repeat<T>(items: [T], action: fn(T)) { for item in items { action(item); } }
        fn sum(items: [int], scale: int) -> int {
            let mut total = 0;
            repeat(items, |item| { total += item * scale; });
            total
        }";
    assert_opcodes(script, &[MulAdd], &[NewStruct, GetField, Call]);
}

#[test]
fn the_tag_of_an_inlined_option_is_never_tested() {
    let script = "fn halve<T>(n: T) -> T? { if n % 2 == 0 { Some(n / 2) } else { None } }
        fn sum(items: [int]) -> int {
            let mut total = 0;
            for item in items { if let Some(half) = halve(item) { total += half; } }
            total
        }";
    assert_opcodes(script, &[], &[Call, JumpIfEqImm32, JumpIfNeImm32]);
    let script = "fn read(items: [float], index: int) -> float { items.get(index).unwrap_or(0.5) }";
    assert_opcodes(script, &[], &[Call, JumpIfEqImm32, JumpIfNeImm32]);
}

#[test]
fn a_struct_that_does_not_escape_is_not_allocated() {
    let script = "struct Vector { x: float, y: float }
        fn travel(step_count: int) -> float {
            let add = |a: Vector, b: Vector| Vector { x: a.x + b.x, y: a.y + b.y };
            let mut position = Vector { x: 0.0, y: 0.0 };
            for _ in 0..step_count { position = add(position, Vector { x: 1.0, y: 2.0 }); }
            position.y
        }";
    assert_opcodes(script, &[FloatAdd], &[NewStruct, GetField, Call]);
}

#[test]
fn the_library_inlines_its_closures_and_emits_none_of_them() {
    let script = "struct Item { weight: int }
        fn rank(items: [Item], limit: int) -> int {
            items.sort_by_key(|item| item.weight % limit);
            items.filter(|item| item.weight > limit).fold(0, |sum, item| sum + item.weight)
        }";
    assert_opcodes(script, &[], &[NewStruct, Call, CallIndirect]);
    let bytes = crowny_compiler::compile(script).unwrap();
    // The top level, `rank`, and the empty function that names inlined closures.
    assert_eq!(Image::new(&bytes).unwrap().count(Section::Functions), 3);
}
