//! The classes of [`Large`](super::Large), and the runs of pages that hold them.
//!
//! | classes | sizes |
//! | --- | --- |
//! | tiny | 8, then every 16 bytes to 1 KiB, so that a size finds its class with no load |
//! | middle | eight to each doubling, to 32 KiB; above 8 KiB, sizes that fill a short run |
//! | span | eight to each doubling, to 256 KiB; these are large blocks, and have no runs |
//! | header | sixteen, to 1 KiB and a header; few of their blocks fall on 4 KiB boundaries |

use core::alloc::Layout;
use core::mem::MaybeUninit;
use core::ops::Range;

use crate::heap::cache::class::SizeClass;

/// The unit of the pagemap, and of the runs that hold classes.
pub const PAGE: usize = 32 << 10;

/// The unit in which blocks above every class are packed into segments.
pub const GRAIN: usize = 256;

pub type Class = SizeClass<COUNT>;

/// The alignment of every block above 8 bytes.
pub const MIN_ALIGN: usize = 16;
pub const MAX_TINY_SIZE: usize = 1024;
pub const MAX_SIZE: usize = 32 << 10;
const MAX_SPAN_SIZE: usize = 256 << 10;
pub const FIRST_MIDDLE: usize = MAX_TINY_SIZE / 16 + 1;
pub const FIRST_SPAN: usize = FIRST_MIDDLE + MIDDLE_SIZES.len();
pub const FIRST_HEADER: usize = FIRST_SPAN + 8 * (MAX_SPAN_SIZE / MAX_SIZE).ilog2() as usize;
pub const SPANS: Range<usize> = FIRST_SPAN..FIRST_HEADER;
pub const COUNT: usize = FIRST_HEADER + HEADER_SIZES.len();

/// Every block of a span class is aligned to this, and a multiple of it.
pub const SPAN_ALIGN: usize = MAX_SIZE / 8;

/// Every middle size is a multiple of this, and every power of two is among them.
const MIDDLE_STEP: usize = 128;

#[rustfmt::skip]
const MIDDLE_SIZES: [usize; 40] = [
    1152, 1280, 1408, 1536, 1664, 1792, 1920, 2048,
    2304, 2560, 2816, 3072, 3328, 3584, 3840, 4096,
    4608, 5120, 5632, 6144, 6528, 7168, 7680, 8192,
    8832, 9728, 10880, 12288, 13056, 13952, 14464, 16384,
    18688, 19584, 21760, 23296, 24576, 26112, 28672, 32768,
];

const HEADER_SIZES: [usize; 16] =
    [16, 32, 48, 64, 80, 96, 112, 144, 176, 208, 272, 336, 400, 528, 784, 1040];

/// The bits of a run's bitmap that fit in its descriptor. Bitmaps at the heads of runs all share
/// a few cache sets, so only the smallest classes have theirs there.
pub const INLINE_BITS: usize = 640;

#[derive(Clone, Copy)]
#[repr(align(16))]
pub struct Info {
    /// 2^32 / `size`, rounded up: exact for dividing any offset in a run.
    reciprocal: u32,
    size: u32,
    /// Blocks `first..end` of a run are handed out. Those before hold the bitmap if it is too big
    /// for the descriptor, and the first header.
    pub first: u8,
    pub end: u16,
    /// The most blocks that a bin holds.
    pub max_capacity: u16,
    pub slab_offset: u16,
    pub pages: u8,
}

