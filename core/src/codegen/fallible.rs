//! Fallible allocation. The JIT makes no other kind, since `Vec` and `Box` would abort.

use alloc::boxed::Box;
use alloc::collections::TryReserveError;
use alloc::string::String;
use alloc::vec::Vec;
use core::alloc::Layout;
use core::ptr::NonNull;

/// The global allocator has failed.
#[derive(Clone, Copy, Debug)]
pub(crate) struct NoMemory;

impl NoMemory {
    pub(crate) const REASON: &str = "too little memory";
}

impl From<TryReserveError> for NoMemory {
    fn from(_: TryReserveError) -> Self {
        Self
    }
}

pub(crate) fn with_capacity<T>(capacity: usize) -> Result<Vec<T>, NoMemory> {
    let mut list = Vec::new();
    list.try_reserve_exact(capacity)?;
    Ok(list)
}

pub(crate) fn filled<T: Copy>(item: T, len: usize) -> Result<Vec<T>, NoMemory> {
    let mut list = with_capacity(len)?;
    list.resize(len, item);
    Ok(list)
}

#[inline]
pub(crate) fn push<T>(list: &mut Vec<T>, item: T) -> Result<(), NoMemory> {
    list.try_reserve(1)?;
    list.push(item);
    Ok(())
}

#[inline]
pub(crate) fn collect<T>(items: impl IntoIterator<Item = T>) -> Result<Vec<T>, NoMemory> {
    let mut items = items.into_iter();
    let mut list = with_capacity(items.size_hint().0)?;
    items.try_for_each(|item| push(&mut list, item))?;
    Ok(list)
}

/// The bytes that `list` has allocated.
pub(crate) fn measure_buffer<T>(list: &Vec<T>) -> usize {
    list.capacity() * size_of::<T>()
}

pub(crate) fn string(text: &str) -> Result<String, NoMemory> {
    let mut string = String::new();
    string.try_reserve_exact(text.len())?;
    string.push_str(text);
    Ok(string)
}

pub(crate) fn boxed<T>(value: T) -> Result<Box<T>, NoMemory> {
    if size_of::<T>() == 0 {
        return Ok(Box::new(value));
    }
    // SAFETY: the layout is not empty.
    let block = NonNull::new(unsafe { alloc::alloc::alloc(Layout::new::<T>()) });
    let block = block.ok_or(NoMemory)?.cast::<T>();
    // SAFETY: a box may own any block of the global allocator that has its type's layout.
    unsafe {
        block.write(value);
        Ok(Box::from_raw(block.as_ptr()))
    }
}

/// Records an allocation failure, so that a writer can append without checking each call.
///
/// An item that cannot be stored is dropped. So the writer must not count on reading back what it has
/// appended, and must [`check`](Self::check) before anyone else reads it.
#[derive(Default)]
pub(crate) struct AllocationStatus(bool);

impl AllocationStatus {
    /// The value, or an empty one if there was no memory for it.
    #[inline]
    pub(crate) fn record<T: Default>(&mut self, outcome: Result<T, NoMemory>) -> T {
        outcome.inspect_err(|_| self.0 = true).unwrap_or_default()
    }

    /// Appends `item`, and returns the index that it has or would have had.
    #[inline]
    pub(crate) fn push<T>(&mut self, list: &mut Vec<T>, item: T) -> u32 {
        let index = list.len() as u32;
        self.record(push(list, item));
        index
    }

    pub(crate) fn check(&self) -> Result<(), NoMemory> {
        if self.0 { Err(NoMemory) } else { Ok(()) }
    }
}
