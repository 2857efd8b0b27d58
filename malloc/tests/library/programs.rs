//! Real programs give the same output under the library as without it.

use std::process::Command;

use tempfile::TempDir;

use crate::support::{EVERY_SETTING, assert_hits, plain, preloaded, stderr, succeed};

/// Runs a shell script in an empty folder, with `$ROOT` as the repository.
fn same_output(script: &str) {
    let run = |mut shell: Command| {
        let folder = TempDir::new().unwrap();
        shell.env("ROOT", concat!(env!("CARGO_MANIFEST_DIR"), "/.."));
        succeed(shell.args(["-ec", script]).current_dir(&folder))
    };
    let expected = run(plain("sh"));
    assert!(!expected.stdout.is_empty());
    for gates in EVERY_SETTING {
        let output = run(preloaded("sh", gates));
        assert!(output.stdout == expected.stdout, "the output differs under {gates:?}");
        match gates {
            [("HAKMEM_STATS", _)] => assert_hits(stderr(&output)),
            _ => assert_eq!(stderr(&output), stderr(&expected)),
        }
    }
}

#[test]
#[ignore = "needs python3"]
fn python() {
    same_output(r#"PYTHONMALLOC=malloc python3 "$ROOT/bench/programs/records.py" 5000"#);
}

#[test]
#[ignore = "needs git"]
fn git() {
    same_output(
        r#"
        export GIT_AUTHOR_DATE='@0 +0000' GIT_COMMITTER_DATE='@0 +0000'
        git init --quiet --initial-branch=main
        git config user.name test
        git config user.email test@example.org
        for step in 1 2 3 5 7; do
            for file in 1 2 3 4; do seq "$file" "$step" 20000 > "numbers-$file"; done
            cp -R "$ROOT/core/src" "sources-$step"
            git add .
            git commit --quiet --message "step $step"
        done
        git -c pack.threads=4 gc --quiet --aggressive
        git fsck --no-progress
        git log --patch --find-copies
        git grep --threads=4 --count unsafe
        "#,
    );
}

#[test]
#[ignore = "needs sqlite3"]
fn sqlite() {
    same_output(
        r#"
        sqlite3 -cmd '.parameter set @rows 10000' orders.db < "$ROOT/bench/programs/orders.sql"
        sqlite3 orders.db 'PRAGMA integrity_check' .dump
        "#,
    );
}

#[test]
#[ignore = "needs c++"]
fn a_cxx_compile() {
    same_output(r#"c++ -frandom-seed=0 -S -o - "$ROOT/bench/programs/templates.cpp""#);
}
