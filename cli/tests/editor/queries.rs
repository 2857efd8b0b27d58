//! The queries on a workspace. In a script, `$` marks the cursor.

use std::path::Path;

use crowny_compiler::editor::{Edit, Position, Workspace};

const SHAPES: &str = "\
// A position on the grid.
pub struct Point { x: int, y: int }
impl Point { fn new() -> Self { Point { x: 0, y: 0 } } fn norm(&self) -> int { self.x + self.y } }
pub enum Shape { Dot(Point), Empty }
pub const SIDES = 4;
fn hidden() {}
";

struct Project {
    workspace: Workspace,
    files: Vec<(&'static str, String)>,
    cursor: Position,
}

const MAIN: &str = "main.cy";

/// `edits` must be in source order.
pub fn apply_edits(text: &str, edits: &[Edit]) -> String {
    let mut lines =
        Vec::from_iter(text.split('\n').map(|line| Vec::from_iter(line.encode_utf16())));
    for Edit { location, text } in edits.iter().rev() {
        let (start, end) = (location.range.start, location.range.end);
        lines[start.line as usize]
            .splice(start.column as usize..end.column as usize, text.encode_utf16());
    }
    Vec::from_iter(lines.iter().map(|line| String::from_utf16(line).unwrap())).join("\n")
}

impl Project {
    fn new(script: &str) -> Self {
        let before = script.split('$').next().unwrap();
        let line = before.matches('\n').count() as u32;
        let column = before.rsplit('\n').next().unwrap().encode_utf16().count() as u32;
        let workspace = Workspace::new("extern fn now_us() -> int;");
        let project = Self { workspace, files: Vec::new(), cursor: Position { line, column } };
        project.add_file(MAIN, &script.replacen('$', "", 1)).add_file("shapes.cy", SHAPES)
    }

    fn add_file(mut self, name: &'static str, text: &str) -> Self {
        self.workspace.set_buffer(name.into(), text);
        self.files.push((name, text.to_owned()));
        self
    }

    /// Each as `LINE:COLUMN SEVERITY FIRST LINE OF THE MESSAGE`.
    fn list_diagnostics(&self) -> Vec<String> {
        Vec::from_iter(self.workspace.check(MAIN.as_ref()).diagnostics.iter().map(|it| {
            let Position { line, column } = it.range.start;
            let severity = if it.is_error { "error" } else { "warning" };
            format!("{line}:{column} {severity} {}", it.message.lines().next().unwrap())
        }))
    }

    fn list_definitions(&self) -> Vec<String> {
        Vec::from_iter(self.workspace.find_definitions(MAIN.as_ref(), self.cursor).iter().map(
            |it| format!("{}:{}:{}", it.path.display(), it.range.start.line, it.range.start.column),
        ))
    }

