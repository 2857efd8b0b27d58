//! The sizes that a small heap caches: each multiple of the granule, up to a limit.

use core::alloc::Layout;

use super::backing::{GRANULE, Request};
use crate::heap::cache::class::SizeClass;

pub const COUNT: usize = 8;

pub type Class = SizeClass<COUNT>;

#[inline(always)]
pub fn find_class(layout: Layout) -> Option<Class> {
    Class::new(layout.size().wrapping_sub(1) / GRANULE).filter(|_| layout.align() <= GRANULE)
}

#[inline(always)]
pub fn get_request(class: Class) -> Request {
    Request { size: (class.index() + 1) * GRANULE, align: GRANULE }
}
