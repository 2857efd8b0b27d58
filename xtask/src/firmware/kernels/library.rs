//! `library`: runs the workloads of `bench/scripts/features` as kernels, at two sizes, beside Lua.

use std::path::Path;

use anyhow::{Result, ensure};
use xshell::Shell;

use super::{Board, Sample, compute_geometric_mean, run_engine, unpack_peer_sources};
use crate::cross;
use crate::firmware::markdown;

const SIZES: [u64; 2] = [50, 500];

/// The board, the engine and the opt-level of each column.
const COLUMNS: [(Board, &str, &str); 5] = [
    (Board::M4, "crowny", "3"),
    (Board::M4, "crowny", "z"),
    (Board::M4, "aot", "3"),
    (Board::M0, "crowny", "3"),
    (Board::Rv32, "crowny", "3"),
];

#[derive(clap::Args)]
pub struct Args {
    /// Run only the workloads whose names contain one of these
    #[arg(long, value_delimiter = ',', default_value = "", hide_default_value = true)]
    workload: Vec<String>,
    /// Run only the interpreter on the Cortex-M4, at opt-level 3
    #[arg(long)]
    quick: bool,
    /// Write the table into docs/reference/library-speed.md
    #[arg(long, conflicts_with_all = ["workload", "quick"])]
    record: bool,
}

/// Crowny's and Lua's samples of every kernel, on one board.
struct Column {
    title: String,
    samples: [Vec<Sample>; 2],
}

impl Column {
    fn find_samples(&self, workload: &str, size: u64) -> [&Sample; 2] {
        let kernel = format!("{workload}-{size}");
        let samples = self.samples.each_ref();
        samples.map(|all| all.iter().find(|it| it.kernel == kernel).expect("every kernel has run"))
    }

    /// Lua's value of `metric` over Crowny's at each size, as a geometric mean over `workloads`.
    fn format_ratios(&self, workloads: &[String], metric: fn(&Sample) -> u64) -> String {
        let format_ratio = |size| {
            let pairs = workloads.iter().map(|workload| self.find_samples(workload, size));
            let ratios = pairs.map(|[crowny, lua]| metric(lua) as f64 / metric(crowny) as f64);
            match compute_geometric_mean(ratios).unwrap_or_default() {
                ratio @ ..1.0 => format!("**{:.2}**", (ratio * 100.0).floor() / 100.0),
                ratio => format!("{ratio:.2}"),
            }
        };
        SIZES.map(format_ratio).join(" / ")
    }
}

pub fn run(sh: &Shell, args: Args) -> Result<()> {
    let settings = &COLUMNS[..if args.quick { 1 } else { COLUMNS.len() }];
    cross::prepare(sh, &Vec::from_iter(settings.iter().map(|it| it.0.get_settings().1)))?;
    let page = sh.current_dir().join("docs/reference/library-speed.md");
    let directory = sh.current_dir().join("examples/firmware/target/library-kernels");
    let workloads = write_kernels(sh, &directory, &args.workload)?;
    sh.set_var("LIBRARY_KERNELS", directory);
    sh.change_dir("examples/firmware");
    unpack_peer_sources(sh)?;

    let mut columns = Vec::new();
    for &(board, engine, opt_level) in settings {
        let lua = run_engine(sh, board, "library,lua", "3")?;
        let crowny = run_engine(sh, board, &format!("library,{engine}"), opt_level)?;
        crowny.iter().try_for_each(|sample| sample.check_results(&lua))?;
        let suffix = if engine == "aot" { "ahead of time" } else { opt_level };
        let title = format!("{}, {suffix}", board.get_settings().0);
        columns.push(Column { title, samples: [crowny, lua] });
    }
    let table = format_table(&workloads, &columns);
    println!("{table}");
    if args.record { markdown::record_tables(sh, &page, &table) } else { Ok(()) }
}

/// Fills `directory` with a kernel for each workload and size, and returns the workloads' names.
fn write_kernels(sh: &Shell, directory: &Path, filters: &[String]) -> Result<Vec<String>> {
    let crowny = sh.read_file("bench/scripts/features/features.cy")?;
    let lua = sh.read_file("bench/scripts/features/features.lua")?;
    let names = crowny.lines().filter_map(|line| line.strip_prefix("pub fn ")?.split('(').next());
    let is_selected = |name: &&str| filters.iter().any(|filter| name.contains(filter));
    let workloads = Vec::from_iter(names.filter(is_selected).map(String::from));
    ensure!(!workloads.is_empty(), "--workload {}: no name matches", filters.join(","));

    sh.remove_path(directory)?;
    for name in &workloads {
        // The compiler omits Crowny's other workloads, so Lua's must not count against its RAM.
        let is_needed = |paragraph: &&str| match paragraph.strip_prefix("function features.") {
            Some(definition) => definition.split('(').next() == Some(name),
            None => !paragraph.starts_with("return"),
        };
        let chunk = Vec::from_iter(lua.split("\n\n").filter(is_needed)).join("\n");
        for size in SIZES {
            let kernel = directory.join(format!("{name}-{size}"));
            let script = format!(
                "mod features; let work = features::{name}({size}); fn run(_: int) -> int {{ work() }}"
            );
            sh.write_file(kernel.join("argument.txt"), "0")?;
            sh.write_file(kernel.join("crowny.cy"), script)?;
            sh.write_file(kernel.join("features.cy"), &crowny)?;
            let chunk = format!("{chunk}\nreturn features.{name}({size})");
            sh.write_file(kernel.join("kernel.lua"), chunk)?;
        }
    }
    Ok(workloads)
}

fn format_table(workloads: &[String], columns: &[Column]) -> String {
    let format_row = |label: &str, workloads: &[String]| {
        let counts = [1, 0].map(|engine| {
            let samples = workloads.iter().map(|name| columns[0].find_samples(name, SIZES[1]));
            let counts = samples.map(|pair| pair[engine].instructions as f64 / SIZES[1] as f64);
            format!("{:.0}", compute_geometric_mean(counts).unwrap_or_default())
        });
        let speeds = columns.iter().map(|it| it.format_ratios(workloads, |it| it.instructions));
        let heap = columns[0].format_ratios(workloads, |it| it.heap_bytes);
        [label.to_owned()].into_iter().chain(counts).chain(speeds).chain([heap]).collect()
    };
    let rows = workloads.chunks(1).map(|workload| format_row(&workload[0], workload));
    let titles = columns.iter().map(|column| column.title.as_str());
    let head = Vec::from_iter(["", "Lua", "Crowny"].into_iter().chain(titles).chain(["heap"]));
    let rows = rows.chain([format_row("**geometric mean**", workloads)]);
    markdown::format_table("Instructions and heap", &head, rows)
}
