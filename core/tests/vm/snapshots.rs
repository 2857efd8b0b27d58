//! Carrying a script's state over to another, and through bytes.

use crate::support::{Watched, builder, compile, scale_count, started, vm};
use hakmem_core::bytecode::seal;
use hakmem_core::vm::{Error, Image, Loss, SnapshotError, Vm};
use std::alloc::System;
use std::sync::atomic::Ordering::Relaxed;

/// Has an object of every kind, two globals that share one, and a cycle.
const SCRIPT: &str = r#"
    struct Node { label: str, weight: f32, next: Node? }
    let head = Node { label: "", weight: 0.0, next: none };
    let mut alias = Node { label: "other", weight: 0.0, next: none };
    let by_name: {str: Node} = {};
    let by_number: {int: int} = {};
    let rows: [[u16]] = [];
    let samples: [float] = [];
    let words: [i32] = [];
    let frame = bytes(1);
    let mut count = 0;
    fn change() {
        count += 1;
        head.label = f"head {count}";
        head.next = Node { label: head.label, weight: 1.5, next: head };
        alias = head;
        by_name[head.label] = head.next;
        by_number[-count] = count;
        rows.push([65535, 2]);
        samples.push(0.25);
        words.push(-7);
        frame[0] = 200;
    }
    fn describe() -> str {
        let node = by_name["head 1"];
        f"{count} {alias == head} {node.next == head} {node.weight} {by_number[-1]} {rows[0][0]} {samples[0]} {words[0]} {frame[0]}"
    }
"#;
const DESCRIPTION: &str = "1 true true 1.5 1 65535 0.25 -7 200";

fn save(vm: &mut Vm<'_, System>) -> Vec<u8> {
    let mut bytes = vec![0; vm.snapshot_size().unwrap()];
    assert_eq!(vm.save_snapshot(&mut bytes), Ok(bytes.len()));
    bytes
}

fn save_changed_script() -> Vec<u8> {
    let mut vm = vm(SCRIPT);
    vm.call::<()>("change", ()).unwrap();
    save(&mut vm)
}

fn refuse_loss(name: &str, loss: Loss) {
    panic!("`{name}` was not restored: {loss}");
}

#[test]
fn objects_keep_their_contents_and_identity() {
    for step in [0, 1] {
        let load = |seed| {
            started(builder(SCRIPT).collect_always(true).collection_step(step).hash_seed(seed))
        };
        let (mut old, mut new) = (load(1), load(2));
        old.call::<()>("change", ()).unwrap();
        new.carry_over(&mut old, refuse_loss).unwrap();
        for vm in [&mut old, &mut new] {
            assert_eq!(vm.call("describe", ()), Ok(DESCRIPTION));
        }
    }
}

/// The file is what the first release of the format wrote. Never regenerate it.
#[test]
fn version_1_is_restored() {
    let mut vm = vm(SCRIPT);
    vm.restore_snapshot(include_bytes!("snapshot-1.bin"), refuse_loss).unwrap();
    assert_eq!(vm.call("describe", ()), Ok(DESCRIPTION));
}

