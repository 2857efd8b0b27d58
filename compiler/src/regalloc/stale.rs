//! Clears reference slots whose values are dead, so that they do not keep objects alive.
//!
//! Clearing each one as it dies would slow every loop. A stale slot matters only before a large
//! allocation, so it is cleared there, unless it has been reused by then.

use hakmem_core::bytecode::Op;

use super::allocate::{Assignment, locate_results};
use super::lifetimes::{ENTRY, Lifetimes, Time, enumerate_nodes, position};
use super::set::SlotSet;
use crate::ir::table::{Reset, Table};
use crate::ir::{Arg, Bank, Code, Instr, Label, Node, Reg, Role, Site};

/// The most slots whose clearing is repeated on each path of a branch. It keeps the code linear.
const MAX_REPEATED_CLEARS: usize = 16;

/// How much memory an instruction may allocate.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum AllocationSize {
    None,
    Small,
    Large,
}

fn estimate_allocation(instr: &Instr, may_allocate: &[bool]) -> AllocationSize {
    use Op::*;
    match (instr.op, instr.args[2]) {
        (Call, Arg::Imm(callee)) if may_allocate[callee as usize] => AllocationSize::Large,
        (CallIndirect, _) => AllocationSize::Large,
        (
            Fill | FillPacked | FillRef | Split | Replace | Join | Keys | Values | ToBytes | ToStr,
            _,
        ) => AllocationSize::Large,
        (Reserve | Extend | ToLowercase | ToUppercase, _) => AllocationSize::Large,
        (Push | PushByte | PushPacked | PushRef | TextEnd | TextAppend, _) => AllocationSize::Small,
        (IntMapSet | IntMapSetRef | StrMapSet | StrMapSetRef, _) => AllocationSize::Small,
        (Call | Trim, _) => AllocationSize::None,
        _ if instr.properties().may_allocate => AllocationSize::Small,
        _ => AllocationSize::None,
    }
}

pub fn is_return(instr: &Instr) -> bool {
    instr.op.is_return()
}

/// The frame's reference slots.
#[derive(Clone, Copy)]
pub struct RefSlots<'a> {
    pub code: &'a Code,
    pub assignment: &'a Assignment,
}

impl RefSlots<'_> {
    /// The slot of a reference that the frame holds for itself.
    #[inline]
    fn of(self, reg: Reg) -> Option<u32> {
        let register = self.code[reg];
        let is_own = register.bank == Bank::Ref && !matches!(register.role, Role::Global { .. });
        is_own.then(|| self.assignment.slots[reg])
    }

    /// Visits the slots that `instr` may leave an object in.
    #[inline]
    fn for_each_written(self, instr: &Instr, mut visit: impl FnMut(u32)) {
        if let Arg::Window(_) = instr.args[1] {
            for (result, arrival) in locate_results(self.code, instr, &self.assignment.windows) {
                if self.code[result].bank == Bank::Ref {
                    self.of(result).into_iter().chain([arrival]).for_each(&mut visit);
                }
            }
        } else if let Some(result) = instr.result()
            && self.code[result].bank == Bank::Ref
            && !matches!(instr.op, Op::LoadNone | Op::LoadStr | Op::LoadData)
        {
            self.of(result).into_iter().for_each(visit);
        }
    }

    /// Adds, for each return in order, how many slots to clear: all that may be filled by then.
    pub fn count_at_returns(self, counts: &mut Vec<u32>) {
        let (mut count, mut counted_to) = (0, 0);
        for (at, node) in self.code.nodes.iter().enumerate() {
            if at >= counted_to {
                let is_loop = matches!(node, Node::EnterLoop);
                let ahead =
                    if is_loop { self.code.loop_at(at) } else { std::slice::from_ref(node) };
                for instr in ahead.iter().filter_map(Node::instr) {
                    self.for_each_written(instr, |slot| count = count.max(slot + 1));
                }
                counted_to = at + ahead.len();
            }
            if node.instr().is_some_and(is_return) {
                counts.push(count);
            }
        }
    }
}

/// What a scan knows of the reference slots.
#[derive(Default)]
pub struct Stale {
    /// The instructions that clear slots, each with the position that it goes before.
    pub clears: Vec<(usize, Instr)>,
    /// How many live registers have each slot. A window that borrows from another makes it two.
    users: Vec<u32>,
    stale: SlotSet,
    /// When slots stopped being stale. A jump past that position makes them stale again.
    cleared_slots: Vec<(Time, u32)>,
    /// The most that each register may keep alive.
    retained_sizes: Table<Reg, AllocationSize>,
    first_jumps: Table<Label, Time>,
    /// The site of the last instruction, and how many loops are around it.
    site: Site,
    depth: u32,
    /// When the current basic block began, and the slots whose values began in it too.
    block_start: Time,
    block_slots: Vec<u32>,
}

