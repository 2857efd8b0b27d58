//! Which registers a loop writes.

use crate::ir::table::{Reset, Table};
use crate::ir::{Code, Instr, Node, Reg};

/// Stands for a loop, and is greater than that of every loop that was entered before it.
#[derive(Clone, Copy, Default, PartialEq, PartialOrd)]
pub struct Stamp(u32);

/// For each register, the last loop entered that writes it. While a loop is open, all later stamps
/// are of loops inside it, so one comparison says whether it writes a register.
#[derive(Default)]
pub struct LoopWrites {
    stamps: Table<Reg, Stamp>,
    last: Stamp,
}

impl LoopWrites {
    pub fn start(&mut self, code: &Code) {
        self.last = Stamp::default();
        self.stamps.reset(code.registers.len(), self.last);
    }

    pub fn enter(&mut self, nodes: &[Node]) -> Stamp {
        self.last.0 += 1;
        self.stamps[Reg::HOST] = self.last;
        for instr in nodes.iter().filter_map(Node::instr) {
            instr.for_each_write(|reg| self.stamps[reg] = self.last);
        }
        self.last
    }

    /// Notes that the one write of `reg` has moved out to this loop, or out of them all.
    pub fn move_out(&mut self, reg: Reg, to: Option<Stamp>) {
        self.stamps[reg] = to.unwrap_or_default();
    }

    /// Whether every iteration of an open loop gives `instr` the same inputs.
    pub fn is_invariant(&self, code: &Code, instr: &Instr, open: Stamp) -> bool {
        !code.any_input(instr, |reg| self.stamps[reg] >= open)
    }
}
