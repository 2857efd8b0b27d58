//! The code that each back end makes, beside C, and apart from it the time taken to make it.

use super::jit::CC;
use super::programs::{EXAMPLES, Job, PROGRAMS, REGION};
use crate::suite::Scope::Each;
use crate::suite::{Case, Comparison, Metric, Suite, Table};

const BACKENDS: [&str; 2] = ["cc", "native"];
const COMPILE: Metric = Metric::cost("compile", "µs");
const REGIONS: [(&str, &str); 2] = [("first-region", "run"), ("later-region", "recompile")];

pub fn suite(scale: f64) -> Suite {
    let numeric = PROGRAMS.iter().filter_map(|program| program.lasting(0.5 * scale));
    let names = |jobs: &[Job]| jobs.iter().map(|job| job.name).collect::<Vec<_>>();
    let numeric: Vec<_> = numeric.collect();
    let programs = [&numeric[..], &EXAMPLES].concat();

    let program = |job: &Job| {
        let mut contenders = Vec::from(BACKENDS.map(|backend| job.steady(backend, "run")));
        contenders.push(job.c());
        Case { name: job.name.to_owned(), contenders }
    };
    let region = |(name, task): (&str, _)| Case {
        name: name.to_owned(),
        contenders: BACKENDS.map(|backend| REGION.steady(backend, task)).into(),
    };
    let versus_c = |backend| Comparison::new(backend, &["c"]);
    Suite {
        name: "steady",
        rounds: 3,
        versions: vec![CC],
        cases: programs.iter().map(program).chain(REGIONS.map(region)).collect(),
        tables: vec![
            Table::new("Steady state", Metric::WALL, names(&numeric))
                .compare(versus_c("cc").target(Each, 1.0 / 1.2).chart("steady"))
                .compare(versus_c("native")),
            Table::new("Steady state of the example scripts", Metric::WALL, names(&EXAMPLES))
                .compare(versus_c("cc").target(Each, 1.0 / 1.5))
                .compare(versus_c("native")),
            Table::new("Compile time of each program", COMPILE, names(&programs)),
            Table::new("Compile time of 100 instructions", COMPILE, REGIONS.map(|(name, _)| name))
                .bound("native", 100.0),
        ],
    }
}