impl Stale {
    /// Finds the [`clears`](Self::clears). The first `reserved` slots are globals.
    pub fn find(
        &mut self,
        slots: RefSlots,
        reserved: u32,
        lifetimes: &Lifetimes,
        may_allocate: &[bool],
    ) {
        let code = slots.code;
        self.users.reset(slots.assignment.frame[Bank::Ref as usize] as usize, 0);
        self.retained_sizes.reset(code.registers.len(), AllocationSize::None);
        self.first_jumps.reset(code.labels, Time::MAX);
        self.cleared_slots.clear();
        self.block_slots.clear();
        (self.stale, self.block_start) = (SlotSet::above(reserved), ENTRY + 1);
        self.site = code.instrs().next().map_or(Site::default(), |instr| instr.site);
        for parameter in lifetimes.starts.at(ENTRY) {
            // A parameter may be anything.
            self.retained_sizes[parameter] = AllocationSize::Small;
            slots.of(parameter).into_iter().for_each(|slot| self.users[slot as usize] += 1);
        }

        for (now, node) in enumerate_nodes(code) {
            self.visit_node(slots, now, node, may_allocate);
            for slot in lifetimes.starts.at(now).filter_map(|reg| slots.of(reg)) {
                self.users[slot as usize] += 1;
                self.cleared_slots.extend(self.stale.remove(slot).then_some((now, slot)));
            }
            if let Node::Instr(instr) = node {
                slots.for_each_written(instr, |slot| self.mark(slot));
            }
            let falls_through = node.instr().is_some_and(|instr| instr.target().is_none());
            for reg in lifetimes.ends.at(now) {
                let Some(slot) = slots.of(reg) else { continue };
                self.release(slot, self.retained_sizes[reg], now, falls_through);
                self.block_slots
                    .extend((lifetimes.of[reg].start > self.block_start).then_some(slot));
            }
            if node.instr().is_some_and(is_return) {
                // The code after a return is not reached from it.
                self.block_slots.drain(..).for_each(|slot| _ = self.stale.remove(slot));
            } else if !falls_through && !matches!(node, Node::OpenWindow(_)) {
                self.block_start = now;
                self.block_slots.clear();
            }
        }
    }

    /// What happens before a node's registers start and end.
    #[inline]
    fn visit_node(&mut self, slots: RefSlots, now: Time, node: &Node, may_allocate: &[bool]) {
        match node {
            Node::Instr(instr) => {
                self.site = instr.site;
                let allocation = estimate_allocation(instr, may_allocate);
                if allocation == AllocationSize::Large || instr.op == Op::Halt {
                    self.clear_all(now);
                }
                let grows = matches!(instr.op, Op::NewArray | Op::NewMap);
                let retained_size = if grows {
                    AllocationSize::Large
                } else {
                    allocation.max(AllocationSize::Small)
                };
                let mut holds_object = false;
                slots.for_each_written(instr, |_| holds_object = true);
                for result in instr.results().filter(|_| holds_object) {
                    self.retained_sizes[result] = self.retained_sizes[result].max(retained_size);
                }
                if let Some(label) = instr.target() {
                    self.first_jumps[label] = self.first_jumps[label].min(now);
                }
            }
            &Node::Label(label) => {
                let first_jump = self.first_jumps[label];
                while let Some((_, slot)) =
                    self.cleared_slots.pop_if(|&mut (at, _)| at > first_jump)
                {
                    self.mark(slot);
                }
            }
            Node::EnterLoop => {
                self.depth += 1;
                let body = slots.code.loop_at(position(now)).iter().filter_map(Node::instr);
                if body
                    .clone()
                    .any(|instr| estimate_allocation(instr, may_allocate) > AllocationSize::None)
                {
                    // What the first iteration is sure to overwrite can wait for that.
                    for certain in body.clone().take_while(|instr| instr.target().is_none()) {
                        slots.for_each_written(certain, |slot| _ = self.stale.remove(slot));
                    }
                    self.clear_all(now);
                }
                // On every iteration but the first, the iteration before has left these.
                body.for_each(|instr| slots.for_each_written(instr, |slot| self.mark(slot)));
            }
            Node::LeaveLoop => self.depth -= 1,
            Node::OpenWindow(_) | Node::Removed => {}
        }
    }

    /// A register that had `slot` ends at a node, which always `falls_through` to the next or may
    /// not.
    fn release(
        &mut self,
        slot: u32,
        retained_sizes: AllocationSize,
        now: Time,
        falls_through: bool,
    ) {
        self.users[slot as usize] -= 1;
        match retained_sizes {
            AllocationSize::None => {}
            // A loop might not pass this way again, and might allocate in small increments.
            AllocationSize::Large
                if self.depth > 0 && falls_through && self.users[slot as usize] == 0 =>
            {
                self.clear(slot, now + 1);
                self.cleared_slots.push((now, slot));
            }
            _ => self.mark(slot),
        }
    }

    fn mark(&mut self, slot: u32) {
        if self.users[slot as usize] == 0 {
            self.stale.insert(slot);
        }
    }

    fn clear(&mut self, slot: u32, before: Time) {
        let instr = Instr::pure(Op::LoadNone, &[Reg(slot).into()], self.site);
        self.clears.push((position(before), instr));
    }

    fn clear_all(&mut self, before: Time) {
        let most_cleaned = self.cleared_slots.len() + MAX_REPEATED_CLEARS;
        while let Some(slot) = self.stale.pop_first() {
            self.cleared_slots
                .extend((self.cleared_slots.len() < most_cleaned).then_some((before, slot)));
            self.clear(slot, before);
        }
    }
}
