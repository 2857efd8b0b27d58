//! A hash table of fixed capacity, with wait-free reads and one writer at a time.
//!
//! It uses linear probing, and entries never move. In place of tombstones, each entry records how
//! far the keys that hash to it have been displaced, so a removal frees its entry at once.

use super::bind_method;
use crate::vm::api::declarations::Bindings;
use core::fmt;
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicBool, AtomicI64, AtomicU32, AtomicUsize, fence};

/// How often a writer tests the lock before it fails. That takes about a second, which only a
/// writer that has interrupted the holder on its own CPU should see.
const MAX_SPIN_COUNT: u32 = 1 << 26;

/// 2^64 divided by the golden ratio.
const HASH_FACTOR: u64 = 0x9E37_79B9_7F4A_7C15;

struct Entry {
    /// Odd while the entry is occupied. Each insertion and removal increments it.
    version: AtomicU32,
    /// How many entries, from this one on, may have a key that hashes to this one.
    probe_length: AtomicU32,
    key: AtomicI64,
    value: AtomicI64,
}

impl Entry {
    /// The key and the value, if the entry stays occupied while they are read.
    #[inline]
    fn read(&self) -> Option<(i64, i64)> {
        let version = self.version.load(Acquire);
        let pair = (self.key.load(Relaxed), self.value.load(Acquire));
        fence(Acquire);
        (version & 1 == 1 && self.version.load(Relaxed) == version).then_some(pair)
    }

    /// Only the holder of the lock may call this.
    fn increment_version(&self) {
        self.version.store(self.version.load(Relaxed).wrapping_add(1), Release);
    }
}

/// Why a [`SharedMap`] was not changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SharedMapError {
    /// The key is new, and every entry is occupied.
    Full,
    /// Another writer has not finished in about a second, as when this one has interrupted it.
    Busy,
}

impl SharedMapError {
    const fn as_str(self) -> &'static str {
        match self {
            Self::Full => "the shared map is full",
            Self::Busy => "the shared map is locked by another writer",
        }
    }
}

impl fmt::Display for SharedMapError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl core::error::Error for SharedMapError {}

/// A map from `int` to `int`, of at most `N` entries, that any number of VMs use at once.
///
/// A read never waits, so an interrupt handler may make one. Writers take turns through a spin lock.
/// An operation visits at most `N` entries, and about three while the map is at most half full.
///
/// ```
/// use hakmem_core::vm::{Declarations, Image, SharedMap, Vm};
///
/// static BLOCKED: SharedMap<1024> = SharedMap::new();
///
/// let declarations = BLOCKED.bind_to(Declarations::<()>::new(), "Blocked").to_string();
/// let source = "fn admit(address: int) -> bool { Blocked::get(address).is_none() }";
/// let bytes = crowny_compiler::Compiler::new().externs(&declarations).compile(source)?;
/// let mut vm = BLOCKED.bind_to(Vm::builder(Image::new(&bytes)?, &std::alloc::System), "Blocked").load()?;
/// vm.run()?;
///
/// BLOCKED.insert(0x0A00_0001, 1)?;
/// assert_eq!(vm.call("admit", (0x0A00_0001,)), Ok(false));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct SharedMap<const N: usize> {
    entries: [Entry; N],
    seed: u64,
    writer: WriterState,
}

/// Aligned so that a writer does not evict what every reader loads.
#[repr(align(64))]
struct WriterState {
    is_locked: AtomicBool,
    len: AtomicUsize,
}

impl<const N: usize> SharedMap<N> {
    /// An empty map.
    pub const fn new() -> Self {
        Self::with_seed(0)
    }

    /// An empty map in which nobody without `seed` can choose keys that collide.
    pub const fn with_seed(seed: u64) -> Self {
        const { assert!(N != 0 && N <= u32::MAX as usize, "the capacity is from 1 to `u32::MAX`") };
        let entries = [const {
            Entry {
                version: AtomicU32::new(0),
                probe_length: AtomicU32::new(0),
                key: AtomicI64::new(0),
                value: AtomicI64::new(0),
            }
        }; N];
        let writer = WriterState { is_locked: AtomicBool::new(false), len: AtomicUsize::new(0) };
        Self { entries, seed, writer }
    }

    /// The value of `key`.
    #[inline]
    pub fn get(&self, key: i64) -> Option<i64> {
        self.find(key).map(|(_, value)| value)
    }

    /// Sets the value of `key`.
    pub fn insert(&self, key: i64, value: i64) -> Result<(), SharedMapError> {
        self.update(key, |_| value)
    }

    /// Adds `amount` to the value of `key`, which is 0 if the key is new. The sum wraps.
    pub fn add(&self, key: i64, amount: i64) -> Result<(), SharedMapError> {
        self.update(key, |old| old.wrapping_add(amount))
    }

