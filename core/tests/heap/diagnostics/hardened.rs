//! `Hardened`. The errors are made inside a region that the test owns.

use std::ptr::with_exposed_provenance_mut;

use FaultKind::*;
use hakmem_core::LocalHeap;

use super::*;

const WORD: usize = size_of::<usize>();

thread_local! {
    static FAULTS: RefCell<Vec<(FaultKind, usize)>> = const { RefCell::new(Vec::new()) };
}

type Heap = Hardened<'static, LocalHeap<Small>, CountingLock, 2>;

fn create_heap() -> (Heap, &'static LocalHeap<Small>) {
    let heap = leak(local::<Small>(Config::DEFAULT, 8 * KIB));
    let record = |fault: Fault| FAULTS.with_borrow_mut(|it| it.push((fault.kind, fault.address)));
    (Hardened::new(heap, record).with_owners(|| 5), heap)
}

fn write_byte(address: usize, value: u8) {
    // SAFETY: every address is in the test's region, which the heap has exposed.
    unsafe { with_exposed_provenance_mut::<u8>(address).write(value) }
}

fn read_bytes<const N: usize>(address: usize) -> [u8; N] {
    // SAFETY: as in `write_byte`.
    unsafe { with_exposed_provenance_mut::<[u8; N]>(address).read() }
}

#[test]
fn a_write_to_any_canary_byte_is_reported_and_the_block_is_not_reused() {
    const SIZE: usize = 13;
    let word = WORD as isize;
    let after = (0..word).map(|index| (SIZE as isize + index, Overrun));
    let before = (-word..0).chain(-6 * word..-5 * word).map(|offset| (offset, HeaderOverwritten));
    for ((offset, kind), value) in after.chain(before).zip([0, b'a', 0xFF].into_iter().cycle()) {
        let (hardened, heap) = create_heap();
        let block = alloc(&hardened, SIZE);
        write_byte(block.addr().wrapping_add_signed(offset), value);
        let fault = hardened.check().unwrap_err();
        assert_eq!((fault.kind, fault.owner), (kind, (kind == Overrun).then_some(5)));
        // SAFETY: the block is live, and has this layout.
        assert!(unsafe { hardened.realloc(block, bytes(SIZE), 100) }.is_null());
        free(&hardened, block, SIZE);
        assert_eq!(FAULTS.take(), [(kind, block.addr()); 2]);
        assert!(!hardened.flush() && heap.counters().bytes_in_use != 0);
    }
}

#[test]
fn overwritten_links_are_never_followed() {
    let (hardened, _) = create_heap();
    let [older, damaged, newer] = [(); 3].map(|()| alloc(&hardened, 8));
    (4 * WORD + 1..=6 * WORD).chain([3 * WORD + 1]).for_each(|offset| {
        write_byte(damaged.addr() - offset, 0x41);
    });
    assert_eq!(hardened.check().unwrap_err().address, damaged.addr());
    [damaged, newer, older].into_iter().for_each(|block| free(&hardened, block, 8));
    assert_eq!(FAULTS.take(), [(HeaderOverwritten, damaged.addr())]);
}

#[test]
fn a_wrong_layout_and_a_double_free_change_nothing() {
    let (hardened, heap) = create_heap();
    let block = alloc(&hardened, 24);
    free(&hardened, block, 23);
    // SAFETY: the alignment is wrong, which `Hardened` detects before it changes anything.
    unsafe { hardened.dealloc(block, Layout::from_size_align(24, 2).unwrap()) };
    free(&hardened, block, 24);
    free(&hardened, block, 24);
    let expected = [LayoutMismatch, LayoutMismatch, DoubleFree].map(|kind| (kind, block.addr()));
    assert_eq!(FAULTS.take(), expected);
    drop(hardened);
    assert_eq!((heap.counters().bytes_in_use, heap.check()), (0, Ok(())));
}

#[test]
fn a_write_after_free_is_reported_when_the_block_leaves_quarantine() {
    for offset in 0..19 {
        let (hardened, _) = create_heap();
        let [stale, others @ ..] = [(); 3].map(|()| alloc(&hardened, 19));
        free(&hardened, stale, 19);
        assert_eq!(hardened.check(), Ok(()));
        write_byte(stale.addr() + offset, 0);
        free(&hardened, others[0], 19);
        assert_eq!(FAULTS.take(), []);
        free(&hardened, others[1], 19);
        assert_eq!(FAULTS.take(), [(WriteAfterFree, stale.addr())]);

        write_byte(others[0].addr() + offset, 0);
        let message = format!("write after free in the block at {:p} of owner 5", others[0]);
        assert_eq!(hardened.check().unwrap_err().to_string(), message);
    }
}

#[test]
fn new_and_freed_bytes_are_poisoned() {
    let (hardened, _) = create_heap();
    let block = alloc(&hardened, 2);
    write_byte(block.addr(), 1);
    // SAFETY: the block is live, and has this layout.
    let block = unsafe { hardened.realloc(block, bytes(2), 4) };
    assert_eq!(read_bytes(block.addr()), [1, 0xCD, 0xCD, 0xCD]);
    free(&hardened, block, 4);
    assert_eq!(read_bytes(block.addr()), [0xDD; 4]);
}

#[test]
fn the_quarantine_causes_no_refusal() {
    let (hardened, _) = create_heap();
    let mut buffer = Vec::<u8, _>::with_capacity_in(100, &hardened);
    (0..2).for_each(|_| free(&hardened, alloc(&hardened, 5 * KIB), 5 * KIB));
    assert!(buffer.try_reserve_exact(5 * KIB).is_ok());
}
