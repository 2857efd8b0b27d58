//! `crowny fmt`.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::failure::Failure;
use crate::program::{self, FileKind, STANDARD_INPUT};

#[derive(clap::Args)]
pub struct Options {
    /// The scripts. `-` formats standard input to standard output
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Change nothing: list the scripts that are not formatted, and exit with 1 if there are any
    #[arg(long)]
    check: bool,
}

/// Formats every file, even after one is refused. The exit status is the highest of any.
pub fn format_files(Options { files, check }: Options) -> Result<(), Failure> {
    let statuses =
        files.iter().map(|path| format_file(path, check).map_or_else(Failure::report, |()| 0));
    match statuses.max() {
        None | Some(0) => Ok(()),
        Some(status) => Err(Failure::Exit(status)),
    }
}

fn format_file(path: &Path, is_check: bool) -> Result<(), Failure> {
    let (script, kind) = program::read(path).map_err(|error| Failure::about(path, error))?;
    if kind != FileKind::Script {
        return Err(Failure::about(path, "this is not a script"));
    }
    let formatted = crowny_compiler::editor::format(&script, &path.to_string_lossy());
    let formatted = formatted.map_err(Failure::Compile)?.into_bytes();
    if path == STANDARD_INPUT && !is_check {
        let mut out = io::stdout();
        return out.write_all(&formatted).and_then(|()| out.flush()).map_err(Failure::Output);
    }
    if formatted == script {
        return Ok(());
    }
    if is_check {
        let common = script.iter().zip(&formatted).take_while(|(old, new)| old == new);
        let line = 1 + common.filter(|&(&byte, _)| byte == b'\n').count();
        // The exit status is the result, even if standard output is closed.
        let _ = writeln!(io::stdout(), "{}:{line}: not formatted", path.display());
        return Err(Failure::Exit(1));
    }
    replace_file(path, &formatted).map_err(|error| {
        Failure::about(path, format!("cannot write it, so it is unchanged: {error}"))
    })
}

/// Renames a complete copy over the file, or over its target if `path` is a symbolic link.
fn replace_file(path: &Path, contents: &[u8]) -> io::Result<()> {
    let path = path.canonicalize()?;
    if !fs::metadata(&path)?.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    // A rename would ignore the file's own write permission.
    let metadata = OpenOptions::new().write(true).open(&path)?.metadata()?;
    let mut copy = NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
    copy.write_all(contents)?;
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only a privileged user may give a file away.
        let _ = fchown(copy.as_file(), Some(metadata.uid()), Some(metadata.gid()));
    }
    copy.as_file().set_permissions(metadata.permissions())?;
    copy.as_file().sync_all()?;
    copy.persist(&path).map(drop).map_err(io::Error::from)
}
