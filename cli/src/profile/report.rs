//! The tables and the flame graph of a profile.

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::{fmt, io};

use crowny_compiler::Compilation;
use foldhash::HashMap;
use hakmem_core::vm::Image;

use super::contexts::{Context, ContextTree, FunctionId};
use super::recorder::{Cost, Recorder};

/// A table shows this many rows with the most fuel, and half as many with the most bytes.
const ROW_COUNT: usize = 20;

const MAX_LINE_WIDTH: usize = 60;

/// A line's number and text if the source is known, and its file or else its function.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Line<'a> {
    Source { file: &'a str, number: u32, text: &'a str },
    Image { function: FunctionId, number: Option<u32> },
}

pub struct Report<'a> {
    contexts: ContextTree,
    /// By the context and the innermost function.
    stacks: HashMap<(Context, FunctionId), Cost>,
    lines: HashMap<Line<'a>, Cost>,
}

struct Row {
    label: String,
    own: Cost,
    /// For a function, its cost with that of its callees.
    total: Option<Cost>,
}

impl<'a> Report<'a> {
    pub fn new(recorder: &Recorder, image: Image, compilation: Option<&'a Compilation>) -> Self {
        let (contexts, stacks, lines) =
            (recorder.contexts.clone(), HashMap::default(), HashMap::default());
        let mut report = Self { contexts, stacks, lines };
        // The functions of each word, and its cost in all contexts.
        let mut words = HashMap::<u32, (Vec<FunctionId>, Cost)>::default();
        for ((callers, range), &cost) in &recorder.costs {
            for position in range.clone() {
                let (functions, word_cost) = words.entry(position).or_insert_with(|| {
                    (report.contexts.find_functions(image, position), Cost::default())
                });
                *word_cost += cost;
                let context = report.contexts.extend(*callers, functions);
                let function = *functions.last().expect("`find_functions` gives at least one");
                *report.stacks.entry((context, function)).or_default() += cost;
            }
        }
        for (position, (functions, cost)) in words {
            let function = functions[functions.len() - 1];
            let line = match compilation.map(|it| it.find_line(position)) {
                Some(Some((file, number, text))) => {
                    // Hashing all of a long line for each of its words would take quadratic time.
                    let text = text.trim_start();
                    let end = text.floor_char_boundary(MAX_LINE_WIDTH * char::MAX_LEN_UTF8);
                    Line::Source { file, number, text: &text[..end] }
                }
                Some(None) => Line::Image { function, number: None },
                None => {
                    let number = image.frames_at(position).next().and_then(|frame| frame.line);
                    Line::Image { function, number }
                }
            };
            *report.lines.entry(line).or_default() += cost;
        }
        report
    }

    fn list_function_rows(&self) -> Vec<Row> {
        let mut costs = HashMap::<FunctionId, (Cost, Cost)>::default();
        let mut totals = vec![Cost::default(); self.contexts.list_from_newest().len()];
        for (&(context, function), &cost) in &self.stacks {
            costs.entry(function).or_default().0 += cost;
            context.inspect(|&index| totals[index as usize] += cost);
        }
        for (parent, function) in self.contexts.list_from_newest() {
            let total = totals.pop().expect("each context has a total");
            costs.entry(function).or_default().1 += total;
            parent.inspect(|&index| totals[index as usize] += total);
        }
        let build_row = |(function, (own, total))| Row {
            label: self.contexts.get_name(function).to_owned(),
            own,
            total: Some(total),
        };
        costs.into_iter().map(build_row).collect()
    }

    fn list_line_rows(&self) -> Vec<Row> {
        let build_row = |(&line, &own)| {
            let label = match line {
                Line::Source { file, number, text } => {
                    let printable =
                        text.trim().chars().map(|c| if c.is_control() { ' ' } else { c });
                    format!(
                        "{file}:{number}  {}",
                        String::from_iter(printable.take(MAX_LINE_WIDTH))
                    )
                }
                Line::Image { function, number: Some(number) } => {
                    format!("{}, line {number}", self.contexts.get_name(function))
                }
                Line::Image { function, .. } => {
                    format!("{}, no line", self.contexts.get_name(function))
                }
            };
            Row { label, own, total: None }
        };
        self.lines.iter().map(build_row).collect()
    }

