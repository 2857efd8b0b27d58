//! Multiway branches on an integer, a string or the variant of an enum.

use hakmem_core::bytecode::Op;

use super::layout::{EnumLayout, TAG, TAG_TYPE, get_domain};
use super::lowering::Lowering;
use crate::ir::{Arg, Bank, Label, Operation, Reg, Slots};
use crate::syntax::ast::CompareOp;
use crate::typeck::types::Type;
use crate::typeck::value::Value;

/// A value, or the index of a variant, and where it goes.
pub type Case = (i128, Label);

pub type StringCase<'a> = (&'a str, Label);

/// The most targets that callers give one multiway branch. Value numbering is quadratic in it.
pub const MAX_SWITCH_TARGETS: usize = 512;

/// The fewest and the most cases of a jump table.
const MIN_TABLE_CASES: usize = 4;
const MAX_TABLE_CASES: usize = 256;

/// The most entries that a jump table has for each case.
const MAX_ENTRIES_PER_CASE: i128 = 3;

/// The most cases that are tested one by one rather than by binary search.
const MAX_LINEAR_CASES: usize = 6;

impl<'a> Lowering<'_, 'a> {
    /// Goes to the case that `value`, of type `ty`, equals. With no `default`, it must equal one.
    pub(super) fn emit_switch(
        &mut self,
        ty: Type<'a>,
        value: Slots,
        mut cases: Vec<Case>,
        default: Option<Label>,
    ) {
        cases.sort_unstable_by_key(|&(key, _)| key);
        let (mut selector, mut selector_type, mut default) = (value.first(), ty, default);
        if let Type::Enum(_) = ty {
            let (layout, variants) = self.get_enum(ty);
            default = default.filter(|_| cases.len() < variants.len());
            if let Some(null) = layout.get_null_variant() {
                let index = cases.iter().position(|&(key, _)| key == null as i128);
                if let Some(target) = index.map(|index| cases.remove(index).1).or(default) {
                    self.emit(Op::JumpIfNone, &[selector.into(), Arg::Unused, Arg::Label(target)]);
                }
                default = default.filter(|_| cases.len() + 1 < variants.len());
            }
            if let EnumLayout::Boxed { .. } = layout {
                let tag = self.new_registers(TAG);
                self.read_immutable_fields(selector, [0; 2], tag);
                selector = tag.first();
            }
            selector_type = TAG_TYPE;
        }
        // If only the null variant can occur, the branch above is always taken.
        if let Some(default) = default.or_else(|| Some(cases.pop()?.1)) {
            self.emit_cases(selector_type, selector, &cases, default);
        }
    }

    /// As [`emit_switch`](Self::emit_switch), for a string. Its length and a few of its bytes select
    /// the one case that it is then compared with.
    pub(super) fn emit_string_switch(
        &mut self,
        text: Reg,
        mut cases: Vec<StringCase<'a>>,
        default: Option<Label>,
    ) {
        let Some(default) = default.or_else(|| Some(cases.pop()?.1)) else { return };
        cases.sort_unstable_by_key(|&(key, _)| (key.len(), key));
        let length = self.new_temporary(Bank::Scalar);
        self.length(Type::Str, text, length);
        let mut pending = self.split_cases(length, &cases, str::len, default);
        while let Some((cases, label)) = pending.pop() {
            self.bind(label);
            let ((first, target), (last, _)) = (cases[0], cases[cases.len() - 1]);
            let mismatch = first.bytes().zip(last.bytes()).position(|(a, b)| a != b);
            let Some(index) = mismatch else {
                self.branch_unless_bytes(text, first, default);
                self.jump(target);
                continue;
            };
            let byte = self.read_byte(text, index);
            pending.extend(self.split_cases(
                byte,
                cases,
                |it| it.as_bytes()[index].into(),
                default,
            ));
        }
    }

    /// Branches on `selector` to a new label for each run of `cases` that has one `get_key`.
    fn split_cases<'c>(
        &mut self,
        selector: Reg,
        cases: &'c [StringCase<'a>],
        get_key: impl Fn(&str) -> usize,
        default: Label,
    ) -> Vec<(&'c [StringCase<'a>], Label)> {
        let runs = cases.chunk_by(|a, b| get_key(a.0) == get_key(b.0));
        let mut runs = Vec::from_iter(runs.map(|run| (run, self.code.label())));
        let cases = runs.iter().map(|&(run, label)| (get_key(run[0].0) as i128, label));
        self.emit_cases(Type::Int, selector, &Vec::from_iter(cases), default);
        runs.reverse();
        runs
    }

    /// `cases` are sorted.
    fn emit_cases(&mut self, ty: Type<'a>, selector: Reg, cases: &[Case], default: Label) {
        if let [(min, _), .., (max, _)] = *cases
            && (MIN_TABLE_CASES..=MAX_TABLE_CASES).contains(&cases.len())
            && let capacity = MAX_ENTRIES_PER_CASE * cases.len() as i128
            && max - min < capacity
        {
            let base = if min >= 0 && max < capacity { 0 } else { min };
            let index = self.compute_table_index(ty, selector, base);
            // The encoder recognises this run.
            for &(key, target) in cases {
                let args = [index.into(), Arg::Imm((key - base) as i32), Arg::Label(target)];
                self.emit(Op::JumpIfEqImm32, &args);
            }
        } else if cases.len() > MAX_LINEAR_CASES {
            let ((lower, upper), upper_label) =
                (cases.split_at(cases.len() / 2), self.code.label());
            let pivot = self.load_key(ty, upper[0].0);
            self.branch_if(CompareOp::Ge, ty, [selector, pivot], upper_label);
            self.emit_cases(ty, selector, lower, default);
            self.bind(upper_label);
            return self.emit_cases(ty, selector, upper, default);
        } else {
            for &(key, target) in cases {
                self.branch_if_key(ty, selector, key, target);
            }
        }
        self.jump(default);
    }

    /// Jump threading looks for tests with no load of a constant between them.
    fn branch_if_key(&mut self, ty: Type<'a>, selector: Reg, key: i128, target: Label) {
        match Operation::JumpIfEq.find_immediate_form(get_domain(ty), key) {
            Some((op, key)) => self.emit(op, &[selector.into(), Arg::Imm(key), Arg::Label(target)]),
            None => {
                let key = self.load_key(ty, key);
                self.branch_if(CompareOp::Eq, ty, [selector, key], target);
            }
        }
    }

    fn load_key(&mut self, ty: Type, key: i128) -> Reg {
        let reg = self.new_temporary(Bank::Scalar);
        self.load_scalar(Value::from_integer(key, ty), ty, reg);
        reg
    }

    /// `selector - base` as a `u32`, which is out of every table's range if it does not fit.
    fn compute_table_index(&mut self, ty: Type, selector: Reg, base: i128) -> Reg {
        let (mut index, domain) = (selector, get_domain(ty));
        if base != 0 {
            let base = self.load_key(ty, base);
            index = self.emit_temporary(Operation::WrappingSub.get_op(domain), [selector, base]);
        }
        if domain.bits() == 64 { self.emit_temporary(Op::ToIndex, [index]) } else { index }
    }
}
