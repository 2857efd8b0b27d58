//! WebAssembly modules, with fuel on wherever the engine has it. Each figure includes compilation.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::suite::Scope::GeometricMean;
use crate::suite::{Case, Comparison, Contender, Metric, Suite, Table, Version};
use crate::tools::{SCRATCH, Tools, clean_command};

/// Each module, and the rounds that take an interpreter about half a second.
const WORKLOADS: [(&str, f64); 7] = [
    ("coremark", 60.0),
    ("json", 200.0),
    ("deflate", 60.0),
    ("sha256", 200.0),
    ("regex", 60.0),
    ("chacha", 200.0),
    ("lz4", 100.0),
];

const WASMTIME_VERSION: &str = "51.0.0";
const FUEL: &str = "1000000000000";

pub fn suite(scale: f64) -> Suite {
    let build_case = |(name, round_count): (&'static str, f64)| {
        let rounds = (round_count * scale).ceil() as u32;
        let contenders = vec![
            run_crowny("crowny", "off", name, rounds),
            run_probe("wasmi", name, rounds),
            run_probe("silverfir", name, rounds),
            run_crowny("native", "native", name, rounds),
            run_wasmtime("winch", name, rounds).slow(),
            run_wasmtime("cranelift", name, rounds).slow(),
        ];
        Case { name: name.into(), contenders }
    };
    let table = Table::new("CoreMark and six libraries", Metric::WALL, WORKLOADS.map(|it| it.0))
        .compare(Comparison::new("crowny", &["wasmi"]).target(GeometricMean, 1.3))
        .compare(Comparison::new("crowny", &["silverfir"]).target(GeometricMean, 1.0))
        .compare(Comparison::new("native", &["winch"]).target(GeometricMean, 1.0))
        .compare(Comparison::new("native", &["cranelift"]));
    Suite {
        name: "wasm",
        rounds: 3,
        versions: vec![Version::Crate("wasmi"), Version::Crate("sf-nano-core")],
        cases: WORKLOADS.map(build_case).into(),
        tables: vec![table],
    }
}

fn build_module(tools: &Tools, name: &str) -> Result<PathBuf> {
    let mut cargo = Command::new("cargo");
    cargo.args([
        "run",
        "--quiet",
        "--manifest-path",
        "bench/modules/Cargo.toml",
        "--features",
        "tools",
    ]);
    tools.build("the modules", &mut cargo)?;
    Ok(format!("{SCRATCH}/modules/{name}.wasm").into())
}

fn run_crowny(
    name: &'static str,
    jit: &'static str,
    module: &'static str,
    rounds: u32,
) -> Contender {
    Contender::new(name, move |tools| {
        let mut crowny = clean_command(tools.product("crowny", "crowny")?);
        crowny.args(["run", "--jit", jit, "--fuel", FUEL, "--invoke", "run"]);
        crowny.arg(build_module(tools, module)?).arg(rounds.to_string());
        Ok(crowny)
    })
}

fn run_probe(engine: &'static str, module: &'static str, rounds: u32) -> Contender {
    Contender::new(engine, move |tools| {
        let mut probe = tools.probe("engines", engine, &[engine])?;
        probe.args(["checksum", &rounds.to_string()]).arg(build_module(tools, module)?);
        Ok(probe)
    })
}

/// Wasmtime takes long to build, so this uses the library in its Python package.
fn run_wasmtime(compiler: &'static str, module: &'static str, rounds: u32) -> Contender {
    Contender::new(compiler, move |tools| {
        let directory = format!("{SCRATCH}/wasmtime-{WASMTIME_VERSION}");
        if !Path::new(&directory).exists() {
            let mut pip = Command::new("pip");
            pip.args(["install", "--quiet", "--target", &directory]);
            tools.build("Wasmtime", pip.arg(format!("wasmtime=={WASMTIME_VERSION}")))?;
        }
        let mut python = clean_command("python3");
        python.env("PYTHONPATH", directory).args(["bench/programs/run_wasmtime.py", compiler]);
        python.arg(build_module(tools, module)?).args([&rounds.to_string(), FUEL]);
        Ok(python)
    })
}
