//! Moving a [`Value`] into a slot, and out of one.
//!
//! The functions for scalars are inlined, and dispatch once on the type code. Those for objects are not.

use super::value::{Elements, Value};
use crate::bytecode::{Type, USUAL_NAN, from_utf8};
use crate::vm::TrapKind;
use crate::vm::api::dynamic_signature::{CALLBACK, STRUCT, StructLayout};
use crate::vm::api::signature::ExactTypes;
use crate::vm::api::slots::{Element, Slots};
use crate::vm::api::values::{Load, Store};
use crate::vm::machine::Machine;
use crate::vm::object::{Kind, MAX_LEN, Slot, UntypedArray};
use core::hint::cold_path;
use core::ptr::{self, null_mut};

/// The type codes as constants, which a pattern can match without decoding a [`Type`].
macro_rules! define_codes {
    ($($name:ident = $variant:ident),*) => { $(const $name: u8 = Type::$variant as u8;)* };
}
define_codes!(UNIT = Unit, BOOL = Bool, CHAR = Char, STR = Str, F32 = F32, F64 = Float);
define_codes!(I8 = I8, I16 = I16, I32 = I32, I64 = Int, U8 = U8, U16 = U16, U32 = U32, U64 = U64);
define_codes!(I8S = I8s, I16S = I16s, I32S = I32s, I64S = Ints, F32S = F32s, F64S = Floats);
define_codes!(U8S = Bytes, U16S = U16s, U32S = U32s, U64S = U64s);

/// Whether a [`Value`] can have this type.
pub(super) fn is_supported(ty: Type) -> bool {
    !matches!(ty, Type::Strs | Type::Opaque)
}

/// The read-only kind and the size of an element, if `type_code` is that of an array of numbers.
/// A struct is an array of bytes.
#[inline(always)]
fn classify_array(type_code: u8) -> Option<(Kind, usize)> {
    match type_code {
        U8S | I8S | STRUCT => Some((Kind::Frozen, 1)),
        U16S | I16S => Some((Kind::Frozen16, 2)),
        U32S | I32S | F32S => Some((Kind::Frozen32, 4)),
        U64S | I64S | F64S => Some((Kind::Frozen64, 8)),
        _ => None,
    }
}

/// The elements of `value`, if it is a string, an array or a struct.
pub(super) fn find_elements(value: &Value<'_>) -> Option<Elements> {
    let has_elements = value.type_code == STR || classify_array(value.type_code).is_some();
    // SAFETY: the payload of these types is their elements.
    has_elements.then(|| unsafe { value.read_payload() })
}

