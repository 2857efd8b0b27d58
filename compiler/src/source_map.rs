//! From a position in an image's code to spans of its source.
//!
//! The image holds only lines: a record for each span would be larger than the code itself.

use crate::encode::{LoggedSite, SiteLog};
use crate::source::Span;
use crate::symbols::Symbols;

#[derive(Clone, Default)]
pub struct SourceMap {
    /// [`LoggedSite::span`] is 1 + an index into this.
    spans: Vec<Span>,
    pub sites: SiteLog,
    /// Present in a debug build.
    pub symbols: Option<Symbols>,
}

impl SourceMap {
    /// Returns [`LoggedSite::span`] for `span`.
    pub fn add_span(&mut self, span: Span) -> u32 {
        if self.spans.last() != Some(&span) {
            self.spans.push(span);
        }
        self.spans.len() as u32
    }

    /// Returns a [`LoggedSite::span`] that is over all earlier ones, and under all later ones.
    pub fn add_boundary(&mut self) -> u32 {
        self.add_span(Span { start: u32::MAX, end: u32::MAX })
    }

    /// The site of the instruction at `position`.
    pub fn find_site(&self, position: u32) -> Option<&LoggedSite> {
        let instructions = &self.sites.instructions;
        let count = instructions.partition_point(|&(start, _)| start <= position);
        instructions[..count].last().map(|(_, site)| site)
    }

    /// The span of the instruction at `position`, then of each inlined call that it is in.
    pub fn find_spans(&self, position: u32) -> impl Iterator<Item = Option<Span>> {
        let inlined_calls = &self.sites.inlined_calls;
        let get_caller =
            |site: &&LoggedSite| inlined_calls.get(site.inlined.checked_sub(1)? as usize);
        std::iter::successors(self.find_site(position), get_caller)
            .map(|site| self.spans.get(site.span.checked_sub(1)? as usize).copied())
    }
}
