//! Big scripts compile and run, and those past a limit are refused, on an ordinary thread's stack.

use hakmem_core::vm::{Image, Vm};

fn run(script: &str) -> i64 {
    let bytes = crowny_compiler::compile(script).unwrap();
    let mut vm = Vm::builder(Image::new(&bytes).unwrap(), &std::alloc::System).load().unwrap();
    vm.run().unwrap();
    vm.global("result").unwrap()
}

fn refusal(script: &str) -> String {
    crowny_compiler::compile(script).unwrap_err().diagnostics()[0].message().to_owned()
}

fn each(count: i64, line: impl Fn(i64) -> String) -> String {
    (0..count).map(line).collect()
}

#[test]
fn a_hundred_thousand_lines_of_globals_and_divisors() {
    // Past both the globals that the top level holds in slots and the pool of divisors.
    let lines = each(100_000, |i| format!("let g{} = g{i} % {} + 1;\n", i + 1, 200_000 + i));
    let script = format!("let g0 = [0][0];\n{lines}let result = g100000 + g1;");
    assert_eq!(run(&script), 100_001);
}

#[test]
fn a_thousand_locals_in_use_at_once() {
    let lets = each(1000, |i| format!("let v{i} = n + {i}; let a{i} = [n];\n"));
    let sum = each(1000, |i| format!(" + v{i} + a{i}[0]"));
    let script = format!("fn f(n: int) -> int {{ {lets} 0 {sum} }} let result = f(1);");
    assert_eq!(run(&script), 2000 + 999 * 1000 / 2);
}

