//! A stack of the diagnostic wrappers, checked against a model of its live blocks.

use std::alloc::{GlobalAlloc, Layout};
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::slice;

use crowny_generator::Choices;
use hakmem_core::Small;
use hakmem_core::heap::NoLock;
use hakmem_core::heap::diagnostics::{
    Banks, Block, Capabilities, Event, Fault, FaultKind, Hardened, Hooked, Quota, Tagged, Tracked,
};

use crate::tally;

const BANK_SIZE: usize = 8192;
const BANK_CAPABILITIES: [Capabilities; 3] =
    [Capabilities::EXTERNAL, Capabilities::DMA, Capabilities::INTERNAL];
const OWNER_COUNT: usize = 3;
const MAX_STEP_COUNT: usize = 200;
const WORD: usize = size_of::<usize>();

thread_local! {
    static CURRENT_OWNER: Cell<u8> = const { Cell::new(0) };
    static FAULTS: RefCell<Vec<(FaultKind, usize)>> = const { RefCell::new(Vec::new()) };
}

fn get_owner() -> u8 {
    CURRENT_OWNER.get()
}

fn record_fault(fault: Fault) {
    FAULTS.with_borrow_mut(|faults| faults.push((fault.kind, fault.address)));
}

/// A live block, every byte of which is `fill`.
#[derive(Clone, Copy)]
struct LiveBlock {
    pointer: *mut u8,
    layout: Layout,
    owner: u8,
    generation: u16,
    fill: u8,
}

struct Model<'a, H: GlobalAlloc> {
    heap: &'a Hardened<'a, H, NoLock, 4>,
    /// Oldest first.
    live: Vec<LiveBlock>,
    generation: u16,
}

pub fn run(choices: &mut Choices) {
    let mut memory = vec![0x5A_u8; BANK_CAPABILITIES.len() * BANK_SIZE];
    let start = memory.as_mut_ptr();
    let banks = Banks::<3, Small, NoLock>::new();
    for (index, capabilities) in BANK_CAPABILITIES.into_iter().enumerate() {
        // SAFETY: the regions are disjoint, and outlive `banks`.
        unsafe { banks.add_region(start.add(index * BANK_SIZE), BANK_SIZE, capabilities) }.unwrap();
    }
    let order = [(); 2].map(|()| choices.pick(&BANK_CAPABILITIES));
    let placement = banks.select(&order);

    // The blocks of the banks, reconstructed from the events alone.
    let sizes = RefCell::new(BTreeMap::new());
    let hooked = Hooked::new(&placement, |event| {
        let (freed, allocated) = match event {
            Event::Allocated { address, size, .. } => (None, Some((address, size))),
            Event::Freed { address, size } => (Some((address, size)), None),
            Event::Resized { old_address, old_size, address, size } => {
                (Some((old_address, old_size)), Some((address, size)))
            }
            Event::Refused { .. } => return tally::count("diagnostics", "banks full", 1),
        };
        if let Some((address, size)) = freed {
            assert_eq!(sizes.borrow_mut().remove(&address), Some(size));
        }
        if let Some((address, size)) = allocated {
            let capabilities = BANK_CAPABILITIES[(address - start.addr()) / BANK_SIZE];
            assert!(order.contains(&capabilities), "{capabilities:?} is not in {order:?}");
            assert_eq!(sizes.borrow_mut().insert(address, size), None);
        }
    });
    let limit = choices.pick(&[usize::MAX, 6000, 1000]);
    let quota = Quota::<_, NoLock>::new(&hooked, limit);
    let tracked = Tracked::<_, NoLock>::new(&quota).with_owners(get_owner);
    let tagged = Tagged::<_, OWNER_COUNT, NoLock>::new(&tracked, get_owner);
    let owner_limit = choices.pick(&[usize::MAX, 2000]);
    assert!(tagged.set_limit(0, owner_limit));
    let hardened = Hardened::new(&tagged, record_fault).with_owners(get_owner);

    let mut model = Model { heap: &hardened, live: Vec::new(), generation: 0 };
    for _ in 0..MAX_STEP_COUNT {
        if choices.are_spent() {
            break;
        }
        model.step(choices);
        assert_eq!(FAULTS.take(), []);

        let mut owner_bytes = [0; OWNER_COUNT];
        tracked.walk(|block| {
            owner_bytes[usize::from(block.owner)] += block.size.next_multiple_of(block.align);
        });
        let usages = [0, 1, 2].map(|owner| tagged.usage(owner).unwrap());
        assert_eq!(usages.map(|usage| usage.bytes_in_use), owner_bytes);
        assert_eq!(quota.usage().block_count, sizes.borrow().len());
        assert!(quota.usage().peak_bytes <= limit && usages[0].peak_bytes <= owner_limit);
        assert!(sizes.borrow().values().sum::<usize>() <= quota.usage().bytes_in_use);
    }
    tally::count("diagnostics", "quota refusals", quota.usage().refusal_count as u64);

    while !model.live.is_empty() {
        model.free(0);
    }
    hardened.flush();
    assert_eq!((quota.usage().bytes_in_use, FAULTS.take()), (0, Vec::new()));
    assert!(banks.statuses(Capabilities::ANY).all(|bank| bank.counters.bytes_in_use == 0));
    Model { heap: &hardened, live: Vec::new(), generation: 0 }.write_after_free(choices);
}

