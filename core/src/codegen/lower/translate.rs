//! The translation of each instruction to IR.

use super::arithmetic::IntType;
use super::facts::ARRAY_KINDS;
use super::flow::get_input_class;
use super::objects::{Bank, Endian, is_byte};
use super::rounding::Rounding;
use super::slots::holds;
use super::state::Lowering;
use crate::bytecode::{
    self, ArrayKind, Effect, Instruction, Location, Op, ScalarType, Section, for_each_op,
};
use crate::codegen::ir::{
    Binary, Checked, Class, Comparison, Condition, Operand, Size, Unary, Width,
};
use crate::codegen::optimise::hoisting::{find_access, is_memory_access};
use crate::codegen::target::MapAccess;

const SCALAR_KINDS: &[ArrayKind] = ARRAY_KINDS.split_at(4).0;

/// Expands rows of the opcode table to a pattern that matches the runtime class. Any other operation
/// that [`translate`](Lowering::translate) omits is then a compile error.
macro_rules! match_runtime_class {
    (@row Runtime $name:ident) => { Op::$name };
    (@row $class:ident $name:ident) => { Op::CallHost };
    ($($number:literal $name:ident $class:ident $feature:ident;)*) => {
        $(match_runtime_class!(@row $class $name))|*
    };
}

impl Lowering<'_> {
    /// Operations that differ only in [size](Self::get_size) or in an immediate share an arm.
    pub(super) fn translate(&mut self) {
        use Comparison::{Below, Eq, FloatEq, FloatLe, FloatLt, Le, Lt, Overlaps};
        use Endian::{Big, Little};
        use Size::{Bits32, Bits64};
        use Width::{U8, U16, U32, U64};
        let [a, b, c] = self.read_inputs();
        let (instruction, pointer, size) =
            (self.instruction, self.target.pointer_width, self.get_size());
        let compare =
            |left, comparison, right: Operand| Condition { size, ..holds(left, comparison, right) };
        let (has_fpu, helpers) = (self.target.has_float_registers, self.target.helpers);
        let t = self;
        match instruction.op {
            Op::Move | Op::LoadInt | Op::LoadImm32 | Op::LoadConstant => t.put_copy(b),
            Op::Move32 | Op::ExtendU32 if t.is_zero_extended(instruction.b) => t.put_copy(b),
            Op::Move32 | Op::ExtendU32 => t.put_unary(Unary::Truncate, b),
            Op::MoveRef => t.put_object(b),
            Op::LoadNone => t.clear_ref_slot(instruction.a),
            Op::GetGlobal => t.with(|t| t.global(Bank::Scalars), Self::get_scalar),
            Op::GetRefGlobal => t.with(|t| t.global(Bank::Refs), Self::get_object),
            Op::SetGlobal => t.with(|t| t.global(Bank::Scalars), |t, to| t.store(to, a)),
            Op::SetRefGlobal => {
                t.exit_if_lent(instruction.a);
                t.with(|t| t.global(Bank::Refs), |t, to| t.store_pointer(to, a));
            }
            Op::Define => t.define(Bank::Scalars),
            Op::DefineRef => t.define(Bank::Refs),

            Op::AddImm if t.checks.is_checked_index(instruction.b) => t.put_int(b, Binary::Add, c),
            Op::Add | Op::AddImm | Op::AddI32 | Op::AddImmI32 => t.put_checked(b, Checked::Add, c),
            Op::Sub | Op::SubI32 | Op::SubImmI32 => t.put_checked(b, Checked::Sub, c),
            Op::SubFromImm => t.put_checked(c, Checked::Sub, b),
            Op::Mul | Op::MulImm | Op::MulI32 | Op::MulImmI32 => t.put_checked(b, Checked::Mul, c),
            Op::AddU32 | Op::AddImmU32 | Op::AddU64 => t.put_checked(b, Checked::AddUnsigned, c),
            Op::SubU32 | Op::SubImmU32 | Op::SubU64 => t.put_checked(b, Checked::SubUnsigned, c),
            Op::MulU32 | Op::MulU64 => t.put_checked(b, Checked::MulUnsigned, c),
            Op::MulAdd | Op::MulAddI32 => {
                let product = t.compute_checked(b, Checked::Mul, c);
                t.put_checked(a, Checked::Add, product);
            }
            Op::Div | Op::DivI32 => t.divide(b, Binary::Div, c),
            Op::Rem | Op::RemI32 => t.divide(b, Binary::Rem, c),
            Op::DivU32 | Op::DivU64 => t.divide(b, Binary::DivUnsigned, c),
            Op::RemU32 | Op::RemU64 => t.divide(b, Binary::RemUnsigned, c),
            Op::DivBy => t.put_int(b, Binary::Div, c),
            Op::RemBy => t.put_int(b, Binary::Rem, c),
            Op::WrappingAdd | Op::Add32 | Op::AddImm32 => t.put_int(b, Binary::Add, c),
            Op::WrappingSub | Op::Sub32 | Op::SubImm32 => t.put_int(b, Binary::Sub, c),
            Op::WrappingMul | Op::Mul32 | Op::MulImm32 => t.put_int(b, Binary::Mul, c),
            Op::MulAdd32 => t.with(
                |t| t.compute(b, Binary::Mul, c),
                |t, it| t.put_int(a, Binary::Add, it.into()),
            ),
            Op::Min | Op::MinI32 => t.put_int(b, Binary::Min, c),
            Op::Max | Op::MaxI32 => t.put_int(b, Binary::Max, c),
            Op::MinU32 => t.put_int(b, Binary::MinUnsigned, c),
            Op::MaxU32 => t.put_int(b, Binary::MaxUnsigned, c),
            Op::Abs | Op::AbsI32 => {
                let negated = t.compute_checked(0.into(), Checked::Sub, b);
                t.put_int(b, Binary::Max, negated);
            }

            Op::And | Op::AndImm | Op::And32 | Op::AndImm32 => t.put_int(b, Binary::And, c),
            Op::Or | Op::Or32 | Op::OrImm32 => t.put_int(b, Binary::Or, c),
            Op::Xor | Op::XorImm | Op::Xor32 | Op::XorImm32 => t.put_int(b, Binary::Xor, c),
            Op::Shl => t.shift(b, Binary::Shl, c),
            Op::Shr => t.shift(b, Binary::Shr, c),
            Op::ShrLogical => t.shift(b, Binary::ShrLogical, c),
            Op::ShlImm | Op::Shl32 | Op::ShlImm32 => t.put_int(b, Binary::Shl, c),
            Op::ShrImm | Op::ShrI32 | Op::ShrImmI32 => t.put_int(b, Binary::Shr, c),
            Op::ShrLogicalImm | Op::ShrU32 | Op::ShrImmU32 => t.put_int(b, Binary::ShrLogical, c),
            Op::Rotl | Op::Rotl32 | Op::RotlImm32 => t.put_int(b, Binary::RotateLeft, c),
            Op::LeadingZeros | Op::LeadingZeros32 => t.put_unary(Unary::LeadingZeros, b),
            Op::TrailingZeros | Op::TrailingZeros32 => t.put_unary(Unary::TrailingZeros, b),
            Op::SwapBytes | Op::SwapBytes32 => t.put_unary(Unary::SwapBytes, b),
            Op::CountOnes => t.with(|t| t.int(instruction.b), Self::count_ones),
            Op::CountOnes32 => t.with(|t| t.read_low_half(instruction.b), Self::count_ones),

            Op::ExtendI8 => t.put_unary(Unary::SignExtend(U8), b),
            Op::ExtendI16 => t.put_unary(Unary::SignExtend(U16), b),
            Op::ExtendI32 => t.put_sized_unary(Unary::SignExtend(U32), Bits64, b),
            Op::ToIndex => {
                t.with(|t| t.compute(b, Binary::MinUnsigned, i64::from(u32::MAX)), Self::put_copy)
            }

            Op::Eq | Op::RefEq | Op::Eq32 => t.put_test(compare(b, Eq, c)),
            Op::Ne | Op::Ne32 => t.put_test(!compare(b, Eq, c)),
            Op::Lt | Op::LtI32 => t.put_test(compare(b, Lt, c)),
            Op::Le | Op::LeI32 => t.put_test(compare(b, Le, c)),
            Op::LtU32 | Op::LtU64 => t.put_test(compare(b, Below, c)),
            Op::LeU32 | Op::LeU64 => t.put_test(!compare(c, Below, b)),

            Op::Assert | Op::AssertSome => t.require(!holds(a, Eq, 0)),
            Op::AssertUnsigned | Op::CheckUnsigned32 => {
                t.require(!compare(a, Overlaps, (-1 << instruction.b).into()))
            }
            Op::AssertSigned | Op::CheckSigned32 => {
                let min = -1_i64 << instruction.b;
                t.require(compare(min.into(), Le, a));
                t.require(compare(a, Le, (!min).into()));
            }
            Op::CheckShift => t.require(compare(a, Below, b)),

            Op::Len => t.len(),
            Op::LoadU8 => t.get_element(U8),
            Op::LoadI8 => t.get_signed_element(U8),
            Op::LoadU16 => t.get_element(U16),
            Op::LoadI16 => t.get_signed_element(U16),
            Op::Load32 => t.get_element(U32),
            Op::Get | Op::Load64 => t.get_element(U64),
            Op::GetRef | Op::LoadRef => {
                t.with(|t| t.element(instruction.c, pointer), Self::get_object)
            }
            Op::Store8 => t.set_element(c, U8),
            Op::Store16 => t.set_element(c, U16),
            Op::Store32 => t.set_element(c, U32),
            Op::Set | Op::Store64 => t.set_element(c, U64),
            Op::SetRef | Op::StoreRef => {
                t.exit_if_lent(instruction.c);
                t.set_element(c, pointer);
            }
            Op::GetByte => t.read(U8, Little),
            Op::SetByte => {
                if !matches!(c, Operand::Constant(0..=255)) {
                    t.require(is_byte(c));
                }
                t.write(U8, Little);
            }
            Op::Swap => t.swap(),
            Op::GetField => t.with(|t| t.field(Bank::Scalars), Self::get_scalar),
            Op::GetRefField => t.with(|t| t.field(Bank::Refs), Self::get_object),
            Op::SetField => t.with(|t| t.field(Bank::Scalars), |t, to| t.set(to, c, U64)),
            Op::SetRefField => {
                t.exit_if_lent(instruction.c);
                t.with(|t| t.field(Bank::Refs), |t, to| t.set(to, c, pointer));
            }

            Op::Read16Le => t.read(U16, Little),
            Op::Read16Be => t.read(U16, Big),
            Op::Read32Le => t.read(U32, Little),
            Op::Read32Be => t.read(U32, Big),
            Op::Read64Le => t.read(U64, Little),
            Op::Read64Be => t.read(U64, Big),
            Op::Write16Le => t.write(U16, Little),
            Op::Write16Be => t.write(U16, Big),
            Op::Write32Le => t.write(U32, Little),
            Op::Write32Be => t.write(U32, Big),
            Op::Write64Le => t.write(U64, Little),
            Op::Write64Be => t.write(U64, Big),

            Op::MemorySize => t.load_memory_size(),
            Op::MemoryAddress => t.add_addresses(),
            Op::AddScaled2 => t.add_scaled(b, c, 1),
            Op::AddScaled4 => t.add_scaled(b, c, 2),
            Op::AddScaled8 => t.add_scaled(b, c, 3),
            Op::XorRotl32 => t.accumulate(a, Binary::Xor, (b, Binary::RotateLeft, c)),
            Op::XorShr32 => t.accumulate(a, Binary::Xor, (b, Binary::ShrLogical, c)),
            Op::AddSum32 => t.accumulate(a, Binary::Add, (b, Binary::Add, c)),
            Op::AddXor32 => t.accumulate(a, Binary::Add, (b, Binary::Xor, c)),
            Op::AddAnd32 => t.accumulate(a, Binary::Add, (b, Binary::And, c)),
            Op::CountDown32 => t.count_down(a, b),
            Op::MemoryLoadU8 | Op::MemoryIndexU8 => t.load_memory(U8),
            Op::MemoryLoadI8 => t.load_signed_memory(U8),
            Op::MemoryLoadU16 | Op::MemoryIndexU16 => t.load_memory(U16),
            Op::MemoryLoadI16 => t.load_signed_memory(U16),
            Op::MemoryLoad32 | Op::MemoryIndex32 => t.load_memory(U32),
            Op::MemoryLoad64 => t.load_memory(U64),
            Op::MemoryStore8 => t.store_memory(U8),
            Op::MemoryStore16 => t.store_memory(U16),
            Op::MemoryStore32 => t.store_memory(U32),
            Op::MemoryStore64 => t.store_memory(U64),

            Op::JumpIfEq | Op::JumpIfEqImm | Op::JumpIfEq32 | Op::JumpIfEqImm32 => {
                t.branch(compare(a, Eq, b))
            }
            Op::JumpIfNe | Op::JumpIfNeImm | Op::JumpIfNe32 | Op::JumpIfNeImm32 => {
                t.branch(!compare(a, Eq, b))
            }
            Op::JumpIfLt | Op::JumpIfLtImm | Op::JumpIfLtI32 | Op::JumpIfLtImmI32 => {
                t.branch(compare(a, Lt, b))
            }
            Op::JumpIfLe | Op::JumpIfLeI32 => t.branch(compare(a, Le, b)),
            Op::JumpIfGeImm | Op::JumpIfGeImmI32 => t.branch(!compare(a, Lt, b)),
            Op::JumpIfLtU32 | Op::JumpIfLtImmU32 => t.branch(compare(a, Below, b)),
            Op::JumpIfLeU32 => t.branch(!compare(b, Below, a)),
            Op::JumpIfGeImmU32 => t.branch(!compare(a, Below, b)),
            // The mask has 16 bits, so the size does not matter, and C needs no cast.
            Op::JumpIfMask | Op::JumpIfMask32 => t.branch(holds(a, Overlaps, b)),
            Op::JumpUnlessMask | Op::JumpUnlessMask32 => t.branch(!holds(a, Overlaps, b)),
            Op::JumpIfNone => t.branch(holds(a, Eq, 0)),
            Op::JumpIfSome => t.branch(!holds(a, Eq, 0)),
            Op::Loop | Op::LoopI32 => t.emit_loop(a, Lt, b),
            Op::LoopU32 => t.emit_loop(a, Below, b),
            Op::LoopThrough | Op::LoopThroughI32 => t.emit_inclusive_loop(a, Lt, b),
            Op::LoopThroughU32 => t.emit_inclusive_loop(a, Below, b),
            Op::Jump => t.jump(),
            Op::JumpTable => t.emit_jump_table(a),

            Op::Call => t.call(),
            Op::CallIndirect => t.call_indirectly(),
            Op::ReturnMany => t.return_many(),
            Op::Return => t.return_with(a, None),
            Op::ReturnRef => t.return_with(0.into(), Some(a)),
            Op::ReturnUnit => t.return_with(0.into(), None),
            Op::Halt | Op::Unreachable => t.emit_exit_to(t.position),

            Op::FloatAdd | Op::F32Add => t.put_float(b, Binary::FloatAdd, c),
            Op::FloatSub | Op::F32Sub => t.put_float(b, Binary::FloatSub, c),
            Op::FloatMul | Op::F32Mul => t.put_float(b, Binary::FloatMul, c),
            Op::FloatDiv | Op::F32Div => t.put_float(b, Binary::FloatDiv, c),
            Op::FloatMulAdd | Op::F32MulAdd => t.accumulate_float(a, Binary::FloatAdd, [b, c]),
            Op::FloatMulSub | Op::F32MulSub => t.accumulate_float(a, Binary::FloatSub, [b, c]),
            Op::FloatNeg | Op::F32Neg => t.put_float_unary(Unary::FloatNeg, size, b),
            Op::FloatAbs | Op::F32Abs => t.put_float_unary(Unary::FloatAbs, size, b),
            Op::FloatSqrt | Op::F32Sqrt => t.put_float_unary(Unary::FloatSqrt, size, b),
            Op::FloatMin | Op::F32Min => t.put_either(b, c, compare(c, FloatLt, b)),
            Op::FloatMax | Op::F32Max => t.put_either(b, c, compare(b, FloatLt, c)),
            Op::FloatEq | Op::F32Eq => t.put_test(compare(b, FloatEq, c)),
            Op::FloatLt | Op::F32Lt => t.put_test(compare(b, FloatLt, c)),
            Op::FloatLe | Op::F32Le => t.put_test(compare(b, FloatLe, c)),
            Op::JumpIfFloatLt | Op::JumpIfF32Lt => t.branch(compare(a, FloatLt, b)),
            Op::JumpIfFloatLe | Op::JumpIfF32Le => t.branch(compare(a, FloatLe, b)),
            Op::JumpUnlessFloatLt | Op::JumpUnlessF32Lt => t.branch(!compare(a, FloatLt, b)),
            Op::JumpUnlessFloatLe | Op::JumpUnlessF32Le => t.branch(!compare(a, FloatLe, b)),

            Op::F32ToF64 => t.put_float_unary(Unary::FloatResize, Bits64, b),
            Op::F64ToF32 => t.put_float_unary(Unary::FloatResize, Bits32, b),
            Op::IntToFloat => t.convert_to_float(IntType::I64, Bits64),
            Op::I32ToF64 => t.convert_to_float(IntType::I32, Bits64),
            Op::U32ToF64 => t.convert_to_float(IntType::U32, Bits64),
            Op::I32ToF32 => t.convert_to_float(IntType::I32, Bits32),
            Op::U32ToF32 => t.convert_to_float(IntType::U32, Bits32),
            Op::FloatToInt => t.convert_to_int(b, Bits64, IntType::I64),
            Op::F64ToI32 => t.convert_to_int(b, Bits64, IntType::I32),
            Op::F64ToU32 => t.convert_to_int(b, Bits64, IntType::U32),
            Op::F32ToI32 => t.convert_to_int(b, Bits32, IntType::I32),
            Op::F32ToU32 => t.convert_to_int(b, Bits32, IntType::U32),
            Op::I64ToF32 => t.convert_to_float(IntType::I64, Bits32),
            Op::F32ToI64 => t.with(
                |t| t.read_float(instruction.b),
                |t, it| t.convert_to_int(it, Bits32, IntType::I64),
            ),
            Op::FloatCopySign | Op::F32CopySign => t.copy_sign(),
            // With software floats, one call of the runtime is faster than several of those.
            Op::Floor | Op::F32Floor if has_fpu => t.round(Rounding::Down),
            Op::Ceil | Op::F32Ceil if has_fpu => t.round(Rounding::Up),
            Op::Trunc | Op::F32Trunc if has_fpu => t.round(Rounding::TowardZero),
            Op::Nearest | Op::F32Nearest if has_fpu => t.round(Rounding::TiesToEven),
            Op::TruncSigned if has_fpu => t.truncate_checked(-1 << instruction.c),
            // The IR has no conversion to `u64`.
            Op::TruncUnsigned if has_fpu && instruction.c < 63 => t.truncate_checked(0),

            Op::Push => {
                t.with(|t| t.read_bits(instruction.b), |t, it| t.push(&[ArrayKind::Scalars], it))
            }
            Op::PushByte => {
                t.with(|t| t.int(instruction.b), |t, it| t.push(&[ArrayKind::Bytes], it))
            }
            Op::PushPacked => {
                t.with(|t| t.int(instruction.b), |t, it| t.push(&SCALAR_KINDS[1..], it))
            }
            Op::PushRef => {
                t.with(|t| t.object(instruction.b), |t, it| t.push(&[ArrayKind::Refs], it.into()))
            }
            Op::Pop => t.pop(SCALAR_KINDS),
            Op::PopRef => t.pop(&[ArrayKind::Refs]),
            Op::LoadStr => t.load_constant_object(instruction.bc()),
            Op::LoadData => {
                t.load_constant_object(t.image.count(Section::Literals) + instruction.bc())
            }
            Op::NewStruct if helpers.is_some() => t.build_struct(),
            Op::StrEq if let Some(layout) = helpers => t.compare_strings(layout),
            Op::MapNext | Op::MapKey | Op::MapKeyRef | Op::MapValue | Op::MapValueRef
                if let Some(layout) = helpers =>
            {
                t.iterate_map(layout)
            }
            op if let Some((layout, access)) = helpers.zip(MapAccess::of(op)) => {
                t.access_map(layout, access)
            }
            #[allow(unreachable_patterns, reason = "the pattern repeats operations")]
            for_each_op!(match_runtime_class) => t.runtime(),
        }
    }

    /// Increments `counter`, and jumps back while it compares to `limit` as `comparison` says.
    fn emit_loop(&mut self, counter: Operand, comparison: Comparison, limit: Operand) {
        let Instruction { op, a, b, .. } = self.instruction;
        let mut limit = limit;
        if a == b {
            // The limit is the counter's value before the increment.
            limit = self.compute_unary(Unary::Truncate, Size::Bits64, limit);
        }
        if op != Op::Loop || self.checks.is_checked_index(a) {
            self.put_int(counter, Binary::Add, 1.into());
        } else {
            self.put_checked(counter, Checked::Add, 1.into());
        }
        let counter = self.int(a);
        self.branch(self.compare(counter, comparison, limit));
    }

    /// Increments `counter` and jumps back, if it compares to `limit` as `comparison` says.
    fn emit_inclusive_loop(&mut self, counter: Operand, comparison: Comparison, limit: Operand) {
        let classes = self.classes;
        self.when(self.compare(counter, comparison, limit), |this| {
            this.put_int(counter, Binary::Add, 1.into());
            this.jump();
        });
        self.classes = classes;
    }

    /// The values of the instruction's three operands: 0 for one that is not a value, or that the
    /// runtime or an object check will read from its slot.
    fn read_inputs(&mut self) -> [Operand; 3] {
        use bytecode::Operand::*;
        let instruction @ Instruction { op, .. } = self.instruction;
        if op.class() == bytecode::Class::Runtime || is_memory_access(op) {
            return [0.into(); 3];
        }
        let image = self.image;
        let constant = |section, index| image.record::<i64>(section, index).unwrap_or(2).into();
        let checked_operand = match op.operands() {
            _ if op.effect() != Effect::Read(Location::Length)
                && find_access(instruction).is_none() =>
            {
                None
            }
            roles => roles.iter().position(|&role| role == Ref),
        };
        core::array::from_fn(|index| {
            let field = instruction.fields()[index];
            // A copy's value is its last input; an earlier input is an index.
            let moves_bits = op.scalar_type() == ScalarType::Any
                && op.class() == bytecode::Class::Plain
                && !op.operands()[index + 1..].contains(&In)
                && !matches!(op.effect(), Effect::Read(_));
            match op.operands()[index] {
                In if moves_bits
                    && (!op.is_narrow(index)
                        || self.get_class(self.classes, field) == Class::Float32) =>
                {
                    self.read_bits(field)
                }
                In | InOut => self.read_as(field, get_input_class(op)),
                Ref if checked_operand != Some(index) => self.object(field).into(),
                Signed => i64::from(field as i16).into(),
                Unsigned | Bits | Bits32 => i64::from(field).into(),
                Int32 => i64::from(instruction.bc() as i32).into(),
                Constant32 => constant(Section::Constants, instruction.bc()),
                Divisor => constant(Section::Divisors, field.into()),
                Unused | Out | Pair | Ref | RefOut | RefInOut | Window | RefWindow | RefCount
                | Count | Signature | Global32 | RefGlobal32 | Literal32 | Data32 | Field
                | Shape | Function | Import | Target | BackTarget | Target32 => 0.into(),
            }
        })
    }

    /// `second(self, first(self))`, which the borrow checker does not allow in one expression.
    fn with<T>(&mut self, first: impl FnOnce(&mut Self) -> T, second: impl FnOnce(&mut Self, T)) {
        let value = first(self);
        second(self, value);
    }
}
