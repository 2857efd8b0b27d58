//! Buffers lent to a call.

use crate::support::{builder, started, trap_kind, vm};
use hakmem_core::vm::{Error, TrapKind};

#[test]
fn a_lent_buffer_is_not_copied() {
    let source = "fn mark(packet: bytes) -> int { packet.write_u16_be(1, 0x0102); packet.len() }";
    let mut vm = started(builder(source).memory(2048));
    let mut packet = vec![0u8; 1 << 20];
    assert_eq!(vm.call("mark", (&mut packet,)), Ok(1 << 20));
    assert_eq!(packet[..4], [0, 1, 2, 0]);
}

#[test]
fn it_cannot_be_resized_and_a_shared_one_cannot_be_written() {
    for change in ["b.push(1);", "b.pop();", "b.clear();"] {
        let mut vm = vm(&format!("fn change(b: bytes) {{ {change} }}"));
        assert_eq!(trap_kind(vm.call::<()>("change", (&mut [1u8],))), TrapKind::LentBuffer);
        assert_eq!(trap_kind(vm.call::<()>("change", (&[1u8],))), TrapKind::LentBuffer);
    }
    for write in ["b[0] = 1;", "b.write_u16_le(0, 1);"] {
        let mut vm = vm(&format!("fn write(b: bytes) {{ {write} }}"));
        assert_eq!(trap_kind(vm.call::<()>("write", (&[0u8; 2],))), TrapKind::LentBuffer);
    }
}

#[test]
fn every_use_after_the_call_traps_but_a_slice_is_a_copy() {
    let uses = [
        "kept[0]",
        "kept.len()",
        "kept.read_u16_le(0)",
        "kept.pop()",
        "kept.slice(0, 0).len()",
        "kept.to_str().len()",
    ];
    for stale in uses {
        let mut vm = vm(&format!(
            "let mut kept = bytes(0); let mut copy = bytes(0);
            fn keep(b: bytes) {{ kept = b; copy = b.slice(1, 2); copy.push(3); }}
            fn stale() -> int {{ {stale} }}"
        ));
        vm.call::<()>("keep", (&[1u8, 2],)).unwrap();
        vm.collect();
        assert_eq!(trap_kind(vm.call::<i64>("stale", ())), TrapKind::StaleBuffer, "{stale}");
        assert_eq!(trap_kind(vm.global::<&[u8]>("kept")), TrapKind::StaleBuffer);
        assert_eq!(vm.global("copy"), Ok(&[2u8, 3][..]));
    }
}

#[test]
fn suspending_or_returning_it_ends_the_loan() {
    let mut vm = vm("fn same(b: bytes) -> bytes { b }
        fn slow(b: bytes) -> int { let mut n = 0; for _ in 0..1000 { n += b[0]; } n }");
    assert_eq!(trap_kind(vm.call::<&[u8]>("same", (&[1u8],))), TrapKind::StaleBuffer);
    vm.set_fuel(100);
    assert_eq!(vm.call::<i64>("slow", (&[1u8],)), Err(Error::OutOfFuel));
    vm.set_fuel(u64::MAX);
    assert_eq!(trap_kind(vm.resume::<i64>()), TrapKind::StaleBuffer);

    vm.start("slow", (&[1u8],)).unwrap();
    assert_eq!(vm.resume(), Ok(1000), "`start` copies");
}