/// The bytes of each struct among `values`, with the next of `layouts`.
pub(super) fn zip_structs(
    values: &[Value<'_>],
    layouts: &[StructLayout],
) -> impl Iterator<Item = (Elements, StructLayout)> {
    let structs = values.iter().filter(|value| value.type_code == STRUCT);
    structs.filter_map(find_elements).zip(layouts.iter().copied())
}

/// The elements of `value`. It refuses what a value from C can have, and a slice cannot.
///
/// # Safety
/// `value` must be a string, or an array whose elements have `size` bytes.
#[inline(always)]
unsafe fn validate_elements(value: &Value<'_>, size: usize) -> Result<*mut [u8], TrapKind> {
    // SAFETY: the caller's contract.
    let Elements { mut data, len } = unsafe { value.read_payload() };
    // One comparison finds both an empty array and one that may have too many bytes.
    if len.wrapping_sub(1) >= MAX_LEN / 8 {
        cold_path();
        len.checked_mul(size).filter(|&bytes| bytes <= MAX_LEN).ok_or(TrapKind::Range)?;
        data = if len == 0 { ptr::dangling_mut::<u64>().cast() } else { data };
    }
    let is_valid = !data.is_null() && data.addr() & (size - 1) == 0;
    is_valid.then_some(ptr::slice_from_raw_parts_mut(data, len)).ok_or(TrapKind::Range)
}

/// Stores `value` in `slot` if it is a valid scalar, and returns whether it was.
///
/// # Safety
/// `type_code` must be that of `value`, and `slot` must be valid if that is a scalar.
#[inline(always)]
pub(super) unsafe fn store_scalar(type_code: u8, value: &Value<'_>, slot: *mut i64) -> bool {
    // SAFETY: each arm reads the payload as its type.
    unsafe {
        slot.write(match type_code {
            I64 | U64 | F64 => value.read_payload::<i64>(),
            I32 | U32 | F32 => value.read_payload::<u32>().into(),
            I16 => value.read_payload::<i16>().into(),
            U16 => value.read_payload::<u16>().into(),
            I8 => value.read_payload::<i8>().into(),
            U8 => value.read_payload::<u8>().into(),
            BOOL => (value.read_payload::<u8>() != 0).into(),
            CHAR if char::from_u32(value.read_payload()).is_some() => {
                value.read_payload::<u32>().into()
            }
            _ => return false,
        });
    }
    true
}

/// Lends the array `value` in `slot`. Any other value is an error.
///
/// # Safety
/// `slot` must be a root, if `value` is an array. The loan must be detached while its elements are valid.
#[inline(always)]
pub(super) unsafe fn lend_array(
    machine: &mut Machine<'_>,
    value: &Value<'_>,
    slot: *mut Slot,
) -> Result<(), TrapKind> {
    let (kind, size) = classify_array(value.type_code).ok_or(TrapKind::Range)?;
    let kind = if value.is_mutable != 0 { kind.to_mutable() } else { kind };
    // SAFETY: the contract is the same, and the elements suit `kind`.
    unsafe { *slot = machine.lend_slice(kind, validate_elements(value, size)?)? };
    Ok(())
}

/// Stores a copy of the string or array `value` in `slot`. Any other value is an error.
///
/// # Safety
/// `slot` must be a root, if `value` is a string or an array.
#[inline(never)]
pub(super) unsafe fn store_object(
    machine: &mut Machine<'_>,
    value: &Value<'_>,
    slot: *mut Slot,
) -> Result<(), TrapKind> {
    // SAFETY: the contract is the same, and the elements are valid once they have been validated.
    unsafe {
        let slots = &mut Slots::new(machine, null_mut(), slot, ExactTypes::NONE);
        if value.type_code == STR {
            return from_utf8(&*validate_elements(value, 1)?).ok_or(TrapKind::Utf8)?.store(slots);
        }
        let (kind, size) = classify_array(value.type_code).ok_or(TrapKind::Range)?;
        let elements = validate_elements(value, size)?;
        let copy = slots.machine.copy_array(kind.to_mutable(), elements.cast(), elements.len())?;
        slots.put_object(copy)
    }
}

/// Stores a copy of `value` in `scalar` or in `object`, whichever its type uses.
///
/// # Safety
/// As for [`store_scalar`] and [`store_object`].
#[inline(always)]
pub(super) unsafe fn store_value(
    machine: &mut Machine<'_>,
    value: &Value<'_>,
    (scalar, object): (*mut i64, *mut Slot),
) -> Result<(), TrapKind> {
    // SAFETY: the contract is the same.
    unsafe {
        if store_scalar(value.type_code, value, scalar) || value.type_code == UNIT {
            return Ok(());
        }
        store_object(machine, value, object)
    }
}

/// Loads `slot` into `value` if `type_code` is that of `()` or of a valid scalar, and returns whether
/// it was.
///
/// # Safety
/// `value` must be writable, and `slot` must be valid if `type_code` is that of a scalar.
#[inline(always)]
pub(super) unsafe fn load_scalar(type_code: u8, slot: *const i64, value: *mut Value<'_>) -> bool {
    // SAFETY: each arm writes the payload as its type. NaNs are found by their bits, so that a VM with
    // no floats uses no floating-point register.
    unsafe {
        match type_code {
            I64 | U64 => Value::write_payload(value, *slot),
            I32 | U32 => Value::write_payload(value, *slot as u32),
            I16 | U16 => Value::write_payload(value, *slot as u16),
            I8 | U8 => Value::write_payload(value, *slot as u8),
            BOOL => Value::write_payload(value, *slot != 0),
            CHAR if let Some(character) = char::from_u32(*slot as u32) => {
                Value::write_payload(value, character)
            }
            F32 => {
                let is_nan = (*slot as u32) << 1 > f32::INFINITY.to_bits() << 1;
                Value::write_payload(value, if is_nan { 0x7FC0_0000 } else { *slot as u32 });
            }
            F64 => {
                let is_nan = (*slot as u64) << 1 > f64::INFINITY.to_bits() << 1;
                Value::write_payload(value, if is_nan { USUAL_NAN } else { *slot });
            }
            UNIT => {}
            _ => return false,
        }
        Value::write_type(value, type_code, false);
    }
    true
}

/// Loads `slot` into `value`, for a `type_code` that [`load_scalar`] has refused. A value whose type
/// is not supported has no contents.
///
/// # Safety
/// `value` must be writable. As for [`Load::load`] if `type_code` is that of a string or an array, and
/// exclusively if `is_mutable`.
#[inline(never)]
pub(super) unsafe fn load_object(
    machine: &mut Machine<'_>,
    (type_code, is_mutable): (u8, bool),
    slot: *mut Slot,
    value: *mut Value<'_>,
) -> Result<(), TrapKind> {
    /// # Safety
    /// As for `load_object`, for an array whose elements have the size of `T`.
    #[inline(always)]
    unsafe fn load_elements<T: Element>(slots: &mut Slots<'_, '_>) -> Result<Elements, TrapKind> {
        // SAFETY: the contract is the same.
        unsafe { slots.get_elements::<T>() }.map(Elements::new)
    }
    // SAFETY: each arm uses at most the one slot, and writes a valid value.
    unsafe {
        let slots = &mut Slots::new(machine, null_mut(), slot, ExactTypes::NONE);
        let size = classify_array(type_code).map(|(_, size)| size);
        let is_mutable = is_mutable && size.is_some();
        if is_mutable {
            UntypedArray::new_for_host(*slot)?;
        }
        let elements = match size {
            Some(1) => load_elements::<u8>(slots)?,
            Some(2) => load_elements::<u16>(slots)?,
            Some(4) => load_elements::<u32>(slots)?,
            Some(_) => load_elements::<u64>(slots)?,
            None if type_code == STR => Elements::new(<&str>::load(slots)?.as_bytes()),
            None if type_code == CHAR => return Err(TrapKind::Range),
            None => {
                value.write(if type_code == CALLBACK { Value::CALLBACK } else { Value::OPAQUE });
                return Ok(());
            }
        };
        Value::write_payload(value, elements);
        Value::write_type(value, type_code, is_mutable);
    }
    Ok(())
}

/// Loads `scalar` or `object` into `value`, whichever `type_code` uses.
///
/// # Safety
/// As for [`load_scalar`] and [`load_object`].
#[inline(always)]
pub(super) unsafe fn load_value(
    machine: &mut Machine<'_>,
    type_code: u8,
    (scalar, object): (*mut i64, *mut Slot),
    value: *mut Value<'_>,
) -> Result<(), TrapKind> {
    // SAFETY: the contract is the same.
    unsafe {
        if load_scalar(type_code, scalar, value) {
            return Ok(());
        }
        load_object(machine, (type_code, false), object, value)
    }
}
