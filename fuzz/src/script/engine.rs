//! The engines, set so that short scripts spend their time in generated code.

use hakmem_core::jit::{Jit, Report, Status};
use hakmem_std::jit::Engine as Kind;

use crate::tally;
use crowny_generator::Choices;

/// A C compiler takes a hundred times as long as the rest of a run, so few scripts meet it;
/// and fewer under libFuzzer, which sees no coverage there.
const CC_ODDS: usize = if cfg!(fuzzing) { 240 } else { 24 };

/// Failures that come of a small `native_stack` and of a busy machine.
const EXCUSES: [&str; 2] = ["its frame is too large", "it has not finished"];

#[derive(Clone, Copy, Debug)]
pub struct Engine {
    kind: Kind,
    hot_at: u64,
    /// Hot spots are found by sampling, as users have it, and not by exact counts.
    samples: bool,
    native_stack: usize,
    /// A small one has most loops and functions cut into pieces.
    region_size: usize,
}

impl Engine {
    pub const INTERPRETER: Self =
        Self { kind: Kind::Off, hot_at: 0, samples: false, native_stack: 0, region_size: 0 };

    pub fn native(choices: &mut Choices) -> Self {
        Self {
            kind: Kind::Native,
            hot_at: choices.pick(&[1, 1, 1, 2, 5, 30]),
            samples: choices.one_in(10),
            native_stack: choices.pick(&[64 << 10, 4096, 600]),
            region_size: choices.pick(&[1024, 1024, 1024, 60, 20, 7]),
        }
    }

    /// The native back end and, for some scripts, `cc` alone or behind it.
    pub fn compiling(choices: &mut Choices) -> Vec<Self> {
        let native = Self::native(choices);
        let (kind, hot_at) =
            (choices.pick(&[Kind::Cc, Kind::Cc, Kind::Auto]), choices.pick(&[2, 3, 6]));
        let cc = Self { kind, hot_at, samples: false, native_stack: 64 << 10, ..native };
        if choices.one_in(CC_ODDS) { vec![native, cc] } else { vec![native] }
    }

    pub fn compiles(self) -> bool {
        self.kind != Kind::Off
    }

    pub fn jit(self) -> Jit {
        let jit = Jit::from(self.kind).foreground().without_self_test();
        let jit = if self.samples { jit } else { jit.eager() };
        let regions = if self.kind == Kind::Native { 64 } else { 3 };
        let jit = jit.hot_at(self.hot_at).region_size(self.region_size);
        jit.native_stack(self.native_stack).max_regions(regions)
    }

    /// Counts what became of a run's regions. Gives a region that should have been adopted.
    pub fn tally(reports: Vec<Report>) -> Option<Report> {
        for (index, report) in reports.iter().enumerate() {
            let Some(backend) = report.backend else {
                let why = if let Status::Declined(why) = report.status { why } else { "too cool" };
                tally::count("regions not compiled", why, 1);
                continue;
            };
            let adopted =
                |it: &Report| it.status == Status::Adopted && it.backend == report.backend;
            let is_first = adopted(report) && !reports[..index].iter().any(adopted);
            tally::count(backend, "scripts that ran its code", is_first.into());
            tally::count(backend, "entries into its code", report.entries);
            tally::count(backend, "regions", 1);
            tally::count(backend, "regions adopted", adopted(report).into());
        }
        reports.into_iter().find(|report| match &report.status {
            Status::Failed(failure) => {
                let excuse =
                    EXCUSES.into_iter().find(|excuse| failure.to_string().contains(excuse));
                excuse.inspect(|excuse| tally::count("regions not compiled", excuse, 1)).is_none()
            }
            status => matches!(status, Status::Bailed(_)),
        })
    }
}
