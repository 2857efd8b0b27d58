//! The `crowny` command, as a shell sees it.

mod command {
    mod profile;
    mod repl;
    mod test_runner;
}

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Command, Stdio};

use tempfile::TempDir;

/// A folder with `main.cy` in it.
struct Project(TempDir);

#[derive(Debug)]
struct Run {
    status: i32,
    out: String,
    err: String,
}

impl Project {
    fn new(script: &str) -> Self {
        let project = Self(TempDir::new().unwrap());
        project.write("main.cy", script.as_bytes());
        project
    }

    fn write(&self, name: &str, bytes: &[u8]) {
        fs::write(self.0.path().join(name), bytes).unwrap();
    }

    fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.0.path().join(name)).unwrap()
    }

    fn spawn(&self, arguments: &str) -> Child {
        self.build_command(arguments).spawn().unwrap()
    }

    fn build_command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_crowny"));
        command
            .args(arguments.split(' '))
            .current_dir(&self.0)
            .env_remove("CROWNY_JIT")
            .env("NO_COLOR", "1")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
    }

    fn run_on(&self, arguments: &str, input: &[u8]) -> Run {
        let mut child = self.spawn(arguments);
        child.stdin.take().unwrap().write_all(input).unwrap();
        finish(child)
    }

    fn run(&self, arguments: &str) -> Run {
        self.run_on(arguments, b"")
    }
}

fn finish(child: Child) -> Run {
    let output = child.wait_with_output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    Run {
        status: output.status.code().unwrap(),
        out: text(output.stdout),
        err: text(output.stderr),
    }
}

impl Run {
    #[track_caller]
    fn prints(&self, out: &str) {
        assert_eq!((self.status, &*self.out, &*self.err), (0, out, ""));
    }

    #[track_caller]
    fn fails(&self, status: i32, message: &str) {
        assert!(self.status == status && self.err.contains(message), "{self:?}");
    }
}

const TRAPS: &str = "fn share(n: int) -> int {\n  100 / n\n}\nprint(share(4));\nprint(share(0));\n";

#[test]
fn what_follows_the_file_is_the_scripts() {
    let project =
        Project::new("let args = args(); print(args.join(\"|\")); assert(now_us() <= now_us());");
    project.run("run --fuel 1000 main.cy a --fuel -x é").prints("a|--fuel|-x|é\n");
    project.run("run main.cy --help").prints("--help\n");
    project.run("run main.cy").prints("\n");
}

#[test]
fn lines_are_read_without_their_ends() {
    let project =
        Project::new("while !at_eof() { print(f\"[{read_line()}]\"); } print(read_line().len());");
    project
        .run_on("run main.cy", "\u{feff}a\r\n\n b\nlast".as_bytes())
        .prints("[a]\n[]\n[ b]\n[last]\n0\n");
    project.run_on("run main.cy", b"a\n\xFF\n").fails(1, "input line 2 is not UTF-8 at byte 0xff");
    project
        .run_on("run --memory 4K main.cy", &[b'x'; 5000])
        .fails(1, "longer than the memory budget");
}

#[test]
fn read_stdin_gives_the_remaining_bytes() {
    let project = Project::new("print(read_line()); for byte in read_stdin() { print(byte); }");
    project.run_on("run main.cy", b"a\n\xFF\r\n").prints("a\n255\n13\n10\n");
    let run = project.run_on("run --memory 4K main.cy", &[b'\n'; 5000]);
    run.fails(1, "the input is longer than the memory budget");
}

#[test]
fn exit_sets_the_status_after_flushing() {
    let project = Project::new("print(1); eprint(0.5); print(2); exit(args()[0].parse_int());");
    for status in [0, 3, 255] {
        let run = project.run(&format!("run main.cy {status}"));
        assert_eq!((run.status, &*run.out, &*run.err), (status, "1\n2\n", "0.5\n"));
    }
    project.run("run main.cy 256").fails(1, "exit status 256 is not in 0..=255");
}

