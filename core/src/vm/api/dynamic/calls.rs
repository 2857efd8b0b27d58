//! Calling a script function with [`Value`]s.

use super::declaration::{Declaration, Definer};
use super::transfer::{
    lend_array, load_object, load_scalar, store_object, store_scalar, zip_structs,
};
use super::value::Value;
use crate::bytecode::{Symbol, Type};
use crate::vm::api::callee::{Callee, Function};
use crate::vm::api::dynamic_cache::PreparedCall;
use crate::vm::api::dynamic_signature::{
    DynamicSignature, HAS_COMPOUND_TYPES, TypeCodes, count_slots,
};
use crate::vm::api::instance::{Instance, LoanGuard};
use crate::vm::api::vm::Vm;
use crate::vm::machine::Exit;
use crate::vm::object::Slot;
use crate::vm::{Error, Name, TrapKind, interpreter};
use core::mem::MaybeUninit;

impl Function {
    /// The function as two integers, for a handle in another language. The first is never 0.
    #[inline]
    pub fn to_bits(self) -> [u32; 2] {
        [self.index, self.checksum]
    }

    /// The inverse of [`to_bits`](Self::to_bits). A VM refuses bits that are not from its image.
    #[inline]
    pub fn from_bits([index, checksum]: [u32; 2]) -> Option<Self> {
        (index != 0).then_some(Self { index, checksum })
    }
}

impl<A, T> Vm<'_, A, T> {
    /// As [`checked_function`](Self::checked_function), for a `declaration` such as
    /// `fn update(level: f32) -> bool`. The parameters' names are optional.
    ///
    /// # Errors
    /// [`Error::Declaration`], [`Error::Unknown`] or [`Error::Mismatch`].
    pub fn find_declared_function(&self, declaration: &str) -> Result<Function, Error> {
        let declaration = Declaration::parse(declaration, Definer::Script)?;
        let function = self.function(declaration.name)?;
        // SAFETY: the function is the image's.
        declaration.check_types(self.image(), unsafe {
            self.instance.get_function_symbol(function.index)
        })?;
        Ok(function)
    }

    /// As [`call`](Self::call). `arguments` is an array, a `Vec` or a mutable slice. A result whose
    /// type a [`Value`] cannot have is returned with no contents.
    #[inline]
    pub fn call_dynamic<'x>(
        &mut self,
        callee: impl Callee,
        mut arguments: impl AsMut<[Value<'x>]>,
    ) -> Result<Value<'_>, Error> {
        let (function, mut result) = (callee.resolve(self.image())?.to_bits(), Value::UNIT);
        // SAFETY: the arguments are borrowed exclusively, and the VM stays borrowed with the result.
        unsafe { self.call_raw(function, arguments.as_mut(), &raw mut result) }?;
        Ok(result)
    }

    /// As [`call_dynamic`](Self::call_dynamic), for a caller in another language. On success the result
    /// is written to `result`, unless that is null.
    ///
    /// These are errors: a `function` that is not from [`Function::to_bits`]; a null `arguments`; and in
    /// an argument, an unknown type, a null or unaligned pointer, invalid UTF-8 or an invalid `char`.
    ///
    /// # Safety
    /// Other pointers must be valid. Nothing else may access the elements of a mutable argument during
    /// the call. The result borrows the VM.
    #[inline(always)]
    pub unsafe fn call_raw(
        &mut self,
        [index, checksum]: [u32; 2],
        arguments: *const [Value<'_>],
        result: *mut Value<'_>,
    ) -> Result<(), Error> {
        let (instance, mut codes) = (self.enter(), MaybeUninit::uninit());
        // SAFETY: `enter` sets the state, and `codes` outlives the call.
        unsafe {
            instance.prepare_dynamic(
                Function { index, checksum },
                arguments,
                codes.as_mut_ptr(),
            )?;
            instance.call_prepared(index, arguments, None, result)
        }
    }

    /// As [`start`](Self::start). Every argument is copied.
    pub fn start_dynamic(
        &mut self,
        callee: impl Callee,
        arguments: &[Value<'_>],
    ) -> Result<(), Error> {
        let (function, instance) = (callee.resolve(self.image())?, &mut self.instance);
        let mut codes = MaybeUninit::uninit();
        // SAFETY: the arguments are valid, nothing is lent, and `codes` outlives its use.
        unsafe {
            instance.prepare_dynamic(function, arguments, codes.as_mut_ptr())?;
            instance.entry_cost = instance.begin_dynamic(function.index, arguments, None, false)?;
        }
        instance.suspended = Some(function.index);
        Ok(())
    }

    /// As [`resume`](Self::resume).
    pub fn resume_dynamic(&mut self) -> Result<Value<'_>, Error> {
        let index = self.instance.suspended.ok_or(Error::Idle)?;
        self.run()?;
        // The top level has no return slot, whatever its symbol says.
        if index == 0 {
            return Ok(Value::UNIT);
        }
        let mut result = Value::UNIT;
        // SAFETY: function `index` of the image has just finished.
        unsafe {
            // The symbol of a closure has no types.
            let result_code = match &self.instance.dynamic_cache.compound_call {
                Some(call) if call.function_index == index => call.signature.result_code,
                _ => split_signature(self.instance.get_function_symbol(index)).1,
            };
            self.instance.take_value(result_code, &raw mut result)?;
        }
        Ok(result)
    }
}

