//! The Rust types that cross to and from a script.

use super::shape::{Layout, Member, Shape};
use super::signature::HostSignature;
use super::slots::{Element, Slots};
use crate::bytecode::Type;
#[cfg(feature = "f32")]
use crate::bytecode::USUAL_NAN;
use crate::vm::TrapKind;
use crate::vm::example::example;
#[cfg(feature = "alloc")]
use crate::vm::object::Array;
use crate::vm::object::Str;
#[cfg(feature = "alloc")]
use alloc::{string::String, vec::Vec};

/// A Rust value that a script can receive: an argument, a global, or a host function's result.
///
/// | script | Rust |
/// | --- | --- |
/// | `int` | any integer type up to 64 bits; a value that does not fit traps |
/// | `float`, `bool` | `f64` or `f32`, `bool` |
/// | `i8` to `u64`, `f32`, `char` | the same type |
/// | `[i8]` to `[u64]`, `[f32]` | a slice or a `Vec` of the same type |
/// | `str` | `&str`, `String`, [`Text`] |
/// | `bytes` | `&[u8]`, `&mut [u8]`, references to arrays, `[u8; N]`, `Vec<u8>` |
/// | `[int]`, `[float]`, `[str]` | a slice or a `Vec` of `i64`, `f64`, or `&str` or `String` |
/// | a tuple, `Option`, `Result` | the same, of any of these types; a string error is a [`Text`] |
/// | any other array | a slice, an array, a `Vec` or a `heapless::Vec` |
/// | a map | `BTreeMap`, or with the `std` feature `HashMap` |
/// | a struct or an enum | a type that derives `Value`, or a reference to one |
/// | `extern type`, `extern struct` | a [`HostType`](super::HostType), a reference to a [`Context`](super::Context) |
///
/// Inside another value, a number has exactly its Rust type.
///
/// A slice of numbers is *lent* when it is an argument of [`Vm::call`](super::Vm::call), but a
/// shared one of 64-bit numbers only in a [`Lent`]. Everything else is copied. `String` and `Vec` need the `alloc` feature.
///
#[doc = example!(r#"fn label(name: str, n: int, on: bool) -> str { f"{name} {n} {on}" }"#)]
/// assert_eq!(vm.call("label", ("fan", 3_u8, true)), Ok("fan 3 true"));
/// ```
#[diagnostic::on_unimplemented(
    message = "a script cannot receive a `{Self}`",
    note = "it takes integers, floats, `bool`, `&str`, bytes, slices, tuples, `Option`, maps, and types that derive `Value` or `HostType`",
    note = "`String` and `Vec` need the `alloc` feature of hakmem-core, and floats its `float` feature"
)]
pub trait IntoScript: Store {}

/// Seals [`IntoScript`], so that `TYPE` can be trusted to say which slot a value uses.
pub trait Store {
    /// `Opaque` for a compound type.
    const TYPE: Type;
    const LAYOUT: Layout = Layout::from_letter(Self::TYPE);
    const SHAPE: &'static Shape = &Shape::from_letter(Self::TYPE);

    /// Whether it creates an object, even as an argument of a call that lends.
    const ALLOCATES: bool = Self::TYPE.is_ref();

    /// # Safety
    /// `to` must have the slots of `LAYOUT` left.
    unsafe fn store(self, to: &mut Slots<'_, '_>) -> Result<(), TrapKind>;
}

