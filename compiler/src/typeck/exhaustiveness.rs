//! Which values a list of patterns leaves unmatched, and which of the patterns can be reached.
//!
//! The patterns are the rows of a matrix. The search splits the values of the first column into
//! classes that no row distinguishes, and recurses on the rows that match each class. Every
//! constructor is an integer key, so that one routine splits numbers, variants and strings.

use std::ops::RangeInclusive;

use foldhash::HashMap;

use super::checker::{Checked, Checker};
use super::declarations::VariantStyle;
use super::tree::{Arm, Expr, Pattern, PatternKind};
use super::types::{Nominal, Type};
use super::value::Value;
use crate::diagnostic::Problem;
use crate::limits;
use crate::source::Span;

type Keys = RangeInclusive<i128>;

/// The steps that each part of a pattern adds to the budget, which keeps the total time linear.
const STEPS_PER_PART: usize = 100;

/// A column of a row, and a link to the later ones. Rows share their tails.
#[derive(Clone, Copy)]
struct Cell<'a> {
    /// `None` matches everything.
    pattern: Option<Pattern<'a>>,
    next: usize,
    /// Whether this column and all later ones match everything.
    is_irrefutable: bool,
}

/// The cell that ends every row.
const END: usize = 0;

#[derive(Clone, Copy)]
struct Row {
    cell: usize,
    arm: usize,
    /// False if the search decides in another class whether this row is reached.
    is_relevant: bool,
}

/// An unmatched value.
#[derive(Clone)]
enum Witness<'a> {
    Any,
    Constructor(Type<'a>, i128, Vec<Witness<'a>>),
}

/// An unmatched value for each column, with the first column last.
type Witnesses<'a> = Option<Vec<Witness<'a>>>;

struct Search<'c, 's, 'a> {
    checker: &'c mut Checker<'s, 'a>,
    span: Span,
    cells: Vec<Cell<'a>>,
    has_guard: Vec<bool>,
    is_reached: Vec<bool>,
    string_keys: HashMap<&'a [u8], i128>,
    depth: usize,
}

/// Skips bindings. Returns `None` for a pattern that is only a wildcard.
fn strip_bindings(mut pattern: Pattern) -> Option<Pattern> {
    while let PatternKind::Bind(_, inner) = pattern.kind {
        pattern = inner;
    }
    (!matches!(pattern.kind, PatternKind::Wildcard)).then_some(pattern)
}

fn count_parts(pattern: Pattern) -> usize {
    1 + pattern.children().iter().copied().map(count_parts).sum::<usize>()
}

/// The keys of all the values of `ty`.
fn list_keys(ty: Type) -> Vec<Keys> {
    let keys = match ty {
        Type::Char => return vec![0..=0xD7FF, 0xE000..=char::MAX as i128],
        _ if let Some(integer) = ty.as_integer() => integer.min()..=integer.max(),
        Type::Bool => 0..=1,
        Type::Enum(nominal) => 0..=nominal.variant_count as i128 - 1,
        Type::Tuple(_) | Type::Struct(_) => 0..=0,
        // No list of strings or floats covers this.
        _ => i128::from(i64::MIN)..=i128::from(i64::MAX),
    };
    vec![keys]
}

impl<'a> Search<'_, '_, 'a> {
    fn consume_steps(&mut self, step_count: usize) -> Checked<()> {
        let budget = &mut self.checker.match_budget;
        if step_count <= *budget && self.depth <= limits::NESTING as usize {
            *budget -= step_count;
            return Ok(());
        }
        Err(Problem::new(self.span, "these patterns are too complex to check")
            .help("split them into nested `match` expressions")
            .into())
    }

    fn push_cell(&mut self, pattern: Option<Pattern<'a>>, next: usize) -> usize {
        let pattern = pattern.and_then(strip_bindings);
        let is_irrefutable = pattern.is_none() && self.cells[next].is_irrefutable;
        self.cells.push(Cell { pattern, next, is_irrefutable });
        self.cells.len() - 1
    }