    /// The new text of each file that changes, or the refusal.
    fn rename(&self, new_name: &str) -> Result<Vec<String>, String> {
        let edits = self
            .workspace
            .rename(MAIN.as_ref(), self.cursor, new_name)
            .map_err(|it| it.to_string())?;
        Ok(Vec::from_iter(self.files.iter().filter_map(|(name, text)| {
            let own = Vec::from_iter(
                edits.iter().filter(|it| it.location.path == Path::new(name)).cloned(),
            );
            (!own.is_empty()).then(|| apply_edits(text, &own))
        })))
    }
}

fn hover(script: &str) -> String {
    let project = Project::new(script);
    let description = project.workspace.describe(MAIN.as_ref(), project.cursor);
    description
        .map(|(_, it)| format!("{}\n{}", it.code, it.documentation).trim().into())
        .unwrap_or_default()
}

fn complete(script: &str) -> Vec<String> {
    let project = Project::new(script);
    project
        .workspace
        .complete(MAIN.as_ref(), project.cursor)
        .into_iter()
        .map(|it| it.label)
        .collect()
}

#[test]
fn diagnostics_are_those_of_a_compilation() {
    let list = |script: &str| Project::new(script).list_diagnostics();
    assert_eq!(list("let a = \"😀é\" + b;"), ["0:16 error cannot find `b`"]);
    assert_eq!(list("fn f() { let a = 1; }"), ["0:13 warning unused variable `a`"]);
    assert_eq!(list("f(;\nlet b = c;"), ["0:2 error expected an expression, found `;`"]);
    assert_eq!(list("mod lost; lost::f();"), ["0:4 error cannot load module `lost`"]);
    assert_eq!(
        list("fn f(a: Nothing) { a.b(); } f(1);"),
        ["0:8 error cannot find the type `Nothing`"]
    );
    assert_eq!(list(&"missing;\n".repeat(100)).len(), 20);
    assert!(list(&"(".repeat(100_000))[0].contains("nesting is over the limit"));
    assert!(list(&" ".repeat(crowny_compiler::MAX_SOURCE_SIZE + 1))[0].contains("16 MiB"));
}

#[test]
fn an_error_in_another_file_is_shown_where_it_is_loaded() {
    let project = Project::new("\nmod broken;").add_file("broken.cy", "let a = b;");
    assert_eq!(project.list_diagnostics(), ["1:4 error broken.cy: cannot find `b`"]);
    let project = Project::new("f();").add_file("externs.cy", "extern fn f(a: Nothing);");
    assert_eq!(
        project.list_diagnostics(),
        ["0:0 error externs.cy: cannot find the type `Nothing`"]
    );
}

#[test]
fn an_externs_file_replaces_the_default_declarations() {
    let project = Project::new("set_$led(now_us());")
        .add_file("externs.cy", "extern fn set_led(level: int);");
    assert_eq!(project.list_diagnostics(), ["0:8 error cannot find the function `now_us`"]);
    assert_eq!(project.list_definitions(), ["externs.cy:0:10"]);
}

#[test]
fn an_uncalled_generic_function_has_the_errors_that_no_type_argument_can_fix() {
    let script =
        "fn f<T>(a: T, b: {T: int}) -> T {\nlet c: int = \"\";\nprint(a.x);\ng();\na + a }";
    let expected =
        ["1:13 warning expected `int`, found `str`", "3:0 warning cannot find the function `g`"];
    assert_eq!(Project::new(script).list_diagnostics(), expected);
}

#[test]
fn hover_describes_names_and_expressions() {
    for (script, expected) in [
        ("let mut $a = [1u8];", "let mut a: [u8]"),
        ("fn f() { for (i, c) in \"\".chars().enumerate() { print($c); } }", "let c: char"),
        ("[1.0].map(|$x| x);", "let x: float"),
        ("print(1 $+ 2u8);", "u8"),
        (
            "mod shapes; shapes::Po$int::new();",
            "pub struct Point { x: int, y: int }\nA position on the grid.",
        ),
        ("mod shapes; shapes::Point::new().no$rm();", "fn norm(&self) -> int"),
        ("mod shapes; shapes::Point::new().$y;", "y: int"),
        ("mod shapes; shapes::SI$DES;", "const SIDES: int = 4;"),
        ("[1].pu$sh(2);", "fn push(self: [int], int)"),
        ("[1].fir$st();", "fn first<T>(items: [T]) -> Option<T>"),
        ("now$_us();", "extern fn now_us() -> int"),
        ("fn f() { // no$thing\n}", ""),
        // Generic functions, called or not.
        ("fn f<T>(a: [T]) { let $b = a.first(); }", "let b: Option<T>"),
        ("fn f<T>(a: T, b: T) -> T { a + $b } f(1, 2);", "let b: T"),
        ("fn f<T>(a: T) { let $b = a + a; } f(1);", "let b: int"),
        // Code with errors.
        ("fn f(a: u8) { if missing { let $b = a; } }", "let b: u8"),
        ("fn f(a: u8, b: Missing) { print($a); }", "let a: u8"),
        ("fn f() { let = ;\nfn g(a: u8) { let $b = a", "let b: u8"),
        ("let a = § ;\nlet $b = 'x';", "let b: char"),
        ("type A = Missing; let $b = 'x';", "let b: char"),
    ] {
        assert_eq!(hover(script), expected, "{script}");
    }
}

#[test]
fn definitions_follow_scopes_and_modules() {
    for (script, expected) in [
        ("fn f(a: int) { let a = a; $a; }", &["main.cy:0:19"][..]),
        ("fn f(a: int) { let a = $a; }", &["main.cy:0:5"]),
        ("let f = 1; fn f() {} $f();", &["main.cy:0:14"]),
        ("let bytes = 1; $bytes(1);", &[]),
        ("'a: loop { break $'a; }", &["main.cy:0:0"]),
        ("mod $shapes;", &["shapes.cy:0:0"]),
        ("mod shapes; use shapes::Shape::*; $Empty;", &["shapes.cy:3:29"]),
        ("mod shapes; use shapes::Point as P; $P::new();", &["shapes.cy:1:11"]),
        (
            "struct A { n: int }\nstruct B { n: int }\nfn f<T>(t: T) { t.$n; } f(A { n: 1 }); f(B { n: 1 });",
            &["main.cy:0:11", "main.cy:1:11"],
        ),
    ] {
        assert_eq!(Project::new(script).list_definitions(), expected, "{script}");
    }
}

#[test]
fn completion_lists_exactly_the_members() {
    for (script, expected) in [
        ("let p = Point::new(); p.$", &["norm", "x", "y"][..]),
        ("fn f(p: Point) { if p.$\n}", &["norm", "x", "y"]),
        ("fn f(p: Point) { print(f\"{p.n$}\"); }", &["norm", "x", "y"]),
        ("fn f(p: Point) { missing(1, [p].map(|q: Point| q.$\nfn g() {}", &["norm", "x", "y"]),
        ("fn f<T>(t: T, p: Point) { t + p.$ }", &["norm", "x", "y"]),
        ("Point::$", &["new", "norm"]),
        ("Point { x: 1, $ }", &["x", "y"]),
        ("Shape::$", &["Dot", "Empty"]),
        ("match Shape::Empty { $ }", &["Shape::Dot", "Shape::Empty"]),
        ("match Shape::Empty { Shape::Empty => 1,\nShape::$", &["Dot", "Empty"]),
        ("shapes::$", &["Point", "SIDES", "Shape"]),
        ("use shapes::{$", &["Point", "SIDES", "Shape"]),
        ("// comment.$", &[]),
        ("\"text.$\";", &[]),
        ("fn $", &[]),
    ] {
        assert_eq!(
            complete(&format!("mod shapes; use shapes::*;\n{script}")),
            expected,
            "{script}"
        );
    }
}

#[test]
fn completion_includes_what_is_in_scope_and_built_in() {
    for (script, present, absent) in [
        (
            "let g = 1; fn f(a: int) { { let b = 1; } $ let c = 1; }",
            "a f g now_us print assert_eq Some while",
            "b c",
        ),
        ("fn f(total: int) { total$ }", "total", ""),
        ("struct S {} fn f<T>(a: $", "S T int u8 Option", "f print"),
        ("[1].$", "push len map sort_by", "move_tail join"),
        ("\"\".$", "trim chars parse", "search_from"),
        ("(1, 2).$", "0 1", "2"),
        ("Some(1).$", "unwrap is_some", "abs"),
        ("u32::$", "MAX from_str_radix", "PI"),
    ] {
        let labels = complete(script);
        let is_listed = |name: &str| labels.iter().any(|label| label == name);
        assert!(
            present.split(' ').all(is_listed) && !absent.split(' ').any(is_listed),
            "{script}: {labels:?}"
        );
    }
}

#[test]
fn rename_edits_every_use() {
    for (script, expected) in [
        (
            "fn f($a: int) { let a = a; print(f\"{a}\"); }",
            "fn f(z: int) { let a = z; print(f\"{a}\"); }",
        ),
        ("let $a = 1; f\"é{a:a$}\";", "let z = 1; f\"é{z:z$}\";"),
        (
            "match (1, 2) { (a, 0) | (0, $a) => a, _ => 0 };",
            "match (1, 2) { (z, 0) | (0, z) => z, _ => 0 };",
        ),
        (
            "struct S { a: int } fn f($a: int) -> S { S { a } }",
            "struct S { a: int } fn f(z: int) -> S { S { a: z } }",
        ),
        (
            "struct S { $a: int } fn f(S { mut a }: S) { a = 1; }",
            "struct S { z: int } fn f(S { z: mut a }: S) { a = 1; }",
        ),
        (
            "enum $E { A } impl E { fn f() -> Self { E::A } }",
            "enum z { A } impl z { fn f() -> Self { z::A } }",
        ),
        ("fn f<$T>(a: T) -> [T] { [a] }", "fn f<z>(a: z) -> [z] { [a] }"),
        (
            "fn f<T>(a: T, $b: T) { for x in a { x + b; b(); } }",
            "fn f<T>(a: T, z: T) { for x in a { x + z; z(); } }",
        ),
        ("mod shapes; use shapes::SIDES as $N; N;", "mod shapes; use shapes::SIDES as z; z;"),
    ] {
        assert_eq!(Project::new(script).rename("z"), Ok(vec![expected.to_owned()]), "{script}");
    }
}

#[test]
fn rename_reaches_every_script_that_loads_the_module() {
    let project = Project::new("mod shapes; shapes::$SIDES;")
        .add_file("other.cy", "mod shapes; use shapes::SIDES as N; N;")
        .add_file("unrelated.cy", "SIDES(");
    let expected = [
        "mod shapes; shapes::EDGES;",
        &SHAPES.replace("SIDES", "EDGES"),
        "mod shapes; use shapes::EDGES as N; N;",
    ];
    assert_eq!(project.rename("EDGES").unwrap(), expected);
    assert!(
        project
            .add_file("broken.cy", "mod shapes; (")
            .rename("EDGES")
            .unwrap_err()
            .contains("broken.cy")
    );

    let project = Project::new("fn $f() {}").add_file("main.test.cy", "#[test] fn t() { f(); }");
    assert_eq!(project.rename("g").unwrap(), ["fn g() {}", "#[test] fn t() { g(); }"]);
}

#[test]
fn rename_refuses_what_would_change_meaning() {
    for (script, new_name, reason) in [
        ("fn f(a: int) { let $b = 1; print(a + b); }", "a", "another declaration"),
        ("let a = 1; fn f($b: int) { print(a); }", "a", "another declaration"),
        ("const A = 1; match 2 { $b => 1, _ => 2 };", "A", "another declaration"),
        ("fn $f(a: int) {} print(1);", "print", "another declaration"),
        ("fn $f() {} fn g() {}", "g", "appears twice"),
        (
            "struct A { $n: int } struct B { n: int } fn f<T>(t: T) { t.n; } f(A { n: 1 }); f(B { n: 1 });",
            "m",
            "no field",
        ),
        ("struct A { $n: int } fn f<T>(t: T) { t.n; }", "m", "never called"),
        ("let $a = 1;", "while", "not a valid name"),
        ("let $a = 1;", "b /* */", "not a valid name"),
        ("let $a = 1; missing(a);", "b", "has an error"),
        ("[1].$first();", "head", "built in"),
        ("$Some(1);", "Just", "built in"),
        ("$now_us();", "now", "the host"),
        ("extern fn $f();", "g", "the host"),
        ("struct $S {} impl S { extern fn f(); }", "R", "the host"),
        ("struct S {} impl S { fn f(&self) { $self; } }", "this", "keyword"),
        ("mod $shapes;", "figures", "its file"),
    ] {
        let outcome = Project::new(script).rename(new_name);
        assert!(
            outcome.as_ref().is_err_and(|error| error.contains(reason)),
            "{script}: {outcome:?}"
        );
    }
}
