//! The programs under `bench/scripts`, their sizes, and how each engine runs them.

use std::path::{Path, PathBuf};
use std::process::Command;

use anyhow::Result;

use crate::suite::Contender;
use crate::tools::{Tools, clean_command};

/// A fuel budget that is counted, and that no program exhausts.
const AMPLE_FUEL: &str = "1000000000000000";

#[derive(Clone, Copy)]
pub struct Program {
    pub name: &'static str,
    growth: Growth,
    /// A size that takes Lua 5.4 about a quarter of a second, or LuaJIT if it has no other version.
    large: u32,
    /// A size that takes LuaJIT about a second. Only the numeric programs have one, and a C twin.
    second: Option<u32>,
}

/// How a program's work grows with its size.
#[derive(Clone, Copy)]
enum Growth {
    Linear,
    Cubic,
    /// By this factor for each step in size.
    Exponential(f64),
}

const fn program(name: &'static str, growth: Growth, large: u32, second: Option<u32>) -> Program {
    Program { name, growth, large, second }
}

pub const PROGRAMS: [Program; 12] = [
    program("loops", Growth::Linear, 100_000, Some(1_600_000)),
    program("fib", Growth::Exponential(1.618), 33, Some(40)),
    program("sieve", Growth::Linear, 300_000, Some(2_500_000)),
    program("fannkuch", Growth::Exponential(10.0), 9, Some(10)),
    program("nbody", Growth::Linear, 100_000, Some(6_000_000)),
    program("matmul", Growth::Cubic, 240, Some(1100)),
    program("sort", Growth::Linear, 400_000, Some(3_500_000)),
    program("trees", Growth::Exponential(2.0), 16, None),
    program("strings", Growth::Linear, 100_000, None),
    program("words", Growth::Linear, 5000, None),
    program("intmap", Growth::Linear, 150_000, None),
    program("packets", Growth::Linear, 8000, None),
];

/// Programs of 100 lines or more, which have only Crowny and Lua versions.
pub const APPLICATIONS: [Program; 8] = [
    program("json", Growth::Linear, 12_000, None),
    program("rules", Growth::Linear, 80_000, None),
    program("logs", Growth::Linear, 60_000, None),
    program("scheduler", Growth::Linear, 40_000, None),
    program("filters", Growth::Linear, 700, None),
    program("hashes", Growth::Linear, 600, None),
    program("routes", Growth::Linear, 400, None),
    program("machine", Growth::Linear, 60_000, None),
];

/// The programs that the JIT was tuned to, besides the applications.
pub const JIT_TUNING: [Program; 3] = [
    program("automaton", Growth::Linear, 1500, None),
    program("fft", Growth::Linear, 3000, None),
    program("alerts", Growth::Linear, 1_500_000, None),
];

/// Written after the JIT was tuned, and never profiled. Tuning to one moves it to [`JIT_TUNING`].
pub const UNTUNED: [Program; 10] = [
    program("raytracer", Growth::Linear, 1500, None),
    program("lzw", Growth::Linear, 500, None),
    program("sudoku", Growth::Linear, 2000, None),
    program("spelling", Growth::Linear, 1500, None),
    program("exchange", Growth::Linear, 600_000, None),
    program("ranking", Growth::Linear, 100_000, None),
    program("template", Growth::Linear, 150_000, None),
    program("edges", Growth::Linear, 250, None),
    program("broker", Growth::Linear, 500_000, None),
    program("clusters", Growth::Linear, 40, None),
];

/// Short loops over strings, maps and small structs.
pub const IDIOMS: [Program; 5] = [
    program("char_slice", Growth::Linear, 1_000_000, None),
    program("constant_key", Growth::Linear, 10_000_000, None),
    program("multiple_results", Growth::Linear, 6_000_000, None),
    program("string_dispatch", Growth::Linear, 8_000_000, None),
    program("vector_temporary", Growth::Linear, 1_500_000, None),
];

/// The two example scripts, which have one size.
pub const EXAMPLES: [Job; 2] = [
    Job { name: "kernels", size: None, numeric: true },
    Job { name: "interest", size: None, numeric: true },
];

/// One loop of about a hundred instructions, run just long enough to be compiled.
pub const REGION: Job = Job { name: "region", size: Some(20_000), numeric: false };

/// The two sizes of every program, as shares of the large one's work.
pub const SIZES: [(&str, f64); 2] = [("small", 0.1), ("large", 1.0)];

impl Program {
    /// The job that does `work` times the work of the large size.
    pub fn sized(&self, work: f64) -> Job {
        self.job(self.large, work)
    }

    /// The job that takes LuaJIT about so many seconds, if the program is numeric.
    pub fn lasting(&self, seconds: f64) -> Option<Job> {
        Some(self.job(self.second?, seconds))
    }

