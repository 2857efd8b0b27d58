//! Notification of thread exit, process exit and `dlclose`.

use std::ffi::c_void;
use std::ptr::{from_ref, null_mut};
use std::sync::atomic::Ordering::{AcqRel, Acquire, Release};
use std::sync::atomic::{AtomicPtr, AtomicU32};
use std::sync::{Mutex, OnceLock};

use super::errno::preserve_errno;
use super::lock::SleepingLock;
use super::stderr::SpareStderr;
use super::{fork, threads};
use crate::heap::os::callbacks::Callbacks;

type HeapCallbacks = Callbacks<SleepingLock>;

/// The registrations of one heap. All zero when new, as a `OnceLock` would not be.
pub struct Hooks {
    /// The pthread key plus 1, or 0 if there is none. A key's destructor runs after those of
    /// thread-locals, and again if another destructor sets the key.
    key: AtomicU32,
    /// Null until `install`.
    callbacks: AtomicPtr<HeapCallbacks>,
    exit_handler: Mutex<Option<extern "C" fn()>>,
    /// The next node of the list `INSTALLED`.
    next: AtomicPtr<Hooks>,
}

static SPARE_STDERR: OnceLock<Option<SpareStderr>> = OnceLock::new();
static INSTALLED: AtomicPtr<Hooks> = AtomicPtr::new(null_mut());

/// Not `atexit`: that function may make the first allocation, with its lock held. The priority
/// runs this after the module's other destructors, which may free memory.
#[used]
#[unsafe(link_section = ".fini_array.00099")]
static DESTRUCTOR: extern "C" fn() = uninstall_all;

/// Runs at exit, or when the shared library that holds this code is unloaded.
extern "C" fn uninstall_all() {
    let mut link = &INSTALLED;
    // SAFETY: a link is null or was stored from a `'static` reference.
    while let Some(hooks) = unsafe { link.load(Acquire).as_ref() } {
        hooks.uninstall();
        link = &hooks.next;
    }
}

/// Whether this code is in a shared library rather than the executable.
fn is_in_shared_library() -> bool {
    // SAFETY: `dladdr` accepts any address, and leaves the zeroed `info` valid if it fails.
    let get_module_base = |address: *const c_void| unsafe {
        let mut info: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(address, &mut info);
        info.dli_fbase
    };
    // SAFETY: it only reads the auxiliary vector.
    let program_headers = unsafe { libc::getauxval(libc::AT_PHDR) } as *const c_void;
    get_module_base(uninstall_all as *const c_void) != get_module_base(program_headers)
}

impl Hooks {
    pub const fn new() -> Self {
        Self {
            key: AtomicU32::new(0),
            callbacks: AtomicPtr::new(null_mut()),
            exit_handler: Mutex::new(None),
            next: AtomicPtr::new(null_mut()),
        }
    }

    pub fn install(&'static self, callbacks: &'static HeapCallbacks) {
        // The reference keeps the destructor when this crate is linked from an archive.
        std::hint::black_box(&DESTRUCTOR);
        self.callbacks.store(from_ref(callbacks).cast_mut(), Release);
        self.next.store(INSTALLED.swap(from_ref(self).cast_mut(), AcqRel), Release);
        let mut key = 0;
        // SAFETY: `key` is writable, and `register_thread` sets the values that the destructor gets.
        if preserve_errno(|| unsafe { libc::pthread_key_create(&mut key, Some(exit_thread)) }) == 0
        {
            self.key.store(key + 1, Release);
        }
        fork::register_heap(callbacks);
        threads::register_fence();
    }

    fn uninstall(&self) {
        if let Ok(Some(handler)) = self.exit_handler.try_lock().map(|handler| *handler) {
            SPARE_STDERR.get().into_iter().flatten().for_each(SpareStderr::reopen);
            handler();
        }
        // A thread that outlives the library must not call `exit_thread`.
        if let Some(key) = self.key.swap(0, Acquire).checked_sub(1) {
            // SAFETY: `install` created the key, and the swap ensures one deletion.
            unsafe { libc::pthread_key_delete(key) };
        }
        // SAFETY: the pointer is null or was stored from a `'static` reference.
        if let Some(callbacks) = unsafe { self.callbacks.load(Acquire).as_ref() }
            && let Some(on_unload) = callbacks.on_unload
            && is_in_shared_library()
        {
            on_unload();
        }
    }

    /// Arranges for `on_thread_exit` to run when this thread exits. Returns `false` on failure.
    pub fn register_thread(&self, callbacks: &'static HeapCallbacks) -> bool {
        let value = from_ref(callbacks).cast();
        self.key.load(Acquire).checked_sub(1).is_some_and(|key| {
            // SAFETY: `install` created the key, and `value` is what `exit_thread` requires.
            preserve_errno(|| unsafe { libc::pthread_setspecific(key, value) == 0 })
        })
    }

    pub fn set_exit_handler(&self, handler: extern "C" fn()) {
        SPARE_STDERR.get_or_init(|| preserve_errno(SpareStderr::new));
        if let Ok(mut exit_handler) = self.exit_handler.lock() {
            *exit_handler = Some(handler);
        }
    }
}

/// # Safety
/// `callbacks` is a `&'static HeapCallbacks`.
unsafe extern "C" fn exit_thread(callbacks: *mut c_void) {
    // SAFETY: the caller guarantees the type.
    (unsafe { &*callbacks.cast::<HeapCallbacks>() }.on_thread_exit)();
}
