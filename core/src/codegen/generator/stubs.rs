//! Out-of-line stubs and side exits, which follow a routine's steps.

use super::calls::WORD;
use super::divide::emit_constant_division;
use super::state::{Generator, Stub};
use crate::codegen::ir::{self, Binary, ExitId, Size, Variable, Width};
use crate::codegen::isa::buffer::Label;
use crate::codegen::isa::instruction_set::InstructionSet;
use crate::codegen::isa::instruction_set::Value::Constant;
use core::mem::take;

impl<I: InstructionSet> Generator<'_, I> {
    /// Where to jump to take `exit`.
    pub(super) fn exit(&mut self, exit: ExitId) -> Label {
        *self.exits[exit.0 as usize].get_or_insert_with(|| self.code.label())
    }

    pub(super) fn saves(&self, exit: ExitId, variable: Variable) -> bool {
        self.routine.exits[exit.0 as usize].saves.iter().any(|it| it.1 == variable.into())
    }

    /// Where to jump to take `stub`.
    pub(super) fn add_stub(&mut self, stub: Stub) -> Label {
        let label = self.code.label();
        self.code.allocation_status.push(&mut self.stubs, (label, stub));
        label
    }

    pub(super) fn emit_journal_check(&mut self, address: ir::Address, width: Width) {
        let then = self.code.label();
        let entry = self.add_stub(Stub::JournalWrite { address, width, then });
        self.code.branch_if_journaled(self.target.context.journal, entry);
        self.code.bind_label(then);
    }

    pub(super) fn emit_stubs(&mut self) {
        for (label, stub) in take(&mut self.stubs) {
            self.code.bind_label(label);
            match stub {
                Stub::Undo { op, register, right, then } => {
                    self.code.binary(op, register, register.into(), right);
                    self.code.jump(then);
                }
                Stub::Remainder { to, dividend, divisor, then } => {
                    emit_constant_division(
                        self.code,
                        Binary::Rem,
                        Size::Bits64,
                        to,
                        dividend,
                        divisor,
                    );
                    self.code.jump(then);
                }
                Stub::JournalWrite { address, width, then } => {
                    self.emit_journal_entry(address, width);
                    self.code.jump(then);
                }
            }
        }
    }

    fn emit_journal_entry(&mut self, address: ir::Address, width: Width) {
        let (value, entry) = (self.emit_address_sum(address), I::SCRATCH[1]);
        let (code, journal) = (&mut *self.code, I::CONTEXT.at(self.target.context.journal));
        let layout = self.target.journal_entry;
        code.binary(Binary::Add, value, value.into(), Constant(address.offset.into()));
        code.load(entry, journal, Width::U64);
        code.store(entry.at(layout.address), value.into(), Width::U64);
        code.load(value, value.at(0), width);
        code.store(entry.at(layout.old), value.into(), Width::U64);
        code.copy(value, Constant(width as i64));
        code.store(entry.at(layout.width), value.into(), Width::U64);
        code.binary(Binary::Add, entry, entry.into(), Constant(layout.size.into()));
        code.store(journal, entry.into(), Width::U64);
    }

    /// Each exit stores its slots, and all end in a shared epilogue that reports and returns.
    pub(super) fn emit_exits(&mut self) {
        let (report, leave) = (self.code.label(), self.code.label());
        let number = I::SCRATCH[0];
        // The last exit that was emitted in full, and the label after it has loaded its number.
        let mut previous: Option<(&ir::Exit, Label)> = None;
        for (label, exit) in take(&mut self.exits).into_iter().zip(&self.routine.exits) {
            let Some(label) = label else { continue };
            self.code.bind_label(label);
            if let Some(it) = exit.number {
                self.code.copy(number, Constant(it.into()));
                if let Some((_, stores)) = previous.filter(|it| it.0.saves == exit.saves) {
                    self.code.jump(stores);
                    continue;
                } else if !exit.saves.is_empty() {
                    let stores = self.code.label();
                    self.code.bind_label(stores);
                    previous = Some((exit, stores));
                }
            }
            for &(slot, value) in &exit.saves {
                let slot = I::SCALARS.at(i32::from(slot) * WORD);
                self.code.store(slot, self.value(value), Width::U64);
            }
            self.code.jump(if exit.number.is_some() { report } else { leave });
        }
        self.code.bind_label(report);
        for (field, register) in [
            (self.target.context.exit, number),
            (self.target.context.frame, I::SCALARS),
            (self.target.context.fuel, I::FUEL),
        ] {
            self.code.store(I::CONTEXT.at(field), register.into(), Width::U64);
        }
        self.code.copy(I::FUEL, Constant(-1));
        self.code.bind_label(leave);
        self.code.leave(self.frame);
    }
}
