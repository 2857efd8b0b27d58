//! Crowny with the JIT off and fuel on, beside other interpreters.

use super::programs::{EXAMPLES, Job, PROGRAMS, SIZES};
use crate::suite::Scope::{Each, GeometricMean};
use crate::suite::{Case, Comparison, Metric, Suite, Table, Version};

pub const LUA: Version = Version::Command(&["lua5.4", "-v"]);
pub const LUAJIT: Version = Version::Command(&["luajit", "-v"]);

pub fn suite(scale: f64) -> Suite {
    let mut cases = Vec::new();
    for (size, work) in SIZES {
        let sized = PROGRAMS.iter().map(|program| program.sized(work * scale));
        cases.extend(sized.map(|job| case(format!("{size}/{}", job.name), job)));
    }
    let programs: Vec<_> = cases.iter().map(|case| case.name.clone()).collect();
    cases.extend(EXAMPLES.map(|job| case(job.name.to_owned(), job)));

    let lua = || Comparison::new("crowny", &["lua"]);
    let fastest = || Comparison::new("crowny", &["lua", "luajit-joff", "wasmi", "rhai"]);
    Suite {
        name: "interpreter",
        rounds: 3,
        versions: vec![
            LUA,
            LUAJIT,
            Version::Crate("wasmi"),
            Version::Crate("rhai"),
            Version::Command(&["clang", "--version"]),
        ],
        cases,
        tables: vec![
            Table::new("Twelve programs at two sizes", Metric::WALL, &programs)
                .compare(
                    lua().target(GeometricMean, 2.5).target(Each, 1.0).chart("interpreter-lua"),
                )
                .compare(fastest().target(GeometricMean, 1.3).chart("interpreter")),
            Table::new("The two example scripts", Metric::WALL, EXAMPLES.map(|job| job.name))
                .compare(lua().target(Each, 2.0))
                .compare(fastest()),
            Table::new("Peak resident memory", Metric::PEAK_RSS, &programs)
                .compare(lua().target(Each, 1.0)),
        ],
    }
}

fn case(name: String, job: Job) -> Case {
    let mut contenders =
        vec![job.crowny("crowny", "off"), job.lua(), job.luajit("luajit-joff", "-joff")];
    contenders.extend(job.numeric.then(|| job.wasmi()));
    // Rhai would take a minute over `kernels`, a tenth of what the whole run may take.
    contenders.extend((job.name != "kernels").then(|| job.rhai()));
    Case { name, contenders }
}
