//! What formatted code looks like.

use crowny_compiler::editor::format;

#[track_caller]
fn assert_formats(script: &str, expected: &str) {
    assert_eq!(format(script, "script").unwrap(), expected);
    assert_eq!(format(expected, "script").unwrap(), expected);
}

#[test]
fn restores_the_reference_layout_from_one_line() {
    let expected = include_str!("layout.cy");
    // Line comments, blank lines and the lines around them are all that the layout depends on.
    let compact = Vec::from_iter(expected.split("\n\n").map(|paragraph| {
        let join = |line: &str| {
            format!("{}{}", line.trim(), if line.contains("//") { "\n" } else { "  " })
        };
        paragraph.lines().map(join).collect::<String>()
    }));
    assert_formats(&compact.join("\n\n"), expected);
}

#[test]
fn removes_tokens_that_mean_nothing() {
    assert_formats(";;fn f(a:int,){;};f(1,);;", "fn f(a: int) {}\nf(1);\n");
    assert_formats("match x{|1|2=>{},_=>(1,)}", "match x {\n    1 | 2 => {}\n    _ => (1,),\n}\n");
}

#[test]
fn keeps_apart_tokens_that_would_join() {
    for script in
        ["1. ..2.;\n", "1 .0;\n", "1. .abs();\n", "t.0.1.abs();\n", "a - -b;\n", "|| |a| a;\n"]
    {
        assert_formats(script, script);
    }
    assert_formats("let a:A<B<int>>=f :: <int>( );", "let a: A<B<int>> = f::<int>();\n");
}

#[test]
fn leaves_strings_and_block_comments_verbatim() {
    let script = "if a {\n    f\"{ x+1 :>4}\";\n    /* a  \n b */\n    r#\"\"  \n\"#;\n}\n";
    assert_formats(script, script);
}

#[test]
fn keeps_one_blank_line_except_beside_brackets() {
    assert_formats("\n\nfn f(){\n\na;\n\n\n\nb;\n\n}\n\n\n", "fn f() {\n    a;\n\n    b;\n}\n");
    assert_formats("[1,\n\n2];", "[\n    1,\n\n    2,\n];\n");
}

#[test]
fn formats_files_that_have_no_code() {
    assert_formats(" \n", "");
    assert_formats("// only  ", "// only\n");
    assert_formats("#!/usr/bin/env -S crowny run\nf( );", "#!/usr/bin/env -S crowny run\nf();\n");
}

#[test]
fn keeps_crlf_and_a_byte_order_mark() {
    assert_formats(
        "\u{feff}a( );// b\r\n\r\n\"c\r\n\";\n",
        "\u{feff}a(); // b\r\n\r\n\"c\r\n\";\r\n",
    );
}

#[test]
fn measures_text_by_its_display_width() {
    let narrow = format!("print(\"{}\");\n", "é".repeat(90));
    assert_formats(&narrow, &narrow);
    let wide = "字".repeat(46);
    assert_formats(&format!("print(\"{wide}\");"), &format!("print(\n    \"{wide}\",\n);\n"));
}

#[test]
fn formats_the_deepest_nesting_and_long_lists() {
    let pairs =
        [("f(", ")"), ("[", "]"), ("a.b().c(|x| {", "})"), ("if a {", "}"), ("x = -(", " + 1)")];
    for (opening, closing) in pairs {
        let nest = |depth| format!("{}0{}", opening.repeat(depth), closing.repeat(depth));
        let depths = Vec::from_iter(0..300);
        let is_valid = |&depth: &usize| !matches!(format(nest(depth) + " @", ""), Err(it) if it.to_string().contains("nesting"));
        let deepest = depths.partition_point(is_valid) - 1;
        assert!(deepest > 50 && format(nest(deepest), "").is_ok());
    }
    let sum = format!("0{};", " + 1".repeat(20_000));
    assert_eq!(format(sum, "").unwrap().lines().count(), 20_001);
}

#[test]
fn refuses_output_over_the_size_limit() {
    let script = format!("{}{}{}", "{".repeat(250), "a;".repeat(17_000), "}".repeat(250));
    let error = format(script, "").unwrap_err();
    assert_eq!(
        error.diagnostics()[0].message(),
        "the formatted script would be over the limit of 16 MiB"
    );
}
