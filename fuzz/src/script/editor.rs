//! The formatter and the language server's queries.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::hint::black_box;
use std::path::Path;

use crowny_compiler::Compiler;
use crowny_compiler::editor::{Position, Workspace, format};
use crowny_generator::{Choices, EXTERNS, MODULE, check_formatting, insert_comments};

use crate::tally;

/// Checks the formatter on `script` with and without more comments, and queries a prefix of it.
pub fn check_script(script: &str, input: &[u8]) {
    let mut hasher = DefaultHasher::new();
    input.hash(&mut hasher);
    let mut random = fastrand::Rng::with_seed(hasher.finish());
    let compiler =
        Compiler::new().externs(EXTERNS).modules(|_| Ok(MODULE)).strip(true).optimise(false);
    let decisions = Vec::from_iter(script.bytes().map(|_| random.u8(..)));
    for script in [script, &insert_comments(script, &mut Choices::new(&decisions))] {
        let is_formatted =
            check_formatting(script, |it| format(it, "script"), |it| compiler.compile(it).ok());
        tally::count("formatter", if is_formatted { "formatted" } else { "refused" }, 1);
    }

    let (mut workspace, path) = (Workspace::new(EXTERNS), Path::new("script.cy"));
    let prefix = &script[..script.floor_char_boundary(random.usize(..=script.len()))];
    let end = Position { line: prefix.matches('\n').count() as u32, column: u32::MAX };
    workspace.set_buffer(path.into(), prefix);
    black_box((
        workspace.check(path),
        workspace.describe(path, end),
        workspace.complete(path, end),
    ));
}
