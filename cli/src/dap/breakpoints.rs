//! From the lines of `setBreakpoints` to positions in the image.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use crowny_compiler::debug_info::DebugInfo;
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
pub struct Arguments {
    source: Source,
    #[serde(default)]
    breakpoints: Vec<SourceBreakpoint>,
}

#[derive(Deserialize)]
struct Source {
    #[serde(default)]
    path: PathBuf,
}

#[derive(Deserialize)]
struct SourceBreakpoint {
    line: u32,
}

#[derive(Default)]
struct File {
    /// The stop points of the statements on each line.
    lines: BTreeMap<u32, Vec<u32>>,
    breakpoints: BTreeSet<u32>,
}

pub struct Breakpoints {
    files: HashMap<PathBuf, File>,
}

/// The editor may reach a file through a link.
fn resolve_path(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.to_owned())
}

impl Breakpoints {
    pub fn new(info: DebugInfo) -> Self {
        let mut files = HashMap::<&str, File>::new();
        for (position, location) in info.list_statements() {
            let file = files.entry(location.file_name).or_default();
            file.lines.entry(location.line).or_default().push(position);
        }
        let files = files.into_iter().map(|(name, file)| (resolve_path(name.as_ref()), file));
        Self { files: files.collect() }
    }

    pub fn list_positions(&self) -> BTreeSet<u32> {
        self.files.values().flat_map(|file| &file.breakpoints).copied().collect()
    }

    /// Replaces those of one file, keeping at most `capacity` positions in all, and describes each.
    /// A line with no statement stands for the next that has one.
    pub fn replace(&mut self, arguments: Arguments, capacity: usize, line_bias: u32) -> Vec<Value> {
        let (total, mut unknown_file) = (self.list_positions().len(), File::default());
        let file = self.files.get_mut(&resolve_path(&arguments.source.path));
        let File { lines, breakpoints } = file.unwrap_or(&mut unknown_file);
        let available = capacity.saturating_sub(total - breakpoints.len());
        breakpoints.clear();
        let refuse = |message: &str| json!({ "verified": false, "message": message });
        let insert = |requested: SourceBreakpoint| {
            let first_line = requested.line.saturating_add(line_bias);
            let Some((line, positions)) = lines.range(first_line..).next() else {
                return refuse("the program has no statement at or after this line");
            };
            let new_count = positions.iter().filter(|it| !breakpoints.contains(it)).count();
            if breakpoints.len() + new_count > available {
                return refuse(&format!("the agent holds only {capacity} breakpoints"));
            }
            breakpoints.extend(positions);
            json!({ "verified": true, "line": line - line_bias })
        };
        arguments.breakpoints.into_iter().map(insert).collect()
    }
}
