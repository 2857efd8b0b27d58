//! Tables indexed by an entity, whose storage the passes reuse between functions.

use cranelift_entity::{EntityRef, PrimaryMap};

/// Unlike a `SecondaryMap`, it panics on a key that is out of range.
pub type Table<K, V> = PrimaryMap<K, V>;

/// Replaces a table's contents without freeing its storage.
pub trait Reset<V>: Default + From<Vec<V>> + Into<Vec<V>> {
    /// Replaces the contents with `values`.
    #[inline]
    fn reset_from(&mut self, values: impl Iterator<Item = V>) {
        let mut rows: Vec<V> = std::mem::take(self).into();
        rows.clear();
        rows.extend(values);
        *self = rows.into();
    }

    /// Replaces the contents with `len` copies of `value`.
    #[inline]
    fn reset(&mut self, len: usize, value: V)
    where
        V: Clone,
    {
        self.reset_from(std::iter::repeat_n(value, len));
    }
}

impl<K: EntityRef, V> Reset<V> for Table<K, V> {}
impl<V> Reset<V> for Vec<V> {}
