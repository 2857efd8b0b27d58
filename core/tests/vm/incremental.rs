//! Incremental marking, and the growth of maps, arrays and the stack.

use crate::support::{Watched, builder, compile, scale_count, started};
use hakmem_core::vm::{Caller, Image, Vm};
use std::sync::atomic::Ordering::Relaxed;

/// Moves objects between every kind of container, and returns a checksum of all that is live.
const SHUFFLE: &str = r#"
    struct Node { name: str, next: Node? }
    let nodes = [Node { name: "", next: none }; 40];
    let by_name: {str: Node} = {};
    let by_index: {int: str} = {};
    let mut names = ["a"; 30];
    let mut seed = 1;
    fn draw(limit: int) -> int { seed = (seed * 1103515245 + 12345) % 2147483648; (seed >> 8) % limit }
    fn shuffle(rounds: int) -> int {
        for round in 0..rounds {
            let a = draw(40);
            let b = draw(40);
            let key = f"k{draw(90)}";
            let choice = draw(14);
            if choice == 0 { nodes[a] = Node { name: f"n{round}", next: nodes[b].next }; }
            if choice == 1 { let moved = nodes[a].next; nodes[a].next = nodes[b].next; nodes[b].next = moved; }
            if choice == 2 { nodes.swap(a, b); nodes[a].next = Node { name: key, next: none }; }
            if choice == 3 { by_name[key] = nodes[a]; nodes[a] = Node { name: f"m{round}", next: none }; }
            if choice == 4 && by_name.contains(key) { nodes[a] = by_name.remove(key); }
            if choice == 5 { by_index[draw(200)] = names[a % 30]; names[a % 30] = key; }
            if choice == 6 { names.sort(); }
            if choice == 7 { let last = names.pop(); names.push(nodes[a].name); nodes[a].name = last; }
            if choice == 8 && a == 0 { names = names.slice(0, 30); for index in by_index.keys() { if index % 16 != 0 { by_index.remove(index); } } }
            if choice == 9 { by_index[round] = key; }
            if choice == 10 { nodes.insert(a, nodes.remove(b)); }
            if choice == 11 { let tail = names.slice(20, 30); names.truncate(20); tail.extend(names); names = tail; }
            if choice == 12 { names[a % 30] = key.slice(0, 2); }
            if choice == 13 && by_name.contains("k7") { by_name["k7"].name = key; }
        }
        let mut text = names.join("") + by_index.values().join("") + by_name.keys().join("");
        for node in nodes { text += node.name; if node.next != none { text += node.next.name; } }
        for key in by_name.keys() { text += by_name[key].name; }
        for index in by_index.keys() { text += by_index[index]; }
        let mut checksum = 0;
        for byte in text.to_bytes() { checksum = (checksum * 31 + byte) % 1000000007; }
        checksum
    }
"#;