impl Info {
    const fn new(class: usize, slab_offset: usize) -> Self {
        let size = match class {
            0 => 8,
            1..FIRST_MIDDLE => class * 16,
            FIRST_MIDDLE..FIRST_SPAN => MIDDLE_SIZES[class - FIRST_MIDDLE],
            FIRST_SPAN..FIRST_HEADER => {
                (SPAN_ALIGN << ((class - FIRST_SPAN) / 8)) * (9 + (class - FIRST_SPAN) % 8)
            }
            _ => HEADER_SIZES[class - FIRST_HEADER],
        };
        let pages = if size <= MAX_SIZE { pages_for(size) } else { 0 };
        let end = pages * PAGE / size;
        let bitmap = if end > INLINE_BITS { end.div_ceil(512) * 64 } else { 0 };
        let slots = match size {
            ..=128 => 512,
            129..=1040 => 128,
            1041..=4096 => 64,
            4097..=16384 => 32,
            16385..=MAX_SIZE => 24,
            _ => 8,
        };
        Self {
            reciprocal: (1u64 << 32).div_ceil(size as u64) as u32,
            size: size as u32,
            first: (bitmap + (class >= FIRST_HEADER) as usize).div_ceil(size) as u8,
            end: end as u16,
            max_capacity: slots as u16,
            slab_offset: slab_offset as u16,
            pages: pages as u8,
        }
    }

    #[inline(always)]
    pub const fn size(&self) -> usize {
        self.size as usize
    }

    #[inline(always)]
    pub fn run_bytes(&self) -> usize {
        usize::from(self.pages) * PAGE
    }

    /// How many blocks a run hands out.
    #[inline(always)]
    pub const fn blocks(&self) -> u16 {
        self.end - self.first as u16
    }

    /// `offset / size`.
    #[inline(always)]
    pub fn index(&self, offset: usize) -> usize {
        ((offset as u64 * u64::from(self.reciprocal)) >> 32) as usize
    }

    /// Whether one of the blocks that a run hands out starts at `offset`.
    #[inline(always)]
    pub fn starts_block(&self, offset: usize) -> bool {
        let divides = (offset as u32).wrapping_mul(self.reciprocal) < self.reciprocal;
        divides && (self.first.into()..self.end.into()).contains(&self.index(offset))
    }
}

/// The shortest run that wastes little at its end. Tiny and header classes always take one page.
const fn pages_for(size: usize) -> usize {
    let mut pages = 1;
    while size > MAX_TINY_SIZE + 16
        && (pages * PAGE % size * 40 > pages * PAGE || pages * PAGE < 2 * size)
    {
        pages += 1;
    }
    assert!(pages <= 8, "the pagemap has three bits for a page's index in its run");
    pages
}

const TABLE: [Info; COUNT] = {
    let mut table = [Info::new(0, 0); COUNT];
    let mut class = 1;
    while class < COUNT {
        table[class] = Info::new(class, slab_end(&table[class - 1]));
        class += 1;
    }
    table
};

/// Each bin has a sentinel slot too.
const fn slab_end(info: &Info) -> usize {
    info.slab_offset as usize + info.max_capacity as usize + 1
}

pub const SLAB_SLOTS: usize = slab_end(&TABLE[COUNT - 1]);

#[inline(always)]
pub fn info(class: Class) -> &'static Info {
    &(const { &TABLE })[class]
}

#[inline(always)]
pub fn class_size(class: Class) -> usize {
    info(class).size()
}

#[inline(always)]
pub fn is_span_class(class: Class) -> bool {
    SPANS.contains(&class.index())
}

#[inline(always)]
pub fn is_header_class(class: Class) -> bool {
    class.index() >= FIRST_HEADER
}

/// The length of the span for a large block.
#[inline]
pub fn span_len(layout: Layout) -> usize {
    layout.size().next_multiple_of(GRAIN).max(PAGE)
}

/// The offset of the last byte of `layout`, padded to its alignment. A class is aligned to every
/// power of two that divides its size, so this picks a tiny class. Size zero gives `usize::MAX`.
#[inline(always)]
pub fn last_byte(layout: Layout) -> usize {
    layout.size().wrapping_sub(1) | (layout.align() - 1)
}

/// The tiny or middle class of `layout`.
#[inline(always)]
pub fn find_class(layout: Layout) -> Option<Class> {
    find_tiny_class(layout).or_else(|| find_middle_class(layout))
}

