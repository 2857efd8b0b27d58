//! The values that cross between C and a script.

use core::ffi::{CStr, c_char, c_void};
use core::slice;

use hakmem_core::vm::dynamic::Value;

use super::status::crowny_status::{self, CROWNY_ERROR_INVALID_ARGUMENT};

/// The type of a `crowny_value`. Each number is the type's code in an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum crowny_type {
    /// No value.
    CROWNY_TYPE_UNIT = b'v',
    /// `bool`, in `as.boolean`.
    CROWNY_TYPE_BOOL = b'b',
    /// `char`, in `as.u32`.
    CROWNY_TYPE_CHAR = b'k',
    /// `i8`.
    CROWNY_TYPE_I8 = b'c',
    /// `i16`.
    CROWNY_TYPE_I16 = b'h',
    /// `i32`.
    CROWNY_TYPE_I32 = b'w',
    /// `i64`, which is `int`.
    CROWNY_TYPE_I64 = b'i',
    /// `u8`.
    CROWNY_TYPE_U8 = b'o',
    /// `u16`.
    CROWNY_TYPE_U16 = b't',
    /// `u32`.
    CROWNY_TYPE_U32 = b'u',
    /// `u64`.
    CROWNY_TYPE_U64 = b'q',
    /// `f32`.
    CROWNY_TYPE_F32 = b'r',
    /// `f64`, which is `float`.
    CROWNY_TYPE_F64 = b'f',
    /// `str`, in `as.str`.
    CROWNY_TYPE_STR = b's',
    /// `bytes`. It and the other arrays are in `as.array`.
    CROWNY_TYPE_BYTES = b'y',
    /// `[i8]`.
    CROWNY_TYPE_I8_ARRAY = b'C',
    /// `[i16]`.
    CROWNY_TYPE_I16_ARRAY = b'H',
    /// `[i32]`.
    CROWNY_TYPE_I32_ARRAY = b'W',
    /// `[i64]`.
    CROWNY_TYPE_I64_ARRAY = b'I',
    /// `[u16]`.
    CROWNY_TYPE_U16_ARRAY = b'T',
    /// `[u32]`.
    CROWNY_TYPE_U32_ARRAY = b'U',
    /// `[u64]`.
    CROWNY_TYPE_U64_ARRAY = b'Q',
    /// `[f32]`.
    CROWNY_TYPE_F32_ARRAY = b'R',
    /// `[f64]`.
    CROWNY_TYPE_F64_ARRAY = b'F',
    /// An `extern struct`. `as.array` has its address and its size in bytes.
    CROWNY_TYPE_STRUCT = b'&',
    /// A function-typed argument of a host function. It has no contents: see `crowny_keep_callback`.
    CROWNY_TYPE_CALLBACK = b'|',
    /// A result or a global of any other type. It has no contents.
    CROWNY_TYPE_OPAQUE = b'?',
}

/// UTF-8 text with no terminating zero. Print it with `"%.*s"`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct crowny_text {
    /// The first byte.
    pub data: *const c_char,
    /// The number of bytes.
    pub length: usize,
}

impl From<&str> for crowny_text {
    fn from(text: &str) -> Self {
        Self { data: text.as_ptr().cast(), length: text.len() }
    }
}

/// The elements of an array.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct crowny_elements {
    /// The first element. Write through it only if the value `is_mutable`.
    pub data: *mut c_void,
    /// The number of elements.
    pub length: usize,
}

/// The contents of a `crowny_value`.
#[derive(Clone, Copy)]
#[repr(C)]
#[allow(missing_docs, reason = "each member is named after its type")]
pub union crowny_payload {
    pub i64: i64,
    pub i32: i32,
    pub i16: i16,
    pub i8: i8,
    pub u64: u64,
    pub u32: u32,
    pub u16: u16,
    pub u8: u8,
    pub f64: f64,
    pub f32: f32,
    pub boolean: bool,
    pub str: crowny_text,
    pub array: crowny_elements,
}

/// An argument, a result or a global. Make one with `crowny_i32`, `crowny_bytes` and the like.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct crowny_value {
    /// A `crowny_type`.
    pub r#type: u8,
    /// Non-zero if the elements of the array may be written.
    pub is_mutable: u8,
    /// The member that `type` selects.
    pub r#as: crowny_payload,
}

const _: () = {
    assert!(size_of::<crowny_value>() == size_of::<Value<'_>>());
    assert!(align_of::<crowny_value>() == align_of::<Value<'_>>());
};

impl crowny_value {
    #[inline(always)]
    pub(super) fn as_value(&self) -> &Value<'_> {
        // SAFETY: the layouts are equal. The value is only passed to the VM, which validates it.
        unsafe { &*core::ptr::from_ref(self).cast() }
    }

    /// Writes `value` to `output`, unless that is null.
    #[inline(always)]
    pub(super) unsafe fn write(output: *mut Self, value: Value<'_>) {
        if !output.is_null() {
            // SAFETY: the layouts are equal, and the caller's pointer is valid.
            unsafe { output.cast::<Value<'_>>().write(value) };
        }
    }
}

/// The `count` elements at `start`, which may be null if there are none.
pub(super) unsafe fn make_slice<'a, T>(
    start: *const T,
    count: usize,
) -> Result<&'a [T], crowny_status> {
    if start.is_null() || count > isize::MAX as usize / size_of::<T>() {
        return if count == 0 { Ok(&[]) } else { Err(CROWNY_ERROR_INVALID_ARGUMENT) };
    }
    // SAFETY: the caller's pointer is valid for `count` elements.
    Ok(unsafe { slice::from_raw_parts(start, count) })
}

/// The zero-terminated UTF-8 at `text`.
pub(super) unsafe fn make_str<'a>(text: *const c_char) -> Result<&'a str, crowny_status> {
    // SAFETY: the caller's pointer is null or to a string.
    let bytes = (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes());
    bytes.and_then(hakmem_core::bytecode::from_utf8).ok_or(CROWNY_ERROR_INVALID_ARGUMENT)
}
