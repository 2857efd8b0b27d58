//! The collector, and what happens when the allocator refuses.

use crate::support::{Watched, builder, compile, scale_count, started, trap_kind};
use hakmem_core::vm::{Error, Image, TrapKind, Vm};
use std::sync::atomic::Ordering::Relaxed;

/// Allocates in every way that the runtime can.
const EVERYTHING: &str = r#"
    struct Node { name: str, weight: float, next: Node? }
    extern fn names(prefix: str) -> [str];
    fn chain(n: int) -> Node? { if n == 0 { none } else { Node { name: f"n{n:03}", weight: 0.5, next: chain(n - 1) } } }
    fn work(input: bytes) -> str {
        let table: {str: [int]} = {};
        for word in (input.to_str() + " b c d e f a").split(" ") { table[word.trim()] = [word.len(); 3].slice(0, 2); }
        for key in ["b", "c", "d", "e"] { table.remove(key); }
        let mut text = table.keys().join("+");
        for name in names("x") { for _ in 0..30 { text += name; } }
        let head = chain(20);
        f"{text.slice(0, 7)} {text.to_bytes().len()} {table.values()[1][0]} {head.next.name} {head.weight:.2}"
    }
"#;

fn run_everything(image: Image<'_>, heap: &Watched, collect_always: bool) -> Result<(), Error> {
    let names = |prefix: &str| vec![format!("{prefix}1"), format!("{prefix}22")];
    let mut vm =
        Vm::builder(image, heap).collect_always(collect_always).bind("names", names).load()?;
    vm.run()?;
    let mut work = || vm.call::<String>("work", (b"a",));
    let text = work().or_else(|error| {
        assert_eq!(trap_kind::<()>(Err(error)), TrapKind::OutOfMemory);
        work()
    })?;
    assert_eq!(text, "a+fx1x1 153 1 n019 0.50");
    assert_eq!(vm.memory_used(), heap.live.load(Relaxed));
    Ok(())
}

#[test]
fn nothing_live_is_freed_when_every_allocation_collects() {
    run_everything(Image::new(&compile(EVERYTHING)).unwrap(), &Watched::default(), true).unwrap();
}

#[test]
fn each_allocation_may_fail_in_turn() {
    let bytes = compile(EVERYTHING);
    let image = Image::new(&bytes).unwrap();
    let counting = Watched::default();
    run_everything(image, &counting, false).unwrap();
    for first in (0..counting.requests.into_inner()).step_by(scale_count(1, 37)) {
        for refusals in [1, 2, 4, 1000] {
            let heap = Watched { refuses: first..first + refusals, ..Watched::default() };
            match run_everything(image, &heap, false) {
                Ok(()) => {}
                outcome if refusals > 1 => assert_eq!(trap_kind(outcome), TrapKind::OutOfMemory),
                Err(error) => {
                    panic!("one refusal is followed by a collection and a retry: {error}")
                }
            }
            assert_eq!(heap.live.into_inner(), 0);
        }
    }
}

#[test]
fn cycles_through_every_kind_are_reclaimed() {
    let mut vm = started(builder(
        r#"
        struct Knot { all: [Knot], named: {str: Knot}, own: Knot? }
        let mut kept: Knot? = none;
        fn tie() { let k = Knot { all: [], named: {}, own: none }; k.all.push(k); k.named["k"] = k; k.own = k; kept = k; }
        fn is_tied() -> bool { kept.all[0].named["k"].own == kept }
        fn drop() { kept = none; }
    "#,
    ));
    let mut used_after = |function| {
        vm.call::<()>(function, ()).unwrap();
        vm.collect();
        (vm.memory_used(), vm.call::<bool>("is_tied", ()).is_ok_and(|tied| tied))
    };
    let (tied, dropped) = (used_after("tie"), used_after("drop"));
    assert!(tied.1 && dropped.0 + 200 < tied.0, "{tied:?} {dropped:?}");
}

