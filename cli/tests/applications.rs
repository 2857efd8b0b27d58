//! The benchmarks' applications print what their Lua versions print.
//!
//! Each file in `tests/applications` is the output of `lua5.4 bench/scripts/lua/NAME.lua 120`.

use std::process::Command;

#[test]
fn each_application_matches_its_lua_version_on_each_engine() {
    for name in ["filters", "hashes", "json", "logs", "machine", "routes", "rules", "scheduler"] {
        let expected = std::fs::read_to_string(format!("tests/applications/{name}.out")).unwrap();
        for engine in ["off", "native"] {
            let output = Command::new(env!("CARGO_BIN_EXE_crowny"))
                .args(["run", "--jit-wait", "--jit", engine])
                .args([&format!("../bench/scripts/crowny/{name}.cy"), "120"])
                .output()
                .unwrap();
            let [stdout, stderr] = [output.stdout, output.stderr].map(String::from_utf8);
            assert_eq!(
                (&*stdout.unwrap(), &*stderr.unwrap()),
                (&*expected, ""),
                "{name}, {engine}"
            );
        }
    }
}
