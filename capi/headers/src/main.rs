//! Writes the headers in `capi/include`, or with `--check` fails if they are stale.

use std::path::Path;

use anyhow::{Result, ensure};
use cbindgen::{Builder, Config};

/// Each header, and the module of `capi/src` that it declares.
const HEADERS: [(&str, &str); 2] = [("hakmem_embedded", "heap"), ("crowny", "crowny")];

fn main() -> Result<()> {
    let is_check = std::env::args().any(|argument| argument == "--check");
    let directory = Path::new(env!("CARGO_MANIFEST_DIR"));
    for (name, module) in HEADERS {
        let config = Config::from_file(directory.join(format!("{name}.toml")))
            .map_err(anyhow::Error::msg)?;
        let source = directory.join(format!("../src/{module}/mod.rs"));
        let bindings = Builder::new().with_config(config).with_src(source).generate()?;
        let mut generated = Vec::new();
        bindings.write(&mut generated);
        let header = directory.join(format!("../include/{name}.h"));
        if is_check {
            let is_current = std::fs::read(header)? == generated;
            ensure!(is_current, "capi/include/{name}.h is stale: run `cargo xtask headers`");
        } else {
            std::fs::write(header, generated)?;
        }
    }
    Ok(())
}