#[test]
fn a_million_links_are_marked_and_freed_on_a_small_stack() {
    const LINK_COUNT: i64 = scale_count(1_000_000, 100);
    let bytes = compile("struct Link { next: Link? } let mut head: Link? = none;
        fn build(count: int) { for _ in 0..count { head = Link { next: head }; } }
        fn len() -> int { let mut n = 0; let mut at = head; while at != none { n += 1; at = at.next; } n }");
    let run = move || {
        let heap = Watched::default();
        let mut vm = started(Vm::builder(Image::new(&bytes).unwrap(), &heap));
        vm.call::<()>("build", (LINK_COUNT,)).unwrap();
        vm.collect();
        assert_eq!(vm.call("len", ()), Ok(LINK_COUNT));
        drop(vm);
        assert_eq!(heap.live.into_inner(), 0);
    };
    std::thread::Builder::new().stack_size(128 << 10).spawn(run).unwrap().join().unwrap();
}

#[test]
fn vms_share_a_heap_and_each_returns_its_own() {
    let bytes = compile(r#"let words = "a b c".split(" ");"#);
    let (image, heap) = (Image::new(&bytes).unwrap(), Watched::default());
    let mut vms: Vec<_> = (0..50).map(|_| started(Vm::builder(image, &heap))).collect();
    while let Some(vm) = vms.pop() {
        drop(vm);
        assert_eq!(heap.live.load(Relaxed), vms.iter().map(Vm::memory_used).sum());
    }
}

#[test]
fn strings_that_share_a_buffer_stay_distinct() {
    let mut vm = started(
        builder(
            r#"
        fn forks() -> [str] {
            let mut stem = "";
            for _ in 0..100 { stem += "ab"; }
            let all = [stem + "x", stem + "y", stem + stem, stem];
            all.push(all[0] + "z");
            for i in 0..all.len() { all[i] = all[i].slice(198, all[i].len().min(203)); }
            all
        }
    "#,
        )
        .collect_always(true),
    );
    assert_eq!(vm.call::<Vec<String>>("forks", ()).unwrap(), ["abx", "aby", "ababa", "ab", "abxz"]);
}

#[test]
fn nesting_past_the_markers_depth_survives_through_every_kind() {
    let bytes = compile(
        r#"struct Level { side: [str], list: [Level], named: {str: Level}, next: Level? }
        let mut top: Level? = none;
        fn build(count: int) { for i in 0..count {
            let level = Level { side: [f"{i}"], list: [], named: {}, next: none };
            if i % 3 == 1 { level.list.push(top); } else if i % 3 == 2 { level.named[f"{i}"] = top; } else { level.next = top; }
            top = level;
        } }
        fn sum() -> int {
            let mut sum = 0;
            let mut at = top;
            while at != none {
                let i = at.side[0].parse_int();
                sum += i;
                if i % 3 == 1 { at = at.list[0]; } else if i % 3 == 2 { at = at.named[at.side[0]]; } else { at = at.next; }
            }
            sum
        }"#,
    );
    let heap = Watched::default();
    let mut vm = started(Vm::builder(Image::new(&bytes).unwrap(), &heap));
    let depth: i64 = scale_count(3000, 90);
    vm.call::<()>("build", (depth,)).unwrap();
    vm.collect();
    assert_eq!(vm.call("sum", ()), Ok((depth - 1) * depth / 2));
}

const LITTER: &str = "struct Link { next: Link? } let mut kept: Link? = none;
    fn keep(n: int) { kept = none; for _ in 0..n { kept = Link { next: kept }; } }
    fn litter(n: int) { let mut last: Link? = none; for _ in 0..n { last = Link { next: last }; } }";

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn the_sweep_goes_in_steps_and_the_heap_shrinks_with_what_is_live() {
    let (bytes, heap) = (compile(LITTER), Watched::default());
    let mut vm = started(Vm::builder(Image::new(&bytes).unwrap(), &heap));
    vm.call::<()>("keep", (20_000,)).unwrap();
    let live = vm.memory_used();
    let mut largest_drop = 0;
    for _ in 0..1000 {
        let before = vm.memory_used();
        vm.call::<()>("litter", (100,)).unwrap();
        largest_drop = largest_drop.max(before.saturating_sub(vm.memory_used()));
        assert!(vm.memory_used() < live * 22 / 10);
    }
    assert!((1..live / 4).contains(&largest_drop), "{largest_drop} of {live}");

    vm.call::<()>("keep", (0,)).unwrap();
    (0..4000).for_each(|_| vm.call("litter", (100,)).unwrap());
    assert!(vm.memory_used() < live / 4, "{} of {live}", vm.memory_used());
}

#[test]
fn a_vm_dropped_during_a_sweep_returns_everything() {
    let bytes = compile(LITTER);
    for rounds in (0..scale_count(160, 1)).step_by(10) {
        let heap = Watched::default();
        let mut vm = started(Vm::builder(Image::new(&bytes).unwrap(), &heap));
        vm.call::<()>("keep", (scale_count(8000, 2800),)).unwrap();
        (0..rounds).for_each(|_| vm.call("litter", (100,)).unwrap());
        drop(vm);
        assert_eq!(heap.live.into_inner(), 0);
    }
}

/// Miri checks that moving and using the builder touches none of the freed bytes.
#[test]
fn builder_outlives_the_image_that_it_failed_to_copy() {
    let heap = Watched { refuses: 0..usize::MAX, ..Watched::default() };
    let bytes = compile("extern fn f(); f();");
    let builder = Vm::builder_with_copy(Image::new(&bytes).unwrap(), &heap);
    drop(bytes);
    assert_eq!(trap_kind(builder.bind("f", || ()).load()), TrapKind::OutOfMemory);
}