/// A Rust value that a script can give: a result, a global, or a host function's argument.
///
/// | script | Rust |
/// | --- | --- |
/// | `int` | any integer type up to 64 bits; a value that does not fit traps |
/// | `float`, `bool` | `f64` or the nearest `f32`, `bool` |
/// | `str` | `&str`, `String` |
/// | `bytes` | `&[u8]`, `&mut [u8]`, `Vec<u8>` |
/// | `i8` to `u64`, `f32`, `char` | the same type |
/// | an array of numbers | `&[T]`, `&mut [T]` or `Vec<T>` of the same type |
/// | `[str]` | `Vec<String>` |
/// | a compound type | as for [`IntoScript`], owned; or a `Handle` to it |
/// | `extern type`, `extern struct` | a reference to a [`HostType`](super::HostType) or a [`Context`](super::Context) |
///
/// References point into the VM, which stays borrowed for `'v`. As a result, `()` discards
/// whatever the function returns. A NaN that is copied loses its sign and payload; in a borrowed
/// slice, those are unspecified.
///
#[doc = example!("let levels = [1, 2];")]
/// assert_eq!(vm.global::<&[i64]>("levels")?, [1, 2]); // borrowed
/// assert_eq!(vm.global::<Vec<i64>>("levels")?, [1, 2]); // copied
/// # Ok::<(), Error>(())
/// ```
#[diagnostic::on_unimplemented(
    message = "a script cannot give a `{Self}`",
    note = "it gives integers, floats, `bool`, `&str`, slices of numbers, tuples, `Option`, `Result`, maps, and types that derive `Value`",
    note = "`String` and `Vec` need the `alloc` feature of hakmem-core, and floats its `float` feature"
)]
pub trait FromScript<'v>: Load<'v> {}

/// Seals [`FromScript`].
pub trait Load<'v>: Sized {
    /// `Opaque` for a compound type.
    const TYPE: Type;
    const LAYOUT: Layout = Layout::from_letter(Self::TYPE);
    const SHAPE: &'static Shape = &Shape::from_letter(Self::TYPE);

    /// Whether it is a mutable borrow of the object.
    const EXCLUSIVE: bool = false;

    /// # Safety
    /// `from` must have the slots of `LAYOUT` left. For `'v`, the script must not run, the
    /// object must stay live, and nothing else may use it if it is borrowed exclusively.
    unsafe fn load(from: &mut Slots<'_, '_>) -> Result<Self, TrapKind>;
}

/// Passes any string type to a script as a `str`, such as a fixed-capacity one where there is no
/// `String`.
///
#[doc = example!(builder: "extern fn unit() -> str; let label = unit();")]
/// let mut vm = builder.bind("unit", || Text(Box::<str>::from("mV"))).load()?;
/// vm.run()?;
/// assert_eq!(vm.global("label"), Ok("mV"));
/// # Ok::<(), Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Text<T>(pub T);

/// Lends a shared slice of numbers to a call. Without this, one of 64-bit numbers is copied, and
/// the script may keep or change its copy.
///
#[doc = example!("fn get_last(samples: [float]) -> float { samples[samples.len() - 1] }")]
/// let samples = vec![0.5; 1 << 20];
/// assert_eq!(vm.call("get_last", (Lent(&samples),)), Ok(0.5));
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Lent<'s, T>(pub &'s [T]);

macro_rules! into_script {
    ($(impl[$($generics:tt)*] $rust:ty as $script:ident $(, allocates: $allocates:expr)? => |$value:pat_param, $to:ident| $body:expr;)*) => {$(
        impl<$($generics)*> IntoScript for $rust {}

        impl<$($generics)*> Store for $rust {
            const TYPE: Type = Type::$script;
            $(const ALLOCATES: bool = $allocates;)?

            #[inline]
            #[allow(unused_unsafe, reason = "`()` uses no slot")]
            unsafe fn store(self, $to: &mut Slots<'_, '_>) -> Result<(), TrapKind> {
                let $value = self;
                // SAFETY: each body uses one slot of the bank of its `TYPE`, and lends only the
                // bytes of `self`, mutably only if that is a mutable reference.
                unsafe { $body }
            }
        }
    )*};
}

