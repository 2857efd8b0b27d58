//! The figures as Markdown tables, and against the project's targets.

use anyhow::{Result, ensure};

use super::figures::{C_LIBRARIES, Figures, HEAPS, Run};
use super::flash::Footprint;
use super::markdown::format_table;

/// The heap that the targets are for.
const SUBJECT: usize = 0;

/// The name of each scenario and call in the output of `measure`, and in the tables.
const SCENARIOS: [(&str, &str); 7] = [
    ("half-64", "50% load, to 64 B"),
    ("half-256", "50% load, to 256 B"),
    ("half-2048", "50% load, to 2 KiB"),
    ("heavy-2048", "75% load, to 2 KiB"),
    ("fragmented", "fragmented"),
    ("aligned", "aligned"),
    ("growth", "growth"),
];
const CALLS: [(&str, &str); 8] = [
    ("Alloc", "`alloc`"),
    ("AlignedAlloc", "`alloc`, aligned to 16 to 256"),
    ("Dealloc", "`dealloc`"),
    ("Realloc", "`realloc`"),
    ("Malloc", "`pointers().alloc`"),
    ("Free", "`pointers().free`"),
    ("Counters", "`counters`"),
    ("LargestAllocatable", "`largest_allocatable`"),
];

const PAUSES: [(&str, &str); 5] = [
    ("objects", "objects and a map, 23 KiB live"),
    ("deep", "the same, above 300 call frames"),
    ("arrays", "two arrays that grow to 6 KB"),
    ("recursion", "a stack that grows by 300 frames, each with an object"),
    ("globals", "800 globals, each with an object"),
];

/// The VM misses its flash target, so this stops it from growing further. Lower it as the VM shrinks.
const MAX_VM_FLASH: u64 = 33_536;

struct Target {
    what: String,
    figure: f64,
    bound: Bound,
    /// Whether a miss fails the task. The others are known misses, explained in the manual.
    is_held: bool,
}

#[derive(Clone, Copy)]
enum Bound {
    AtMost(f64),
    AtLeast(f64),
}

impl Target {
    fn is_met(&self) -> bool {
        match self.bound {
            Bound::AtMost(limit) => self.figure <= limit,
            Bound::AtLeast(limit) => self.figure >= limit,
        }
    }

    fn row(&self) -> Vec<String> {
        let bound = match self.bound {
            Bound::AtMost(limit) => format!("at most {limit}"),
            Bound::AtLeast(limit) => format!("at least {limit}"),
        };
        let decimals = if self.figure.fract() == 0.0 { 0 } else { 2 };
        let verdict = if self.is_met() { "met" } else { "**missed**" };
        vec![self.what.clone(), bound, format!("{:.decimals$}", self.figure), verdict.into()]
    }
}

