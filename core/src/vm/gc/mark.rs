//! Marking in one pause, on a bounded native stack however deeply the objects nest.

use crate::PREFERS_SIZE;
use crate::vm::object::{Kind, Map, Ref, SequenceRef, Slot, Str, flag};

/// How deep marking may recurse: enough for a balanced tree of millions, in about 2 KiB of stack.
const MAX_DEPTH: u32 = if PREFERS_SIZE { 0 } else { 24 };

/// Marks all that `root` reaches, and returns how many objects and references it visited.
///
/// # Safety
/// No sweep may be in progress, and one must begin before the script runs again.
#[inline]
pub(super) unsafe fn mark(root: Ref) -> usize {
    if mark_object(root) { mark_children(root, MAX_DEPTH) } else { 0 }
}

/// Marks all that the marked `object` reaches.
///
/// # Safety
/// As for [`mark`], and the worklist must be empty.
pub(super) unsafe fn rescan(object: Ref) -> usize {
    mark_children(object, MAX_DEPTH)
}

#[inline(always)]
fn mark_children(object: Ref, depth: u32) -> usize {
    if depth == 0 { mark_by_pointer_reversal(object) } else { mark_recursively(object, depth) }
}

/// Visits each object once. It iterates on the first unvisited child and recurses on the others, so
/// a list takes no depth, and a tree is traversed in reverse allocation order.
fn mark_recursively(mut object: Ref, depth: u32) -> usize {
    let mut work = 0;
    loop {
        let count = count_children(object);
        work += 1 + count as usize;
        // SAFETY: `object` is live and has `count` children.
        let first = unsafe {
            match object.kind() {
                Kind::Struct => mark_slots(
                    (0..count).map(|index| *object.ref_field_at(index as usize)),
                    depth,
                    &mut work,
                ),
                _ => mark_slots(
                    (0..count).map(|index| *locate_child(object, index)),
                    depth,
                    &mut work,
                ),
            }
        };
        let Some(first) = first else { return work };
        object = first;
    }
}

/// Marks all that `slots` reach, except the children of the first unvisited object, which it returns.
#[inline(always)]
fn mark_slots(slots: impl Iterator<Item = Slot>, depth: u32, work: &mut usize) -> Slot {
    let mut unvisited = slots.filter_map(|slot| slot.filter(|&next| mark_object(next)));
    let first = unvisited.next()?;
    for next in unvisited {
        *work += mark_children(next, depth - 1);
    }
    Some(first)
}

/// Marks `object`, and returns whether it is newly marked and may hold references.
#[cfg_attr(tail_calls, inline(always))]
pub(super) fn mark_object(object: Ref) -> bool {
    // SAFETY: this is the collector, and no other flag changes.
    let set_mark = |object: Ref| unsafe { object.set_flags(object.flags() | flag::MARKED) };
    if object.has_flag(flag::MARKED) {
        return false;
    }
    set_mark(object);
    if !cfg!(feature = "structs") || object.ref_field_count() != 0 {
        return cfg!(feature = "structs");
    }
    if cfg!(feature = "strings")
        && let Some(owner) = Str::find_owner(object)
    {
        set_mark(owner.object());
    }
    is_ref_array(object.kind()) || object.has_flag(flag::STR_KEYS | flag::REF_VALUES)
}

/// A read-only array of references is a growing one, or a constant, which is always marked.
#[inline(always)]
fn is_ref_array(kind: Kind) -> bool {
    kind == Kind::Refs || cfg!(feature = "incremental") && kind == Kind::FrozenRefs
}

/// How many references `object` holds.
#[inline]
pub(super) fn count_children(object: Ref) -> u32 {
    if object.kind() == Kind::Struct {
        return object.ref_field_count().into();
    }
    // SAFETY: the kind says which it is, and both are sequences.
    unsafe {
        match object.kind() {
            Kind::Map if cfg!(feature = "maps") => Map::new_unchecked(object).count_references(),
            kind if is_ref_array(kind) => SequenceRef::new_unchecked(object).len() as u32,
            _ => 0,
        }
    }
}

/// The address of reference `index` of `object`.
///
/// # Safety
/// `index` must be below [`count_children`].
#[inline]
pub(super) unsafe fn locate_child(object: Ref, index: u32) -> *mut Slot {
    debug_assert!(index < count_children(object));
    // SAFETY: only these three kinds have children.
    unsafe {
        match object.kind() {
            Kind::Struct => object.ref_field_at(index as usize),
            Kind::Map if cfg!(feature = "maps") => {
                Map::new_unchecked(object).locate_reference(index)
            }
            _ => SequenceRef::new_unchecked(object).data().cast::<Slot>().add(index as usize),
        }
    }
}

/// Schorr and Waite's method. It needs no stack, but revisits an object after each child.
///
/// While a child is being marked, the parent's reference to it points to the parent's own parent
/// instead, and the parent's `scratch` holds that reference's index.
fn mark_by_pointer_reversal(root: Ref) -> usize {
    let mut work = 0;
    let (mut current, mut parent, mut index) = (root, None, 0);
    loop {
        work += 1;
        if index < count_children(current) {
            // SAFETY: `current` is live and has this child.
            let slot = unsafe { &mut *locate_child(current, index) };
            match slot.filter(|&next| mark_object(next)) {
                Some(next) => {
                    *slot = parent;
                    // SAFETY: `current` is the marker's current object.
                    unsafe { current.set_scratch(index) };
                    (parent, current, index) = (Some(current), next, 0);
                }
                None => index += 1,
            }
        } else {
            let Some(ancestor) = parent else { return work };
            index = ancestor.scratch();
            // SAFETY: the traversal descended through this slot, so it exists.
            parent = unsafe { locate_child(ancestor, index).replace(Some(current)) };
            (current, index) = (ancestor, index + 1);
        }
    }
}
