//! Register assignment. Each variable has one location for its whole routine.
//!
//! Variables are assigned in order of use count, weighted by loop depth. Each gets a register that
//! is free throughout its live range, so no edge needs a move and no exit depends on the path to
//! it. Spill slots are shared in the same way. A variable that calls would save and restore more
//! often than it is used gets no register.

use super::flow::{Operands, variable};
use super::liveness::Liveness;
use crate::codegen::error::Error;
use crate::codegen::fallible::{NoMemory, collect, filled, push};
use crate::codegen::ir::{Address, Binary, Class, Operand, Routine, Step, Variable, Width};
use crate::codegen::isa::instruction_set::{InstructionSet, Register, Value};
use alloc::vec::Vec;
use core::ops::Range;

/// A step in a loop is taken to run `1 << LOOP_WEIGHT` times as often as one outside it.
const LOOP_WEIGHT: u32 = 3;
const MAX_LOOP_DEPTH: u32 = 7;
/// Likewise, a step on a fast path as against one on a slow path.
const FAST_PATH_WEIGHT: u32 = 6;

/// A variable that is live at no more points than this has four times the priority: it needs a
/// register only briefly, and spilling it costs both a store and a load.
const MAX_SHORT_LIFETIME: usize = 16;

/// The most words of native stack that a routine's variables may take.
const MAX_SPILLS: u32 = 384;

pub(crate) struct Assignment {
    /// Indexed by [`Variable`]. One that is never live has a constant.
    locations: Vec<Value>,
    /// How many words of the stack they take.
    pub(crate) spills: u32,
}

/// A variable's priority and register preferences.
#[derive(Clone, Copy, Default)]
struct Hint {
    /// The weighted count of its uses.
    weight: u64,
    /// The weighted counts of the calls that it outlives: of routines, and of the runtime.
    call_weights: [u64; 2],
    /// Sharing a register with one of these saves a move. The first has the highest priority.
    partners: [Option<Variable>; 3],
    /// The register in which it arrives or leaves as an argument.
    register: Option<Register>,
}

impl Assignment {
    pub(crate) fn assign<I: InstructionSet>(
        routine: &Routine,
        liveness: &Liveness,
    ) -> Result<Self, Error> {
        let hints = collect_hints(routine, liveness, I::ARGUMENTS)?;
        let key = |(index, hint): (u32, &Hint)| {
            let lifetime: usize = liveness.spans(Variable(index)).map(|points| points.len()).sum();
            let priority = hint.weight << if lifetime <= MAX_SHORT_LIFETIME { 2 } else { 0 };
            u64::from(!u32::try_from(priority).unwrap_or(u32::MAX)) << 32 | u64::from(index)
        };
        let mut order = collect((0..).zip(&hints).map(key))?;
        order.sort_unstable();

        let mut interference = Interference { pages: Vec::new(), points: 2 * routine.steps.len() };
        let mut this = Self { locations: filled(Value::Constant(0), hints.len())?, spills: 0 };
        for index in order.into_iter().map(|key| key as u32 as usize) {
            let (hint, spans) = (&hints[index], liveness.spans(Variable(index as u32)));
            if spans.clone().next().is_none() {
                continue;
            }
            if let Some(operand) = find_memory_operand::<I>(routine, spans.clone()) {
                this.locations[index] = operand;
                continue;
            }
            let is_float = routine.variables[index].class != Class::Int;
            let occupied = interference.find_occupied(is_float.into(), spans.clone())?;
            let [routine_calls, runtime_calls] = hint.call_weights;
            let fits = |it: &Register| {
                it.is_float() == is_float && occupied >> it.number() & 1 == 0 && {
                    let is_clobbered = runtime_calls != 0 && !I::PRESERVED.contains(it);
                    let save_count = routine_calls + if is_clobbered { runtime_calls } else { 0 };
                    2 * save_count <= hint.weight
                }
            };
            let preserved = if 8 * runtime_calls > hint.weight { I::PRESERVED } else { &[] };
            let shared = hint.partners.iter().filter_map(|&it| this.register(it?));
            let all = if is_float { I::FLOAT } else { I::GENERAL };
            let preferred = preserved.iter().copied().chain(shared).chain(hint.register);
            this.locations[index] = match preferred.chain(all.iter().copied()).find(fits) {
                Some(register) => {
                    interference.reserve(is_float.into(), register.number().into(), spans);
                    register.into()
                }
                None => {
                    let word = interference.reserve_spill_slot(spans)?;
                    this.spills = this.spills.max(word + 1);
                    Value::Memory(I::STACK, 8 * word as i32)
                }
            };
        }
        Ok(this)
    }

    pub(crate) fn of(&self, variable: Variable) -> Value {
        self.locations[variable.0 as usize]
    }

    /// Whether `variable` is read where it would be loaded from, which is not off `stack`.
    pub(crate) fn is_memory_operand(&self, variable: Variable, stack: Register) -> bool {
        matches!(self.of(variable), Value::Memory(base, _) if base != stack)
    }

    pub(crate) fn register(&self, variable: Variable) -> Option<Register> {
        if let Value::Register(register) = self.of(variable) { Some(register) } else { None }
    }
}