fn targets(figures: &Figures) -> Vec<Target> {
    use Bound::{AtLeast, AtMost};
    let Figures { arm, arm_for_size, arm_latency, riscv32, riscv64, vm, .. } = figures;
    let heap = figures.heaps[SUBJECT];
    let over = |run: &Run, name: &str, best: fn(f64, f64) -> f64, peers: &[&str]| {
        let peer = peers.iter().map(|peer| run.get(peer, name)).reduce(best).unwrap_or(f64::NAN);
        run.get(HEAPS[SUBJECT].0, name) / peer
    };
    let mut all = Vec::new();
    let mut add = |what: &str, figure, bound, is_held| {
        all.push(Target { what: what.to_owned(), figure, bound, is_held });
    };
    add("Heap: bytes of flash", heap.bytes as f64, AtMost(2560.0), true);
    let sections =
        SCENARIOS.iter().map(|it| arm_latency.get("small", &format!("section-{}", it.0)));
    let sections = sections.chain(CALLS.iter().map(|call| arm_latency.get(call.0, "section")));
    add("Heap: longest critical section", sections.fold(0.0, f64::max), AtMost(300.0), true);
    let (base, with_f32) = (figures.vm_base.bytes as f64, figures.vm_with_f32.bytes as f64);
    add("VM for integers and bytes: bytes of flash", base, AtMost(14_336.0), false);
    add("VM with `f32`: bytes of flash", with_f32, AtMost(28_672.0), false);
    add("VM without floats: bytes of flash", vm.bytes as f64, AtMost(24_576.0), false);
    add("Idle VM: bytes of RAM", arm_for_size.get("vm", "idle"), AtMost(1024.0), true);
    add("Running VM: bytes of stack", arm_for_size.get("vm", "stack"), AtMost(1024.0), true);
    let pauses = PAUSES.iter().flat_map(|it| [arm, arm_for_size].map(|run| run.get(it.0, "pause")));
    let pause = pauses.fold(0.0, f64::max);
    add("VM with a collection step: longest pause", pause, AtMost(5000.0), true);
    for (machine, run) in [("Cortex-M4", arm), ("RV32", riscv32), ("RV64", riscv64)] {
        let tiny = over(run, "mean-64", f64::min, &["talc", "rlsf", "linked-list"]);
        add(
            &format!("{machine}: instructions to 64 B, over the best peer's"),
            tiny,
            AtMost(0.5),
            true,
        );
        let mixed = over(run, "mean-2048", f64::min, &["talc"]);
        add(&format!("{machine}: instructions to 2 KiB, over talc's"), mixed, AtMost(1.0), false);
        for most in [64, 256, 2048] {
            let fill = over(run, &format!("fill-{most}"), f64::max, &["talc", "rlsf"]);
            let what =
                format!("{machine}: live bytes to {most} B, over the better of talc's and rlsf's");
            add(&what, fill, AtLeast(1.0), true);
        }
    }
    all
}

/// Fails on a target that was met and no longer is, or on formatting code in either half.
pub fn check(figures: &Figures) -> Result<()> {
    ensure!(!figures.heaps[..3].iter().any(|heap| heap.formats), "a heap links `core::fmt`");
    ensure!(!figures.heaps[SUBJECT].can_panic, "the default heap links a panic");
    for (features, vm) in [
        ("vm-base", figures.vm_base),
        ("vm", figures.vm),
        ("f32", figures.vm_with_f32),
        ("float", figures.vm_with_floats),
    ] {
        ensure!(
            !vm.formats && !vm.can_panic,
            "the VM with {features} links a panic or `core::fmt`"
        );
    }
    let bytes = figures.vm.bytes;
    ensure!(bytes <= MAX_VM_FLASH, "the VM without floats has grown to {bytes} bytes of flash");
    let lost = targets(figures).into_iter().filter(|target| target.is_held && !target.is_met());
    let lost: Vec<_> = lost.map(|target| target.what).collect();
    ensure!(lost.is_empty(), "missed: {}", lost.join("; "));
    Ok(())
}

fn flash_table(figures: &Figures) -> String {
    let row = |(name, it): (&str, &Footprint)| {
        let answer = |yes| if yes { "yes" } else { "no" }.to_owned();
        vec![name.to_owned(), it.bytes.to_string(), answer(it.can_panic), answer(it.formats)]
    };
    let heaps = HEAPS.iter().map(|heap| heap.1).zip(&figures.heaps);
    let vms = [
        ("VM, `vm-base`", &figures.vm_base),
        ("VM, `vm`", &figures.vm),
        ("VM, `vm` and `f32`", &figures.vm_with_f32),
        ("VM, `float`", &figures.vm_with_floats),
    ];
    format_table(
        "Flash",
        &["", "bytes", "has a panic path", "links `core::fmt`"],
        heaps.chain(vms).map(row),
    )
}

