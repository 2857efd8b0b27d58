//! Takes every measurement. Under `-icount` they repeat exactly.

use std::collections::BTreeMap;

use anyhow::{Context, Result};
use xshell::Shell;

use super::flash::{self, Footprint};
use super::qemu::{Image, lines};

/// Each heap's name among the programs, and in the tables. The peers come last.
pub const HEAPS: [(&str, &str); 6] = [
    ("small", "`Small`"),
    ("small-fixed", "`Small<Tlsf, Fixed>`"),
    ("first-fit", "`Small<FirstFit, Fixed>`"),
    ("talc", "talc"),
    ("rlsf", "rlsf"),
    ("linked-list", "linked_list_allocator"),
];

/// The feature of `measure` that links each C library, and its name in the tables.
pub const C_LIBRARIES: [(&str, &str); 2] = [("newlib", "newlib-nano"), ("picolibc", "picolibc")];

/// What one boot of `measure` printed, by subject and name.
pub struct Run(BTreeMap<String, f64>);

impl Run {
    fn boot(
        sh: &Shell,
        target: &'static str,
        profile: &'static str,
        features: &str,
        options: &[&str],
    ) -> Result<Self> {
        let console = Image { target, program: "measure", profile }.boot(sh, features, options)?;
        let parse = |line: &str| {
            let (key, value) = line.rsplit_once(' ')?;
            Some((key.to_owned(), value.parse().ok()?))
        };
        let figures = lines(&console, "figure").map(parse).collect::<Option<_>>();
        figures.map(Self).with_context(|| format!("a figure is malformed in\n{console}"))
    }

    /// The name and the value of each figure of `subject`.
    pub fn list<'r>(&'r self, subject: &'r str) -> impl Iterator<Item = (&'r str, f64)> {
        let select = move |(key, &value): (&'r String, &f64)| {
            Some((key.strip_prefix(subject)?.strip_prefix(' ')?, value))
        };
        self.0.iter().filter_map(select)
    }

    pub fn get(&self, subject: &str, name: &str) -> f64 {
        self.0[&format!("{subject} {name}")]
    }
}

pub struct Figures {
    /// In the order of [`HEAPS`].
    pub heaps: Vec<Footprint>,
    pub vm_base: Footprint,
    pub vm: Footprint,
    pub vm_with_f32: Footprint,
    pub vm_with_floats: Footprint,
    pub arm: Run,
    pub arm_for_size: Run,
    pub arm_latency: Run,
    pub riscv32: Run,
    pub riscv64: Run,
    /// The traces at ten times the size, if they were measured.
    pub riscv32_large: Option<Run>,
    /// The cost of a unit of fuel at opt-levels 3 and z, if it was measured.
    pub fuel: Option<[Run; 2]>,
    /// For each of [`C_LIBRARIES`], at opt-levels 3 and z; or empty.
    pub c_libraries: Vec<[Run; 2]>,
}

impl Figures {
    /// The C libraries, the cost of fuel and the large traces take builds of their own, which only `is_complete` makes.
    pub fn measure(sh: &Shell, is_complete: bool) -> Result<Self> {
        let measure_feature = |feature| {
            let boot = |profile| Run::boot(sh, flash::TARGET, profile, feature, &[]);
            anyhow::Ok([boot("release")?, boot("small")?])
        };
        let libraries = if is_complete { &C_LIBRARIES[..] } else { &[] };
        let one_counted_hart = ["-smp", "1", "-icount", "shift=0"];
        let boot_riscv32 = |features| {
            Run::boot(sh, "riscv32imc-unknown-none-elf", "release", features, &one_counted_hart)
        };
        Ok(Self {
            heaps: flash::weigh(sh, &HEAPS.map(|(program, _)| program), "")?,
            vm_base: flash::weigh(sh, &["vm"], "")?[0],
            vm: flash::weigh(sh, &["vm"], "vm")?[0],
            vm_with_f32: flash::weigh(sh, &["vm"], "vm,f32")?[0],
            vm_with_floats: flash::weigh(sh, &["vm"], "float")?[0],
            arm: Run::boot(sh, flash::TARGET, "release", "", &[])?,
            arm_for_size: Run::boot(sh, flash::TARGET, "small", "", &[])?,
            arm_latency: Run::boot(sh, flash::TARGET, "release", "latency", &[])?,
            fuel: is_complete.then(|| measure_feature("fuel")).transpose()?,
            c_libraries: libraries
                .iter()
                .map(|(feature, _)| measure_feature(feature))
                .collect::<Result<_>>()
                .context("on Debian, install libnewlib-arm-none-eabi and picolibc-arm-none-eabi")?,
            riscv32: boot_riscv32("")?,
            riscv32_large: is_complete.then(|| boot_riscv32("large")).transpose()?,
            riscv64: Run::boot(sh, "riscv64gc-unknown-none-elf", "release", "", &one_counted_hart)?,
        })
    }
}
