//! Each part of the language and its library, at two sizes, beside Lua 5.4.

use std::fs;

use super::interpreter::LUA;
use super::programs::build_crowny_command;
use crate::suite::Scope::Each;
use crate::suite::{Case, Comparison, Contender, Metric, Suite, Table};
use crate::tools::{SCRATCH, clean_command};

const DIRECTORY: &str = "bench/scripts/features";
const WORKLOADS: &str = include_str!("../../../scripts/features/features.cy");

/// Each size, and the number of timed calls.
const SIZES: [(&str, f64, u32); 2] = [("small", 500.0, 1000), ("large", 50_000.0, 10)];

pub fn suite(scale: f64) -> Suite {
    let (mut cases, mut tables) = (Vec::new(), Vec::new());
    for (label, size, call_count) in SIZES {
        let size = (size * scale).max(20.0) as u32;
        let lines = WORKLOADS.lines();
        let names = lines.filter_map(|line| line.strip_prefix("pub fn ")?.split('(').next());
        let group = Vec::from_iter(names.map(|name| {
            let job = Job { name, size, call_count };
            let contenders = vec![job.run_crowny("off"), job.run_crowny("native"), job.run_lua()];
            Case { name: format!("{label}/{name}"), contenders }
        }));
        let metric = Metric::cost("ns", "ns an element");
        let table = Table::new(format!("{size} elements"), metric, group.iter().map(|it| &it.name));
        let compare = |subject| Comparison::new(subject, &["lua"]).target(Each, 1.0);
        tables.push(table.compare(compare("off")).compare(compare("native")));
        cases.extend(group);
    }
    Suite { name: "library", rounds: 3, versions: vec![LUA], cases, tables }
}

#[derive(Clone, Copy)]
struct Job {
    name: &'static str,
    size: u32,
    call_count: u32,
}

impl Job {
    fn run_crowny(self, jit: &'static str) -> Contender {
        let Self { name, size, call_count } = self;
        Contender::new(jit, move |tools| {
            let script = format!(
                r#"mod features;
                let work = features::{name}({size});
                let (start, mut result) = (now_us(), 0);
                for _ in 0..{call_count} {{ result = work(); }}
                eprint(f"@ns {{(now_us() - start) as float * 1e3 / {size}.0 / {call_count}.0}}");
                print(result);"#
            );
            let path = format!("{SCRATCH}/features/{name}-{size}.cy");
            fs::create_dir_all(format!("{SCRATCH}/features"))?;
            fs::copy(
                format!("{DIRECTORY}/features.cy"),
                format!("{SCRATCH}/features/features.cy"),
            )?;
            fs::write(&path, script)?;
            let mut crowny = build_crowny_command(tools, jit)?;
            crowny.arg(path);
            Ok(crowny)
        })
    }

    fn run_lua(self) -> Contender {
        let Self { name, size, call_count } = self;
        Contender::new("lua", move |_| {
            let script = format!(
                "local work = dofile('{DIRECTORY}/features.lua').{name}({size})
                local start, result = os.clock(), 0
                for _ = 1, {call_count} do result = work() end
                io.stderr:write('@ns ', (os.clock() - start) * 1e9 / {size} / {call_count}, '\\n')
                print(result)"
            );
            let mut lua = clean_command("lua5.4");
            lua.args(["-e", &script]);
            Ok(lua)
        })
    }
}
