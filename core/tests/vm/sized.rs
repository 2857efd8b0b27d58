//! Sized numbers, packed arrays and constant arrays, as they cross to and from the host.

use crate::support::{Watched, builder, compile, started, trap_kind, vm};
use hakmem_core::vm::{Error, Image, TrapKind, Vm};
use std::sync::atomic::Ordering::Relaxed;

#[test]
fn each_number_crosses_as_itself_and_as_int_or_float() {
    macro_rules! check {
        ($($type:ident as $wide:ident),*) => {$(
            let (sized, wide) = (stringify!($type), stringify!($wide));
            let source = format!(
                "extern fn echo(value: {sized}) -> {sized}; let mut last = 0 as {sized};
                fn keep(text: str, wide: {wide}, value: {sized}) -> {sized} {{ last = value; echo(value) }}
                fn widen(value: {sized}) -> {wide} {{ value as {wide} }}"
            );
            let mut vm = started(builder(&source).bind("echo", |value: $type| value));
            for value in [$type::MIN, 100 as $type, $type::MAX] {
                assert_eq!(vm.call("keep", ("", 1 as $type, value)), Ok(value));
                assert_eq!(vm.global("last"), Ok(value));
            }
            assert_eq!(vm.call("widen", ($type::MIN,)), Ok($type::MIN));
        )*};
    }
    check!(
        i8 as int,
        i16 as int,
        i32 as int,
        u8 as int,
        u16 as int,
        u32 as int,
        u64 as int,
        f32 as float
    );
}

#[test]
fn a_char_crosses_and_other_widths_do_not() {
    let mut vm = vm("fn same(c: char) -> char { c } fn byte(n: u8) -> u8 { n } fn wide(n: int) {}");
    assert_eq!(vm.call("same", ('é',)), Ok('é'));
    let error = vm.call::<u8>("byte", (1_u16,)).unwrap_err();
    assert_eq!(
        error.to_string(),
        "`byte` is `fn(u8) -> u8` in the script, but `fn(u16) -> u8` in the host"
    );
    assert!(matches!(vm.call::<i64>("byte", (1_u8,)), Err(Error::Mismatch { .. })));
    assert_eq!(trap_kind(vm.call::<()>("wide", (u64::MAX,))), TrapKind::Range);
}

#[test]
fn a_slice_of_narrow_numbers_is_lent() {
    let bytes = compile(
        "fn scale(from: [i16], to: [f32]) { for i in 0..from.len() { to[i] = from[i] as f32 / 2.0; } }
        fn change(items: [u32]) { items[0] = 1; }
        fn shorten(items: [u32]) -> u32 { items.pop() }",
    );
    let heap = Watched::default();
    let mut vm = started(Vm::builder(Image::new(&bytes).unwrap(), &heap));
    let (request_count, mut output) = (heap.requests.load(Relaxed), [0_f32; 2]);
    vm.call::<()>("scale", (&[-3_i16, 4][..], &mut output[..])).unwrap();
    assert_eq!((output, heap.requests.load(Relaxed)), ([-1.5, 2.0], request_count));
    assert_eq!(trap_kind(vm.call::<()>("change", (&[0_u32][..],))), TrapKind::LentBuffer);
    assert_eq!(trap_kind(vm.call::<()>("shorten", (&mut [0_u32][..],))), TrapKind::LentBuffer);
    assert_eq!(vm.call("shorten", (vec![1_u32, u32::MAX],)), Ok(u32::MAX));
}

#[test]
fn a_constant_array_is_read_and_borrowed_at_any_alignment() {
    let bytes = compile(
        r#"extern fn sum(first: [u32], second: [u64]) -> u64;
        const WORDS: [u32] = [1, 2, 4000000000]; const WIDE: [u64] = [5, 6]; const NAMES = ["a", "bc"];
        fn read(i: int) -> int { WORDS[i] as int + NAMES[i % 2].len() }
        fn total() -> u64 { sum(WORDS, WIDE) }
        fn words() -> [u32] { WORDS }
        fn change() { let words = words(); words[0] = 7; }
        fn sorted() -> [u32] { let copy = WORDS.slice(0, 3); copy[0] = 9; copy.sort(); copy }"#,
    );
    for offset in 0..8 {
        let buffer = [&[0; 8][..offset], &bytes].concat();
        let sum = |first: &[u32], second: &[u64]| u64::from(first[2]) + second[1];
        let heap = Watched::default();
        let builder = Vm::builder(Image::new(&buffer[offset..]).unwrap(), &heap);
        let mut vm = started(builder.collect_always(true).bind("sum", sum));
        let request_count = heap.requests.load(Relaxed);
        assert_eq!(vm.call("read", (2,)), Ok(4_000_000_001_i64));
        assert_eq!(heap.requests.load(Relaxed), request_count);
        assert_eq!(vm.call("total", ()), Ok(4_000_000_006_u64));
        assert_eq!(vm.call("words", ()), Ok(&[1_u32, 2, 4_000_000_000][..]));
        assert_eq!(trap_kind(vm.call::<&mut [u32]>("words", ())), TrapKind::ReadOnly);
        assert_eq!(trap_kind(vm.call::<()>("change", ())), TrapKind::ReadOnly);
        assert_eq!(vm.call("sorted", ()), Ok(vec![2_u32, 9, 4_000_000_000]));
    }
}
