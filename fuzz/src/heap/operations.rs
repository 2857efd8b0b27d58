//! The calls that a correct program makes.

use std::alloc::Layout;

use hakmem_core::heap::Order;

use super::shadow::{CPUS, Request, TestedGeometry};
use super::{Driver, config, order};
use crate::tally;

const MOST_REGIONS: usize = 6;
const MOST_LIVE: usize = 2500;

impl<G: TestedGeometry, const ZEROED: bool> Driver<'_, '_, G, ZEROED> {
    pub(super) fn operate(&mut self) {
        let (choices, shadow) = (&mut *self.choices, &mut self.shadow);
        let (cpus, space) = (shadow.cpus, shadow.space);
        match choices.below(32) {
            0..6 => {
                let request = self.request();
                self.shadow.alloc(request, self.choices.one_in(4));
            }
            6..10 => self.free_run(1),
            10 | 11 => self.burst(),
            12 | 13 => {
                let count = choices.pick(&[5, 40, 300, MOST_LIVE]);
                self.free_run(count);
            }
            14..17 => {
                if let Some(address) = self.live_block() {
                    let size = self.size();
                    self.shadow.realloc(address, size);
                }
            }
            17 | 18 => cpus.current.set(choices.below(CPUS)),
            19..24 if G::IS_FIXED => {}
            19 | 20 => self.probe_order(),
            21 => {
                shadow.orders = [order(choices); CPUS];
                shadow.heap.set_order(shadow.orders[0]);
            }
            22 => {
                shadow.orders[cpus.current.get()] = order(choices);
                shadow.heap.set_cache_order(shadow.orders[cpus.current.get()]);
            }
            23 => {
                let config = config(choices);
                shadow.orders = [config.order; CPUS];
                shadow.heap.configure(config);
                assert_eq!(shadow.heap.config(), config);
            }
            24 => shadow.heap.flush(),
            25 => match cpus.caches.get(choices.below(CPUS + 1)) {
                // SAFETY: the cache is this heap's, and no call is using it.
                Some(cache) if choices.any() => unsafe { shadow.heap.drain_gone(cache) },
                Some(cache) => cache.request_drain(),
                None => shadow.heap.request_drain(),
            },
            26 => {
                shadow.on_each_cpu(|| shadow.heap.poll());
                assert_eq!(shadow.heap.caches_behind(), 0, "a poll obeys");
            }
            27 => _ = shadow.heap.trim(),
            28 => {
                space.clock.set(space.clock.get().wrapping_add(choices.pick(&[300, 500, 1 << 31])))
            }
            29 if shadow.regions.len() < MOST_REGIONS => self.add_region(),
            30 if choices.one_in(4) => space.leap(choices.below(8) << 15),
            30 => self.set_quota(),
            31 if choices.any() => _ = self.largest_block(),
            _ => shadow.check(),
        }
    }

    /// Repeats a request, perhaps until the heap is exhausted.
    fn burst(&mut self) {
        let (request, count) = (self.request(), self.choices.pick(&[3, 20, 140, 1100]));
        let shadow = &mut self.shadow;
        let count = count.min(MOST_LIVE.saturating_sub(shadow.live.len()));
        let refused = (0..count).any(|_| shadow.alloc(request, false).is_none());
        // A size that could never be served may be refused at once.
        let is_plausible = request.layout.size() < 1 << 30;
        if refused && is_plausible && shadow.space.quota.get() == 0 {
            let retires = shadow.heap.counters().retires;
            shadow.heap.flush();
            assert_eq!(shadow.heap.counters().retires, retires, "a refusal comes after a flush");
            let (mut size, align) = (request.layout.size(), request.layout.align());
            // The segregated fit's bounded search may miss an extent that happens to be aligned.
            // It must find one that is a quarter larger than the request and its alignment.
            if !self.scale.has_page_table && align > 8 {
                size = (size + align) * 5 / 4;
            }
            size += self.scale.slack;
            let layout = Layout::from_size_align(size, align).unwrap();
            let served = shadow.alloc(Request { layout, ..request }, false);
            assert!(served.is_none(), "refused, but then served: {served:x?}");
        }
    }

    /// Frees up to `count` neighbours, or every other one, in either direction.
    fn free_run(&mut self, count: usize) {
        let Some(first) = self.live_block() else { return };
        let (step, backwards) = (1 + self.choices.below(2), self.choices.any());
        let blocks = self.shadow.live.range(first..).step_by(step).take(count);
        let mut addresses = Vec::from_iter(blocks.map(|(&address, _)| address));
        if backwards {
            addresses.reverse();
        }
        addresses.into_iter().for_each(|address| self.shadow.free(address));
    }

    /// Frees two blocks, and sees which of them the cache gives back first.
    fn probe_order(&mut self) {
        let layout = Layout::from_size_align(1 + self.choices.below(self.scale.tiny), 1).unwrap();
        let pointer_only = self.scale.has_page_table && self.choices.any();
        let (request, shadow) = (Request { layout, pointer_only }, &mut self.shadow);
        let expected = shadow.orders[shadow.cpus.current.get()];
        assert_eq!(shadow.heap.cache_order(), expected);

        let pair = [(); 2].map(|()| shadow.alloc(request, false));
        let [Some(older), Some(newer)] = pair.map(|block| Some(block?.address)) else { return };
        let before = shadow.heap.counters();
        shadow.free(older);
        shadow.free(newer);
        let mut popped = Vec::new();
        while !(popped.contains(&older) && popped.contains(&newer)) {
            let Some(block) = shadow.alloc(request, false) else { return };
            let now = shadow.heap.counters();
            // Once blocks have gone to or from the pages, the cache's order does not show.
            if (now.retires, now.alloc_fallbacks) != (before.retires, before.alloc_fallbacks) {
                return;
            }
            popped.push(block.address);
        }
        tally::count("orders seen", if expected == Order::Lifo { "LIFO" } else { "FIFO" }, 1);
        match expected {
            Order::Lifo => assert_eq!(popped, [newer, older], "a stack"),
            Order::Fifo => assert!(popped.ends_with(&[older, newer]), "a ring: {popped:x?}"),
        }
    }
}
