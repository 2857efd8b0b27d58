//! The resident memory of libhakmem, beside the two allocators that hold least.

use super::heap::{self, OTHERS, SYNTHETIC};
use super::preload;
use crate::suite::Scope::Each;
use crate::suite::{Comparison, Metric, Suite, Table, Version};

const PEERS: [&str; 2] = ["glibc", "jemalloc"];
const PATTERNS: [&str; 7] =
    ["pool", "busy-pool", "handover", "small-spikes", "large-spikes", "sparse", "growing"];
const SETTLED_RSS: Metric = Metric::cost("settled", "MiB");

pub fn suite(scale: f64) -> Suite {
    let workloads = || PATTERNS.into_iter().chain(SYNTHETIC).chain(OTHERS);
    let build_case = |workload| {
        preload::build_case(workload, &PEERS, move |tools| {
            let mut probe = heap::running(heap::plain_malloc(tools)?, workload, scale);
            probe.arg("settle");
            Ok(probe)
        })
    };
    let build_table = |title, metric| {
        let comparison = Comparison::new("hakmem", &PEERS).allow(1.25, 8.0).target(Each, 1.0);
        Table::new(title, metric, workloads()).compare(comparison)
    };
    Suite {
        name: "footprint",
        rounds: 1,
        versions: vec![
            Version::Command(&["dpkg-query", "--show", "libjemalloc2"]),
            Version::Command(&["getconf", "GNU_LIBC_VERSION"]),
        ],
        cases: workloads().map(build_case).collect(),
        tables: vec![
            build_table("Peak resident memory", Metric::PEAK_RSS),
            build_table("Resident memory three seconds later", SETTLED_RSS),
        ],
    }
}
