//! `cargo xtask budget`: holds the lane's instruction counts to a committed budget.
//!
//! Callgrind's counts repeat whatever else the machine is doing, so unlike a time they can fail CI.

use std::collections::BTreeMap;
use std::fs;
use std::process::Command;

use anyhow::{Context, Result, ensure};

use crate::suites::heap::{self, Interface};
use crate::tools::{SCRATCH, Tools, clean_command};
use crate::{process, table};

const BUDGET: &str = "bench/budget.toml";
const PREAMBLE: &str = "# Instructions for one free and one allocation, the workload's own loop included.\n\
                        # `cargo xtask budget` checks them, and `cargo xtask budget --update` rewrites them.\n\n";

/// Room for another compiler release to choose a few other instructions.
const TOLERANCE: f64 = 1.05;

/// Architecture, then path, then instructions.
type Budgets = BTreeMap<String, BTreeMap<String, f64>>;

/// A way through the heap: its name, interface, workload, and the gate's setting that selects it.
type Path = (&'static str, Interface, &'static str, Option<(&'static str, &'static str)>);

const PATHS: [Path; 8] = [
    ("burst", Interface::Sized, "burst", None),
    ("mixed-lifo", Interface::Sized, "mixed", Some(("HAKMEM_TINY_UNIFIED_LIFO", "1"))),
    ("mixed-fifo", Interface::Sized, "mixed", Some(("HAKMEM_TINY_UNIFIED_LIFO", "0"))),
    ("mixed-page-table", Interface::PointerOnly, "mixed", Some(("HAKMEM_FREE_TINY_DIRECT", "0"))),
    ("mixed-header", Interface::PointerOnly, "mixed", Some(("HAKMEM_FREE_TINY_DIRECT", "1"))),
    ("middle", Interface::Sized, "middle", None),
    ("batch", Interface::Sized, "batch", None),
    ("tree", Interface::Sized, "tree", None),
];

/// Check the lane's instruction counts against bench/budget.toml. Needs valgrind.
#[derive(clap::Args)]
pub struct Options {
    /// Make the present counts the budget
    #[arg(long)]
    update: bool,
}

pub fn run(tools: &Tools, options: &Options) -> Result<()> {
    let mut budgets: Budgets = toml::from_str(&fs::read_to_string(BUDGET)?).context(BUDGET)?;
    let budget = budgets.entry(std::env::consts::ARCH.to_owned()).or_default();
    let mut grid = vec![["instructions a pair", "budget", "now", ""].map(str::to_owned).to_vec()];
    let mut counts = BTreeMap::new();
    let mut over = Vec::new();
    for path @ (name, ..) in PATHS {
        let count = (instructions_a_pair(tools, path)? * 10.0).round() / 10.0;
        let allowed = budget.get(name).copied().unwrap_or(0.0);
        let verdict = if count > allowed * TOLERANCE {
            over.push(name);
            "OVER"
        } else if count * TOLERANCE < allowed {
            "well under: lower the budget"
        } else {
            "ok"
        };
        grid.push(vec![
            name.into(),
            format!("{allowed:.1}"),
            format!("{count:.1}"),
            verdict.into(),
        ]);
        counts.insert(name.to_owned(), count);
    }
    print!("{}", table::align(&grid));
    if options.update {
        *budget = counts;
        return Ok(fs::write(BUDGET, PREAMBLE.to_owned() + &toml::to_string(&budgets)?)?);
    }
    ensure!(over.is_empty(), "over budget: {}; if that is meant, use --update", over.join(", "));
    Ok(())
}

/// The difference between a short run and a longer one, in which start-up and warm-up cancel out.
fn instructions_a_pair(tools: &Tools, (_, interface, workload, gate): Path) -> Result<f64> {
    let count = |scale| callgrind(heap::lean_hakmem(tools, interface, workload, scale)?.envs(gate));
    let (short, long) = (count(0.04)?, count(0.12)?);
    Ok((long.instructions - short.instructions) / (long.operations - short.operations))
}

struct Count {
    instructions: f64,
    operations: f64,
}

fn callgrind(probe: &Command) -> Result<Count> {
    let profile = format!("{SCRATCH}/callgrind.out");
    let mut valgrind = clean_command("valgrind");
    valgrind.args(["--quiet", "--tool=callgrind", &format!("--callgrind-out-file={profile}")]);
    valgrind.arg(probe.get_program()).args(probe.get_args());
    valgrind.envs(probe.get_envs().filter_map(|(name, value)| Some((name, value?))));
    let operations = process::run(&mut valgrind)?.figure("operations")?;
    let profile = fs::read_to_string(profile)?;
    let total = profile.lines().find_map(|line| line.strip_prefix("totals: "));
    Ok(Count { instructions: total.context("callgrind wrote no total")?.parse()?, operations })
}