#[test]
fn an_update_reports_what_it_loses() {
    let mut old = vm("
        struct Pid { integral: f32 } struct Alarm { armed: bool }
        let gain = 2; let table = b\"old\"; let mut gone = 1; let mut width = 1; let mut frozen = 1;
        let pid = Pid { integral: 0.0 }; let alarm = Alarm { armed: false };
        pid.integral = 4.0; alarm.armed = true;");
    let mut new = vm("
        struct Alarm { armed: bool, count: int } struct Pid { integral: f32 }
        let alarm = Alarm { armed: false, count: 0 }; let pid = Pid { integral: 0.0 };
        let gain = 3; let table = b\"new\"; let mut width = 2u8; let frozen = 2; let mut added = 5;
        fn describe() -> str { f\"{gain} {table[0]} {width} {frozen} {added} {pid.integral} {alarm.armed}\" }");
    let mut losses = Vec::new();
    new.carry_over(&mut old, |name, loss| losses.push(format!("{name}: {loss:?}"))).unwrap();
    assert_eq!(
        losses,
        ["gone: Removed", "width: TypeChanged", "frozen: Immutable", "alarm: TypeChanged"]
    );
    assert_eq!(new.call("describe", ()), Ok("3 110 2 2 5 4 false"));
}

#[test]
fn a_long_list_takes_no_native_stack() {
    let source = "
        struct Node { next: Node? }
        let mut list: Node? = none;
        fn grow(count: int) { for _ in 0..count { list = Node { next: list }; } }
        fn count() -> int { let mut node = list; let mut n = 0; while node != none { node = node.next; n += 1; } n }";
    let (mut old, mut new, count) = (vm(source), vm(source), scale_count(50_000, 40));
    old.call::<()>("grow", (count,)).unwrap();
    new.carry_over(&mut old, refuse_loss).unwrap();
    assert_eq!(new.call("count", ()), Ok(count));
}

#[test]
fn damage_is_refused() {
    let (bytes, mut vm) = (save_changed_script(), vm(SCRIPT));
    let mut restore = |bytes: &[u8]| match vm.restore_snapshot(bytes, refuse_loss) {
        Err(Error::Snapshot(error)) => error,
        outcome => panic!("expected a `SnapshotError`, found {outcome:?}"),
    };
    assert_eq!(restore(&[0xFF; 64]), SnapshotError::NotASnapshot);
    assert_eq!(restore(&[&bytes[..4], &[2], &bytes[5..]].concat()), SnapshotError::Version(2));
    for index in (8..bytes.len()).step_by(scale_count(1, 100)) {
        let mut flipped = bytes.clone();
        flipped[index] ^= 0x10;
        assert_eq!([restore(&flipped), restore(&bytes[..index])], [SnapshotError::Damaged; 2]);
    }
    assert_eq!(vm.global("count"), Ok(0));
}

#[test]
fn a_forged_snapshot_at_worst_traps() {
    let (bytes, mut random) = (save_changed_script(), fastrand::Rng::with_seed(1));
    let (image, mut restored_count) = (compile(SCRIPT), 0);
    for _ in 0..scale_count(2000, 6) {
        let mut forged = bytes.clone();
        forged[random.usize(16..bytes.len())] = random.u8(..20);
        seal(&mut forged);
        let mut vm = started(Vm::builder(Image::new(&image).unwrap(), &System));
        restored_count += u32::from(vm.restore_snapshot(&forged, |_, _| {}).is_ok());
        assert!(matches!(vm.call::<&str>("describe", ()), Ok(_) | Err(Error::Trap(_))));
        vm.collect();
    }
    assert!(restored_count > 0);
}

#[test]
fn a_failed_allocation_changes_nothing() {
    let (bytes, image) = (save_changed_script(), compile(SCRIPT));
    let mut failure_count = 0;
    for first_refused in (0..).step_by(scale_count(1, 7)) {
        let allocator = Watched { refuses: first_refused..usize::MAX, ..Watched::default() };
        let Ok(mut vm) = Vm::builder(Image::new(&image).unwrap(), &allocator).load() else {
            continue;
        };
        if vm.run().is_err() {
            continue;
        }
        let is_restored = vm.restore_snapshot(&bytes, refuse_loss).is_ok();
        assert_eq!(vm.global("count"), Ok(i64::from(is_restored)));
        drop(vm);
        assert_eq!(allocator.live.load(Relaxed), 0);
        if is_restored {
            break;
        }
        failure_count += 1;
    }
    assert!(failure_count > 1);
}

#[test]
fn a_full_vm_can_be_saved_but_not_a_busy_one() {
    let source = "let rows: [bytes] = []; fn fill() { loop { rows.push(bytes(8)); } }";
    let mut vm = builder(source).memory(4096).load().unwrap();
    assert_eq!(vm.snapshot_size(), Err(Error::Busy));
    vm.run().unwrap();
    vm.call::<()>("fill", ()).unwrap_err();
    let size = save(&mut vm).len();
    assert_eq!(vm.save_snapshot(&mut [0; 20]), Err(SnapshotError::BufferTooSmall(size).into()));
    vm.call::<()>("fill", ()).unwrap_err();
    assert!(vm.memory_used() <= 4096);
}
