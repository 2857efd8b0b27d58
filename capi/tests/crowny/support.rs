//! A firmware, as far as the tests need one.

use std::alloc::{self, Layout};
use std::cell::Cell;
use std::ffi::{CStr, c_void};
use std::mem::MaybeUninit;
pub use std::ptr::{null, null_mut};

pub use hakmem_embedded::crowny::crowny_status::*;
pub use hakmem_embedded::crowny::crowny_trap_kind::*;
pub use hakmem_embedded::crowny::crowny_type::*;
pub use hakmem_embedded::crowny::*;

thread_local! {
    pub static LIVE_BYTES: Cell<usize> = const { Cell::new(0) };
    /// How many more requests the allocator serves.
    pub static REQUEST_BUDGET: Cell<usize> = const { Cell::new(usize::MAX) };
}

unsafe extern "C" fn resize(
    _: *mut c_void,
    block: *mut c_void,
    old_size: usize,
    new_size: usize,
) -> *mut c_void {
    if new_size > old_size && REQUEST_BUDGET.replace(REQUEST_BUDGET.get().saturating_sub(1)) == 0 {
        return null_mut();
    }
    LIVE_BYTES.set(LIVE_BYTES.get() + new_size - old_size);
    let make_layout = |size| Layout::from_size_align(size, 8).unwrap();
    unsafe {
        match (block.is_null(), new_size) {
            (true, _) => alloc::alloc(make_layout(new_size)).cast(),
            (false, 0) => (alloc::dealloc(block.cast(), make_layout(old_size)), null_mut()).1,
            (false, _) => alloc::realloc(block.cast(), make_layout(old_size), new_size).cast(),
        }
    }
}

pub fn make_config(bindings: &[crowny_binding]) -> crowny_config {
    crowny_config {
        allocator: Some(resize),
        copies_image: true,
        bindings: bindings.as_ptr(),
        binding_count: bindings.len(),
        ..unsafe { std::mem::zeroed() }
    }
}

pub fn make_binding(
    declaration: &'static CStr,
    function: unsafe extern "C" fn(*mut crowny_vm, *const crowny_value, *mut c_void),
) -> crowny_binding {
    crowny_binding { declaration: declaration.as_ptr(), function: Some(function) }
}

/// The inline function of crowny.h.
pub unsafe fn crowny_return(vm: *mut crowny_vm, result: crowny_value) -> crowny_status {
    unsafe { crowny_return_indirect(vm, Some(&result)) }
}

pub fn compile(source: &str) -> Vec<u8> {
    crowny_compiler::compile(source).unwrap_or_else(|error| panic!("{error}"))
}

pub fn make_scalar(ty: crowny_type, bits: i64) -> crowny_value {
    crowny_value { r#type: ty as u8, is_mutable: 0, r#as: crowny_payload { i64: bits } }
}

pub fn make_array<T>(ty: crowny_type, data: *const T, length: usize) -> crowny_value {
    let array = crowny_elements { data: data.cast_mut().cast(), length };
    crowny_value { r#type: ty as u8, is_mutable: 0, r#as: crowny_payload { array } }
}

pub fn make_int(value: i64) -> crowny_value {
    make_scalar(CROWNY_TYPE_I64, value)
}

pub fn copy_text(text: crowny_text) -> String {
    String::from_utf8(unsafe { std::slice::from_raw_parts(text.data.cast(), text.length) }.into())
        .unwrap()
}

/// Calls a function that has an output parameter.
pub fn read_output<T>(
    call: impl FnOnce(&mut MaybeUninit<T>) -> crowny_status,
) -> Result<T, crowny_status> {
    let mut output = MaybeUninit::uninit();
    match call(&mut output) {
        CROWNY_OK => Ok(unsafe { output.assume_init() }),
        status => Err(status),
    }
}

/// A handle at a fixed address. Dropping it destroys the VM, and checks that nothing leaked.
pub struct Script(pub *mut crowny_vm);

impl Script {
    pub fn new() -> Self {
        Self(Box::into_raw(Box::default()))
    }

    pub fn start(source: &str, config: &crowny_config) -> Self {
        let script = Self::new();
        let status = script.load(&compile(source), config);
        assert_eq!(status, CROWNY_OK, "{}", script.format_error(status));
        script
    }

    pub fn load(&self, image: &[u8], config: &crowny_config) -> crowny_status {
        unsafe { crowny_load(self.0, Some(config), image.as_ptr().cast(), image.len()) }
    }

    pub fn reload(&self, image: &[u8], config: &crowny_config) -> crowny_status {
        unsafe { crowny_reload(self.0, Some(config), image.as_ptr().cast(), image.len()) }
    }

    pub fn find_function(&self, declaration: &CStr) -> crowny_function {
        read_output(|output| unsafe {
            crowny_find_function(self.0, declaration.as_ptr(), Some(output))
        })
        .unwrap()
    }

    pub fn call(
        &self,
        function: crowny_function,
        arguments: &[crowny_value],
    ) -> Result<crowny_value, crowny_status> {
        read_output(|output| unsafe {
            crowny_call(self.0, function, arguments.as_ptr(), arguments.len(), output.as_mut_ptr())
        })
    }

    /// Calls a function whose result is an `int`, or nothing.
    pub fn call_for_int(
        &self,
        function: crowny_function,
        arguments: &[crowny_value],
    ) -> Result<i64, crowny_status> {
        self.call(function, arguments).map(|result| unsafe { result.r#as.i64 })
    }

    pub fn resume(&self) -> Result<i64, crowny_status> {
        read_output(|output| unsafe { crowny_resume(self.0, output.as_mut_ptr()) })
            .map(|it| unsafe { it.r#as.i64 })
    }

    pub fn get_global(&self, name: &CStr) -> Result<crowny_value, crowny_status> {
        read_output(|output| unsafe {
            crowny_get_global(self.0, name.as_ptr(), output.as_mut_ptr())
        })
    }

    pub fn get_trap(&self) -> crowny_trap {
        read_output(|output| unsafe { crowny_get_trap(self.0, Some(output)) }).unwrap()
    }

    pub fn format_error(&self, status: crowny_status) -> String {
        let mut buffer = [0xFF_u8; 200];
        let length = unsafe {
            crowny_format_error(self.0, status as i32, buffer.as_mut_ptr().cast(), buffer.len())
        };
        let text = CStr::from_bytes_until_nul(&buffer).unwrap().to_str().unwrap();
        assert_eq!(text.len(), length);
        text.into()
    }
}

impl Drop for Script {
    fn drop(&mut self) {
        unsafe {
            crowny_destroy(self.0);
            drop(Box::from_raw(self.0));
        }
        assert!(LIVE_BYTES.get() == 0 || std::thread::panicking());
    }
}
