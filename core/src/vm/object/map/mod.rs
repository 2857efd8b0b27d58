//! Maps, which keep their insertion order.
//!
//! ```text
//! data -> | entry 0 .. entry used - 1, some of them dead | spare entries | 2 * capacity buckets |
//! ```
//!
//! A bucket holds the index of the newest entry with its hash, and each entry that of the next.

mod cursor;
mod inline_cache;
mod rebuild;

pub(crate) use rebuild::Rebuild;

use super::header::{Kind, Ref, Slot, flag};
use super::sequence::{Sequence, SequenceRef};
use super::string::Str;
use crate::vm::fuel::Fuel;
use crate::vm::trap::TrapKind;
use core::hint::cold_path;
use core::mem::offset_of;

/// Ends a chain.
const END: u32 = u32::MAX;
/// In place of `next`, marks an entry that was removed.
const DEAD: u32 = END - 1;
/// Steps along a chain that cost no fuel. Longer chains mean keys that were chosen to collide.
const FREE_STEPS: usize = 8;
/// This many consecutive integers have consecutive hashes, and in a large map neighbouring buckets,
/// so that going through them in order does not miss the processor's cache at every key.
const RUN: u32 = 256;
/// Runs would only cost flash and time on a device.
const HAS_RUNS: bool = !cfg!(compact) && usize::BITS >= 64;

/// A key or a value; the map's flags say which bank it is from.
#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) union Cell {
    pub(crate) scalar: i64,
    pub(crate) object: Slot,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub(crate) struct Entry {
    pub(crate) key: Cell,
    pub(crate) value: Cell,
    /// In a dead entry: an index up to which all later entries are dead too, or 0.
    hash: u32,
    next: u32,
}

impl Entry {
    const REMOVED: Self =
        Self { key: Cell { scalar: 0 }, value: Cell { scalar: 0 }, hash: 0, next: DEAD };
}

const _: () = assert!(Kind::Map.element_size() == size_of::<Entry>() + 2 * size_of::<u32>());

/// A wrapping count of changes. It has no size in a build that cannot iterate over a map.
#[derive(Clone, Copy, Default)]
struct Version([u32; cfg!(feature = "extended-library") as usize]);

#[repr(C)]
struct MapObject {
    /// `len` counts the live entries.
    sequence: Sequence,
    /// How many entries are live or dead.
    used: u32,
    /// Counts insertions and removals, after which a cursor is invalid.
    version: Version,
    /// The incremental rebuild in progress, which the map owns.
    rebuild: Option<Rebuild>,
}

/// A key to look for.
#[derive(Clone, Copy)]
pub(crate) enum Key {
    Int(i64),
    Str(Str),
}

/// The high and the low half of a product, which together depend on every bit of both factors.
#[inline(always)]
fn fold(a: u64, b: u64) -> u64 {
    let product = u128::from(a) * u128::from(b);
    (product >> 64) as u64 ^ product as u64
}

/// 2^64 divided by the golden ratio.
const SPREAD: u64 = 0x9E37_79B9_7F4A_7C15;

/// As [`fold`], of `hash ^ input` and a constant, in 32-bit arithmetic.
#[inline(always)]
fn mix(hash: u32, input: u32) -> u32 {
    let product = u64::from(hash ^ input) * (SPREAD >> 32);
    (product >> 32) as u32 ^ product as u32
}

/// Ends a hash that began with the low half of `seed`.
#[inline(always)]
fn finish_mixing(hash: u32, seed: u64) -> u32 {
    mix(hash, (seed >> 32) as u32).wrapping_mul((SPREAD >> 32) as u32)
}

/// A string's hash in a build for size.
#[inline(never)]
fn hash_compactly(seed: u64, bytes: &[u8]) -> u32 {
    let start = seed as u32 ^ bytes.len() as u32;
    finish_mixing(bytes.iter().fold(start, |hash, &it| mix(hash.rotate_left(8), it.into())), seed)
}

#[inline]
fn hash_str(seed: u64, key: Str) -> u64 {
    let (whole, last) = key.words();
    let start = fold(seed ^ key.as_str().len() as u64, SPREAD);
    let hash =
        whole.iter().fold(start, |hash, &word| fold(hash ^ u64::from_le_bytes(word), SPREAD));
    fold(hash ^ last, SPREAD)
}

