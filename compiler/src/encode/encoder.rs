//! From code on slots to instructions: pool indices, jump distances and branch relaxation.

use hakmem_core::bytecode::{Instruction, Op, Operand};

use super::jump_tables::insert_jump_tables;
use super::writer::ImageWriter;
use crate::ir::divisors::Divisors;
use crate::ir::table::{Reset, Table};
use crate::ir::{Arg, Code, Instr, Label, Node, join_halves};

/// After this many rounds of relaxation every jump gets a prefix, which keeps the time linear.
const MAX_RELAXATION_ROUNDS: usize = 8;

/// The nodes that a branch is sure to reach across, since none grows to more than six words.
const NEAR: usize = i16::MAX as usize / 6 - 1;

#[derive(Default)]
pub struct Encoder {
    /// Whether a branch that needs a prefix for its distance becomes its opposite around a `Jump`.
    /// That is as long and quicker to interpret, but ends a basic block for the JIT.
    pub splits_long_branches: bool,
    /// The index of the node or of the instruction that each label stands at.
    label_indexes: Table<Label, usize>,
    instructions: Vec<Instruction>,
    /// The position of each instruction, and of the end of the function.
    positions: Vec<u32>,
    /// The index of each jump among the instructions, and its target.
    jumps: Vec<(usize, Label)>,
    /// The index of each `JumpTable` among the instructions.
    tables: Vec<usize>,
}

impl Encoder {
    /// Adds the code to the image.
    pub fn encode(&mut self, code: &mut Code, divisors: &Divisors, image: &mut ImageWriter) {
        insert_jump_tables(code, &mut self.label_indexes, NEAR);
        self.lengthen_far_branches(code);
        self.label_indexes.reset(code.labels, 0);
        self.instructions.clear();
        self.jumps.clear();
        self.tables.clear();
        for node in &code.nodes {
            match node {
                Node::Label(label) => self.label_indexes[*label] = self.instructions.len(),
                Node::Instr(instr) => {
                    self.jumps.extend(instr.target().map(|label| (self.instructions.len(), label)));
                    self.tables
                        .extend((instr.op == Op::JumpTable).then_some(self.instructions.len()));
                    self.instructions.push(select_instruction(instr, divisors, image));
                }
                _ => {}
            }
        }
        self.relax_jumps();
        let instrs = code.nodes.iter().filter_map(Node::instr);
        let mut table_end = 0;
        for (index, (&instruction, instr)) in self.instructions.iter().zip(instrs).enumerate() {
            if instr.op == Op::JumpTable {
                table_end = index + 1 + usize::from(instruction.b);
            }
            if self.splits_long_branches
                && instruction.has_prefix
                && index >= table_end
                && let Some(parts) = split_branch(instr, instruction, divisors, image)
            {
                parts.into_iter().for_each(|part| image.add_instruction(part, instr.site));
            } else {
                image.add_instruction(instruction, instr.site);
            }
        }
    }

    /// Sets each jump's distance. A jump starts short, and keeps its prefix once it needs one.
    fn relax_jumps(&mut self) {
        for _ in 0..MAX_RELAXATION_ROUNDS {
            if !self.resolve_jumps() {
                return;
            }
        }
        for &(index, _) in &self.jumps {
            self.instructions[index].has_prefix = true;
        }
        self.resolve_jumps();
    }

    /// Sets each jump's distance from the current lengths, and returns whether any jump has grown.
    fn resolve_jumps(&mut self) -> bool {
        self.equalise_cases();
        let ends = self.instructions.iter().scan(0, |position, instruction| {
            *position += instruction.word_count();
            Some(*position)
        });
        self.positions.reset_from([0].into_iter().chain(ends));
        let mut has_grown = false;
        for &(index, label) in &self.jumps {
            let (target, end) =
                (self.positions[self.label_indexes[label]], self.positions[index + 1]);
            let jump = &mut self.instructions[index];
            let had_prefix = jump.has_prefix;
            *jump =
                jump.with_distance(target.wrapping_sub(end) as i32).expect("the branch is near");
            has_grown |= jump.has_prefix != had_prefix;
        }
        has_grown
    }

    /// Gives all the cases of a table a prefix if one has, and sets the table's case length.
    fn equalise_cases(&mut self) {
        for &index in &self.tables {
            let (table, cases) = self.instructions[index..].split_first_mut().expect("a table");
            let cases = &mut cases[..table.b.into()];
            let has_prefix = cases.iter().any(|case| case.has_prefix);
            cases.iter_mut().for_each(|case| case.has_prefix = has_prefix);
            table.c = 1 + u16::from(has_prefix);
        }
    }

    /// Turns each branch that may not reach its target into the opposite one around a `Jump`.
    fn lengthen_far_branches(&mut self, code: &mut Code) {
        if code.nodes.len() <= NEAR {
            return;
        }
        code.locate_labels(&mut self.label_indexes);
        for at in 0..code.nodes.len() {
            if let Node::Instr(branch) = code.nodes[at]
                && let Some(target) = branch.target().filter(|_| branch.op != Op::Jump)
                && self.label_indexes[target].abs_diff(at) > NEAR
            {
                let past = code.label();
                for instr in branch.expand_inverted(past).chain([Instr::jump(target, branch.site)])
                {
                    code.insertions.before(at, Node::Instr(instr));
                }
                code.nodes[at] = Node::Label(past);
            }
        }
        code.commit();
    }
}

/// The two unprefixed instructions that do what `branch`, the encoding of `instr`, does.
fn split_branch(
    instr: &Instr,
    branch: Instruction,
    divisors: &Divisors,
    image: &mut ImageWriter,
) -> Option<[Instruction; 2]> {
    let opposite = select_instruction(&instr.inverted(instr.target()?)?, divisors, image);
    let jump = Instruction::wide(Op::Jump, 0, 0).with_distance((branch.c as i16).into())?;
    Some([opposite.with_distance(1)?, jump]).filter(|parts| parts.iter().all(|it| !it.has_prefix))
}

/// The instruction in its shortest form. A jump's distance is left at 0.
#[inline]
fn select_instruction(instr: &Instr, divisors: &Divisors, image: &mut ImageWriter) -> Instruction {
    let field = |index: usize| match instr.args[index] {
        Arg::Reg(slot) => slot.0.cast_signed(),
        Arg::Imm(value) => value,
        Arg::Label(_) | Arg::Unused => 0,
        Arg::Window(_) | Arg::Results(..) => unreachable!("windows have been given slots"),
    };
    let (a, b, c) = (field(0) as u16, field(1), field(2));
    match (instr.op, instr.op.operands()) {
        (Op::LoadConstant, _) => match join_halves([b, c]) {
            value if value == b.into() => Instruction::wide(Op::LoadInt, a, b as u32),
            value => Instruction::wide(Op::LoadConstant, a, image.intern_constant(value)),
        },
        (op, [_, _, Operand::Divisor]) => {
            Instruction::new(op, a, b as u16, image.intern_divisor(divisors.value(c)))
        }
        (op, [_, role, _]) if role.is_wide() => Instruction::wide(op, a, b as u32),
        (op, _) => Instruction::new(op, a, b as u16, c as u16),
    }
}
