//! The bugs that `mutants` plants, and what must catch each.

use anyhow::{Result, ensure};

use super::fuzz::Target;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Check {
    /// The models whose names contain this.
    Loom(&'static str),
    Tsan,
    Fuzz(Target),
}

pub struct Mutant {
    pub name: &'static str,
    pub check: Check,
    pub file: &'static str,
    /// Occurs once in the file.
    old: &'static str,
    new: &'static str,
}

impl Mutant {
    pub fn plant(&self, text: &str) -> Result<String> {
        let Self { name, file, old, new, .. } = self;
        let count = text.matches(old).count();
        ensure!(count == 1, "`{name}` needs `{old}` once in {file}, not {count} times");
        Ok(text.replace(old, new))
    }
}

pub const MUTANTS: &[Mutant] = &[
    Mutant {
        name: "reset without drain",
        check: Check::Loom("switches"),
        file: "core/src/heap/cache/control.rs",
        old: "state.drain(&self.backend);",
        new: "for class in <G::Class as super::class::AnyClass>::all() {
                while state.pop_slow(class).is_some() {}
            }
            state.drain(&self.backend);",
    },
    Mutant {
        name: "flip before drain",
        check: Check::Loom("switches"),
        file: "core/src/heap/cache/control.rs",
        old: "state.drain(&self.backend);",
        new: "state.set_order(self.config().order); state.drain(&self.backend);",
    },
    Mutant {
        name: "reclaim without fence",
        check: Check::Loom("reclaim"),
        file: "core/src/heap/cache/reclaim.rs",
        old: "!self.caches.fence_all_threads()",
        new: "false",
    },
    Mutant {
        name: "ring pop unclaimed",
        check: Check::Loom("reclaim"),
        file: "core/src/heap/cache/bin.rs",
        old: "else { u32::MAX }",
        new: "else { count }",
    },
    Mutant {
        name: "stale pagemap hint",
        check: Check::Loom("pagemap_hint"),
        file: "core/src/heap/paged/arena.rs",
        old: "Entry::FOREIGN",
        new: "Entry::spans(0, page)",
    },
    Mutant {
        name: "weakened ordering",
        check: Check::Loom("page_table"),
        file: "core/src/heap/paged/pagemap.rs",
        old: "link.load(Acquire)",
        new: "link.load(Relaxed)",
    },
    Mutant {
        name: "dropped lock",
        check: Check::Loom("last_page"),
        file: "core/src/heap/lock.rs",
        old: "self.lock.with(\n",
        new: "init!(NoLock).with(",
    },
    Mutant {
        name: "no retry unless an IPI was sent",
        check: Check::Loom("another_cache"),
        file: "core/src/heap/cache/slow_path.rs",
        old: "if !C::IS_SINGLE {",
        new: "if !C::IS_SINGLE && self.count_stale_caches() != 0 {",
    },
    Mutant {
        name: "IPI not sent",
        check: Check::Loom("another_cache"),
        file: "core/src/heap/cache/slow_path.rs",
        old: "self.caches.poll_others();",
        new: "",
    },
    Mutant {
        name: "zone ignored by the search",
        check: Check::Fuzz(Target::Heap),
        file: "core/src/heap/dense/span_set.rs",
        old: "(key.is_releasable, key.pool) != (is_releasable, pool)",
        new: "key.is_releasable != is_releasable",
    },
    Mutant {
        name: "spin lock released early",
        check: Check::Tsan,
        file: "core/src/heap/lock.rs",
        old: "let _guard = self.0.lock();",
        new: "drop(self.0.lock());",
    },
    Mutant {
        name: "guard removed",
        check: Check::Fuzz(Target::Guard),
        file: "core/src/heap/paged/header.rs",
        old: ".is_multiple_of(BOUNDARY)",
        new: " < BOUNDARY",
    },
    Mutant {
        name: "ownership test removed",
        check: Check::Fuzz(Target::Guard),
        file: "core/src/heap/paged/pagemap.rs",
        old: "self.get(address)?.class_at(address)",
        new: "if address % 4096 != 0 && address > 4096 && (address as isize) > 0 {
                let header = usize::from(unsafe { *((address - 1) as *const u8) });
                if header >> 4 == 0xA { return Class::new(size_class::FIRST_HEADER + header % 16); }
            }
            self.get(address)?.class_at(address)",
    },
    Mutant {
        name: "quota without its limit",
        check: Check::Fuzz(Target::Heap),
        file: "core/src/heap/diagnostics/quota.rs",
        old: "bytes <= usage.limit",
        new: "bytes / 2 <= usage.limit",
    },
    Mutant {
        name: "free credited to the calling task",
        check: Check::Fuzz(Target::Heap),
        file: "core/src/heap/diagnostics/tagged.rs",
        old: "let (block, tagged, owner) = read_tag(ptr, layout);",
        new: "let ((block, tagged, _), owner) = (read_tag(ptr, layout), (self.get_owner)());",
    },
    Mutant {
        name: "bank outside the fallback order",
        check: Check::Fuzz(Target::Heap),
        file: "core/src/heap/diagnostics/banks.rs",
        old: "self.find_rank(bank) == Some(rank)",
        new: "self.find_rank(bank) <= Some(rank)",
    },
    Mutant {
        name: "leading canary unchecked",
        check: Check::Fuzz(Target::Heap),
        file: "core/src/heap/diagnostics/block_list.rs",
        old: " || (*node).leading_canary != canary",
        new: "",
    },
    Mutant {
        name: "resized block moved in the list",
        check: Check::Fuzz(Target::Heap),
        file: "core/src/heap/diagnostics/block_list.rs",
        old: "links.insert((*placeholder).newer, node, (*placeholder).older)",
        new: "{ links.remove(placeholder); links.insert(null_mut(), node, links.newest) }",
    },
    Mutant {
        name: "poison unchecked in a partial word",
        check: Check::Fuzz(Target::Heap),
        file: "core/src/heap/diagnostics/hardened.rs",
        old: "prefix.iter().chain(suffix)",
        new: "prefix.iter().chain(&suffix[..0])",
    },
    Mutant {
        name: "verifier bound off by one",
        check: Check::Fuzz(Target::Image),
        file: "core/src/bytecode/verifier.rs",
        old: "= [refs; 3];",
        new: "= [refs + 1; 3];",
    },
    Mutant {
        name: "operator miscompiled by the optimiser",
        check: Check::Fuzz(Target::Programs),
        file: "compiler/src/passes/simplify.rs",
        old: "(JumpIfLe, true) => (JumpIfLt, 1),",
        new: "(JumpIfLe, true) => (JumpIfLt, 0),",
    },
    Mutant {
        name: "operator miscompiled by the native back end",
        check: Check::Fuzz(Target::Programs),
        file: "core/src/codegen/generator/divide.rs",
        old: "Constant(size as i64 - bits)",
        new: "Constant(size as i64 - 1 - bits)",
    },
    Mutant {
        name: "operator miscompiled by the cc back end",
        check: Check::Fuzz(Target::Programs),
        file: "core/src/codegen/c/expression.rs",
        old: "{signed_a} >> {count}",
        new: "{a} >> {count}",
    },
];

#[test]
fn every_bug_can_still_be_planted() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).with_file_name("");
    for mutant in MUTANTS {
        mutant.plant(&std::fs::read_to_string(root.join(mutant.file)).unwrap()).unwrap();
    }
}