    /// An SVG document.
    pub fn draw_flame_graph(&self) -> io::Result<Vec<u8>> {
        let mut stacks = BTreeMap::<String, u64>::new();
        for (&(context, function), cost) in &self.stacks {
            let mut functions = Vec::from_iter(self.contexts.list_functions(context));
            functions.reverse();
            // In a mutual recursion, the innermost function is not the last of its context.
            functions.extend((functions.last() != Some(&function)).then_some(function));
            let names = functions.iter().map(|&it| self.contexts.get_name(it).replace(';', ","));
            *stacks.entry(Vec::from_iter(names).join(";")).or_default() += cost.fuel;
        }
        let lines = Vec::from_iter(stacks.iter().map(|(stack, fuel)| format!("{stack} {fuel}")));
        let mut options = inferno::flamegraph::Options::default();
        (options.title, options.count_name, options.hash) = ("Fuel".into(), "fuel".into(), true);
        let mut svg = Vec::new();
        inferno::flamegraph::from_lines(&mut options, lines.iter().map(String::as_str), &mut svg)?;
        Ok(svg)
    }
}

/// Keeps the rows that matter, in descending order of fuel, and sums the others in a last row.
fn select_rows(mut rows: Vec<Row>) -> Vec<Row> {
    rows.sort_by(|a, b| (b.own.fuel, &a.label).cmp(&(a.own.fuel, &b.label)));
    let mut is_shown = Vec::from_iter((0..rows.len()).map(|index| index < ROW_COUNT));
    let keys: [fn(&Row) -> u64; 2] = [|row| row.own.bytes, |row| row.total.map_or(0, |it| it.fuel)];
    for get_key in keys {
        let mut indexes = Vec::from_iter((0..rows.len()).filter(|&it| get_key(&rows[it]) > 0));
        indexes.sort_by_key(|&index| Reverse(get_key(&rows[index])));
        indexes.into_iter().take(ROW_COUNT / 2).for_each(|index| is_shown[index] = true);
    }
    let mut is_shown = is_shown.into_iter();
    let hidden = Vec::from_iter(rows.extract_if(.., |_| is_shown.next() == Some(false)));
    if !hidden.is_empty() {
        let (label, mut own) = (format!("({} more)", hidden.len()), Cost::default());
        hidden.iter().for_each(|row| own += row.own);
        rows.push(Row { label, own, total: None });
    }
    rows
}

impl fmt::Display for Report<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut sum = Cost::default();
        self.lines.values().for_each(|&cost| sum += cost);
        let Cost { fuel, bytes, allocations } = sum;
        writeln!(f, "profile (exact): {fuel} fuel, {bytes} bytes in {allocations} allocations")?;

        let format_own = |Cost { fuel, bytes, allocations }| {
            let percentage = 100.0 * fuel as f64 / sum.fuel.max(1) as f64;
            format!("{fuel:>12} {percentage:>5.1} {bytes:>11} {allocations:>11}")
        };
        let own_header = format!("{:>12} {:>5} {:>11} {:>11}", "fuel", "%", "bytes", "allocations");
        writeln!(f, "\n{own_header} {:>12} {:>11}  function", "total fuel", "total bytes")?;
        for Row { label, own, total } in select_rows(self.list_function_rows()) {
            let [fuel, bytes] = match total {
                Some(total) => [total.fuel, total.bytes].map(|count| count.to_string()),
                None => ["-", "-"].map(String::from),
            };
            writeln!(f, "{} {fuel:>12} {bytes:>11}  {label}", format_own(own))?;
        }
        writeln!(f, "\n{own_header}  line")?;
        let rows = select_rows(self.list_line_rows());
        rows.iter().try_for_each(|row| writeln!(f, "{}  {}", format_own(row.own), row.label))
    }
}
