//! What each operation does: one definition, which every dispatcher inlines.

mod arithmetic;
mod extensions;
mod floats;
mod lookups;
mod narrow;
mod objects;
mod wide;

use super::registers::{Break, Step};
use crate::vm::trap::TrapKind;

/// Defines a method of `Registers` for each operation, with the operation's name.
macro_rules! operations {
    ($registers:ident: $($name:ident => $body:expr,)*) => {
        #[allow(non_snake_case, unused_variables)]
        impl<D: Decoder> Registers<'_, '_, D> {$(
            /// # Safety
            /// The current instruction must have this operation.
            // Without optimisation, the locals of every inlined operation would share one frame.
            #[cfg_attr(not(unoptimised), inline(always))]
            pub(in crate::vm::interpreter) unsafe fn $name(&mut self) -> Step {
                let $registers = self;
                $body
            }
        )*}
    };
}

/// Calls the method for an operation of the opcode table, or asks for its routine in the runtime.
macro_rules! execute {
    ($r:ident, Runtime, Push) => { execute!(@fast_path $r, Push) };
    ($r:ident, Runtime, PushByte) => { execute!(@fast_path $r, PushByte) };
    ($r:ident, Runtime, PushRef) => { execute!(@fast_path $r, PushRef) };
    ($r:ident, Runtime, Pop) => { execute!(@fast_path $r, Pop) };
    ($r:ident, Runtime, PopRef) => { execute!(@fast_path $r, PopRef) };
    ($r:ident, Runtime, LoadStr) => { execute!(@fast_path $r, LoadStr) };
    ($r:ident, Runtime, StrEq) => { execute!(@fast_path $r, StrEq) };
    ($r:ident, Runtime, StrMapHas) => { execute!(@fast_path $r, StrMapHas) };
    ($r:ident, Runtime, StrMapGet) => { execute!(@fast_path $r, StrMapGet) };
    ($r:ident, Runtime, StrMapGetOr) => { execute!(@fast_path $r, StrMapGetOr) };
    ($r:ident, Runtime, StrMapGetRef) => { execute!(@fast_path $r, StrMapGetRef) };
    ($r:ident, Runtime, StrMapSet) => { execute!(@fast_path $r, StrMapSet) };
    ($r:ident, Runtime, StrMapGetOrRef) => { execute!(@fast_path $r, StrMapGetOrRef) };
    ($r:ident, Runtime, IntMapHas) => { execute!(@fast_path $r, IntMapHas) };
    ($r:ident, Runtime, IntMapGet) => { execute!(@fast_path $r, IntMapGet) };
    ($r:ident, Runtime, IntMapGetOr) => { execute!(@fast_path $r, IntMapGetOr) };
    ($r:ident, Runtime, IntMapGetRef) => { execute!(@fast_path $r, IntMapGetRef) };
    ($r:ident, Runtime, IntMapSet) => { execute!(@fast_path $r, IntMapSet) };
    ($r:ident, Runtime, MapNext) => { execute!(@fast_path $r, MapNext) };
    ($r:ident, Runtime, MapKey) => { execute!(@fast_path $r, MapKey) };
    ($r:ident, Runtime, MapKeyRef) => { execute!(@fast_path $r, MapKeyRef) };
    ($r:ident, Runtime, MapValue) => { execute!(@fast_path $r, MapValue) };
    ($r:ident, Runtime, MapValueRef) => { execute!(@fast_path $r, MapValueRef) };
    ($r:ident, Runtime, MemoryCopy) => { execute!(@fast_path $r, MemoryCopy) };
    ($r:ident, Runtime, $name:ident) => { Step::Err(Break::Runtime) };
    ($r:ident, $class:ident, $name:ident) => { $r.$name() };
    (@fast_path $r:ident, $name:ident) => {
        if cfg!(compact) { Err(Break::Runtime) } else { $r.$name() }
    };
}

pub(super) use execute;
use operations;

/// The result of a checked operation, or an overflow trap.
#[inline(always)]
fn check<T>(result: Option<T>) -> Result<T, Break> {
    match result {
        Some(value) => Ok(value),
        None => Err(TrapKind::Overflow.into()),
    }
}

/// Traps with `kind` unless `condition` holds.
#[inline(always)]
fn require(condition: bool, kind: TrapKind) -> Step {
    if condition { Ok(()) } else { Err(kind.into()) }
}

/// Stands for a function of a dependency that this build lacks.
#[cfg(not(feature = "f32"))]
fn unavailable<T>(_operand: T) -> T {
    unreachable!("the verifier refuses the operations of a disabled feature")
}
