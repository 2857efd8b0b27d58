//! Keeps the registers of variables in their slots for a debugger, and finds those slots.
//!
//! Register allocation sees a read of each such register at the end of its scope. The reads are
//! removed afterwards, when they name slots.

use hakmem_core::bytecode::Op;

use crate::ir::{Arg, Code, Effect, Instr, Node, Reg, Role, Site};

#[derive(Default)]
pub struct Watches {
    /// The watches of the current function, each with the [`Site::span`] that ends its scope.
    pending: Vec<(Reg, u32)>,
    /// The slot of each watch of the earlier functions.
    pub slots: Vec<u32>,
}

impl Watches {
    /// Watches `reg` until the first instruction whose [`Site::span`] is over `scope_end`, which must
    /// not decrease between calls. Returns the watch's index in [`slots`](Self::slots).
    pub fn add_watch(&mut self, reg: Reg, scope_end: u32) -> u32 {
        self.pending.push((reg, scope_end));
        (self.slots.len() + self.pending.len() - 1) as u32
    }

    /// `code` must be unoptimised, so that its sites ascend.
    pub fn insert_reads(&self, code: &mut Code) {
        let (mut scanned_count, mut scope_end_index) = (0, 0);
        for &(reg, scope_end) in &self.pending {
            while let Some(node) = code.nodes.get(scanned_count)
                && node.instr().is_none_or(|instr| instr.site.span <= scope_end)
            {
                scanned_count += 1;
                if node.instr().is_some() {
                    scope_end_index = scanned_count;
                }
            }
            if code[reg].role == Role::Local {
                code.registers[reg].role = Role::Watched;
            }
            let previous = code.nodes[..scope_end_index].last().and_then(Node::instr);
            let site = previous.map_or(Site::default(), |instr| instr.site);
            let read = Instr::new(Op::Assert, &[Arg::Unused, reg.into()], Effect::Other, site);
            code.insertions.before(scope_end_index, Node::Instr(read));
        }
        code.commit();
    }

    /// Records the slot that each read names, and removes the read.
    pub fn remove_reads(&mut self, code: &mut Code) {
        if self.pending.is_empty() {
            return;
        }
        self.pending.clear();
        for node in &mut code.nodes {
            if let Node::Instr(Instr { op: Op::Assert, args, .. }) = *node
                && let [Arg::Unused, Arg::Reg(Reg(slot)), _] = args
            {
                self.slots.push(slot);
                *node = Node::Removed;
            }
        }
    }
}
