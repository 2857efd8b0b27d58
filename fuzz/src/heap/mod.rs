//! The targets over the heap. Both start from the same heaps, and end with the same checks.

mod diagnostics;
mod flags;
mod guard;
mod operations;
mod shadow;
mod space;

use std::alloc::Layout;

use hakmem_core::heap::{
    Backing, CheckedTlsf, Classifier, Config, Dense, FirstFit, Fixed, Gating, Order,
};
use hakmem_core::{Large, Small};

use crowny_generator::Choices;
use shadow::{Cpus, Request, Shadow, TestedGeometry};
use space::{OS_PAGE, Space};

const MOST_STEPS: usize = 300;

/// Any sequence of correct calls keeps the heap true to a model of it.
pub fn heap(input: &[u8]) {
    on_any_geometry(&mut Choices::new(input), false);
    diagnostics::run(&mut Choices::new(input));
}

/// Pointers that are not the heap's blocks are refused, and no byte outside the heap is touched.
pub fn guard(input: &[u8]) {
    on_any_geometry(&mut Choices::new(input), true);
}

/// What the targets need to know of a geometry.
#[derive(Clone, Copy)]
struct Scale {
    /// The size of the largest region, which also scales blocks and quotas.
    region_kib: usize,
    /// Blocks up to this size are cached.
    tiny: usize,
    /// A page table tells a block's start from its middle.
    has_page_table: bool,
    /// A free extent that is less than this much longer than a request may refuse it: `FirstFit`
    /// rounds a block up to two words, and cannot leave a remainder shorter than that.
    slack: usize,
}

const SMALL: Scale = Scale { region_kib: 16, tiny: 64, has_page_table: false, slack: 24 };
const DENSE: Scale = Scale { region_kib: 128, tiny: 1024, has_page_table: false, slack: 0 };
const LARGE: Scale = Scale { region_kib: 768, tiny: 1024, has_page_table: true, slack: 0 };

fn on_any_geometry(choices: &mut Choices, hostile: bool) {
    match choices.below(8) {
        0 | 3 => run::<Large, false>(choices, LARGE, hostile),
        1 => run::<Large<2>, true>(choices, LARGE, hostile),
        2 => run::<Small, false>(choices, SMALL, hostile),
        4 => run::<Small<FirstFit, Fixed>, false>(choices, SMALL, hostile),
        6 | 7 => run::<Dense, false>(choices, DENSE, hostile),
        _ => run::<Small<CheckedTlsf>, false>(choices, SMALL, hostile),
    }
}

/// The calls that a correct program makes on a geometry.
trait Operations: TestedGeometry {
    fn operate<const ZEROED: bool>(driver: &mut Driver<Self, ZEROED>) {
        driver.operate();
    }
}

impl<const ARENAS: usize> Operations for Large<ARENAS> {}

impl<B: Backing, F: Gating> Operations for Small<B, F> {}

impl Operations for Dense {
    fn operate<const ZEROED: bool>(driver: &mut Driver<Self, ZEROED>) {
        if driver.choices.one_in(6) { driver.operate_with_flags() } else { driver.operate() }
    }
}

/// A heap, and the decisions that drive it.
struct Driver<'a, 'b, G: TestedGeometry, const ZEROED: bool> {
    shadow: Shadow<'a, G, ZEROED>,
    choices: &'a mut Choices<'b>,
    scale: Scale,
    /// A few requests come again and again, so that their bins fill and empty.
    favourites: Vec<Request>,
}

fn run<G: Operations, const ZEROED: bool>(choices: &mut Choices, scale: Scale, hostile: bool) {
    let space = Space::<ZEROED>::new();
    let cpus = Cpus::<G> { caches: Default::default(), current: Default::default() };
    let shadow = Shadow::new(config(choices), &cpus, &space);
    let mut driver = Driver { shadow, choices, scale, favourites: Vec::new() };
    driver.add_region();
    let largest = driver.largest_block();
    driver.set_quota();

    for _ in 0..MOST_STEPS {
        if driver.choices.are_spent() {
            break;
        }
        if hostile && !driver.choices.one_in(3) { driver.misuse() } else { G::operate(&mut driver) }
    }

    driver.shadow.empty();
    assert!(driver.largest_block() >= largest, "a block of {largest} bytes no longer fits");
    let is_window = |held: &std::ops::Range<usize>| scale.has_page_table && held.len() < 32 << 10;
    assert!(space.acquired.borrow().iter().all(is_window), "a trim gives every segment back");
}

fn config(choices: &mut Choices) -> Config {
    Config {
        fast_lane: !choices.one_in(8),
        class_mask: if choices.one_in(6) { choices.any() } else { u8::MAX },
        order: order(choices),
        classifier: choices.pick(&[Classifier::Header, Classifier::PageTable]),
        count_hits: choices.one_in(6),
    }
}

fn order(choices: &mut Choices) -> Order {
    choices.pick(&[Order::Lifo, Order::Fifo])
}

impl<G: TestedGeometry, const ZEROED: bool> Driver<'_, '_, G, ZEROED> {
    fn add_region(&mut self) {
        let choices = &mut *self.choices;
        let odd = choices.below(64 << 10);
        let skew = choices.pick(&[0, odd, 1, OS_PAGE, OS_PAGE - 1]);
        let len = choices.below(self.scale.region_kib + 1) * 1024 + choices.below(64);
        // Some regions end at their fence.
        let to_fence = (skew + len).next_multiple_of(OS_PAGE) - skew;
        self.shadow.add_region(skew, choices.pick(&[len, to_fence]));
    }

    fn set_quota(&mut self) {
        let space = self.shadow.space;
        space.quota.set(self.choices.pick(&[0, 1, 2, 5]) * self.scale.region_kib * 1024);
        space.recycles.set(self.choices.any());
    }

    fn size(&mut self) -> usize {
        let (choices, Scale { region_kib, tiny, .. }) = (&mut *self.choices, self.scale);
        match choices.below(16) {
            0..6 => choices.below(tiny + 2),
            6..9 => choices.below(130),
            9..12 => (1 << choices.below(region_kib.ilog2() as usize + 9)) + choices.below(3) - 1,
            12..15 => choices.below(region_kib * 64),
            _ if choices.one_in(8) => isize::MAX as usize >> (1 + choices.below(40)),
            _ => choices.below(region_kib * 2048),
        }
    }

    fn request(&mut self) -> Request {
        if self.favourites.len() == 3 && !self.choices.one_in(3) {
            return self.choices.pick(&self.favourites);
        }
        let (pointer_only, size) = (self.choices.any::<bool>(), self.size());
        let most = if self.choices.one_in(6) { 22 } else { 5 };
        let align = 1 << self.choices.below(most);
        let layout = Layout::from_size_align(size.max(usize::from(!pointer_only)), align).unwrap();
        if self.favourites.len() < 3 {
            self.favourites.push(Request { layout, pointer_only });
        }
        Request { layout, pointer_only }
    }

    fn live_block(&mut self) -> Option<usize> {
        let live = &self.shadow.live;
        live.keys().nth(self.choices.below(live.len())).copied()
    }

    /// What the heap says that it can serve, once that has been tried.
    fn largest_block(&mut self) -> usize {
        let size = self.shadow.heap.largest_allocatable();
        if size != 0 {
            let layout = Layout::from_size_align(size, 8).unwrap();
            let block = self.shadow.alloc(Request { layout, pointer_only: false }, false);
            self.shadow.free(block.expect("the largest allocatable block").address);
        }
        size
    }
}
