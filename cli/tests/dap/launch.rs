//! Breakpoints, stepping, traps and output of a script on the host.

use serde_json::json;

use crate::client::{Client, get_text};
use crate::{Project, spawn_adapter};

const SCRIPT: &str = "mod shapes;
fn sum_areas(count: int) -> int {
    let mut total = 0;
    for side in 1..=count {
        total += shapes::compute_area(side);
    }
    total
}

print(sum_areas(2));
print(\"done\");
";

const SHAPES: &str = "let mut call_count = 0;
pub fn compute_area(side: int) -> int {
    call_count += 1;
    side * side
}
";

fn create_project() -> Project {
    Project::new(SCRIPT).with_file("shapes.cy", SHAPES)
}

/// The innermost frame after each of `count` steps.
fn trace_steps(client: &mut Client, command: &str, count: usize) -> String {
    Vec::from_iter((0..count).map(|_| client.run_until(command, "step").remove(0))).join(", ")
}

#[test]
fn stops_at_a_breakpoint_in_a_module_with_every_frame_and_its_locals() {
    let project = create_project();
    let mut client = project.start("launch", json!({})).unwrap();
    let shapes = project.get_path("shapes.cy");
    assert_eq!(client.set_breakpoints(&shapes, &[4, 99]), [Some(4), None]);
    assert_eq!(client.set_breakpoints(&project.get_path("other.cy"), &[1]), [None]);
    assert_eq!(client.set_breakpoints(&project.get_path("main.cy"), &[]), []);
    client.run_until("configurationDone", "breakpoint");
    assert_eq!(
        client.run_until("continue", "breakpoint"),
        ["shapes::compute_area shapes.cy:4", "sum_areas main.cy:5", "(top level) main.cy:10"]
    );
    assert_eq!(client.list_scope(0, "Locals"), ["side = 2"]);
    assert_eq!(client.list_scope(1, "Locals"), ["count = 2", "total = 1", "side = 2"]);
    assert_eq!(client.list_scope(2, "Locals"), [""; 0]);
    assert_eq!(client.list_scope(0, "Globals"), ["shapes::call_count = 2"]);
    assert_eq!(client.evaluate("call_count").unwrap()["result"], "2");
    assert_eq!(client.run_to_exit("continue"), 0);
    assert_eq!(client.output, "5\ndone\n");
    client.disconnect();
}

#[test]
fn moves_a_breakpoint_to_the_next_statement_and_removes_it() {
    let project = create_project();
    let (mut client, path) = (project.run_to(&[5]), project.get_path("main.cy"));
    assert_eq!(client.set_breakpoints(&path, &[8]), [Some(10)]);
    assert_eq!(client.set_breakpoints(&path, &[11]), [Some(11)]);
    assert_eq!(client.run_until("continue", "breakpoint"), ["(top level) main.cy:11"]);
    assert_eq!(client.output, "5\n");
}

#[test]
fn steps_in_over_and_out() {
    let mut client = create_project().start("launch", json!({ "stopOnEntry": true })).unwrap();
    assert_eq!(client.run_until("configurationDone", "entry"), ["mod shapes shapes.cy:1"]);
    assert_eq!(client.list_scope(0, "Globals"), [""; 0]);
    assert_eq!(
        trace_steps(&mut client, "stepIn", 5),
        "(top level) main.cy:10, sum_areas main.cy:3, sum_areas main.cy:4, sum_areas main.cy:5, \
         shapes::compute_area shapes.cy:3"
    );
    assert_eq!(trace_steps(&mut client, "stepOut", 1), "sum_areas main.cy:5");
    assert_eq!(
        trace_steps(&mut client, "next", 6),
        "sum_areas main.cy:4, sum_areas main.cy:5, sum_areas main.cy:4, sum_areas main.cy:7, \
         (top level) main.cy:10, (top level) main.cy:11"
    );
    assert_eq!(client.run_to_exit("next"), 0);
}

#[test]
fn steps_over_a_recursive_call_and_through_the_library_into_a_closure() {
    let script = "fn count_down(n: int) {
        if n > 0 { count_down(n - 1); }
        print(n);
    }
    count_down(2);
    let doubled = [1, 2].map(|x|
        2 * x);";
    let project = Project::new(script);
    let mut client = project.run_to(&[5, 6]);
    assert_eq!(trace_steps(&mut client, "stepIn", 1), "count_down main.cy:2");
    assert_eq!(client.run_until("next", "step"), ["count_down main.cy:3", "(top level) main.cy:5"]);
    assert_eq!(client.output, "0\n1\n");
    client.run_until("continue", "breakpoint");
    assert_eq!(
        client.run_until("stepIn", "step"),
        ["{closure} main.cy:7", "(top level) main.cy:6"]
    );
    assert_eq!(client.list_scope(0, "Locals"), ["x = 1"]);
}

