//! The routine for each operation of the runtime class.

#[cfg(feature = "f32")]
use super::floats::perform as perform_float;
use super::integers::{apply_sign, count_ones, multiply_unsigned};
use super::operands::{Operation, Outcome, dispatch};
use crate::bytecode::{Op, PanicKind};
use crate::vm::machine::{Exit, Machine};
use crate::vm::object::Slot;
use crate::vm::object::flag::{REF_VALUES, STR_KEYS};
use crate::vm::stack::Field::{A, B, C};
use crate::vm::trap::TrapKind;
use core::ptr::slice_from_raw_parts;

#[cfg(not(feature = "f32"))]
#[inline(always)]
fn perform_float(_: &mut Operation<'_>, _: Op) -> Outcome {
    Err(TrapKind::WrongKind)
}

#[cfg(not(feature = "linear-memory"))]
impl Operation<'_> {
    fn perform_on_memory(&mut self, _: Op) -> Outcome {
        Err(TrapKind::WrongKind)
    }
}

/// Runs the instruction at the cursor, and advances. On any exit but a checkpoint, the cursor stays.
///
/// # Safety
/// `op` must be that instruction's operation, and of the runtime class. The host table must point
/// to the VM's state.
#[cfg_attr(tail_calls, inline(always))]
pub(crate) unsafe fn perform(m: &mut Machine<'_>, op: Op) -> Result<(), Exit> {
    const STR_REF: u8 = STR_KEYS | REF_VALUES;
    debug_assert_eq!(op, m.stack.cursor().op());
    // SAFETY: the cursor is on an `op` instruction, and each arm calls the routine for its `op`.
    let m = unsafe { Operation::new(m) };
    dispatch! { op; perform_float(m, op);
        CallHost => Ok(m.call_host()?),
        Pow | PowU64 => m.pow(op == Op::Pow),
        CountOnes => m.put(count_ones(m.int(B) as u64).into()),
        Panic => Err(classify_panic(m.stack.cursor().unsigned(B))),

        NewStruct => m.build_struct(),
        NewArray => m.build_array(),
        Fill => m.fill(),
        FillRef => m.fill_refs(),
        Push => m.push_scalar(),
        PushByte => m.push_byte(),
        PushRef => m.push_ref(),
        PushPacked => m.push_packed((m.int(B) as u32).into()),
        FillPacked => m.fill_packed((m.int(C) as u32).into()),
        SwapPacked => m.swap_packed(),
        SortPacked => m.sort_packed(m.stack.cursor().unsigned(B)),
        Pop => m.pop_scalar(),
        PopRef => m.pop_ref(),
        Clear => m.clear(),
        Slice => m.slice(),
        ArrayEq => m.compare_arrays(),
        Reserve => m.reserve_elements(),
        Truncate => m.truncate(),
        Extend => m.extend(),
        MoveTail => m.move_tail(),
        MemoryCopy | MemoryFill | MemoryGrow | MemoryInit | MemoryMap => m.perform_on_memory(op),
        SortInts => m.sort_ints(),
        SortFloats => m.sort_floats(),
        SortStrs => m.sort_strs(),

        LoadData | LoadStr => m.load_constant(op == Op::LoadData),
        Concat => m.concat_operands(),
        StrEq | StrCompare | StartsWith | EndsWith => m.compare_strs(op),
        Find => m.find(0),
        FindFrom => m.find_from(),
        Split => m.split(),
        Replace => m.replace(),
        Join => m.join(),
        Trim => m.trim(),
        IsInt | ParseInt => m.parse_int(op == Op::IsInt),
        IsUtf8 | ToStr => m.decode_utf8(op == Op::IsUtf8),
        ToBytes => m.encode_utf8(),
        IsAlphabetic => m.test_alphabetic(),
        ToLowercase | ToUppercase => m.convert_case(op == Op::ToUppercase),

        TextLiteral => m.text_literal(),
        TextStr => m.text_str(),
        TextBool => m.text_bool(),
        TextInt | TextU64 => m.text_int(op == Op::TextInt),
        TextChar => m.text_char(),
        TextQuoted => m.text_quoted(),
        TextQuotedChar => m.text_quoted_char(),
        TextPad => m.text_pad(m.stack.cursor().unsigned(A)),
        TextPadBy => m.text_pad_by(),
        TextEnd | TextAppend => m.text_end(op == Op::TextAppend),

        NewMap => m.build_map(),
        IntMapHas => m.map_has(0),
        StrMapHas => m.map_has(STR_KEYS),
        IntMapGet => m.map_get(0, false),
        IntMapGetRef => m.map_get(REF_VALUES, false),
        StrMapGet => m.map_get(STR_KEYS, false),
        StrMapGetRef => m.map_get(STR_REF, false),
        IntMapGetOr => m.map_get(0, true),
        IntMapGetOrRef => m.map_get(REF_VALUES, true),
        StrMapGetOr => m.map_get(STR_KEYS, true),
        StrMapGetOrRef => m.map_get(STR_REF, true),
        IntMapSet => m.map_set(0),
        IntMapSetRef => m.map_set(REF_VALUES),
        StrMapSet => m.map_set(STR_KEYS),
        StrMapSetRef => m.map_set(STR_REF),
        IntMapRemove => m.map_remove(0),
        IntMapRemoveRef => m.map_remove(REF_VALUES),
        StrMapRemove => m.map_remove(STR_KEYS),
        StrMapRemoveRef => m.map_remove(STR_REF),
        Keys | Values => m.collect_keys_or_values(op == Op::Keys),
        MapVersion => m.get_map_version(),
        MapNext => m.advance_map_cursor(),
        MapKey | MapKeyRef => m.read_map_entry(STR_KEYS, op == Op::MapKeyRef),
        MapValue | MapValueRef => m.read_map_entry(REF_VALUES, op == Op::MapValueRef),
    }?;
    // SAFETY: every runtime operation falls through.
    unsafe { m.stack.advance() };
    if m.fuel.slice() < 0 { Err(Exit::Checkpoint) } else { Ok(()) }
}

