//! Sorting. Equal elements cannot be told apart, so it need not be stable.

use super::operands::{Operation, Outcome};
use crate::PREFERS_SIZE;
use crate::bytecode::{SortOrder, USUAL_NAN};
use crate::vm::object::{ArrayMut, PackedArray, Slot, Str, with_scalar_array};
use crate::vm::stack::Field::A;
use crate::vm::trap::TrapKind;
use core::cmp::Ordering;
use core::ops::Range;

/// How many times a sort of `len` elements goes through them.
#[inline(always)]
fn count_passes(len: usize) -> usize {
    (usize::BITS - len.leading_zeros()) as usize
}

/// How many times [`heapsort`] sifts down, for `len` elements.
#[inline(always)]
fn count_steps(len: usize) -> usize {
    (len + len / 2).saturating_sub(1)
}

/// The fuel for each step of sorting `len` numbers, which sums to about 1 for each element and pass.
#[inline(always)]
fn compute_step_cost(len: usize) -> usize {
    (count_passes(len) * 2 / 3).max(1)
}

impl Operation<'_> {
    /// Charges for as many steps of sorting `len` numbers as the fuel covers, and returns them.
    fn take_sort_steps(&mut self, len: usize) -> Range<usize> {
        let (start, step_cost) = (self.prepayment.sort_progress, compute_step_cost(len));
        let count = (self.compute_affordable_cost() / step_cost)
            .min(count_steps(len).saturating_sub(start));
        self.fuel.charge(count * step_cost);
        self.prepayment.sort_progress =
            if start + count < count_steps(len) { start + count } else { 0 };
        start..start + count
    }

    /// Whether the library's sort can sort `len` numbers now. It is several times as fast as
    /// [`heapsort`], but cannot stop, and takes kilobytes of flash and of stack.
    #[inline(always)]
    pub(super) fn can_sort_at_once(&self, len: usize) -> bool {
        !PREFERS_SIZE
            && self.prepayment.sort_progress == 0
            && self.compute_affordable_cost() / compute_step_cost(len) >= count_steps(len)
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn sort_ints(&mut self) -> Outcome {
        let mut array = ArrayMut::scalars(self.stack.cursor().object(A))?;
        if !self.can_sort_at_once(array.len()) {
            return self.sort_packed(SortOrder::Signed as usize);
        }
        self.take_sort_steps(array.len());
        // SAFETY: sorting does not allocate, and only it uses the array.
        unsafe { array.as_mut_slice() }.sort_unstable();
        Ok(())
    }

    #[cfg_attr(not(compact), inline(never))]
    pub(super) fn sort_floats(&mut self) -> Outcome {
        // Maps a float's bits to an integer of the same rank, and back.
        let rank = |bits: i64| bits ^ ((bits >> 63) as u64 >> 1) as i64;
        let mut array = ArrayMut::scalars(self.stack.cursor().object(A))?;
        if !self.can_sort_at_once(array.len()) {
            return self.sort_packed(SortOrder::Float as usize);
        }
        // SAFETY: the loop does not allocate, and only it uses the array.
        for item in unsafe { array.as_mut_slice() } {
            // The canonical NaN ranks above every number.
            let is_nan = *item & i64::MAX > const { f64::INFINITY.to_bits() as i64 };
            *item = if is_nan { USUAL_NAN } else { rank(*item) };
        }
        self.sort_ints()?;
        // SAFETY: as above.
        unsafe { array.as_mut_slice() }.iter_mut().for_each(|item| *item = rank(*item));
        Ok(())
    }

    /// Sorts by an unsigned key, so that one sort serves every [`SortOrder`]. If the fuel covers
    /// only a part, the instruction runs again for the rest.
    #[inline(never)]
    pub(super) fn sort_packed(&mut self, order: usize) -> Outcome {
        let slot = self.stack.cursor().object(A);
        let array = PackedArray::new(slot)?;
        let size = array.kind().element_size();
        let is_at_once = self.can_sort_at_once(array.len());
        let steps = self.take_sort_steps(array.len());
        if is_at_once {
            with_scalar_array!(slot, |mut array| {
                // SAFETY: sorting does not allocate, and only it uses the array.
                let items = unsafe { array.as_mut_slice() };
                items.sort_unstable_by_key(|item| {
                    compute_sort_key(*item as u64, size_of_val(item), order)
                });
            });
            return Ok(());
        }
        let compute_key = |index| compute_sort_key(array.get(index).unwrap_or(0), size, order);
        heapsort(array.len(), steps, &|a, b| compute_key(a) < compute_key(b), &|a, b| {
            _ = array.swap(a, b)
        });
        if self.prepayment.sort_progress == 0 { Ok(()) } else { Err(TrapKind::OutOfFuel) }
    }

    /// Pays in advance, because the cost of a step depends on the strings that it meets.
    #[inline(never)]
    pub(super) fn sort_strs(&mut self) -> Outcome {
        let mut array = ArrayMut::refs(self.stack.cursor().object(A))?;
        let len = array.len();
        self.require_fuel(len)?;
        let mut pass_cost = len;
        // SAFETY: the loop changes no object.
        for &item in unsafe { array.as_slice() } {
            pass_cost = pass_cost.saturating_add(Str::new(item)?.as_str().len() / 8);
        }
        self.consume_fuel(pass_cost.saturating_mul(count_passes(len)))?;
        let compare = |&a: &Slot, &b: &Slot| match (Str::new(a), Str::new(b)) {
            (Ok(a), Ok(b)) => a.as_str().cmp(b.as_str()),
            _ => Ordering::Equal,
        };
        if PREFERS_SIZE {
            let get = |index| array.get(index as i64).unwrap_or(None);
            let is_less = |a, b| compare(&get(a), &get(b)).is_lt();
            heapsort(len, 0..count_steps(len), &is_less, &|a, b| {
                _ = array.swap(a as i64, b as i64)
            });
        } else {
            // SAFETY: sorting does not allocate, and only it uses the array.
            unsafe { array.as_mut_slice() }.sort_unstable_by(compare);
        }
        self.heap.record_reorder(array.object());
        Ok(())
    }
}