    fn get_key(&mut self, value: Value<'a>) -> i128 {
        let bytes = match value {
            Value::Str(text) => text.as_bytes(),
            Value::Packed(bytes) => bytes,
            Value::Float(number) => {
                let magnitude = i128::from(number.abs().to_bits());
                return if number < 0.0 { -magnitude } else { magnitude };
            }
            _ => return value.to_integer(),
        };
        let next_key = self.string_keys.len() as i128;
        *self.string_keys.entry(bytes).or_insert(next_key)
    }

    fn get_keys(&mut self, pattern: Pattern<'a>) -> Keys {
        match pattern.kind {
            PatternKind::Value(value) => self.get_key(value)..=self.get_key(value),
            PatternKind::Range(&[start, end]) => self.get_key(start)..=self.get_key(end),
            PatternKind::Variant(index, _) => index as i128..=index as i128,
            _ => 0..=0,
        }
    }

    /// Appends `row` to `rows`, once for each alternative in its first column.
    fn expand_alternatives(&mut self, row: Row, rows: &mut Vec<Row>) {
        let Cell { pattern, next, .. } = self.cells[row.cell];
        let Some(PatternKind::Or(alternatives)) = pattern.map(|it| it.kind) else {
            return rows.push(row);
        };
        for &alternative in alternatives {
            let cell = self.push_cell(Some(alternative), next);
            self.expand_alternatives(Row { cell, ..row }, rows);
        }
    }

    /// Marks the rows that some value reaches. If `needs_witness`, returns an unmatched value.
    fn visit(
        &mut self,
        mut rows: &[Row],
        width: usize,
        needs_witness: bool,
    ) -> Checked<Witnesses<'a>> {
        self.consume_steps(rows.len() + 1)?;
        while !needs_witness && let [leading @ .., Row { is_relevant: false, .. }] = rows {
            rows = leading;
        }
        while let [first, rest @ ..] = rows
            && self.cells[first.cell].is_irrefutable
        {
            self.is_reached[first.arm] = true;
            if !self.has_guard[first.arm] {
                return Ok(None);
            }
            rows = rest;
        }
        if rows.is_empty() {
            return Ok(needs_witness.then(|| vec![Witness::Any; width]));
        }