fn choose_layout(choices: &mut Choices) -> Layout {
    let bound = choices.pick(&[16, 100, 3000]);
    Layout::from_size_align(1 + choices.below(bound), choices.pick(&[1, 4, 8, 16, 128])).unwrap()
}

impl LiveBlock {
    fn assert_filled(&self, len: usize) {
        // SAFETY: the first `len` bytes are initialised.
        let bytes = unsafe { slice::from_raw_parts(self.pointer, len) };
        assert!(bytes.iter().all(|&byte| byte == self.fill), "the contents of a block changed");
    }

    fn refill(&mut self, fill: u8) {
        assert!(self.pointer.addr().is_multiple_of(self.layout.align()));
        self.fill = fill;
        // SAFETY: the block is live.
        unsafe { self.pointer.write_bytes(fill, self.layout.size()) };
    }
}

impl<H: GlobalAlloc> Model<'_, H> {
    fn step(&mut self, choices: &mut Choices) {
        CURRENT_OWNER.set(choices.below(OWNER_COUNT) as u8);
        let index = choices.below(self.live.len());
        match choices.below(16) {
            0..6 => self.allocate(choices),
            _ if self.live.is_empty() => {}
            6..9 => self.free(index),
            9..12 => self.resize(index, choices),
            12 => self.generation = self.heap.begin_generation(),
            13 => self.damage_canary(index, choices),
            14 => self.free_twice(index),
            _ => self.walk_while_freeing(choices),
        }
    }

    fn allocate(&mut self, choices: &mut Choices) {
        let layout = choose_layout(choices);
        // SAFETY: the size is not zero.
        let pointer = unsafe { self.heap.alloc(layout) };
        if !pointer.is_null() {
            let (owner, generation) = (get_owner(), self.generation);
            let mut block = LiveBlock { pointer, layout, owner, generation, fill: 0xCD };
            block.assert_filled(layout.size());
            block.refill(choices.any());
            self.live.push(block);
        }
    }

    fn free(&mut self, index: usize) {
        let block = self.live.remove(index);
        block.assert_filled(block.layout.size());
        // SAFETY: the block is live, and has this layout.
        unsafe { self.heap.dealloc(block.pointer, block.layout) };
    }

    fn resize(&mut self, index: usize, choices: &mut Choices) {
        let (block, size) = (&mut self.live[index], choose_layout(choices).size());
        // SAFETY: the block is live, and has this layout.
        let pointer = unsafe { self.heap.realloc(block.pointer, block.layout, size) };
        if !pointer.is_null() {
            block.pointer = pointer;
            block.assert_filled(size.min(block.layout.size()));
            block.layout = Layout::from_size_align(size, block.layout.align()).unwrap();
            block.refill(choices.any());
        }
    }

    /// Changes a byte of a canary, expects a free to be refused, and restores the byte.
    fn damage_canary(&mut self, index: usize, choices: &mut Choices) {
        let LiveBlock { pointer, layout, .. } = self.live[index];
        let (canary, kind) = choices.pick(&[
            (pointer.wrapping_add(layout.size()), FaultKind::Overrun),
            (pointer.wrapping_sub(WORD), FaultKind::HeaderOverwritten),
            (pointer.wrapping_sub(6 * WORD), FaultKind::HeaderOverwritten),
        ]);
        let (byte, mask) = (canary.wrapping_add(choices.below(WORD)), 1 << choices.below(8));
        // SAFETY: the byte is in the banks' memory, and the free is refused.
        unsafe {
            *byte ^= mask;
            assert_eq!(self.heap.check().map_err(|fault| fault.kind), Err(kind));
            self.heap.dealloc(pointer, layout);
            *byte ^= mask;
        }
        assert_eq!(FAULTS.take(), [(kind, pointer.addr())]);
    }

    fn free_twice(&mut self, index: usize) {
        let LiveBlock { pointer, layout, .. } = self.live[index];
        self.free(index);
        // SAFETY: the block is in quarantine, so the free is refused.
        unsafe { self.heap.dealloc(pointer, layout) };
        assert_eq!(FAULTS.take(), [(FaultKind::DoubleFree, pointer.addr())]);
    }

    /// This leaks a block, so it comes after the check for leaks.
    fn write_after_free(&mut self, choices: &mut Choices) {
        self.allocate(choices);
        let Some(&LiveBlock { pointer, layout, .. }) = self.live.first() else { return };
        self.free(0);
        // SAFETY: the block is in quarantine, so its memory is still allocated.
        unsafe { *pointer.add(choices.below(layout.size())) ^= 1 };
        self.heap.flush();
        assert_eq!(FAULTS.take(), [(FaultKind::WriteAfterFree, pointer.addr())]);
    }

    fn walk_while_freeing(&mut self, choices: &mut Choices) {
        let (heap, mut unvisited_count) = (self.heap, self.live.len());
        let result = heap.walk(|Block { address, size, align, owner, generation, .. }| {
            unvisited_count -= 1;
            let expected = self.live[unvisited_count];
            assert_eq!(Layout::from_size_align(size, align), Ok(expected.layout));
            assert_eq!(address, expected.pointer.addr());
            assert_eq!((owner, generation), (expected.owner, expected.generation));
            let index = choices.below(self.live.len());
            match choices.below(8) {
                1 => self.allocate(choices),
                2 => self.resize(index, choices),
                3 => {
                    self.free(index);
                    unvisited_count -= usize::from(index < unvisited_count);
                }
                _ => {}
            }
        });
        assert_eq!((result, unvisited_count, heap.check()), (Ok(()), 0, Ok(())));
    }
}