impl Key {
    #[cfg_attr(not(compact), inline(always))]
    fn hash(self, seed: u64) -> u32 {
        let narrow = |hash: u64| (hash.wrapping_mul(SPREAD) >> 32) as u32;
        match self {
            Self::Int(key) if !HAS_RUNS => {
                finish_mixing(mix(seed as u32, key as u32) ^ (key >> 32) as u32, seed)
            }
            Self::Int(key) => {
                let (run, offset) = (key as u64 / u64::from(RUN), key as u32 % RUN);
                narrow(fold(seed ^ run, SPREAD)).wrapping_add(offset)
            }
            Self::Str(key) => {
                let object = key.object();
                if object.scratch() == 0 {
                    let hash = match cfg!(compact) {
                        true => hash_compactly(seed, key.as_str().as_bytes()),
                        false => narrow(hash_str(seed, key)),
                    };
                    // SAFETY: `object` is a string, and this is its hash.
                    unsafe { object.set_scratch(hash) };
                }
                object.scratch()
            }
        }
    }

    /// The fuel that hashing or comparing it costs.
    #[inline(always)]
    pub(crate) fn fuel_cost(self) -> usize {
        match self {
            Self::Int(_) => 0,
            Self::Str(key) if key.is_short() => 0,
            Self::Str(key) => key.as_str().len() / 8,
        }
    }

    /// The object that the key is, if it is one.
    #[inline(always)]
    pub(crate) fn object(self) -> Slot {
        match self {
            Self::Int(_) => None,
            Self::Str(key) => Some(key.object()),
        }
    }

    #[inline(always)]
    fn to_cell(self) -> Cell {
        match self {
            Self::Int(scalar) => Cell { scalar },
            Self::Str(key) => Cell { object: Some(key.object()) },
        }
    }

    /// # Safety
    /// `entry` must be live, in a map that has keys of this type.
    #[cfg_attr(not(compact), inline(always))]
    unsafe fn matches(self, hash: u32, entry: &Entry) -> bool {
        match self {
            // SAFETY: the map's keys are scalars.
            Self::Int(key) => unsafe { entry.key.scalar == key },
            Self::Str(key) => {
                // SAFETY: the map's keys are references.
                let other = unsafe { entry.key.object };
                entry.hash == hash
                    && (other == Some(key.object())
                        || Str::new(other).is_ok_and(|other| other.equals(key)))
            }
        }
    }
}

/// A map.
#[derive(Clone, Copy)]
pub(crate) struct Map(SequenceRef);

/// The outcome of a search: the key's hash, and the link that leads to its entry, if it has one.
pub(crate) struct Probe {
    hash: u32,
    found: Option<(*mut u32, *mut Entry)>,
    /// The fuel for the key's length and for a long chain.
    pub(crate) cost: usize,
}

impl Probe {
    /// Where the key's value is, until the map next changes.
    #[inline(always)]
    pub(crate) fn value(&self) -> Option<*mut Cell> {
        // SAFETY: the entry is in the map's buffer.
        self.found.map(|(_, entry)| unsafe { &raw mut (*entry).value })
    }
}

impl Map {
    pub(crate) const OBJECT_SIZE: usize = size_of::<MapObject>();

    /// Makes `sequence` an empty map. Of `flags`, only `STR_KEYS` and `REF_VALUES` count.
    ///
    /// # Safety
    /// `sequence` must be new, of kind `Map`, and [`OBJECT_SIZE`](Self::OBJECT_SIZE) bytes.
    #[inline(always)]
    pub(crate) unsafe fn initialise(sequence: SequenceRef, flags: u8) -> Self {
        let map = Self(sequence);
        // SAFETY: the fields are inside the allocation, and an empty map may have any types.
        unsafe {
            ((*map.as_ptr()).used, (*map.as_ptr()).rebuild) = (0, None);
            (*map.as_ptr()).version = Version::default();
            map.object().set_flags(flags & (flag::STR_KEYS | flag::REF_VALUES));
        }
        map
    }

    /// The map in `slot`, if those of its flags that are in `mask` equal `flags`.
    #[inline]
    pub(crate) fn new(slot: Slot, mask: u8, flags: u8) -> Result<Self, TrapKind> {
        let object = Ref::check(slot, |it| it.kind() == Kind::Map && it.flags() & mask == flags)?;
        // SAFETY: it is a map.
        Ok(unsafe { Self::new_unchecked(object) })
    }

    /// # Safety
    /// `object` must be a map.
    #[inline(always)]
    pub(crate) unsafe fn new_unchecked(object: Ref) -> Self {
        debug_assert_eq!(object.kind(), Kind::Map);
        // SAFETY: a map begins with a sequence.
        Self(unsafe { SequenceRef::new_unchecked(object) })
    }

    /// The map in `slot`, whatever its keys and values are.
    #[inline]
    pub(crate) fn any(slot: Slot) -> Result<Self, TrapKind> {
        Self::new(slot, 0, 0)
    }

    pub(crate) fn object(self) -> Ref {
        self.0.object()
    }

