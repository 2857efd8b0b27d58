//! The code of one function: a list of nodes, with its registers, windows and labels.

use std::ops::Index;

use super::instr::{Arg, Effect, Instr, Label, WindowId};
use super::register::{Bank, Reg, Register, Role};
use super::slots::Slots;
use super::table::{Reset, Table};

/// A tag of its own is quicker to test than one packed into an instruction.
#[derive(Clone, Copy, Debug)]
#[repr(u8)]
pub enum Node {
    Instr(Instr),
    Label(Label),
    /// What is put just before this runs only if the loop's first instruction will.
    EnterLoop,
    LeaveLoop,
    /// The arguments of this window are computed from here on.
    OpenWindow(WindowId),
    /// A tombstone, until [`Code::compact`] or jump simplification deletes it.
    Removed,
}

impl Node {
    #[inline]
    pub fn instr(&self) -> Option<&Instr> {
        if let Self::Instr(instr) = self { Some(instr) } else { None }
    }
}

/// Nodes that are to join the code, each before the node at some position.
#[derive(Default)]
pub struct Insertions(Vec<(usize, Node)>);

impl Insertions {
    /// Those for one position keep their order.
    pub fn before(&mut self, at: usize, node: Node) {
        self.0.push((at, node));
    }

    /// Returns whether there were any.
    pub fn apply(&mut self, nodes: &mut Vec<Node>) -> bool {
        if self.0.is_empty() {
            return false;
        }
        self.0.sort_by_key(|&(at, _)| at);
        let mut unmoved = nodes.len();
        nodes.resize(unmoved + self.0.len(), Node::Removed);
        while let Some((at, node)) = self.0.pop() {
            let earlier = self.0.len();
            if at < unmoved {
                nodes.copy_within(at..unmoved, at + earlier + 1);
            }
            (nodes[at + earlier], unmoved) = (node, at);
        }
        true
    }
}

#[derive(Default)]
pub struct Code {
    pub nodes: Vec<Node>,
    pub registers: Table<Reg, Register>,
    /// The registers that an instruction needs in adjacent slots.
    pub windows: Table<WindowId, Slots>,
    pub labels: usize,
    pub has_loops: bool,
    pub insertions: Insertions,
}

impl Index<Reg> for Code {
    type Output = Register;

    #[inline]
    fn index(&self, reg: Reg) -> &Register {
        &self.registers[reg]
    }
}

impl Code {
    /// Resets the code for the next function, keeping its capacity.
    pub fn clear(&mut self) {
        self.nodes.clear();
        self.registers.reset(2, Register { bank: Bank::Scalar, role: Role::Epoch });
        self.windows.clear();
        (self.labels, self.has_loops) = (0, false);
    }

    #[inline]
    pub fn register(&mut self, bank: Bank, role: Role) -> Reg {
        self.registers.push(Register { bank, role })
    }

    pub fn label(&mut self) -> Label {
        self.labels += 1;
        Label(self.labels as u32 - 1)
    }

    /// Adds `counts` registers to each bank. `get_role` gets the bank and the number of each.
    #[inline]
    pub fn add_slots(
        &mut self,
        counts: [u32; 2],
        mut get_role: impl FnMut(Bank, u32) -> Role,
    ) -> Slots {
        let slots = Slots::new(Reg(self.registers.len() as u32), counts);
        for bank in Bank::BOTH {
            for number in 0..counts[bank as usize] {
                self.register(bank, get_role(bank, number));
            }
        }
        slots
    }

    /// Opens a window for so many values of each bank.
    pub fn open_window(&mut self, counts: [u32; 2]) -> (Arg, Slots) {
        let window = self.add_slots(counts, |_, _| Role::Argument);
        let index = self.windows.push(window);
        self.nodes.push(Node::OpenWindow(index));
        (Arg::Window(index), window)
    }

    /// Adds the registers for the results of one call, and returns that call's operand `a`. Nothing
    /// else may write them.
    pub fn add_results(&mut self, counts: [u32; 2]) -> (Arg, Slots) {
        let first = Reg(self.registers.len() as u32);
        let count = u16::try_from(counts[0] + counts[1]).expect("front ends limit the results");
        (Arg::Results(count, first), self.add_slots(counts, |_, _| Role::Local))
    }

    /// Adds the registers that one `ReturnMany` returns, and returns its operand `c`. They form a
    /// window that is never opened, so their slots need not be adjacent.
    pub fn add_return_values(&mut self, counts: [u32; 2]) -> (Arg, Slots) {
        let values = self.add_slots(counts, |_, number| Role::ReturnValue(number));
        (Arg::Window(self.windows.push(values)), values)
    }

    pub fn compact(&mut self) {
        self.nodes.retain(|node| !matches!(node, Node::Removed));
    }

    /// Applies the insertions, and returns whether there were any.
    pub fn commit(&mut self) -> bool {
        self.insertions.apply(&mut self.nodes)
    }

    /// Shortens the code from the front. `step` gets what has been kept so far with the next node
    /// on its end, and says how much of that to keep.
    #[inline]
    pub fn rewrite_prefixes(&mut self, mut step: impl FnMut(&Self, &mut [Node]) -> usize) {
        let mut nodes = std::mem::take(&mut self.nodes);
        let mut kept = 0;
        for at in 0..nodes.len() {
            if kept < at {
                nodes[kept] = nodes[at];
            }
            kept = step(self, &mut nodes[..=kept]);
        }
        nodes.truncate(kept);
        self.nodes = nodes;
    }

    /// Visits every register that `instr` reads, with those of its window.
    #[inline]
    pub fn for_each_read(&self, instr: &Instr, mut visit: impl FnMut(Reg)) {
        instr.for_each_read(&mut visit);
        if let Some(window) = instr.window() {
            self.windows[window].iter().for_each(visit);
        }
    }

    /// Whether `test` holds for any register or memory that the result of `instr` depends on.
    #[inline]
    pub fn any_input(&self, instr: &Instr, test: impl Fn(Reg) -> bool) -> bool {
        let holds = |reg| test(reg) || self[reg].role.epoch().is_some_and(&test);
        let mut found = matches!(instr.effect, Effect::Reads(memory) if holds(memory));
        instr.for_each_read(|reg| found = found || holds(reg));
        found
    }

    pub fn instrs(&self) -> impl Iterator<Item = &Instr> {
        self.nodes.iter().filter_map(Node::instr)
    }

    /// The position of each loop's `EnterLoop`, and its nodes from there.
    pub fn loops(&self) -> impl Iterator<Item = (usize, &[Node])> {
        let starts = (0..self.nodes.len()).filter(|&at| matches!(self.nodes[at], Node::EnterLoop));
        starts.map(|start| (start, self.loop_at(start)))
    }

    /// The nodes of the loop whose `EnterLoop` is at `start`, up to its `LeaveLoop`.
    pub fn loop_at(&self, start: usize) -> &[Node] {
        let mut depth = 0;
        let length = self.nodes[start..].iter().position(|node| {
            match node {
                Node::EnterLoop => depth += 1,
                Node::LeaveLoop => depth -= 1,
                _ => return false,
            }
            depth == 0
        });
        &self.nodes[start..][..length.expect("every loop is left")]
    }

    /// Notes where each label stands among the nodes.
    pub fn locate_labels(&self, positions: &mut Table<Label, usize>) {
        positions.reset(self.labels, 0);
        for (at, node) in self.nodes.iter().enumerate() {
            if let Node::Label(label) = *node {
                positions[label] = at;
            }
        }
    }
}
