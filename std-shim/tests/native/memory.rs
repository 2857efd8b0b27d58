//! The life of a block of executable memory.

use crate::steps::{apply, formula};
use hakmem_core::codegen::ir::Binary;
use hakmem_core::jit::native::{ExecutableMemory, Native};
use hakmem_core::jit::{Backend, Failure, HOST};
use hakmem_std::jit::Pages;
use std::ptr::NonNull;
use std::sync::{Arc, Mutex};

/// Real pages, with a log of what was done to them, and one call that is refused.
#[derive(Clone, Default)]
pub struct LoggingMemory {
    log: Arc<Mutex<Vec<String>>>,
    refuses: &'static str,
}

impl LoggingMemory {
    pub fn refusing(call: &'static str) -> Self {
        Self { refuses: call, ..Self::default() }
    }

    pub fn log(&self) -> Vec<String> {
        self.log.lock().unwrap().clone()
    }

    fn record_call(&self, call: &str, start: NonNull<u8>) {
        self.log.lock().unwrap().push(format!("{call} {}", access(start.addr().get())));
    }
}

/// What the kernel says may be done at `address`, such as `r-x`.
fn access(address: usize) -> String {
    let look = || {
        std::fs::read_to_string("/proc/self/maps").unwrap().lines().find_map(|line| {
            let (range, rest) = line.split_once(' ')?;
            let (start, end) = range.split_once('-')?;
            let [start, end] = [start, end].map(|it| usize::from_str_radix(it, 16).unwrap());
            (start..end).contains(&address).then(|| rest[..3].to_owned())
        })
    };
    // The list is no snapshot: it can leave out a range whose neighbour another test is changing.
    (0..100).find_map(|_| look()).expect("the address is mapped")
}

// SAFETY: the blocks are those of `Pages`.
unsafe impl ExecutableMemory for LoggingMemory {
    fn page_size(&self) -> usize {
        Pages.page_size()
    }

    fn allocate(&self, size: usize) -> Option<NonNull<u8>> {
        let start = (self.refuses != "allocate").then(|| Pages.allocate(size))??;
        self.record_call("allocate", start);
        Some(start)
    }

    unsafe fn seal(&self, start: NonNull<u8>, size: usize) -> bool {
        self.record_call("seal", start);
        // SAFETY: the contract is the same.
        self.refuses != "seal" && unsafe { Pages.seal(start, size) }
    }

    unsafe fn release(&self, start: NonNull<u8>, size: usize) {
        self.record_call("release", start);
        // SAFETY: the contract is the same.
        unsafe { Pages.release(start, size) };
    }
}

#[test]
fn a_block_is_never_writable_and_executable_at_once() {
    let memory = LoggingMemory::default();
    let code = Native::new(memory.clone()).compile(&formula(Binary::Add, 2), &HOST).unwrap();
    assert_eq!(apply(&*code, 40), Some(42));
    drop(code);
    assert_eq!(memory.log(), ["allocate rw-", "seal rw-", "release r-x"]);
}

#[test]
fn a_block_that_cannot_be_sealed_goes_back() {
    let memory = LoggingMemory::refusing("seal");
    let outcome = Native::new(memory.clone()).compile(&formula(Binary::Add, 2), &HOST);
    assert!(matches!(outcome, Err(Failure::Backend(_))));
    assert_eq!(memory.log(), ["allocate rw-", "seal rw-", "release rw-"]);
}

#[test]
fn the_limit_counts_the_pages_that_are_held() {
    let mut backend = Native::new(Pages).limit(2 * Pages.page_size());
    let mut compile = || backend.compile(&formula(Binary::Add, 2), &HOST);
    let (first, _second) = (compile().unwrap(), compile().unwrap());
    assert!(matches!(compile(), Err(Failure::Region(_))));
    drop(first);
    assert!(compile().is_ok());
}

#[test]
fn an_entry_begins_with_a_landing_pad() {
    let (endbr64, bti_c) = (0xFA1E_0FF3, 0xD503_245F);
    let code = Native::new(Pages).compile(&formula(Binary::Add, 2), &HOST).unwrap();
    // SAFETY: a sealed block is readable.
    let first = unsafe { (code.entry(0) as *const u32).read_unaligned() };
    assert_eq!(first, if cfg!(target_arch = "x86_64") { endbr64 } else { bti_c });
}

#[test]
#[cfg(target_arch = "aarch64")]
fn sealing_registers_for_core_serialisation() {
    const PRIVATE_EXPEDITED_SYNC_CORE: libc::c_int = 1 << 5;
    Native::new(Pages).compile(&formula(Binary::Add, 2), &HOST).unwrap();
    // SAFETY: `membarrier` takes no pointer. It fails with `EPERM` in an unregistered process.
    let status = unsafe { libc::syscall(libc::SYS_membarrier, PRIVATE_EXPEDITED_SYNC_CORE, 0, 0) };
    assert_eq!(status, 0);
}
