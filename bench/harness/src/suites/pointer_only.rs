//! The pointer-only interface, linked in directly, under each of its two classifiers.

use super::heap::{self, Interface, PAIR};
use crate::suite::{Case, Comparison, Contender, Suite, Table};

const CASES: [&str; 8] = ["mixed", "c7", "small", "burst", "mixed-128k", "batch", "tree", "middle"];

pub fn suite(scale: f64) -> Suite {
    let case = |workload: &'static str| {
        let classifier = |name, setting: &'static str| {
            Contender::new(name, move |tools| {
                let mut probe = heap::lean_hakmem(tools, Interface::PointerOnly, workload, scale)?;
                probe.env("HAKMEM_FREE_TINY_DIRECT", setting);
                Ok(probe)
            })
        };
        let mimalloc = heap::allocator("mimalloc", workload, scale);
        let contenders = vec![classifier("page-table", "0"), classifier("header", "1"), mimalloc];
        Case { name: workload.to_owned(), contenders }
    };
    Suite {
        name: "pointer-only",
        rounds: 5,
        versions: heap::versions(),
        cases: CASES.map(case).into(),
        tables: vec![
            Table::new("Frees without a size", PAIR, CASES)
                .compare(Comparison::new("page-table", &["mimalloc"]))
                .compare(Comparison::new("header", &["mimalloc"])),
        ],
    }
}