#[test]
fn pauses_an_empty_loop_and_a_loop_that_prints() {
    for script in ["loop {}", "loop { print(1); }"] {
        let mut client = Project::new(script).start("launch", json!({})).unwrap();
        client.request("configurationDone", json!({}));
        assert_eq!(client.evaluate("x").unwrap_err(), "the script is not stopped");
        assert_eq!(client.run_until("pause", "pause"), ["(top level) main.cy:1"]);
        client.disconnect();
    }
}

#[test]
fn stops_on_a_trap_with_its_frames_and_then_fails_as_run_does() {
    let script = "fn get_last(items: [int]) -> int {
        let index = items.len();
        items[index]
    }
    get_last([4, 5]);";
    let project = Project::new(script);
    let mut client = project.start("launch", json!({})).unwrap();
    client.request("configurationDone", json!({}));
    let stop = client.expect_event("stopped");
    assert_eq!(stop["reason"], "exception");
    assert_eq!(stop["text"], "index out of range (index 2, length 2)");
    assert_eq!(client.list_frames(), ["get_last main.cy:3", "(top level) main.cy:5"]);
    assert_eq!(client.list_scope(0, "Locals"), ["items = [4, 5]", "index = 2"]);
    assert_eq!(client.run_to_exit("continue"), 1);

    let mut run = std::process::Command::new(env!("CARGO_BIN_EXE_crowny"));
    let expected = run.arg("run").arg(project.get_path("main.cy")).output().unwrap().stderr;
    assert_eq!(client.output.as_bytes(), expected);

    let mut client = project.start("launch", json!({})).unwrap();
    client.request("setExceptionBreakpoints", json!({ "filters": [] }));
    assert_eq!(client.run_to_exit("configurationDone"), 1);
}

#[test]
fn keeps_the_budgets() {
    for (script, budget, expected) in [
        ("loop {}", json!({ "fuel": 1000 }), "out of fuel"),
        ("let buffer = bytes(1 << 20);", json!({ "memory": 65536 }), "out of memory"),
        ("fn f() { f(); } f();", json!({}), "call depth exceeded"),
    ] {
        let mut client = Project::new(script).start("launch", budget).unwrap();
        client.request("configurationDone", json!({}));
        assert_eq!(client.expect_event("stopped")["text"], expected);
        assert!((1..=1024).contains(&client.list_frames().len()));
        assert_eq!(client.run_to_exit("continue"), 1);
    }
}

#[test]
fn passes_arguments_input_output_and_the_exit_status() {
    let script = "print(args()[0]); eprint(read_line()); print(\"é\".repeat(100)); exit(3);";
    let project = Project::new(script).with_file("input", "second\n");
    let arguments = json!({ "args": ["first"], "stdin": project.get_path("input") });
    let mut client = project.start("launch", arguments).unwrap();
    assert_eq!(client.run_to_exit("configurationDone"), 3);
    assert_eq!(client.output, format!("first\nsecond\n{}\n", "é".repeat(100)));
}

#[test]
fn ends_a_script_without_statements() {
    let mut client = Project::new("fn f() {}").start("launch", json!({})).unwrap();
    assert_eq!(client.run_to_exit("configurationDone"), 0);
}

#[test]
fn counts_lines_and_columns_from_0_on_request() {
    let project = Project::new("print(1);\n  print(2);");
    let mut client = spawn_adapter(json!({ "linesStartAt1": false, "columnsStartAt1": false }));
    client.request("launch", json!({ "program": project.get_path("main.cy") }));
    client.expect_event("initialized");
    assert_eq!(client.set_breakpoints(&project.get_path("main.cy"), &[1]), [Some(1)]);
    assert_eq!(client.run_until("configurationDone", "breakpoint"), ["(top level) main.cy:1"]);
    let frame = &client.request("stackTrace", json!({ "threadId": 1 }))["stackFrames"][0];
    assert_eq!(frame["column"], 2);
    assert_eq!(get_text(&frame["source"]["path"]), project.get_path("main.cy").to_str().unwrap());
}

#[test]
fn refuses_bad_requests_and_stays_usable() {
    let get_error =
        |script, command, arguments| Project::new(script).start(command, arguments).err();
    assert!(get_error("let x = y;", "launch", json!({})).unwrap().contains("main.cy:1:9"));
    assert!(get_error("", "launch", json!({ "fuel": -1 })).unwrap().contains("invalid arguments"));
    assert!(get_error("", "attach", json!({})).unwrap().contains("`serialPort` or `address`"));

    let project = create_project();
    let mut client = project.run_to(&[3]);
    for (command, arguments, expected) in [
        ("stepBack", json!({}), "`stepBack` is not supported"),
        ("scopes", json!({ "frameId": 9 }), "there is no frame 9"),
        ("variables", json!({ "variablesReference": 0 }), "reference 0 has expired"),
    ] {
        assert_eq!(client.try_request(command, arguments).unwrap_err(), expected);
    }
    assert_eq!(client.run_to_exit("continue"), 0);
}
