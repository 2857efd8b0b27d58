//! Which scalar slots are live at each instruction, which hold floats, and which have a high
//! half of zero.

use crate::bytecode::Image;
use crate::bytecode::{
    Class, Effect, Function, Instruction, Location, Op, Operand, ScalarType, Section, Type,
    WindowKind, top_level_globals,
};
use crate::codegen::fallible::{NoMemory, filled};
use crate::codegen::ir;
use crate::codegen::scan::Extent;
use alloc::vec::Vec;
use core::ops::Range;

/// The longest function in which liveness is worked out as a whole.
const MAX_ANALYSED_LEN: u32 = 4096;

/// A set of the slots that are [`PromotedSlots`], one bit each.
pub(crate) type Slots = u128;

/// The most slots that are live at side exits, for each word of a routine. With more, only this many
/// slots are promoted, so that the size of the IR is linear in that of the bytecode.
const MAX_SAVES_PER_WORD: usize = 32;

/// The members of `set`, whose bit 0 stands for slot `first`.
pub(super) fn list_slots(first: u32, mut set: Slots) -> impl Iterator<Item = u32> {
    core::iter::from_fn(move || {
        let slot = (set != 0).then(|| first + set.trailing_zeros());
        set &= set.wrapping_sub(1);
        slot
    })
}

/// The scalar slots of a frame that are promoted to variables. The rest stay in memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct PromotedSlots {
    /// The slot that bit 0 of a set stands for.
    pub(super) first: u32,
    members: Slots,
}

impl PromotedSlots {
    fn new(slots: Range<u32>) -> Self {
        let all = Self { first: slots.start, members: Slots::MAX };
        Self { members: all.all_of(slots), ..all }
    }

    /// The lowest slots from `first` on, or the frame's highest if `extent` mentions those more often.
    /// Temporaries come last in a frame, and may be the busiest of hundreds of slots.
    fn select_busiest(image: Image<'_>, extent: &Extent, first: u32) -> Self {
        let end = extent.function.scalars;
        let [lowest, highest] =
            [first, end.saturating_sub(Slots::BITS).max(first)].map(|first| Self::new(first..end));
        let count_mentions = |promoted: Self| -> u32 {
            let instructions = image.instructions(extent.positions.clone());
            let points = instructions.map(|(_, it)| find_slot_effects(image, promoted, it));
            points.map(|point| (point.reads | point.writes).count_ones()).sum()
        };
        let prefers_highest =
            highest.first != first && count_mentions(highest) > count_mentions(lowest);
        if prefers_highest { highest } else { lowest }
    }

    /// How many slots there are from the first to the last.
    pub(super) fn get_span(self) -> usize {
        (Slots::BITS - self.members.leading_zeros()) as usize
    }

    pub(super) fn all(self) -> Slots {
        self.members
    }

    pub(super) fn all_of(self, slots: Range<u32>) -> Slots {
        let below = |slot: u32| !Slots::MAX.unbounded_shl(slot.saturating_sub(self.first));
        below(slots.end) & !below(slots.start) & self.members
    }

    pub(super) fn only(self, slot: u32) -> Slots {
        Slots::unbounded_shl(1, slot.wrapping_sub(self.first)) & self.members
    }

    pub(crate) fn each(self, set: Slots) -> impl Iterator<Item = u32> {
        list_slots(self.first, set)
    }
}

/// The register class of each promoted slot. A slot that is in neither set is an integer.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Classes {
    doubles: Slots,
    singles: Slots,
}

impl Classes {
    /// The class of the one slot in `only`.
    pub(super) fn get(self, only: Slots) -> ir::Class {
        match (self.doubles & only, self.singles & only) {
            (0, 0) => ir::Class::Int,
            (0, _) => ir::Class::Float32,
            _ => ir::Class::Float,
        }
    }

    pub(super) fn set(&mut self, slots: Slots, class: ir::Class) {
        self.doubles = self.doubles & !slots | if class == ir::Class::Float { slots } else { 0 };
        self.singles = self.singles & !slots | if class == ir::Class::Float32 { slots } else { 0 };
    }

    /// The slots whose class in `other` differs.
    pub(super) fn find_differences(self, other: Self) -> Slots {
        (self.doubles ^ other.doubles) | (self.singles ^ other.singles)
    }
}

