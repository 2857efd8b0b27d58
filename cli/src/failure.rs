//! Why the command stops early, and what it then says and returns.

use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

use clap::builder::styling::AnsiColor;

pub enum Failure {
    /// The script does not compile.
    Compile(crowny_compiler::Error),
    /// A file or a call is refused.
    Refused(String),
    /// A script trapped, or exhausted a budget.
    Trap(Box<crowny_compiler::Diagnostic>),
    /// The same, for an image, whose source is unknown.
    Stopped(String),
    /// Standard output takes no more.
    Output(io::Error),
    /// The command ends with this status, and has nothing more to say.
    Exit(u8),
}

impl Failure {
    /// Refuses a file.
    pub fn about(path: &Path, reason: impl Display) -> Self {
        Self::Refused(format!("{}: {reason}", path.display()))
    }

    /// Prints the message, and returns the exit status.
    pub fn report(self) -> u8 {
        let style = AnsiColor::BrightRed.on_default().bold();
        let error = |message: &dyn Display| format!("{style}error{style:#}: {message}");
        let (text, status) = match self {
            Self::Exit(status) => return status,
            Self::Compile(faults) => (format!("{faults:#}"), 2),
            Self::Refused(message) => (error(&message), 2),
            Self::Trap(trap) => (format!("{trap:#}"), 1),
            Self::Stopped(message) => (error(&message), 1),
            // The reader has all that it wants.
            Self::Output(e) if e.kind() == io::ErrorKind::BrokenPipe => return 0,
            Self::Output(e) => (error(&format!("cannot write the output: {e}")), 1),
        };
        // If this fails too, only the status is left to tell.
        let _ = writeln!(anstream::stderr(), "{text}");
        status
    }
}
