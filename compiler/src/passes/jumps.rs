//! Removes jumps to jumps, jumps to the next instruction, unreachable code, unused labels and
//! tombstones.

use hakmem_core::bytecode::Op;

use crate::ir::table::{Reset, Table};
use crate::ir::{Code, Label, Node};

#[derive(Clone, Copy)]
struct LabelInfo {
    /// The last of the labels that stand together with this one.
    last_of_run: Label,
    /// Where a jump here would go on to.
    final_target: Label,
    uses: u32,
}

#[derive(Default)]
pub struct Jumps {
    labels: Table<Label, LabelInfo>,
    /// The positions of the jumps and branches.
    sources: Vec<usize>,
}

impl Jumps {
    pub fn simplify_jumps(&mut self, code: &mut Code) {
        self.thread(code);
        self.prune(code);
    }

    /// Points each jump at the last label of its run, or at where a jump there would go on to.
    fn thread(&mut self, code: &mut Code) {
        let labels = &mut self.labels;
        let alone = |label| LabelInfo { last_of_run: label, final_target: label, uses: 0 };
        labels.reset_from((0..code.labels as u32).map(Label).map(alone));
        // Backwards, so that the end of a forward jump is known by the time that it is needed.
        let (mut ahead, mut run) = (None, None);
        for (at, node) in code.nodes.iter().enumerate().rev() {
            match node {
                Node::Instr(instr) => {
                    (ahead, run) = (None, None);
                    if let Some(target) = instr.target() {
                        self.sources.push(at);
                        ahead = (instr.op == Op::Jump).then(|| labels[target].final_target);
                    }
                }
                &Node::Label(label) => {
                    let last_of_run = *run.get_or_insert(label);
                    labels[label] = LabelInfo {
                        last_of_run,
                        final_target: ahead.unwrap_or(last_of_run),
                        uses: 0,
                    };
                }
                Node::Removed => {}
                _ => (ahead, run) = (None, None),
            }
        }
        while let Some(at) = self.sources.pop() {
            if let Node::Instr(instr) = &mut code.nodes[at]
                && let Some(target) = instr.target()
            {
                let target = if instr.properties().is_counted_loop {
                    target
                } else {
                    labels[target].final_target
                };
                let target = labels[target].last_of_run;
                instr.retarget(target);
                labels[target].uses += 1;
            }
        }
    }

    fn prune(&mut self, code: &mut Code) {
        let nodes = &mut code.nodes[..];
        let (mut kept, mut reachable) = (0, true);
        for at in 0..nodes.len() {
            match nodes[at] {
                Node::Instr(ref instr) if reachable => {
                    reachable = !instr.properties().is_final;
                    if let (Op::Jump, Some(label)) = (instr.op, instr.target()) {
                        while ends_with_test(&nodes[..kept], label) {
                            (self.labels[label].uses, kept) =
                                (self.labels[label].uses - 1, kept - 1);
                        }
                    }
                }
                Node::Instr(ref instr) => {
                    instr.target().into_iter().for_each(|label| self.labels[label].uses -= 1);
                    continue;
                }
                Node::Label(label) => {
                    let uses = &mut self.labels[label].uses;
                    reachable |= *uses > 0;
                    while *uses > 0 && replace_with_fallthrough(&mut nodes[..kept], label) {
                        (*uses, kept) = (*uses - 1, kept - 1);
                    }
                    if *uses == 0 {
                        continue;
                    }
                }
                Node::Removed => continue,
                Node::EnterLoop | Node::LeaveLoop | Node::OpenWindow(_) => {}
            }
            if kept < at {
                nodes[kept] = nodes[at];
            }
            kept += 1;
        }
        code.nodes.truncate(kept);
    }
}

/// Whether `kept` ends with a branch that does nothing but perhaps go to `label`.
fn ends_with_test(kept: &[Node], label: Label) -> bool {
    matches!(kept, [.., Node::Instr(last)] if last.target() == Some(label) && !last.properties().is_counted_loop)
}

/// Replaces a jump to `label`, which is about to follow `kept`, by falling into it. If it can, the
/// caller must drop the last node.
fn replace_with_fallthrough(kept: &mut [Node], label: Label) -> bool {
    match kept {
        [.., Node::Instr(last)] if last.target() == Some(label) => true,
        [.., Node::Instr(branch), Node::Instr(jump)]
            if jump.op == Op::Jump && branch.target() == Some(label) =>
        {
            let inverted = jump.target().and_then(|other| branch.inverted(other));
            inverted.map(|inverted| *branch = inverted).is_some()
        }
        _ => false,
    }
}