#[inline(always)]
pub fn find_tiny_class(layout: Layout) -> Option<Class> {
    let last = last_byte(layout);
    // SAFETY: the precondition has just been tested.
    (last < MAX_TINY_SIZE).then(|| unsafe { tiny_class(last) })
}

/// The class of the layouts whose [`last_byte`] is `last`.
///
/// # Safety
/// `last < MAX_TINY_SIZE`.
#[inline(always)]
pub unsafe fn tiny_class(last: usize) -> Class {
    // In 32 bits this stays a shift and an add with carry; in 64 the compiler expands it.
    // SAFETY: the index is below `FIRST_MIDDLE`.
    unsafe { Class::new_unchecked(((last as u32 >> 4) + u32::from(last >= 8)) as usize) }
}

#[inline(always)]
pub fn find_middle_class(layout: Layout) -> Option<Class> {
    const BY_STEP: [u8; MAX_SIZE / MIDDLE_STEP] = first_above(FIRST_MIDDLE, MIDDLE_STEP);
    let (last, align) = (last_byte(layout), layout.align());
    (MAX_TINY_SIZE..MAX_SIZE).contains(&last).then_some(())?;
    // SAFETY: the table holds middle classes. The loop ends by the last of them, whose size is a
    // multiple of every alignment up to `MAX_SIZE`.
    unsafe {
        let mut class = Class::new_unchecked((const { &BY_STEP })[last / MIDDLE_STEP].into());
        while align > MIDDLE_STEP && class_size(class) & (align - 1) != 0 {
            class = Class::new_unchecked(class.index() + 1);
        }
        Some(class)
    }
}

/// The first span class that holds `size`, unless a smaller class does or none.
#[inline(always)]
pub fn find_span_class(size: usize) -> Option<Class> {
    const BY_STEP: [u8; MAX_SPAN_SIZE / SPAN_ALIGN] = first_above(FIRST_SPAN, SPAN_ALIGN);
    let index = (const { &BY_STEP }).get(size.wrapping_sub(1) / SPAN_ALIGN);
    // SAFETY: the table holds classes.
    index.filter(|_| size > MAX_SIZE).map(|&index| unsafe { Class::new_unchecked(index.into()) })
}

/// The class `step` after `class`, or else the last span class.
#[inline(always)]
pub fn next_span_class(class: Class, step: usize) -> Class {
    // SAFETY: `SPANS.end <= COUNT`.
    unsafe { Class::new_unchecked((class.index() + step).min(SPANS.end - 1)) }
}

/// Copies at least the first `len` bytes of a tiny block into another.
///
/// # Safety
/// Both blocks are the caller's, have no header, and are of classes of at least `len` bytes.
#[inline(always)]
pub unsafe fn copy_tiny(from: *const u8, to: *mut u8, len: usize) {
    /// # Safety
    /// Both blocks have `N` bytes from `offset` on.
    #[inline(always)]
    unsafe fn step<const N: usize>(from: *const u8, to: *mut u8, offset: usize) {
        type Bytes<const N: usize> = MaybeUninit<[u8; N]>;
        // SAFETY: the contract is the same.
        unsafe { *to.add(offset).cast::<Bytes<N>>() = *from.add(offset).cast::<Bytes<N>>() }
    }
    // Whole 16-byte steps need none of `memcpy`'s branches on the length.
    // SAFETY: a class of more than 8 bytes is a multiple of 16.
    unsafe {
        match len {
            ..=8 => step::<8>(from, to, 0),
            9..=64 => {
                let last = (len - 1) & !15;
                for offset in [0, last.min(16), last.min(32), last] {
                    step::<16>(from, to, offset);
                }
            }
            _ => to.copy_from_nonoverlapping(from, len),
        }
    }
}

