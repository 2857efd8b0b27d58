//! The same work shared among more and more threads, far more than there are cores.

use super::heap::{self, LOCKS, PAIR, PEERS};
use crate::suite::{Comparison, Suite, Table};

const CASES: [&str; 6] = ["apart:2", "apart:8", "apart:64", "handoff:2", "handoff:8", "handoff:64"];

pub fn suite(scale: f64) -> Suite {
    Suite {
        name: "threads",
        rounds: 5,
        versions: heap::versions(),
        cases: CASES.map(|workload| heap::case(workload, scale)).into(),
        tables: vec![
            Table::new("Time at 2, 8 and 64 threads", PAIR, CASES)
                .compare(Comparison::new("hakmem", &PEERS).chart("threads")),
            Table::new("Lock acquisitions in a thousand pairs", LOCKS, CASES),
        ],
    }
}
