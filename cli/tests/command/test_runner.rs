//! `crowny test`.

use crate::{Project, Run};

impl Run {
    /// Asserts the exit status, and that standard output has each of `parts`, in order.
    #[track_caller]
    fn reports(&self, status: i32, parts: &[&str]) {
        let rest = parts.iter().try_fold(&*self.out, |rest, part| Some(rest.split_once(part)?.1));
        assert!(
            self.status == status && rest.is_some(),
            "{}\n{}{}",
            self.status,
            self.out,
            self.err
        );
    }
}

#[test]
fn each_test_gets_new_globals_from_the_top_level() {
    let project = Project::new(
        "mod units; let mut count = units::ONE;
         #[test] fn first() { count += 1; assert_eq(count, 2); }
         #[test] fn second() { count += 1; assert_eq(count, 2); }",
    );
    project.write("units.cy", b"pub const ONE = 1; #[test] fn first() { assert(ONE == 1); }");
    let names = "test units::first ... ok\ntest first ... ok\ntest second ... ok\n";
    project.run("test main.cy").reports(0, &["running 3 tests", names, "ok. 3 passed; 0 failed"]);
    project.run("test main.cy -f first").reports(0, &["2 passed; 0 failed; 1 filtered out"]);
    project.run("test main.cy -f first --exact").reports(0, &["1 passed; 0 failed; 2 filtered"]);
    project.run("test main.cy first").fails(2, "use `--filter`");
}

#[test]
fn a_failure_shows_its_output_and_its_cause() {
    let project = Project::new(
        "#[test] fn passes() -> Result<(), str> { print(\"hidden\"); Ok(()) }
         #[test] fn differs() { print(\"shown\"); eprint(7); assert_eq([1, 2], [1, 3]); }
         #[test] fn returns_error() -> Result<(), str> { \"x\".parse::<int>()?; Ok(()) }
         #[test] fn exits() { exit(0); }",
    );
    let run = project.run("test main.cy");
    run.reports(
        1,
        &[
            "test differs ... FAILED",
            "---- differs ----\nshown\n7\nerror: assertion failed (left: [1, 2], right: [1, 3])",
            "main.cy:2:",
            "returned Err(\"invalid digit found in string\")",
            "`exit(0)`",
            "FAILED. 1 passed; 3 failed",
        ],
    );
    assert!(!run.out.contains("hidden"));
    project.run("test main.cy --no-capture -f passes").reports(0, &["hidden\nok"]);
}

#[test]
fn budgets_fail_only_the_test_that_exhausts_them() {
    let project = Project::new(
        "#[test] fn spins() { loop { print(\"a line of output\"); } }
         #[test] fn grows() { print(bytes(100_000).len()); }
         #[test] fn passes() {}",
    );
    let run = project.run("test --fuel 100K --memory 64K main.cy");
    run.reports(1, &["are not shown", "out of fuel", "out of memory", "1 passed; 2 failed"]);
    assert!(run.out.len() < 70_000);
}

#[test]
fn a_test_does_not_inherit_memory_or_output() {
    let project = Project::new(
        "let kept: [bytes] = [];
         fn descend(depth: int) -> int { if depth == 0 { 0 } else { descend(depth - 1) + 1 } }
         #[test] fn fills() { print(\"earlier\"); kept.push(bytes(50_000)); }
         #[test] fn recurses() { descend(1000); }
         #[test] fn fills_again() { kept.push(bytes(55_000)); assert(kept.is_empty()); }",
    );
    let run = project.run("test --memory 64K main.cy");
    run.reports(1, &["---- fills_again ----\nerror: assertion failed", "2 passed; 1 failed"]);
}

#[test]
fn every_file_is_tested_after_one_is_refused() {
    let project = Project::new("#[test] fn passes() {}");
    project.write("boolean.cy", b"#[test] fn is_wrong() -> bool { false }");
    let run = project.run("test boolean.cy main.cy");
    run.fails(2, "a test returns `()` or a `Result`, not `bool`");
    run.reports(2, &["1 passed"]);
    project.run("check boolean.cy").fails(2, "not `bool`");
}

#[test]
fn tests_and_stubs_add_nothing_to_an_image() {
    let script = "fn scale(level: int) -> int { level * 3 } let offset = scale(now_us());\n";
    let project = Project::new(script);
    project.run("build main.cy -o plain.cyb").prints("");
    let test = "#[test] fn scales() { for n in 0..9 { eprint(f\"{[scale(n)]:?}\"); } }";
    project.write("main.cy", format!("{script}{test}").as_bytes());
    project.write("main.test.cy", b"fn now_us() -> int { 5 }");
    project.run("build main.cy -o tested.cyb").prints("");
    assert_eq!(project.read("plain.cyb"), project.read("tested.cyb"));
}

#[test]
fn stubs_replace_the_host_in_every_module() {
    let project = Project::new(
        "mod driver; extern fn beep(count: int); extern struct Packet { port: u16 }
         fn alarm(packet: Packet) { for notify in [beep] { notify(packet.port as int); } }",
    );
    project.write("driver.cy", b"extern fn read_id() -> int; pub let id = read_id();");
    project.write("board.cy", b"let id = 7; fn read_id() -> int { id }");
    project.write(
        "main.test.cy",
        b"mod board; let beeps: [int] = []; fn beep(count: int) { beeps.push(count); }
          #[test] fn beeps() { alarm(Packet { port: 53 }); assert_eq((beeps, driver::id), ([53], 7)); }",
    );
    let run = project.run("test main.cy main.test.cy");
    run.reports(0, &["test beeps ... ok"]);
    assert_eq!(run.out.matches("running").count(), 1);
}

#[test]
fn a_missing_or_wrong_stub_is_named() {
    let project =
        Project::new("extern fn beep(count: int); fn alarm() {} #[test] fn t() { beep(1); }");
    project.run("test main.cy").reports(1, &["`fn beep(int)` is not bound", "in main.test.cy"]);
    project.write("main.test.cy", b"fn beep(_count: u8) {}");
    project.run("test main.cy").fails(2, "expected `fn(int)`");
    project.write("main.test.cy", b"fn alarm() {}");
    project.run("test main.cy").fails(2, "only an `extern fn` can be stubbed");
}

#[test]
fn the_thermostat_example_passes() {
    let project = Project::new("");
    for name in ["externs.cy", "thermostat.cy", "thermostat.test.cy"] {
        project
            .write(name, &std::fs::read(format!("../examples/scripts/thermostat/{name}")).unwrap());
    }
    project.run("check externs.cy thermostat.cy").prints("");
    project.run("test thermostat.cy").reports(0, &["3 passed; 0 failed"]);
    project.run("build --externs externs.cy thermostat.cy -o thermostat.cyb").prints("");
    project.run("run thermostat.cyb").fails(1, "`fn Uart::open(u32) -> Uart` is not bound");
}