    fn job(&self, base: u32, work: f64) -> Job {
        let base = f64::from(base);
        let size = match self.growth {
            Growth::Linear => base * work,
            Growth::Cubic => base * work.cbrt(),
            Growth::Exponential(factor) => base + work.log(factor),
        };
        // No program is meant for a size below 6.
        let size = Some(size.round().max(6.0) as u64);
        Job { name: self.name, size, numeric: self.second.is_some() }
    }
}

/// A program at one size.
#[derive(Clone, Copy)]
pub struct Job {
    pub name: &'static str,
    size: Option<u64>,
    pub numeric: bool,
}

impl Job {
    fn size(self) -> String {
        self.size.unwrap_or(0).to_string()
    }

    fn source(self, language: &str, extension: &str) -> String {
        format!("bench/scripts/{language}/{}.{extension}", self.name)
    }

    /// The program's version for a `dialect` of Lua, or else that for Lua 5.4.
    fn find_dialect_source(self, dialect: &str) -> String {
        let path = self.source(dialect, "lua");
        if Path::new(&path).exists() { path } else { self.source("lua", "lua") }
    }

    fn crowny_source(self) -> String {
        match self.size {
            Some(_) => self.source("crowny", "cy"),
            None => format!("examples/scripts/{}.cy", self.name),
        }
    }

    /// The `crowny` command on this engine.
    pub fn crowny(self, name: &'static str, jit: &'static str) -> Contender {
        Contender::new(name, move |tools| {
            let mut crowny = build_crowny_command(tools, jit)?;
            crowny.args([self.crowny_source(), self.size()]);
            Ok(crowny)
        })
    }

    /// Crowny embedded with this back end, reporting its run time and compile time apart.
    pub fn steady(self, backend: &'static str, task: &'static str) -> Contender {
        Contender::new(backend, move |tools| {
            let mut probe = tools.probe("engines", "steady", &["crowny"])?;
            probe.env("CROWNY_JIT", backend).args([task, &self.size(), &self.crowny_source()]);
            Ok(probe)
        })
    }

    pub fn lua(self) -> Contender {
        Contender::new("lua", move |_| {
            let mut lua = clean_command("lua5.4");
            lua.args([self.source("lua", "lua"), self.size()]);
            Ok(lua)
        })
    }

    /// LuaJIT has no `//`, so the programs that divide have a version for it.
    pub fn luajit(self, name: &'static str, flag: &'static str) -> Contender {
        Contender::new(name, move |_| {
            let mut luajit = clean_command("luajit");
            luajit.args([flag, &self.find_dialect_source("luajit"), &self.size()]);
            Ok(luajit)
        })
    }

    /// Luau has no bitwise operators, so a program that uses them has a version for it.
    pub fn luau(self) -> Contender {
        Contender::new("luau", move |tools| {
            let mut luau = tools.probe("engines", "luau", &["luau"])?;
            luau.args(["run", &self.size(), &self.find_dialect_source("luau")]);
            Ok(luau)
        })
    }

    pub fn rhai(self) -> Contender {
        let prepare = move |tools: &Tools| {
            let mut rhai = tools.probe("engines", "rhai", &["rhai"])?;
            rhai.args(["run", &self.size(), &self.source("rhai", "rhai")]);
            Ok(rhai)
        };
        Contender::new("rhai", prepare).slow()
    }

    pub fn wasmi(self) -> Contender {
        Contender::new("wasmi", move |tools| {
            let mut wasmi = tools.probe("engines", "wasmi", &["wasmi"])?;
            wasmi.args(["run", &self.size()]).arg(wasm(tools, self.name)?);
            Ok(wasmi)
        })
    }

    pub fn c(self) -> Contender {
        Contender::new("c", move |tools| {
            let mut cc = Command::new("cc");
            cc.args(["-O2", "-ffp-contract=off", "-fno-math-errno", &self.source("c", "c")]);
            let mut program = clean_command(tools.compile(self.name, &mut cc)?);
            program.arg(self.size());
            Ok(program)
        })
    }
}

/// `crowny run` on this engine, with fuel on.
pub fn build_crowny_command(tools: &Tools, jit: &str) -> Result<Command> {
    let mut crowny = clean_command(tools.product("crowny", "crowny")?);
    crowny.env("CROWNY_JIT", jit).args(["run", "--fuel", AMPLE_FUEL]);
    Ok(crowny)
}

/// Compiles one of the C programs to WebAssembly.
pub fn wasm(tools: &Tools, program: &str) -> Result<PathBuf> {
    let mut clang = Command::new("clang");
    clang.args(["--target=wasm32", "-O2", "-mbulk-memory", "-mnontrapping-fptoint", "-nostdlib"]);
    clang.args(["-ffreestanding", "-Wl,--no-entry,--export=run"]);
    tools.compile(&format!("{program}.wasm"), clang.arg(format!("bench/scripts/c/{program}.c")))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ten_times_the_work_follows_each_program_s_growth() {
        let size = |name| PROGRAMS.iter().find(|p| p.name == name).unwrap().sized(10.0).size();
        assert_eq!(["sort", "matmul", "fib", "fannkuch"].map(size), ["4000000", "517", "38", "10"]);
    }
}
