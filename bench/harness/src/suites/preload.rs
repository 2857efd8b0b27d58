//! libhakmem under `LD_PRELOAD`, beside other preloaded allocators and the C library's own.

use std::path::{Path, PathBuf, absolute};
use std::process::Command;
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};

use super::heap::{self, OTHERS, SYNTHETIC};
use crate::process;
use crate::suite::Scope::{Each, GeometricMean};
use crate::suite::{Case, Comparison, Contender, Metric, Suite, Table, Version};
use crate::tools::{SCRATCH, Tools, cargo_build, clean_command};

const PEERS: [&str; 5] = ["mimalloc", "tcmalloc", "gperftools", "jemalloc", "glibc"];
const GPERFTOOLS: &str = "gperftools=2.18.1";
const PROGRAMS: [&str; 6] = ["python", "perl", "lua", "sqlite", "jq", "clang"];

pub fn suite(scale: f64) -> Suite {
    let synthetic = SYNTHETIC.into_iter().chain(OTHERS).map(|workload| {
        build_case(workload, &PEERS, move |tools| {
            Ok(heap::running(heap::plain_malloc(tools)?, workload, scale))
        })
    });
    let programs = PROGRAMS.map(|name| build_case(name, &PEERS, move |_| Ok(program(name, scale))));
    let start = build_case("start", &PEERS, move |tools| {
        let mut starts = c_program(tools, "starts")?;
        starts.arg((200.0 * scale).ceil().to_string());
        Ok(starts)
    });
    let server = build_case("server", &PEERS, move |tools| {
        let mut compiler = Command::new("c++");
        compiler.args(["-O2", "-std=c++17", "-pthread", "bench/programs/server.cpp"]);
        let mut server = clean_command(tools.compile("server", &mut compiler)?);
        server.arg((20e6 * scale).ceil().to_string());
        Ok(server)
    });
    let against = |peers| Comparison::new("hakmem", peers);
    Suite {
        name: "preload",
        rounds: 5,
        versions: vec![
            Version::Crate("libmimalloc-sys"),
            Version::Crate("libtcmalloc-sys"),
            Version::Command(&["echo", GPERFTOOLS]),
            Version::Command(&["dpkg-query", "--show", "libjemalloc2"]),
            Version::Command(&["getconf", "GNU_LIBC_VERSION"]),
        ],
        cases: synthetic.chain(programs).chain([server, start]).collect(),
        tables: vec![
            Table::new("Synthetic workloads", Metric::cost("ns", "ns a step"), SYNTHETIC).compare(
                against(&PEERS).target(GeometricMean, 1.1).target(Each, 0.95).chart("preload"),
            ),
            Table::new("Other patterns", Metric::cost("ns", "ns a step"), OTHERS)
                .compare(against(&PEERS)),
            Table::new("A C++ server", Metric::WALL, ["server"]).compare(against(&PEERS)),
            Table::new("Real programs", Metric::WALL, PROGRAMS)
                .compare(against(&PEERS).target(Each, 0.95).chart("preload-programs")),
            Table::new("Peak resident memory of the real programs", Metric::PEAK_RSS, PROGRAMS)
                .compare(against(&["glibc", "jemalloc"]).allow(1.25, 8.0).target(Each, 1.0)),
            Table::new("Starting a tiny program", Metric::cost("us", "µs"), ["start"])
                .compare(against(&["glibc"]).target(Each, 1.0))
                .compare(against(&PEERS[..4])),
            Table::new("Resident memory of a tiny program", Metric::PEAK_RSS, ["start"]),
        ],
    }
}

fn program(name: &str, scale: f64) -> Command {
    let size = |usual: f64| (usual * scale).ceil().to_string();
    let rows = format!(".parameter set @rows {}", size(50e3));
    let (executable, arguments): (_, &[&str]) = match name {
        // Debian's own, since a version manager's wrapper would be timed along with it.
        "python" => ("/usr/bin/python3", &["bench/programs/records.py", &size(25e3)]),
        "perl" => ("perl", &["bench/programs/index.pl", &size(10e3)]),
        "lua" => ("lua5.4", &["bench/scripts/lua/trees.lua", "16"]),
        "sqlite" => ("sqlite3", &[":memory:", &rows, ".read bench/programs/orders.sql"]),
        "jq" => ("jq", &["-nf", "--argjson", "count", &size(30e3), "bench/programs/groups.jq"]),
        _ => ("clang++", &["-S", "-o", "-", "bench/programs/templates.cpp"]),
    };
    let mut command = clean_command(executable);
    // Python would otherwise keep its small objects away from `malloc`.
    command.args(arguments).env("PYTHONMALLOC", "malloc").env("PYTHONHASHSEED", "0");
    command
}