#[test]
fn the_step_size_does_not_change_results() {
    let bytes = compile(SHUFFLE);
    let run = |step_size, collect_always| {
        let heap = Watched::default();
        let builder = Vm::builder(Image::new(&bytes).unwrap(), &heap);
        let mut vm = started(builder.collection_step(step_size).collect_always(collect_always));
        let checksums: [i64; 3] =
            std::array::from_fn(|_| vm.call("shuffle", (scale_count(4000, 40),)).unwrap());
        drop(vm);
        assert_eq!(heap.live.into_inner(), 0);
        checksums
    };
    let expected = run(0, false);
    for (step_size, collect_always) in [(3, true), (8, true), (30, true), (16, false), (128, false)]
    {
        assert_eq!(run(step_size, collect_always), expected, "step size {step_size}");
    }
}

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn no_allocation_frees_more_than_a_step_or_lets_the_heap_grow_unbounded() {
    let bytes = compile(
        "struct Link { next: Link? } let mut kept: Link? = none; let mut last: Link? = none;
        for _ in 0..20000 { kept = Link { next: kept }; }
        fn litter() { last = Link { next: none }; }",
    );
    let heap = Watched::default();
    let mut vm = started(Vm::builder(Image::new(&bytes).unwrap(), &heap).collection_step(64));
    let live = heap.live.load(Relaxed);
    let link_size = live / 20_000;
    let mut max_freed = 0;
    for _ in 0..100_000 {
        let before = vm.memory_used();
        vm.set_fuel(1000);
        vm.call::<()>("litter", ()).unwrap();
        // Marking is charged, as far as allocation has not paid for it.
        assert!(vm.fuel() > 900);
        max_freed = max_freed.max((before + link_size).saturating_sub(vm.memory_used()));
        assert!(vm.memory_used() < 3 * live);
    }
    assert_eq!(max_freed, 8 * link_size);
}

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn no_change_to_a_map_rebuilds_all_of_it() {
    let source = "let table: {int: int} = {};
        fn insert(key: int) { table[key] = key; table[key / 2] = -key; }
        fn remove(key: int) -> int { table.remove(key) }";
    let measure_max_cost = |step_size| {
        let mut vm = started(builder(source).collection_step(step_size));
        let mut max_cost = 0;
        for key in 0..40_000 {
            vm.set_fuel(1 << 30);
            if let Some(key) = (key >= 20_000).then(|| key - 20_000) {
                let expected = if key < 10_000 { -2 * key - 1 } else { key };
                assert_eq!(vm.call("remove", (key,)), Ok(expected));
            } else {
                vm.call::<()>("insert", (key,)).unwrap();
            }
            max_cost = max_cost.max((1 << 30) - vm.fuel());
        }
        max_cost
    };
    assert!(measure_max_cost(0) > 50_000);
    assert!(measure_max_cost(64) < 200);
}

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn a_map_whose_keys_change_is_compacted_in_place() {
    let bytes = compile(
        r#"let recent: {str: [int]} = {};
        fn slide(start: int, end: int) {
            for tick in start..end {
                recent[f"{tick}"] = [tick];
                if tick < 300 { continue; }
                let oldest = recent.first_key().unwrap();
                assert_eq(recent.remove(oldest)[0], tick - 300);
                if tick % 23 != 0 { continue; }
                let mut expected = tick - 299;
                for (key, value) in recent { assert(value[0] == expected && recent[key] == value); expected += 1; }
                assert_eq(expected, tick + 1);
            }
        }"#,
    );
    let heap = Watched::default();
    let builder = Vm::builder(Image::new(&bytes).unwrap(), &heap).collection_step(16);
    let mut vm = started(builder.collect_always(true));
    vm.call::<()>("slide", (0, 1000)).unwrap();
    assert!(heap.max_request_size.swap(0, Relaxed) > 300 * 32);
    vm.call::<()>("slide", (1000, 3000)).unwrap();
    assert!(heap.max_request_size.load(Relaxed) < 256);
}

#[test]
fn assigning_to_values_does_not_disturb_iteration_during_a_rebuild() {
    let source = "
        let counts: {int: int} = {};
        fn count_visits(key: int) -> int {
            counts[key] = 0;
            if key % 2 == 1 { counts.remove(key - 1); }
            let mut visit_count = 0;
            for (key, count) in counts { counts[key] = count + 1; visit_count += 1; }
            visit_count
        }";
    let mut vm = started(builder(source).collection_step(16));
    for key in 0..scale_count(400_i64, 60) {
        assert_eq!(vm.call("count_visits", (key,)), Ok(key / 2 + 1));
    }
}

/// Keeps its only references to many objects in the frames of a recursion that descends and returns.
const RECURSION: &str = r#"
    struct Cell { value: int }
    let mut shared = Cell { value: 0 };
    fn descend(depth: int, divisor: int) -> int {
        let mut own = Cell { value: depth };
        if depth == 0 { return own.value + 1 / divisor; }
        let mut sum = descend(depth - 1, divisor);
        // After the return, the frame takes the only reference to an object that may be unmarked.
        let previous = own;
        own = shared;
        shared = Cell { value: sum % 1000 };
        if depth % 16 == 0 { sum += descend(12, divisor); }
        sum + own.value + previous.value
    }
    descend(40, 1);
"#;

#[test]
fn a_deep_stack_is_scanned_in_steps() {
    let bytes = compile(RECURSION);
    let run = |step_size, collect_always| {
        let heap = Watched::default();
        let builder = Vm::builder(Image::new(&bytes).unwrap(), &heap);
        let mut vm = started(builder.collection_step(step_size).collect_always(collect_always));
        // A trap's backtrace must see through the return barrier.
        [1, 0, 1].map(|divisor| vm.call::<i64>("descend", (scale_count(300, 40), divisor)))
    };
    let expected = run(0, false);
    assert!(expected[0].is_ok() && expected[1].is_err());
    for (step_size, collect_always) in [(1, true), (2, true), (5, true), (4, false), (32, false)] {
        assert_eq!(run(step_size, collect_always), expected, "step size {step_size}");
    }
}

