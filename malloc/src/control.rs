//! The functions of include/hakmem.h, which documents them.

use std::ffi::c_int;

use hakmem_std::heap::Order;
use hakmem_std::heap::process::write_line;

use crate::host::started;

const FIFO: c_int = 0;
const LIFO: c_int = 1;

/// # Safety
/// `size` bytes at `out` may be written.
#[unsafe(no_mangle)]
unsafe extern "C" fn hakmem_read_counters(out: *mut u8, size: usize) {
    let counters = started().counters();
    let (alloc, free) = (counters.alloc_fallbacks, counters.free_fallbacks);
    // In the order of `struct hakmem_counters`, which only ever grows at its end.
    let fields = [
        counters.bytes_in_use,
        counters.peak_bytes,
        counters.capacity,
        counters.failures,
        counters.alloc_hits,
        alloc.size,
        alloc.class,
        alloc.mask,
        alloc.refill,
        counters.free_hits,
        free.page_aligned,
        free.header,
        free.class,
        free.failure,
        free.other,
        counters.refills,
        counters.retires,
        counters.lock_acquisitions,
    ];
    // SAFETY: neither call writes more than `size` bytes, nor reads past the fields.
    unsafe {
        out.write_bytes(0, size);
        out.copy_from_nonoverlapping(fields.as_ptr().cast(), size.min(size_of_val(&fields)));
    }
}

fn with_order(order: c_int, switch: impl FnOnce(Order)) -> c_int {
    match order {
        FIFO => switch(Order::Fifo),
        LIFO => switch(Order::Lifo),
        _ => return libc::EINVAL,
    }
    0
}

#[unsafe(no_mangle)]
extern "C" fn hakmem_set_order(order: c_int) -> c_int {
    with_order(order, |order| started().set_order(order))
}

#[unsafe(no_mangle)]
extern "C" fn hakmem_set_cache_order(order: c_int) -> c_int {
    with_order(order, |order| started().set_cache_order(order))
}

#[unsafe(no_mangle)]
extern "C" fn hakmem_cache_order() -> c_int {
    match started().cache_order() {
        Order::Fifo => FIFO,
        Order::Lifo => LIFO,
    }
}

#[unsafe(no_mangle)]
extern "C" fn hakmem_caches_behind() -> usize {
    started().caches_behind()
}

#[unsafe(no_mangle)]
extern "C" fn hakmem_poll() {
    started().poll();
}

#[unsafe(no_mangle)]
extern "C" fn hakmem_check() -> bool {
    started().check().inspect_err(|corruption| write_line(format_args!("{corruption}"))).is_ok()
}
