//! Whole programs under the JIT, beside LuaJIT: those that it was tuned to, and ten that it was not.

use super::interpreter::LUAJIT;
use super::jit::{CC, case};
use super::programs::{APPLICATIONS, JIT_TUNING, Program, UNTUNED};
use crate::suite::Scope::{Each, GeometricMean};
use crate::suite::{Comparison, Metric, Suite, Table};

pub fn suite(scale: f64) -> Suite {
    let tuned = [&APPLICATIONS[..], &JIT_TUNING].concat();
    let build_case = |program: &Program| {
        case(program.name.to_owned(), program.sized(scale), &["off", "native", "auto"])
    };
    let build_table = |title, programs: &[Program]| {
        let native = Comparison::new("native", &["luajit"]);
        Table::new(title, Metric::WALL, programs.iter().map(|program| program.name))
            .compare(native.target(GeometricMean, 2.0).target(Each, 1.0))
            .compare(Comparison::new("auto", &["luajit"]))
            .compare(Comparison::new("native", &["off"]))
    };
    Suite {
        name: "jit-applications",
        rounds: 5,
        versions: vec![LUAJIT, CC],
        cases: tuned.iter().chain(&UNTUNED).map(build_case).collect(),
        tables: vec![
            build_table("Eleven programs that the JIT was tuned to", &tuned),
            build_table("Ten programs that it was not tuned to", &UNTUNED),
        ],
    }
}