/// [`Info::starts_block`] in one multiplication and one comparison, for the tiny class `tag - 1`.
/// It is false for every other tag.
///
/// Times a number just above 2^32 / `size`, and modulo 2^32, the offset of block `n` is `n` small
/// steps and every other offset is far more. So one range holds just the blocks that are handed
/// out.
#[inline(always)]
pub fn starts_tiny(tag: u8, address: usize) -> bool {
    const TESTS: [[u32; 256]; 3] = {
        let ([mut factor, mut lowest, mut range], mut class) = ([[0; 256]; 3], 0);
        while class < FIRST_MIDDLE {
            let info = &TABLE[class];
            factor[class + 1] = info.reciprocal + 1;
            let step = factor[class + 1].wrapping_mul(info.size);
            lowest[class + 1] = step * info.first as u32;
            range[class + 1] = step * info.blocks() as u32;
            class += 1;
        }
        [factor, lowest, range]
    };
    let ([factor, lowest, range], tag) = (const { &TESTS }, usize::from(tag));
    ((address % PAGE) as u32).wrapping_mul(factor[tag]).wrapping_sub(lowest[tag]) < range[tag]
}

/// The first header class with room for `layout` and the next block's header.
#[inline(always)]
pub fn find_header_class(layout: Layout) -> Option<Class> {
    const BY_16: [u8; MAX_TINY_SIZE / 16 + 1] = first_above(FIRST_HEADER, 16);
    let fits = layout.size() <= MAX_TINY_SIZE && layout.align() <= 16;
    // SAFETY: the table holds classes.
    fits.then(|| unsafe { Class::new_unchecked((const { &BY_16 })[layout.size() / 16].into()) })
}

/// For each multiple of `step`, the first class from `class` on that is larger.
const fn first_above<const N: usize>(mut class: usize, step: usize) -> [u8; N] {
    let (mut table, mut index) = ([0; N], 0);
    while index < N {
        if TABLE[class].size() > index * step {
            table[index] = class as u8;
            index += 1;
        } else {
            class += 1;
        }
    }
    table
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[cfg_attr(miri, ignore = "exhaustive arithmetic")]
    fn every_size_gets_the_tightest_class() {
        for size in 1..=MAX_SIZE {
            let layout_for = |align| Layout::from_size_align(size, align).unwrap();
            let (class, align) = (find_class(layout_for(1)).unwrap(), 1 << size.trailing_zeros());
            let smaller = class.index().checked_sub(1).map(|index| TABLE[index].size());
            assert!(class_size(class) >= size && smaller.is_none_or(|smaller| smaller < size));
            assert!(class_size(find_class(layout_for(align)).unwrap()).is_multiple_of(align));
            assert!(find_header_class(layout_for(1)).is_none_or(|it| class_size(it) > size));
        }
    }

    #[test]
    #[cfg_attr(miri, ignore = "exhaustive arithmetic")]
    fn span_classes_waste_less_than_an_eighth() {
        for size in MAX_SIZE + 1..=MAX_SPAN_SIZE {
            let class = find_span_class(size).unwrap();
            assert!(is_span_class(class) && (size..size + size / 8).contains(&info(class).size()));
        }
        assert_eq!([0, MAX_SIZE, MAX_SPAN_SIZE + 1].map(find_span_class), [None; 3]);
    }

    #[test]
    #[cfg_attr(miri, ignore = "exhaustive arithmetic")]
    fn reciprocals_are_exact_across_a_run() {
        for (class, info) in TABLE.iter().enumerate() {
            let blocks = usize::from(info.first)..usize::from(info.end);
            for offset in 0..info.run_bytes() {
                let starts = offset % info.size() == 0 && blocks.contains(&(offset / info.size()));
                assert_eq!(info.index(offset), offset / info.size());
                assert_eq!(info.starts_block(offset), starts);
                assert_eq!(starts_tiny(class as u8 + 1, offset), starts && class < FIRST_MIDDLE);
            }
        }
    }
}