#[inline(always)]
fn classify_panic(selector: usize) -> TrapKind {
    match selector {
        _ if selector == PanicKind::Assertion as usize => TrapKind::Assertion,
        _ if selector == PanicKind::None as usize => TrapKind::None,
        _ if selector == PanicKind::Range as usize => TrapKind::Range,
        _ => TrapKind::Panic,
    }
}

impl Operation<'_> {
    #[inline]
    fn call_host(&mut self) -> Result<(), Exit> {
        self.prepayment.read_cost = 0;
        // SAFETY: the verifier checked the index, and loading fails unless every import is bound.
        // The function is in a block of its own, which it does not reach through the machine.
        unsafe {
            let index = self.stack.cursor().unsigned(C);
            self.hosts.slots().get_unchecked(index).unwrap_unchecked().as_mut().call(self)
        }
    }

    #[cfg_attr(not(compact), inline(never))]
    fn pow(&mut self, is_signed: bool) -> Outcome {
        let mul = |a: u64, b| multiply_unsigned(a, b).ok_or(TrapKind::Overflow);
        let value = self.int(B);
        let mut base = if is_signed { value.unsigned_abs() } else { value as u64 };
        let mut power = 1;
        let exponent = u64::try_from(self.int(C)).map_err(|_| TrapKind::Range)?;
        let is_negative = value < 0 && exponent & 1 == 1;
        // From 64 on, the magnitude is 0 or 1, or overflows. The limit bounds the time.
        let mut exponent = exponent.min(64) as u32;
        while exponent != 0 {
            if exponent & 1 == 1 {
                power = mul(power, base)?;
            }
            exponent >>= 1;
            if exponent != 0 {
                base = mul(base, base)?;
            }
        }
        let power = if is_signed { apply_sign(power, is_negative) } else { Some(power as i64) };
        self.put(power.ok_or(TrapKind::Overflow)?)
    }

    #[inline]
    fn load_constant(&mut self, is_array: bool) -> Outcome {
        let first = if is_array { self.module.literal_count() } else { 0 };
        let index = first + self.stack.cursor().wide() as usize;
        // SAFETY: the verifier checked the index, and loading created every constant.
        let object = unsafe { *self.module.literal_cache().cast::<Slot>().add(index) };
        self.stack.cursor().set_object(A, object);
        Ok(())
    }

    #[inline]
    fn build_struct(&mut self) -> Outcome {
        let cursor = *self.stack.cursor();
        let shape = cursor.unsigned(C);
        let scalars = slice_from_raw_parts(cursor.scalar_slot(A), shape & 0xFF);
        let refs = slice_from_raw_parts(cursor.ref_slot(B), shape >> 8);
        // SAFETY: the verifier checked both windows against the shape.
        let object = unsafe { self.new_struct(scalars, refs) }?;
        self.stack.cursor().set_object(B, Some(object));
        Ok(())
    }
}