    pub(crate) fn len(self) -> usize {
        self.0.len()
    }

    #[inline(always)]
    pub(crate) fn sequence(self) -> SequenceRef {
        self.0
    }

    #[inline(always)]
    fn as_ptr(self) -> *mut MapObject {
        self.0.as_ptr().cast()
    }

    /// How many entries are live or dead.
    #[inline(always)]
    pub(crate) fn used(self) -> usize {
        // SAFETY: the object is a live map.
        unsafe { (*self.as_ptr()).used as usize }
    }

    #[inline(always)]
    pub(crate) fn is_full(self) -> bool {
        self.used() == self.0.capacity()
    }

    #[inline(always)]
    fn locate_entry(self, index: usize) -> *mut Entry {
        self.0.data().cast::<Entry>().wrapping_add(index)
    }

    /// Where the live entries are, oldest first.
    pub(crate) fn entries(self) -> impl Iterator<Item = *mut Entry> {
        // SAFETY: the first `used` entries are initialised.
        (0..self.used())
            .map(move |at| self.locate_entry(at))
            .filter(|&it| unsafe { (*it).next } != DEAD)
    }

    /// How many of the keys and values are references. Those of a dead entry are `None`.
    #[inline]
    pub(crate) fn count_references(self) -> u32 {
        let has = |flag| u32::from(self.object().has_flag(flag));
        self.used() as u32 * (has(flag::STR_KEYS) + has(flag::REF_VALUES))
    }

    /// Where one of the [references](Self::count_references) is.
    #[inline]
    pub(crate) fn locate_reference(self, index: u32) -> *mut Slot {
        let (index, is_key) =
            match [flag::STR_KEYS, flag::REF_VALUES].map(|it| self.object().has_flag(it)) {
                [true, true] => (index / 2, index & 1 == 0),
                [keys_only, _] => (index, keys_only),
            };
        let cell = if is_key { offset_of!(Entry, key) } else { offset_of!(Entry, value) };
        self.locate_entry(index as usize).wrapping_byte_add(cell).cast()
    }

    /// The bucket of `hash`; the map must have a capacity.
    #[inline(always)]
    fn locate_bucket(self, hash: u32) -> *mut u32 {
        let capacity = self.0.capacity();
        let buckets = 2 * capacity as u32;
        let scale = |hash: u32, range: u32| ((u64::from(hash) * u64::from(range)) >> 32) as u32;
        let index = if !HAS_RUNS {
            scale(hash, buckets)
        } else if buckets < 16 * RUN {
            scale(hash.wrapping_mul((SPREAD >> 32) as u32), buckets)
        } else {
            scale(hash, buckets - RUN) + hash % RUN
        };
        self.locate_entry(capacity).cast::<u32>().wrapping_add(index as usize)
    }

    /// Stores `entry` at `index`, at the head of its chain.
    ///
    /// # Safety
    /// `index` must be below the capacity, and in no chain. The buckets must be initialised.
    #[inline(always)]
    unsafe fn link_entry(self, index: usize, entry: Entry) {
        debug_assert!(index < self.0.capacity());
        let bucket = self.locate_bucket(entry.hash);
        // SAFETY: the entry and the bucket are both in the buffer.
        unsafe { *self.locate_entry(index) = Entry { next: bucket.replace(index as u32), ..entry } }
    }

    /// Looks up `key`. A search that `fuel` does not cover is abandoned, and costs twice what it has
    /// so far, which keeps the repeated searches linear in total.
    ///
    /// # Safety
    /// `key` must be of the map's key type. The result is valid only if `fuel` covers its cost.
    #[cfg_attr(not(compact), inline(always))]
    pub(crate) unsafe fn search(self, key: Key, hash_seed: u64, fuel: Option<&Fuel>) -> Probe {
        debug_assert_eq!(self.object().has_flag(flag::STR_KEYS), matches!(key, Key::Str(_)));
        let (hash, mut cost) = (key.hash(hash_seed), key.fuel_cost());
        if self.0.capacity() == 0 {
            return Probe { hash, found: None, cost };
        }
        let (mut link, mut step_count) = (self.locate_bucket(hash), 0);
        // SAFETY: a chain holds only the indexes of live entries.
        unsafe {
            while *link != END {
                let entry = self.locate_entry(*link as usize);
                if key.matches(hash, &*entry) {
                    return Probe { hash, found: Some((link, entry)), cost };
                }
                link = &raw mut (*entry).next;
                step_count += 1;
                if step_count > FREE_STEPS {
                    cold_path();
                    cost += 1 + key.fuel_cost();
                    if fuel.is_some_and(|fuel| fuel.is_too_costly(cost)) {
                        cost = cost.saturating_mul(2);
                        break;
                    }
                }
            }
        }
        Probe { hash, found: None, cost }
    }

