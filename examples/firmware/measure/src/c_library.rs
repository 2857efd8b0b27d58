//! `malloc` and `free` from a C library and from `Small`, both behind `critical-section`.

use core::alloc::{GlobalAlloc, Layout};
use core::ffi::c_void;
use core::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use critical_section::RestoreState;
use hakmem_core::heap::CriticalSection;
use hakmem_core::{SharedHeap, Small};

use crate::heaps::Contender;

pub struct PointerOnly(SharedHeap<Small, CriticalSection>);

impl Contender for PointerOnly {
    unsafe fn on(start: *mut u8, len: usize) -> Self {
        // SAFETY: the contract is the same.
        Self(unsafe { Contender::on(start, len) })
    }
}

// SAFETY: as C's, the blocks are aligned to 8, and no trace asks for more.
unsafe impl GlobalAlloc for PointerOnly {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        let layout = Layout::from_size_align(layout.size(), 8);
        layout.map_or(core::ptr::null_mut(), |layout| self.0.pointers().alloc(layout))
    }

    #[inline(always)]
    unsafe fn dealloc(&self, ptr: *mut u8, _: Layout) {
        // SAFETY: the caller gives up a block from `alloc`.
        unsafe { self.0.pointers().free(ptr) }.expect("a live block");
    }
}

/// The linked library's heap. Its state is global, so one value exists at a time.
pub struct CLibrary;

unsafe extern "C" {
    fn malloc(size: usize) -> *mut c_void;
    fn free(ptr: *mut c_void);
    static mut __malloc_free_list: usize;
    static mut __malloc_sbrk_start: usize;
    #[cfg(feature = "picolibc")]
    static mut __malloc_sbrk_top: usize;
}

static BREAK: AtomicUsize = AtomicUsize::new(0);
static BREAK_LIMIT: AtomicUsize = AtomicUsize::new(0);

impl Contender for CLibrary {
    unsafe fn on(start: *mut u8, len: usize) -> Self {
        BREAK.store(start.expose_provenance(), Relaxed);
        BREAK_LIMIT.store(start.addr() + len, Relaxed);
        // SAFETY: these are all of the allocator's state, and zero is how it starts.
        unsafe {
            (__malloc_free_list, __malloc_sbrk_start) = (0, 0);
            #[cfg(feature = "picolibc")]
            (&raw mut __malloc_sbrk_top).write(0);
        }
        Self
    }
}

// SAFETY: the blocks are aligned to 8, and no trace asks for more.
unsafe impl GlobalAlloc for CLibrary {
    #[inline(always)]
    unsafe fn alloc(&self, layout: Layout) -> *mut u8 {
        // SAFETY: `malloc` has no precondition.
        unsafe { malloc(layout.size()).cast() }
    }

    #[inline(always)]
    unsafe fn dealloc(&self, ptr: *mut u8, _: Layout) {
        // SAFETY: the caller gives up a block from `malloc`.
        unsafe { free(ptr.cast()) }
    }
}

#[cfg_attr(feature = "picolibc", unsafe(export_name = "sbrk"))]
#[cfg_attr(feature = "newlib", unsafe(export_name = "_sbrk"))]
extern "C" fn move_break(increment: isize) -> usize {
    let advance = |old: usize| {
        old.checked_add_signed(increment).filter(|&new| new <= BREAK_LIMIT.load(Relaxed))
    };
    BREAK.try_update(Relaxed, Relaxed, advance).unwrap_or(usize::MAX)
}

/// The hooks must be recursive: the depth, and the state before the outermost acquisition.
static mut LOCK: (u32, RestoreState) = (0, RestoreState::invalid());

#[cfg_attr(feature = "picolibc", unsafe(export_name = "__retarget_lock_acquire_recursive"))]
#[cfg_attr(feature = "newlib", unsafe(export_name = "__malloc_lock"))]
unsafe extern "C" fn acquire_lock(_: *mut c_void) {
    // SAFETY: the library pairs this with `release_lock`, and the section protects `LOCK`.
    unsafe {
        let state = critical_section::acquire();
        if LOCK.0 == 0 {
            LOCK.1 = state;
        }
        LOCK.0 += 1;
    }
}

#[cfg_attr(feature = "picolibc", unsafe(export_name = "__retarget_lock_release_recursive"))]
#[cfg_attr(feature = "newlib", unsafe(export_name = "__malloc_unlock"))]
unsafe extern "C" fn release_lock(_: *mut c_void) {
    // SAFETY: the section is held, and a nested acquisition has nothing to restore.
    unsafe {
        LOCK.0 -= 1;
        if LOCK.0 == 0 {
            critical_section::release(LOCK.1);
        }
    }
}

// picolibc's mutex, which the hooks ignore, and the thread-local block that holds `errno`.
#[cfg(feature = "picolibc")]
core::arch::global_asm!(
    ".pushsection .bss.picolibc, \"aw\", %nobits",
    ".balign 8",
    ".global __lock___libc_recursive_mutex",
    "__lock___libc_recursive_mutex: .zero 4",
    "thread_local_block: .zero 60",
    ".popsection",
    ".global __aeabi_read_tp",
    ".thumb_func",
    "__aeabi_read_tp: ldr r0, =thread_local_block",
    "bx lr",
    ".ltorg",
);
