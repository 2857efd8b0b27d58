//! Jump threading: a path that sets a register to a constant skips the test of it that follows.
//!
//! An inlined function that returns an `Option` sets the tag on each path, and its caller tests the
//! tag at once. Afterwards nothing reads the tag.

use std::ops::Range;

use hakmem_core::bytecode::Op;

use super::fold::fold_branch;
use crate::ir::table::Table;
use crate::ir::{Arg, Code, Instr, Label, Node, Reg, Role};

/// How many nodes before a jump the constant may be loaded.
const MAX_DISTANCE: usize = 12;

/// The most loads of constants before a test, which a path that skips the test gets a copy of.
const MAX_COPIED_LOADS: usize = 2;

/// The most tests that one path skips.
const MAX_TESTS: usize = 8;

/// Returns whether it has redirected any path.
pub fn thread_jumps(code: &mut Code, positions: &mut Table<Label, usize>) -> bool {
    code.locate_labels(positions);
    let (mut has_redirected, mut additions) = (false, Vec::new());
    for at in 1..code.nodes.len() {
        let (label, falls_through) = match code.nodes[at] {
            Node::Instr(jump) if jump.op == Op::Jump => (jump.target(), false),
            Node::Label(label) => (Some(label), true),
            _ => continue,
        };
        // A loop is entered only at its head, and a jump back is where the VM checks its fuel.
        let Some(&start) = label.and_then(|it| positions.get(it)).filter(|&&start| start >= at)
        else {
            continue;
        };
        let loads = code.nodes[start + 1..]
            .iter()
            .take(MAX_COPIED_LOADS)
            .take_while(|it| is_local_load(code, it));
        let loads = start + 1..start + 1 + loads.count();
        let Some((test, position, is_taken)) = resolve_tests(code, at, loads.clone()) else {
            continue;
        };
        additions.extend(code.nodes[loads].iter().map(|&load| (at, load)));
        let target = test.target().filter(|_| is_taken).unwrap_or_else(|| {
            let next = code.label();
            code.insertions.before(position + 1, Node::Label(next));
            next
        });
        match &mut code.nodes[at] {
            Node::Instr(jump) if !falls_through => jump.retarget(target),
            _ => additions.push((at, Node::Instr(Instr::jump(target, test.site)))),
        }
        has_redirected = true;
    }
    // After the labels, since the paths that come to those must also run these.
    additions.into_iter().for_each(|(at, node)| code.insertions.before(at, node));
    code.commit();
    has_redirected
}

fn is_local_load(code: &Code, node: &Node) -> bool {
    node.instr().is_some_and(|instr| {
        matches!(instr.op, Op::LoadConstant | Op::LoadNone | Op::LoadStr)
            && instr.result().is_some_and(|reg| code[reg].role == Role::Local)
    })
}

/// The instruction that last writes `reg` in the straight-line code that ends `preceding`.
fn find_definition(preceding: &[Node], reg: Reg) -> Option<&Instr> {
    let instrs = preceding.iter().rev().take(MAX_DISTANCE).map_while(Node::instr);
    instrs
        .take_while(|instr| !instr.properties().is_final)
        .find(|instr| instr.results().any(|it| it == reg))
}

/// Runs the tests after `loads` on a path that comes from position `from`. Returns the last
/// one whose outcome is known, its position, and whether it is taken.
fn resolve_tests(code: &Code, from: usize, loads: Range<usize>) -> Option<(Instr, usize, bool)> {
    let (mut resolved, start) = (None, loads.end);
    let is_unchanged = |test: &&Instr| {
        test.args[0]
            .reg()
            .is_some_and(|reg| find_definition(&code.nodes[loads.clone()], reg).is_none())
    };
    for (position, node) in (start..).zip(&code.nodes[start..]).take(MAX_TESTS) {
        let Some(is_taken) =
            node.instr().filter(is_unchanged).and_then(|test| predict(code, from, test))
        else {
            break;
        };
        resolved = node.instr().map(|&test| (test, position, is_taken));
        if is_taken {
            break;
        }
    }
    resolved
}

/// Whether the branch `test` is taken on a path that comes from position `from`.
fn predict(code: &Code, from: usize, test: &Instr) -> Option<bool> {
    test.target()?;
    let reg = test.args[0].reg().filter(|&reg| code[reg].role.is_private())?;
    let definition = find_definition(&code.nodes[..from], reg)?;
    match (test.op, definition.op) {
        (Op::JumpIfNone | Op::JumpIfSome, Op::LoadNone) => Some(test.op == Op::JumpIfNone),
        (Op::JumpIfNone | Op::JumpIfSome, Op::NewStruct) => Some(test.op == Op::JumpIfSome),
        _ if let Arg::Imm(value) = test.args[1] => {
            fold_branch(test.op, definition.loaded_constant()?, value.into())
        }
        _ => None,
    }
}
