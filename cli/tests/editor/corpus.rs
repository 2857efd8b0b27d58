//! Seeded property tests over every script in the repository.

use std::fs;
use std::path::{Path, PathBuf};

use crowny_compiler::Compiler;
use crowny_compiler::editor::{Position, Workspace, format};
use crowny_generator::{Choices, EXTERNS, MODULE, check_formatting, generate, insert_comments};
use fastrand::Rng;

use crate::queries::apply_edits;

pub fn get_repository() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap()
}

fn find_scripts(directory: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::from_iter(fs::read_dir(directory).unwrap().map(|it| it.unwrap().path()));
    paths.retain(|path| {
        !path.ends_with("target") && !path.ends_with("node_modules") && !path.is_symlink()
    });
    paths.sort();
    let expand = |path: PathBuf| match path.is_dir() {
        true => find_scripts(&path),
        false => Vec::from_iter(path.extension().is_some_and(|it| it == "cy").then_some(path)),
    };
    paths.into_iter().flat_map(expand).collect()
}

/// A file of tests holds several scripts.
fn read_scripts() -> Vec<String> {
    let directories = ["bench/scripts", "cli/tests", "compiler", "examples", "fuzz/generator"];
    let paths = directories.iter().flat_map(|name| find_scripts(&get_repository().join(name)));
    let files = Vec::from_iter(paths.map(|path| fs::read_to_string(path).unwrap()));
    files.iter().flat_map(|text| text.split("// ---\n").map(str::to_owned)).collect()
}

fn create_random_bytes(random: &mut Rng, count: usize) -> Vec<u8> {
    (0..count).map(|_| random.u8(..)).collect()
}

fn create_compiler() -> Compiler {
    Compiler::new().externs(EXTERNS).strip(true).optimise(false)
}

/// Each script has its own sequence, so a new script changes no other case. `CROWNY_TEST_SEED`
/// selects other cases.
fn create_random(script: &str) -> Rng {
    let seed: u64 = std::env::var("CROWNY_TEST_SEED").map_or(0, |seed| seed.parse().unwrap());
    Rng::with_seed(seed << 32 | script.len() as u64)
}

fn pick_position(script: &str, random: &mut Rng) -> (usize, Position) {
    let index = script.floor_char_boundary(random.usize(..=script.len()));
    let line = script[..index].matches('\n').count() as u32;
    let column = script[..index].rsplit('\n').next().unwrap().encode_utf16().count() as u32;
    (index, Position { line, column })
}

#[test]
fn formatting_preserves_every_script_with_random_comments() {
    let (mut random, compiler) = (create_random(""), create_compiler().modules(|_| Ok(MODULE)));
    let mut scripts = read_scripts();
    scripts.extend(
        (0..4).map(|_| generate(&mut Choices::new(&create_random_bytes(&mut random, 1000)))),
    );
    let mut formatted_count = 0;
    for script in &scripts {
        let decisions = create_random_bytes(&mut create_random(script), script.len());
        let commented = insert_comments(script, &mut Choices::new(&decisions));
        let is_formatted =
            check_formatting(&commented, |it| format(it, "script"), |it| compiler.compile(it).ok());
        formatted_count += usize::from(is_formatted);
    }
    // The others test syntax errors.
    assert!(formatted_count > scripts.len() * 3 / 4, "{formatted_count} of {}", scripts.len());
}

#[test]
fn example_scripts_are_formatted() {
    let paths = find_scripts(&get_repository().join("examples/scripts"));
    assert!(!paths.is_empty());
    for path in paths {
        let script = fs::read_to_string(&path).unwrap();
        assert!(format(&script, "").unwrap() == script, "run `crowny fmt {}`", path.display());
    }
}

#[test]
fn analysis_agrees_with_the_compiler_on_damaged_scripts() {
    let compiler = create_compiler().tests(true);
    let (mut workspace, path) = (Workspace::new(EXTERNS), Path::new("script.cy"));
    for mut script in read_scripts() {
        let mut random = create_random(&script);
        let (start, position) = pick_position(&script, &mut random);
        let end = script.floor_char_boundary(start + random.choice([0, 1, 3, 10, 100]).unwrap());
        script.replace_range(
            start..end,
            random.choice(["", "", ".", "::", "(", "{", "\"", "x"]).unwrap(),
        );
        workspace.set_buffer(path.into(), &script);
        let diagnostics = workspace.check(path).diagnostics;
        let mut errors = diagnostics.iter().filter(|it| it.is_error);
        match compiler.compile(&script) {
            Ok(_) => assert!(errors.next().is_none(), "{script}\n{diagnostics:?}"),
            // These come from the passes after the checker.
            Err(error)
                if ["limit", "a test returns"]
                    .iter()
                    .any(|it| error.diagnostics()[0].message().contains(it)) => {}
            Err(error) => {
                let expected = error.diagnostics()[0].message();
                assert!(
                    errors.any(|it| it.message.starts_with(expected)),
                    "{script}\n{error}\n{diagnostics:?}"
                );
            }
        }
        workspace.complete(path, position);
        workspace.describe(path, position);
    }
}

#[test]
fn renaming_to_a_fresh_name_is_refused_only_for_names_that_the_script_does_not_own() {
    let compiler = create_compiler();
    let (mut workspace, path) = (Workspace::new(EXTERNS), Path::new("script.cy"));
    let mut renamed_count = 0;
    for script in read_scripts() {
        workspace.set_buffer(path.into(), &script);
        let (_, position) = pick_position(&script, &mut create_random(&script));
        if workspace.prepare_rename(path, position).is_err() || compiler.compile(&script).is_err() {
            continue;
        }
        let is_label =
            script.lines().nth(position.line as usize).is_some_and(|it| it.contains('\''));
        match workspace.rename(path, position, "fresh_name") {
            Ok(edits) => _ = compiler.compile(apply_edits(&script, &edits)).unwrap(),
            // In a generic function, one name may be the member of several types.
            Err(_) if is_label || script.contains("<T") => continue,
            Err(error) => panic!("{error} at {position:?} in\n{script}"),
        }
        renamed_count += 1;
    }
    assert!(renamed_count > 30, "{renamed_count}");
}
