//! Compiles `match` to a backtracking automaton.
//!
//! Consecutive arms that test one value share a multiway branch on it, and each group of arms that it
//! selects is compiled in the same way. No arm is duplicated, so the code is linear in the patterns.

use foldhash::HashMap;
use hakmem_core::bytecode::{Op, PanicKind};

use super::lowering::{Dest, Lowering};
use super::switch::MAX_SWITCH_TARGETS;
use crate::ir::{Arg, Label, Slots};
use crate::typeck::tree::{Arm, Expr, Pattern, PatternKind};
use crate::typeck::types::Type;
use crate::typeck::value::Value;

/// Under this many multiway branches, arms are tested one by one. It bounds the recursion.
const MAX_SWITCH_DEPTH: u32 = 16;

const CHANGED_SCRUTINEE: &str = "no arm matches, because a guard changed the matched struct";

/// What remains to do before the body of an arm runs.
struct Row<'a> {
    arm: Arm<'a>,
    /// Patterns other than wildcards, bindings and tuples, each with the value that it tests.
    tests: Vec<(Pattern<'a>, Slots)>,
    bindings: Vec<(usize, Slots)>,
}

/// What a multiway branch can select by.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
enum Key<'a> {
    /// An integer, or the index of a variant.
    Integer(i128),
    Str(&'a str),
}

/// Rows whose tests of one value accept the same keys.
struct Group<'a> {
    keys: Vec<Key<'a>>,
    rows: Vec<Row<'a>>,
}

/// Where each arm's value goes, and the label after the `match`.
type Exit = (Dest, Label);

/// The sorted keys that select `pattern`, if a multiway branch can.
fn collect_keys<'a>(pattern: Pattern<'a>) -> Option<Vec<Key<'a>>> {
    let get_key = |pattern: Pattern<'a>| match pattern.kind {
        PatternKind::Value(value @ (Value::Int(_) | Value::U64(_) | Value::Bool(_))) => {
            Some(Key::Integer(value.to_integer()))
        }
        PatternKind::Value(Value::Str(text)) => Some(Key::Str(text)),
        PatternKind::Variant(variant, _) => Some(Key::Integer(variant as i128)),
        _ => None,
    };
    let PatternKind::Or(alternatives) = pattern.kind else { return Some(vec![get_key(pattern)?]) };
    let ignores_fields =
        |it: Pattern| it.children().iter().all(|it| matches!(it.kind, PatternKind::Wildcard));
    let keys = alternatives.iter().map(|&it| get_key(it).filter(|_| ignores_fields(it)));
    let mut keys = keys.collect::<Option<Vec<_>>>()?;
    keys.sort_unstable();
    keys.dedup();
    Some(keys)
}

fn reads_struct(pattern: Pattern) -> bool {
    matches!(pattern.kind, PatternKind::Struct(_))
        || pattern.children().iter().any(|it| reads_struct(it))
}