fn ram_table(figures: &Figures) -> String {
    let rows = [
        ("An idle VM with the sensor rule, and its blocks", "idle"),
        ("Stack to verify an image", "verify-stack"),
        ("Stack to call a script, the heap's and the caller's frames included", "stack"),
        ("The same, if the script parses and prints floats", "float-stack"),
        ("The largest block of a 2 KiB region, after the rule has run in it", "largest-in-2k"),
    ];
    let runs = [&figures.arm_for_size, &figures.arm, &figures.riscv64];
    let row = |(what, name): (&str, &str)| {
        [what.to_owned()]
            .into_iter()
            .chain(runs.map(|run| run.get("vm", name).to_string()))
            .collect()
    };
    format_table("RAM", &["bytes", "Cortex-M4, z", "Cortex-M4, 3", "RV64, 3"], rows.map(row))
}

fn format_pause_table(figures: &Figures) -> String {
    let format_row = |(scenario, what): (&str, &str)| {
        let cells = ["whole-pause", "pause"].into_iter().flat_map(|name| {
            [&figures.arm_for_size, &figures.arm].map(|run| run.get(scenario, name).to_string())
        });
        [what.to_owned()].into_iter().chain(cells).collect()
    };
    let head = ["instructions, M4", "by default, z", "3", "`collection_step(32)`, z", "3"];
    format_table("The VM's longest pause", &head, PAUSES.map(format_row))
}

fn format_fuel_table(figures: &Figures) -> String {
    let Some([fast, small]) = &figures.fuel else { return String::new() };
    let format_row = |(name, _)| {
        let cells = [small, fast].map(|run| {
            let cost = run.get("fuel", name);
            format!("{cost:.0} ({:.1}x)", cost / run.get("fuel", "usual"))
        });
        [format!("`{name}`")].into_iter().chain(cells).collect()
    };
    let head = ["instructions, M4 (over `usual`)", "z", "3"];
    format_table("A unit of fuel", &head, fast.list("fuel").map(format_row))
}

fn instruction_table(figures: &Figures) -> String {
    let runs = [&figures.arm, &figures.arm_for_size, &figures.riscv32, &figures.riscv64];
    let row = |(heap, name): (&str, &str)| {
        let cells = [64, 2048].into_iter().flat_map(|most| {
            let figure = move |run: &Run, kind| run.get(heap, &format!("{kind}-{most}"));
            runs.map(|run| {
                let counts = format!("{:.0} / {}", figure(run, "mean"), figure(run, "worst"));
                append_refusals(counts, figure(run, "refusals"))
            })
        });
        [name.to_owned()].into_iter().chain(cells).collect()
    };
    let head = [
        "mean / worst",
        "to 64 B: M4, 3",
        "M4, z",
        "RV32, 3",
        "RV64, 3",
        "to 2 KiB: M4, 3",
        "M4, z",
        "RV32, 3",
        "RV64, 3",
    ];
    format_table("Instructions to free one block and allocate another", &head, HEAPS.map(row))
}

fn append_refusals(cell: String, refusal_count: f64) -> String {
    if refusal_count == 0.0 { cell } else { format!("{cell} ({refusal_count} refused)") }
}

/// The percentage of the RAM that is live at the first refusal, for each maximum block size.
fn format_fills(run: &Run, heap: &str) -> [String; 3] {
    [64, 256, 2048].map(|size| format!("{:.1}", run.get(heap, &format!("fill-{size}"))))
}

fn format_section_table(figures: &Figures) -> String {
    let format_row = |(heap, name): (&str, &str)| {
        let cells = SCENARIOS.map(|(scenario, _)| {
            let get_figure = |kind| figures.arm_latency.get(heap, &format!("{kind}-{scenario}"));
            append_refusals(get_figure("section").to_string(), get_figure("refusals"))
        });
        [name.to_owned()].into_iter().chain(cells).collect()
    };
    let head: Vec<_> =
        ["instructions, M4, 3"].into_iter().chain(SCENARIOS.map(|it| it.1)).collect();
    format_table("Longest critical section", &head, HEAPS.map(format_row))
}