/// The class in which `op` reads its scalar operands, unless it only copies them.
pub(super) fn get_input_class(op: Op) -> ir::Class {
    match op.scalar_type() {
        ScalarType::Float | ScalarType::ToInt => ir::Class::Float,
        ScalarType::F32 => ir::Class::Float32,
        ScalarType::FromInt if op == Op::F32ToF64 => ir::Class::Float32,
        ScalarType::Int | ScalarType::Any | ScalarType::FromInt => ir::Class::Int,
    }
}

/// What one instruction does to the promoted slots, and what is known just before it.
#[derive(Clone, Copy, Default)]
pub(super) struct Point {
    pub(super) reads: Slots,
    pub(super) writes: Slots,
    /// What a call leaves undefined.
    pub(super) clobbers: Slots,
    pub(super) live: Slots,
    /// The class of each live slot's next use. Only a zero-extended slot is a `Float32`.
    pub(super) classes: Classes,
    /// The slots whose high half is zero, unless the host has since written the global.
    zero_extended: Slots,
}

/// How many scalar slots a call of `function` fills.
pub(super) fn count_parameters(image: Image<'_>, function: Function) -> u32 {
    image.symbol(function.symbol).parameter_slots().0.min(function.scalars)
}

pub(super) struct Flow {
    pub(super) promoted: PromotedSlots,
    /// The promoted slots that are globals. They are live everywhere, as the host may read them.
    pub(super) globals: Slots,
    /// The slots that may be taken for live while they hold what a callee left in them, which
    /// differs between engines.
    pub(super) undefined: Slots,
    /// How many of the frame's reference slots are globals.
    pub(super) ref_global_count: u32,
    /// Whether all of the function was scanned.
    pub(super) is_whole: bool,
    first: u32,
    /// This and `points` are indexed by position, from `first`. `None` is within an instruction.
    code: Vec<Option<Instruction>>,
    points: Vec<Point>,
}

impl Flow {
    /// Compiled code needs about as many passes as its loops are deep.
    pub(super) const MAX_PASSES: usize = 24;

    pub(super) fn new(image: Image<'_>, extent: &Extent) -> Result<Self, NoMemory> {
        let Extent { index, function, ref positions } = *extent;
        let globals = if index == 0 { top_level_globals(image.globals().0) } else { 0 };
        let reaches_globals = |(_, it): (u32, Instruction)| {
            it.op.class() == Class::Call
                || matches!(
                    it.op.effect(),
                    Effect::Read(Location::Global) | Effect::Write(Location::Global)
                )
        };
        let first = match globals != 0 && image.instructions(positions.clone()).any(reaches_globals)
        {
            true => globals,
            false => globals.saturating_sub(Slots::BITS / 2),
        };
        let promoted = PromotedSlots::select_busiest(image, extent, first);
        let ref_global_count = if index == 0 { top_level_globals(image.globals().1) } else { 0 };

        let whole = Extent::whole(index, function).positions;
        let is_whole = function.len <= MAX_ANALYSED_LEN;
        let scanned = if is_whole { whole } else { positions.clone() };
        let (globals, first) = (promoted.all_of(0..globals), scanned.start);
        let mut code = filled(None, scanned.len())?;
        let mut points = filled(Point::default(), scanned.len())?;
        for (position, instruction) in image.instructions(scanned) {
            code[(position - first) as usize] = Some(instruction);
            points[(position - first) as usize] = find_slot_effects(image, promoted, instruction);
        }
        let mut flow = Self {
            promoted,
            globals,
            ref_global_count,
            undefined: 0,
            is_whole,
            first,
            code,
            points,
        };
        let has_converged = (0..Self::MAX_PASSES).any(|_| flow.propagate());
        if !has_converged {
            flow.points.iter_mut().for_each(|point| point.live = promoted.all());
        }
        if !has_converged || !is_whole {
            flow.undefined = flow.points.iter().fold(0, |all, point| all | point.clobbers);
        }
        // An indirect call is taken to read every slot above its window, written or not.
        for (instruction, point) in flow.code.iter().zip(&flow.points) {
            if instruction.is_some_and(|it| it.op == Op::CallIndirect) {
                flow.undefined |= point.clobbers;
            }
        }
        if is_whole {
            flow.find_zero_extended_slots(image);
        }
        for Point { classes, zero_extended, .. } in &mut flow.points {
            classes.singles &= *zero_extended & !classes.doubles;
        }
        flow.limit_promotion(positions.clone());
        Ok(flow)
    }

