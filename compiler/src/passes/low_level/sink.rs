//! Computes a value at its uses, where they run less often than its definition. That undoes hoisting
//! out of the rare paths of a loop.

use super::super::dead_code::Usage;
use crate::ir::table::{Reset, Table};
use crate::ir::{Arg, Bank, Code, Effect, Instr, Node, Reg, Role};

/// The longest chain of instructions that moves together.
const MAX_CHAIN_LENGTH: u8 = 4;

#[derive(Clone, Copy, Default)]
struct Value {
    /// The total frequency of its uses.
    use_frequency: f32,
    /// How many sunk instructions lie between it and a use that stays.
    chain_length: u8,
    /// Its definition, if that moves to its uses.
    sunk_definition: Option<Instr>,
}

/// Leaves the original instructions to dead code elimination.
pub fn sink_instructions(code: &mut Code, usage: &Usage, frequencies: &[f32]) {
    let mut values = Table::<Reg, Value>::default();
    values.reset(code.registers.len(), Value::default());
    // A register with one definition has the same value wherever that definition dominates.
    let is_single_assignment = |reg: Reg| match code[reg].role {
        Role::Local => usage[reg].writes == 1,
        Role::Parameter(_) => usage[reg].writes == 0,
        _ => false,
    };
    for (node, &frequency) in code.nodes.iter().zip(frequencies).rev() {
        let Node::Instr(instr) = node else { continue };
        let mut is_movable = instr.effect == Effect::Pure && !instr.properties().reads_a;
        instr.for_each_read(|reg| is_movable &= is_single_assignment(reg));
        let (mut frequency, mut chain_length) = (frequency, 0);
        if let Some(result) = instr.result().filter(|&it| is_movable && is_single_assignment(it))
            && code[result].bank == Bank::Scalar
            && (usage[result].reads == 1 || instr.loaded_constant().is_some())
            && let value = &mut values[result]
            && value.use_frequency < frequency
            && value.chain_length < MAX_CHAIN_LENGTH
        {
            value.sunk_definition = Some(*instr);
            (frequency, chain_length) = (value.use_frequency, value.chain_length + 1);
        }
        instr.for_each_read(|reg| {
            values[reg].use_frequency += frequency;
            values[reg].chain_length = values[reg].chain_length.max(chain_length);
        });
    }
    for index in 0..code.nodes.len() {
        if let Node::Instr(instr) = code.nodes[index]
            && instr.result().is_none_or(|result| values[result].sunk_definition.is_none())
        {
            code.nodes[index] = Node::Instr(recompute_operands(code, &values, instr, index));
        }
    }
    code.commit();
}

/// Inserts a copy of each sunk definition that `instr` reads before node `index`, and returns `instr`
/// with the results of those copies.
fn recompute_operands(
    code: &mut Code,
    values: &Table<Reg, Value>,
    mut instr: Instr,
    index: usize,
) -> Instr {
    let first_input = usize::from(instr.result().is_some());
    for arg in &mut instr.args[first_input..] {
        if let Some(definition) = arg.reg().and_then(|reg| values[reg].sunk_definition) {
            let mut copy = recompute_operands(code, values, definition, index);
            *arg = Arg::Reg(code.register(Bank::Scalar, Role::Local));
            copy.args[0] = *arg;
            code.insertions.before(index, Node::Instr(copy));
        }
    }
    instr
}