    /// Removes `key`, and returns its value.
    pub fn remove(&self, key: i64) -> Result<Option<i64>, SharedMapError> {
        self.run_locked(|| {
            let (entry, value) = self.find(key)?;
            entry.increment_version();
            self.writer.len.store(self.len() - 1, Relaxed);

            let (bucket, length) = self.locate_key(key);
            let is_in_bucket = |&distance: &usize| {
                let pair = self.get_entry(bucket + distance).read();
                pair.is_some_and(|(key, _)| self.locate_key(key).0 == bucket)
            };
            let length = (0..length).rfind(is_in_bucket).map_or(0, |distance| distance + 1);
            self.get_entry(bucket).probe_length.store(length as u32, Release);
            Some(value)
        })
    }

    /// How many entries it has.
    pub fn len(&self) -> usize {
        self.writer.len.load(Relaxed)
    }

    /// Whether it has no entries.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The keys and values, in no order. A key that is inserted or removed meanwhile may be left
    /// out, or appear twice.
    pub fn iter(&self) -> impl Iterator<Item = (i64, i64)> {
        self.entries.iter().filter_map(Entry::read)
    }

    /// Binds `get`, `insert`, `add`, `remove` and `len` as functions of the script's
    /// `extern type name`. `insert` and `add` return `false` if the map is full.
    pub fn bind_to<'a, T, B: Bindings<'a, T>>(&'a self, bindings: B, name: &str) -> B {
        let report = |outcome| match outcome {
            Err(error @ SharedMapError::Busy) => Err(error.as_str()),
            outcome => Ok(outcome == Ok(())),
        };
        let insert = move |key: i64, value: i64| report(self.insert(key, value));
        let add = move |key: i64, amount: i64| report(self.add(key, amount));
        let remove = |key: i64| self.remove(key).map_err(SharedMapError::as_str);
        let bindings = bind_method(bindings, (name, "len"), || self.len());
        let bindings = bind_method(bindings, (name, "get"), |key: i64| self.get(key));
        let bindings = bind_method(bindings, (name, "insert"), insert);
        bind_method(bind_method(bindings, (name, "add"), add), (name, "remove"), remove)
    }

    #[inline]
    fn get_entry(&self, index: usize) -> &Entry {
        &self.entries[index % N]
    }

    /// The index that `key` hashes to, and the probe length there.
    #[inline]
    fn locate_key(&self, key: i64) -> (usize, usize) {
        let product = u128::from(key as u64 ^ self.seed) * u128::from(HASH_FACTOR);
        let hash = ((product >> 64) as u64 ^ product as u64).wrapping_mul(HASH_FACTOR);
        let bucket = (((hash >> 32) * N as u64) >> 32) as usize;
        (bucket, self.get_entry(bucket).probe_length.load(Acquire) as usize)
    }

    /// An entry that changes while it is read was inserted or removed meanwhile, so its key may
    /// count as absent.
    #[inline]
    fn find(&self, key: i64) -> Option<(&Entry, i64)> {
        let (bucket, length) = self.locate_key(key);
        (bucket..bucket + length).map(|index| self.get_entry(index)).find_map(|entry| {
            entry.read().filter(|&(found, _)| found == key).map(|(_, value)| (entry, value))
        })
    }

    /// Sets the value of `key` to what `compute` returns for its old value, or for 0.
    fn update(&self, key: i64, compute: impl FnOnce(i64) -> i64) -> Result<(), SharedMapError> {
        self.run_locked(|| {
            if let Some((entry, old)) = self.find(key) {
                entry.value.store(compute(old), Release);
                return Ok(());
            }
            let (bucket, length) = self.locate_key(key);
            let is_free = |&distance: &usize| self.get_entry(bucket + distance).read().is_none();
            let search_length = if self.len() < N { N } else { 0 };
            let distance = (0..search_length).find(is_free).ok_or(SharedMapError::Full)?;
            let entry = self.get_entry(bucket + distance);
            // A reader that sees the new key or value then sees that the old key was removed.
            fence(Release);
            entry.key.store(key, Relaxed);
            entry.value.store(compute(0), Relaxed);
            entry.increment_version();
            self.get_entry(bucket).probe_length.store(length.max(distance + 1) as u32, Release);
            self.writer.len.store(self.len() + 1, Relaxed);
            Ok(())
        })?
    }

    /// `write` must not panic.
    #[inline]
    fn run_locked<R>(&self, write: impl FnOnce() -> R) -> Result<R, SharedMapError> {
        let lock = &self.writer.is_locked;
        for _ in 0..MAX_SPIN_COUNT {
            if !lock.load(Relaxed) && !lock.swap(true, Acquire) {
                let result = write();
                lock.store(false, Release);
                return Ok(result);
            }
            core::hint::spin_loop();
        }
        Err(SharedMapError::Busy)
    }
}

impl<const N: usize> Default for SharedMap<N> {
    fn default() -> Self {
        Self::new()
    }
}

impl<const N: usize> fmt::Debug for SharedMap<N> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_map().entries(self.iter()).finish()
    }
}
