//! The map and the counters that VMs share.

use crate::support::{scale_count, started, trap_kind};
use crowny_compiler::Compiler;
use hakmem_core::vm::{
    Declarations, Image, SharedCounters, SharedMap, SharedMapError, TrapKind, Vm,
};
use std::alloc::System;
use std::collections::BTreeMap;
use std::thread;

#[test]
fn a_map_agrees_with_a_model() {
    let (map, mut model, mut random) =
        (SharedMap::<13>::new(), BTreeMap::new(), fastrand::Rng::with_seed(1));
    for _ in 0..scale_count(20_000, 200) {
        let (key, value) = (random.i64(-12..12) << 20, random.i64(..));
        let has_room = model.len() < 13 || model.contains_key(&key);
        match random.u8(..3) {
            0 => assert_eq!(map.remove(key), Ok(model.remove(&key))),
            _ if !has_room => assert_eq!(map.insert(key, value), Err(SharedMapError::Full)),
            _ => {
                map.add(key, value).unwrap();
                let sum = model.entry(key).or_insert(0_i64);
                *sum = sum.wrapping_add(value);
            }
        }
        assert!(model.iter().all(|(&key, &value)| map.get(key) == Some(value)));
        assert_eq!((map.len(), BTreeMap::from_iter(map.iter())), (model.len(), model.clone()));
    }
}

#[test]
fn a_reader_never_sees_the_value_of_another_key() {
    let (map, count) = (SharedMap::<2>::new(), scale_count(50_000, 60));
    map.insert(100, -100).unwrap();
    thread::scope(|scope| {
        scope.spawn(|| {
            for key in (0..3).cycle().take(count) {
                map.insert(key, -key).unwrap();
                map.remove(key).unwrap();
            }
        });
        for key in (0..3).cycle().take(count) {
            assert!(map.get(key).is_none_or(|value| value == -key));
            assert_eq!(map.get(100), Some(-100));
        }
    });
}

#[test]
fn vms_on_several_threads_lose_no_update() {
    let (flows, totals, count) =
        (SharedMap::<8>::new(), SharedCounters::<2>::new(), scale_count(2000, 8));
    let declarations = totals.bind_to(flows.bind_to(Declarations::<()>::new(), "Flows"), "Totals");
    let source = "
        fn record(count: int) { for n in 0..count { assert(Flows::add(n % 4, 1)); Totals::add(1, 1); } }
        fn find(key: int) -> int { Flows::get(key).unwrap_or(-1) }
        fn overrun() { Totals::get(Totals::len()); }";
    let bytes = Compiler::new().externs(&declarations.to_string()).compile(source).unwrap();
    let image = Image::new(&bytes).unwrap();
    let start =
        || started(totals.bind_to(flows.bind_to(Vm::builder(image, &System), "Flows"), "Totals"));
    thread::scope(|scope| {
        _ = [(); 3].map(|()| scope.spawn(|| start().call::<()>("record", (count,)).unwrap()))
    });
    assert_eq!(totals.get(1), Some(3 * count));
    assert_eq!([3, 4].map(|key| start().call("find", (key,))), [Ok(3 * count / 4), Ok(-1)]);
    assert_eq!(trap_kind(start().call::<()>("overrun", ())), TrapKind::Host);
}
