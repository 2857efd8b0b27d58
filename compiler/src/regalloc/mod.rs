//! Gives each register a slot of the frame.
//!
//! Afterwards a [`Reg`] is the number of a slot, in the bank that its operand implies, and the
//! code holds only instructions, labels and tombstones.

mod allocate;
mod dead_stores;
mod lifetimes;
mod parallel_move;
mod set;
mod stale;

use std::mem::take;

use hakmem_core::bytecode::{Function, Op};

use crate::ir::table::Table;
use crate::ir::{Arg, Bank, Code, Instr, Label, Node, Reg, Role};
use allocate::{Assignment, locate_results};
use dead_stores::remove_dead_stores;
use lifetimes::Lifetimes;
use parallel_move::move_to_first_slots;
use stale::{RefSlots, Stale};

/// The tables of the passes, which are allocated once for all of a program's functions.
#[derive(Default)]
pub struct Allocator {
    lifetimes: Lifetimes,
    assignment: Assignment,
    stale: Stale,
    return_counts: Vec<u32>,
    label_positions: Table<Label, usize>,
}

impl Allocator {
    /// Returns how many slots the frame has in each bank. The first `reserved` are globals.
    pub fn assign(
        &mut self,
        code: &mut Code,
        reserved: [u32; 2],
        may_allocate: &[bool],
    ) -> [u32; 2] {
        const REFS: usize = Bank::Ref as usize;
        self.lifetimes.compute(code);
        if code.labels > 1 && remove_dead_stores(code, &self.lifetimes, &mut self.label_positions) {
            self.lifetimes.compute(code);
        }
        self.assignment.allocate(code, &self.lifetimes, reserved);
        if self.assignment.frame[REFS] > reserved[REFS] {
            let slots = RefSlots { code, assignment: &self.assignment };
            self.stale.find(slots, reserved[REFS], &self.lifetimes, may_allocate);
            slots.count_at_returns(&mut self.return_counts);
        }
        self.rewrite(code);
        self.assignment.frame
    }

    fn rewrite(&mut self, code: &mut Code) {
        let mut return_counts = self.return_counts.drain(..);
        let (mut return_moves, mut return_constants) = (Vec::new(), Vec::new());
        let spare_slots = self.assignment.frame;
        let is_self_move =
            |instr: &Instr| instr.get_move_source().is_some() && instr.args[0] == instr.args[1];
        let (mut nodes, mut insertions) = (take(&mut code.nodes), take(&mut code.insertions));
        for (at, node) in nodes.iter_mut().enumerate() {
            let Assignment { slots, windows, frame, .. } = &mut self.assignment;
            let instr = match node {
                Node::Instr(instr) => instr,
                Node::Label(_) => continue,
                _ => {
                    *node = Node::Removed;
                    continue;
                }
            };
            let site = instr.site;
            let build_move = |bank, to, from| Instr::copy(bank, Reg(to), Reg(from), site);
            match instr.args {
                // It is loaded after the other values have moved, and so needs no move itself.
                [Arg::Reg(reg), ..]
                    if matches!(instr.op, Op::LoadConstant | Op::LoadNone)
                        && let Role::ReturnValue(slot) = code[reg].role =>
                {
                    instr.args[0] = Reg(slot).into();
                    return_constants.push((reg, *instr));
                    (slots[reg], *node) = (slot, Node::Removed);
                    continue;
                }
                [_, Arg::Window(window), _] => {
                    for (result, arrival) in locate_results(code, instr, windows) {
                        if slots[result] != arrival {
                            let fetch = build_move(code[result].bank, slots[result], arrival);
                            insertions.before(at + 1, Node::Instr(fetch));
                        }
                    }
                    [instr.args[0], instr.args[1]] = windows[window].map(|base| Reg(base).into());
                    continue;
                }
                [.., Arg::Window(window)] if instr.op == Op::ReturnMany => {
                    let values = code.windows[window];
                    let [scalar_count, ref_count] = values.counts;
                    let mut clear_count = return_counts.next().unwrap_or(0).max(ref_count);
                    for bank in Bank::BOTH {
                        let mut sources =
                            Vec::from_iter(values.members(bank).map(|it| slots[Reg(it)]));
                        move_to_first_slots(
                            &mut sources,
                            spare_slots[bank as usize],
                            |to, from| {
                                frame[bank as usize] = frame[bank as usize].max(to + 1);
                                clear_count = clear_count.max(bank.pick(0, to + 1));
                                return_moves.push((at, build_move(bank, to, from)));
                            },
                        );
                    }
                    let constants = return_constants
                        .extract_if(.., |(reg, _)| values.iter().any(|it| it == *reg));
                    return_moves.extend(constants.map(|(_, load)| (at, load)));
                    // The verifier bounds a return's reference slots by the function's length.
                    for _ in Function::most_cleared(0)..ref_count {
                        return_moves.push((at, build_move(Bank::Ref, 0, 0)));
                    }
                    instr.args = [scalar_count, clear_count, ref_count].map(Arg::index);
                    continue;
                }
                _ => {}
            }
            for arg in &mut instr.args {
                match *arg {
                    Arg::Reg(reg) => *arg = Reg(slots[reg]).into(),
                    Arg::Window(window) => {
                        *arg = Reg(windows[window][Bank::Scalar as usize]).into()
                    }
                    _ => {}
                }
            }
            if stale::is_return(instr) {
                instr.args[1] = Arg::index(return_counts.next().unwrap_or(0));
            } else if is_self_move(instr) {
                *node = Node::Removed;
            }
        }
        (code.nodes, code.insertions) = (nodes, insertions);
        // A clear follows a call's results out of its window, and precedes the moves of a return.
        for (at, instr) in self.stale.clears.drain(..).chain(return_moves) {
            code.insertions.before(at, Node::Instr(instr));
        }
        code.commit();
    }
}
