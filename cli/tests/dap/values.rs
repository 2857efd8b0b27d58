//! Variables: their scopes, and their values by type.

use serde_json::json;

use crate::Project;
use crate::client::get_text;

const TYPES: &str = "struct Point { x: f32, name: str, y: i8 }
struct Wrapper<T> { inner: T }
enum Color { Red, Green }
enum Command { Stop, Speed(u16), Move { x: i32, label: str } }
enum List { Nil, Cons(int, List) }";

const EXPRESSIONS: &[&str] = &[
    "-5",
    "-100i8",
    "-30000i16",
    "-7i32",
    "255u8",
    "u32::MAX",
    "u64::MAX",
    "0.1f32",
    "-2.5",
    "true",
    "'é'",
    r#""a \"quoted\"\n line""#,
    r#"f"{1}{2}""#,
    "(1, \"two\", (3u8, [4]))",
    "(1,)",
    "Point { x: 1.5, name: \"p\", y: -1 }",
    "Wrapper { inner: (Color::Green, Some(2)) }",
    "Command::Stop",
    "Command::Speed(9)",
    "Command::Move { x: -1, label: \"m\" }",
    "List::Nil",
    "List::Cons(1, List::Cons(2, List::Nil))",
    "Some(\"text\")",
    "[\"a\"].get(1)",
    "[1].get(1)",
    "\"x\".parse::<u8>()",
    "b\"ab\"",
    "[-1i8, 2]",
    "[-1i16, 2]",
    "[0.5f32, 2.0]",
    "[1.0, 2.5]",
    "[true, false]",
    "['a', 'b']",
    "[Color::Green, Color::Red]",
    "[Command::Speed(1), Command::Stop]",
    "[[1], [2, 3]]",
    "[Some(\"a\"), None]",
    "{-1i8: \"a\", 2: \"b\"}",
    "{\"k\": (1, 2.0), \"l\": (3, 4.0)}",
    "{Color::Green: 7u8}",
];

/// The script prints each value with `{:?}`, which is the expected summary.
#[test]
fn shows_globals_parameters_and_captured_variables_as_the_debug_format_does() {
    let statements = EXPRESSIONS.iter().enumerate().map(|(index, expression)| {
        format!("let value{index} = {expression}; inspect(value{index});\n")
    });
    let script = format!(
        "fn inspect<T>(parameter: T) {{
            let mut captured = parameter;
            let assign = || {{ captured = parameter; }}; assign(); print(f\"{{parameter:?}}\");
            return;
        }}\n{TYPES}\n{}",
        String::from_iter(statements)
    );
    let project = Project::new(&script);
    let mut client = project.run_to(&[4]);
    for index in 0..EXPRESSIONS.len() {
        if index > 0 {
            client.run_until("continue", "breakpoint");
        }
        let expected = std::mem::take(&mut client.output);
        for name in ["parameter", "captured", &format!("value{index}")] {
            assert_eq!(get_text(&client.evaluate(name).unwrap()["result"]), expected.trim_end());
        }
    }
}

#[test]
fn shows_exactly_the_locals_that_are_in_scope() {
    let script = "fn main(unused: str, (a, _): (int, int)) {
        let mut x = 1;
        { let hidden = [1]; }
        let Some(y) = Some(x + 1) else { return; };
        if let Some(z) = [7].get(9) { print(z); } else {
            x = 5;
        }
        match (x, \"s\") {
            (0, other) => print(other),
            (n, text) => {
                let x = f\"{n}\";
                print(0);
            }
        }
        for (key, value) in {1: true} {
            x = 6;
            return;
        }
    }
    main(\"u\", (3, 4));";
    let project = Project::new(script);
    let mut client = project.run_to(&[6, 12, 17]);
    let outer = ["unused = \"u\"", "a = 3"];
    for expected in [
        &["x = 1", "y = 2"][..],
        &["y = 2", "n = 5", "text = \"s\"", "x = \"5\""],
        &["x = 6", "y = 2", "key = 1", "value = true"],
    ] {
        assert_eq!(client.list_scope(0, "Locals"), [&outer, expected].concat());
        if !expected.contains(&"x = 6") {
            client.run_until("continue", "breakpoint");
        }
    }
}

#[test]
fn expands_long_deep_and_cyclic_values() {
    let script = "struct Node { index: int, next: Node? }
    let numbers = [0u16; 5000];
    numbers[4321] = 7;
    let table = {\"a\": 1, \"b\": 2, \"c\": 3};
    table.remove(\"b\");
    let last = Node { index: 0, next: None };
    let mut ring = last;
    for index in 1..20 { ring = Node { index, next: Some(ring) }; }
    last.next = Some(ring);
    fn twice(x: int) -> int { 2 * x }
    let (text, functions) = (\"é\".repeat(600), [twice]);
    print(0);";
    let project = Project::new(script);
    let mut client = project.run_to(&[12]);
    let mut list_members = |expression, mut arguments: serde_json::Value| {
        let mut result = client.evaluate(expression).unwrap();
        arguments["variablesReference"] = result["variablesReference"].take();
        client.list_variables(arguments)
    };
    let page = json!({ "filter": "indexed", "start": 4320, "count": 2 });
    assert_eq!(list_members("numbers", page), ["4320 = 0", "4321 = 7"]);
    assert_eq!(list_members("numbers", json!({ "filter": "named" })), [""; 0]);
    assert_eq!(list_members("numbers", json!({})).last().unwrap(), ".. = 4000 more");
    assert_eq!(list_members("table", json!({})), ["\"a\" = 1", "\"c\" = 3"]);
    assert_eq!(list_members("functions", json!({})), ["0 = fn twice"]);

    let mut evaluate = |it: &str| client.evaluate(it).map(|it| get_text(&it["result"]).to_owned());
    assert_eq!(evaluate(&format!("ring{}.index", ".next.0".repeat(25))).unwrap(), "14");
    assert_eq!(evaluate("ring.next.0.index").unwrap(), "18");
    assert!(evaluate("ring").unwrap().starts_with("Node { index: 19, next: Some(Node { index: 18"));
    assert_eq!(evaluate("text").unwrap(), format!("\"{}\"..", "é".repeat(512)));
    assert_eq!(evaluate("table[\"c\"]").unwrap(), "3");
    assert_eq!(evaluate("numbers[5000]").unwrap_err(), "there is no member `5000`");
    assert_eq!(evaluate("nothing").unwrap_err(), "there is no variable `nothing` here");
    assert!(evaluate("ring + 1").unwrap_err().starts_with("expected `.field`"));
}
