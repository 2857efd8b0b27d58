//! The numeric operators. Most are one instruction; the others differ from a script's at some edge.

use hakmem_core::bytecode::Op;
use wasmparser::Operator;

use super::builder::{Condition, Deferred, FunctionBuilder, Value};
use crate::ir::{Arg, Domain, Effect, Node, Operation};

macro_rules! define_lookup {
    ($(#[$meta:meta])* fn $name:ident { $($($operator:ident)|+ => $op:ident,)* }) => {
        $(#[$meta])*
        fn $name(operator: &Operator<'_>) -> Option<Op> {
            match operator {
                $($(Operator::$operator)|+ => Some(Op::$op),)*
                _ => None,
            }
        }
    };
}

define_lookup! {
    /// `Move32` tells the passes that the high half is no longer needed.
    fn find_unary_op {
        I32Clz => LeadingZeros32, I32Ctz => TrailingZeros32, I32Popcnt => CountOnes32,
        I64Clz => LeadingZeros, I64Ctz => TrailingZeros, I64Popcnt => CountOnes,
        I32WrapI64 => Move32,
        I64ExtendI32S | I64Extend32S => ExtendI32, I64ExtendI32U => ExtendU32,

        F32Abs => F32Abs, F32Neg => F32Neg, F32Sqrt => F32Sqrt,
        F64Abs => FloatAbs, F64Neg => FloatNeg, F64Sqrt => FloatSqrt,

        F32ConvertI32S => I32ToF32, F32ConvertI32U => U32ToF32,
        F32ConvertI64S => I64ToF32, F32ConvertI64U => U64ToF32,
        F64ConvertI32S => I32ToF64, F64ConvertI32U => U32ToF64,
        F64ConvertI64S => IntToFloat, F64ConvertI64U => U64ToF64,
        F32DemoteF64 => F64ToF32, F64PromoteF32 => F32ToF64,
        I32TruncSatF32S => F32ToI32, I32TruncSatF32U => F32ToU32,
        I32TruncSatF64S => F64ToI32, I32TruncSatF64U => F64ToU32,
        I64TruncSatF32S => F32ToI64, I64TruncSatF32U => F32ToU64,
        I64TruncSatF64S => FloatToInt, I64TruncSatF64U => F64ToU64,
    }
}

define_lookup! {
    fn find_binary_op {
        I32Sub => Sub32, I32Mul => Mul32,
        I32DivS => DivI32, I32DivU => DivU32, I32RemU => RemU32,
        I32And => And32, I32Or => Or32, I32Xor => Xor32,
        I32Shl => Shl32, I32ShrS => ShrI32, I32ShrU => ShrU32, I32Rotl => Rotl32,
        I64Add => WrappingAdd, I64Sub => WrappingSub, I64Mul => WrappingMul,
        I64DivS => Div, I64DivU => DivU64, I64RemU => RemU64,
        I64And => And, I64Or => Or, I64Xor => Xor, I64Rotl => Rotl,
        F32Add => F32Add, F32Sub => F32Sub, F32Mul => F32Mul, F32Div => F32Div,
        F64Add => FloatAdd, F64Sub => FloatSub, F64Mul => FloatMul, F64Div => FloatDiv,
        F32Copysign => F32CopySign, F64Copysign => FloatCopySign,
    }
}

define_lookup! {
    fn find_rounding_op {
        F32Ceil => F32Ceil, F32Floor => F32Floor, F32Trunc => F32Trunc, F32Nearest => F32Nearest,
        F64Ceil => Ceil, F64Floor => Floor, F64Trunc => Trunc, F64Nearest => Nearest,
    }
}

#[derive(Clone, Copy)]
enum Comparison {
    Eq,
    Ne,
    Lt,
    Le,
    Gt,
    Ge,
}

fn find_comparison(operator: &Operator<'_>) -> Option<(Comparison, Domain)> {
    macro_rules! look_up {
        ($($comparison:ident: $($operator:ident $domain:ident),*;)*) => {
            match operator {
                $($(Operator::$operator => Some((Comparison::$comparison, Domain::$domain)),)*)*
                _ => None,
            }
        };
    }
    look_up! {
        Eq: I32Eq I32, I64Eq I64, F32Eq F32, F64Eq F64;
        Ne: I32Ne I32, I64Ne I64, F32Ne F32, F64Ne F64;
        Lt: I32LtS I32, I32LtU U32, I64LtS I64, I64LtU U64, F32Lt F32, F64Lt F64;
        Le: I32LeS I32, I32LeU U32, I64LeS I64, I64LeU U64, F32Le F32, F64Le F64;
        Gt: I32GtS I32, I32GtU U32, I64GtS I64, I64GtU U64, F32Gt F32, F64Gt F64;
        Ge: I32GeS I32, I32GeU U32, I64GeS I64, I64GeU U64, F32Ge F32, F64Ge F64;
    }
}

impl FunctionBuilder<'_, '_> {
    /// Translates `operator`, which must be numeric.
    pub(super) fn translate_numeric(&mut self, operator: &Operator<'_>) {
        use Operator::*;
        if let Some((comparison, domain)) = find_comparison(operator) {
            return self.defer_comparison(comparison, domain);
        }
        let result = match operator {
            _ if let Some(op) = find_unary_op(operator) => {
                let operands = self.pop::<1>();
                self.compute(op, operands)
            }
            _ if let Some(op) = find_binary_op(operator) => {
                let operands = self.pop::<2>();
                self.compute(op, operands)
            }
            _ if let Some(op) = find_rounding_op(operator) => self.round(op),
            I64Eqz => {
                self.push(Value::Constant(0));
                return self.defer_comparison(Comparison::Eq, Domain::I64);
            }
            I32ReinterpretF32 | I64ReinterpretF64 | F32ReinterpretI32 | F64ReinterpretI64 => return,
            I32Add => self.add_i32(),
            I32Extend8S => self.extend_sign(Domain::I32, 8),
            I32Extend16S => self.extend_sign(Domain::I32, 16),
            I64Extend8S => self.extend_sign(Domain::I64, 8),
            I64Extend16S => self.extend_sign(Domain::I64, 16),
            I32RemS => self.compute_signed_remainder(Domain::I32),
            I64RemS => self.compute_signed_remainder(Domain::I64),
            I64Shl => self.shift_i64(Op::Shl),
            I64ShrS => self.shift_i64(Op::Shr),
            I64ShrU => self.shift_i64(Op::ShrLogical),
            I32Rotr => self.rotate_right(Op::Rotl32),
            I64Rotr => self.rotate_right(Op::Rotl),
            F32Min => self.compute_extremum(Domain::F32, false),
            F32Max => self.compute_extremum(Domain::F32, true),
            F64Min => self.compute_extremum(Domain::F64, false),
            F64Max => self.compute_extremum(Domain::F64, true),
            I32TruncF32S => self.truncate(Domain::F32, Op::TruncSigned, 31),
            I32TruncF32U => self.truncate(Domain::F32, Op::TruncUnsigned, 31),
            I32TruncF64S => self.truncate(Domain::F64, Op::TruncSigned, 31),
            I32TruncF64U => self.truncate(Domain::F64, Op::TruncUnsigned, 31),
            I64TruncF32S => self.truncate(Domain::F32, Op::TruncSigned, 63),
            I64TruncF32U => self.truncate(Domain::F32, Op::TruncUnsigned, 63),
            I64TruncF64S => self.truncate(Domain::F64, Op::TruncSigned, 63),
            I64TruncF64U => self.truncate(Domain::F64, Op::TruncUnsigned, 63),
            _ => unreachable!("validation refuses {operator:?}"),
        };
        self.push(result);
    }

    fn defer_comparison(&mut self, comparison: Comparison, domain: Domain) {
        let [left, right] = self.pop();
        self.deferred = Some(Deferred::Condition(match comparison {
            Comparison::Eq => Condition::new(left, Operation::Eq, right, domain),
            Comparison::Ne => Condition::new(left, Operation::Eq, right, domain).negate(),
            Comparison::Lt => Condition::new(left, Operation::Lt, right, domain),
            Comparison::Le => Condition::new(left, Operation::Le, right, domain),
            Comparison::Gt => Condition::new(right, Operation::Lt, left, domain),
            Comparison::Ge => Condition::new(right, Operation::Le, left, domain),
        }));
    }

    /// Absorbs a shift by 1 to 3 that has just computed an operand, as in the address of an element.
    fn add_i32(&mut self) -> Value {
        let [left, right] = self.pop();
        if let [.., Node::Instr(count), Node::Instr(shift)] = self.code.nodes[..]
            && (shift.op, shift.args[2]) == (Op::Shl32, count.args[0])
            && let Some(count @ 1..=3) = count.loaded_constant()
        {
            for (base, offset) in [(left, right), (right, left)] {
                if self.take_definition(offset, |_| true).is_some() {
                    let op = [Op::AddScaled2, Op::AddScaled4, Op::AddScaled8][count as usize - 1];
                    let operands = [self.load(base), shift.args[1]];
                    return self.emit_value(op, &operands, Effect::Pure);
                }
            }
        }
        self.compute(Op::Add32, [left, right])
    }

    /// Two shifts take less time than one of the VM's rare instructions.
    fn extend_sign(&mut self, domain: Domain, bit_count: u32) -> Value {
        let ([value], count) = (self.pop(), Value::Constant((domain.bits() - bit_count).into()));
        let shifted = self.compute(Operation::Shl.get_op(domain), [value, count]);
        self.compute(Operation::Shr.get_op(domain), [shifted, count])
    }

    /// `MIN % -1` is 0, where the VM's instruction traps.
    fn compute_signed_remainder(&mut self, domain: Domain) -> Value {
        let (operands @ [_, divisor], op) = (self.pop(), Operation::Rem.get_op(domain));
        if matches!(divisor, Value::Constant(value) if value != -1) {
            return self.compute(op, operands);
        }
        let is_minus_one = Condition::new(divisor, Operation::Eq, Value::Constant(-1), domain);
        self.compute_if(is_minus_one.negate(), Value::Constant(0), |it| it.compute(op, operands))
    }

    /// The count is taken modulo 64, where the VM's instruction traps.
    fn shift_i64(&mut self, op: Op) -> Value {
        let [value, count] = self.pop();
        let count = self.compute(Op::And, [count, Value::Constant(63)]);
        self.compute(op, [value, count])
    }

    fn rotate_right(&mut self, left_rotation: Op) -> Value {
        let [value, count] = self.pop();
        let count = self.compute(Op::Sub32, [Value::Constant(0), count]);
        self.compute(left_rotation, [value, count])
    }

    /// The VM's roundings pass a signalling NaN through. Multiplying by 1 makes it quiet.
    fn round(&mut self, op: Op) -> Value {
        let (multiplication, one) = match op.is_narrow(0) {
            true => (Op::F32Mul, 1_f32.to_bits().into()),
            false => (Op::FloatMul, 1_f64.to_bits().cast_signed()),
        };
        let [value] = self.pop();
        let quiet = self.compute(multiplication, [value, Value::Constant(one)]);
        self.compute(op, [quiet])
    }

    /// Unlike the VM's instructions, these propagate NaN, and order -0 before 0.
    fn compute_extremum(&mut self, domain: Domain, is_maximum: bool) -> Value {
        let operands @ [left, right] = self.pop();
        let (selection, bit_operation) = match is_maximum {
            true => (Operation::Max, Operation::And),
            false => (Operation::Min, Operation::Or),
        };
        let bits_domain = if domain == Domain::F32 { Domain::I32 } else { Domain::I64 };
        let [is_at_most, is_at_least] = [[left, right], [right, left]]
            .map(|[left, right]| Condition::new(left, Operation::Le, right, domain));
        let selected = self.compute(selection.get_op(domain), operands);
        let result = self.copy_to_temporary(selected);
        let end = self.code.label();
        self.emit_if(is_at_most, |this| {
            this.emit_branch(is_at_least.negate(), end);
            // The operands are equal, and may be zeros of opposite signs.
            let zero = this.compute(bit_operation.get_op(bits_domain), operands);
            this.emit_copy(result, zero);
        });
        self.emit_branch(is_at_least, end);
        let nan = self.compute(Operation::Add.get_op(domain), operands);
        self.emit_copy(result, nan);
        self.bind(end);
        Value::Temporary(result)
    }

    /// Emits `op`, which converts an `f64` to an integer whose top bit is `top_bit`, or traps.
    fn truncate(&mut self, source: Domain, op: Op, top_bit: i32) -> Value {
        let [value] = self.pop();
        let value = if source == Domain::F32 { self.compute(Op::F32ToF64, [value]) } else { value };
        let operands = [self.load(value), Arg::Imm(top_bit)];
        self.emit_value(op, &operands, Effect::Checked)
    }
}
