//! `Hakmem` as the `#[global_allocator]`, beside the best hosted allocators.

use std::process::Command;

use anyhow::Result;

use crate::suite::Scope::{self, Each, GeometricMean};
use crate::suite::{Case, Comparison, Contender, Metric, Suite, Table, Version};
use crate::tools::Tools;

pub const SYNTHETIC: [&str; 14] = [
    "mixed",
    "c7",
    "small",
    "burst",
    "mixed-128k",
    "batch",
    "tree",
    "middle",
    "large",
    "vec-growth",
    "string-growth",
    "apart",
    "handoff",
    "thread-churn",
];
pub const OTHERS: [&str; 5] = ["buffers", "frames", "write-once", "scatter", "hash-map"];
const LIBRARIES: [&str; 4] = ["json", "btree", "syn", "regex"];

pub const PEERS: [&str; 5] = ["mimalloc", "snmalloc", "tcmalloc", "jemalloc", "glibc"];

pub const PAIR: Metric = Metric::cost("ns", "ns a pair");
pub const LOCKS: Metric = Metric::cost("locks", "locks in 1000");

pub fn suite(scale: f64) -> Suite {
    let all = || SYNTHETIC.into_iter().chain(OTHERS).chain(LIBRARIES);
    let speed = || Comparison::new("hakmem", &PEERS);
    let synthetic = speed()
        .target(Scope::Case("c7"), 2.0)
        .target(Scope::Case("mixed"), 1.6)
        .target(Scope::Case("burst"), 1.6)
        .target(GeometricMean, 1.5)
        .target(Each, 1.0);
    Suite {
        name: "heap",
        rounds: 5,
        versions: versions(),
        cases: all().map(|workload| case(workload, scale)).collect(),
        tables: vec![
            Table::new("Synthetic workloads", Metric::cost("ns", "ns a step"), SYNTHETIC)
                .compare(synthetic.chart("heap")),
            Table::new("Other patterns", Metric::cost("ns", "ns a step"), OTHERS).compare(speed()),
            Table::new("Library workloads", Metric::WALL, LIBRARIES)
                .compare(speed().target(Each, 1.0).chart("heap-libraries")),
            Table::new("Peak resident memory", Metric::PEAK_RSS, all())
                .compare(Comparison::new("hakmem", &["mimalloc"]).target(Each, 1.0)),
            Table::new("Lock acquisitions in a thousand steps", LOCKS, SYNTHETIC),
        ],
    }
}

pub fn versions() -> Vec<Version> {
    let crates =
        ["mimalloc", "snmalloc-rs", "libtcmalloc-sys", "tikv-jemalloc-sys"].map(Version::Crate);
    crates.into_iter().chain([Version::Command(&["getconf", "GNU_LIBC_VERSION"])]).collect()
}

/// A workload on Hakmem and on every peer.
pub fn case(workload: &'static str, scale: f64) -> Case {
    let names = ["hakmem"].into_iter().chain(PEERS);
    let contenders = names.map(|name| allocator(name, workload, scale)).collect();
    Case { name: workload.to_owned(), contenders }
}

pub fn allocator(name: &'static str, workload: &'static str, scale: f64) -> Contender {
    Contender::new(name, move |tools| {
        let probe = match name {
            "hakmem" => tools.probe("allocators", name, &["libraries"]),
            "glibc" => plain_malloc(tools),
            _ => tools.probe("allocators", name, &["libraries", name]),
        };
        let mut probe = running(probe?, workload, scale);
        probe.envs(get_best_settings(name));
        Ok(probe)
    })
}

/// TCMalloc has its per-CPU caches only if glibc leaves restartable sequences to it.
pub fn get_best_settings(allocator: &str) -> Option<(&'static str, &'static str)> {
    (allocator == "tcmalloc").then_some(("GLIBC_TUNABLES", "glibc.pthread.rseq=0"))
}

/// The probe that calls `malloc` and `free`, whichever library provides them.
pub fn plain_malloc(tools: &Tools) -> Result<Command> {
    tools.probe("allocators", "system", &["libraries"])
}

#[derive(Clone, Copy)]
pub enum Interface {
    Sized,
    PointerOnly,
}

/// Hakmem's probe without the library workloads, which builds in seconds and compiles no peer.
pub fn lean_hakmem(
    tools: &Tools,
    interface: Interface,
    workload: &str,
    scale: f64,
) -> Result<Command> {
    let binary = match interface {
        Interface::Sized => "hakmem",
        Interface::PointerOnly => "pointer-only",
    };
    Ok(running(tools.probe("allocators", binary, &[])?, workload, scale))
}

/// Tells a probe which workload to run.
pub fn running(mut probe: Command, workload: &str, scale: f64) -> Command {
    match workload {
        "c7" => probe.arg("mixed").env("HAKMEM_BENCH_C7_ONLY", "1"),
        _ => probe.arg(workload),
    };
    probe.arg(scale.to_string());
    probe
}