#[test]
fn locals_and_returns_work_throughout_a_very_long_function() {
    let steps = each(6000, |i| {
        format!(
            "let v{} = v{i} + 1; items.push(v{i}); total += step; if n == {i} {{ return; }}\n",
            i + 1
        )
    });
    let script = format!(
        "let mut result = 0;
         fn f(unused: str, n: int, items: [int]) {{
             let v0 = 0; let step = 2; let mut total = step; let text = f\"{{n}}\";
             {steps}
             result += total + v6000 + text.len();
         }}
         let items = [0; 0];
         f(\"\", 5000, items); f(\"\", -1, items);
         result += items.len();"
    );
    assert_eq!(run(&script), 12_002 + 6000 + 2 + 5001 + 6000);
}

#[test]
fn loops_and_branches_too_long_for_a_short_jump() {
    let body = "result ^= 1; result += 2;".repeat(17_000);
    let script = format!(
        "let mut result = 0;
         'a: for i in 0..2 {{ for j in 0..=1 {{ if i + j == 1 {{ {body} }} }} }}"
    );
    assert_eq!(run(&script), 68_000);
}

#[test]
fn patterns_cells_and_closures_work_throughout_a_very_long_function() {
    let filler = each(6000, |i| format!("total += items[{}] + first;\n", i % 2));
    let script = format!(
        "fn f(items: [int], pair: (int, str)) -> (int, str) {{
            let Some(first) = items.first() else {{ return (0, \"\"); }};
            let (number, text) = pair;
            let mut total = 0;
            let add = |amount: int| {{ total += amount; }};
            let add_twice = |amount: int| {{ add(amount); add(amount); }};
            {filler} add_twice(number); {filler} add(text.len());
            (total, text)
        }}
        let result = f([1, 2], (100, \"abc\")).0;"
    );
    assert_eq!(run(&script), 2 * 15_000 + 203);
}

#[test]
fn a_jump_table_reaches_distant_arms() {
    let body = |case| each(60, |i| format!("total += items[{}] * {case};", i % 2));
    let arms = each(300, |case| format!("{case} => {{ {} }}\n", body(case)));
    let script = format!(
        "let items = [1, 2]; let mut total = 0;
        for key in -1..302 {{ match key {{ {arms} _ => total += 1 }} }}
        let result = total;"
    );
    assert_eq!(run(&script), 90 * (0..300).sum::<i64>() + 3);
}

#[test]
fn an_enum_may_have_more_variants_than_one_multiway_branch() {
    let variants = each(1100, |i| format!("V{i}(int), "));
    let arms = each(1100, |i| format!("E::V{i}(x) => x + {i}, "));
    let script = format!(
        "enum E {{ {variants} }}
        let values = [E::V0(1), E::V511(1), E::V512(1), E::V1099(1), E::V1099(2)];
        let mut total = 0;
        for a in values {{ for b in values {{ if a == b {{ total += match a {{ {arms} }}; }} }} }}
        let result = total;"
    );
    assert_eq!(run(&script), 511 + 512 + 2 * 1099 + 6);
}

#[test]
fn inlining_closures_cannot_multiply_the_code() {
    let closures = each(60, |i| format!("let f{} = |x: int| f{i}(f{i}(x));\n", i + 1));
    let script = format!("fn run() {{ let f0 = |x: int| x + 1; {closures} loop {{ f60(0); }} }}");
    assert!(crowny_compiler::compile(script).unwrap().len() < 200_000);
}

#[test]
fn long_chains_are_not_nesting() {
    let arms = each(5000, |i| format!("if x == {i} {{ {i} }} else "));
    let script = format!(
        "let x = [4999][0]; {}const C5000 = 0;
         let result = {arms} {{ 0 }} + C0 + (true {}) as int;",
        each(5000, |i| format!("const C{i} = C{} + 1;", i + 1)),
        "&& x > 0".repeat(5000),
    );
    assert_eq!(run(&script), 10_000);
}

#[test]
fn a_long_chain_of_aliases_is_not_nesting() {
    let aliases = each(20_000, |i| format!("type T{i} = T{};", i + 1));
    assert_eq!(run(&format!("{aliases} type T20000 = u8; let result = T0::MAX as int;")), 255);
}

#[test]
fn nesting_works_up_to_the_limit_and_is_refused_past_it() {
    let shapes = [
        ("(", "1", ")"),
        ("-", "1", ""),
        ("{ ", "1", " }"),
        ("id(", "1", ")"),
        ("if yes { ", "1", " } else { 0 }"),
        ("", "1", ".abs()"),
        ("", "1", " as int"),
        ("table[", "1", "]"),
        ("1.max(", "1", ")"),
        ("pass(", "1", ")"),
        ("match yes { _ => ", "1", " }"),
        ("if let true = yes { ", "1", " } else { 0 }"),
    ];
    let script = |(open, core, close): (&str, &str, &str), depth| {
        let expr = format!("{}{core}{}", open.repeat(depth), close.repeat(depth));
        format!(
            "fn id(x: int) -> int {{ x }} fn pass<T>(x: T) -> T {{ x }}
             let yes = true; let table = [1, 1]; let result = {expr};"
        )
    };
    for shape in shapes {
        assert_eq!(run(&script(shape, 250)), 1, "{shape:?}");
        assert_eq!(refusal(&script(shape, 50_000)), "nesting is over the limit of 256 levels");
    }
    let loops = "for i in 0..1 { ".repeat(250) + "result += 1;" + &"}".repeat(250);
    assert_eq!(run(&format!("let mut result = 0; {loops}")), 1);
    for open in ["let x: [", "f\"{", "[", "S { a: "] {
        let rest = open.trim_start_matches("let x: ").repeat(50_000);
        assert_eq!(refusal(&format!("{open}{rest}")), "nesting is over the limit of 256 levels");
    }
}

#[test]
fn what_is_past_a_limit_is_refused() {
    let fields = each(256, |i| format!("f{i}: int, "));
    let doublings = each(40, |i| format!("const S{} = S{i} + S{i};", i + 1));
    let wrappings = each(300, |i| format!("let a{} = [a{i}];", i + 1));
    let aliases = each(300, |i| format!("type T{} = [T{i}];", i + 1));
    let refusals = [
        (format!("type T0 = int; {aliases}"), "this type nests past the limit of 256 levels"),
        (
            " ".repeat(crowny_compiler::MAX_SOURCE_SIZE + 1),
            "the script is over the limit of 16 MiB",
        ),
        ("x".repeat(1001), "this name is over the limit of 1000 bytes"),
        (format!("struct S {{ {fields} }}"), "over the limit of 255 fields in a struct"),
        (format!("extern fn f({fields});"), "over the limit of 12 parameters in an `extern fn`"),
        (
            format!("const S0 = \"x\"; {doublings}"),
            "constant strings and arrays are over the limit of 16 MiB",
        ),
        (format!("let a0 = 0; {wrappings}"), "this type nests past the limit of 256 levels"),
    ];
    for (script, message) in refusals {
        assert_eq!(refusal(&script), message);
    }
}

#[test]
fn inlining_cannot_multiply_the_code() {
    let functions = each(40, |i| format!("fn f{}(x: int) -> int {{ f{i}(f{i}(x)) }}\n", i + 1));
    let script = format!("fn f0(x: int) -> int {{ x + 1 }} {functions} loop {{ f40(0); }}");
    assert!(crowny_compiler::compile(&script).unwrap().len() < 50 * script.len());
}

#[test]
fn generics_and_patterns_past_a_limit_are_refused() {
    let pairs = each(20, |i| format!("let a{} = (a{i}, a{i});", i + 1));
    let trees = each(20, |i| format!("const T{} = Tree::Node(T{i}, T{i});", i + 1));
    let fan_out = each(40, |i| format!("fn f{}<T>(x: T) {{ f{i}([x]); f{i}(Some(x)); }}", i + 1));
    let nested = each(5, |_| format!("Wide({}), ", "_, ".repeat(250)));
    // No two of the 2^30 combinations of the first 30 columns leave the same rows.
    let rows = each(60, |row| {
        let cell = |column| {
            if column % 30 == row / 2 { ["true,", "false,"][row as usize % 2] } else { "_," }
        };
        format!("({}) => {{}}", each(60, |column| cell(column).to_owned()))
    });
    let refusals = [
        (
            "fn f<T>(x: T) { f([x]); f((x,)); } f(1);".to_owned(),
            "specialisation is over the limit of 64 levels",
        ),
        (
            format!("fn f0<T>(x: T) {{ /*{}*/ }} {fan_out} f40(1);", " ".repeat(1000)),
            "specialised generic code is over the limit of 4 MiB",
        ),
        (
            "struct S<T> { next: S<[T]>? } let s: S<int>? = none;".to_owned(),
            "this type nests past the limit of 256 levels",
        ),
        (format!("let a0 = 0; {pairs}"), "this type is over the limit of 1024 parts"),
        (
            format!("fn f<{}>() {{}}", each(33, |i| format!("T{i}, "))),
            "over the limit of 32 type parameters",
        ),
        (
            format!("enum Tree {{ Leaf, Node(Tree, Tree) }} const T0 = Tree::Leaf; {trees}"),
            "this constant is over the limit of 256 parts",
        ),
        (
            format!(
                "enum E {{ Wide({}) }} use E::*; fn f(x: (E, E, E, E, E)) {{ let ({nested}) = x; }}",
                "E, ".repeat(250)
            ),
            "this pattern is over the limit of 1024 parts",
        ),
        (
            format!("fn f(x: ({})) {{ match x {{ {rows} }} }}", "bool, ".repeat(60)),
            "these patterns are too complex to check",
        ),
    ];
    for (script, message) in refusals {
        assert_eq!(refusal(&script), message);
    }
}

#[test]
fn long_matches_and_rule_tables_are_not_too_complex() {
    let variants = each(5000, |i| format!("V{i}, "));
    let arms = each(5000, |i| format!("E::V{i} => {i},"));
    assert_eq!(
        run(&format!("enum E {{ {variants} }} let result = match E::V4321 {{ {arms} }};")),
        4321
    );

    let rules = each(30, |row| {
        let cells = each(60, |column| if column / 2 == row { "true, " } else { "_, " }.to_owned());
        format!("({cells}) => {row},")
    });
    let inputs = each(60, |column| format!("{}, ", column > 40));
    assert_eq!(run(&format!("let result = match ({inputs}) {{ {rules} _ => -1 }};")), 21);
}

#[test]
fn nested_closures_with_inferred_results_are_checked_in_polynomial_time() {
    let closures = "(|| { if false { return None; } ".repeat(40) + "Some(1)" + &" })()".repeat(40);
    assert_eq!(run(&format!("let result = {closures}.unwrap();")), 1);
}