        let cell_count = self.cells.len();
        let (mut rows, mut skipped_count) = (rows.to_vec(), 0);
        while rows.iter().all(|row| self.cells[row.cell].pattern.is_none()) {
            self.consume_steps(rows.len())?;
            rows.iter_mut().for_each(|row| row.cell = self.cells[row.cell].next);
            skipped_count += 1;
        }
        let mut expanded = Vec::with_capacity(rows.len());
        rows.into_iter().for_each(|row| self.expand_alternatives(row, &mut expanded));
        self.depth += 1;
        let mut witnesses = self.split_column(&expanded, width - skipped_count, needs_witness)?;
        self.depth -= 1;
        self.cells.truncate(cell_count);
        witnesses.iter_mut().for_each(|it| it.resize(width, Witness::Any));
        Ok(witnesses)
    }

    fn split_column(
        &mut self,
        rows: &[Row],
        width: usize,
        needs_witness: bool,
    ) -> Checked<Witnesses<'a>> {
        let heads = Vec::from_iter(rows.iter().map(|row| self.cells[row.cell].pattern));
        let ty = heads.iter().flatten().next().map_or(Type::Unit, |head| head.ty);
        let (classes, missing_key) = self.split_keys(&heads, ty)?;
        let wildcards = Vec::from_iter((0..rows.len()).filter(|&index| heads[index].is_none()));

        // With a missing key, that class decides everything about the rows that have a wildcard.
        let is_complete = missing_key.is_none();
        let mut found = None;
        if let Some(key) = missing_key {
            let tails = wildcards.iter().map(|&index| rows[index]);
            let tails =
                Vec::from_iter(tails.map(|row| Row { cell: self.cells[row.cell].next, ..row }));
            found = self.visit(&tails, width - 1, needs_witness)?;
            found.iter_mut().for_each(|it| it.push(Witness::Constructor(ty, key, Vec::new())));
        }
        for (key, mut members) in classes {
            let last = *members.last().expect("a class has a row");
            let arity = heads[last].map_or(0, |head| head.children().len());
            members.extend(wildcards.iter().take_while(|&&index| is_complete || index < last));
            members.sort();
            self.consume_steps(members.len() * arity)?;
            let cell_count = self.cells.len();
            let specialised = Vec::from_iter(members.into_iter().map(|index| {
                let (row, head) = (rows[index], heads[index]);
                let fields = (0..arity).rev().map(|field| head.map(|head| head.children()[field]));
                let cell = fields
                    .fold(self.cells[row.cell].next, |next, field| self.push_cell(field, next));
                Row {
                    cell,
                    arm: row.arm,
                    is_relevant: row.is_relevant && (is_complete || head.is_some()),
                }
            }));
            let needs_witness = needs_witness && is_complete && found.is_none();
            if let Some(mut witnesses) =
                self.visit(&specialised, width - 1 + arity, needs_witness)?
            {
                let fields = witnesses.drain(width - 1..).rev().collect();
                witnesses.push(Witness::Constructor(ty, key, fields));
                found = Some(witnesses);
            }
            self.cells.truncate(cell_count);
        }
        Ok(found)
    }

    /// For each class that some of `heads` name, a key of it and their indexes. Also the key
    /// closest to zero that none of them names.
    #[expect(clippy::type_complexity)]
    fn split_keys(
        &mut self,
        heads: &[Option<Pattern<'a>>],
        ty: Type<'a>,
    ) -> Checked<(Vec<(i128, Vec<usize>)>, Option<i128>)> {
        let domain = list_keys(ty);
        let ranges = Vec::from_iter(heads.iter().map(|head| head.map(|head| self.get_keys(head))));
        let all_ranges = ranges.iter().flatten().chain(&domain);
        let mut boundaries =
            Vec::from_iter(all_ranges.flat_map(|keys| [*keys.start(), keys.end() + 1]));
        boundaries.sort_unstable();
        boundaries.dedup();

        let mut members = vec![Vec::new(); boundaries.len()];
        for (index, keys) in ranges.iter().enumerate() {
            let Some(keys) = keys else { continue };
            let [first, end] = [*keys.start(), keys.end() + 1]
                .map(|key| boundaries.partition_point(|&it| it < key));
            self.consume_steps(end - first)?;
            members[first..end].iter_mut().for_each(|class| class.push(index));
        }
        let (mut classes, mut missing_keys) = (Vec::new(), Vec::new());
        for (&[start, end], members) in boundaries.array_windows().zip(members) {
            match members.is_empty() {
                _ if !domain.iter().any(|keys| keys.contains(&start)) => {}
                true => missing_keys.push(0.clamp(start, end - 1)),
                false => classes.push((0.clamp(start, end - 1), members)),
            }
        }
        Ok((classes, missing_keys.into_iter().min_by_key(|&key| (key < 0, key.abs()))))
    }
}

