//! What is compiled, and when.

use crate::{assert_all_adopted, builder, give_turn, run, statuses};
use hakmem_core::jit::Status;
use hakmem_core::vm::Error;
use hakmem_std::jit::Engine;

#[test]
fn a_short_run_does_not_start_the_compiler() {
    assert_eq!(statuses(&run("for i in 0..100 { assert(i >= 0); }", Engine::Cc)), []);
    let vm = run("let mut sum = 0; for i in 0..50_000 { sum += i; }", Engine::Cc);
    assert_eq!(statuses(&vm), [Status::Waiting]);
}

#[test]
fn a_nest_and_its_callees_are_one_region() {
    let source = "
        fn steps(n: int) -> int { if n < 2 { 0 } else { 1 + steps(n / 2) + steps(n / 64) } }
        fn row(i: int) -> int { let mut sum = 0; for j in 0..i { sum += steps(j); } sum }
        let mut sum = 0;
        for i in 0..300 { for j in 0..3 { sum += row(i + j); } }
    ";
    let mut vm = run(source, Engine::Native);
    assert_eq!(vm.global::<i64>("sum"), run(source, Engine::Off).global("sum"));
    assert_all_adopted(&vm);
    assert_eq!(vm.jit_report().len(), 1);
}

#[test]
fn auto_moves_a_region_that_stays_hot_to_the_c_compiler() {
    let mut vm = builder("let mut turns = 0; loop { turns += 1; }", Engine::Auto).load().unwrap();
    let is_on_its_way = |status: &Status| !matches!(status, Status::Failed(_) | Status::Bailed(_));
    while statuses(&vm) != [Status::Adopted, Status::Adopted] {
        give_turn(&mut vm);
        assert!(statuses(&vm).iter().all(is_on_its_way), "{:?}", vm.jit_report());
    }
    let backends: Vec<_> = vm.jit_report().iter().map(|region| region.backend).collect();
    assert_eq!(backends, [Some("native"), Some("cc")]);
}

/// Runs `source` as native code, and gives how many regions it became.
fn adopted_regions(source: &str) -> usize {
    let (mut vm, mut interpreted) =
        (run(source, Engine::Native.jit().foreground().hot_at(20)), run(source, Engine::Off));
    assert_eq!((vm.global::<i64>("x"), vm.fuel()), (interpreted.global("x"), interpreted.fuel()));
    assert_all_adopted(&vm);
    vm.jit_report().len()
}

#[test]
fn a_loop_that_is_too_large_for_a_region_is_cut_into_pieces() {
    let leaf = "fn leaf(n: int) -> int { if n < 2 { n } else { 1 + leaf(n / 64) } }";
    let body = "x = (x * 3 + i) % 1001; if x == 7 { continue; } x += leaf(x);".repeat(600);
    let source = format!("{leaf} let mut x = 1; for i in 0..60 {{ {body} }}");
    assert!(adopted_regions(&source) > 4);
}

#[test]
fn so_is_a_function() {
    let body = "y = (y * 3 + n) % 1001; if y > 900 { y ^= 5; }".repeat(400);
    let source = format!(
        "fn long(n: int) -> int {{ if n < 0 {{ return long(0); }} let mut y = n; {body} y }}
        let mut x = 0;
        for i in 0..400 {{ x += long(i); }}"
    );
    assert!(adopted_regions(&source) > 2);
}

#[test]
fn a_region_grows_for_callees_that_are_busy() {
    let body = "y = (y * 3 + 1) % 1001;".repeat(120);
    let function = |name| {
        format!(
            "fn {name}(n: int) -> int {{ if n < 0 {{ return {name}(0); }} let mut y = n; {body} y }}"
        )
    };
    let functions = ["a", "b", "c", "d", "idle"].map(function).concat();
    let source = format!(
        "{functions} let mut x = 0;
        for i in 0..3000 {{ x = a(b(c(d(x + i)))); if x < 0 {{ x = idle(x); }} }}"
    );
    let vm = run(&source, Engine::Native.jit().foreground().hot_at(2000));
    let [region] = &vm.jit_report()[..] else { panic!("{:#?}", vm.jit_report()) };
    assert_eq!((region.instructions / 360, &region.status), (4, &Status::Adopted));
}

