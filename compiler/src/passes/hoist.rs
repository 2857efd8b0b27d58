//! Moves what a loop would compute the same way each time to before the loop.

use super::dead_code::Usage;
use super::loop_writes::{LoopWrites, Stamp};
use crate::ir::{Code, Effect, Instr, Node, Reg, Role};

/// The most instructions that leave one loop, since each keeps a slot for as long as it runs.
const MAX_HOISTED: usize = 200;

struct OpenLoop {
    start: usize,
    stamp: Stamp,
    hoisted: usize,
}

#[derive(Default)]
pub struct Hoister {
    open: Vec<OpenLoop>,
    /// How many of the open loops, from the outermost, have had an observable side effect.
    /// An instruction that may trap can leave only the others, where it would have been the first
    /// thing to happen anyway.
    side_effect_depth: usize,
}

impl Hoister {
    /// Returns whether anything moved.
    pub fn hoist(&mut self, code: &mut Code, usage: &Usage, writes: &mut LoopWrites) -> bool {
        for at in 0..code.nodes.len() {
            match &code.nodes[at] {
                Node::EnterLoop => {
                    self.side_effect_depth = self.side_effect_depth.min(self.open.len());
                    let stamp = writes.enter(code.loop_at(at));
                    self.open.push(OpenLoop { start: at, stamp, hoisted: 0 });
                }
                Node::LeaveLoop => _ = self.open.pop(),
                Node::Instr(instr) if !self.open.is_empty() => {
                    let destination = self.find_destination(code, instr, usage, writes);
                    let is_private = |reg: Reg| code[reg].role.is_private();
                    if instr.effect != Effect::Pure || !instr.result().is_some_and(is_private) {
                        let depth = self.open.len() - usize::from(instr.is_guarded);
                        let stays_in = destination.map_or(depth, |(depth, _)| depth);
                        self.side_effect_depth = self.side_effect_depth.max(stays_in);
                    }
                    if let Some((depth, result)) = destination {
                        writes.move_out(result, self.open[..depth].last().map(|open| open.stamp));
                        self.open[depth].hoisted += 1;
                        let node = std::mem::replace(&mut code.nodes[at], Node::Removed);
                        code.insertions.before(self.open[depth].start, node);
                    }
                }
                _ => {}
            }
        }
        let has_moved = code.commit();
        if has_moved {
            code.compact();
        }
        has_moved
    }

    /// The outermost of the open loops that `instr` can leave, and the register that it writes.
    fn find_destination(
        &self,
        code: &Code,
        instr: &Instr,
        usage: &Usage,
        writes: &LoopWrites,
    ) -> Option<(usize, Reg)> {
        let result = instr.result()?;
        let outermost = match instr.effect {
            Effect::Pure => 0,
            Effect::Checked | Effect::Reads(_) => self.side_effect_depth,
            Effect::Writes(_) | Effect::Other => return None,
        };
        if code[result].role != Role::Local || usage[result].writes != 1 {
            return None;
        }
        let inside_out = (outermost..self.open.len()).rev();
        let left = inside_out.take_while(|&d| writes.is_invariant(code, instr, self.open[d].stamp));
        Some((left.filter(|&depth| self.open[depth].hoisted < MAX_HOISTED).last()?, result))
    }
}
