//! What `crowny dap` needs to know of a debug build. It may change in any release.

use hakmem_core::bytecode::Op;
use hakmem_core::vm::Image;

use crate::source::Source;
use crate::source_map::SourceMap;
pub use crate::symbols::{
    Field, Representation, Shape, StopKind, Storage, Symbols, TypeId, TypeInfo, Variable, Variant,
};

#[derive(Clone, Copy)]
pub struct DebugInfo<'c> {
    pub image: Image<'c>,
    pub symbols: &'c Symbols,
    pub(crate) source: &'c Source<'c>,
    pub(crate) source_map: &'c SourceMap,
}

/// A line and a column, both from 1. The column counts UTF-16 code units.
#[derive(Clone, Copy)]
pub struct Location<'c> {
    pub file_name: &'c str,
    pub line: u32,
    pub column: u32,
}

impl<'c> DebugInfo<'c> {
    /// The source of the instruction at `position`, unless it is in the library.
    pub fn locate(self, position: u32) -> Option<Location<'c>> {
        let span = self.source_map.find_spans(position).next()??;
        let file = self.source.find_file(span);
        let line = file.find_line(span.start);
        let prefix = file.get_text(file.get_line_offsets(line)?.start..span.start);
        let column = prefix.encode_utf16().count() as u32 + 1;
        Some(Location { file_name: &file.name, line, column })
    }

    /// The locals that are in scope at `position`, the latest last.
    pub fn find_locals(self, position: u32) -> impl Iterator<Item = &'c Variable> {
        let number = self.source_map.find_site(position).map_or(0, |site| site.span);
        let locals = self.symbols.locals.iter();
        locals.filter(move |(_, scope)| scope.contains(&number)).map(|(variable, _)| variable)
    }

    /// The kind of the stop point at `position`, if there is one.
    pub fn find_stop_point(self, position: u32) -> Option<StopKind> {
        let (number, points) =
            (self.source_map.find_site(position)?.span, &self.symbols.stop_points);
        let index = points.binary_search_by_key(&number, |&(number, _)| number).ok()?;
        // Register allocation gives its own instructions the site of a neighbour.
        (self.image.instruction(position)?.op == Op::CallHost).then_some(points[index].1)
    }

    /// The position and the source of every stop point that can hold a breakpoint.
    pub fn list_statements(self) -> impl Iterator<Item = (u32, Location<'c>)> {
        let positions = self.source_map.sites.instructions.iter().map(|&(position, _)| position);
        positions
            .filter(move |&position| self.find_stop_point(position) == Some(StopKind::Statement))
            .filter_map(move |position| Some((position, self.locate(position)?)))
    }
}
