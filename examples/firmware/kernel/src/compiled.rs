//! The scripts as machine code, in pages that the kernel supplies.

use alloc::alloc::{Layout, alloc, dealloc};
use core::ptr::NonNull;

use board::paging::{Access, PAGE, protect};
use board::println;
use checks::tour;
use hakmem_core::jit::native::{ExecutableMemory, Native};
use hakmem_core::jit::{Jit, Report, Status};
use hakmem_core::vm::{Error, Image, Vm};
use kernel::{Filter, Log};

use crate::memory::HEAP;

/// Runs the filters, each compiled once it is hot, and then the tour, which is compiled at once.
pub fn scripts(log: Log) -> Result<(), Error> {
    let jit = || Jit::from(Native::new(CodePages).limit(256 << 10));

    let mut filter = Filter::load(Filter::builder(&HEAP).jit(jit().hot_at(100)), log)?;
    kernel::capture(&mut filter, log)?;
    assert!(review("the filter", &filter.vm.jit_report()) > 1000, "its code was hardly used");

    for (language, image) in guests::GUESTS {
        let builder = Vm::builder(Image::new(image)?, &HEAP).jit(jit().hot_at(100));
        let mut filter = guests::Filter::load(builder, log)?;
        filter.filter_capture(language, log)?;
        assert!(review(language, &filter.vm.jit_report()) > 1000, "its code was hardly used");
    }

    let builder = Vm::builder(Image::new(tour::IMAGE).expect("the image is intact"), &HEAP);
    let print = move |line: &str| log(format_args!("{line}"));
    let mut vm = builder.jit(jit().eager()).bind("print", print).load()?;
    tour::visit(&mut vm)?;
    assert!(review("the tour", &vm.jit_report()) > 0, "its code was not used");
    Ok(())
}

/// Checks that all the code that was made has passed the gate. Returns how often it was entered.
fn review(script: &str, regions: &[Report]) -> u64 {
    for region in regions {
        assert!(!matches!(region.status, Status::Bailed(_) | Status::Failed(_)), "{region}");
    }
    let adopted = regions.iter().filter(|region| region.status == Status::Adopted);
    let entries = adopted.clone().map(|region| region.entries).sum();
    println!("jit: {script}: regions adopted {}, entries {entries}", adopted.count());
    entries
}

/// Pages of the kernel's heap, which stop being writable while they hold code.
struct CodePages;

fn pages(size: usize) -> Layout {
    Layout::from_size_align(size, PAGE).expect("the back end's limit is far below `isize::MAX`")
}

// SAFETY: a block is whole pages of the heap, which are writable and not executable. There is one
// CPU, so no other has a stale translation.
unsafe impl ExecutableMemory for CodePages {
    fn page_size(&self) -> usize {
        PAGE
    }

    fn allocate(&self, size: usize) -> Option<NonNull<u8>> {
        // SAFETY: the back end asks for at least a page.
        NonNull::new(unsafe { alloc(pages(size)) })
    }

    unsafe fn seal(&self, start: NonNull<u8>, size: usize) -> bool {
        // SAFETY: the pages are the caller's alone, and it has done writing them.
        unsafe { protect(start.as_ptr(), size, Access::Execute) };
        true
    }

    unsafe fn release(&self, start: NonNull<u8>, size: usize) {
        // SAFETY: the code is not run again, and the heap gets the pages back as it gave them.
        unsafe {
            protect(start.as_ptr(), size, Access::Write);
            dealloc(start.as_ptr(), pages(size));
        }
    }
}
