//! Doubly linked lists through span descriptors.

use super::segment::Span;

type Link = Option<&'static Span>;

/// Spans whose free extents are of about one size.
pub type ExtentList = List<0>;
/// Runs of one class that have a free block.
pub type RunList = List<1>;

/// A list through the links of index `KIND`.
pub struct List<const KIND: usize> {
    first: Link,
}

impl<const KIND: usize> List<KIND> {
    pub const EMPTY: Self = Self { first: None };

    #[inline(always)]
    pub fn first(&self) -> Link {
        self.first
    }

    #[inline(always)]
    pub fn iter(&self) -> impl Iterator<Item = &'static Span> + use<KIND> {
        core::iter::successors(self.first, |span| span.links[KIND].next.get())
    }

    #[inline(always)]
    pub fn push(&mut self, span: &'static Span) {
        span.links[KIND].previous.set(None);
        span.links[KIND].next.set(self.first);
        if let Some(first) = self.first {
            first.links[KIND].previous.set(Some(span));
        }
        self.first = Some(span);
    }

    #[inline(always)]
    pub fn remove(&mut self, span: &Span) {
        // A link that stayed behind would dangle once its target's segment is released.
        let (previous, next) = (span.links[KIND].previous.take(), span.links[KIND].next.take());
        match previous {
            Some(previous) => previous.links[KIND].next.set(next),
            None => self.first = next,
        }
        if let Some(next) = next {
            next.links[KIND].previous.set(previous);
        }
    }

    /// Whether every span links back to the one before it, which also rules out a cycle.
    pub fn is_well_linked(&self) -> bool {
        let address = |link: Link| link.map(core::ptr::from_ref);
        let mut before = None;
        self.iter()
            .all(|span| address(span.links[KIND].previous.get()) == address(before.replace(span)))
    }
}