#[test]
fn pieces_may_be_entered_inside_an_inner_loop() {
    let source = "
        let items = [3; 50];
        let mut x = 0;
        for i in 0..40 {
            for j in 0..50 { if j % 3 == 0 { continue; } items[j] += i; x += items[j] ^ j; }
            while x > 1000 { x /= 2; items[x % 50] = i; }
        }
    ";
    let expected = run(source, Engine::Off).global::<i64>("x");
    let engines = (2..16).map(|size| (Engine::Native, size)).chain([(Engine::Cc, 12)]);
    for (engine, size) in engines {
        let mut vm = run(source, engine.jit().eager().hot_at(2).region_size(size));
        assert_eq!(vm.global("x"), expected, "{engine:?}, {size}");
        let is_sound = |status: &Status| matches!(status, Status::Adopted | Status::Untried);
        assert!(statuses(&vm).iter().all(is_sound), "{size}: {:#?}", vm.jit_report());
    }
}

#[test]
fn a_tiny_function_is_left_to_the_interpreter() {
    let mut vm = run("fn double(n: int) -> int { 2 * n }", Engine::Native.jit().hot_at(5));
    (0..10).for_each(|n| assert_eq!(vm.call::<i64>("double", (n,)), Ok(2 * n)));
    assert_eq!(statuses(&vm), [Status::Declined("quicker to interpret than to enter")]);
}

#[test]
fn a_byte_is_still_checked_when_one_way_in_changes_it() {
    let source = "
        let data = bytes(8);
        let mut stored = 0;
        fn fill() { let mut byte = 7; for i in 0..8 { data[i] = byte; stored += 1; if i == 4 { byte = 256; } } }
    ";
    let mut vm = run(source, Engine::Native.jit().eager());
    assert!(matches!(vm.call::<()>("fill", ()), Err(Error::Trap(_))));
    assert_eq!(vm.global::<i64>("stored"), Ok(5));
    assert_eq!(statuses(&vm), [Status::Adopted, Status::Adopted]);
}

#[test]
fn slots_beyond_those_held_in_variables_work_from_memory() {
    let each = |piece: fn(usize) -> String| (0..200).map(piece).collect::<String>();
    let source = format!(
        "fn wide(n: int) -> int {{ {} for _ in 0..n {{ {} }} 0 {} }}",
        each(|i| format!("let mut v{i} = n + {i};")),
        each(|i| format!("v{i} ^= v{};", (i + 77) % 200)),
        each(|i| format!("^ v{i}")),
    );
    let mut vm = run(&source, Engine::Native.jit().eager());
    assert_eq!(vm.call::<i64>("wide", (9,)), run(&source, Engine::Off).call("wide", (9,)));
    assert_all_adopted(&vm);
}

#[test]
fn what_a_callee_leaves_behind_is_no_mismatch_in_a_function_too_long_to_scan() {
    // The callee's frame lies over slots that only a later piece of the function writes.
    let filler = "a ^= n; a += 1;".repeat(2500);
    let source = format!(
        "fn digits(n: int) -> int {{ if n == 0 {{ 0 }} else {{ 1 + digits(n / 10) }} }}
        fn long(n: int) -> int {{
            let mut a = 0;
            for i in 0..n {{ a += digits(i); }}
            {filler}
            let b = a * 3; let c = a * 5; let d = a * 7; let e = a * 9; let f = a * 11;
            digits(a) + b + c + d + e + f
        }}"
    );
    let mut vm = run(&source, Engine::Native.jit().eager());
    assert_eq!(vm.call::<i64>("long", (12,)), run(&source, Engine::Off).call("long", (12,)));
    assert_all_adopted(&vm);
}

#[test]
fn a_partition_may_end_inside_a_jump_table() {
    // The table takes 400 words, and the filler moves it across the end of the first partition.
    for filler_count in (300..520).step_by(73) {
        let filler = "total ^= n; total += 1;".repeat(filler_count);
        let arms = String::from_iter((0..200).map(|key| format!("{key} => {},", key * key % 97)));
        let source = format!(
            "fn select(n: int) -> int {{ let mut total = 0; {filler} total + match n {{ {arms} _ => -1 }} }}"
        );
        let mut vms = [Engine::Native.jit().eager(), Engine::Off.jit()].map(|it| run(&source, it));
        for key in (-1..=200).chain(0..200) {
            let [compiled, interpreted] = vms.each_mut().map(|vm| vm.call::<i64>("select", (key,)));
            assert_eq!(
                compiled.unwrap(),
                interpreted.unwrap(),
                "{filler_count} statements, key {key}"
            );
        }
        // A partition that only other partitions enter stays untried.
        let statuses = statuses(&vms[0]);
        assert!(statuses.len() > 1);
        assert!(statuses.iter().all(|it| matches!(it, Status::Adopted | Status::Untried)));
    }
}