macro_rules! from_script {
    ($($rust:ty as $script:ident $(+ $exclusive:ident)?, |$from:ident| $body:expr;)*) => {$(
        impl<'v> FromScript<'v> for $rust {}

        impl<'v> Load<'v> for $rust {
            const TYPE: Type = Type::$script;
            $(const $exclusive: bool = true;)?

            #[inline]
            #[allow(unused_unsafe, reason = "`()` uses no slot")]
            unsafe fn load($from: &mut Slots<'_, '_>) -> Result<Self, TrapKind> {
                // SAFETY: each body uses one slot of the bank of its `TYPE`. The caller guarantees
                // the borrow for `'v`, and any bits are a valid number.
                unsafe { $body }
            }
        }
    )*};
}

macro_rules! integers {
    ($($int:ty as $script:ident),*) => {
        into_script! { $(impl[] $int as $script => |value, to| {
            // The range of a type matters only where it crosses as `int`.
            let is_sized = Type::$script != Type::Int && to.is_next_exact();
            *to.scalar() = if is_sized { value as i64 } else { i64::try_from(value).map_err(|_| TrapKind::Range)? };
            Ok(())
        };)* }
        from_script! { $($int as $script, |from| {
            // The high half of a narrow value's slot is unspecified.
            let (is_sized, bits) = (Type::$script != Type::Int && from.is_next_exact(), *from.scalar());
            if is_sized { Ok(bits as Self) } else { Self::try_from(bits).map_err(|_| TrapKind::Range) }
        };)* }
    };
}
integers!(
    i8 as I8,
    i16 as I16,
    i32 as I32,
    i64 as Int,
    isize as Int,
    u8 as U8,
    u16 as U16,
    u32 as U32,
    u64 as U64,
    usize as Int
);

macro_rules! slices {
    ($($number:ty as $script:ident),*) => {$(
        // SAFETY: any bits are a valid number.
        unsafe impl Element for $number {}

        into_script! {
            impl[] Lent<'_, $number> as $script, allocates: false => |Lent(slice), to| to.put_slice(<$number>::KIND.to_frozen(), core::ptr::from_ref(slice).cast_mut());
            impl[] &[$number] as $script, allocates: size_of::<$number>() == 8 => |slice, to| if size_of::<$number>() == 8 { to.put_array(slice) } else { Lent(slice).store(to) };
            impl[] &mut [$number] as $script, allocates: false => |slice, to| to.put_slice(<$number>::KIND, slice);
            impl[const N: usize] &[$number; N] as $script, allocates: size_of::<$number>() == 8 => |array, to| array.as_slice().store(to);
            impl[const N: usize] &mut [$number; N] as $script, allocates: false => |array, to| array.as_mut_slice().store(to);
            impl[const N: usize] heapless::Vec<$number, N> as $script => |vector, to| to.put_array(&vector);
            impl[const N: usize] [$number; N] as $script => |array, to| to.put_array(&array);
        }
        from_script! {
            &'v [$number] as $script, |from| Ok(&*from.get_elements()?);
            &'v mut [$number] as $script + EXCLUSIVE, |from| Ok(&mut *from.get_elements_mut()?);
        }
        #[cfg(feature = "alloc")]
        into_script! {
            impl[] Vec<$number> as $script => |vector, to| to.put_array(&vector);
            impl[] &Vec<$number> as $script, allocates: size_of::<$number>() == 8 => |vector, to| vector.as_slice().store(to);
            impl[] &mut Vec<$number> as $script, allocates: false => |vector, to| vector.as_mut_slice().store(to);
        }
    )*};
}

slices!(u8 as Bytes, i8 as I8s, u16 as U16s, i16 as I16s, u32 as U32s, i32 as I32s);
slices!(i64 as Ints, u64 as U64s);
#[cfg(feature = "f32")]
slices!(f32 as F32s, f64 as Floats);

impl Slots<'_, '_> {
    unsafe fn put_str(&mut self, text: &str) -> Result<(), TrapKind> {
        let string = self.machine.new_str(text)?;
        // SAFETY: the caller guarantees the slot.
        unsafe { self.put_object(string.object()) }
    }

