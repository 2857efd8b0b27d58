//! Programs of 100 lines or more in the interpreter, beside Lua 5.4 and Luau.

use super::interpreter::LUA;
use super::programs::{APPLICATIONS, IDIOMS, Program};
use crate::suite::Scope::{Each, GeometricMean};
use crate::suite::{Case, Comparison, Metric, Suite, Table, Version};

pub fn suite(scale: f64) -> Suite {
    let build_case = |program: &Program| {
        let job = program.sized(scale);
        let contenders = vec![job.crowny("crowny", "off"), job.lua(), job.luau()];
        Case { name: job.name.to_owned(), contenders }
    };
    let [lua, luau] = ["lua", "luau"].map(|peer| move || Comparison::new("crowny", &[peer]));
    let names = APPLICATIONS.map(|program| program.name);
    Suite {
        name: "applications",
        rounds: 3,
        versions: vec![LUA, Version::Crate("luau0-src")],
        cases: APPLICATIONS.iter().chain(&IDIOMS).map(build_case).collect(),
        tables: vec![
            Table::new("Eight applications", Metric::WALL, names)
                .compare(lua().target(GeometricMean, 2.5).target(Each, 1.0))
                .compare(luau().target(GeometricMean, 1.0)),
            Table::new("Peak resident memory", Metric::PEAK_RSS, names)
                .compare(lua().target(Each, 1.0))
                .compare(luau()),
            Table::new("Five idioms", Metric::WALL, IDIOMS.map(|program| program.name))
                .compare(lua().target(Each, 2.0))
                .compare(luau()),
        ],
    }
}
