//! Many `Box`es of 64 bytes, then as many drops in the same order.

use std::mem::MaybeUninit;

type Line = Box<MaybeUninit<[u64; 8]>>;

#[inline]
fn new_line() -> Line {
    let mut line: Line = Box::new_uninit();
    // SAFETY: the box has room for a byte.
    unsafe { line.as_mut_ptr().cast::<u8>().write(1) };
    line
}

#[inline]
pub fn run(height: usize, waves: usize) -> u64 {
    let mut lines: Vec<_> = (0..height).map(|_| new_line()).collect();
    probe::time(height * waves, || {
        for _ in 0..waves {
            lines.clear();
            lines.resize_with(height, new_line);
            std::hint::black_box(&mut lines);
        }
    });
    // SAFETY: `new_line` wrote each first byte.
    lines.iter().map(|line| u64::from(unsafe { line.as_ptr().cast::<u8>().read() })).sum()
}