    #[cfg(feature = "structs")]
    unsafe fn put_strs(&mut self, texts: &[impl AsRef<str>]) -> Result<(), TrapKind> {
        let array = self.machine.new_ref_array(texts.len())?;
        // SAFETY: `array` is pinned, `texts` are the host's, and the caller guarantees the slot.
        unsafe {
            texts.iter().try_for_each(|text| self.machine.push_str(array, text.as_ref()))?;
            self.put_object(array.object())
        }
    }
}

into_script! {
    impl[] () as Unit => |(), _to| Ok(());
    impl[] bool as Bool => |value, to| i64::from(value).store(to);
    impl[] char as Char => |value, to| i64::from(u32::from(value)).store(to);
    impl[] &str as Str => |text, to| to.put_str(text);
    impl[const N: usize] heapless::String<N> as Str => |text, to| to.put_str(&text);
    impl[T: AsRef<str>] Text<T> as Str => |Text(text), to| to.put_str(text.as_ref());
}

#[cfg(feature = "structs")]
into_script! { impl[] &[&str] as Strs => |texts, to| to.put_strs(texts); }

from_script! {
    () as Unit, |_from| Ok(());
    bool as Bool, |from| Ok(*from.scalar() != 0);
    char as Char, |from| char::from_u32(*from.scalar() as u32).ok_or(TrapKind::Range);
    &'v str as Str, |from| {
        let string = Str::new(*from.object())?;
        from.machine.consume_read_fuel(string.as_str().len() / 8)?;
        Ok(&*core::ptr::from_ref(string.as_str()))
    };
}

/// Whether the next value is an `f32` in the script, and not a `float`, which needs its feature.
#[cfg(feature = "f32")]
#[inline(always)]
fn is_f32(slots: &Slots<'_, '_>) -> Result<bool, TrapKind> {
    if cfg!(feature = "f64") || slots.is_next_exact() {
        Ok(slots.is_next_exact())
    } else {
        Err(TrapKind::WrongKind)
    }
}

/// `value`, or the canonical NaN in place of any other.
#[cfg(feature = "f32")]
#[inline]
pub(super) fn canonicalise_nan(value: f64) -> f64 {
    let bits = if value.is_nan() { USUAL_NAN as u64 } else { value.to_bits() };
    f64::from_bits(bits)
}

#[cfg(feature = "f32")]
#[inline]
pub(super) fn canonicalise_nan32(value: f32) -> f32 {
    f32::from_bits(if value.is_nan() { 0x7FC0_0000 } else { value.to_bits() })
}

#[cfg(feature = "f32")]
into_script! {
    impl[] f64 as Float => |value, to| (value.to_bits() as i64).store(to);
    impl[] f32 as F32 => |value, to| {
        if is_f32(to)? { i64::from(value.to_bits()).store(to) } else { f64::from(value).store(to) }
    };
}

#[cfg(feature = "f32")]
from_script! {
    f64 as Float, |from| Ok(canonicalise_nan(f64::from_bits(*from.scalar() as u64)));
    f32 as F32, |from| {
        let value = if is_f32(from)? { f32::from_bits(*from.scalar() as u32) } else { f64::load(from)? as f32 };
        Ok(canonicalise_nan32(value))
    };
}

#[cfg(feature = "alloc")]
into_script! {
    impl[] String as Str => |text, to| to.put_str(&text);
    impl[] &String as Str => |text, to| to.put_str(text);
    impl[] &[String] as Strs => |texts, to| to.put_strs(texts);
    impl[] Vec<String> as Strs => |texts, to| to.put_strs(&texts);
    impl[] Vec<&str> as Strs => |texts, to| to.put_strs(&texts);
}

