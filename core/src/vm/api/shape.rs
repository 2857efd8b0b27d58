//! The script type of a Rust type, as constants.

use crate::bytecode::{Function, Type, TypeKind};

/// A Rust type that stands for a script type. `#[derive(Value)]` and its kin implement it.
///
/// # Safety
/// The hidden items may change in any release. `SHAPE` must have the layout `LAYOUT`.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has no script type",
    note = "derive `Value` for data, `HostType` for an opaque object, or `Context` for a lent `#[repr(C)]` struct"
)]
pub unsafe trait ScriptType {
    /// Apart from `SHAPE`, so that the layout of a struct does not depend on its fields.
    #[doc(hidden)]
    const LAYOUT: Layout;

    #[doc(hidden)]
    const SHAPE: &'static Shape;
}

// SAFETY: both constants are those of `T`.
unsafe impl<T: ScriptType + ?Sized> ScriptType for &T {
    const LAYOUT: Layout = T::LAYOUT;
    const SHAPE: &'static Shape = T::SHAPE;
}

// SAFETY: both constants are those of `T`.
unsafe impl<T: ScriptType + ?Sized> ScriptType for &mut T {
    const LAYOUT: Layout = T::LAYOUT;
    const SHAPE: &'static Shape = T::SHAPE;
}

/// How a value is stored as an array element or a map value, and returned from a function.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    /// One scalar slot, or an element of this many bytes.
    Scalar(u8),
    /// One reference slot that is never `none`.
    Object,
    /// One reference slot that may be `none`.
    Nullable,
    /// Any number of slots, which an array or a map holds in a struct object.
    Flat,
}

/// The slots that a value takes.
#[derive(Clone, Copy)]
pub struct Layout {
    pub(super) scalars: u32,
    pub(super) refs: u32,
    pub(super) storage: Storage,
}

impl Layout {
    /// The layout of `()`.
    pub const UNIT: Self = Self::flatten(&[]);
    /// The layout of a string, an array, a map, a struct or a host type.
    pub const OBJECT: Self = Self { scalars: 0, refs: 1, storage: Storage::Object };
    /// The layout of a recursive enum, and of an optional object.
    pub const NULLABLE: Self = Self { scalars: 0, refs: 1, storage: Storage::Nullable };
    /// A function's index and its environment.
    pub const FUNCTION: Self = Self { scalars: 1, refs: 1, storage: Storage::Flat };

    /// The layout of a scalar whose array elements have `size` bytes.
    pub const fn scalar(size: usize) -> Self {
        Self { scalars: 1, refs: 0, storage: Storage::Scalar(size as u8) }
    }

    /// The layout of a tuple of `members`, and of the fields of a struct.
    pub const fn flatten(mut members: &[Self]) -> Self {
        let (mut scalars, mut refs) = (0, 0);
        while let [member, rest @ ..] = members {
            (scalars, refs, members) = (scalars + member.scalars, refs + member.refs, rest);
        }
        assert!(scalars <= 255 && refs <= 255, "a value has at most 255 slots in each bank");
        Self { scalars, refs, storage: Storage::Flat }
    }

    /// The layout of a tag that is followed by any one of `variants`.
    pub const fn overlap(mut variants: &[Self]) -> Self {
        let mut payload = Self::UNIT;
        while let [variant, rest @ ..] = variants {
            if variant.scalars > payload.scalars {
                payload.scalars = variant.scalars;
            }
            if variant.refs > payload.refs {
                payload.refs = variant.refs;
            }
            variants = rest;
        }
        Self::flatten(&[Self::scalar(4), payload])
    }

    /// The layout of a type that has a letter.
    pub(super) const fn from_letter(letter: Type) -> Self {
        match letter {
            Type::Unit => Self::UNIT,
            Type::Bool | Type::I8 | Type::U8 => Self::scalar(1),
            Type::I16 | Type::U16 => Self::scalar(2),
            Type::I32 | Type::U32 | Type::F32 | Type::Char => Self::scalar(4),
            Type::Int | Type::U64 | Type::Float => Self::scalar(8),
            _ => Self::OBJECT,
        }
    }

    /// Whether the frame of `function` holds parameters with this layout.
    #[inline]
    pub(super) const fn fits(self, function: Function) -> bool {
        self.scalars <= function.scalars && self.refs <= function.refs
    }

    /// Whether a result with this layout can be read from the frame of `function`. Every call from
    /// the host has a return slot and a reference slot 0.
    #[inline]
    pub(super) const fn fits_result(self, function: Function) -> bool {
        !self.is_flat() || self.fits(function)
    }

    pub(super) const fn is_flat(self) -> bool {
        matches!(self.storage, Storage::Flat)
    }
}

/// The description of a type that `load` compares with an image's.
pub struct Shape {
    /// A letter, or the code of a [`TypeKind`].
    pub(super) code: u8,
    pub(super) slot_counts: (u8, u8),
    pub(super) is_flat: bool,
    pub(super) name: &'static str,
    pub(super) members: &'static [Member],
    /// One more member: the result of a function.
    pub(super) result: Option<fn() -> &'static Self>,
}

/// A field, a variant, an element or a parameter of a [`Shape`].
pub struct Member {
    pub(super) name: &'static str,
    /// A function, because constants cannot refer to each other in a cycle.
    pub(super) get_shape: fn() -> &'static Shape,
}

impl Member {
    /// A member of type `T`.
    pub const fn new<T: ScriptType + ?Sized>(name: &'static str) -> Self {
        Self::from_fn(name, || T::SHAPE)
    }

    /// A member whose type `get_shape` returns.
    pub const fn from_fn(name: &'static str, get_shape: fn() -> &'static Shape) -> Self {
        Self { name, get_shape }
    }
}

impl Shape {
    /// A compound type. `name` is empty unless the script declares the type.
    pub const fn new(
        kind: TypeKind,
        name: &'static str,
        layout: Layout,
        members: &'static [Member],
    ) -> Self {
        let slot_counts = (layout.scalars as u8, layout.refs as u8);
        Self {
            code: kind as u8,
            slot_counts,
            is_flat: layout.is_flat(),
            name,
            members,
            result: None,
        }
    }

    pub(super) const fn from_letter(letter: Type) -> Self {
        let shape = Self::new(TypeKind::Unknown, "", Layout::from_letter(letter), &[]);
        Self { code: letter as u8, ..shape }
    }

    pub(super) const fn function(
        parameters: &'static [Member],
        get_result: fn() -> &'static Self,
    ) -> Self {
        let shape = Self::new(TypeKind::Function, "", Layout::FUNCTION, parameters);
        Self { result: Some(get_result), ..shape }
    }

    /// The slots of a function's parameters together, and those of its result.
    pub(super) fn count_function_slots(&self) -> [(u32, u32); 2] {
        let add = |total: (u32, u32), Self { slot_counts: (scalars, refs), .. }: &Self| {
            (total.0 + u32::from(*scalars), total.1 + u32::from(*refs))
        };
        let parameters = self.members.iter().map(|member| (member.get_shape)());
        [parameters.fold((0, 0), add), self.result.iter().map(|get| get()).fold((0, 0), add)]
    }

    pub(super) const fn is_unit(&self) -> bool {
        self.code == Type::Unit as u8
    }

    /// The members of a tuple, or none for `()`.
    #[cfg(all(feature = "alloc", target_has_atomic = "ptr"))]
    pub(super) const fn get_tuple_members(&self) -> &'static [Member] {
        assert!(self.is_unit() || self.code == TypeKind::Tuple as u8, "the parameters are a tuple");
        self.members
    }
}