impl<'a> Checker<'_, 'a> {
    /// Warns of each unreachable pattern, and returns an unmatched value as a pattern. `arms` says
    /// of each pattern whether it has a guard.
    fn find_unmatched(
        &mut self,
        arms: &[(Pattern<'a>, bool)],
        span: Span,
    ) -> Checked<Option<String>> {
        let part_count: usize = arms.iter().map(|&(pattern, _)| count_parts(pattern)).sum();
        self.match_budget = self.match_budget.saturating_add(STEPS_PER_PART * part_count);
        let mut search = Search {
            checker: self,
            span,
            cells: vec![Cell { pattern: None, next: END, is_irrefutable: true }],
            has_guard: arms.iter().map(|&(_, has_guard)| has_guard).collect(),
            is_reached: vec![false; arms.len()],
            string_keys: HashMap::default(),
            depth: 0,
        };
        let rows = Vec::from_iter(arms.iter().enumerate().map(|(arm, &(pattern, _))| Row {
            cell: search.push_cell(Some(pattern), END),
            arm,
            is_relevant: true,
        }));
        let witnesses = search.visit(&rows, 1, true)?;
        for (&(pattern, _), is_reached) in arms.iter().zip(search.is_reached) {
            if !is_reached {
                let problem = Problem::new(pattern.span, "unreachable pattern");
                self.warn(problem.label("earlier patterns match all its values"));
            }
        }
        witnesses.map(|witnesses| self.format_witness(&witnesses[0])).transpose()
    }

    pub(super) fn require_exhaustive(
        &mut self,
        scrutinee: Expr<'a>,
        arms: &[Arm<'a>],
    ) -> Checked<()> {
        let patterns = Vec::from_iter(arms.iter().map(|arm| (arm.pattern, arm.guard.is_some())));
        let Some(case) = self.find_unmatched(&patterns, scrutinee.span)? else { return Ok(()) };
        let has_guard = arms.iter().any(|arm| arm.guard.is_some());
        Err(Problem::new(scrutinee.span, format!("this `match` does not cover `{case}`"))
            .label(format!("this is {}", scrutinee.ty.quoted()))
            .or_help(has_guard.then_some("add an arm for it; an arm with a guard does not count"))
            .or_help(Some("add an arm for it"))
            .into())
    }

    pub(super) fn require_irrefutable(&mut self, pattern: Pattern<'a>, help: &str) -> Checked<()> {
        let Some(case) = self.find_unmatched(&[(pattern, false)], pattern.span)? else {
            return Ok(());
        };
        Err(Problem::new(pattern.span, format!("this pattern does not cover `{case}`"))
            .help(help)
            .into())
    }

    fn format_witness(&mut self, witness: &Witness<'a>) -> Checked<String> {
        let &Witness::Constructor(ty, key, ref fields) = witness else { return Ok("_".to_owned()) };
        let mut fields =
            fields.iter().map(|it| self.format_witness(it)).collect::<Checked<Vec<_>>>()?;
        let nominal = match ty {
            _ if ty.is_integer() => return Ok(key.to_string()),
            Type::Bool => return Ok((key != 0).to_string()),
            Type::Char => {
                return Ok(format!("{:?}", char::from_u32(key as u32).unwrap_or_default()));
            }
            Type::Tuple(_) => return Ok(format!("({})", fields.join(", "))),
            Type::Struct(nominal) | Type::Enum(nominal) => nominal,
            _ => return Ok("_".to_owned()),
        };
        let variant = self.get_declared_variants(nominal.declaration)?[key as usize];
        let is_qualified = matches!(ty, Type::Enum(_)) && nominal.declaration > Nominal::RESULT;
        let name = self.qualify_name(is_qualified.then_some(nominal.text), variant.name).text;
        fields.resize(variant.fields.len(), "_".to_owned());
        Ok(match self.get_style(ty, key as usize) {
            VariantStyle::Unit => name.to_owned(),
            VariantStyle::Tuple => format!("{name}({})", fields.join(", ")),
            VariantStyle::Struct => {
                let known = variant.fields.iter().zip(&fields).filter(|(_, text)| *text != "_");
                let mut parts = Vec::from_iter(
                    known.map(|((field, _), text)| format!("{}: {text}", field.text)),
                );
                parts.extend((parts.len() < fields.len()).then(|| "..".to_owned()));
                format!("{name} {{ {} }}", parts.join(", "))
            }
        })
    }
}
