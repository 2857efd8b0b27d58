//! The functions that have been called dynamically, so that calling one again parses no symbol.

use super::callee::Function;
use super::dynamic_signature::DynamicSignature;
use super::types::{FunctionInfo, TypeInfo};
use crate::bytecode::{Image, Symbol, Type};
use crate::vm::module::InstructionPointer;
use crate::vm::{Error, Name};
use core::ptr;

const ENTRY_COUNT: usize = 4;

/// What it takes to begin a call of a function whose frame has been reserved.
#[derive(Clone, Copy)]
pub(super) struct PreparedCall {
    pub(super) callee: Function,
    pub(super) entry: InstructionPointer,
    pub(super) entry_cost: u32,
    /// The type code of each parameter, for which the frame has a slot. They are in the image, or
    /// else valid for one call, and `callee` then maps to another entry.
    pub(super) parameter_codes: *const [u8],
    pub(super) result_code: u8,
    pub(super) has_text_parameter: bool,
    pub(super) has_object_parameter: bool,
}

/// The types of a callback, or of a function with a compound parameter.
pub(super) struct CompoundCall {
    pub(super) function_index: u32,
    /// The code of its function type, if it was called as a callback.
    pub(super) callback_type: Option<char>,
    pub(super) signature: DynamicSignature,
}

/// As in `CallCache`, no entry becomes invalid.
pub(super) struct DynamicCache {
    /// Direct-mapped.
    entries: [PreparedCall; ENTRY_COUNT],
    /// The most recent one.
    pub(super) compound_call: Option<CompoundCall>,
}

impl DynamicCache {
    /// Each entry has a function that maps to another entry, so that no lookup matches it.
    pub(super) const EMPTY: Self = {
        let mut entries = [PreparedCall {
            callee: Function::NONE,
            entry: ptr::null(),
            entry_cost: 0,
            parameter_codes: &[],
            result_code: 0,
            has_text_parameter: false,
            has_object_parameter: false,
        }; ENTRY_COUNT];
        entries[0].callee.index = 1;
        Self { entries, compound_call: None }
    };

    /// The types of the function `function_index`, from the cache if it was the last such call.
    pub(super) fn load_signature(
        &mut self,
        image: Image<'_>,
        function_index: u32,
        callback_type: Option<char>,
        symbol: Symbol<'_>,
    ) -> Result<&DynamicSignature, Error> {
        let cached = &mut self.compound_call;
        cached.take_if(|call| {
            (call.function_index, call.callback_type) != (function_index, callback_type)
        });
        if let Some(call) = cached {
            return Ok(&call.signature);
        }
        let signature = match callback_type {
            Some(code) => DynamicSignature::from_types(
                &mut TypeInfo::from_code(image, code).members().map(|it| it.ty),
            ),
            None => {
                DynamicSignature::from_types(&mut FunctionInfo::new(image, symbol).list_types())
            }
        };
        let mut signature = signature.ok_or_else(|| Error::TooManyTypes(Name::new(symbol.name)))?;
        if !signature.result_code.is_ascii_alphabetic() {
            signature.result_code = Type::Opaque as u8;
        }
        Ok(&cached.insert(CompoundCall { function_index, callback_type, signature }).signature)
    }

    /// The entry that the function `index` maps to, which may be another function's.
    #[inline(always)]
    pub(super) fn select_entry(&mut self, index: u32) -> &mut PreparedCall {
        &mut self.entries[index as usize % ENTRY_COUNT]
    }
}