/// Writes three growing arrays in every way that a script or a host can.
const WRITES: &str = r#"
    extern fn increment(items: [u16], index: int);
    struct Cell { value: int }
    let numbers = [0; 60];
    let samples = [0u16; 250];
    let frame = bytes(500);
    let cells = [Cell { value: 0 }; 60];
    let mut seed = 1;
    fn draw(limit: int) -> int { seed = (seed * 1103515245 + 12345) % 2147483648; (seed >> 8) % limit }
    fn write(rounds: int) -> int {
        for round in 0..rounds {
            numbers.push(round);
            samples.push(round as u16);
            frame.push(round % 256);
            cells.push(Cell { value: round });
            let (a, b) = (draw(numbers.len()), draw(cells.len()));
            match draw(40) {
                0..=9 => { numbers[a] += 1; samples[a] += 1; frame[a] = 7; cells[b] = Cell { value: a }; }
                10..=14 => { numbers.swap(a, 0); samples.swap(0, a); cells.swap(b, 1); }
                15..=19 => frame.write_u64_be(a, seed * seed),
                20..=22 => { numbers[0] = numbers.pop(); cells[0] = cells.pop(); }
                23..=25 => { frame.push_str("text"); samples.extend([1u16, 2, 3]); }
                26 => { cells.insert(b, Cell { value: -1 }); numbers[1] = numbers.remove(a); }
                27 => increment(samples, a),
                28 if a % 8 == 0 => samples.sort(),
                29 => { frame.truncate(frame.len() - 3); frame.reserve(9); }
                _ => {}
            }
        }
        let mut checksum = 0;
        let mut add = |value: int| { checksum = (checksum * 31 + value) % 1000000007; };
        for value in numbers { add(value); }
        for value in samples { add(value as int); }
        for value in frame { add(value); }
        for cell in cells { add(cell.value); }
        checksum
    }
"#;

#[test]
fn no_write_to_a_growing_array_is_lost() {
    let bytes = compile(WRITES);
    let run = |step_size, collect_always| {
        let heap = Watched::default();
        let builder = Vm::builder(Image::new(&bytes).unwrap(), &heap)
            .bind("increment", |items: &mut [u16], index: usize| items[index] += 1);
        let mut vm = started(builder.collection_step(step_size).collect_always(collect_always));
        let checksums = Vec::from_iter((0..scale_count(30, 2)).map(|_| {
            vm.global::<&mut [i64]>("numbers").unwrap()[2] += 1;
            vm.call::<i64>("write", (scale_count(101, 12),)).unwrap()
        }));
        drop(vm);
        assert_eq!(heap.live.into_inner(), 0);
        checksums
    };
    let expected = run(0, false);
    assert_eq!(run(8, true), expected);
    assert_eq!(run(32, false), expected);
}

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn no_push_copies_all_of_an_array() {
    let bytes = compile(
        "let log = [0; 1000]; fn append(value: int) { log.push(value); log[value % 1000] = value; }",
    );
    let measure_max_costs = |step_size| {
        let heap = Watched::default();
        let builder = Vm::builder(Image::new(&bytes).unwrap(), &heap);
        let mut vm = started(builder.collection_step(step_size));
        let mut max_fuel = 0;
        for value in 1000..20_000 {
            vm.set_fuel(1 << 30);
            vm.call::<()>("append", (value,)).unwrap();
            max_fuel = max_fuel.max((1 << 30) - vm.fuel());
        }
        assert!(
            vm.global::<&[i64]>("log")
                .unwrap()
                .iter()
                .copied()
                .eq((19_000..20_000).chain(1000..20_000))
        );
        (max_fuel, heap.max_copied_size.load(Relaxed))
    };
    assert!(matches!(measure_max_costs(0), (30_000.., 128_000..)));
    assert!(matches!(measure_max_costs(32), (..150, ..=512)));
}

