//! The C functions, hakmem.h, the diagnoses, and the ways to link.

use std::os::unix::process::ExitStatusExt;

use crate::support::*;

#[test]
fn the_functions_follow_the_manual() {
    let client = compile("clients/manual.c", Link::Shared, &[]);
    for gates in EVERY_SETTING {
        succeed(plain(&*client).envs(gates.iter().copied()));
    }
}

#[test]
fn the_header_works_however_the_library_is_linked() {
    for link in [Link::Shared, Link::Archive, Link::Static] {
        let client =
            compile("clients/control.c", link, &["-std=c99", "-Wall", "-Wextra", "-Werror"]);
        succeed_on_hakmem(&mut plain(&*client));
    }
}

#[test]
fn a_bad_pointer_ends_in_one_line() {
    let client = compile("clients/misuse.c", Link::Without, &[]);
    let (foreign, inside) =
        ("pointer not owned by the heap", "pointer is not the start of a block");
    let twice = "double free";
    for (mistake, gates, diagnosis) in [
        ("stack", PAGE_TABLE, foreign),
        ("stack", HEADER, foreign),
        ("after-a-hole", HEADER, foreign),
        ("inside-small", PAGE_TABLE, inside),
        ("inside-small", HEADER, inside),
        ("inside-large", PAGE_TABLE, inside),
        ("past-the-last", PAGE_TABLE, inside),
        ("before-the-first", PAGE_TABLE, inside),
        ("twice", PAGE_TABLE, twice),
        ("twice-apart", PAGE_TABLE, twice),
        ("twice-apart", HEADER, twice),
        ("twice-large", PAGE_TABLE, twice),
        ("twice-large", HEADER, twice),
        ("twice-in-two-threads", PAGE_TABLE, twice),
        ("twice-after-trim", PAGE_TABLE, twice),
        ("twice-after-reuse-of-run", PAGE_TABLE, twice),
        ("overrun", HEADER, "header overwritten"),
    ] {
        for function in ["free", "realloc", "malloc_usable_size"] {
            let output = output(preloaded(&*client, gates).args([mistake, function]));
            let pointer = str::from_utf8(&output.stdout).unwrap();
            let line = format!("hakmem: {function}({pointer}): {diagnosis}\n");
            assert_eq!(stderr(&output), line, "{mistake}");
            assert_eq!(output.status.signal(), Some(libc::SIGABRT), "{mistake}");
        }
    }
}

#[test]
fn a_bad_gate_is_named_even_if_nothing_is_allocated() {
    let output = succeed(&mut preloaded("true", &[("HAKMEM_TINY_UNIFIED_LIFO", "yes")]));
    let line = "hakmem: HAKMEM_TINY_UNIFIED_LIFO=yes: expected 0 or 1; using the default\n";
    assert_eq!(stderr(&output), line);
}

/// The GNU tools close stderr in an exit handler.
#[test]
fn the_counters_outlive_stderr() {
    succeed_on_hakmem(preloaded("ls", &[]).args(["-R", "tests"]));
}

#[test]
fn a_preload_brings_in_no_other_library() {
    let libraries = |command: &mut std::process::Command| {
        let trace = succeed(command.env("LD_TRACE_LOADED_OBJECTS", "1")).stdout;
        str::from_utf8(&trace).unwrap().lines().count()
    };
    assert_eq!(libraries(&mut preloaded("true", &[])), libraries(&mut plain("true")) + 1);
}

#[test]
fn the_statistics_functions_describe_this_heap() {
    for link in [Link::Shared, Link::Static] {
        let output = succeed(&mut plain(&*compile("clients/statistics.c", link, &[])));
        assert!(stderr(&output).starts_with("hakmem: counters\n"), "{}", stderr(&output));
    }
}
