//! Crowny's engines beside each other, LuaJIT and C.

use super::interpreter::LUAJIT;
use super::programs::{EXAMPLES, Job, PROGRAMS, SIZES};
use crate::suite::Scope::{Each, GeometricMean};
use crate::suite::{Case, Comparison, Metric, Suite, Table, Version};

pub const CC: Version = Version::Command(&["cc", "--version"]);

const JITS: [&str; 3] = ["cc", "native", "auto"];

pub fn suite(scale: f64) -> Suite {
    let lasting = |label: &str, seconds: f64, engines: &[&'static str]| -> Vec<Case> {
        let jobs = PROGRAMS.iter().filter_map(|program| program.lasting(seconds * scale));
        jobs.map(|job| case(format!("{label}/{}", job.name), job, engines)).collect()
    };
    let every_engine = ["off", "cc", "native", "auto"];
    let second = lasting("1s", 1.0, &JITS);
    let tenth = lasting("100ms", 0.1, &every_engine);
    let hundredth = lasting("10ms", 0.01, &every_engine);
    let examples = EXAMPLES.map(|job| case(job.name.to_owned(), job, &every_engine));
    let mut others = Vec::new();
    for (size, work) in SIZES {
        let jobs = PROGRAMS.iter().map(|program| program.sized(work * scale));
        let jobs = jobs.filter(|job| !job.numeric);
        others.extend(jobs.map(|job| case(format!("{size}/{}", job.name), job, &every_engine)));
    }

    let table = |title: &str, cases: &[Case]| {
        Table::new(title, Metric::WALL, cases.iter().map(|case| &case.name))
    };
    let auto_picks_well = || Comparison::new("auto", &["cc", "native"]).target(Each, 1.0 / 1.1);
    let no_slower = |jit| Comparison::new(jit, &["off"]).target(Each, 1.0 / 1.05);
    let tables = vec![
        table("Numeric programs of about a second", &second)
            .compare(Comparison::new("cc", &["luajit"]).target(GeometricMean, 2.0).chart("jit"))
            .compare(Comparison::new("native", &["luajit"]).chart("jit-native"))
            .compare(auto_picks_well()),
        table("Numeric programs of about 100 ms", &tenth)
            .compare(no_slower("cc"))
            .compare(no_slower("native").target(GeometricMean, 4.0))
            .compare(auto_picks_well()),
        table("Numeric programs of about 10 ms", &hundredth)
            .compare(no_slower("cc"))
            .compare(no_slower("native"))
            .compare(auto_picks_well()),
        table("The two example scripts", &examples)
            .compare(no_slower("cc"))
            .compare(Comparison::new("auto", &["luajit"])),
        JITS.map(no_slower)
            .into_iter()
            .fold(table("Strings, maps, trees and bytes", &others), Table::compare)
            .compare(Comparison::new("auto", &["luajit"])),
    ];
    Suite {
        name: "jit",
        rounds: 3,
        versions: vec![LUAJIT, CC],
        cases: [second, tenth, hundredth, examples.into(), others].into_iter().flatten().collect(),
        tables,
    }
}

pub fn case(name: String, job: Job, engines: &[&'static str]) -> Case {
    let mut contenders: Vec<_> = engines.iter().map(|engine| job.crowny(engine, engine)).collect();
    contenders.push(job.luajit("luajit", "-jon"));
    contenders.extend(job.numeric.then(|| job.c()));
    Case { name, contenders }
}
