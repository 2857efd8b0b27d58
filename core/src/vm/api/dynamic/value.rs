//! A value that carries its type.

use crate::bytecode::Type;
use crate::vm::api::dynamic_signature::{CALLBACK, STRUCT};
use core::marker::PhantomData;
use core::{fmt, slice};

/// A number, `bool`, `char`, string, array of numbers or `extern struct`, with its type. Make one with
/// `From`, or with [`from_struct`](Self::from_struct).
///
/// Its layout is that of `crowny_value` in `crowny.h`.
///
/// ```
/// use hakmem_core::vm::dynamic::Value;
///
/// let value = Value::from(7_u8);
/// assert_eq!((value.type_name(), value.get::<u8>(), value.get::<i64>()), ("u8", Some(7), None));
/// ```
#[repr(C)]
pub struct Value<'a> {
    /// The letter of its [`Type`], [`STRUCT`] or [`CALLBACK`]. A value from C may have any.
    pub(super) type_code: u8,
    /// Non-zero if the elements may be written.
    pub(super) is_mutable: u8,
    payload: Payload,
    marker: PhantomData<&'a mut ()>,
}

/// Room for any scalar, or for [`Elements`]. Only the bytes of the value's own type are initialised.
#[derive(Clone, Copy)]
#[repr(C)]
union Payload {
    scalar: i64,
    elements: Elements,
    unit: (),
}

/// In a value from C, `data` may be null or unaligned, and a string need not be UTF-8.
#[derive(Clone, Copy)]
#[repr(C)]
pub(super) struct Elements {
    pub(super) data: *mut u8,
    pub(super) len: usize,
}

impl Elements {
    #[inline(always)]
    pub(super) fn new<T>(elements: *const [T]) -> Self {
        Self { data: elements.cast_mut().cast(), len: elements.len() }
    }
}

impl Value<'_> {
    /// The result of a function that returns nothing.
    pub const UNIT: Self = Self {
        type_code: Type::Unit as u8,
        is_mutable: 0,
        payload: Payload { unit: () },
        marker: PhantomData,
    };

    /// Stands for a value whose type is not supported.
    pub(super) const OPAQUE: Self = Self { type_code: Type::Opaque as u8, ..Self::UNIT };

    /// Stands for a function value among the arguments of a host function.
    pub(super) const CALLBACK: Self = Self { type_code: CALLBACK, ..Self::UNIT };

    /// # Safety
    /// `payload` must be a valid one for `ty`, and exclusive if `is_mutable`.
    #[inline(always)]
    unsafe fn new<P>(ty: Type, is_mutable: bool, payload: P) -> Self {
        let mut value = Self { type_code: ty as u8, is_mutable: is_mutable.into(), ..Self::UNIT };
        // SAFETY: the pointer is valid.
        unsafe { Self::write_payload(&raw mut value, payload) };
        value
    }

    /// # Safety
    /// The payload must be a `P`, or as wide as one and of a type that any bits are valid for.
    #[inline(always)]
    pub(super) unsafe fn read_payload<P>(&self) -> P {
        // SAFETY: the caller's contract.
        unsafe { (&raw const self.payload).cast::<P>().read() }
    }

    /// # Safety
    /// `value` must be writable, and must be given the type of `payload` before it is used.
    #[inline(always)]
    pub(super) unsafe fn write_payload<P>(value: *mut Self, payload: P) {
        const { assert!(size_of::<P>() <= size_of::<Payload>()) };
        // SAFETY: the payload has room, and the alignment of any scalar.
        unsafe { (&raw mut (*value).payload).cast::<P>().write(payload) };
    }

    /// # Safety
    /// `value` must be writable, and have a payload for `type_code`.
    #[inline(always)]
    pub(super) unsafe fn write_type(value: *mut Self, type_code: u8, is_mutable: bool) {
        // SAFETY: the caller's contract.
        unsafe { ((*value).type_code, (*value).is_mutable) = (type_code, is_mutable.into()) };
    }

    /// Its type as a script writes it.
    pub fn type_name(&self) -> &'static str {
        Type::from_letter(self.type_code).name()
    }

    /// Its contents, if it has exactly the type `T`. `int` is `i64`, and `bytes` is `&[u8]`.
    #[inline]
    pub fn get<'v, T: FromValue<'v>>(&'v self) -> Option<T> {
        // SAFETY: the payload has the type of `type_code`, and stays borrowed for `'v`.
        (self.type_code == T::TYPE as u8).then(|| unsafe { T::read(self) })
    }

    /// Its elements, if it is a mutable array of `T`.
    #[inline]
    pub fn get_mut<T: Number>(&mut self) -> Option<&mut [T]> {
        // SAFETY: a mutable value has exclusive access to its elements.
        (self.type_code == T::ARRAY as u8 && self.is_mutable != 0).then(|| unsafe {
            slice::from_raw_parts_mut(self.payload.elements.data.cast(), self.payload.elements.len)
        })
    }
}

