//! `layers`: every module imports only from the layers below it, and no imports form a cycle.

mod imports;

use std::collections::BTreeMap;

use anyhow::{Result, anyhow, ensure};
use petgraph::algo::tarjan_scc;
use petgraph::graphmap::DiGraphMap;
use proc_macro2::TokenStream;
use walkdir::WalkDir;
use xshell::Shell;

use imports::{Path, find_imports};

/// A module, and its layers from the bottom. Layers joined by `|` do not import each other.
/// Submodules that are not listed are only checked for cycles.
type LayerOrder = (&'static str, &'static str);

const CORE: &[LayerOrder] = &[
    ("", "bytecode|heap vm|codegen activation jit aot"),
    ("heap", "cache paged|embedded dense api diagnostics"),
    ("bytecode", "opcode instruction format reader verifier"),
    ("vm", "fuel object module|gc stack machine runtime interpreter api"),
    ("codegen", "ir target isa|optimise regalloc|lower|c generator"),
    ("jit", "backend entry_point profile region|validation tiering engine shared attach"),
];

/// The back end is below `syntax`, so that it cannot import from any front end.
const COMPILER: &[LayerOrder] =
    &[("", "ir passes|regalloc|encode backend syntax|library|wasm typeck lower|editor")];

const CRATES: [(&str, &[LayerOrder]); 6] = [
    ("core", CORE),
    ("compiler", COMPILER),
    ("std-shim", &[("", "heap|jit")]),
    ("malloc", &[]),
    ("capi", &[("", "heap|crowny")]),
    ("cli", &[]),
];

pub fn run(sh: &Shell) -> Result<()> {
    let mut violation_count = 0;
    for (name, orders) in CRATES {
        let sources = read_sources(&sh.current_dir().join(name).join("src"))?;
        for violation in find_violations(&sources, orders) {
            println!("{name}: {violation}");
            violation_count += 1;
        }
    }
    ensure!(violation_count == 0, "{violation_count} layer violations");
    Ok(())
}

fn read_sources(directory: &std::path::Path) -> Result<BTreeMap<Path, TokenStream>> {
    let mut sources = BTreeMap::new();
    for entry in WalkDir::new(directory) {
        let file = entry?.into_path();
        if file.extension().is_some_and(|extension| extension == "rs") {
            let stem = file.strip_prefix(directory)?.with_extension("");
            let mut module = Path::from_iter(stem.iter().map(|it| it.display().to_string()));
            module.pop_if(|name| matches!(name.as_str(), "mod" | "lib" | "main"));
            let tokens = std::fs::read_to_string(&file)?.parse();
            sources.insert(module, tokens.map_err(|error| anyhow!("{file:?}: {error}"))?);
        }
    }
    Ok(sources)
}

fn find_violations(sources: &BTreeMap<Path, TokenStream>, orders: &[LayerOrder]) -> Vec<String> {
    let mut violations = Vec::new();
    for (parent, order) in orders {
        for layer in order.split([' ', '|']) {
            let module = parse_path(&format!("{parent}::{layer}"));
            if !sources.contains_key(&module) {
                violations.push(format!("layer {} does not exist", module.join("::")));
            }
        }
    }

    // An import is an edge between two children of the modules' closest common ancestor, or
    // between a child and that ancestor's own file.
    let imports = find_imports(sources);
    let mut graph = DiGraphMap::<_, _>::new();
    for (importer, imported) in &imports {
        let depth = importer.iter().zip(imported).take_while(|(a, b)| a == b).count();
        let description = format!("{} imports {}", importer.join("::"), imported.join("::"));
        let order = orders.iter().find(|(parent, _)| parse_path(parent) == importer[..depth]);
        let get_level = |module: &Path| {
            let (name, (_, order)) = (module.get(depth)?, order?);
            order.split(' ').position(|level| level.split('|').any(|layer| layer == name))
        };
        if get_level(importer).zip(get_level(imported)).is_some_and(|(from, to)| from <= to) {
            violations.push(format!("{description}, which is not in a lower layer"));
            continue;
        }
        let [from, to] = [importer, imported].map(|it| (&it[..depth], it.get(depth)));
        graph.add_edge(from, to, description);
    }
    for cycle in tarjan_scc(&graph).into_iter().filter(|component| component.len() > 1) {
        let edges = graph.all_edges().filter(|(a, b, _)| cycle.contains(a) && cycle.contains(b));
        let descriptions = Vec::from_iter(edges.map(|(.., description)| description.as_str()));
        violations.push(format!("import cycle: {}", descriptions.join("; ")));
    }
    violations
}

fn parse_path(text: &str) -> Path {
    text.split("::").filter(|segment| !segment.is_empty()).map(String::from).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn check_files(files: &[(&str, &str)], order: &'static str) -> Vec<String> {
        let sources = files.iter().map(|(name, text)| (parse_path(name), text.parse().unwrap()));
        find_violations(&sources.collect(), &[("", order)])
    }

    #[test]
    fn accepts_downward_imports_and_ignores_unit_tests() {
        let files = [
            ("", "pub use high::High; pub use low::Low;"),
            ("low", "pub struct Low; mod tests { use crate::High; }"),
            ("high", "use crate::Low; pub struct High(other::low::Item);"),
        ];
        assert_eq!(check_files(&files, "low high"), [""; 0]);
    }

    #[test]
    fn reports_upward_imports_in_every_form() {
        for text in [
            "use crate::high::High;",
            "use super::{high::{self, High}};",
            "use crate::Alias;",
            "fn f() { assert!(crate::high::IS_SET); }",
            "mod inner { type T = super::super::high::High; }",
        ] {
            let files = [("", "pub use high::High as Alias;"), ("low", text), ("high", "")];
            let expected = ["low imports high, which is not in a lower layer"];
            assert_eq!(check_files(&files, "low high"), expected, "{text}");
            assert_eq!(check_files(&files, "low|high"), expected, "{text}");
        }
    }

    #[test]
    fn reports_cycles_between_directories_and_missing_layers() {
        let files = [
            ("", ""),
            ("a", ""),
            ("a::x", "use crate::b::B;"),
            ("a::y", ""),
            ("b", "use crate::a::y::Y;"),
        ];
        let expected = ["layer c does not exist", "import cycle: a::x imports b; b imports a::y"];
        assert_eq!(check_files(&files, "c"), expected);
    }
}
