//! A suite's results as data: every sample, and where and when it was taken.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};

use crate::suite::Version;
use crate::tools::cannot_start;

/// The folder of the committed results, one file a suite.
pub const RECORDED: &str = "bench/results";

/// Contender, then metric, then one sample a round.
pub type CaseSamples = BTreeMap<String, BTreeMap<String, Vec<f64>>>;

#[derive(Default, Serialize, Deserialize)]
pub struct Results {
    pub date: String,
    pub commit: String,
    pub machine: String,
    pub versions: Vec<String>,
    pub scale: f64,
    pub rounds: usize,
    /// The percentage of the machine's CPU time that went to other work during the run.
    pub other_load: f64,
    pub cases: BTreeMap<String, CaseSamples>,
}

impl Results {
    pub fn samples(&self, case: &str, contender: &str, metric: &str) -> Option<&[f64]> {
        Some(self.cases.get(case)?.get(contender)?.get(metric)?)
    }

    /// Notes the date, the machine and the versions.
    pub fn stamp(&mut self, peers: &[Version]) -> Result<()> {
        self.date = first_line(&["date", "--utc", "+%F"])?;
        self.commit = first_line(&["git", "describe", "--always"])?;
        self.machine = machine()?;
        let rustc = [Version::Command(&["rustc", "--version"])];
        self.versions = rustc.iter().chain(peers).map(version).collect::<Result<_>>()?;
        Ok(())
    }

    pub fn save(&self, folder: &str, suite: &str) -> Result<()> {
        fs::create_dir_all(folder)?;
        Ok(fs::write(format!("{folder}/{suite}.toml"), toml::to_string(self)?)?)
    }

    pub fn recorded(suite: &str) -> Result<Option<Self>> {
        let path = format!("{RECORDED}/{suite}.toml");
        if !Path::new(&path).exists() {
            return Ok(None);
        }
        toml::from_str(&fs::read_to_string(&path)?).map(Some).context(path)
    }
}

fn machine() -> Result<String> {
    let cpus = fs::read_to_string("/proc/cpuinfo")?;
    let model = cpus.lines().find_map(|line| line.strip_prefix("model name")?.split_once(": "));
    let huge_pages = fs::read_to_string("/sys/kernel/mm/transparent_hugepage/enabled");
    let huge_pages = huge_pages.as_deref().ok().and_then(|modes| modes.split(['[', ']']).nth(1));
    Ok(format!(
        "{}, {} {}CPUs, {}, transparent huge pages: {}",
        model.map_or(std::env::consts::ARCH, |(_, name)| name),
        std::thread::available_parallelism()?,
        if cpus.contains("hypervisor") { "virtual " } else { "" },
        first_line(&["uname", "-sm"])?,
        huge_pages.unwrap_or("never"),
    ))
}

fn version(peer: &Version) -> Result<String> {
    match peer {
        Version::Command(words) => first_line(words),
        Version::Crate(name) => {
            let id = first_line(&["cargo", "pkgid", "--manifest-path", "bench/Cargo.toml", name])?;
            let (_, number) = id.rsplit_once('@').with_context(|| format!("no version in {id}"))?;
            // A build suffix names the bundled library's own version, and then its commit.
            let number = number.split_once('-').map_or(number, |(release, _)| release);
            Ok(format!("{name} {number}"))
        }
    }
}

/// The first line that a command prints, less any copyright notice.
fn first_line(words: &[&str]) -> Result<String> {
    let mut command = Command::new(words[0]);
    let output = command.args(&words[1..]).output().with_context(|| cannot_start(&command))?;
    let text = String::from_utf8(output.stdout)?;
    let line = text.lines().next().with_context(|| format!("{command:?} printed nothing"))?;
    let line = line.split_once("Copyright").map_or(line, |(before, _)| before);
    Ok(line.trim_end_matches([' ', '-']).to_owned())
}
