//! Anonymous mappings as the heap's source.

use std::alloc::Layout;
use std::ffi::c_int;
use std::ptr::{NonNull, null_mut};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU32};

use hakmem_core::heap::Source;

use super::errno::preserve_errno;

const HUGE_PAGE: usize = 2 << 20;

/// The memory of the OS.
pub struct Memory;

fn page_size() -> usize {
    // SAFETY: it only reads the auxiliary vector, which always has this entry.
    unsafe { libc::getauxval(libc::AT_PAGESZ) as usize }
}

fn mapped(result: *mut libc::c_void) -> Option<NonNull<u8>> {
    NonNull::new(result.cast()).filter(|_| result != libc::MAP_FAILED)
}

/// Maps more than is needed, and unmaps what lies outside the aligned part.
fn map_aligned(len: usize, align: usize) -> Option<NonNull<u8>> {
    let slack = align.saturating_sub(page_size());
    let (access, kind) =
        (libc::PROT_READ | libc::PROT_WRITE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
    // SAFETY: the kernel picks a free range, and only parts of that range are unmapped.
    unsafe {
        let whole = mapped(libc::mmap(null_mut(), len.checked_add(slack)?, access, kind, -1, 0))?;
        // Mappings grow down, so taking the top leaves no hole beside the one before.
        let before = ((whole.addr().get() + slack) & !(align - 1)) - whole.addr().get();
        for (offset, len) in [(0, before), (before + len, slack - before)] {
            if len != 0 {
                libc::munmap(whole.add(offset).as_ptr().cast(), len);
            }
        }
        Some(whole.add(before))
    }
}

/// # Safety
/// The range is the heap's, and may lose its contents if the advice says so.
unsafe fn advise(start: NonNull<u8>, len: usize, advice: c_int) -> bool {
    // SAFETY: the contract is the same.
    preserve_errno(|| unsafe { libc::madvise(start.as_ptr().cast(), len, advice) == 0 })
}

/// The resident bytes of a range, or `None` if the kernel's page map cannot be read.
///
/// Not `mincore`, for which systemd's usual system call filter kills a service. The calls are raw,
/// as the C library's are cancellation points.
fn read_resident_bytes(start: NonNull<u8>, len: usize) -> Option<usize> {
    /// A present page that is mapped only here, unlike the shared page of zeros.
    const RESIDENT: u64 = 1 << 63 | 1 << 56;
    let (mut entries, page_size) = ([0u64; 128], page_size());
    let pages = start.addr().get() / page_size..(start.addr().get() + len) / page_size;
    // SAFETY: the path is a C string, each read fits `entries`, and the descriptor is ours.
    unsafe {
        let (path, flags) = (c"/proc/thread-self/pagemap", libc::O_RDONLY | libc::O_CLOEXEC);
        let file = libc::syscall(libc::SYS_openat, libc::AT_FDCWD, path.as_ptr(), flags);
        (file >= 0).then_some(())?;
        libc::lseek(file as c_int, (pages.start * size_of::<u64>()) as libc::off_t, libc::SEEK_SET);
        let mut page_count = 0;
        for first_page in pages.clone().step_by(entries.len()) {
            let entry_count = entries.len().min(pages.end - first_page);
            let buffer = &mut entries[..entry_count];
            buffer.fill(0);
            libc::syscall(libc::SYS_read, file, buffer.as_mut_ptr(), size_of_val(buffer));
            page_count += buffer.iter().filter(|&entry| entry & RESIDENT == RESIDENT).count();
        }
        libc::syscall(libc::SYS_close, file);
        Some(page_count * page_size)
    }
}

/// Whether a successful `MADV_DONTNEED` zeroes pages. Some emulators report success and ignore it.
fn is_discard_zeroing() -> bool {
    const UNKNOWN: u8 = 0;
    const ZEROING: u8 = 1;
    const IGNORED: u8 = 2;
    // Not a `OnceLock`, which a `fork` could leave locked in the child.
    static BEHAVIOUR: AtomicU8 = AtomicU8::new(UNKNOWN);
    if BEHAVIOUR.load(Relaxed) == UNKNOWN
        && let Some(is_zeroed) = preserve_errno(probe_discard)
    {
        BEHAVIOUR.store(if is_zeroed { ZEROING } else { IGNORED }, Relaxed);
    }
    BEHAVIOUR.load(Relaxed) == ZEROING
}

/// Discards a written page, and returns whether it reads as zero. `None` if a call fails.
#[cold]
fn probe_discard() -> Option<bool> {
    let len = page_size();
    let page = map_aligned(len, 1)?;
    // SAFETY: only this function uses the page.
    unsafe {
        page.write_volatile(1);
        let is_zeroed = advise(page, len, libc::MADV_DONTNEED).then(|| page.read_volatile() == 0);
        libc::munmap(page.as_ptr().cast(), len);
        is_zeroed
    }
}

// SAFETY: private anonymous pages are zero when mapped, and `discard` reports zeros only where
// `MADV_DONTNEED` has been seen to produce them.
unsafe impl Source for Memory {
    const STEP: usize = if usize::BITS >= 64 { 64 << 20 } else { 16 << 20 };
    const ZEROED: bool = true;
    const REMAPS: bool = true;

    fn acquire(&self, layout: Layout) -> Option<NonNull<u8>> {
        let len = layout.size().next_multiple_of(page_size());
        let align = layout.align().max(if len >= 2 * HUGE_PAGE { HUGE_PAGE } else { 1 });
        let start = preserve_errno(|| map_aligned(len, align))?;
        // Huge pages may be the system's default.
        self.expect_sparse_use(start, len);
        Some(start)
    }

    unsafe fn release(&self, start: NonNull<u8>, len: usize) {
        // SAFETY: nothing uses the range any more.
        preserve_errno(|| unsafe { libc::munmap(start.as_ptr().cast(), len) });
    }

    unsafe fn remap(&self, start: NonNull<u8>, len: usize, new_len: usize) -> Option<NonNull<u8>> {
        let old = start.as_ptr().cast();
        // SAFETY: the range is the caller's, and is left alone if the call fails.
        mapped(preserve_errno(|| unsafe { libc::mremap(old, len, new_len, libc::MREMAP_MAYMOVE) }))
    }

    fn page_size(&self) -> Option<usize> {
        Some(page_size())
    }

    unsafe fn discard(&self, start: NonNull<u8>, len: usize) -> bool {
        // SAFETY: nothing uses the range. The call fails if the program has locked a page in it.
        let is_discarded = unsafe { advise(start, len, libc::MADV_DONTNEED) };
        is_discarded && is_discard_zeroing()
    }

    fn expect_use(&self, start: NonNull<u8>, len: usize) {
        // SAFETY: the advice changes no contents.
        unsafe { advise(start, len, libc::MADV_HUGEPAGE) };
    }

    fn expect_sparse_use(&self, start: NonNull<u8>, len: usize) {
        // SAFETY: the advice changes no contents.
        unsafe { advise(start, len, libc::MADV_NOHUGEPAGE) };
    }

    fn count_resident_bytes(&self, start: NonNull<u8>, len: usize) -> usize {
        preserve_errno(|| read_resident_bytes(start, len)).unwrap_or(0)
    }

    fn is_prefaulted(&self) -> bool {
        preserve_errno(|| map_aligned(page_size(), 1)).is_some_and(|page| {
            // SAFETY: only this function knows the page. A locked page cannot be discarded.
            unsafe {
                let is_locked = !advise(page, page_size(), libc::MADV_DONTNEED);
                self.release(page, page_size());
                is_locked
            }
        })
    }

    #[inline]
    fn now_ms(&self) -> Option<u32> {
        let mut now = std::mem::MaybeUninit::<libc::timespec>::zeroed();
        // SAFETY: zeros are a time, and the call writes one. The coarse clock is a read of memory.
        let now = unsafe {
            libc::clock_gettime(libc::CLOCK_MONOTONIC_COARSE, now.as_mut_ptr());
            now.assume_init()
        };
        let now =
            (now.tv_sec as u32).wrapping_mul(1000).wrapping_add(now.tv_nsec as u32 / 1_000_000);
        // Counted from the first call, or every process would start with a sweep that is overdue.
        static ORIGIN: AtomicU32 = AtomicU32::new(0);
        let origin = ORIGIN.try_update(Relaxed, Relaxed, |origin| (origin == 0).then_some(now));
        Some(origin.map_or_else(|origin| now.wrapping_sub(origin), |_| 0))
    }
}
