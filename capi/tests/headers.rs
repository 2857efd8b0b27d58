//! The headers compile, in the dialects and with the warnings that firmware uses.

use std::process::Command;

#[test]
#[cfg_attr(any(miri, not(unix)), ignore = "it runs `cc`")]
fn each_header_compiles_alone() {
    for header in ["crowny.h", "crowny_values.h", "hakmem_embedded.h"] {
        for dialect in [["-std=c99", "-ffreestanding"], ["-std=c11", "-fhosted"]] {
            let status = Command::new("cc")
                .args([
                    "-fsyntax-only",
                    "-Wall",
                    "-Wextra",
                    "-Wpedantic",
                    "-Wconversion",
                    "-Wcast-qual",
                    "-Werror",
                ])
                .args(dialect)
                .args(["-include", &format!("include/{header}"), "-xc", "/dev/null"])
                .status();
            assert!(status.unwrap().success(), "{header} with {dialect:?}");
        }
    }
}
