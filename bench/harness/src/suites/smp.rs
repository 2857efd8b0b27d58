//! Per-CPU caches over a spin lock, beside a locked talc, with threads standing in for CPUs.

use super::heap::PAIR;
use super::region::{self, LIVE};
use crate::suite::{Comparison, Scope, Suite, Table, Version};

const CASES: [&str; 2] = ["apart", "handoff"];
const FILLS: [&str; 3] = ["fill-128k", "fill-2m", "fill-128m"];

pub fn suite(scale: f64) -> Suite {
    Suite {
        name: "smp",
        rounds: 3,
        versions: vec![Version::Crate("talc")],
        cases: (CASES.into_iter().chain(FILLS))
            .map(|workload| region::case("smp", &["hakmem", "talc"], workload, scale))
            .collect(),
        tables: vec![
            Table::new("Two CPUs", PAIR, CASES)
                .compare(Comparison::new("hakmem", &["talc"]).target(Scope::Each, 4.0)),
            Table::new("At the first refusal", LIVE, FILLS)
                .compare(Comparison::new("hakmem", &["talc"]).target(Scope::Each, 0.9)),
        ],
    }
}
