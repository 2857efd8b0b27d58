//! What a call allocates, and that memory is charged only while it is needed.

use crate::support::{Watched, builder, compile, scale_count, started, trap_kind};
use hakmem_core::vm::{Image, TrapKind, Vm};
use std::sync::atomic::Ordering::Relaxed;

#[test]
fn a_call_that_creates_no_object_allocates_nothing() {
    let bytes = compile(
        r#"extern fn log(text: str);
        let mut mode = "idle";
        fn depth(n: int) -> int { if n == 0 { 0 } else { depth(n - 1) + 1 } }
        fn copy(from: bytes, to: bytes) -> bool {
            to[0] = from[9] + depth(0);
            if from[9] == 17 { mode = "udp"; log("matched"); }
            mode == "udp" && from[100 * to[1]] == 17
        }"#,
    );
    let heap = Watched::default();
    let mut vm = started(Vm::builder(Image::new(&bytes).unwrap(), &heap).bind("log", |_: &str| {}));
    let request_count = heap.requests.load(Relaxed);
    for _ in 0..scale_count(10_000, 10) {
        assert_eq!(vm.call("copy", (&[17_u8; 20], &mut [0_u8; 2])), Ok(true));
        assert_eq!(
            trap_kind(vm.call::<()>("copy", (&[17_u8; 20], &mut [1_u8; 2]))),
            TrapKind::Index
        );
    }
    assert_eq!(heap.requests.load(Relaxed), request_count);
}

#[test]
fn a_stored_buffer_stays_stale_when_another_is_lent() {
    let stores = [
        ("kept = packet", "kept"),
        ("holder.packet = packet", "holder.packet"),
        ("holder = Holder { packet }", "holder.packet"),
        ("items[0] = packet", "items[0]"),
        ("items.push(packet)", "items[1]"),
        ("items = [packet; 2]", "items[1]"),
        ("table[1] = packet", "table[1]"),
    ];
    for (store, load) in stores {
        let source = format!(
            "struct Holder {{ packet: bytes }} let mut kept = bytes(1); let mut items = [kept];
            let mut holder = Holder {{ packet: kept }}; let table = {{0: kept}};
            fn keep(packet: bytes) {{ {store}; }} fn read(packet: bytes) -> int {{ {load}[0] }}"
        );
        let mut vm = started(builder(&source));
        vm.call::<()>("keep", (b"a",)).unwrap();
        assert_eq!(trap_kind(vm.call::<i64>("read", (b"b",))), TrapKind::StaleBuffer, "{store}");
    }
}

#[test]
fn a_function_that_allocates_nothing_is_callable_after_out_of_memory() {
    let source = r#"struct Entry { value: int, next: Entry? }
        let mut head: Entry? = none;
        fn append(value: int) { head = Entry { value, next: head }; }
        fn flush(unit: bytes) -> str {
            let mut total = 0;
            let mut peak = 0;
            while head != none { total += head.value; peak = peak.max(head.value); head = head.next; }
            if total >= peak * unit[0] { "flushed" } else { "" }
        }"#;
    let bytes = compile(source);
    for budget in (2048..=8192).step_by(scale_count(8, 4096)) {
        let image = Image::new(&bytes).unwrap();
        let mut vm = started(Vm::builder(image, &std::alloc::System).memory(budget));
        while vm.call::<()>("append", (1,)).is_ok() {}
        vm.collect();
        assert_eq!(vm.call("flush", (&[1_u8],)), Ok("flushed"), "budget {budget}");
    }
}

#[test]
fn the_previous_result_of_a_host_function_is_released() {
    let source = "extern fn read_frame() -> bytes; let mut total = 0;
        for index in 0..4 { let frame = read_frame(); total += frame[index]; }";
    let builder = builder(source).memory(42 << 10).bind("read_frame", || vec![1_u8; 40_000]);
    assert_eq!(started(builder).global("total"), Ok(4));
}

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn the_stack_of_a_finished_recursion_is_released() {
    for allocation in ["bytes(700000)", "read_frame()"] {
        let source = format!(
            "extern fn read_frame() -> bytes;
            fn descend(n: int) -> int {{ if n == 0 {{ 0 }} else {{ descend(n - 1) + 1 }} }}
            fn allocate() -> int {{ {allocation}.len() }}
            let total = allocate() + descend(25000) + allocate();"
        );
        let builder = builder(&source).memory(1 << 20).depth(30_000);
        let mut vm = started(builder.bind("read_frame", || vec![0_u8; 700_000]));
        assert_eq!(vm.global("total"), Ok(1_425_000));
        assert_eq!(vm.call("descend", (25_000,)), Ok(25_000));
        assert_eq!(vm.call("allocate", ()), Ok(700_000));
    }
}

#[test]
fn the_buffer_of_a_cleared_array_is_kept_until_memory_runs_out() {
    let bytes = compile(
        "let first = bytes(6000); first.clear();
        fn refill() { for _ in 0..500 { first.push(1); } first.clear(); }
        fn allocate() -> int { bytes(6000).len() }",
    );
    let heap = Watched::default();
    let mut vm = started(Vm::builder(Image::new(&bytes).unwrap(), &heap).memory(8192));
    let request_count = heap.requests.load(Relaxed);
    vm.call::<()>("refill", ()).unwrap();
    assert_eq!(heap.requests.load(Relaxed), request_count);
    assert_eq!(vm.call("allocate", ()), Ok(6000));
    assert_eq!(vm.call("refill", ()), Ok(()));
}

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn garbage_is_in_proportion_to_a_small_heap() {
    let mut vm = started(builder("fn litter(n: int) -> int { [n; 8].len() }"));
    for _ in 0..2000 {
        vm.call::<()>("litter", (1,)).unwrap();
        assert!(vm.memory_used() < 8 << 10, "{}", vm.memory_used());
    }
}

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn replace_needs_memory_only_for_its_result() {
    let source = r#"let mut text = "a,"; for _ in 0..15 { text = [text, text].join(""); }
        let len = text.replace(",", ";").len();"#;
    assert_eq!(started(builder(source).memory(132 << 10)).global("len"), Ok(65_536));
}
