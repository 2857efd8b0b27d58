//! `capi`: builds libhakmem_embedded.a for one target. `headers`: generates its headers.

use std::io::Cursor;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use ar_archive_writer::{
    ArchiveKind, DEFAULT_OBJECT_READER, NewArchiveMember, write_archive_to_stream,
};
use object::read::archive::ArchiveFile;
use xshell::{Shell, cmd};

use crate::cross;

const LIBRARY: &str = "libhakmem_embedded.a";

/// What a library for bare metal has by default: no `f64`, and no conversion of floats to text.
const BARE_METAL_FEATURES: &[&str] = &["heap", "vm", "f32", "dynamic-compound"];
const HOSTED_FEATURES: &[&str] = &["heap", "default", "wasm", "dynamic-compound"];

#[derive(clap::Args)]
pub struct Args {
    /// A Rust target triple, such as thumbv7em-none-eabihf [default: the host's]
    target: Option<String>,
    /// Features of hakmem-core [default: heap,vm,f32,dynamic-compound on bare metal, and otherwise all]
    #[arg(long, value_delimiter = ',')]
    features: Vec<String>,
    /// [default: z on bare metal, and otherwise 3]
    #[arg(long, value_parser = ["2", "3", "s", "z"])]
    opt_level: Option<String>,
    /// How many regions the heap can have
    #[arg(long, default_value_t = 4, value_parser = clap::value_parser!(u16).range(1..))]
    max_regions: u16,
    /// How many owners the heap can charge
    #[arg(long, default_value_t = 8, value_parser = clap::value_parser!(u16).range(1..=256))]
    max_owners: u16,
    /// The directory for the library, include/ and ports/ [default: target/capi/TARGET]
    #[arg(long)]
    output: Option<PathBuf>,
}

pub fn build_library(sh: &Shell, args: Args) -> Result<()> {
    let Args { target, features, opt_level, max_regions, max_owners, output } = args;
    let target = target.map_or_else(|| cmd!(sh, "rustc --print host-tuple").read(), Ok)?;
    let is_bare_metal = target.contains("-none");
    let output = match output {
        Some(directory) => std::path::absolute(directory)?,
        None => sh.current_dir().join("target/capi").join(&target),
    };
    cross::prepare(sh, &[&target])?;

    let features = match (&features[..], is_bare_metal) {
        ([], true) => select_features(BARE_METAL_FEATURES),
        ([], false) => select_features(HOSTED_FEATURES),
        (features, _) => select_features(features),
    };
    let opt_level = opt_level.unwrap_or(if is_bare_metal { "z" } else { "3" }.into());
    // Each output has its own build directory, so builds with different options can run at once.
    let build_directory = output.join("cargo");
    let selection =
        ["--package=hakmem-embedded", "--crate-type=staticlib", "--no-default-features"];
    cmd!(sh, "cargo rustc --quiet --profile=capi {selection...} --features={features}")
        .args(["--target", &target, "--target-dir"])
        .arg(&build_directory)
        .env("CARGO_PROFILE_CAPI_OPT_LEVEL", opt_level)
        .env("HAKMEM_MAX_REGIONS", max_regions.to_string())
        .env("HAKMEM_MAX_OWNERS", max_owners.to_string())
        .quiet()
        .run()?;

    let name = if target.ends_with("-msvc") { "hakmem_embedded.lib" } else { LIBRARY };
    let mut library = sh.read_binary_file(build_directory.join(&target).join("capi").join(name))?;
    // x86-64's bare-metal target has soft floats, which its libgcc does not.
    if is_bare_metal && !target.starts_with("x86_64") {
        library = remove_builtins(&library)?;
    }
    write_if_changed(sh, output.join(LIBRARY), &library)?;
    for directory in ["include", "ports"] {
        for source in sh.read_dir(format!("capi/{directory}"))? {
            let destination = output.join(directory).join(source.file_name().unwrap_or_default());
            write_if_changed(sh, destination, &sh.read_binary_file(source)?)?;
        }
    }
    println!("{}", output.join(LIBRARY).display());
    Ok(())
}

/// The features of the library's crate for these of the core.
fn select_features(core_features: &[impl AsRef<str>]) -> String {
    let select = |feature: &str| match feature {
        "heap" | "wasm" => feature.into(),
        _ => format!("crowny,hakmem-core/{feature}"),
    };
    Vec::from_iter(core_features.iter().map(|it| select(it.as_ref()))).join(",")
}

/// Leaves out Rust's `memcpy`, soft floats and division. They come before libc and libgcc on a link
/// line, and would replace the firmware's own, smaller versions.
fn remove_builtins(library: &[u8]) -> Result<Vec<u8>> {
    let mut members = Vec::new();
    for member in ArchiveFile::parse(library)?.members() {
        let member = member?;
        if member.name().starts_with(b"hakmem_embedded") {
            let name = "hakmem_embedded.o".into();
            members.push(NewArchiveMember::new(
                member.data(library)?,
                &DEFAULT_OBJECT_READER,
                name,
            ));
        }
    }
    ensure!(members.len() == 1, "expected one object after LTO, found {}", members.len());
    let mut archive = Cursor::new(Vec::new());
    write_archive_to_stream(&mut archive, &members, ArchiveKind::Gnu, false, None)?;
    Ok(archive.into_inner())
}

/// Keeps the timestamp of an unchanged file, so that a C build does not link again.
fn write_if_changed(sh: &Shell, path: PathBuf, contents: &[u8]) -> Result<()> {
    if !sh.read_binary_file(&path).is_ok_and(|old| old == contents) {
        sh.write_file(path, contents)?;
    }
    Ok(())
}

#[derive(clap::Args)]
pub struct HeaderArgs {
    /// Change nothing, and fail if a header is stale
    #[arg(long)]
    check: bool,
}

pub fn generate_headers(sh: &Shell, HeaderArgs { check }: HeaderArgs) -> Result<()> {
    let check = check.then_some("--check");
    Ok(cmd!(sh, "cargo run --quiet --manifest-path capi/headers/Cargo.toml -- {check...}").run()?)
}