    /// Demotes the least used slots, if the exits at `positions` would save too many.
    fn limit_promotion(&mut self, positions: Range<u32>) {
        if self.promoted.get_span() <= MAX_SAVES_PER_WORD {
            return;
        }
        let (mut save_count, mut uses) = (0, core::array::from_fn::<_, 128, _>(|bit| (0, bit)));
        for (position, instruction) in self.list_instructions(positions.clone()) {
            let point = self.at(position);
            if !matches!(instruction.op.effect(), Effect::Pure | Effect::Checked)
                || instruction.op.class() != Class::Plain
            {
                save_count += point.live.count_ones() as usize;
            }
            list_slots(0, point.reads | point.writes).for_each(|bit| uses[bit as usize].0 += 1);
        }
        if save_count <= MAX_SAVES_PER_WORD * positions.len() {
            return;
        }
        uses.sort_unstable();
        let kept: Slots = uses.iter().rev().take(MAX_SAVES_PER_WORD).map(|it| 1 << it.1).sum();
        let sets = self
            .points
            .iter_mut()
            .flat_map(|it| [&mut it.reads, &mut it.writes, &mut it.clobbers, &mut it.live]);
        sets.chain([&mut self.promoted.members, &mut self.globals]).for_each(|set| *set &= kept);
    }

    pub(super) fn get_scanned_positions(&self) -> Range<u32> {
        self.first..self.first + self.code.len() as u32
    }

    /// The instruction at `position`, which is in the extent.
    pub(super) fn instruction(&self, position: u32) -> Instruction {
        self.code[(position - self.first) as usize].expect("an instruction starts at `position`")
    }

    /// Each instruction that starts in `positions`, which are in the extent, with its position.
    pub(super) fn list_instructions(
        &self,
        positions: Range<u32>,
    ) -> impl Iterator<Item = (u32, Instruction)> + Clone {
        positions.filter_map(|at| Some((at, self.code[(at - self.first) as usize]?)))
    }

    /// Whether the high half of `slot` is known to be zero at `position`.
    pub(super) fn is_zero_extended(&self, slot: u16, position: u32) -> bool {
        self.at(position).zero_extended & !self.globals & self.promoted.only(slot.into()) != 0
    }

    /// Outside the code that was scanned, everything is taken to be live.
    #[inline]
    pub(super) fn at(&self, position: u32) -> Point {
        let known = self.points.get(position.wrapping_sub(self.first) as usize).copied();
        known.unwrap_or_else(|| Point { live: self.promoted.all(), ..Point::default() })
    }

    /// Makes one pass backwards, and says whether it found nothing new.
    fn propagate(&mut self) -> bool {
        let mut has_converged = true;
        for (index, &instruction) in self.code.iter().enumerate().rev() {
            let Some(instruction @ Instruction { op, .. }) = instruction else { continue };
            let (mut live, mut classes) = (0, Classes::default());
            for successor in list_successors(self.first + index as u32, instruction) {
                let after = self.at(successor);
                live |= after.live;
                classes.doubles |= after.classes.doubles;
                classes.singles |= after.classes.singles;
            }
            let point = &mut self.points[index];
            let is_copy = (op.effect(), op.scalar_type()) == (Effect::Pure, ScalarType::Any);
            let input_class = if is_copy { classes.get(point.writes) } else { get_input_class(op) };
            let overwritten = point.writes | point.clobbers;
            let live = live & !overwritten | point.reads | self.globals;
            classes.set(overwritten, ir::Class::Int);
            match input_class {
                ir::Class::Int => {}
                ir::Class::Float => classes.doubles |= point.reads,
                ir::Class::Float32 => classes.singles |= point.reads,
            }
            has_converged &= (live, classes) == (point.live, point.classes);
            (point.live, point.classes) = (live, classes);
        }
        has_converged
    }