#[cfg(target_os = "linux")]
#[test]
fn buffered_output_survives_a_signal() {
    use std::os::unix::process::{CommandExt, ExitStatusExt};

    // After `at_eof` has buffered input, `read_line` does not flush. The test writes more than a
    // pipe holds, so its write returns only after the `print`.
    let project = Project::new("at_eof(); print(\"buffered\"); read_line(); loop {}");
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let mut command = project.build_command("run main.cy");
        // SAFETY: `signal` is async-signal-safe. A test runner may have left `signal` ignored.
        unsafe { command.pre_exec(move || Ok(_ = libc::signal(signal, libc::SIG_DFL))) };
        let mut child = command.spawn().unwrap();
        child.stdin.as_mut().unwrap().write_all(&vec![b'x'; 2 << 20]).unwrap();
        // SAFETY: `kill` has no memory preconditions, and the child has not been reaped.
        assert_eq!(unsafe { libc::kill(child.id().cast_signed(), signal) }, 0);
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            (output.status.signal(), &output.stdout[..]),
            (Some(signal), &b"buffered\n"[..])
        );
    }
}

#[test]
fn a_dash_is_standard_input() {
    let project = Project::new("");
    project.run_on("run - a", b"print(args()[0]);").prints("a\n");
    project.run_on("build - -o out.cyb", b"print(7);").prints("");
    project.run_on("run -", &project.read("out.cyb")).prints("7\n");
    project.run_on("check -", b"print(x);").fails(2, "-:1:7");
}

#[test]
fn an_unbound_function_traps_when_it_is_called() {
    let project = Project::new(
        "extern fn led(on: bool); extern fn now_us() -> u32;
         fn blink() { led(true); } fn get_time() -> u32 { now_us() } print(1);",
    );
    project.run("run main.cy").prints("1\n");
    project.run("run --invoke blink main.cy").fails(1, "`fn led(bool)` is not bound");
    project.run("run --invoke get_time main.cy").fails(1, "`fn now_us() -> u32` is not bound");
}

