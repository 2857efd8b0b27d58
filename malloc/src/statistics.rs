//! glibc's statistics and tuning functions. The whole heap is reported as one arena.

use std::ffi::{c_int, c_ulong};

use hakmem_std::heap::process::write_line;

use crate::host::started;

/// `struct mallinfo2` for `usize`, and `struct mallinfo` for `c_int`.
#[derive(Default)]
#[repr(C)]
struct Mallinfo<T> {
    arena: T,
    ordblks: T,
    smblks: T,
    hblks: T,
    hblkhd: T,
    usmblks: T,
    fsmblks: T,
    uordblks: T,
    fordblks: T,
    keepcost: T,
}

fn read_mallinfo<T: Default>(convert: impl Fn(usize) -> T) -> Mallinfo<T> {
    let counters = started().counters();
    Mallinfo {
        arena: convert(counters.capacity),
        uordblks: convert(counters.bytes_in_use),
        fordblks: convert(counters.capacity.saturating_sub(counters.bytes_in_use)),
        ..Mallinfo::default()
    }
}

#[unsafe(no_mangle)]
extern "C" fn mallinfo2() -> Mallinfo<usize> {
    read_mallinfo(|bytes| bytes)
}

#[unsafe(no_mangle)]
extern "C" fn mallinfo() -> Mallinfo<c_int> {
    read_mallinfo(|bytes| bytes.try_into().unwrap_or(c_int::MAX))
}

#[unsafe(no_mangle)]
extern "C" fn malloc_stats() {
    write_line(format_args!("counters\n{}", started().counters()));
}

/// # Safety
/// `stream` is open for writing.
#[unsafe(no_mangle)]
unsafe extern "C" fn malloc_info(options: c_int, stream: *mut libc::FILE) -> c_int {
    // glibc returns the error number, although its manual page says -1.
    if options != 0 {
        return libc::EINVAL;
    }
    let info = read_mallinfo(|bytes| bytes as c_ulong);
    let format = c"<malloc version=\"1\">
<total type=\"rest\" count=\"0\" size=\"%lu\"/>
<system type=\"current\" size=\"%lu\"/>
<aspace type=\"total\" size=\"%lu\"/>
</malloc>
";
    // SAFETY: the arguments match `format`, and the caller guarantees `stream`.
    unsafe { libc::fprintf(stream, format.as_ptr(), info.fordblks, info.arena, info.arena) }.min(0)
}

/// Has no effect. Without it, a static program that calls `mallopt` would link glibc's `malloc` too.
#[unsafe(no_mangle)]
extern "C" fn mallopt(_parameter: c_int, _value: c_int) -> c_int {
    1
}
