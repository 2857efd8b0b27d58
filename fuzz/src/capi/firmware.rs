//! The C side of the boundary: an allocator and host functions that follow the fuzzer's choices.

use std::alloc::{self, Layout};
use std::cell::{Cell, RefCell};
use std::ffi::c_void;
use std::ptr::{null, null_mut};

use crowny_generator::Choices;
use hakmem_embedded::crowny::crowny_status::*;
use hakmem_embedded::crowny::*;

/// The context of every callback.
pub struct Firmware<'a> {
    pub choices: RefCell<Choices<'a>>,
    pub live_bytes: Cell<usize>,
    /// The allocator refuses the request at which this reaches 1, and the one after it.
    pub requests_until_failure: Cell<usize>,
    callbacks: [Cell<crowny_callback>; 3],
    /// The elements of values. Each is an allocation of its own, so a sanitizer sees its end.
    buffers: RefCell<Vec<Vec<u64>>>,
}

impl<'a> Firmware<'a> {
    pub fn new(input: &'a [u8]) -> Self {
        let (live_bytes, requests_until_failure, callbacks, buffers) = Default::default();
        Self {
            choices: Choices::new(input).into(),
            live_bytes,
            requests_until_failure,
            callbacks,
            buffers,
        }
    }

    pub fn choose_below(&self, bound: usize) -> usize {
        self.choices.borrow_mut().below(bound)
    }

    pub fn choose_callback(&self) -> &Cell<crowny_callback> {
        &self.callbacks[self.choose_below(self.callbacks.len())]
    }

    /// Frees the elements of every value, so that a loan which outlived its call is a use after free.
    pub fn free_buffers(&self) {
        self.buffers.take();
    }

    /// Usually a valid value of the type `letter`. Its memory is valid whenever the VM may accept it.
    pub fn make_value(&self, letter: u8) -> crowny_value {
        let choices = &mut *self.choices.borrow_mut();
        let letter = if choices.one_in(16) { choices.any() } else { letter };
        let mut payload = crowny_payload { array: crowny_elements { data: null_mut(), length: 0 } };
        if letter.is_ascii_lowercase() && !b"sy".contains(&letter) {
            payload.i64 = choices.integer();
        } else {
            let length = if letter == b'&' && !choices.one_in(8) { 4 } else { choices.below(5) };
            let mask = if choices.one_in(8) { u64::MAX } else { 0x7F7F_7F7F_7F7F_7F7F };
            let mut buffer = Vec::from_iter((0..=length).map(|_| choices.any::<u64>() & mask));
            let data = buffer.as_mut_ptr().cast::<c_void>();
            self.buffers.borrow_mut().push(buffer);
            payload.array = match choices.below(24) {
                21 => crowny_elements { data: null_mut(), length },
                22 => crowny_elements { data: data.wrapping_byte_add(1), length },
                23 => crowny_elements { data, length: usize::MAX - length },
                _ => crowny_elements { data, length },
            };
        }
        crowny_value { r#type: letter, is_mutable: choices.pick(&[1, 1, 0, 0xFF]), r#as: payload }
    }
}

/// Reads all of a value that the VM gave, and checks that text is UTF-8.
///
/// # Safety
/// `value` is from the VM, and still valid.
pub unsafe fn inspect_value(value: &crowny_value) {
    let element_size = match value.r#type {
        b's' | b'y' | b'C' | b'&' => 1,
        b'H' | b'T' => 2,
        b'W' | b'U' | b'R' => 4,
        b'I' | b'Q' | b'F' => 8,
        _ => return,
    };
    // SAFETY: the value is a string or an array.
    let bytes = unsafe {
        let crowny_elements { data, length } = value.r#as.array;
        assert!(data.addr().is_multiple_of(element_size));
        std::slice::from_raw_parts(data.cast::<u8>(), length * element_size)
    };
    assert!(String::from_utf8(bytes.into()).is_ok() || value.r#type != b's');
}

pub unsafe extern "C" fn resize(
    context: *mut c_void,
    block: *mut c_void,
    old_size: usize,
    new_size: usize,
) -> *mut c_void {
    // SAFETY: the context is the firmware, and the VM passes its own blocks with their sizes.
    unsafe {
        let Firmware { live_bytes, requests_until_failure: countdown, .. } = &*context.cast();
        if new_size > old_size
            && matches!(countdown.replace(countdown.get().saturating_sub(1)), 1 | 2)
        {
            return null_mut();
        }
        live_bytes.set(live_bytes.get() + new_size - old_size);
        let make_layout = |size| Layout::from_size_align(size, 8).unwrap();
        match (block.is_null(), new_size) {
            (true, _) => alloc::alloc(make_layout(new_size)).cast(),
            (false, 0) => (alloc::dealloc(block.cast(), make_layout(old_size)), null_mut()).1,
            (false, _) => alloc::realloc(block.cast(), make_layout(old_size), new_size).cast(),
        }
    }
}

/// A host function that keeps its second argument, and may release the callback that it replaces.
pub unsafe extern "C" fn subscribe(
    vm: *mut crowny_vm,
    _: *const crowny_value,
    context: *mut c_void,
) {
    // SAFETY: the context is the firmware, and a callback that has been kept is initialised.
    unsafe {
        let (firmware, mut callback) =
            (&*context.cast::<Firmware<'_>>(), std::mem::MaybeUninit::uninit());
        let index = [1, 1, 1, 1, 0, 2][firmware.choose_below(6)];
        if crowny_keep_callback(vm, index, Some(&mut callback)) == CROWNY_OK {
            assert_eq!(index, 1);
            let replaced = firmware.choose_callback().replace(callback.assume_init());
            if firmware.choose_below(2) == 0 {
                crowny_release_callback(vm, replaced);
            }
        }
    }
}

/// A host function of two parameters, whose result has the type `RESULT`.
pub unsafe extern "C" fn relay<const RESULT: u8>(
    vm: *mut crowny_vm,
    arguments: *const crowny_value,
    context: *mut c_void,
) {
    // SAFETY: the context is the firmware, and there are two arguments.
    unsafe {
        let (firmware, arguments) =
            (&*context.cast::<Firmware<'_>>(), &*arguments.cast::<[crowny_value; 2]>());
        for argument in arguments {
            inspect_value(argument);
            if argument.is_mutable != 0 {
                let crowny_elements { data, length } = argument.r#as.array;
                let element_count = if argument.r#type == b'&' { 2 } else { length };
                data.cast::<i16>().write_bytes(1, element_count);
            }
        }
        assert_eq!([crowny_destroy(vm), crowny_resume(vm, null_mut())], [CROWNY_ERROR_BUSY; 2]);
        let status = match firmware.choose_below(8) {
            0..4 => crowny_return_indirect(vm, Some(&firmware.make_value(RESULT))),
            4 => crowny_return_indirect(vm, arguments.first()),
            5 => crowny_suspend(vm),
            6 => crowny_fail(vm, null()),
            _ => return,
        };
        assert_eq!([status, crowny_suspend(vm)], [CROWNY_OK, CROWNY_ERROR_IDLE]);
    }
}
