//! `crowny repl`, from a pipe.

use crate::Project;

/// Submits the lines of `transcript`. `=> TEXT` is a line of output, and `!> TEXT` is part of the
/// next error or warning.
#[track_caller]
fn assert_session(project: &Project, arguments: &str, transcript: &str) {
    let (mut input, mut output, mut messages) = (String::new(), String::new(), Vec::new());
    for line in transcript.lines().map(str::trim) {
        match line.split_at_checked(3) {
            Some(("=> ", text)) => output.extend([text, "\n"]),
            Some(("!> ", text)) => messages.push(text),
            _ => input.extend([line, "\n"]),
        }
    }
    let run = project.run_on(arguments, input.as_bytes());
    assert_eq!((run.status, &run.out), (0, &output), "{}", run.err);
    let is_title = |line: &&str| line.starts_with("error") || line.starts_with("warning");
    let titles = Vec::from_iter(run.err.lines().filter(is_title));
    let is_match = titles.iter().zip(&messages).all(|(title, message)| title.contains(message));
    assert!(is_match && titles.len() == messages.len(), "{}", run.err);
}

#[track_caller]
fn assert_transcript(transcript: &str) {
    assert_session(&Project::new(""), "repl", transcript);
}

#[test]
fn values_are_printed_and_side_effects_happen_once() {
    assert_transcript(
        r#"let names = { print("once"); ["a"] };
        => once
        let alias = names
        alias.push("b")
        (names, 1.0, 'c', None)
        => (["a", "b"], 1.0, 'c', None)
        names.len();
        !> unused result
        let line = read_line();
        from the pipe
        if line.is_empty() { "empty" } else { line }
        => "from the pipe""#,
    );
}

#[test]
fn an_entry_continues_until_it_parses() {
    assert_transcript(
        r#"fn add(a: int,
            b: int) -> int
        {

            a + // a comment
            b
        }
        /* a long
        comment */ add(1, 2)
        => 3
        "two
        lines"
        => "two\nlines"
        1 + )
        !> expected
        [1,
        !> the end of the file"#,
    );
}

#[test]
fn closures_keep_their_code_and_their_variables() {
    assert_transcript(
        "[1].map(|x| x + 1)
        => [2]
        fn create_counter(step: int) -> fn() -> int { let mut count = 0; || { count += step; count } }
        let counters = [create_counter(2)];
        counters[0]()
        => 2
        [1.5].map(|x| x * 2.0)
        => [3.0]
        fn seven() -> int { 7 }
        counters.push(seven);
        counters.push(|| 9); panic(\"stop\");
        !> stop
        fn seven() -> int { 77 }
        counters.map(|next| next())
        => [4, 77, 9]",
    );
}

#[test]
fn a_redefinition_replaces_a_function_and_shadows_anything_else() {
    assert_transcript(
        "fn gain() -> int { 2 }
        fn scale(x: int) -> int { x * gain() }
        fn gain() -> int { 3 }
        scale(5)
        => 15
        fn gain() -> str { \"high\" }
        !> still call the old `gain`
        (gain(), scale(5))
        => (\"high\", 15)
        let x = [1];
        fn get_x() -> [int] { x }
        let x = x[0] + 1;
        (x, get_x())
        => (2, [1])
        struct Point { x: int }
        impl Point { fn get(self) -> int { self.x } }
        let old = Point { x: 1 };
        impl Point { fn get(self) -> int { -self.x } }
        struct Point { name: str }
        (old, old.get(), Point { name: \"new\" })
        => (Point { x: 1 }, -1, Point { name: \"new\" })
        let new: Point = old;
        !> expected `Point`, found `Point`",
    );
}

#[test]
fn an_error_keeps_what_ran_before_it() {
    assert_transcript(
        "let mut total = 1; let zero = 0; let text = \"old\";
        total = 5; unknown
        !> cannot find `unknown`
        total += 1; let done = [3]; let text = [1 / zero]; let never = 1; fn get() -> int { never }
        !> division by zero
        let later = (4, \"four\");
        (total, done, text, later)
        => (2, [3], \"old\", (4, \"four\"))
        never
        !> used before its `let`
        get()
        !> global used before its let
        extern fn beep(); beep()
        !> `fn beep()` is not bound",
    );
}

#[test]
fn a_file_and_its_modules_run_once() {
    let project = Project::new("mod log; fn get_count() -> int { log::count }");
    project.write("log.cy", b"print(\"loaded\"); pub let mut count = 0;");
    let transcript = "=> loaded\nmod log;\nlog::count += 2;\nget_count()\n=> 2";
    assert_session(&project, "repl main.cy", transcript);
    assert_eq!(project.run_on("repl", b"exit(3)\n1\n").status, 3);
}

#[test]
#[cfg(unix)]
fn sigint_ends_only_the_entry() {
    use std::io::{BufRead, BufReader, Write};

    let project = Project::new("");
    let mut child = project.spawn("repl");
    let entries =
        "let mut count = 0;\ncount = 1; print(\"ready\"); loop { count = 2; }\ncount > 0\n";
    child.stdin.take().unwrap().write_all(entries.as_bytes()).unwrap();
    let mut lines = BufReader::new(child.stdout.take().unwrap()).lines().map(Result::unwrap);
    assert_eq!(lines.next().unwrap(), "ready");
    // SAFETY: the process is this test's child, and has not been reaped.
    assert_eq!(unsafe { libc::kill(child.id() as i32, libc::SIGINT) }, 0);
    assert_eq!(lines.next().unwrap(), "true");
    crate::finish(child).fails(0, "interrupted");
}
