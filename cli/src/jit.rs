//! `--jit` and `--jit-report`.

use std::io::{self, Write};

use hakmem_core::jit::{Jit, Report};
use hakmem_std::jit::Engine;

#[derive(clap::Args)]
#[group(id = "jit-options")]
pub struct Options {
    /// The engine: off, cc, native or auto [default: CROWNY_JIT, or off]
    #[arg(long, value_name = "ENGINE")]
    jit: Option<Engine>,
    /// Say on stderr what became of each hot region
    #[arg(long)]
    jit_report: bool,
    /// Compile every hot region, however short its run, and wait for its code
    #[arg(long)]
    jit_wait: bool,
}

impl Options {
    fn engine(&self) -> Engine {
        self.jit.unwrap_or_else(Engine::from_env)
    }

    pub fn jit(&self) -> Jit {
        let jit = self.engine().jit();
        if self.jit_wait { jit.foreground() } else { jit }
    }

    pub fn report(&self, regions: &[Report]) {
        if !self.jit_report {
            return;
        }
        let mut lines: Vec<_> = regions.iter().map(Report::to_string).collect();
        if lines.is_empty() {
            let is_off = self.engine() == Engine::Off;
            lines.push(if is_off { "off; --jit turns it on" } else { "nothing became hot" }.into());
        }
        // There is nowhere to report a failure to write to stderr.
        let _ = lines.iter().try_for_each(|line| writeln!(io::stderr(), "jit: {line}"));
    }
}