#[cfg(feature = "alloc")]
from_script! {
    String as Str, |from| <&str>::load(from).map(Self::from);
    Vec<String> as Strs, |from| {
        let array = Array::refs(*from.object())?;
        let slots = array.as_slice();
        from.machine.consume_read_fuel(array.len())?;
        // One long string may stand there many times, so the copies are held to the budget too.
        let mut size = 0usize;
        for &slot in slots {
            size = size.saturating_add(size_of::<usize>() + Str::new(slot)?.as_str().len());
        }
        if size > from.machine.heap.limit() {
            return Err(TrapKind::OutOfMemory);
        }
        from.machine.consume_read_fuel(size / 8)?;
        slots.iter().map(|&slot| Ok(Str::new(slot)?.as_str().into())).collect()
    };
}

#[cfg(feature = "alloc")]
macro_rules! vectors {
    ($($number:ty as $script:ident),*) => {
        from_script! { $(Vec<$number> as $script, |from| <&[$number]>::load(from).map(Self::from);)* }
    };
}
#[cfg(feature = "alloc")]
vectors!(
    u8 as Bytes,
    i8 as I8s,
    u16 as U16s,
    i16 as I16s,
    u32 as U32s,
    i32 as I32s,
    i64 as Ints,
    u64 as U64s
);

#[cfg(all(feature = "alloc", feature = "f32"))]
from_script! {
    Vec<f64> as Floats, |from| <&[f64]>::load(from).map(|it| it.iter().copied().map(canonicalise_nan).collect());
    Vec<f32> as F32s, |from| <&[f32]>::load(from).map(|it| it.iter().copied().map(canonicalise_nan32).collect());
}

/// The arguments of a call: a tuple of up to twelve [`IntoScript`] values, such as `()` or `(x,)`.
///
#[doc = example!("fn zero() -> int { 0 } fn negate(n: int) -> int { -n }")]
/// assert_eq!(vm.call("zero", ()), Ok(0));
/// assert_eq!(vm.call("negate", (5,)), Ok(-5));
/// ```
#[diagnostic::on_unimplemented(
    message = "the arguments of a call are a tuple, such as `()` or `(x,)`"
)]
pub trait Arguments: StoreAll {}

/// Seals [`Arguments`].
pub trait StoreAll {
    const TYPES: &[Type];
    const MEMBERS: &[Member];
    const ALLOCATES: bool;

    /// # Safety
    /// `to` must have a slot for each of `TYPES`.
    unsafe fn store_all(self, to: &mut Slots<'_, '_>) -> Result<(), TrapKind>;
}

/// The signature of a call with the arguments `P` and the result `R`.
pub(super) const fn describe_call<'v, P: StoreAll, R: Load<'v>>() -> HostSignature {
    HostSignature::new(P::TYPES, R::TYPE)
        .with_shape(const { &Shape::function(P::MEMBERS, || R::SHAPE) })
}

/// Invokes a macro once for each count of parameters, with a type name and a value name for each.
macro_rules! for_each_arity {
    ($implement:ident) => {
        for_each_arity!($implement: A a B b C c D d E e G g H h I i J j K k L l M m);
    };
    ($implement:ident:) => { $implement!(); };
    ($implement:ident: $type:ident $value:ident $($rest:ident)*) => {
        $implement!($type $value $($rest)*);
        for_each_arity!($implement: $($rest)*);
    };
}
pub(super) use for_each_arity;

macro_rules! arguments {
    ($($type:ident $value:ident)*) => {
        impl<$($type: IntoScript),*> Arguments for ($($type,)*) {}

        impl<$($type: IntoScript),*> StoreAll for ($($type,)*) {
            const TYPES: &[Type] = &[$($type::TYPE),*];
            const MEMBERS: &[Member] = &[$(Member::from_fn("", || $type::SHAPE)),*];
            const ALLOCATES: bool = false $(|| $type::ALLOCATES)*;

            #[inline]
            unsafe fn store_all(self, _to: &mut Slots<'_, '_>) -> Result<(), TrapKind> {
                let ($($value,)*) = self;
                // SAFETY: the caller guarantees a slot for each value.
                $(unsafe { $value.store(_to) }?;)*
                Ok(())
            }
        }
    };
}
for_each_arity!(arguments);
