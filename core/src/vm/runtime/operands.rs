//! How a routine reads its operands and writes its result.

use crate::vm::machine::Machine;
use crate::vm::object::{ArrayMut, GrowableArray, MAX_LEN, Ref, Slot, Str, UntypedArray, flag};
use crate::vm::stack::Field::{self, A};
use crate::vm::trap::TrapKind;
use core::ops::{Deref, DerefMut};

pub(super) type Outcome = Result<(), TrapKind>;

/// A `match` on an operation, whose arms are compiled only if their first operation's feature is on.
/// Any other operation goes to `$fallback`.
macro_rules! dispatch {
    ($op:ident; $fallback:expr; $($first:ident $(| $other:ident)* => $routine:expr,)*) => {
        match $op {
            $(Op::$first $(| Op::$other)* if const { Op::$first.feature().is_enabled() } => $routine,)*
            _ => $fallback,
        }
    };
}
pub(super) use dispatch;

/// A machine whose cursor is on a verified instruction of the runtime class.
///
/// Only [`perform`](super::perform) creates one, and it calls only that instruction's routine. So
/// each field has the role that the routine expects. A routine gets its objects from operand slots
/// or from constructors that pin them, and writes its result last, so they survive its allocations.
#[repr(transparent)]
pub(super) struct Operation<'a>(Machine<'a>);

impl<'a> Deref for Operation<'a> {
    type Target = Machine<'a>;

    #[inline(always)]
    fn deref(&self) -> &Machine<'a> {
        &self.0
    }
}

impl DerefMut for Operation<'_> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut Self::Target {
        &mut self.0
    }
}

impl<'a> Operation<'a> {
    /// # Safety
    /// The cursor must be on a runtime instruction, and only its routine may be called.
    #[inline(always)]
    pub(super) unsafe fn new<'m>(machine: &'m mut Machine<'a>) -> &'m mut Self {
        // SAFETY: `Operation` is a transparent wrapper.
        unsafe { &mut *core::ptr::from_mut(machine).cast() }
    }

    /// Requires the fuel for making room for `additional` elements and for writing them, and makes
    /// the room.
    pub(super) fn reserve(&mut self, array: UntypedArray, additional: usize) -> Outcome {
        let object = array.sequence().object();
        if let Some(array) = GrowableArray::new(Some(object))
            && let (len, capacity) = (array.sequence().len(), array.sequence().capacity())
            && (capacity + 1..=array.compute_max_len()).contains(&len.saturating_add(additional))
        {
            // The interpreter's driver intercepts this, and runs the instruction in the reserve.
            return Err(TrapKind::ReadOnly);
        }
        // A request that must fail gets its own trap, however little fuel there is.
        if additional <= MAX_LEN && !object.has_flag(flag::LENT) {
            let compute_size = |count: usize| count.saturating_mul(object.kind().element_size());
            let growth_cost = compute_size(Machine::plan_growth(array, additional)) / 8;
            self.require_allocation(compute_size(additional), growth_cost)?;
        }
        // SAFETY: a routine's objects are roots.
        unsafe { self.0.reserve(array, additional) }
    }

    #[inline]
    pub(super) fn push<T: Copy>(&mut self, array: ArrayMut<T>, value: T) -> Outcome {
        if !array.has_spare_capacity() {
            self.reserve(array.untyped(), 1)?;
        }
        array.push_within_capacity(value);
        Ok(())
    }

    #[inline(always)]
    pub(super) fn push_str(&mut self, array: ArrayMut<Slot>, text: &str) -> Outcome {
        // SAFETY: a routine's objects are roots.
        unsafe { self.0.push_str(array, text) }
    }

    #[inline(always)]
    pub(super) fn concat(&mut self, left: Str, tail: &str) -> Result<Str, TrapKind> {
        // SAFETY: a routine's objects are roots.
        unsafe { self.0.concat(left, tail) }
    }

    #[cfg_attr(not(compact), inline(always))]
    #[cfg_attr(compact, inline(never))]
    pub(super) fn int(&self, field: Field) -> i64 {
        self.stack.cursor().scalar(field)
    }

    #[cfg_attr(not(compact), inline(always))]
    #[cfg_attr(compact, inline(never))]
    pub(super) fn string(&self, field: Field) -> Result<Str, TrapKind> {
        Str::new(self.stack.cursor().object(field))
    }

    #[cfg_attr(not(compact), inline)]
    #[cfg_attr(compact, inline(never))]
    pub(super) fn put(&mut self, value: i64) -> Outcome {
        self.stack.cursor().set_scalar(A, value);
        Ok(())
    }

    #[cfg(feature = "f32")]
    #[inline]
    pub(super) fn put_u32(&mut self, value: u32) -> Outcome {
        // SAFETY: the slot is in the frame, and no Rust reference to it exists.
        unsafe { crate::vm::stack::write_low_half(self.stack.cursor().scalar_slot(A), value) };
        Ok(())
    }

    /// Writes a new object to slot `a`, where it needs no pin.
    #[cfg_attr(not(compact), inline)]
    #[cfg_attr(compact, inline(never))]
    pub(super) fn put_object(&mut self, object: Ref) -> Outcome {
        self.stack.cursor().set_object(A, Some(object));
        self.heap.unpin();
        Ok(())
    }
}