fn format_call_table(figures: &Figures) -> String {
    let format_row = |(call, name): (&str, &str)| {
        let cells =
            ["section", "total"].map(|kind| figures.arm_latency.get(call, kind).to_string());
        [name.to_owned()].into_iter().chain(cells).collect()
    };
    let head = ["instructions, M4, 3", "longest critical section", "whole call"];
    format_table("Worst case of each call", &head, CALLS.map(format_row))
}

fn format_soak_table(figures: &Figures) -> String {
    let format_row = |(heap, name): (&str, &str)| {
        let kinds = ["soak-50", "soak-65", "soak-75", "first-size-growth"];
        let cells = kinds.map(|kind| figures.arm_latency.get(heap, kind).to_string());
        [name.to_owned()].into_iter().chain(cells).collect()
    };
    let head = ["M4", "refusals at 50% load", "65%", "75%", "bytes that `realloc` reaches"];
    format_table("Soak and growth", &head, [HEAPS[SUBJECT], HEAPS[3], HEAPS[4]].map(format_row))
}

fn format_malloc_table(figures: &Figures) -> String {
    let Some(first) = figures.c_libraries.first() else { return String::new() };
    let format_row = |name: &str, subject, [fast, small]: &[Run; 2]| {
        let format_counts =
            |kind| format!("{:.0} / {:.0}", fast.get(subject, kind), small.get(subject, kind));
        let counts = ["pair-24", "mean-64", "mean-2048"].map(format_counts);
        [name.to_owned()].into_iter().chain(counts).chain(format_fills(fast, subject)).collect()
    };
    let libraries = C_LIBRARIES.iter().zip(&figures.c_libraries);
    let rows = libraries.map(|((_, name), runs)| format_row(name, "c-library", runs));
    let head =
        ["M4, 3 / z", "pair: 24 B", "to 64 B", "to 2 KiB", "% live: to 64 B", "256 B", "2 KiB"];
    let subject = format_row("`Small`, `pointers()`", "small", first);
    format_table(
        "`malloc` and `free`, with a critical section",
        &head,
        [subject].into_iter().chain(rows),
    )
}

fn fill_table(figures: &Figures) -> String {
    let row = |(heap, name): (&str, &str)| {
        let runs = [&figures.arm, &figures.riscv64];
        let cells = runs.into_iter().flat_map(|run| format_fills(run, heap));
        [name.to_owned()].into_iter().chain(cells).collect()
    };
    let head = ["% live", "M4: to 64 B", "256 B", "2 KiB", "RV64: to 64 B", "256 B", "2 KiB"];
    format_table("64 KiB at the first refusal", &head, HEAPS.map(row))
}

fn format_large_table(figures: &Figures) -> String {
    let Some(run) = &figures.riscv32_large else { return String::new() };
    let format_row = |(heap, name): (&str, &str)| {
        let get_figure = |kind, size| run.get(heap, &format!("{kind}-{size}"));
        let pairs = [64, 2048].map(|size| {
            let counts = format!("{:.0} / {}", get_figure("mean", size), get_figure("worst", size));
            append_refusals(counts, get_figure("refusals", size))
        });
        [name.to_owned()].into_iter().chain(pairs).chain(format_fills(run, heap)).collect()
    };
    let head = ["RV32, 3", "mean / worst: to 64 B", "2 KiB", "% live: to 64 B", "256 B", "2 KiB"];
    let rows = [HEAPS[SUBJECT], HEAPS[3], HEAPS[4]].map(format_row);
    format_table("Ten times the blocks, in 640 KiB", &head, rows)
}

pub fn format_targets(figures: &Figures) -> String {
    let head = ["", "target", "measured", ""];
    format_table("Targets", &head, targets(figures).iter().map(Target::row))
}

pub fn tables(figures: &Figures) -> String {
    let details = [
        flash_table,
        ram_table,
        format_pause_table,
        format_fuel_table,
        instruction_table,
        format_section_table,
        format_call_table,
        fill_table,
        format_large_table,
        format_soak_table,
        format_malloc_table,
    ]
    .map(|draw| draw(figures));
    details.join("\n")
}
