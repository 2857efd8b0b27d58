//! Replaces a jump by a copy of the few instructions that it leads to.

use hakmem_core::bytecode::{Class, Op};

use crate::ir::table::Table;
use crate::ir::{Code, Instr, Label, Node};

/// The most instructions that are copied to save one jump: a loop's test, and any other tail.
const MAX_TEST_LENGTH: usize = 8;
const MAX_TAIL_LENGTH: usize = 3;

/// A jump, as a pass sees it.
struct Jump<'a> {
    at: usize,
    positions: &'a Table<Label, usize>,
}

impl Jump<'_> {
    /// The position that `instr` may go to.
    fn target_of(&self, instr: &Instr) -> Option<usize> {
        instr.target().map(|label| self.positions[label])
    }
}

/// What the last instruction of a copy becomes, and where the copy then goes if it can go on.
type Ending = (Instr, Option<Label>);

#[derive(Default)]
pub struct Tails {
    pub positions: Table<Label, usize>,
    /// The instructions that replace the jump at each position.
    copies: Vec<(usize, Instr)>,
}

impl Tails {
    /// Tests a loop's condition at its bottom, so that an iteration takes one branch and no jump.
    pub fn invert_loops(&mut self, code: &mut Code) -> bool {
        self.replace_jumps(code, true, MAX_TEST_LENGTH, |jump, instr, next| {
            let exit = instr.target().filter(|_| jump.target_of(instr) > Some(jump.at))?;
            Some((instr.inverted(next)?, Some(exit)))
        })
    }

    /// Ends an arm of an `if` with its own copy of the return, or of the loop's bottom, after it.
    pub fn copy_tails(&mut self, code: &mut Code) -> bool {
        self.replace_jumps(code, false, MAX_TAIL_LENGTH, |jump, instr, next| {
            match instr.op.class() {
                Class::Final => Some((*instr, None)),
                Class::Branch if jump.target_of(instr) < Some(jump.at) => {
                    Some((*instr, Some(next)))
                }
                _ => None,
            }
        })
    }

    /// For each jump that goes `back`, or else forward, copies what follows its target, up to the
    /// first instruction that `ending` rewrites. `ending` also gets a label for the position just
    /// after the original. Returns whether it copied any, and so left tombstones.
    fn replace_jumps(
        &mut self,
        code: &mut Code,
        back: bool,
        longest: usize,
        ending: impl Fn(&Jump, &Instr, Label) -> Option<Ending>,
    ) -> bool {
        let Self { positions, copies } = self;
        code.locate_labels(positions);
        let nodes = std::mem::take(&mut code.nodes);
        for (at, node) in nodes.iter().enumerate() {
            let target = node.instr().filter(|instr| instr.op == Op::Jump).and_then(Instr::target);
            let Some(to) = target.map(|label| positions[label]).filter(|&to| (to < at) == back)
            else {
                continue;
            };
            let (jump, next) = (Jump { at, positions }, code.label());
            let run = || (to..).zip(&nodes[to..]).filter_map(|(at, n)| Some((at, n.instr()?)));
            for (before, (original, instr)) in run().take(longest).enumerate() {
                if let Some((last, final_target)) = ending(&jump, instr, next) {
                    copies.extend(run().take(before).map(|(_, instr)| (at, *instr)));
                    copies.push((at, last));
                    copies.extend(final_target.map(|label| (at, Instr::jump(label, instr.site))));
                    code.insertions.before(original + 1, Node::Label(next));
                    break;
                } else if instr.properties().is_final || instr.properties().is_counted_loop {
                    break;
                }
            }
        }
        code.nodes = nodes;
        // After the labels, which must come first where a jump follows an original.
        for (at, instr) in copies.drain(..) {
            code.nodes[at] = Node::Removed;
            code.insertions.before(at, Node::Instr(instr));
        }
        code.commit()
    }
}