/// The type codes of the parameters, and that of the result, which is `Opaque` if it is not a letter.
fn split_signature(symbol: Symbol<'_>) -> (&[u8], u8) {
    let is_continuation = |byte: u8| byte & 0xC0 == 0x80;
    let result_start = symbol.signature.iter().rposition(|&byte| !is_continuation(byte));
    match symbol.signature.split_at_checked(result_start.unwrap_or(0)) {
        Some((parameters, &[result @ b'A'..=b'z'])) => (parameters, result),
        Some((parameters, [_, ..])) => (parameters, Type::Opaque as u8),
        _ => (&[], Type::Unit as u8),
    }
}

/// Checks the size of each struct among the `arguments` of `function`.
///
/// # Safety
/// `arguments` must be null or valid.
unsafe fn check_struct_sizes(
    function: &str,
    arguments: *const [Value<'_>],
    signature: &DynamicSignature,
) -> Result<(), Error> {
    if arguments.is_null() || arguments.len() != signature.parameter_codes.len() {
        return Ok(());
    }
    // SAFETY: `arguments` is not null.
    let mut structs = zip_structs(unsafe { &*arguments }, &signature.struct_layouts);
    structs.try_for_each(|(bytes, layout)| match (bytes.len, layout.size.into()) {
        (actual, expected) if actual == expected => Ok(()),
        (actual, expected) => {
            Err(Error::StructSize { function: Name::new(function), expected, actual })
        }
    })
}

impl Instance<'_> {
    /// # Safety
    /// The image must have a function `index`.
    unsafe fn get_function_symbol(&self, index: u32) -> Symbol<'_> {
        // SAFETY: the caller guarantees the function.
        self.machine
            .module
            .image()
            .symbol(unsafe { self.machine.module.function(index as usize) }.symbol)
    }

    /// Checks that `callee` can be called now with this many `arguments`, and puts it in the cache.
    ///
    /// # Safety
    /// `arguments` must be null or valid. `codes` must be writable, and stay valid and otherwise unused
    /// until the call has begun.
    #[inline(always)]
    unsafe fn prepare_dynamic(
        &mut self,
        callee: Function,
        arguments: *const [Value<'_>],
        codes: *mut TypeCodes,
    ) -> Result<(), Error> {
        let call = self.dynamic_cache.select_entry(callee.index);
        if call.callee == callee
            && call.parameter_codes.len() == arguments.len()
            && self.machine.stack.is_idle()
        {
            return Ok(());
        }
        // SAFETY: the contract is the same.
        unsafe { self.prepare_dynamic_slowly(callee, None, arguments, codes) }.map(drop)
    }

    /// As [`prepare_dynamic`](Self::prepare_dynamic). A callback's types come from `callback_type`, and
    /// not from its symbol. Returns whether the frame has a reference slot after the parameters.
    #[cold]
    #[inline(never)]
    pub(super) unsafe fn prepare_dynamic_slowly(
        &mut self,
        mut callee: Function,
        callback_type: Option<char>,
        arguments: *const [Value<'_>],
        codes: *mut TypeCodes,
    ) -> Result<bool, Error> {
        if callee.index == 0 || !callee.is_in(self.machine.module.image()) {
            return Err(Error::OtherImage);
        }
        if self.suspended.is_some() {
            return Err(Error::Busy);
        }
        if !self.machine.stack.is_idle() {
            // A host function panicked.
            self.machine.unwind();
        }
        // SAFETY: the image has this function.
        let function = unsafe { self.machine.module.function(callee.index as usize) };
        self.machine.prepare_call(function)?;
        let image = self.machine.module.image();
        let symbol = image.symbol(function.symbol);
        let (index, (mut parameter_codes, mut result_code)) =
            (callee.index, split_signature(symbol));
        if HAS_COMPOUND_TYPES
            && (callback_type.is_some() || parameter_codes.iter().any(|code| !code.is_ascii()))
        {
            let signature =
                self.dynamic_cache.load_signature(image, index, callback_type, symbol)?;
            // SAFETY: the contract is the same.
            unsafe {
                check_struct_sizes(symbol.name, arguments, signature)?;
                codes.write(signature.parameter_codes.clone());
                (parameter_codes, result_code) = (&*codes, signature.result_code);
            }
            // The next call must not find `codes`, so its lookup must miss.
            callee.index = index.wrapping_add(1);
        }
        let (scalar_count, ref_count) = count_slots(parameter_codes);
        if scalar_count > function.scalars || ref_count > function.refs {
            return Err(TrapKind::WrongKind.into());
        }
        *self.dynamic_cache.select_entry(index) = PreparedCall {
            callee,
            entry: self.machine.module.locate_instruction(function.entry as usize),
            entry_cost: function.len,
            parameter_codes,
            result_code,
            has_text_parameter: parameter_codes
                .iter()
                .any(|&code| Type::from_letter(code) == Type::Str),
            has_object_parameter: ref_count != 0,
        };
        if parameter_codes.len() != arguments.len() {
            // SAFETY: the entry is this function's, and the contract is the same.
            return Err(unsafe { self.refuse_arguments(index, arguments, None) });
        }
        Ok(ref_count < function.refs)
    }

    /// Runs the function `index`, with its arrays and structs lent, and writes its result unless `result`
    /// is null.
    ///
    /// # Safety
    /// As for [`begin_dynamic`](Self::begin_dynamic), and the host table must point to the VM's state.
    #[inline(always)]
    pub(super) unsafe fn call_prepared(
        &mut self,
        index: u32,
        arguments: *const [Value<'_>],
        environment: Option<Slot>,
        result: *mut Value<'_>,
    ) -> Result<(), Error> {
        // SAFETY: dropping the guard, on any path, detaches what was lent. A host function cannot make a
        // dynamic call, so the cache does not change meanwhile.
        unsafe {
            let may_lend = self.dynamic_cache.select_entry(index).has_object_parameter;
            let guard = LoanGuard { instance: self, may_lend };
            let entry_cost = guard.instance.begin_dynamic(index, arguments, environment, true)?;
            match guard.instance.run_dynamic_call(entry_cost) {
                Exit::Finished => guard.instance.machine.stack.set_idle(),
                exit => guard.instance.conclude_slowly(exit, index)?,
            }
            // A build for size would call the destructor even with nothing to detach.
            if may_lend {
                drop(guard)
            } else {
                core::mem::forget(guard)
            }
            if result.is_null() {
                return Ok(());
            }
            let result_code = self.dynamic_cache.select_entry(index).result_code;
            Ok(self.take_value(result_code, result)?)
        }
    }

    /// Begins a call of the function `index`, stores `arguments`, and returns the cost of entering it.
    ///
    /// # Safety
    /// [`prepare_dynamic`](Self::prepare_dynamic) must have just succeeded for both. With `lends`, the
    /// loans must be detached while `arguments` is valid. The frame must have a slot for `environment`,
    /// if there is one.
    #[inline(always)]
    unsafe fn begin_dynamic(
        &mut self,
        index: u32,
        arguments: *const [Value<'_>],
        environment: Option<Slot>,
        lends: bool,
    ) -> Result<u32, Error> {
        let Self { machine, dynamic_cache, fuel_per_call, .. } = self;
        let call = &*dynamic_cache.select_entry(index);
        if !lends || call.has_text_parameter {
            // The stack cannot shrink while the arguments are copied.
            machine.release_excess_stack();
        }
        if let Some(fuel) = *fuel_per_call {
            machine.fuel = fuel;
        }
        // SAFETY: no call is in progress. The codes are valid, and for each there is an argument
        // and a slot in the frame.
        unsafe {
            machine.begin_call(call.entry);
            let (cursor, mut argument) = (*machine.stack.cursor(), arguments.cast::<Value<'_>>());
            let (mut scalar, mut object) = (cursor.scalars(), cursor.refs());
            let trap = 'store: {
                if argument.is_null() && !arguments.is_empty() {
                    break 'store None;
                }
                for &code in &*call.parameter_codes {
                    let value = &*argument;
                    if value.type_code != code {
                        break 'store None;
                    }
                    argument = argument.add(1);
                    if store_scalar(code, value, scalar) {
                        scalar = scalar.add(1);
                        continue;
                    }
                    let outcome = match lends && code != Type::Str as u8 {
                        true => lend_array(machine, value, object),
                        false => store_object(machine, value, object),
                    };
                    if let Err(kind) = outcome {
                        break 'store Some(kind);
                    }
                    object = object.add(1);
                }
                if let Some(environment) = environment {
                    *object = environment;
                }
                return Ok(call.entry_cost);
            };
            Err(self.refuse_arguments(index, arguments, trap))
        }
    }

    /// As [`run_new_call`](Self::run_new_call). A build for size takes the short path too, which
    /// offsets the cost of checking types at run time.
    #[inline(always)]
    unsafe fn run_dynamic_call(&mut self, entry_cost: u32) -> Exit {
        // SAFETY: the contract is the same, and `try_consume` leaves a slice that is not negative.
        unsafe {
            if cfg!(all(compact, not(feature = "jit"))) && self.machine.fuel.try_consume(entry_cost)
            {
                return interpreter::run_short_call(&mut self.machine);
            }
            self.run_new_call(entry_cost)
        }
    }

    /// Ends a call of the function `index` before it has run. With no `trap`, `arguments` is null or
    /// has the wrong types.
    ///
    /// # Safety
    /// That function must have just been put in the cache, and `arguments` must be null or valid.
    #[cold]
    #[inline(never)]
    unsafe fn refuse_arguments(
        &mut self,
        index: u32,
        arguments: *const [Value<'_>],
        trap: Option<TrapKind>,
    ) -> Error {
        self.machine.unwind();
        if trap.is_some() || arguments.is_null() && !arguments.is_empty() {
            return trap.unwrap_or(TrapKind::Range).into();
        }
        // SAFETY: the caller guarantees the function and the arguments.
        unsafe {
            let (call, values) =
                (*self.dynamic_cache.select_entry(index), arguments.cast::<Value<'_>>());
            let [mut script, mut host] = [const { TypeCodes::new() }; 2];
            for position in 0..script.capacity() - 1 {
                if let Some(&code) = (&*call.parameter_codes).get(position) {
                    _ = script.push(code);
                }
                if position < arguments.len() {
                    let code = (*values.add(position)).type_code;
                    _ = host.push(if code.is_ascii_alphabetic() {
                        code
                    } else {
                        Type::Opaque as u8
                    });
                }
            }
            _ = (script.push(call.result_code), host.push(call.result_code));
            Error::mismatch(
                Symbol { signature: &script, ..self.get_function_symbol(index) },
                &host,
                true,
            )
        }
    }

    /// # Safety
    /// A function whose result has `type_code` must have just finished, and `value` must be writable.
    #[inline(always)]
    unsafe fn take_value(&mut self, type_code: u8, value: *mut Value<'_>) -> Result<(), TrapKind> {
        // SAFETY: as in `take_result`.
        unsafe {
            if load_scalar(type_code, self.machine.stack.cursor().return_slot(), value) {
                return Ok(());
            }
            let slot = self.machine.stack.cursor().refs();
            let outcome = load_object(&mut self.machine, (type_code, false), slot, value);
            *slot = None;
            outcome
        }
    }
}
