//! Ordinary programs that allocators tend to get wrong, under every setting of the gates.

use crate::support::*;

fn source(name: &str) -> String {
    format!("cases/{}.c", name.replace('_', "-"))
}

macro_rules! cases {
    ($($name:ident)*) => {$(
        #[test]
        fn $name() {
            let case = compile(&source(stringify!($name)), Link::Without, &[]);
            for gates in EVERY_SETTING {
                succeed(&mut preloaded(&*case, gates));
            }
        }
    )*};
}

cases! {
    address_space_limit_is_survivable
    alignments_are_honoured
    burst_is_released_during_cached_work
    calloc_survives_ignored_madvise
    calloc_zeroes_reused_memory
    errors_follow_posix
    fork_while_threads_allocate
    fork_while_threads_use_stdio
    freed_memory_returns_to_os
    idle_thread_memory_is_reused
    late_threads_leak_no_cache
    light_threads_stay_small
    producer_consumer_stays_bounded
    realloc_growth_is_not_quadratic
    released_memory_stays_released
    sparse_use_after_dense_stays_small
    start_up_survives_reentry
    thread_destructors_can_allocate
    untouched_memory_is_not_resident
}

#[test]
fn the_archive_survives_start_up_fork_and_thread_exit() {
    for (name, link) in [
        ("start_up_survives_reentry", Link::Archive),
        ("fork_while_threads_allocate", Link::Static),
        ("fork_while_threads_use_stdio", Link::Archive),
        ("fork_while_threads_use_stdio", Link::Static),
        ("thread_destructors_can_allocate", Link::Static),
    ] {
        succeed(&mut plain(&*compile(&source(name), link, &[])));
    }
}

#[test]
fn exiting_threads_leak_no_cache() {
    let case = compile(&source("exiting_threads_leak_no_cache"), Link::Without, &[]);
    succeed(&mut preloaded(&*case, &[]));
}

#[test]
fn sleeping_pool_releases_caches() {
    let case = compile(&source("sleeping_pool_releases_caches"), Link::Without, &[]);
    for gates in [PAGE_TABLE, HEADER] {
        succeed(&mut preloaded(&*case, gates));
    }
}

#[test]
#[ignore = "needs CAP_IPC_LOCK"]
fn mlockall_locks_little() {
    let case = compile(&source("mlockall_locks_little"), Link::Without, &[]);
    succeed(&mut preloaded(&*case, &[]));
}

const FORK_HANDLERS: &str = "cases/fork-handler-may-lock-a-mutex.c";

/// A shared library whose constructor registers `fork` handlers that lock a mutex.
pub fn compile_fork_handlers() -> Binary {
    compile(FORK_HANDLERS, Link::Without, &["-DLIBRARY", "-shared", "-fPIC"])
}

#[test]
fn fork_handler_may_lock_a_mutex() {
    let library = compile_fork_handlers();
    let flags = ["-Wl,--no-as-needed", library.to_str().unwrap()];
    succeed(&mut preloaded(&*compile(FORK_HANDLERS, Link::Without, &flags), &[]));
    for link in [Link::Shared, Link::Archive] {
        succeed(&mut plain(&*compile(FORK_HANDLERS, link, &flags)));
    }
    let object = compile(FORK_HANDLERS, Link::Without, &["-DLIBRARY", "-c"]);
    succeed(&mut plain(&*compile(FORK_HANDLERS, Link::Static, &[object.to_str().unwrap()])));
}