    /// A forward analysis of the whole function, which starts from the optimistic answer.
    fn find_zero_extended_slots(&mut self, image: Image<'_>) {
        self.points.iter_mut().skip(1).for_each(|point| point.zero_extended = Slots::MAX);
        if !(0..Self::MAX_PASSES).any(|_| self.propagate_zero_extension(image)) {
            self.points.iter_mut().for_each(|point| point.zero_extended = 0);
        }
    }

    /// Makes one pass forwards, and says whether no loop header has changed.
    fn propagate_zero_extension(&mut self, image: Image<'_>) -> bool {
        let mut has_converged = true;
        for (position, &instruction) in (self.first..).zip(&self.code) {
            let Some(instruction @ Instruction { op, a, b, .. }) = instruction else { continue };
            let is_result_zero_extended = match op {
                Op::Move => self.is_zero_extended(b, position),
                Op::LoadInt => instruction.bc() as i32 >= 0,
                Op::LoadConstant => {
                    let constant = image.record::<i64>(Section::Constants, instruction.bc());
                    constant.is_some_and(|it| it >> 32 == 0)
                }
                Op::Len | Op::GetByte | Op::AndImm | Op::ExtendU32 => true,
                // These write their counter only if they jump.
                Op::LoopThroughI32 | Op::LoopThroughU32 => self.is_zero_extended(a, position),
                _ => op.is_narrow(0),
            };
            let point = self.at(position);
            let mut after = point.zero_extended & !(point.writes | point.clobbers);
            if op.class() == Class::Call || op.effect() == Effect::Write(Location::Global) {
                after &= !self.globals;
            }
            after |= if is_result_zero_extended { point.writes } else { 0 };
            for successor in list_successors(position, instruction) {
                if let Some(point) = self.points.get_mut((successor - self.first) as usize) {
                    has_converged &= successor > position || point.zero_extended & !after == 0;
                    point.zero_extended &= after;
                }
            }
        }
        has_converged
    }
}

pub(super) fn list_successors(
    position: u32,
    instruction: Instruction,
) -> impl Iterator<Item = u32> {
    let next =
        (instruction.op.class() != Class::Final).then_some(position + instruction.word_count());
    next.into_iter().chain(instruction.target(position))
}

fn find_slot_effects(image: Image<'_>, promoted: PromotedSlots, instruction: Instruction) -> Point {
    use Operand::*;
    let mut point = Point::default();
    let c = u32::from(instruction.c);
    for (role, slot) in instruction.op.operands().into_iter().zip(instruction.fields()) {
        let slot = u32::from(slot);
        let (reads, is_written) = match role {
            In => (slot..slot + 1, false),
            Out => (0..0, true),
            InOut => (slot..slot + 1, true),
            Pair => (slot..slot + 2, false),
            Count => (0..slot, false),
            Window => match instruction.op.window_kind() {
                Some(WindowKind::Function) => {
                    let callee = image.record(Section::Functions, c).unwrap_or_default();
                    point.clobbers = promoted.all_of(slot + 1..u32::MAX);
                    (slot + 1..slot + 1 + count_parameters(image, callee), true)
                }
                Some(WindowKind::Import) => {
                    let import =
                        image.symbol(image.record(Section::Imports, c).unwrap_or_default());
                    let window = slot..slot + import.parameter_slots().0;
                    if import.has_compound_result() {
                        point.writes |= promoted.all_of(window.clone());
                    }
                    (window, Type::is_scalar(import.result()))
                }
                // Any of the later slots may be an argument.
                Some(WindowKind::Indirect) => {
                    point.clobbers = promoted.all_of(slot + 1..u32::MAX);
                    (slot..u32::MAX, true)
                }
                Some(WindowKind::Struct) => (slot..slot + (c & 0xFF), false),
                None => unreachable!("the opcode table gives every window a kind"),
            },
            Unused | Ref | RefOut | RefInOut | RefWindow | RefCount | Signature | Signed
            | Unsigned | Bits | Bits32 | Data32 | Int32 | Constant32 | Divisor | Global32
            | RefGlobal32 | Literal32 | Field | Shape | Function | Import | Target | BackTarget
            | Target32 => {
                continue;
            }
        };
        point.reads |= promoted.all_of(reads);
        point.writes |= if is_written { promoted.only(slot) } else { 0 };
    }
    point
}
