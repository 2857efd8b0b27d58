//! Host functions that take and return [`Value`]s.

use super::callbacks::{insert_callback, remove_callback};
use super::declaration::{Declaration, Definer};
use super::transfer::{find_elements, load_object, load_scalar, store_value, zip_structs};
use super::value::Value;
use crate::bytecode::{MAX_IMPORT_PARAMETERS, Section, Symbol, Type};
use crate::vm::api::builder::Builder;
use crate::vm::api::dynamic_signature::{
    CALLBACK, DynamicSignature, HAS_COMPOUND_TYPES, STRUCT, count_slots,
};
#[cfg(feature = "linear-memory")]
use crate::vm::api::guest_memory::GuestMemory;
use crate::vm::machine::{Exit, Host, Machine};
use crate::vm::memory::ALIGN;
use crate::vm::object::Slot;
use crate::vm::stack::Field;
use crate::vm::{Error, TrapKind};
use core::marker::PhantomData;
use core::mem::MaybeUninit;
use core::ptr::NonNull;

/// A call from a script to a function of [`Builder::bind_dynamic`].
pub struct HostCall<'c, 'a> {
    machine: &'c mut Machine<'a>,
    /// The first slot of the window in each bank.
    window: (*mut i64, *mut Slot),
    signature: &'c DynamicSignature,
}

/// How a [`HostCall`] ended.
#[must_use]
pub struct HostOutcome(Result<(), Exit>);

impl HostCall<'_, '_> {
    /// Returns a copy of `result` to the script. It traps unless that has the declared type.
    #[inline(always)]
    pub fn finish(self, result: &Value<'_>) -> HostOutcome {
        if result.type_code != self.signature.result_code
            || HAS_COMPOUND_TYPES && result.type_code == STRUCT && !self.has_result_size(result)
        {
            return self.fail("its result does not have the declared type");
        }
        // SAFETY: the verifier checked that the window holds the import's result, and it does not
        // lend. `result` may point into an argument, which stays in its slot until the copy is made.
        HostOutcome(unsafe { store_value(self.machine, result, self.window) }.map_err(Exit::from))
    }

    #[inline(never)]
    fn has_result_size(&self, result: &Value<'_>) -> bool {
        let expected = self.signature.struct_layouts.last().map(|layout| layout.size.into());
        find_elements(result).map(|bytes| bytes.len) == expected
    }

    /// Keeps argument `index`, which is a closure or a function, for [`Vm::call_callback`] with `key`.
    /// This does not end the call.
    ///
    /// ```
    /// # use hakmem_core::vm::{Image, Vm, dynamic::Value};
    /// let bytes = crowny_compiler::compile("
    ///     extern fn subscribe(topic: u8, handler: fn(i32) -> bool);
    ///     for limit in [10, 20] { subscribe(limit as u8, |level| level > limit as i32); }
    /// ")?;
    /// let mut builder = Vm::builder(Image::new(&bytes)?, &std::alloc::System);
    /// builder.bind_dynamic("fn subscribe(u8, fn(i32) -> bool)", |_state, arguments, mut call| {
    ///     match call.keep_callback(1, arguments[0].get::<u8>().unwrap().into()) {
    ///         Ok(()) => call.finish(&Value::UNIT),
    ///         Err(_) => call.fail("cannot keep the handler"),
    ///     }
    /// })?;
    /// let mut vm = builder.load()?;
    /// vm.run()?;
    /// assert_eq!(vm.call_callback(10, [15_i32.into()])?.get(), Some(true));
    /// assert_eq!(vm.call_callback(20, [15_i32.into()])?.get(), Some(false));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    ///
    /// # Errors
    /// A trap of [`TrapKind::OutOfMemory`], or of [`TrapKind::Range`] if `key` is in use or the
    /// argument has another type.
    ///
    /// [`Vm::call_callback`]: crate::vm::Vm::call_callback
    pub fn keep_callback(&mut self, index: usize, key: u64) -> Result<(), Error> {
        let Some((earlier, [CALLBACK, ..])) =
            self.signature.parameter_codes.split_at_checked(index)
        else {
            return Err(TrapKind::Range.into());
        };
        let ((scalars, refs), (scalar_count, ref_count)) = (self.window, count_slots(earlier));
        // SAFETY: the window has the slots of every parameter.
        Ok(unsafe {
            let slots = (
                scalars.add(scalar_count as usize).cast_const(),
                refs.add(ref_count as usize).cast_const(),
            );
            insert_callback(self.machine, key, index, slots)
        }?)
    }

