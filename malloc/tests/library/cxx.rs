//! `new` and `delete`.

use crate::support::*;

const STANDARD: &str = "-std=c++17";

#[test]
#[ignore = "needs c++"]
fn every_form_allocates_calls_the_handler_and_throws() {
    let client = compile("clients/operators.cpp", Link::Without, &[STANDARD]);
    for gates in EVERY_SETTING {
        succeed(&mut preloaded(&*client, gates));
    }
    let linked = compile("clients/operators.cpp", Link::Archive, &[STANDARD]);
    succeed_on_hakmem(&mut plain(&*linked));
}

#[test]
#[ignore = "needs c++"]
fn a_static_program_throws_too() {
    let client = compile("clients/operators.cpp", Link::Static, &[STANDARD]);
    succeed_on_hakmem(&mut plain(&*client));
}

#[test]
#[ignore = "needs c++"]
fn a_plug_in_of_a_c_program_throws_too() {
    let flags = [STANDARD, "-shared", "-fPIC"];
    let plug_in = compile("clients/operators.cpp", Link::Without, &flags);
    let host = compile("clients/plug-in-host.c", Link::Without, &[]);
    succeed_on_hakmem(preloaded(&*host, &[]).arg(&*plug_in));
}

#[test]
#[ignore = "needs c++"]
fn derived_forms_reach_a_program_s_own_operators() {
    let client = compile("clients/replaced.cpp", Link::Without, &[STANDARD]);
    succeed(&mut preloaded(&*client, &[]));
}

#[test]
fn all_twenty_forms_are_exported() {
    let symbols = succeed(plain("nm").args(["-D", "--defined-only"]).arg(built("libhakmem.so")));
    assert_eq!(str::from_utf8(&symbols.stdout).unwrap().matches(" T _Z").count(), 20);
}

#[test]
#[ignore = "needs c++"]
fn a_static_runtime_gets_exceptions_and_replaced_operators() {
    for (name, exception_flag) in [
        ("failed-new-throws", "-fexceptions"),
        ("catch-base-class", "-fexceptions"),
        ("nothrow-new-uses-replacement", "-fexceptions"),
        ("replaced", "-fno-exceptions"),
    ] {
        let flags =
            [STANDARD, exception_flag, "-static-libstdc++", "-Wl,--allow-multiple-definition"];
        for link in [Link::Shared, Link::Archive, Link::Static] {
            succeed(&mut plain(&*compile(&format!("clients/{name}.cpp"), link, &flags)));
        }
    }
}
