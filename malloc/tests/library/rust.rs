//! Rust programs and plugins on `Hakmem`, together with C libraries and hosts.

use crate::cases::compile_fork_handlers;
use crate::support::*;

#[test]
fn fork_acquires_the_heap_locks_last() {
    succeed(plain(built("examples/fork")).env("LD_PRELOAD", &*compile_fork_handlers()));
}

#[test]
fn dlclose_releases_the_memory_of_a_plugin() {
    let host = compile("clients/reload-plugin.c", Link::Without, &[]);
    succeed(plain(&*host).arg(built("examples/libplugin.so")));
}
