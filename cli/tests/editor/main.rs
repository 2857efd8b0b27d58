//! The formatter, the language server and the editors' set-up.

mod clients;
mod corpus;
mod format_command;
mod layout;
mod protocol;
mod queries;
