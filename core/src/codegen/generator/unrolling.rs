//! Unrolls short counted loops over arrays.
//!
//! At its header, such a loop tests whether a whole group of iterations stays within its limit, its
//! arrays and the fuel. If so, it runs copies of the body that share one masked index. Otherwise it
//! runs the original body once.

use crate::codegen::fallible::{AllocationStatus, NoMemory, collect};
use crate::codegen::ir::{
    Binary, Class, Comparison, Condition, Declaration, Label, Operand, Routine, Size, Step,
    Variable,
};
use crate::codegen::optimise::strip_mining::CountedLoop;
use crate::codegen::regalloc::flow::Operands;

/// The iterations in a group.
const GROUP_LEN: i32 = 4;

/// A longer body spends little of its time on the checks that a group shares.
const MAX_BODY_STEPS: usize = 16;

/// `routine` with its loops unrolled, or `None` if none qualifies. The interpreter may enter it at
/// the labels `entries`.
pub(super) fn unroll_loops(
    routine: &Routine,
    entries: &[Label],
) -> Result<Option<Routine>, NoMemory> {
    let steps = &routine.steps;
    let loops =
        (0..steps.len()).filter_map(|at| CountedLoop::match_at_increment(steps, entries, at));
    let loops = collect(loops.filter_map(|it| Some((find_only_check(steps, &it)?, it))))?;
    if loops.is_empty() {
        return Ok(None);
    }
    let (mut unrolled, mut loops) = (routine.clone_without_steps()?, loops.iter().peekable());
    let mut status = AllocationStatus::default();
    for (index, step) in steps.iter().enumerate() {
        if let Some((check, counted_loop)) = loops.next_if(|it| it.1.body.start == index) {
            emit_group(&mut unrolled, &mut status, steps, counted_loop, *check);
        }
        status.push(&mut unrolled.steps, step.try_clone()?);
    }
    status.check().map(|()| Some(unrolled))
}

/// A loop's bounds check of its counter.
#[derive(Clone, Copy)]
struct Check {
    size: Size,
    index: Variable,
    len: Operand,
}

/// The bounds check of a short, straight body that has no other exit, and that uses its counter only
/// as an index.
fn find_only_check(steps: &[Step], counted_loop: &CountedLoop) -> Option<Check> {
    let [(check_index, _)] = counted_loop.bounds[..] else { return None };
    let Step::BoundsCheck { size, to: index, len, .. } = steps[check_index] else { return None };
    let is_plain = |at: usize| {
        let Operands { mut reads, exit, .. } = Operands::of(&steps[at]);
        if let Step::Load { .. } | Step::Store { .. } = steps[at] {
            reads[1].take_if(|it| *it == index);
        }
        at == check_index
            || exit.is_none()
                && steps[at].target().is_none()
                && !matches!(steps[at], Step::Label(_))
                && !reads.contains(&Some(index))
                && !reads.contains(&Some(counted_loop.counter))
    };
    // The index has the wrong value after a group, so no later step may use it.
    let is_index_live = || {
        steps[counted_loop.body.end..]
            .iter()
            .any(|it| Operands::of(it).reads.contains(&Some(index)))
    };
    (counted_loop.body.len() <= MAX_BODY_STEPS
        && counted_loop.body.clone().all(is_plain)
        && !is_index_live())
    .then_some(Check { size, index, len })
}

fn emit_group(
    routine: &mut Routine,
    status: &mut AllocationStatus,
    steps: &[Step],
    counted_loop: &CountedLoop,
    Check { size, index, len }: Check,
) {
    let CountedLoop { counter, condition, cost, exit, ref body, .. } = *counted_loop;
    let [last, masked_last] = [(); 2]
        .map(|()| Variable(status.push(&mut routine.variables, Declaration { class: Class::Int })));
    let single = Label(routine.labels);
    routine.labels += 1;
    let mut emit = |step| _ = status.push(&mut routine.steps, step);

    let (left, right) = (counter.into(), i64::from(GROUP_LEN - 1).into());
    emit(Step::Binary { op: Binary::Add, size: condition.size, to: last, left, right });
    // The last iteration pays at the back edge, as usual.
    let cost = cost * (GROUP_LEN - 1) as u32;
    let is_below = |size, left, right| Condition {
        comparison: Comparison::Below,
        size,
        left,
        right,
        expected: true,
    };
    for required in [
        Condition { left: last.into(), ..condition },
        // So that `last` has not wrapped, in either size or signedness.
        is_below(size, counter.into(), i64::from(i32::MAX - GROUP_LEN).into()),
        is_below(size, last.into(), len),
        !is_below(Size::Bits64, Operand::Fuel, i64::from(cost).into()),
    ] {
        emit(Step::Branch { condition: !required, to: single });
    }
    // Neither takes its exit.
    emit(Step::BoundsCheck { size, to: masked_last, index: last.into(), len, exit });
    emit(Step::ConsumeFuel { cost, exit });

    for distance in (0..GROUP_LEN).rev() {
        for step in steps[body.clone()].iter().filter(|it| !matches!(it, Step::BoundsCheck { .. }))
        {
            let mut copy = step.clone();
            if let Step::Load { from: address, .. } | Step::Store { to: address, .. } = &mut copy
                && address.index == Some(index)
            {
                address.index = Some(masked_last);
                address.offset -= distance * i32::from(address.scale);
            }
            emit(copy);
        }
    }
    emit(Step::Move { to: counter, from: last.into() });
    // The increment, the test of the limit and the back edge.
    steps[body.end..][..3].iter().cloned().for_each(&mut emit);
    emit(Step::Label(single));
}
