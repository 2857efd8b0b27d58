//! Hover, definitions and completion.

use std::ops::Range;
use std::path::Path;

use super::position::{Location, Position, find_location, find_range};
use super::workspace::{Program, Workspace};
use crate::source::{self, Source};
use crate::typeck::observer::{Completion, Description, Query, Reference};

/// Inserted at the cursor, so that the checker looks up a name there and does not find it.
const PLACEHOLDER: &str = "completion_placeholder";

impl Workspace {
    /// Describes the name or the expression at `position`, and gives its range.
    pub fn describe(
        &self,
        path: &Path,
        position: Position,
    ) -> Option<(Range<Position>, Description)> {
        let program = self.analyse(path, |file| Some(Query::Hover(position.to_offset(file))));
        let (span, description) = program.analysis.hover?;
        Some((find_range(&program.source, span), description))
    }

    /// The declarations of the name at `position`. In a generic function there may be several.
    pub fn find_definitions(&self, path: &Path, position: Position) -> Vec<Location> {
        let program = self.analyse(path, |_| None);
        let references = program.find_references_at(position);
        let mut spans = Vec::from_iter(references.filter_map(|it| it.declaration));
        spans.sort_by_key(|span| span.start);
        spans.dedup();
        spans.into_iter().filter_map(|span| find_location(&program.source, span)).collect()
    }

    /// The names that are valid at `position`, in alphabetical order. The editor filters them.
    pub fn complete(&self, path: &Path, position: Position) -> Vec<Completion> {
        let bytes = self.read_file(path).unwrap_or_default();
        let mut text = source::decode(&bytes).unwrap_or_default().into_owned();
        let mut source = Source::default();
        source.add_file("", "", text.as_str());
        let index = position.to_offset(&source.list_files()[0]);
        text.insert_str(index as usize, PLACEHOLDER);

        let mut workspace = self.clone();
        workspace.set_buffer(path.into(), &text);
        let program =
            workspace.analyse(path, |file| Some(Query::Completion(file.get_start() + index + 1)));
        let mut completions = program.analysis.completions.unwrap_or_default();
        completions.retain(|it| !it.label.is_empty() && !it.label.contains(PLACEHOLDER));
        completions
    }
}

impl Program {
    /// The meanings of the name at `position` in the root file.
    pub(super) fn find_references_at(&self, position: Position) -> impl Iterator<Item = Reference> {
        let offset = position.to_offset(self.get_root_file());
        self.analysis.references.iter().copied().filter(move |it| it.span.contains(offset))
    }
}
