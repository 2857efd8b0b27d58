//! Linear-scan allocation of slots, with each window on top of all that is in use when it opens.

use std::ops::Range;

use hakmem_core::bytecode::Op;

use super::lifetimes::{Lifetimes, Time, enumerate_nodes, position};
use super::set::SlotSet;
use crate::ir::table::{Reset, Table};
use crate::ir::{Arg, Bank, Code, Instr, Node, Reg, Role, WindowId};

/// How many free slots a result may leave below it by staying in its window. With no bound, a long
/// run of calls that feed one another would exceed the frame limit.
const MAX_FREE_BELOW_RESULT: usize = 16;

#[derive(Default)]
pub struct Assignment {
    pub slots: Table<Reg, u32>,
    /// The first slot of each window, by bank.
    pub windows: Table<WindowId, [u32; 2]>,
    pub frame: [u32; 2],
    /// Whether a register's slot is its window's, to take and to release.
    in_window: Table<Reg, bool>,
}

/// The slots of one bank.
struct Pool {
    /// Every slot from here up is free, and the one below is not.
    top: u32,
    free_slots: SlotSet,
    size: u32,
}

impl Pool {
    fn is_free(&self, slot: u32) -> bool {
        slot >= self.top || self.free_slots.contains(slot)
    }

    fn lowest_free(&self) -> u32 {
        self.free_slots.first().unwrap_or(self.top)
    }

    fn take(&mut self, slot: u32) {
        if slot < self.top {
            self.free_slots.remove(slot);
        } else {
            (self.top..slot).for_each(|hole| self.free_slots.insert(hole));
            self.top = slot + 1;
            self.size = self.size.max(self.top);
        }
    }

    fn release(&mut self, slot: u32) {
        self.free_slots.insert(slot);
        while self.top > 0 && self.free_slots.remove(self.top - 1) {
            self.top -= 1;
        }
    }
}

/// How far above the base of its window the first result of `call` in `bank` arrives.
fn get_first_result_offset(call: &Instr, bank: Bank) -> u32 {
    // `ReturnMany` leaves its values in the callee's frame, above the return address.
    let is_many = matches!(call.args[0], Arg::Results(..)) && call.op != Op::CallHost;
    u32::from(is_many && bank == Bank::Scalar)
}

/// Each result of `call`, which has a window in each bank, and the slot in which it arrives.
pub fn locate_results<'c>(
    code: &'c Code,
    call: &Instr,
    windows: &Table<WindowId, [u32; 2]>,
) -> impl Iterator<Item = (Reg, u32)> + use<'c> {
    let bases = windows[call.window().expect("a call has a window")];
    let mut next =
        Bank::BOTH.map(|bank| bases[bank as usize] + get_first_result_offset(call, bank));
    call.results().map(move |result| (result, code[result].bank.next_number(&mut next)))
}

struct OpenWindow {
    index: WindowId,
    /// Its slots, and those that it borrowed from the window around it, by bank.
    slots: [Range<u32>; 2],
    borrowed: [Range<u32>; 2],
}

struct LinearScan<'a> {
    code: &'a Code,
    lifetimes: &'a Lifetimes,
    pools: [Pool; 2],
    slots: &'a mut Table<Reg, u32>,
    windows: &'a mut Table<WindowId, [u32; 2]>,
    in_window: &'a mut Table<Reg, bool>,
    open: Vec<OpenWindow>,
}

impl Assignment {
    /// The first `reserved` slots are globals.
    pub fn allocate(&mut self, code: &Code, lifetimes: &Lifetimes, reserved: [u32; 2]) {
        let Self { slots, windows, frame, in_window } = self;
        in_window.reset(code.registers.len(), false);
        slots.reset(code.registers.len(), 0);
        windows.reset(code.windows.len(), [0; 2]);
        let pools = reserved.map(|top| Pool { top, size: top, free_slots: SlotSet::above(top) });
        let mut allocator =
            LinearScan { code, lifetimes, pools, slots, windows, in_window, open: Vec::new() };
        allocator.assign_fixed_slots();
        enumerate_nodes(code).for_each(|(now, node)| allocator.visit(now, node));
        *frame = allocator.pools.each_ref().map(|pool| pool.size);
    }
}

