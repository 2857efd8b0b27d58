//! Loading the files that `mod` declares.

use std::io::ErrorKind;
use std::sync::{Arc, Mutex};

use crowny_compiler::{Compiler, MAX_SOURCE_SIZE, compile};
use hakmem_core::vm::{Image, Vm};

fn create_compiler(modules: &'static [(&str, &str)]) -> Compiler {
    Compiler::new().name("main.cy").modules(|name| {
        let module = modules.iter().find(|module| module.0 == name);
        Ok(module.ok_or(ErrorKind::NotFound)?.1)
    })
}

fn run_image(bytes: &[u8]) -> Vec<String> {
    let mut output = Vec::new();
    Vm::builder(Image::new(bytes).unwrap(), &std::alloc::System)
        .bind("print", |line: &str| output.push(line.to_owned()))
        .load()
        .unwrap()
        .run()
        .unwrap();
    output
}

fn get_error(compiler: &Compiler, script: &str) -> String {
    compiler.compile(script).unwrap_err().to_string()
}

#[test]
fn a_shared_module_is_loaded_and_run_once_before_its_users() {
    let requests = Arc::new(Mutex::new(Vec::new()));
    let log = requests.clone();
    let compiler = Compiler::new().modules(move |name| {
        log.lock().unwrap().push(name.to_owned());
        let declaration = if name == "base" { "" } else { "mod base;" };
        Ok(format!("\u{feff}print(\"{name}\");\r\n{declaration}"))
    });
    let image = compiler.compile("print(\"main\"); mod left; mod right; mod base;").unwrap();
    assert_eq!(run_image(&image), ["base", "left", "right", "main"]);
    assert_eq!(*requests.lock().unwrap(), ["left", "base", "right"]);
}

#[test]
fn a_file_finds_its_modules_beside_it_unless_there_is_a_callback() {
    let directory = tempfile::tempdir().unwrap();
    let path = directory.path().join("main.cy");
    std::fs::write(&path, "mod units; print(units::KILO);").unwrap();
    std::fs::write(directory.path().join("units.cy"), "pub const KILO = 1000;").unwrap();
    assert_eq!(run_image(&Compiler::new().compile_file(&path).unwrap()), ["1000"]);
    let compiler = create_compiler(&[("units", "pub const KILO = 1024;")]);
    assert_eq!(run_image(&compiler.compile_file(&path).unwrap()), ["1024"]);
    assert!(create_compiler(&[]).compile_file(&path).is_err());
}

#[test]
fn a_missing_module_is_reported_at_its_declaration() {
    let error = get_error(&create_compiler(&[("a", "\nmod absent;")]), "mod a;");
    assert!(error.contains("cannot load module `absent`") && error.contains("a.cy:2:5"), "{error}");
    let error = compile("mod a;").unwrap_err().to_string();
    assert!(error.contains("the host supplies no modules"), "{error}");
}

#[test]
fn a_cycle_is_refused_by_name() {
    let compiler =
        create_compiler(&[("a", "mod b;"), ("b", "mod c;"), ("c", "mod b;"), ("d", "mod d;")]);
    assert!(get_error(&compiler, "mod a;").contains("modules form a cycle: b -> c -> b"));
    assert!(get_error(&compiler, "mod d;").contains("modules form a cycle: d -> d"));
}

#[test]
fn an_error_names_the_file_that_it_is_in() {
    let compiler = create_compiler(&[
        ("unclosed", "\nfn f() {"),
        ("generic", "pub fn double<T>(value: T) -> T {\n    value * 2\n}"),
    ]);
    assert!(get_error(&compiler, "mod unclosed;").contains("unclosed.cy:2:9"));
    let error = get_error(&compiler, "mod generic;\n\nprint(generic::double(true));");
    assert!(error.contains("generic.cy:2:") && error.contains("main.cy:3:16"), "{error}");
    let latin1 = Compiler::new().modules(|_| Ok(b"\xF6"));
    assert_eq!(latin1.compile("mod a;").unwrap_err().diagnostics()[0].file_name(), "a.cy");
}

#[test]
fn the_count_and_the_total_size_of_modules_are_limited() {
    let create_chain = |length: u32| {
        Compiler::new().modules(move |name| {
            let next = name[1..].parse::<u32>().unwrap() + 1;
            Ok(if next < length { format!("mod m{next};") } else { "print(1);".into() })
        })
    };
    assert_eq!(run_image(&create_chain(1000).compile("mod m0;").unwrap()), ["1"]);
    assert!(get_error(&create_chain(1001), "mod m0;").contains("over the limit of 1000 modules"));
    let large = Compiler::new().modules(|_| Ok(" ".repeat(MAX_SOURCE_SIZE / 2)));
    assert!(get_error(&large, "mod a; mod b;").contains("over the limit of 16 MiB"));
}
