//! The seeded traces that every heap runs.

use core::alloc::{GlobalAlloc, Layout};
use core::hint::black_box;

use board::counter::count_instructions;
use checks::Random;

use crate::heaps::{Contender, RAM, SCALE};

const STEPS: u32 = 20_000;

/// Instructions to free one block and allocate another.
pub struct PairCost {
    pub mean: f32,
    pub worst: u32,
    pub refusal_count: u32,
}

#[derive(Clone, Copy)]
struct Block(*mut u8, Layout);

impl Block {
    const NONE: Self = Self(core::ptr::null_mut(), Layout::new::<()>());
}

/// Out of line and blind to the layout, as `__rust_alloc` is, and with the layout first too.
#[inline(never)]
fn alloc(layout: Layout, heap: &impl GlobalAlloc) -> *mut u8 {
    // SAFETY: no trace draws a size of zero.
    unsafe { heap.alloc(layout) }
}

/// # Safety
/// The block is this heap's, with this layout, and is not used again.
#[inline(never)]
unsafe fn free(ptr: *mut u8, layout: Layout, heap: &impl GlobalAlloc) {
    // SAFETY: the contract is the same.
    unsafe { heap.dealloc(ptr, layout) }
}

/// The new block, and the instructions that `alloc` took. Out of line, so that the compiler cannot
/// schedule the trace's own spills and arithmetic into the counted interval.
#[inline(never)]
fn count_alloc(layout: Layout, heap: &impl GlobalAlloc) -> (*mut u8, u32) {
    let mut block = core::ptr::null_mut();
    let count = count_instructions(|| block = alloc(layout, heap));
    (block, count)
}

/// As [`count_alloc`], with a `free` of `old` first.
///
/// # Safety
/// As for [`free`].
#[inline(never)]
unsafe fn count_pair(
    old: *mut u8,
    old_layout: Layout,
    layout: Layout,
    heap: &impl GlobalAlloc,
) -> (*mut u8, u32) {
    let mut block = old;
    let count = count_instructions(|| {
        // SAFETY: the contract is the same.
        unsafe { free(old, old_layout, heap) };
        block = alloc(layout, heap);
    });
    (block, count)
}

fn draw(random: &mut Random, most: usize) -> Layout {
    black_box(Layout::from_size_align(random.size(most), 4).expect("a small size"))
}

/// Repeatedly frees a random one of `LIVE` blocks and allocates another, of up to `max_size` bytes.
/// A refused request counts like any other, and leaves its slot empty until that is drawn again.
pub fn measure_pairs<H: Contender, const LIVE: usize>(max_size: usize) -> PairCost {
    H::with_fresh(|heap| {
        let mut random = Random(1);
        let mut blocks =
            [(); LIVE].map(|()| draw(&mut random, max_size)).map(|it| Block(alloc(it, heap), it));
        let mut refusal_count = blocks.iter().filter(|block| block.0.is_null()).count() as u32;
        let (mut total, mut worst) = (0, 0);
        // The first tenth is a warm-up.
        for step in (0..STEPS + STEPS / 10).rev() {
            let (slot, layout) = (&mut blocks[random.below(LIVE)], draw(&mut random, max_size));
            let Block(old, old_layout) = *slot;
            let (new, count) = if old.is_null() {
                count_alloc(layout, heap)
            } else {
                // SAFETY: the block is live, and its slot is about to be overwritten.
                unsafe { count_pair(old, old_layout, layout, heap) }
            };
            *slot = Block(new, layout);
            refusal_count += u32::from(new.is_null());
            if step < STEPS {
                (total, worst) = (total + count, worst.max(count));
            }
        }
        PairCost { mean: total as f32 / STEPS as f32, worst, refusal_count }
    })
}

/// Instructions to free a block of `size` bytes and allocate it again, in an otherwise empty heap.
#[cfg(feature = "c-library")]
pub fn measure_repeated_pair<H: Contender>(size: usize) -> u32 {
    let layout = black_box(Layout::from_size_align(size, 4).expect("a small size"));
    H::with_fresh(|heap| {
        // SAFETY: each step frees the block of the step before.
        let run_pair = |(block, _), _| unsafe { count_pair(block, layout, layout, heap) };
        (0..10).fold((alloc(layout, heap), 0), run_pair).1
    })
}

/// The live bytes at the first refusal, as a percentage of the RAM. Of five steps, three allocate
/// up to `most` bytes and two free a random block.
pub fn fill<H: Contender>(most: usize) -> f32 {
    static mut BLOCKS: [Block; 6000 * SCALE] = [Block::NONE; _];
    let blocks = &raw mut BLOCKS;
    // SAFETY: only this function uses the array, which is too big for the stack.
    let blocks = unsafe { &mut *blocks };
    let mut at_refusal = |seed| {
        H::with_fresh(|heap| {
            let (mut random, mut count, mut live) = (Random(seed), 0, 0);
            loop {
                if count > 0 && random.below(5) < 2 {
                    blocks.swap(random.below(count), count - 1);
                    let Block(ptr, layout) = blocks[count - 1];
                    // SAFETY: the block is live, and leaves the array.
                    unsafe { free(ptr, layout, heap) };
                    (count, live) = (count - 1, live - layout.size());
                    continue;
                }
                let layout = draw(&mut random, most);
                blocks[count] = Block(alloc(layout, heap), layout);
                if blocks[count].0.is_null() {
                    return live;
                }
                (count, live) = (count + 1, live + layout.size());
            }
        })
    };
    // The bigger the blocks, the fewer there are, and the more one run differs from the next.
    let seeds = (most / 8).div_ceil(SCALE) as u32;
    100.0 * (1..=seeds).map(&mut at_refusal).sum::<usize>() as f32 / seeds as f32 / RAM as f32
}