    /// As [`search`](Self::search), but returns `None` where that would hash or compare a string, or
    /// charge fuel.
    ///
    /// # Safety
    /// `key` must be of the map's key type.
    #[inline(always)]
    pub(crate) unsafe fn probe_directly(
        self,
        key: Key,
        hash_seed: u64,
    ) -> Option<Option<*mut Cell>> {
        let hash = match key {
            Key::Int(_) => key.hash(hash_seed),
            Key::Str(text) => {
                Some(text.object().scratch()).filter(|&hash| hash != 0 && text.is_short())?
            }
        };
        (self.0.capacity() != 0).then_some(())?;
        // SAFETY: a chain holds only the indexes of live entries, whose keys have the type of `key`.
        unsafe {
            let mut index = *self.locate_bucket(hash);
            for _ in 0..FREE_STEPS {
                if index == END {
                    return Some(None);
                }
                let entry = self.locate_entry(index as usize);
                match key {
                    Key::Int(scalar) if (*entry).key.scalar != scalar => {}
                    Key::Str(_) if (*entry).hash != hash => {}
                    Key::Str(_) if (*entry).key.object != key.object() => return None,
                    _ => return Some(Some(&raw mut (*entry).value)),
                }
                index = (*entry).next;
            }
        }
        None
    }

    /// # Safety
    /// The map must not be full. `probe` must be for `key`, which the map must not contain, and
    /// `value` must be of the map's value type.
    #[inline(always)]
    pub(crate) unsafe fn insert_within_capacity(self, probe: Probe, key: Key, value: Cell) {
        debug_assert!(probe.found.is_none());
        // SAFETY: the caller's guarantees are those of `append_entry`.
        unsafe {
            self.append_entry(Entry { key: key.to_cell(), value, hash: probe.hash, next: END })
        };
        self.invalidate_cursors();
    }

    /// # Safety
    /// The map must not be full, nor contain the key of `entry`, which must be of its types.
    #[inline(always)]
    unsafe fn append_entry(self, entry: Entry) {
        // SAFETY: entry `used` is below the capacity, and is written before it is counted.
        unsafe {
            self.link_entry(self.used(), entry);
            (*self.as_ptr()).used += 1;
            self.0.set_len(self.len() + 1);
        }
    }

    /// Removes the entry that `probe` found, if any, and returns its value.
    ///
    /// # Safety
    /// `probe` must be of this map, which has not changed since.
    #[inline(always)]
    pub(crate) unsafe fn remove(self, probe: Probe) -> Option<Cell> {
        let (link, entry) = probe.found?;
        // SAFETY: `link` and `entry` are in the map's buffer.
        unsafe {
            *link = (*entry).next;
            let removed = entry.replace(Entry::REMOVED);
            self.0.set_len(self.len() - 1);
            self.invalidate_cursors();
            Some(removed.value)
        }
    }

    /// # Safety
    /// Before the next lookup, the map must be [rehashed](Self::rehash) or have no capacity.
    #[inline(always)]
    pub(crate) unsafe fn forget_entries(self) {
        // SAFETY: the map is live, and counts no entry afterwards.
        unsafe {
            if self.len() != 0 {
                self.invalidate_cursors();
            }
            (*self.as_ptr()).used = 0;
            self.0.set_len(0);
        }
    }

    /// Moves the live entries to the start of the buffer, in order.
    ///
    /// # Safety
    /// The map must be [rehashed](Self::rehash) before the next lookup.
    #[inline(always)]
    pub(crate) unsafe fn compact(self) {
        // SAFETY: `index` is at most that of `entry`, and `len` entries are live.
        unsafe {
            if self.len() < self.used() {
                for (index, entry) in self.entries().enumerate() {
                    // An assignment that may overlap would call `memmove`.
                    if self.locate_entry(index) != entry {
                        self.locate_entry(index).copy_from_nonoverlapping(entry, 1);
                    }
                }
            }
            (*self.as_ptr()).used = self.len() as u32;
        }
    }

    /// Rebuilds the buckets and chains.
    ///
    /// # Safety
    /// The map must have no dead entries.
    #[inline(always)]
    pub(crate) unsafe fn rehash(self) {
        debug_assert_eq!(self.len(), self.used());
        let capacity = self.0.capacity();
        // SAFETY: the buckets follow the entries, of which `len` are initialised.
        unsafe {
            self.locate_entry(capacity).cast::<u32>().write_bytes(END as u8, 2 * capacity);
            (0..self.len()).for_each(|index| self.link_entry(index, *self.locate_entry(index)));
        }
    }
}
