//! The places that modules can come from.

use std::fmt;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::build_script::watch_file;
use crate::limits::MAX_SOURCE_SIZE;
use crate::syntax::ModuleProvider;

type Callback = dyn Fn(&str) -> io::Result<Vec<u8>> + Send + Sync;

#[derive(Clone, Default)]
pub enum Modules {
    #[default]
    Unavailable,
    Directory(PathBuf),
    Callback(Arc<Callback>),
}

impl fmt::Debug for Modules {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unavailable => f.write_str("Unavailable"),
            Self::Directory(directory) => directory.fmt(f),
            Self::Callback(_) => f.write_str("Callback"),
        }
    }
}

pub fn get_module_path(directory: &Path, name: &str) -> PathBuf {
    // `name` is an identifier or part of a file name, so it has no separator and cannot leave `directory`.
    directory.join(format!("{name}.cy"))
}

impl ModuleProvider for Modules {
    fn get_file_name(&self, name: &str) -> String {
        let directory = match self {
            Self::Directory(directory) => directory,
            _ => Path::new(""),
        };
        get_module_path(directory, name).to_string_lossy().into_owned()
    }

    fn read_module(&self, name: &str) -> io::Result<Vec<u8>> {
        match self {
            Self::Unavailable => {
                Err(io::Error::new(io::ErrorKind::NotFound, "the host supplies no modules"))
            }
            Self::Directory(directory) => read_script(&get_module_path(directory, name)),
            Self::Callback(callback) => callback(name),
        }
    }
}

/// Tells Cargo to run the build script again when a module's file changes.
pub struct CargoWatcher<'m>(pub &'m Modules);

impl ModuleProvider for CargoWatcher<'_> {
    fn get_file_name(&self, name: &str) -> String {
        self.0.get_file_name(name)
    }

    fn read_module(&self, name: &str) -> io::Result<Vec<u8>> {
        if let Modules::Directory(directory) = self.0 {
            watch_file(&get_module_path(directory, name))?;
        }
        self.0.read_module(name)
    }
}

/// Reads at most one byte more than [`MAX_SOURCE_SIZE`], which is enough to refuse the file.
pub fn read_script(path: &Path) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    File::open(path)?.take(MAX_SOURCE_SIZE as u64 + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}