impl LinearScan<'_> {
    fn visit(&mut self, now: Time, node: &Node) {
        let Lifetimes { of, starts, ends, .. } = self.lifetimes;
        let instr = node.instr();
        // A result may take the slot of an operand that ends here, so those go first.
        ends.at(now).filter(|&reg| of[reg].start < now).for_each(|reg| self.release(reg));
        let call = instr.filter(|instr| instr.window().is_some() && instr.op != Op::ReturnMany);
        if call.is_some() {
            self.close_window();
        }
        match call.filter(|call| matches!(call.args[1], Arg::Window(_))) {
            // In ascending order, so that no result takes a slot in which a later one arrives.
            Some(call) => {
                for (result, arrival) in locate_results(self.code, call, self.windows) {
                    if of[result].start == now {
                        self.assign_result_slot(result, arrival);
                    }
                }
            }
            None => {
                let copied = instr.and_then(Instr::get_move_source).map(|from| self.slots[from]);
                starts.at(now).for_each(|reg| self.assign_slot(reg, copied));
            }
        }
        starts.at(now).filter(|&reg| of[reg].end == now).for_each(|reg| self.release(reg));
        if let Node::OpenWindow(window) = *node {
            self.open_window(window);
        }
    }

    fn pool(&mut self, reg: Reg) -> &mut Pool {
        &mut self.pools[self.code[reg].bank as usize]
    }

    fn assign_fixed_slots(&mut self) {
        for (reg, register) in &self.code.registers {
            let (Role::Parameter(slot) | Role::Global { slot, .. }) = register.role else {
                continue;
            };
            self.slots[reg] = slot;
            let is_used = self.lifetimes.of[reg].is_some();
            let pool = self.pool(reg);
            pool.size = pool.size.max(slot + 1);
            if is_used {
                pool.take(slot);
            }
        }
    }

    /// Gives the result of a call a slot: if it can, the one in which it arrives.
    fn assign_result_slot(&mut self, result: Reg, arrival: u32) {
        let pool = self.pool(result);
        let free_count = pool.free_slots.len() + arrival.saturating_sub(pool.top) as usize;
        self.assign_slot(result, (free_count <= MAX_FREE_BELOW_RESULT).then_some(arrival));
    }

    /// Gives `reg` a slot: if it can, one that saves a move, such as `hint`.
    fn assign_slot(&mut self, reg: Reg, hint: Option<u32>) {
        if self.in_window[reg] {
            return;
        }
        let returned_in = match self.code[reg].role {
            Role::ReturnValue(slot) => Some(slot),
            _ => None,
        };
        let pool = self.pool(reg);
        let free_hint = returned_in.into_iter().chain(hint).find(|&slot| pool.is_free(slot));
        let slot = free_hint.unwrap_or_else(|| pool.lowest_free());
        pool.take(slot);
        self.slots[reg] = slot;
    }

    fn release(&mut self, reg: Reg) {
        if !self.in_window[reg] {
            let slot = self.slots[reg];
            self.pool(reg).release(slot);
        }
    }

    fn open_window(&mut self, index: WindowId) {
        let Some(end) = self.lifetimes.window_ends[index] else { return };
        let call = self.code.nodes[position(end)].instr().expect("a window ends at an instruction");
        let result = call.result().filter(|_| call.args[1] == Arg::Window(index));
        let mut window = OpenWindow { index, slots: [0..0, 0..0], borrowed: [0..0, 0..0] };
        for bank in Bank::BOTH {
            let b = bank as usize;
            let members = self.code.windows[index].members(bank);
            let result = result.filter(|&reg| self.code[reg].bank == bank);
            let borrowed = result.and_then(|reg| self.find_borrowable_slots(reg, end));
            let pool = &mut self.pools[b];
            let base = borrowed.as_ref().map_or(pool.top, |slots| slots.start);
            window.borrowed[b] = borrowed.unwrap_or(0..0);
            window.borrowed[b].clone().for_each(|slot| pool.release(slot));

            let first = base + u32::from(call.op == Op::Call && bank == Bank::Scalar);
            let result_count = match call.args[0] {
                Arg::Results(..) => {
                    let count = call.results().filter(|&reg| self.code[reg].bank == bank).count();
                    get_first_result_offset(call, bank) + count as u32
                }
                _ => result.is_some().into(),
            };
            let past = (first + members.len() as u32).max(base + result_count);
            (base..past).for_each(|slot| pool.take(slot));
            (self.windows[index][b], window.slots[b]) = (base, base..past);
            for (member, slot) in members.map(Reg).zip(first..) {
                (self.slots[member], self.in_window[member]) = (slot, true);
            }
        }
        self.open.push(window);
    }

    /// If `result` is an argument in the enclosing window, its slot and those above it. A window
    /// that starts there, and closes at `end`, leaves its result just where it is needed.
    fn find_borrowable_slots(&self, result: Reg, end: Time) -> Option<Range<u32>> {
        let (outer, bank) = (self.open.last()?, self.code[result].bank as usize);
        let members = self.code.windows[outer.index].members(self.code[result].bank);
        let is_unborn = |member| self.lifetimes.of[Reg(member)].start > end;
        let is_on_top = self.pools[bank].top == outer.slots[bank].end;
        (is_on_top && members.contains(&result.0) && (result.0 + 1..members.end).all(is_unborn))
            .then(|| self.slots[result]..outer.slots[bank].end)
    }

    fn close_window(&mut self) {
        let window = self.open.pop().expect("windows nest");
        for ((pool, slots), borrowed) in
            self.pools.iter_mut().zip(window.slots).zip(window.borrowed)
        {
            slots.for_each(|slot| pool.release(slot));
            borrowed.for_each(|slot| pool.take(slot));
        }
    }
}
