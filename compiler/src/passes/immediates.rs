//! Moves an immediate in a loop back into a register, which is loaded before the loop, where that
//! saves a dispatch in each iteration.

use hakmem_core::bytecode::{Class, Op, Operand};

use super::counters::is_counter_test;
use crate::ir::{Arg, Bank, Code, Instr, Meaning, Node, Operation, Role};

/// The most constants that are loaded before one outermost loop, since each keeps a slot.
const MAX_CONSTANTS: usize = 16;

pub fn load_immediates(code: &mut Code) {
    let (mut depth, mut outermost_start) = (0, 0);
    // The constants that are loaded before the outermost open loop.
    let mut constants: Vec<(i32, Arg)> = Vec::new();
    for at in 0..code.nodes.len() {
        match code.nodes[at] {
            Node::EnterLoop => {
                if depth == 0 {
                    outermost_start = at;
                    constants.clear();
                }
                depth += 1;
            }
            Node::LeaveLoop => depth -= 1,
            Node::Instr(instr) if depth > 0 && !may_join_jump_table(&code.nodes, at) => {
                let field = if instr.op.class() == Class::Branch { 1 } else { 2 };
                let Arg::Imm(value) = instr.args[field] else { continue };
                // `Loop` has no immediate form.
                let is_limit = matches!(code.nodes[..at], [.., Node::EnterLoop, Node::Label(_)])
                    && is_counter_test(&instr, code.loop_at(at - 2));
                let Some((mut replacement, constant_field)) = find_register_form(instr, field)
                    .filter(|_| is_limit || needs_prefix(instr.op.operands()[field], value))
                else {
                    continue;
                };
                let loaded = constants.iter().find(|&&(known, _)| known == value);
                replacement.args[constant_field] = match loaded {
                    Some(&(_, reg)) => reg,
                    None if constants.len() < MAX_CONSTANTS => {
                        let reg = code.register(Bank::Scalar, Role::Local).into();
                        let load = Instr::constant(reg, value.into(), instr.site);
                        code.insertions.before(outermost_start, Node::Instr(load));
                        constants.push((value, reg));
                        reg
                    }
                    None => continue,
                };
                code.nodes[at] = Node::Instr(replacement);
            }
            _ => {}
        }
    }
    code.commit();
}

/// Whether the node at position `at` and one beside it both test for a constant.
fn may_join_jump_table(nodes: &[Node], at: usize) -> bool {
    let is_case =
        |at| matches!(nodes.get(at), Some(Node::Instr(Instr { op: Op::JumpIfEqImm32, .. })));
    is_case(at) && (is_case(at - 1) || is_case(at + 1))
}

/// Whether an immediate is too wide for one byte, so that its instruction takes a second word.
fn needs_prefix(role: Operand, value: i32) -> bool {
    match role {
        Operand::Signed => i8::try_from(value).is_err(),
        Operand::Unsigned => u8::try_from(value).is_err(),
        _ => false,
    }
}

/// The form of `instr` that takes the immediate in `field` from a register, and the field for that.
fn find_register_form(mut instr: Instr, field: usize) -> Option<(Instr, usize)> {
    let Meaning { operation, domain, .. } = instr.meaning()?;
    let (operation, constant_field) = match operation {
        Operation::JumpIfGe => (Operation::JumpIfLe, field - 1),
        Operation::SubFrom => (Operation::Sub, field - 1),
        _ => (operation, field),
    };
    instr.op = operation.find_op(domain)?;
    instr.args.swap(field, constant_field);
    Some((instr, constant_field))
}
