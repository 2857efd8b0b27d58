//! `--jit` and its kin, as a shell sees them.

use std::fs;
use std::io::Read;
use std::process::{Command, Stdio};
use std::time::Duration;

use tempfile::TempDir;

/// A function's own loop, a loop over a global, a nest, and a loop that calls a leaf.
const LOOPS: &str = "\
    fn local(n: int) -> int { let mut sum = 0; for i in 0..n { sum += i; } sum }
    fn leaf(n: int) -> int { if n < 2 { n } else { leaf(n / 1000) } }
    let mut total = local(30_000);
    for i in 0..30_000 { total += i % 7; }
    for i in 0..200 { for j in 0..200 { total += i ^ j; } }
    for i in 0..30_000 { total += leaf(i); }
    print(total);
";

/// Runs `script`, which must leave nothing in the temporary folder. Gives its stdout and stderr.
fn run(script: &str, options: &str, environment: &[(&str, &str)]) -> (String, Vec<String>) {
    let (folder, temporary) = (TempDir::new().unwrap(), TempDir::new().unwrap());
    fs::write(folder.path().join("main.cy"), script).unwrap();
    fs::write(folder.path().join("hang"), "sleep 600").unwrap();
    let output = Command::new(env!("CARGO_BIN_EXE_crowny"))
        .arg("run")
        .args(options.split_whitespace())
        .arg("main.cy")
        .current_dir(&folder)
        .env_remove("CROWNY_JIT")
        .env("TMPDIR", temporary.path())
        .envs(environment.iter().copied())
        .output()
        .unwrap();
    assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0);
    let [out, err] = [output.stdout, output.stderr].map(|text| String::from_utf8(text).unwrap());
    (out, err.lines().map(str::to_owned).collect())
}

#[test]
fn the_report_shows_each_kind_of_loop_adopted() {
    let (expected, _) = run(LOOPS, "", &[]);
    for engine in ["cc", "native"] {
        let (out, report) = run(LOOPS, &format!("--jit {engine} --jit-wait --jit-report"), &[]);
        assert_eq!(out, expected);
        let places = ["`local`, line 1", "line 4", "line 5"];
        for (line, place) in report.iter().zip(places) {
            assert!(line.contains(&format!("{place}: adopted; {engine};")), "{report:#?}");
        }
        assert!(report.len() == 4 && report[3].contains(": adopted;"), "{report:#?}");
    }
}

#[test]
fn the_option_beats_the_variable_and_the_default_is_off() {
    let first = |options, value| run(LOOPS, options, &[("CROWNY_JIT", value)]).1.remove(0);
    assert!(first("--jit-report", "").starts_with("jit: off"));
    assert!(first("--jit-report", "0").starts_with("jit: off"));
    assert!(first("--jit-report", "1").contains("adopted; native"));
    assert!(first("--jit-report --jit off", "1").starts_with("jit: off"));
    assert!(first("--jit-report", "yes").starts_with("crowny: CROWNY_JIT=\"yes\" is ignored"));
    assert!(first("--jit fast", "").contains("invalid value 'fast'"));
}

#[test]
fn a_missing_compiler_gets_one_line_unless_there_is_another_back_end() {
    let (expected, _) = run(LOOPS, "", &[]);
    let missing = [("CC", "no-such-compiler")];
    let (out, err) = run(LOOPS, "--jit cc --jit-wait", &missing);
    assert_eq!((out, err.len()), (expected.clone(), 1));
    assert!(err[0].starts_with("crowny: the cc JIT is off: cannot run `no-such-compiler`"));
    assert_eq!(run(LOOPS, "--jit auto --jit-wait", &missing), (expected, vec![]));
}

#[test]
fn a_signal_leaves_no_compiler_and_no_folder() {
    for signal in ["INT", "TERM", "KILL"] {
        let (folder, temporary) = (TempDir::new().unwrap(), TempDir::new().unwrap());
        let [script, compiler, pipe] = ["main.cy", "hang", "pipe"].map(|it| folder.path().join(it));
        fs::write(script, "let mut n = 0; loop { n ^= 1; }").unwrap();
        // The pipe is open for as long as any process of this compiler lives.
        fs::write(compiler, "exec 3> pipe; sleep 600 & sleep 600").unwrap();
        assert!(Command::new("mkfifo").arg(&pipe).status().unwrap().success());
        let mut crowny = Command::new(env!("CARGO_BIN_EXE_crowny"))
            .args(["run", "--jit", "cc", "--jit-wait", "main.cy"])
            .current_dir(&folder)
            .env("TMPDIR", temporary.path())
            .env("CC", "sh hang")
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut pipe = fs::File::open(pipe).unwrap();
        assert_eq!(fs::read_dir(&temporary).unwrap().count(), 1);

        // A shell's background job inherits a deaf ear for `INT`, so `KILL` follows it.
        let kill = format!("kill -s {signal} {0}; sleep 0.1; kill -s KILL {0}", crowny.id());
        Command::new("sh").args(["-c", &kill]).output().unwrap();
        assert_eq!(crowny.wait().unwrap().code(), None);
        let (sender, receiver) = std::sync::mpsc::channel();
        std::thread::spawn(move || sender.send(pipe.read_to_end(&mut Vec::new()).is_ok()));
        assert_eq!(receiver.recv_timeout(Duration::from_secs(60)), Ok(true), "{signal}");
        assert_eq!(fs::read_dir(&temporary).unwrap().count(), 0, "{signal}");
    }
}

#[test]
fn exit_does_not_wait_for_the_compiler() {
    let options = "--jit auto --jit-report --fuel 1000000000";
    let (_, report) = run("let mut n = 0; loop { n ^= 1; }", options, &[("CC", "sh hang")]);
    assert!(report[1].contains("still compiling; cc"), "{report:?}");
}