#[test]
fn invoke_prints_a_compound_result_as_the_script_does() {
    let cases = [
        ("(i8, f32, char, str, (), (u64,))", r#"(-1, 0.5, 'é', "a\n", (), (u64::MAX,))"#),
        (
            "([i16], bytes, [str], [()], [bool], [f32])",
            r#"([-2], b"a", NAMES, [()], [true], [1.0])"#,
        ),
        ("[(int, str?)]", r#"[(1, Some("a")), (2, None)]"#),
        (
            "{str: Result<Mode, Shape>}",
            r#"{"a": Ok(Mode::On), "b": Err(Shape::Box { side: 2.0 })}"#,
        ),
        ("{Mode: [Mode]}", "{Mode::On: [Mode::Off, Mode::On]}"),
        ("Mode", "Mode::On"),
        ("Option<()>", "Some(())"),
        ("Shape", r#"Shape::Named("a", 3)"#),
        ("Tree", "Tree::Branch(Tree::Leaf, 4, Tree::Branch(Tree::Leaf, 5, Tree::Leaf))"),
        ("Node?", "Node { shape: Shape::Empty, next: Node { shape: Shape::Empty, next: None } }"),
        ("(fn(int) -> int, int)", "(|x| x, 6)"),
    ];
    let mut script = String::from(
        r#"const NAMES = ["a"]; enum Mode { Off, On } enum Tree { Leaf, Branch(Tree, u8, Tree) }
           enum Shape { Empty, Box { side: float }, Named(str, int) }
           struct Node { shape: Shape, next: Node? }
           fn cycle() -> Node { let it = Node { shape: Shape::Empty, next: None }; it.next = it; it }"#,
    );
    for (index, (ty, value)) in cases.iter().enumerate() {
        script +=
            &format!("fn get_{index}() -> {ty} {{ {value} }} print(f\"{{get_{index}():?}}\");");
    }
    let project = Project::new(&script);
    project.run("build main.cy --strip -o main.cyb").prints("");
    for index in 0..cases.len() {
        let run = project.run(&format!("run --invoke get_{index} main.cyb"));
        let lines = Vec::from_iter(run.out.lines());
        assert_eq!(lines[cases.len()..], [lines[index]], "{}", run.err);
    }
    project.run("run --invoke cycle main.cyb").fails(1, "call depth");
}

#[test]
fn invoke_calls_a_function_after_the_top_level() {
    let project = Project::new(
        "let offset = 0.5f32; print(\"loaded\");
         fn scale(level: i16, gain: u8) -> f32 { (level * gain as i16) as f32 + offset }
         fn list() -> [int] { [1] }",
    );
    project.run("run --invoke scale main.cy -3 2").prints("loaded\n-5.5\n");
    project.run("run --invoke scale main.cy 30000 2").fails(1, "integer overflow");
    project.run("run --invoke scale main.cy 1 256").fails(2, "cannot pass `256` as `u8`");
    project.run("run --invoke scale main.cy 1").fails(2, "expected 2 arguments, found 1");
    project.run("run --invoke list main.cy").prints("loaded\n[1]\n");
    project.run("run --invoke absent main.cy").fails(2, "there is no function `absent`");
}

#[test]
fn check_reports_every_file() {
    let project = Project::new("print(1);");
    project.write("first.cy", b"print(x);");
    project.write("second.cy", b"led(true);");
    project.write("board.cy", b"extern fn led(on: bool);");
    let run = project.run("check first.cy second.cy main.cy");
    run.fails(2, "first.cy:1:7");
    run.fails(2, "second.cy:1:1");
    project.run("check --externs board.cy main.cy second.cy").prints("");
}

#[test]
fn fuel_takes_a_decimal_suffix() {
    let project = Project::new("let mut n = 0; while n < 20_000 { n += args().len() + 1; }");
    project.run("run --fuel 1M main.cy").prints("");
    project.run("run --fuel 1K main.cy").fails(1, "out of fuel");
    project.run("run --fuel 99999999999G main.cy").fails(2, "expected a count");
}

#[test]
fn a_prompt_is_written_before_the_answer_is_awaited() {
    let project = Project::new("print(\"name?\"); assert(read_line() == \"Ada\");");
    let mut child = project.spawn("run main.cy");
    let prompt = BufReader::new(child.stdout.as_mut().unwrap()).lines().next();
    assert_eq!(prompt.unwrap().unwrap(), "name?");
    child.stdin.take().unwrap().write_all(b"Ada\n").unwrap();
    finish(child).prints("");
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let project = Project::new(&format!("{} loop {{ print(1); }}", "print(0);\n".repeat(3000)));
    for arguments in ["run main.cy", "dis main.cy"] {
        let mut child = project.spawn(arguments);
        drop(child.stdout.take());
        finish(child).prints("");
    }
}

#[test]
fn a_trap_follows_the_output_with_its_backtrace() {
    let run = Project::new(TRAPS).run("run main.cy");
    let message = "\
error: division by zero in `share`, line 2
 --> main.cy:2:7
  |
2 |   100 / n
  |       ^
  |
  = note: called from the top level at main.cy:5:7
";
    assert_eq!((run.status, &*run.out, &*run.err), (1, "25\n", message));
}

#[test]
fn a_trap_names_the_module_that_it_is_in() {
    let project = Project::new("mod table;\nprint(table::get_item(args().len()));");
    let module = "let items = [1];\n\
        pub fn get_item(index: int) -> int { 1 + items[index] }\n\
        assert(args().len() < 2);";
    project.write("table.cy", module.as_bytes());
    project.run("run main.cy").prints("2\n");
    let run = project.run("run main.cy a");
    run.fails(1, "(index 1, length 1) in `table::get_item`, line 2\n --> table.cy:2:42");
    run.fails(1, "called from the top level at main.cy:2:7");
    project.run("run main.cy a b").fails(1, "3 | assert(args().len() < 2);");
    project.run("build main.cy -o main.cyb").prints("");
    project.run("run main.cyb a b").fails(1, "assertion failed in `mod table`, line 3");
    assert!(project.run("dis main.cy").out.contains("1 | let items = [1];"));
}

#[test]
fn a_warning_does_not_stop_the_script() {
    let project = Project::new("fn f() { let unused = 1; print(2); } f();");
    let run = project.run("run main.cy");
    assert!(run.out == "2\n" && run.err.starts_with("warning: "), "{run:?}");
    run.fails(0, "main.cy:1:14");
}

#[test]
fn an_exhausted_budget_is_status_1() {
    let endless = Project::new("print(1);\nloop {}").run("run --fuel 1000 main.cy");
    endless.fails(1, "out of fuel");
    endless.fails(1, "main.cy:2");
    Project::new("fn f() { f(); } f();").run("run main.cy").fails(1, "call depth exceeded in `f`");
    let project = Project::new("print(bytes(100_000).len());");
    project.run("run --memory 64K main.cy").fails(1, "out of memory");
    project.run("run --memory 65536 main.cy").fails(1, "out of memory");
    project.run("run --memory 8M main.cy").prints("100000\n");
    project.run("run --memory 8X main.cy").fails(2, "expected a size");
}

#[test]
fn a_main_that_nothing_calls_is_pointed_out() {
    Project::new("fn main() { print(1); }").run("run main.cy").fails(0, "nothing calls `main`");
    Project::new("fn main() { print(1); } main();").run("run main.cy").prints("1\n");
}

#[test]
fn an_image_runs_as_its_script_does() {
    let project = Project::new(TRAPS);
    project.run("build main.cy -o full.cyb").prints("");
    project.run("build --strip main.cy -o bare").prints("");
    project.run("check full.cyb").prints("");
    project.run("run full.cyb").fails(1, "division by zero in `share`, line 2");
    let bare = project.run("run bare");
    bare.fails(1, "division by zero");
    assert!(bare.out == "25\n" && !bare.err.contains("line"), "{bare:?}");
    assert!(project.read("bare").len() < project.read("full.cyb").len());
}

#[test]
fn what_is_refused_is_status_2() {
    let project = Project::new("print(1);");
    project.run("build main.cy -o main.cyb").prints("");
    let mut image = project.read("main.cyb");
    project.write("short.cyb", &image[..image.len() - 1]);
    *image.last_mut().unwrap() ^= 1;
    project.write("damaged.cyb", &image);
    project.write("text.cyb", b"print(1);");
    project.write("wrong.cy", b"print(1);\nprint(x);");

    project.run("run short.cyb").fails(2, "cut short");
    project.run("run damaged.cyb").fails(2, "damaged");
    project.run("dis text.cyb").fails(2, "not a Crowny image");
    project.run("run absent.cy").fails(2, "absent.cy");
    project.run("check wrong.cy").fails(2, "wrong.cy:2:7");
    project.run("run --nonsense main.cy").fails(2, "--nonsense");
    project.run("build main.cy -o ./main.cy").fails(2, "the place of a script");
    project.run("check main.cy").prints("");
}

#[test]
fn the_disassembly_stands_under_its_source_lines() {
    let listing = Project::new(TRAPS).run("dis main.cy").out;
    let (_, function) = listing.split_once("fn share").unwrap();
    let (_, after_line) = function.split_once("2 | 100 / n").unwrap();
    assert!(after_line.contains("Div "), "{listing}");
}

#[test]
fn a_version_1_image_opens_in_every_command() {
    let project = Project::new("print(1);");
    project.write("old.cyb", include_bytes!("../../compiler/tests/images/version-1.cyb"));
    project.run("upgrade old.cyb -o new.cyb").prints("");
    assert_eq!((project.read("old.cyb")[4], project.read("new.cyb")[4]), (1, 2));
    project.run("run old.cyb").prints("loaded\n");
    for command in ["run", "check", "check --resources", "dis"] {
        let upgraded = project.run(&format!("{command} new.cyb"));
        assert_eq!(upgraded.status, 0, "{upgraded:?}");
        project.run(&format!("{command} old.cyb")).prints(&upgraded.out);
    }

    project.run("upgrade new.cyb -o again.cyb").prints("");
    assert_eq!(project.read("again.cyb"), project.read("new.cyb"));
    project.run("upgrade old.cyb -o ./old.cyb").fails(2, "another file");
    project.run("upgrade old.cyb -o main.cy").fails(2, "a script");
    project.run("upgrade main.cy -o main.cyb").fails(2, "crowny build");
}