impl Row<'_> {
    /// The index of the test of `value`.
    fn find_test(&self, value: Slots) -> Option<usize> {
        self.tests.iter().position(|&(_, tested)| tested == value)
    }
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn lower_match(&mut self, scrutinee: Expr<'a>, arms: &[Arm<'a>], dest: Dest) {
        let value =
            self.lower_slots_as(scrutinee, arms.first().map_or(scrutinee.ty, |arm| arm.pattern.ty));
        let mut rows = Vec::with_capacity(arms.len());
        for &arm in arms {
            let mut row = Row { arm, tests: Vec::new(), bindings: Vec::new() };
            self.declare_bindings(arm.pattern);
            self.add_test(&mut row, arm.pattern, value);
            rows.push(row);
        }
        // Each arm reads a struct's fields anew, so a guard that assigns one may make all arms fail.
        let may_fail = arms.iter().any(|arm| arm.guard.is_some())
            && arms.iter().any(|arm| reads_struct(arm.pattern));
        let (on_mismatch, end) = (may_fail.then(|| self.code.label()), self.code.label());
        self.emit_rows(rows, on_mismatch, (dest, end), 0);
        if let Some(label) = on_mismatch {
            self.bind(label);
            let message = self.load_temporary(Value::Str(CHANGED_SCRUTINEE), Type::Str);
            self.emit(Op::Panic, &[message.into(), Arg::Imm(PanicKind::Assertion as i32)]);
            self.emit_unreachable();
        }
        self.bind(end);
    }

    /// Adds to `row` that `value` must match `pattern`. This emits no code.
    fn add_test(&self, row: &mut Row<'a>, pattern: Pattern<'a>, value: Slots) {
        match pattern.kind {
            PatternKind::Wildcard => {}
            PatternKind::Bind(local, inner) => {
                row.bindings.push((local, value));
                self.add_test(row, inner, value);
            }
            PatternKind::Tuple(elements) => {
                let members = self.split_members(value, pattern.ty.parts());
                elements.iter().zip(members).for_each(|(it, slots)| self.add_test(row, it, slots));
            }
            _ => row.tests.push((pattern, value)),
        }
    }

    /// Runs the first of `rows` that matches. Without `on_mismatch`, one is known to.
    fn emit_rows(
        &mut self,
        rows: Vec<Row<'a>>,
        on_mismatch: Option<Label>,
        exit: Exit,
        depth: u32,
    ) {
        let mut rows = rows.into_iter().peekable();
        while let Some(first) = rows.peek() {
            let switch = first.tests.first().copied().filter(|_| depth < MAX_SWITCH_DEPTH);
            let groups = switch.map_or_default(|(_, value)| take_groups(&mut rows, value));
            let single_row = rows.next_if(|_| groups.is_empty());
            let next = rows.peek().map(|_| self.code.label());
            match (single_row, switch) {
                (Some(row), _) => self.emit_row(row, next.or(on_mismatch), exit),
                (None, Some(test)) => {
                    self.emit_groups(test, groups, next.or(on_mismatch), exit, depth)
                }
                (None, None) => unreachable!("groups come from a test"),
            }
            next.into_iter().for_each(|label| self.bind(label));
        }
    }

    /// Branches on the value of `first_test` to `groups`.
    fn emit_groups(
        &mut self,
        first_test: (Pattern<'a>, Slots),
        groups: Vec<Group<'a>>,
        on_mismatch: Option<Label>,
        exit: Exit,
        depth: u32,
    ) {
        let (ty, value) = (first_test.0.ty, first_test.1);
        let labels = Vec::from_iter(groups.iter().map(|_| self.code.label()));
        let (mut cases, mut string_cases) = (Vec::new(), Vec::new());
        for (group, &label) in groups.iter().zip(&labels) {
            group.keys.iter().for_each(|&key| match key {
                Key::Integer(key) => cases.push((key, label)),
                Key::Str(text) => string_cases.push((text, label)),
            });
        }
        match ty {
            Type::Str => self.emit_string_switch(value.first(), string_cases, on_mismatch),
            _ => self.emit_switch(ty, value, cases, on_mismatch),
        }
        for (Group { mut rows, .. }, label) in groups.into_iter().zip(labels) {
            self.bind(label);
            let mut fields = None;
            for row in &mut rows {
                let (pattern, _) =
                    row.tests.remove(row.find_test(value).expect("the row is in a group"));
                if let PatternKind::Variant(variant, patterns) = pattern.kind {
                    let fields =
                        fields.get_or_insert_with(|| self.read_variant_fields(ty, variant, value));
                    patterns
                        .iter()
                        .zip(fields)
                        .for_each(|(it, slots)| self.add_test(row, it, *slots));
                }
            }
            self.emit_rows(rows, on_mismatch, exit, depth + 1);
        }
    }

    fn emit_row(&mut self, row: Row<'a>, on_mismatch: Option<Label>, exit: Exit) {
        row.tests
            .into_iter()
            .for_each(|(pattern, value)| self.test_pattern(pattern, value, on_mismatch));
        row.bindings.into_iter().for_each(|(local, value)| self.initialise_local(local, value));
        match (row.arm.guard, on_mismatch) {
            (Some(guard), Some(target)) => self.require_condition(guard, target),
            (guard, _) => guard.into_iter().for_each(|guard| self.lower(guard, Dest::Discard)),
        }
        self.lower_exit(exit, Some(row.arm.body));
    }
}

/// Takes the leading `rows` that one multiway branch on `value` can select among.
fn take_groups<'a>(
    rows: &mut std::iter::Peekable<impl Iterator<Item = Row<'a>>>,
    value: Slots,
) -> Vec<Group<'a>> {
    let mut groups: Vec<Group> = Vec::new();
    let mut group_indexes = HashMap::default();
    while let Some(keys) =
        rows.peek().and_then(|row| collect_keys(row.tests[row.find_test(value)?].0))
    {
        let index = match keys.iter().find_map(|key| group_indexes.get(key).copied()) {
            Some(index) if groups.get(index).is_some_and(|it: &Group| it.keys == keys) => index,
            Some(_) => break,
            None if groups.len() == MAX_SWITCH_TARGETS => break,
            None => {
                group_indexes.extend(keys.iter().map(|&key| (key, groups.len())));
                groups.push(Group { keys, rows: Vec::new() });
                groups.len() - 1
            }
        };
        groups[index].rows.extend(rows.next());
    }
    groups
}
