//! The files in `editors`, with the programs that read them.

use std::path::Path;
use std::process::Command;
use std::{env, iter};

use tempfile::TempDir;

use crate::corpus::get_repository;

#[track_caller]
fn assert_succeeds(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("{command:?}: {error}"));
    let [out, err] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{out}{err}");
}

#[test]
#[ignore = "needs Neovim 0.11 or later"]
fn neovim_uses_every_feature() {
    let home = TempDir::new().unwrap();
    let binaries = Path::new(env!("CARGO_BIN_EXE_crowny")).parent().unwrap().to_owned();
    let inherited = env::var_os("PATH").unwrap_or_default();
    let path = env::join_paths(iter::once(binaries).chain(env::split_paths(&inherited))).unwrap();
    let mut command = Command::new("nvim");
    command
        .args(["--clean", "--headless", "-l"])
        .arg(get_repository().join("editors/neovim/test.lua"));
    assert_succeeds(
        command.current_dir(&home).env("PATH", path).env("XDG_STATE_HOME", home.path()),
    );
}

#[test]
#[ignore = "needs Node.js, and `npm ci` in editors/vscode"]
fn textmate_grammar_assigns_scopes() {
    assert_succeeds(
        Command::new("node").arg("--test").current_dir(get_repository().join("editors/vscode")),
    );
}
