//! `LocalHeap<Large>` on one plain region, beside the `no_std` allocators.

use super::heap::{self, PAIR};
use crate::suite::{Case, Comparison, Contender, Metric, Scope, Suite, Table, Version};

pub const LIVE: Metric = Metric { key: "live", unit: "% live", higher_is_better: true };

/// A workload for the probe `bin`, which has a feature of its own name and is told its contender.
pub fn case(bin: &'static str, names: &[&'static str], workload: &'static str, scale: f64) -> Case {
    let contender = |&name: &&'static str| {
        Contender::new(name, move |tools| {
            let mut probe = heap::running(tools.probe("allocators", bin, &[bin])?, workload, scale);
            probe.arg(name);
            Ok(probe)
        })
    };
    Case { name: workload.to_owned(), contenders: names.iter().map(contender).collect() }
}

pub fn suite(scale: f64) -> Suite {
    let case = |workload| case("region", &["hakmem", "talc", "rlsf"], workload, scale);
    let versus = || Comparison::new("hakmem", &["talc", "rlsf"]);
    Suite {
        name: "region",
        rounds: 3,
        versions: vec![Version::Crate("talc"), Version::Crate("rlsf")],
        cases: ["mixed", "c7", "fill"].map(case).into(),
        tables: vec![
            Table::new("One owner, no lock", PAIR, ["mixed", "c7"])
                .compare(versus().target(Scope::Case("mixed"), 4.0)),
            Table::new("128 MiB at the first refusal", LIVE, ["fill"])
                .compare(versus())
                .bound("hakmem", 90.0),
        ],
    }
}