    /// As [`Vm::release_callback`](crate::vm::Vm::release_callback). This does not end the call.
    pub fn release_callback(&mut self, key: u64) -> Result<(), Error> {
        Ok(remove_callback(self.machine, key)?)
    }

    /// The linear memory of a WebAssembly guest. This does not end the call.
    #[cfg(feature = "linear-memory")]
    pub fn guest_memory(&mut self) -> GuestMemory<'_> {
        GuestMemory::new(self.machine)
    }

    /// Traps with [`TrapKind::Host`] and `message`.
    #[cold]
    pub fn fail(self, message: &'static str) -> HostOutcome {
        #[allow(clippy::useless_conversion, reason = "with `alloc`, a message is a `Cow`")]
        self.machine.hosts.set_error(message.into());
        HostOutcome(Err(TrapKind::Host.into()))
    }

    /// Suspends the script with [`Error::Waiting`]. When it is resumed, the function is called again
    /// with the same arguments.
    pub fn suspend(self) -> HostOutcome {
        HostOutcome(Err(Exit::Waiting))
    }
}

impl<'a, A, T: 'a> Builder<'a, A, T> {
    /// As [`bind`](Self::bind), for a `declaration` such as `fn read(channel: u8) -> i32`.
    ///
    /// `function` takes the [state](Self::state), the arguments and the call. An array or a struct is
    /// mutable if its parameter is declared `mut`, as in `fn fill(mut buffer: bytes)`.
    ///
    /// # Errors
    /// [`Error::Declaration`], [`Error::Mismatch`], or a trap if memory is exhausted.
    pub fn bind_dynamic<F>(&mut self, declaration: &str, function: F) -> Result<(), Error>
    where
        F: FnMut(&mut T, &mut [Value<'_>], HostCall<'_, '_>) -> HostOutcome + Send + 'a,
    {
        const { assert!(align_of::<F>() <= ALIGN, "box what the closure captures") };
        let declaration = Declaration::parse(declaration, Definer::Host)?;
        let machine = &mut self.instance.machine;
        let image = machine.module.image();
        let Some(index) = image.find(Section::Imports, declaration.name) else { return Ok(()) };
        let symbol = Symbol::parse(image.record_text(Section::Imports, index).unwrap_or_default());
        let mutable_mask = declaration.mutable_mask;
        let signature = declaration.check_types(image, symbol)?;
        let returns_object = Type::from_letter(signature.result_code).is_ref();
        if HAS_COMPOUND_TYPES && !fits_window(&signature, symbol) {
            return Err(TrapKind::WrongKind.into());
        }
        if index as usize >= machine.hosts.slots().len() {
            return Err(TrapKind::OutOfMemory.into());
        }
        // SAFETY: the table has a slot `index`, and `load` refuses an unbound one. The block has the
        // binding's size and alignment, and the import has its signature.
        unsafe {
            machine.unbind(index as usize);
            let block = machine.allocate_zeroed(1, size_of::<DynamicBinding<F, T>>())?;
            let block = NonNull::new_unchecked(block.start::<DynamicBinding<F, T>>());
            block.write(DynamicBinding {
                function,
                signature,
                returns_object,
                mutable_mask,
                marker: PhantomData,
            });
            machine.hosts.replace(index as usize, Some(block));
        }
        Ok(())
    }
}

/// The verifier checked each call against the window of `symbol`, which a forged one may understate.
fn fits_window(signature: &DynamicSignature, symbol: Symbol<'_>) -> bool {
    let (scalar_count, ref_count) = symbol.count_window_slots();
    [&signature.parameter_codes[..], &[signature.result_code]]
        .into_iter()
        .map(count_slots)
        .all(|used| used.0 <= scalar_count && used.1 <= ref_count)
}

struct DynamicBinding<F, T> {
    function: F,
    signature: DynamicSignature,
    returns_object: bool,
    mutable_mask: u16,
    marker: PhantomData<fn(T)>,
}

impl<F, T> Host for DynamicBinding<F, T>
where
    F: FnMut(&mut T, &mut [Value<'_>], HostCall<'_, '_>) -> HostOutcome + Send,
{
    unsafe fn call(&mut self, machine: &mut Machine<'_>) -> Result<(), Exit> {
        // The call cannot be repeated, so an excess must be released before its result needs room.
        if self.returns_object && machine.has_excess_stack() {
            return Err(TrapKind::OutOfMemory.into());
        }
        let cursor = *machine.stack.cursor();
        let window = (cursor.scalar_slot(Field::A), cursor.ref_slot(Field::B));
        let mut storage = [const { MaybeUninit::<Value<'_>>::uninit() }; MAX_IMPORT_PARAMETERS];
        let (first, (mut scalar, mut object)) = (storage.as_mut_ptr().cast::<Value<'_>>(), window);
        // SAFETY: as for `Bound`. `storage` has room for every argument, and a mutable one is used only
        // if no other has its object.
        unsafe {
            let mut argument = first;
            for &code in self.signature.parameter_codes.iter() {
                if load_scalar(code, scalar, argument) {
                    scalar = scalar.add(1);
                } else {
                    let is_mutable =
                        self.mutable_mask >> argument.offset_from_unsigned(first) & 1 == 1;
                    load_object(machine, (code, is_mutable), object, argument)?;
                    object = object.add(1);
                    scalar = scalar.add(usize::from(HAS_COMPOUND_TYPES && code == CALLBACK));
                }
                argument = argument.add(1);
            }
            let arguments =
                core::slice::from_raw_parts_mut(first, self.signature.parameter_codes.len());
            if HAS_COMPOUND_TYPES && !self.signature.struct_layouts.is_empty() {
                check_struct_layouts(arguments, &self.signature)?;
            }
            if self.mutable_mask != 0 {
                check_aliasing(arguments)?;
            }
            let state = &mut *machine.hosts.state::<T>();
            (self.function)(
                state,
                arguments,
                HostCall { machine, window, signature: &self.signature },
            )
            .0
        }
    }
}

/// Traps unless the host can access each struct through a pointer to its type. A forged image can pass
/// any bytes.
#[inline(never)]
fn check_struct_layouts(
    arguments: &[Value<'_>],
    signature: &DynamicSignature,
) -> Result<(), TrapKind> {
    let is_valid = zip_structs(arguments, &signature.struct_layouts).all(|(bytes, layout)| {
        bytes.len == layout.size.into()
            && bytes.data.addr() & (usize::from(layout.alignment) - 1) == 0
    });
    is_valid.then_some(()).ok_or(TrapKind::WrongKind)
}

/// Traps if a mutable array has the elements of another argument. Two objects never overlap in part.
fn check_aliasing(arguments: &[Value<'_>]) -> Result<(), TrapKind> {
    let find_data =
        |value: &Value<'_>| find_elements(value).filter(|it| it.len != 0).map(|it| it.data);
    for data in arguments.iter().filter(|value| value.is_mutable != 0).filter_map(find_data) {
        if arguments.iter().filter(|value| find_data(value) == Some(data)).count() > 1 {
            return Err(TrapKind::Aliased);
        }
    }
    Ok(())
}
