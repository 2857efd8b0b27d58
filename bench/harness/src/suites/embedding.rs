//! What a host pays around a script: calls in and out, loading, and collection pauses.

use super::programs::wasm;
use crate::suite::{Case, Comparison, Contender, Metric, Suite, Table, Version};

const CALLS: [&str; 2] = ["host-to-script", "script-to-host"];
const CROSSINGS: [&str; 2] = ["struct-round-trip", "host-method"];
const MANY_VMS: &str = "1000-vms";
const LOADS: [(&str, f64); 2] = [("load/100-lines", 100.0), ("load/10k-lines", 10_000.0)];
const PAUSES: [(&str, f64); 3] = [("pause/10k", 1e4), ("pause/100k", 1e5), ("pause/1m", 1e6)];

pub fn suite(scale: f64) -> Suite {
    let mut cases = Vec::new();
    for task in CALLS {
        let engines = ["crowny", "lua", "wasmi", "rhai"];
        let contenders = engines.map(|name| engine(name, name, task, 1e6 * scale)).into();
        cases.push(Case { name: task.to_owned(), contenders });
    }
    for task in CROSSINGS {
        let engines = [("crowny", "boundary"), ("mlua", "mlua")];
        let contenders = engines.map(|(name, probe)| engine(name, probe, task, 1e6 * scale)).into();
        cases.push(Case { name: task.to_owned(), contenders });
    }
    let contenders = ["shared-jit", "separate-jits", "one-vm"]
        .map(|task| engine(task, "crowny", task, 1e5 * scale));
    cases.push(Case { name: MANY_VMS.to_owned(), contenders: contenders.into() });
    for (name, lines) in LOADS {
        let mut contenders = vec![engine("crowny-image", "crowny", "load", lines * scale)];
        let engines = ["crowny", "lua", "rhai"];
        contenders.extend(engines.map(|name| engine(name, name, "compile", lines * scale)));
        contenders.push(engine("lua-bytecode", "lua", "load", lines * scale));
        cases.push(Case { name: name.to_owned(), contenders });
    }
    for (name, links) in PAUSES {
        let contenders = ["crowny", "lua"].map(|name| engine(name, name, "pause", links * scale));
        cases.push(Case { name: name.to_owned(), contenders: contenders.into() });
    }

    let pauses = PAUSES.map(|(name, _)| name);
    Suite {
        name: "embedding",
        rounds: 3,
        versions: ["lua-src", "mlua", "wasmi", "rhai"].map(Version::Crate).into(),
        cases,
        tables: vec![
            Table::new("Calls", Metric::cost("ns", "ns a call"), CALLS)
                .compare(Comparison::new("crowny", &["lua", "wasmi", "rhai"])),
            Table::new("Structs and host types", Metric::cost("ns", "ns a call"), CROSSINGS)
                .compare(Comparison::new("crowny", &["mlua"])),
            Table::new(
                "Many VMs of one image, with the native back end",
                Metric::cost("ns", "ns a call"),
                [MANY_VMS],
            )
            .compare(Comparison::new("shared-jit", &["one-vm"]))
            .compare(Comparison::new("shared-jit", &["separate-jits"])),
            Table::new("Load time", Metric::cost("us", "µs"), LOADS.map(|(name, _)| name))
                .compare(Comparison::new("crowny-image", &["lua-bytecode"]))
                .compare(Comparison::new("crowny", &["lua", "rhai"])),
            Table::new("Longest collection pause", Metric::cost("pause", "ms"), pauses)
                .compare(Comparison::new("crowny", &["lua"])),
            Table::new("Live bytes during those pauses", Metric::cost("live", "MiB"), pauses),
        ],
    }
}

/// The probe that embeds `engine`, doing `task`.
fn engine(name: &'static str, engine: &'static str, task: &'static str, size: f64) -> Contender {
    Contender::new(name, move |tools| {
        let mut probe = tools.probe("engines", engine, &[engine])?;
        probe.args([task, &size.ceil().to_string()]);
        if engine == "wasmi" {
            probe.arg(wasm(tools, "embedded")?);
        }
        Ok(probe)
    })
}
