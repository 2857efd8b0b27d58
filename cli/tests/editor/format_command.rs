//! `crowny fmt`, as a shell sees it.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};

use tempfile::TempDir;

const COMMAND: &str = env!("CARGO_BIN_EXE_crowny");

fn create_directory(files: &[(&str, &str)]) -> TempDir {
    let directory = TempDir::new().unwrap();
    files.iter().for_each(|(name, text)| fs::write(directory.path().join(name), text).unwrap());
    directory
}

fn read_file(directory: &TempDir, name: &str) -> String {
    fs::read_to_string(directory.path().join(name)).unwrap()
}

/// The exit status, standard output and standard error.
fn run_formatter(directory: &TempDir, arguments: &[&str], input: &str) -> (i32, String, String) {
    let mut command = Command::new(COMMAND);
    command.arg("fmt").args(arguments).current_dir(directory).env("NO_COLOR", "1");
    let mut child = command
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
    let output = child.wait_with_output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|it| String::from_utf8(it).unwrap());
    (output.status.code().unwrap(), out, err)
}

#[test]
fn formats_the_valid_files_and_leaves_the_others() {
    let directory = create_directory(&[("bad.cy", "f( ;"), ("good.cy", "f( );")]);
    let (status, _, err) = run_formatter(&directory, &["bad.cy", "missing.cy", "good.cy"], "");
    assert!(status == 2 && err.contains("bad.cy:1:4") && err.contains("missing.cy"), "{err}");
    assert_eq!(
        [read_file(&directory, "bad.cy"), read_file(&directory, "good.cy")],
        ["f( ;", "f();\n"]
    );
}

#[test]
fn check_lists_unformatted_files_and_changes_none() {
    let directory = create_directory(&[("a.cy", "f();\nf( );\n"), ("b.cy", "f();\n")]);
    let expected = (1, "a.cy:2: not formatted\n".into(), String::new());
    assert_eq!(run_formatter(&directory, &["--check", "a.cy", "b.cy"], ""), expected);
    assert_eq!(read_file(&directory, "a.cy"), "f();\nf( );\n");
    assert_eq!(run_formatter(&directory, &["--check", "b.cy"], "").0, 0);
}

#[test]
fn formats_standard_input() {
    let directory = create_directory(&[]);
    assert_eq!(run_formatter(&directory, &["-"], "f( );"), (0, "f();\n".into(), String::new()));
    assert_eq!(run_formatter(&directory, &["--check", "-"], "f( );").0, 1);
}

#[cfg(unix)]
#[test]
fn keeps_permissions_and_symbolic_links() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let directory = create_directory(&[("script.cy", "f( );")]);
    let [script, link] = ["script.cy", "link.cy"].map(|name| directory.path().join(name));
    fs::set_permissions(&script, fs::Permissions::from_mode(0o754)).unwrap();
    symlink(&script, &link).unwrap();
    assert_eq!(run_formatter(&directory, &["link.cy"], "").0, 0);
    assert!(link.is_symlink() && read_file(&directory, "script.cy") == "f();\n");
    assert_eq!(script.metadata().unwrap().permissions().mode() & 0o777, 0o754);
}

#[cfg(unix)]
#[test]
fn a_failed_write_leaves_the_file_and_no_copy() {
    let script = "f( );".repeat(1000);
    let directory = create_directory(&[("script.cy", &script)]);
    let limited = "trap '' XFSZ; ulimit -f 1; exec \"$0\" fmt script.cy";
    let output =
        Command::new("sh").args(["-c", limited, COMMAND]).current_dir(&directory).output().unwrap();
    assert!(String::from_utf8_lossy(&output.stderr).contains("it is unchanged"), "{output:?}");
    assert_eq!((output.status.code(), read_file(&directory, "script.cy")), (Some(2), script));
    assert_eq!(fs::read_dir(&directory).unwrap().count(), 1);
}
