//! `crowny run --profile`.

mod allocator;
mod contexts;
mod recorder;
mod report;

use std::io::{self, Write};
use std::path::PathBuf;

use crowny_compiler::Compilation;
use hakmem_core::vm::Image;

pub use allocator::CountingHeap;
pub use recorder::Recorder;
use report::Report;

use crate::failure::Failure;

#[derive(clap::Args)]
#[group(id = "profile-options", conflicts_with = "jit-options")]
pub struct Options {
    /// Report fuel and allocation by function and by line, on stderr
    #[arg(long)]
    profile: bool,
    /// Profile, and also write a flame graph of the fuel
    #[arg(long, value_name = "OUT.svg", value_parser = parse_svg_path)]
    flame_graph: Option<PathBuf>,
}

/// Requiring the extension keeps `--flame-graph a.cy b.cy` from overwriting a script.
fn parse_svg_path(text: &str) -> Result<PathBuf, &'static str> {
    if text.ends_with(".svg") { Ok(text.into()) } else { Err("expected a name that ends in .svg") }
}

impl Options {
    pub fn is_enabled(&self) -> bool {
        self.profile || self.flame_graph.is_some()
    }

    /// Prints the tables and writes the flame graph, for a run of `image`.
    pub fn report(
        &self,
        recorder: &Recorder,
        image: Image,
        compilation: Option<&Compilation>,
    ) -> Result<(), Failure> {
        let report = Report::new(recorder, image, compilation);
        // There is nowhere to report a failure to write to stderr.
        let _ = io::stderr().write_all(report.to_string().as_bytes());
        let Some(path) = &self.flame_graph else { return Ok(()) };
        let written = report.draw_flame_graph().and_then(|svg| std::fs::write(path, svg));
        written.map_err(|error| Failure::about(path, error))
    }
}
