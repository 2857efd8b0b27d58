//! Checks the manual's links, and generates its opcode table.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::{Path, PathBuf};

use hakmem_core::bytecode::{Op, Operand};
use pulldown_cmark::{Event, Parser, Tag, TagEnd};

const ROOT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../..");

/// The Markdown files in the repository's root and under `docs`.
fn list_pages() -> Vec<PathBuf> {
    let walk = walkdir::WalkDir::new(ROOT).into_iter();
    let entries =
        walk.filter_entry(|it| it.depth() != 1 || !it.path().is_dir() || it.file_name() == "docs");
    let paths = entries.map(|entry| entry.unwrap().into_path());
    paths.filter(|path| path.extension().is_some_and(|it| it == "md")).collect()
}

/// The anchors that GitHub gives the headings of `page`, but for the suffixes of repeated ones.
fn list_anchors(page: &Path) -> BTreeSet<String> {
    let (mut anchors, mut text) = (BTreeSet::new(), String::new());
    for event in Parser::new(&fs::read_to_string(page).unwrap()) {
        match event {
            Event::Start(Tag::Heading { .. }) => text.clear(),
            Event::Text(part) | Event::Code(part) => text += &part,
            Event::End(TagEnd::Heading(_)) => {
                text.retain(|it| it.is_alphanumeric() || " -_".contains(it));
                anchors.insert(text.to_lowercase().replace(' ', "-"));
            }
            _ => {}
        }
    }
    anchors
}

#[test]
fn every_relative_link_and_anchor_resolves() {
    let (mut link_count, mut broken_links) = (0, Vec::new());
    for page in list_pages() {
        for event in Parser::new(&fs::read_to_string(&page).unwrap()) {
            let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event
            else {
                continue;
            };
            if dest_url.contains("://") {
                continue;
            }
            let (path, anchor) = dest_url.split_once('#').unwrap_or((&dest_url, ""));
            let target = if path.is_empty() { page.clone() } else { page.with_file_name(path) };
            link_count += 1;
            if !target.exists() || !anchor.is_empty() && !list_anchors(&target).contains(anchor) {
                broken_links
                    .push(format!("{}: {dest_url}", page.strip_prefix(ROOT).unwrap().display()));
            }
        }
    }
    assert!(link_count > 100, "found only {link_count} links");
    assert!(broken_links.is_empty(), "broken links:\n{}", broken_links.join("\n"));
}

fn format_opcode_row(op: Op) -> String {
    let operands = op.operands().into_iter().enumerate();
    let operands = operands.filter_map(|(index, operand)| match operand {
        Operand::Unused if op.operands()[index..].iter().all(|&it| it == Operand::Unused) => None,
        _ => Some(format!("{operand:?}{}", if op.is_narrow(index) { "32" } else { "" })),
    });
    let (operands, meaning) =
        (Vec::from_iter(operands).join(", "), op.meaning().replace('|', "\\|"));
    format!("| {} | `{op:?}` | {operands} | {:?} | `{meaning}` |", op as u16, op.class())
}

/// `UPDATE_EXPECT=1` rewrites the page from its marker on.
#[test]
fn the_opcode_page_matches_the_opcode_table() {
    const MARKER: &str = "<!-- generated from the opcode table -->\n";
    let path = format!("{ROOT}/docs/reference/opcodes.md");
    let page = fs::read_to_string(&path).unwrap();
    let mut expected = page.split_inclusive(MARKER).next().unwrap().to_owned();

    let mut ops = Op::ALL.to_vec();
    ops.sort_by_key(|&op| (op.feature() as u8, op));
    for group in ops.chunk_by(|a, b| a.feature() == b.feature()) {
        _ = writeln!(expected, "\n## `{}`\n", group[0].feature().name());
        expected +=
            "| number | name | operands | class | meaning |\n| --- | --- | --- | --- | --- |\n";
        expected.extend(group.iter().map(|&op| format_opcode_row(op) + "\n"));
    }
    expect_test::expect_file![path].assert_eq(&expected);
}