#[test]
fn a_snapshot_has_an_array_that_is_growing() {
    let source = "let log = [0; 1000]; fn append() { log.push(log.len()); }";
    let mut vm = started(builder(source).collection_step(32));
    (0..3).for_each(|_| vm.call("append", ()).unwrap());
    let mut snapshot = vec![0; 9000];
    let size = vm.save_snapshot(&mut snapshot).unwrap();
    let mut restored = started(builder(source));
    restored.restore_snapshot(&snapshot[..size], |name, loss| panic!("{name}: {loss}")).unwrap();
    assert_eq!(restored.global::<&[i64]>("log").unwrap()[999..], [0, 1000, 1001, 1002]);
}

#[test]
fn no_call_copies_all_of_the_stack() {
    let bytes = compile(
        "extern fn call_back(depth: int) -> int;
        struct Cell { value: int }
        let mut call_count = 0;
        fn descend(depth: int) -> int {
            call_count += 1;
            let mut own = Cell { value: depth };
            if depth == 0 { return 0; }
            // Each frame is changed after calls that have copied it.
            let mut sum = if depth > 40 && depth % 5 == 0 { descend(depth % 37) } else { 1 };
            if depth > 40 && depth % 61 == 0 { sum += call_back(20); }
            own = Cell { value: own.value + sum };
            descend(depth - 1) + own.value + sum + call_count
        }",
    );
    let run = |step_size, collect_always| {
        let heap = Watched::default();
        let call_back =
            |caller: &mut Caller<'_>, depth: i64| caller.call::<i64>("descend", (depth,));
        let builder = Vm::builder(Image::new(&bytes).unwrap(), &heap).bind("call_back", call_back);
        let mut vm = started(builder.collection_step(step_size).collect_always(collect_always));
        let sum = vm.call::<i64>("descend", (scale_count(900, 62),)).unwrap();
        drop(vm);
        assert_eq!(heap.live.into_inner(), 0);
        (sum, heap.max_copied_size.into_inner())
    };
    let (expected, max_copied_size) = run(0, false);
    assert!(max_copied_size > scale_count(10_000, 1000));
    for (step_size, collect_always) in [(4, true), (32, false)] {
        let (sum, max_copied_size) = run(step_size, collect_always);
        assert_eq!(sum, expected);
        assert!(max_copied_size <= 1024, "{max_copied_size} bytes with step size {step_size}");
    }
}

#[test]
#[cfg_attr(miri, ignore = "runs too many instructions for Miri")]
fn many_globals_are_scanned_in_steps() {
    let globals = String::from_iter((0..1600).map(|index| format!("let mut g{index} = \"\";")));
    let source = format!(
        "let mut names = [\"\"]; let mut name = \"\"; {globals}
        fn litter(n: int) -> int {{ [n].len() }}
        fn rotate(n: int) -> str {{ let last = g0; g0 = g1599; g1599 = f\"{{n}}\"; last }}"
    );
    let (bytes, heap) = (compile(&source), Watched::default());
    let builder = Vm::builder(Image::new(&bytes).unwrap(), &heap).memory(1 << 20);
    let mut vm = started(builder.collection_step(8).collect_always(true));

    // Nothing is freed during a marking. A call runs two steps, each of which scans 16 slots.
    let (mut call_count, mut max_call_count) = (0, 0);
    for _ in 0..500 {
        let used = vm.memory_used();
        vm.call::<i64>("litter", (1,)).unwrap();
        call_count = if vm.memory_used() > used { call_count + 1 } else { 0 };
        max_call_count = max_call_count.max(call_count);
    }
    assert!((45..=55).contains(&max_call_count), "{max_call_count} calls");

    // Objects move behind the scan, by the script and by the host.
    for round in 0..600 {
        let last: String = vm.call("rotate", (round,)).unwrap();
        assert!(round < 2 || last == (round - 2).to_string());
        if round % 7 == 0 {
            vm.set_global("names", vec![round.to_string(); 9]).unwrap();
            vm.set_global("name", round.to_string()).unwrap();
        }
        let expected = (round / 7 * 7).to_string();
        if round % 7 == 6 {
            assert_eq!(vm.global("name"), Ok(&*expected));
            assert_eq!(vm.global("names"), Ok(vec![expected; 9]));
        }
    }
}