impl<'a> Value<'a> {
    /// An `extern struct` that has these `bytes`, which are laid out as a C struct of its fields is.
    ///
    /// In a declaration it is written with its fields: `fn classify(Packet { port: u16, mark: u16 })`.
    pub fn from_struct(bytes: &'a [u8]) -> Self {
        Self { type_code: STRUCT, ..bytes.into() }
    }

    /// As [`from_struct`](Self::from_struct), for a struct that the script may write.
    pub fn from_struct_mut(bytes: &'a mut [u8]) -> Self {
        Self { type_code: STRUCT, ..bytes.into() }
    }

    /// Its bytes, if it is an `extern struct`.
    pub fn get_struct(&self) -> Option<&[u8]> {
        // SAFETY: the payload of a struct is that of its bytes.
        (self.type_code == STRUCT).then(|| unsafe { <&[u8]>::read(self) })
    }

    /// Its bytes, if it is a mutable `extern struct`.
    pub fn get_struct_mut(&mut self) -> Option<&mut [u8]> {
        // SAFETY: a mutable value has exclusive access to its bytes.
        (self.type_code == STRUCT && self.is_mutable != 0).then(|| unsafe {
            slice::from_raw_parts_mut(self.payload.elements.data, self.payload.elements.len)
        })
    }
}

/// A type that [`Value::get`] gives: a [`Number`], a slice of one, `bool`, `char`, `&str` or `()`.
pub trait FromValue<'v>: Read<'v> {}

impl<'v, T: Read<'v>> FromValue<'v> for T {}

/// Seals [`FromValue`].
pub trait Read<'v> {
    const TYPE: Type;

    /// # Safety
    /// `value` must have the type `TYPE`.
    unsafe fn read(value: &'v Value<'_>) -> Self;
}

/// An integer type of 8 to 64 bits, `f32` or `f64`.
pub trait Number: ArrayElement {}

impl<T: ArrayElement> Number for T {}

/// Seals [`Number`].
pub trait ArrayElement: Sized {
    const ARRAY: Type;
}

impl<'v, T: ArrayElement> Read<'v> for &'v [T] {
    const TYPE: Type = T::ARRAY;

    #[inline]
    unsafe fn read(value: &'v Value<'_>) -> Self {
        // SAFETY: the value is an array of `T`.
        unsafe {
            slice::from_raw_parts(value.payload.elements.data.cast(), value.payload.elements.len)
        }
    }
}

impl<'v> Read<'v> for &'v str {
    const TYPE: Type = Type::Str;

    #[inline]
    unsafe fn read(value: &'v Value<'_>) -> Self {
        // SAFETY: the value is a string, whose payload is that of its bytes.
        unsafe { str::from_utf8_unchecked(<&[u8]>::read(value)) }
    }
}

impl<'a, T: Number> From<&'a [T]> for Value<'a> {
    #[inline]
    fn from(elements: &'a [T]) -> Self {
        // SAFETY: `elements` is borrowed for `'a`.
        unsafe { Self::new(T::ARRAY, false, Elements::new(elements)) }
    }
}

impl<'a, T: Number> From<&'a mut [T]> for Value<'a> {
    #[inline]
    fn from(elements: &'a mut [T]) -> Self {
        // SAFETY: `elements` is borrowed exclusively for `'a`.
        unsafe { Self::new(T::ARRAY, true, Elements::new((&raw mut *elements).cast_const())) }
    }
}

impl<'a> From<&'a str> for Value<'a> {
    #[inline]
    fn from(text: &'a str) -> Self {
        // SAFETY: `text` is borrowed for `'a`.
        unsafe { Self::new(Type::Str, false, Elements::new(text.as_bytes())) }
    }
}

macro_rules! scalars {
    ($($rust:ty as $script:ident $([$array:ident])?),*) => {
        $(
            impl From<$rust> for Value<'_> {
                #[inline]
                fn from(value: $rust) -> Self {
                    // SAFETY: the payload has the type.
                    unsafe { Self::new(Type::$script, false, value) }
                }
            }

            impl Read<'_> for $rust {
                const TYPE: Type = Type::$script;

                #[inline]
                unsafe fn read(value: &Value<'_>) -> Self {
                    // SAFETY: the value has this type.
                    unsafe { value.read_payload() }
                }
            }

            $(impl ArrayElement for $rust { const ARRAY: Type = Type::$array; })?
        )*

        impl fmt::Debug for Value<'_> {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut show = |contents: &dyn fmt::Debug| write!(f, "{contents:?}: {}", self.type_name());
                $(
                    if let Some(scalar) = self.get::<$rust>() {
                        return show(&scalar);
                    }
                    $(if let (Type::$array, Some(elements)) = (Type::$array, self.get::<&[$rust]>()) {
                        return show(&elements);
                    })?
                )*
                match self.get::<&str>() {
                    Some(text) => show(&text),
                    None => show(&..),
                }
            }
        }
    };
}

scalars! {
    () as Unit, bool as Bool, char as Char, f32 as F32 [F32s], f64 as Float [Floats],
    i8 as I8 [I8s], i16 as I16 [I16s], i32 as I32 [I32s], i64 as Int [Ints],
    u8 as U8 [Bytes], u16 as U16 [U16s], u32 as U32 [U32s], u64 as U64 [U64s]
}
