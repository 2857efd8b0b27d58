//! `Tracked`, and the walk that `Hardened` shares with it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Mutex;

use hakmem_core::heap::Spin;

use super::*;

fn list_sizes(tracked: &Tracked<impl GlobalAlloc, impl Lock>) -> Vec<usize> {
    let mut sizes = Vec::new();
    tracked.walk(|block| sizes.push(block.size));
    sizes
}

#[test]
fn a_resized_block_keeps_its_owner_generation_and_position() {
    let tracked = Tracked::<_, NoLock>::new(&System).with_owners(get_owner);
    CURRENT_OWNER.set(3);
    let mut older = Vec::<u16, _>::with_capacity_in(1, &tracked);
    assert_eq!(tracked.begin_generation(), 1);
    CURRENT_OWNER.set(0);
    let newer = Box::new_in(0u8, &tracked);
    older.reserve_exact(500);

    let mut blocks = Vec::new();
    tracked.walk(|it| blocks.push((it.address, it.size, it.align, it.owner, it.generation)));
    let addresses = [(&raw const *newer).addr(), older.as_ptr().addr()];
    assert_eq!(blocks, [(addresses[0], 1, 1, 0, 1), (addresses[1], 1000, 2, 3, 0)]);
}

#[test]
fn a_visitor_may_allocate_free_and_walk() {
    let tracked = Tracked::<_, CountingLock>::new(&System);
    let allocate = |size| Vec::<u8, _>::with_capacity_in(size, &tracked);
    let (mut buffers, mut visited) = (Vec::from_iter((1..=5).map(allocate)), Vec::new());
    tracked.walk(|block| {
        visited.push(block.size);
        // Frees the neighbours of the cursor on both sides.
        buffers.retain(|buffer| ![block.size, block.size - 1].contains(&buffer.capacity()));
        buffers.push(allocate(100));
        assert_eq!(list_sizes(&tracked).len(), buffers.len());
    });
    assert_eq!(visited, [5, 3, 1]);
}

#[test]
fn a_walk_takes_the_lock_for_each_block() {
    let tracked = Tracked::<_, CountingLock>::new(&System);
    let _boxes = [(); 20].map(|()| Box::new_in(0u8, &tracked));
    let mut lock_counts = Vec::new();
    tracked.walk(|_| lock_counts.push(LOCK_COUNT.get()));
    assert!(lock_counts.iter().copied().eq(lock_counts[0]..lock_counts[0] + 20));
}

#[test]
fn a_block_is_listed_while_the_heap_resizes_it() {
    static LISTED: Mutex<Vec<(usize, usize)>> = Mutex::new(Vec::new());
    static HEAP: Hooked<System> = Hooked::new(&System, |event| {
        if let Event::Resized { .. } = event {
            TRACKED.walk(|block| LISTED.lock().unwrap().push((block.address, block.size)));
        }
    });
    static TRACKED: Tracked<Hooked<System>, Spin> = Tracked::new(&HEAP);
    let mut buffer = Vec::<u8, _>::with_capacity_in(10, &TRACKED);
    let address = buffer.as_ptr().addr();
    buffer.reserve_exact(5000);
    assert_eq!(*LISTED.lock().unwrap(), [(address, 10)]);
}

#[test]
fn the_list_survives_a_panicking_visitor_and_a_move() {
    let tracked = Tracked::<_, NoLock>::new(&System);
    let block = alloc(&tracked, 9);
    assert!(catch_unwind(AssertUnwindSafe(|| tracked.walk(|_| panic!("in the visitor")))).is_err());
    let moved = Box::new(tracked);
    assert_eq!(list_sizes(&moved), [9]);
    free(&*moved, block, 9);
    assert_eq!(list_sizes(&moved), []);
}

#[test]
fn concurrent_walks_see_each_live_block_once() {
    let hardened = Hardened::<_, Spin>::new(&System, reject_fault).with_owners(get_owner);
    let exercise = |owner| {
        CURRENT_OWNER.set(owner);
        let mut buffer = Vec::<u8, _>::with_capacity_in(1, &hardened);
        for round in 0..scale(1000, 8) {
            buffer.reserve_exact(2 + round % 300);
            drop(Box::new_in(0u16, &hardened));
            buffer.shrink_to(1);
            let mut own_count = 0;
            hardened.walk(|block| own_count += usize::from(block.owner == owner)).unwrap();
            assert_eq!((own_count, hardened.check()), (1, Ok(())));
        }
    };
    std::thread::scope(|scope| (0..3).for_each(|owner| _ = scope.spawn(move || exercise(owner))));
}
