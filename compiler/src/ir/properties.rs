//! The properties of each operation that the passes query, derived from the opcode table.

use hakmem_core::bytecode::{Class, Effect, Op, Operand};

#[derive(Clone, Copy)]
#[repr(align(8))]
pub struct Properties {
    /// Whether a register in field `a` is read, and whether it is written.
    pub reads_a: bool,
    pub writes_a: bool,
    /// Whether it never falls through.
    pub is_final: bool,
    /// Whether the VM may return to the host here, other than by a jump back.
    pub may_suspend: bool,
    /// Whether it is a loop instruction, which steps its counter and may only go back.
    pub is_counted_loop: bool,
    /// Whether its result depends on its operands alone, and it cannot trap.
    pub is_pure: bool,
    /// Whether it returns a new object, or calls code that may allocate.
    pub may_allocate: bool,
}

static TABLE: [Properties; Op::NUMBER_LIMIT] = {
    let mut table = [Properties::derive(Op::Move); Op::NUMBER_LIMIT];
    let mut row = 0;
    while row < Op::ALL.len() {
        table[Op::ALL[row] as usize] = Properties::derive(Op::ALL[row]);
        row += 1;
    }
    table
};

impl Properties {
    #[inline]
    pub fn of(op: Op) -> &'static Self {
        &TABLE[op as usize]
    }

    const fn derive(op: Op) -> Self {
        let [a, _, c] = op.operands();
        let reads_only = matches!(a, Operand::In | Operand::Ref);
        Self {
            reads_a: reads_only || matches!(a, Operand::InOut | Operand::RefInOut),
            writes_a: !reads_only,
            is_final: matches!(op.class(), Class::Final),
            may_suspend: matches!(op.class(), Class::Call | Class::Runtime),
            is_counted_loop: matches!(c, Operand::BackTarget),
            is_pure: matches!(op.effect(), Effect::Pure),
            may_allocate: matches!(op.effect(), Effect::Allocate | Effect::Invoke),
        }
    }
}