/// The field of the context that a variable with these `spans` holds, if its only use is to be
/// compared by the step after its load.
fn find_memory_operand<I: InstructionSet>(
    routine: &Routine,
    mut spans: impl Iterator<Item = Range<usize>>,
) -> Option<Value> {
    let points = spans.next().filter(|points| points.len() == 2 && spans.next().is_none())?;
    match *routine.steps[points.start / 2..].first_chunk()? {
        [
            Step::Load {
                to,
                from: Address { base: Operand::Context, index: None, offset, .. },
                width: Width::U64,
            },
            Step::Guard { condition, .. },
        ] if points.start % 2 == 1 && condition.right == to.into() => {
            Some(Value::Memory(I::CONTEXT, offset))
        }
        _ => None,
    }
}

/// An estimate of how often each step runs.
fn estimate_weights(routine: &Routine) -> Result<Vec<u32>, NoMemory> {
    let mut weights = filled(0, routine.steps.len())?;
    let mut is_open = filled(false, routine.labels as usize)?;
    let mut depth = 0;
    for (step, weight) in routine.steps.iter().zip(&mut weights).rev() {
        match *step {
            Step::BackEdge { to, .. } if !is_open[to.0 as usize] => {
                is_open[to.0 as usize] = true;
                depth += 1;
            }
            Step::Label(label) if is_open[label.0 as usize] => depth -= 1,
            _ => {}
        }
        *weight = 1 << (LOOP_WEIGHT * depth.min(MAX_LOOP_DEPTH));
    }
    for (weight, is_slow) in weights.iter_mut().zip(routine.mark_slow_steps()) {
        *weight <<= if is_slow { 0 } else { FAST_PATH_WEIGHT };
    }
    Ok(weights)
}

fn collect_hints(
    routine: &Routine,
    liveness: &Liveness,
    argument_registers: &[Register],
) -> Result<Vec<Hint>, NoMemory> {
    let mut hints = filled(Hint::default(), routine.variables.len())?;
    for (parameter, &register) in routine.parameters.iter().zip(argument_registers) {
        hints[parameter.0 as usize].register = Some(register);
    }
    let weights = estimate_weights(routine)?;
    for &(index, variable) in &liveness.across_calls {
        let is_runtime = !matches!(routine.steps[index as usize], Step::Call { .. });
        hints[variable.0 as usize].call_weights[usize::from(is_runtime)] +=
            u64::from(weights[index as usize]);
    }
    for (index, step) in routine.steps.iter().enumerate().rev() {
        if liveness.is_dead[index] {
            continue;
        }
        let (Operands { writes, reads, .. }, weight) =
            (Operands::of(step), u64::from(weights[index]));
        for mentioned in [writes, reads[0], reads[1], reads[2]].iter().flatten() {
            // A comparison reads a spilled length at no extra cost.
            let is_len =
                matches!(*step, Step::BoundsCheck { len, .. } if len == (*mentioned).into());
            hints[mentioned.0 as usize].weight += if is_len { weight / 4 } else { weight };
        }
        if let Step::Call { arguments, .. } = step {
            for (&argument, &register) in arguments.iter().zip(argument_registers) {
                if let Some(argument) = variable(argument) {
                    let hint = &mut hints[argument.0 as usize];
                    hint.weight += weight;
                    hint.register.get_or_insert(register);
                }
            }
        }
        let source_count = match step {
            Step::Load { .. } | Step::Test { .. } | Step::Helper { .. } => 0,
            Step::Binary { op: Binary::FloatAdd | Binary::FloatMul, .. } => 2,
            _ => 1,
        };
        for &source in reads[..source_count].iter().flatten() {
            if let Some(result) = writes.filter(|&it| it != source) {
                let is_move = matches!(step, Step::Move { .. });
                hints[result.0 as usize].add_move_partner(source, is_move);
                hints[source.0 as usize].add_move_partner(result, is_move);
            }
        }
    }
    Ok(hints)
}

impl Hint {
    fn add_move_partner(&mut self, partner: Variable, is_preferred: bool) {
        if is_preferred {
            self.partners = [Some(partner), self.partners[0], self.partners[1]];
        } else if let Some(empty_entry) = self.partners.iter_mut().find(|it| it.is_none()) {
            *empty_entry = Some(partner);
        }
    }
}

/// For each point, a bit for each occupied location.
///
/// A page has 32 locations. The first two are the classes of registers, and the rest are the stack.
struct Interference {
    pages: Vec<Vec<u32>>,
    points: usize,
}

impl Interference {
    /// The locations of `page` that are occupied anywhere in `spans`.
    #[inline]
    fn find_occupied(
        &mut self,
        page: usize,
        spans: impl Iterator<Item = Range<usize>>,
    ) -> Result<u32, NoMemory> {
        while self.pages.len() <= page {
            push(&mut self.pages, filled(0, self.points)?)?;
        }
        let page = &self.pages[page];
        Ok(spans
            .fold(0, |occupied, points| page[points].iter().fold(occupied, |all, bits| all | bits)))
    }

    #[inline]
    fn reserve(&mut self, page: usize, location: u32, spans: impl Iterator<Item = Range<usize>>) {
        let page = &mut self.pages[page];
        spans.for_each(|points| page[points].iter_mut().for_each(|bits| *bits |= 1 << location));
    }

    /// Reserves the lowest spill slot that is free for all of `spans`.
    fn reserve_spill_slot(
        &mut self,
        spans: impl Iterator<Item = Range<usize>> + Clone,
    ) -> Result<u32, Error> {
        for number in 0..MAX_SPILLS / u32::BITS {
            let page = 2 + number as usize;
            let location = self.find_occupied(page, spans.clone())?.trailing_ones();
            if location < u32::BITS {
                self.reserve(page, location, spans);
                return Ok(number * u32::BITS + location);
            }
        }
        Err(Error::TooManySpills)
    }
}
