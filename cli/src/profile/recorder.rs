//! Attributes every unit of fuel and every allocation to an instruction and a calling context.

use std::ops::{AddAssign, Range};
use std::sync::Arc;

use foldhash::HashMap;
use hakmem_core::bytecode::{Function, LIBRARY_PREFIX};
use hakmem_core::vm::{Image, Observer, Step};

use super::allocator::CountingHeap;
use super::contexts::{Context, ContextTree};

#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub fuel: u64,
    pub bytes: u64,
    pub allocations: u64,
}

impl AddAssign for Cost {
    fn add_assign(&mut self, other: Self) {
        self.fuel += other.fuel;
        self.bytes += other.bytes;
        self.allocations += other.allocations;
    }
}

/// A call in progress.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
struct Activation {
    /// The context of its callers.
    context: Context,
    /// In a library function, the position of the script's call, which bears the costs.
    call_site: Option<u32>,
}

pub struct Recorder {
    heap: Arc<CountingHeap>,
    /// The counts of `heap` after the last step.
    heap_counts: [u64; 2],
    current: Activation,
    callers: Vec<Activation>,
    /// The activation that a call creates, by its caller, its position and its callee's entry.
    callees: HashMap<(Activation, u32, u32), Activation>,
    pub(super) contexts: ContextTree,
    /// The cost of each word in a range of the code, by the context of its callers.
    pub(super) costs: HashMap<(Context, Range<u32>), Cost>,
}

impl Recorder {
    /// A recorder for a VM that allocates from `heap`.
    pub fn new(heap: Arc<CountingHeap>) -> Self {
        let (heap_counts, current, callers, callees, contexts, costs) = Default::default();
        Self { heap, heap_counts, current, callers, callees, contexts, costs }
    }

    fn charge_instruction(&mut self, position: u32, cost: Cost) {
        if cost.fuel != 0 || cost.allocations != 0 {
            let position = self.current.call_site.unwrap_or(position);
            *self.costs.entry((self.current.context, position..position + 1)).or_default() += cost;
        }
    }

    /// Charges a unit of fuel to each of the `word_count` words from `start`, as the VM does at a
    /// call and at a backward jump.
    fn charge_words(&mut self, start: u32, word_count: u64) {
        match self.current {
            Activation { context, call_site: None } => {
                let words = start..start + word_count as u32;
                self.costs.entry((context, words)).or_default().fuel += 1;
            }
            _ => self.charge_instruction(start, Cost { fuel: word_count, ..Cost::default() }),
        }
    }

    fn enter_function(&mut self, image: Image, position: u32, entry: u32) {
        let caller @ Activation { context, call_site } = self.current;
        self.callers.push(caller);
        self.current = *self.callees.entry((caller, position, entry)).or_insert_with(|| {
            let call_site = call_site.unwrap_or(position);
            let callee = image.frames_at(entry).last();
            if callee.is_some_and(|callee| callee.function.starts_with(LIBRARY_PREFIX)) {
                return Activation { context, call_site: Some(call_site) };
            }
            let functions = self.contexts.find_functions(image, call_site);
            Activation { context: self.contexts.extend(context, &functions), call_site: None }
        });
    }
}

impl Observer for Recorder {
    fn begin_call(&mut self, _: Image, function: Function) {
        self.heap_counts = self.heap.get_counts();
        self.charge_words(function.entry, function.len.into());
    }

    fn record_step(&mut self, image: Image, step: Step) {
        let Step { position, next_position, depth_change, fuel } = step;
        let before = std::mem::replace(&mut self.heap_counts, self.heap.get_counts());
        let [allocations, bytes] = [0, 1].map(|index| self.heap_counts[index] - before[index]);
        let is_call = depth_change > 0;
        let is_backward_jump = depth_change == 0 && next_position < position;
        let own_fuel = if is_call || is_backward_jump { 0 } else { fuel };
        self.charge_instruction(position, Cost { fuel: own_fuel, bytes, allocations });
        if is_call {
            self.enter_function(image, position, next_position);
        } else if depth_change < 0 {
            self.current = self.callers.pop().unwrap_or_default();
        }
        if fuel != own_fuel {
            self.charge_words(next_position, fuel);
        }
    }
}
