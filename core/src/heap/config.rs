//! The gates, as a plain value.

/// The order in which a cache hands its blocks out again.
///
/// ```
/// use hakmem_core::{Large, LocalHeap, heap::Order};
/// let heap = LocalHeap::<Large>::new();
/// heap.set_order(Order::Fifo);
/// assert_eq!(heap.cache_order(), Order::Fifo);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum Order {
    /// A stack: the block freed last comes back first, while it is warm.
    Lifo,
    /// A ring: the block freed first comes back first, which delays reuse.
    Fifo,
}

/// How the [pointer-only interface](super::Pointers) finds the class of a tiny block.
///
/// ```
/// use hakmem_core::heap::{Classifier, Config};
/// let checked = Config { classifier: Classifier::Header, ..Config::DEFAULT };
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Classifier {
    /// By the page table alone. Blocks carry nothing.
    PageTable,
    /// By a byte before the block, which also catches double frees and overruns.
    Header,
}

/// A heap's gates. Hosted programs set them through the `HAKMEM_*` variables.
///
/// ```
/// use hakmem_core::{LocalHeap, Small, heap::{Config, Order}};
/// let heap = LocalHeap::<Small>::with_config(Config { order: Order::Fifo, ..Config::DEFAULT });
/// assert_eq!(heap.config().order, Order::Fifo);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Config {
    /// `false` disables the fast path: nothing is cached, and every call takes the slow path.
    pub fast_lane: bool,
    /// Bit `k` enables the fast path for band Ck: the sizes above those of Ck-1, up to `8 << k`.
    pub class_mask: u8,
    /// The order of every cache that has not chosen its own.
    pub order: Order,
    /// The kind of block that the pointer-only interface hands out. It frees either kind.
    pub classifier: Classifier,
    /// Counts fast-path hits, which is slow. The other [counters](super::Counters) always run.
    pub count_hits: bool,
}

impl Config {
    /// The fast path enabled, LIFO order, the page table, and hits not counted.
    pub const DEFAULT: Self = PackedConfig(0).unpack();
}

impl Default for Config {
    fn default() -> Self {
        Self::DEFAULT
    }
}

/// Whether the gates of a [`Small`](super::Small) heap can change, or are fixed at compile time.
///
/// A heap with fixed gates has no code for the other settings. It ignores the [`Config`] that it is
/// made with and every later switch, and counts fallbacks only if it counts hits.
///
/// ```
/// use hakmem_core::{LocalHeap, Small, heap::{Config, FirstFit, Gating, Order}};
///
/// struct AlwaysFifo;
/// impl Gating for AlwaysFifo {
///     const FIXED: Option<Config> = Some(Config { order: Order::Fifo, ..Config::DEFAULT });
/// }
/// assert_eq!(LocalHeap::<Small<FirstFit, AlwaysFifo>>::new().cache_order(), Order::Fifo);
/// ```
pub trait Gating: 'static {
    /// The gates, if they are fixed.
    const FIXED: Option<Config>;
}

/// The [`Gating`] by default: gates are set as the heap is made, and can change while it runs.
///
/// ```
/// use hakmem_core::{LocalHeap, Small, heap::{Adjustable, FirstFit, Order}};
/// let heap = LocalHeap::<Small<FirstFit, Adjustable>>::new();
/// heap.set_order(Order::Fifo);
/// assert_eq!(heap.cache_order(), Order::Fifo);
/// ```
pub struct Adjustable;

impl Gating for Adjustable {
    const FIXED: Option<Config> = None;
}

/// The [`Gating`] that takes the least flash: always [`Config::DEFAULT`].
///
/// ```
/// use hakmem_core::{LocalHeap, Small, heap::{FirstFit, Fixed, Order}};
/// let heap = LocalHeap::<Small<FirstFit, Fixed>>::new();
/// heap.set_order(Order::Fifo);
/// assert_eq!(heap.cache_order(), Order::Lifo);
/// ```
pub struct Fixed;

impl Gating for Fixed {
    const FIXED: Option<Config> = Some(Config::DEFAULT);
}

/// A [`Config`] packed so that the default is zero, which keeps a new heap out of flash.
#[derive(Clone, Copy)]
pub struct PackedConfig(u16);

impl PackedConfig {
    pub const DEFAULT: Self = Self(0);
    const DISABLED: u16 = 1 << 8;
    const FIFO: u16 = 1 << 9;
    const HEADER: u16 = 1 << 10;
    const COUNTING: u16 = 1 << 11;

    pub const fn new(config: Config) -> Self {
        Self(
            !config.class_mask as u16
                | (!config.fast_lane as u16 * Self::DISABLED)
                | (matches!(config.order, Order::Fifo) as u16 * Self::FIFO)
                | (matches!(config.classifier, Classifier::Header) as u16 * Self::HEADER)
                | (config.count_hits as u16 * Self::COUNTING),
        )
    }

    #[inline(always)]
    pub const fn unpack(self) -> Config {
        Config {
            fast_lane: self.0 & Self::DISABLED == 0,
            class_mask: !self.0 as u8,
            order: if self.0 & Self::FIFO == 0 { Order::Lifo } else { Order::Fifo },
            classifier: match self.0 & Self::HEADER {
                0 => Classifier::PageTable,
                _ => Classifier::Header,
            },
            count_hits: self.0 & Self::COUNTING != 0,
        }
    }
}
