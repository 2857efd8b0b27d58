//! Scripts as people save them, and the errors that they are shown.

use crowny_compiler::{Compiler, compile};

const CLEAN: &str =
    "// größe\nlet größe = \"two\nlines\";\nif true {\n    print(1 / größe.len());\n}\n";

#[test]
fn the_way_a_file_is_saved_makes_no_difference() {
    let variants = [
        format!("\u{feff}{CLEAN}"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace("    ", "\t"),
        CLEAN.replace("    ", "\u{a0}"),
        CLEAN.replace("// größe", "#!/usr/bin/env -S crowny run"),
        CLEAN.replace("// größe", "\u{feff}#!/bin/crowny\r"),
        CLEAN.replace("let größe", "let gro\u{308}ße"),
        CLEAN.trim_end().to_owned(),
    ];
    for variant in variants {
        assert_eq!(compile(&variant).unwrap(), compile(CLEAN).unwrap(), "{variant:?}");
    }
}

#[test]
fn a_file_that_is_not_utf8_is_told_so() {
    let latin1 = compile(b"print(1);\nprint(\"gr\xF6\xDFe\");").unwrap_err().to_string();
    assert!(latin1.contains("the script is not UTF-8: line 2 has byte 0xf6"), "{latin1}");
    for mark in ["\u{feff}", ""] {
        let units = format!("{mark}print(1);").encode_utf16().collect::<Vec<_>>();
        let bytes: Vec<_> = units.into_iter().flat_map(u16::to_le_bytes).collect();
        assert!(compile(bytes).unwrap_err().to_string().contains("UTF-8"));
    }
}

#[test]
fn an_error_shows_the_line_a_caret_and_what_to_do() {
    let error = Compiler::new().name("mean.cy").compile("let total = 7;\nprint(1.0 / total);");
    let expected = "\
error: expected `float`, found `int`
 --> mean.cy:2:13
  |
2 | print(1.0 / total);
  |             ^^^^^ expected `float`
  |
  = help: nothing converts silently; write `as float`";
    assert_eq!(error.unwrap_err().to_string(), expected);
}

#[test]
fn a_misspelt_name_of_any_kind_gets_a_suggestion() {
    let declarations = "struct Point { width: int } fn origin() -> Point { Point { width: 0 } }";
    let misspellings = [
        ("let length = 1; lenght;", "length"),
        ("orign();", "origin"),
        ("println(1);", "print"),
        ("origin().widht;", "width"),
        ("let p: point = origin();", "Point"),
        ("\"a\".start_with(\"a\");", "starts_with"),
        ("whlie true {}", "while"),
        ("'outer: loop { break 'outr; }", "'outer"),
    ];
    for (script, meant) in misspellings {
        let error = compile(format!("{declarations} {script}")).unwrap_err().to_string();
        assert!(error.contains(&format!("did you mean `{meant}`?")), "{error}");
    }
    assert!(!compile("let length = 1; zebra;").unwrap_err().to_string().contains("did you mean"));
}

#[test]
fn no_prefix_of_a_script_makes_the_compiler_panic() {
    let script = "const É = 0x1F; struct S { a: {str: [S?]} } /* é */ fn f(mut s: S) -> str {
        'l: for i in (0..=É).rev() { if -i < b'é' as int { break 'l; } } f\"{{é{1.5e3:é>8.2}\\u{e9}\" }";
    let prefixes = script.char_indices().map(|(end, _)| &script[..end]);
    let refused = prefixes.filter(|prefix| compile(prefix).is_err()).count();
    assert!(refused > script.len() / 2);
}

#[test]
fn a_fault_in_the_hosts_externs_is_shown_in_their_own_text() {
    let error = Compiler::new().externs("extern fn led(on: boolean);").compile("").unwrap_err();
    assert!(error.to_string().contains("externs:1:19"), "{error}");
}