/// Maps an element of `size` bytes to a key whose unsigned order is the [`SortOrder`] `order`.
#[inline]
fn compute_sort_key(element: u64, size: usize, order: usize) -> u64 {
    const SIGN: u64 = 1 << 63;
    let bits = element << (64 - 8 * size);
    let infinity = if size == 8 { 0x7FF << 52 } else { 0xFF << 55 };
    if order == SortOrder::Unsigned as usize {
        bits
    } else if order == SortOrder::Signed as usize {
        bits ^ SIGN
    } else if bits & !SIGN > infinity {
        u64::MAX
    } else if bits & SIGN == 0 {
        bits ^ SIGN
    } else {
        !bits
    }
}

/// The first `len / 2` steps sift down each parent. Each later one moves the largest to the end.
///
/// Builds for size share one copy. In others, inlining makes the calls direct.
#[cfg_attr(not(compact), inline(always))]
fn heapsort(
    len: usize,
    steps: Range<usize>,
    is_less: &dyn Fn(usize, usize) -> bool,
    swap: &dyn Fn(usize, usize),
) {
    for step in steps {
        let mut parent = (len / 2).saturating_sub(step + 1);
        let heap_len = len - (step + 1).saturating_sub(len / 2);
        if heap_len < len {
            swap(0, heap_len);
        }
        while parent < heap_len / 2 {
            let left = 2 * parent + 1;
            let child = left + usize::from(left + 1 < heap_len && is_less(left, left + 1));
            if !is_less(parent, child) {
                break;
            }
            swap(parent, child);
            parent = child;
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    #[cfg_attr(miri, ignore = "exhaustive, and covers only safe code")]
    fn heapsort_sorts_every_short_sequence() {
        for len in 0..=7 {
            for digits in 0..4u32.pow(len) {
                let mut items: [u32; 7] = core::array::from_fn(|at| digits >> (2 * at) & 3);
                let mut expected = items;
                expected[..len as usize].sort_unstable();
                let cells = core::cell::Cell::from_mut(&mut items[..]).as_slice_of_cells();
                for step in 0..super::count_steps(len as usize) {
                    let swap = |a: usize, b: usize| cells[a].swap(&cells[b]);
                    super::heapsort(
                        len as usize,
                        step..step + 1,
                        &|a, b| cells[a] < cells[b],
                        &swap,
                    );
                }
                assert_eq!(items, expected);
            }
        }
    }
}
