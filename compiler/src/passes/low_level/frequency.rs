//! A static estimate of how often each node runs.

use hakmem_core::bytecode::Op;

use crate::ir::table::{Reset, Table};
use crate::ir::{Code, Instr, Label, Node};

/// The assumed iterations of a loop.
const TRIP_COUNT: f32 = 8.0;

/// The runs of each node in one call. A path that can only trap has none.
pub fn estimate_frequencies(code: &Code, positions: &mut Table<Label, usize>) -> Vec<f32> {
    code.locate_labels(positions);
    let find_target = |instr: &Instr| instr.target().map(|label| positions[label]);

    // For each node, whether it always leads to a trap, and where its innermost loop ends.
    let mut will_trap = vec![false; code.nodes.len() + 1];
    let (mut loop_ends, mut open_ends) = (vec![usize::MAX; code.nodes.len()], Vec::new());
    for (index, node) in code.nodes.iter().enumerate().rev() {
        will_trap[index] = match node {
            Node::Instr(instr) => {
                let target_traps = find_target(instr).map(|target| will_trap[target]);
                match instr.properties().is_final {
                    true => target_traps == Some(true),
                    false if instr.op == Op::Unreachable => true,
                    false => will_trap[index + 1] && target_traps != Some(false),
                }
            }
            _ => will_trap[index + 1],
        };
        match node {
            Node::LeaveLoop => open_ends.push(index),
            Node::EnterLoop => _ = open_ends.pop(),
            _ => {}
        }
        loop_ends[index] = open_ends.last().copied().unwrap_or(usize::MAX);
    }

    let mut inflows = Table::<Label, f32>::default();
    inflows.reset(code.labels, 0.0);
    let (mut frequency, mut loop_entries) = (1.0, Vec::new());
    let estimate = |(index, node): (usize, &Node)| {
        let before = frequency;
        match node {
            Node::EnterLoop => {
                loop_entries.push(frequency);
                frequency *= TRIP_COUNT;
            }
            Node::LeaveLoop => _ = loop_entries.pop(),
            &Node::Label(label) => frequency += inflows[label],
            Node::Instr(instr) => {
                if let Some((label, target)) = instr.target().zip(find_target(instr)) {
                    let leaves_loop = target > loop_ends[index];
                    let share = match () {
                        _ if instr.properties().is_final => 1.0,
                        _ if will_trap[target] => 0.0,
                        _ if will_trap[index + 1] => 1.0,
                        _ if leaves_loop => 1.0 / TRIP_COUNT,
                        _ => 0.5,
                    };
                    let limit = loop_entries.last().filter(|_| leaves_loop);
                    inflows[label] += f32::min(frequency * share, *limit.unwrap_or(&f32::MAX));
                    frequency *= 1.0 - share;
                } else if instr.properties().is_final {
                    frequency = 0.0;
                }
            }
            Node::OpenWindow(_) | Node::Removed => {}
        }
        before
    };
    code.nodes.iter().enumerate().map(estimate).collect()
}