/// One command under libhakmem and under each of `peers`.
pub fn build_case(
    name: &str,
    peers: &[&'static str],
    command: impl Fn(&Tools) -> Result<Command> + Copy + 'static,
) -> Case {
    let contender = |allocator| {
        Contender::new(allocator, move |tools| {
            let library = library(tools, allocator)?;
            let preload = (allocator != "glibc").then_some(("LD_PRELOAD", &library));
            let provider = process::run(c_program(tools, "provider")?.envs(preload))?.answer;
            ensure!(
                library.ends_with(provider.trim_end()),
                "{} did not take over malloc; docs/reference/benchmarks.md lists what to install",
                library.display()
            );
            let mut command = command(tools)?;
            command.envs(preload).envs(heap::get_best_settings(allocator));
            Ok(command)
        })
    };
    let contenders = ["hakmem"].into_iter().chain(peers.iter().copied()).map(contender).collect();
    Case { name: name.to_owned(), contenders }
}

fn library(tools: &Tools, allocator: &str) -> Result<PathBuf> {
    match allocator {
        "hakmem" => tools.product("hakmem-malloc", "libhakmem.so"),
        "mimalloc" => mimalloc(tools),
        "tcmalloc" => link_tcmalloc(tools),
        "gperftools" => install_gperftools(tools),
        "jemalloc" => Ok("libjemalloc.so.2".into()),
        _ => Ok("libc.so.6".into()),
    }
}

/// Distributions lag a major version behind, so this builds the sources that the crate carries,
/// with the flags of mimalloc's own release build.
fn mimalloc(tools: &Tools) -> Result<PathBuf> {
    static SOURCES: OnceLock<PathBuf> = OnceLock::new();
    let sources = match SOURCES.get() {
        Some(sources) => sources,
        None => {
            let found = crate_folder("libmimalloc-sys")?.join("mimalloc");
            SOURCES.get_or_init(|| found)
        }
    };
    let mut cc = Command::new("cc");
    cc.args(["-O3", "-shared", "-fPIC", "-fvisibility=hidden", "-ftls-model=initial-exec"]);
    cc.args(["-fno-builtin-malloc", "-DNDEBUG", "-DMI_BUILD_RELEASE", "-DMI_MALLOC_OVERRIDE"]);
    cc.args(["-DMI_SHARED_LIB", "-DMI_SHARED_LIB_EXPORT", "-I"]).arg(sources.join("include"));
    tools.compile("libmimalloc.so", cc.arg(sources.join("src/static.c")))
}

/// The standard names that the crate leaves out, and TCMalloc's function for each.
const TCMALLOC_ALIASES: [(&str, &str); 15] = [
    ("malloc", "Malloc"),
    ("free", "Free"),
    ("calloc", "Calloc"),
    ("realloc", "Realloc"),
    ("reallocarray", "ReallocArray"),
    ("aligned_alloc", "AlignedAlloc"),
    ("memalign", "Memalign"),
    ("posix_memalign", "PosixMemalign"),
    ("malloc_usable_size", "MallocSize"),
    ("_Znwm", "New"),
    ("_Znam", "NewArray"),
    ("_ZdlPv", "Delete"),
    ("_ZdaPv", "DeleteArray"),
    ("_ZdlPvm", "DeleteSized"),
    ("_ZdaPvm", "DeleteArraySized"),
];

/// Google's TCMalloc has no releases. This links the archive that its crate builds for the probe.
fn link_tcmalloc(tools: &Tools) -> Result<PathBuf> {
    static ARCHIVE: OnceLock<PathBuf> = OnceLock::new();
    let archive = match ARCHIVE.get() {
        Some(archive) => archive,
        None => {
            let mut cargo = cargo_build("bench/Cargo.toml", SCRATCH, "allocators");
            cargo.args([
                "--bin=tcmalloc",
                "--features=libraries,tcmalloc",
                "--message-format=json",
            ]);
            let output = process::run(&mut cargo)?.answer;
            let mut messages = output.lines().flat_map(serde_json::from_str::<serde_json::Value>);
            let found = messages.find_map(|message| {
                Some(Path::new(message["out_dir"].as_str()?).join("libtcmalloc.a"))
                    .filter(|path| path.exists())
            });
            let found = found.context("libtcmalloc-sys built no libtcmalloc.a")?;
            ARCHIVE.get_or_init(|| found)
        }
    };
    let mut linker = Command::new("c++");
    linker.args(["-shared", "-pthread"]);
    for (name, target) in TCMALLOC_ALIASES {
        linker.arg(format!(
            "-Wl,-u,TCMallocInternal{target},--defsym={name}=TCMallocInternal{target}"
        ));
    }
    tools.compile("libtcmalloc.so", linker.arg(archive))
}

/// Distributions lag years behind, so this installs conda-forge's build.
fn install_gperftools(tools: &Tools) -> Result<PathBuf> {
    let prefix = absolute(SCRATCH)?.join(GPERFTOOLS.replace('=', "-"));
    if !prefix.exists() {
        let mut micromamba = Command::new("micromamba");
        micromamba.args(["create", "-qy", "-c", "conda-forge", GPERFTOOLS, "-p"]).arg(&prefix);
        tools.build("gperftools", &mut micromamba)?;
    }
    Ok(prefix.join("lib/libtcmalloc_minimal.so.4"))
}

/// Where Cargo has unpacked a dependency of the `bench` workspace.
fn crate_folder(name: &str) -> Result<PathBuf> {
    let mut cargo = Command::new("cargo");
    cargo.args(["metadata", "--quiet", "--format-version=1", "--all-features"]);
    cargo.args(["--filter-platform=host-tuple", "--manifest-path=bench/Cargo.toml"]);
    let metadata: serde_json::Value = serde_json::from_str(&process::run(&mut cargo)?.answer)?;
    let mut packages = metadata["packages"].as_array().into_iter().flatten();
    let manifest = packages.find(|package| package["name"] == name);
    let manifest = manifest.and_then(|package| package["manifest_path"].as_str());
    Ok(Path::new(manifest.with_context(|| format!("nothing needs {name}"))?).with_file_name(""))
}

fn c_program(tools: &Tools, name: &str) -> Result<Command> {
    let source = Path::new("bench/programs").join(name).with_extension("c");
    tools.compile(name, Command::new("cc").arg("-O2").arg(source)).map(clean_command)
}
