//! Writes a region as C. The output holds numbers and fixed names, and no text from the script.
//!
//! A routine is a function whose variables are locals and whose exits are labels at its end. Each
//! has `c`, `s` and `r` for the context and the frame, and `fuel`.

mod expression;
mod journal;
mod software;
mod stack_usage;
mod widths;

pub use software::Hardware;
pub use stack_usage::parse_frame_sizes;

use super::ir::{
    Address, Class, ExitId, Label, Operand, Region, Routine, RuntimeSymbol, Size, Step, Variable,
    Width,
};
use super::optimise::strip_mining::CountedLoop;
use super::target::{SCALAR_SIZE, Target};
use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt::{self, Display, Formatter};
use expression::{address, format_checked, format_unsigned, operand, reinterpret, test};
use journal::Placement;

/// Displays as a region's C source, which exports `entry0`, `entry1` and so on.
///
/// The source holds no address. Unlike the rest of code generation, it aborts if the global allocator fails.
#[derive(Clone, Copy, Debug)]
pub struct Source<'a> {
    /// The code to translate.
    pub region: &'a Region,
    /// The machine that the C will be compiled for.
    pub target: &'a Target,
    /// How it will reach the VM.
    pub linkage: Linkage,
}

/// How compiled C is loaded.
#[derive(Clone, Copy, Debug)]
pub enum Linkage {
    /// As a shared library. Before any entry runs, its loader must pass the addresses of
    /// [`Source::list_imports`] to the exported `void bind_imports(const u64 *)`.
    Library,
    /// Not at all: it runs where it is stored, and finds the VM's functions in its context. Arrays
    /// must be aligned.
    InPlace {
        /// The VM provides the operations that the target lacks.
        hardware: Hardware,
        /// Whether the code supports differential validation.
        is_journaled: bool,
    },
}

impl Source<'_> {
    /// The runtime functions that the source calls, in the order that `bind_imports` expects.
    pub fn list_imports(&self) -> Vec<RuntimeSymbol> {
        let mut imports = Vec::new();
        for step in self.region.routines.iter().flat_map(|routine| &routine.steps) {
            let symbol = match *step {
                Step::Runtime { symbol, .. } => symbol,
                Step::Helper { helper, .. } => RuntimeSymbol::Helper(helper),
                _ => continue,
            };
            if !imports.contains(&symbol) {
                imports.push(symbol);
            }
        }
        imports
    }

    fn write_imports(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let imports = self.list_imports();
        if let Linkage::InPlace { .. } = self.linkage {
            return imports
                .iter()
                .try_for_each(|it| writeln!(f, "#define {it} SERVICE(Runtime, 0)"));
        }
        for symbol in &imports {
            let is_helper = matches!(symbol, RuntimeSymbol::Helper(_));
            writeln!(f, "static {} *{symbol};", if is_helper { "Helper" } else { "Runtime" })?;
        }
        f.write_str("void bind_imports(const u64 *addresses) {\n")?;
        for (index, symbol) in imports.iter().enumerate() {
            writeln!(f, "{symbol} = (__typeof__({symbol}))(uptr)addresses[{index}];")?;
        }
        f.write_str("}\n")
    }
}

impl Display for Source<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let Self { region, target, linkage } = *self;
        let (context, entry) = (target.context, target.journal_entry);
        writeln!(f, "#define mp a{}", target.pointer_width as u8)?;
        let (is_in_place, is_journaled) = match linkage {
            Linkage::Library => (0, 1),
            Linkage::InPlace { is_journaled, .. } => (1, u8::from(is_journaled)),
        };
        writeln!(f, "#define IS_IN_PLACE {is_in_place}\n#define IS_JOURNALED {is_journaled}")?;
        for (name, memory_type, base, offset) in [
            ("EXIT", "a8", "c", context.exit),
            ("FRAME", "mp", "c", context.frame),
            ("FUEL", "a8", "c", context.fuel),
            ("SERVICES", "mp", "c", context.services),
            ("JOURNAL", "mp", "c", context.journal),
            ("ENTRY_ADDRESS", "mp", "entry", entry.address),
            ("ENTRY_OLD", "m8", "entry", entry.old),
            ("ENTRY_WIDTH", "m8", "entry", entry.width),
        ] {
            writeln!(f, "#define {name} (*({memory_type} *)({base} + {offset}))")?;
        }
        writeln!(f, "#define ENTRY_SIZE {}", entry.size)?;
        f.write_str(include_str!("prelude.c"))?;
        self.write_imports(f)?;
        let functions =
            Vec::from_iter((0..region.routines.len()).map(|it| Function::new(*self, it)));
        for function in &functions {
            function.write_signature(f)?;
            f.write_str(";\n")?;
        }
        functions.iter().try_for_each(|function| function.write_definition(f, &functions))?;

        for (index, entry) in region.entries.iter().enumerate() {
            write!(f, "Outcome entry{index}(uptr c, uptr s, uptr r, iptr fuel) {{ ")?;
            let callee = &functions[entry.routine];
            f.write_str(if callee.counts_calls {
                "u32 calls = EXIT + 1; return "
            } else {
                "return "
            })?;
            let arguments = (0..callee.routine.parameters.len()).map(|slot| match entry.label {
                None => format!("((a8 *)s)[{slot}]"),
                Some(_) => "0".into(),
            });
            callee.write_call(f, (0, 0), entry.label, arguments)?;
            f.write_str("; }\n")?;
        }
        Ok(())
    }
}

struct Function<'a> {
    source: Source<'a>,
    index: usize,
    routine: &'a Routine,
    /// For each variable, whether it is a `u32`.
    is_narrow: Vec<bool>,
    /// Whether it returns its result and the fuel in one `u64`, which avoids memory on a 32-bit target.
    is_packed: bool,
    /// Whether it takes `calls`, the number of further calls that may nest.
    counts_calls: bool,
}

impl<'a> Function<'a> {
    fn new(source: Source<'a>, index: usize) -> Self {
        let (routine, pointer_width) =
            (&source.region.routines[index], source.target.pointer_width);
        let is_narrow = widths::find_narrow_variables(routine, pointer_width);
        let is_packed =
            pointer_width == Width::U32 && widths::has_narrow_returns(routine, &is_narrow);
        let counts_calls = matches!(source.linkage, Linkage::InPlace { .. })
            && routine.steps.iter().any(|step| matches!(step, Step::Call { .. }));
        Self { source, index, routine, is_narrow, is_packed, counts_calls }
    }

    fn get_int_type(&self, Variable(index): Variable) -> &'static str {
        if self.is_narrow[index as usize] { "u32" } else { "u64" }
    }

    fn write_return(&self, f: &mut Formatter<'_>, value: &str, fuel: &str) -> fmt::Result {
        let constructor = if self.is_packed { "PACK" } else { "OUTCOME" };
        write!(f, "return {constructor}({value}, {fuel});")
    }

    /// The labels at which it can be entered. If it has any, it takes `start`: 1 + the label, or 0.
    fn entries(&self) -> impl Iterator<Item = Label> {
        let entries = self.source.region.entries.iter().filter(|entry| entry.routine == self.index);
        entries.filter_map(|entry| entry.label)
    }

    fn write_signature(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let result = if self.is_packed { "u64" } else { "Outcome" };
        let calls = if self.counts_calls { ", u32 calls" } else { "" };
        write!(
            f,
            "static ROUTINE {result} routine{}(uptr c, uptr s, iptr fuel{calls}, uptr r",
            self.index
        )?;
        for &parameter in &self.routine.parameters {
            write!(f, ", {} v{}", self.get_int_type(parameter), parameter.0)?;
        }
        f.write_str(if self.entries().next().is_some() { ", int start)" } else { ")" })
    }

    /// The `Outcome` of a call of this function, in a frame that is so many slots up.
    fn write_call(
        &self,
        f: &mut Formatter<'_>,
        (scalars, refs): (u32, u32),
        start: Option<Label>,
        mut arguments: impl Iterator<Item = String>,
    ) -> fmt::Result {
        let scalars = scalars * SCALAR_SIZE as u32;
        let refs = refs * self.source.target.pointer_width as u32;
        let conversion = if self.is_packed { "UNPACK" } else { "" };
        let calls = if self.counts_calls { ", calls - 1" } else { "" };
        write!(f, "{conversion}(routine{}(c, s + {scalars}, fuel{calls}, r + {refs}", self.index)?;
        arguments.try_for_each(|argument| write!(f, ", {argument}"))?;
        if self.entries().next().is_some() {
            write!(f, ", {}", start.map_or(0, |label| label.0 + 1))?;
        }
        f.write_str("))")
    }

    fn write_definition(&self, f: &mut Formatter<'_>, functions: &[Self]) -> fmt::Result {
        self.write_signature(f)?;
        f.write_str(" {\nOutcome out; u64 number, remaining, last;\n")?;
        f.write_str("const u64 journal_off = -(u64)(!IS_JOURNALED || JOURNAL == 0);\n")?;
        for (index, variable) in (0..).zip(&self.routine.variables) {
            if !self.routine.parameters.contains(&Variable(index)) {
                let name = match self.get_storage_class(variable.class) {
                    Class::Int => self.get_int_type(Variable(index)),
                    Class::Float => "double",
                    Class::Float32 => "float",
                };
                write!(f, "{name} v{index}; ")?;
            }
        }
        if self.entries().next().is_some() {
            f.write_str("\nif (RARE(start)) switch (start) {")?;
            self.entries().try_for_each(|Label(it)| write!(f, " case {}: goto l{it};", it + 1))?;
            f.write_str(" }")?;
        }
        self.write_steps(f, functions)?;
        for (index, exit) in self.routine.exits.iter().enumerate() {
            write!(f, "\nx{index}: ")?;
            for &(slot, value) in &exit.saves {
                let offset = i32::from(slot) * SCALAR_SIZE;
                let to = Address { base: Operand::Scalars, index: None, scale: 1, offset };
                self.write_store(f, to, value, Width::U64)?;
            }
            match exit.number {
                Some(number) => write!(f, "number = {number}; goto report;")?,
                None => f.write_str("goto unwind;")?,
            }
        }
        f.write_str("\nreport: EXIT = number, FRAME = s, FUEL = fuel;")?;
        f.write_str("\nunwind: ")?;
        self.write_return(f, "0", "-1")?;
        f.write_str("\n}\n")
    }

    fn write_steps(&self, f: &mut Formatter<'_>, functions: &[Self]) -> fmt::Result {
        let steps = &self.routine.steps;
        // Counting a strip in 64 bits would cost a 32-bit target more than it saves.
        let counted_loops = match self.source.target.pointer_width {
            Width::U64 => CountedLoop::find_all(self.routine, &self.entries().collect::<Vec<_>>()),
            _ => Vec::new(),
        };
        let journal_writes = match self.source.linkage {
            Linkage::InPlace { is_journaled: false, .. } => Vec::new(),
            _ => journal::plan(steps, &counted_loops),
        };
        // The calls of `record_store` for `placement`, with `index` in place of each store's own.
        let format_journal_writes = |placement, index: Option<Variable>| -> String {
            let due = journal_writes.iter().filter(|entry| entry.placement == placement);
            let destinations = due.map(|it| {
                (Address { index: index.or(it.destination.index), ..it.destination }, it.width)
            });
            destinations
                .map(|(at, width)| format!("record_store(c, {}, {}); ", address(at), width as u8))
                .collect()
        };

        for (at, step) in steps.iter().enumerate() {
            f.write_str("\n")?;
            let counted_loop =
                counted_loops.iter().find(|it| (it.body.start..=it.body.end).contains(&at));
            if let Some(counted_loop) = counted_loop.filter(|it| it.body.start == at) {
                write_strip_start(
                    f,
                    counted_loop,
                    &format_journal_writes(Placement::BeforeStrip(at), Some(counted_loop.counter)),
                )?;
            }
            if let Some(counted_loop) = counted_loop.filter(|it| it.body.end == at) {
                write_strip_back_edge(f, counted_loop)?;
            }
            let (before, within) = (
                format_journal_writes(Placement::Before(at), None),
                format_journal_writes(Placement::InBoundsCheck(at), None),
            );
            if !before.is_empty() {
                writeln!(f, "if (RARE(!journal_off)) {{ {before}}}")?;
            }
            match *step {
                Step::BoundsCheck { to, index, len, .. }
                    if counted_loop.is_some_and(|it| it.checks(at)) =>
                {
                    self.write_step(f, &Step::Move { to, from: index })?;
                    self.write_mask(f, to, len)?;
                }
                Step::BoundsCheck { size, to, index, len, .. } if !within.is_empty() => {
                    let ([result, limit], index) =
                        ([to.into(), len].map(operand), format_unsigned(size, index));
                    write!(
                        f,
                        "{result} = {index}; if (RARE({index} >= ({limit} & journal_off))) {{ "
                    )?;
                    self.write_step(f, step)?;
                    write!(f, " {within}}}")?;
                    self.write_mask(f, to, len)?;
                }
                Step::Call { routine, scalars, refs, ref arguments, to, exit: ExitId(exit) } => {
                    if self.counts_calls {
                        write!(
                            f,
                            "if (RARE(calls == 0)) goto x{}; ",
                            find_fuel_exit(&steps[..at]).0
                        )?;
                    }
                    f.write_str("out = ")?;
                    let arguments = arguments.iter().copied().map(operand);
                    functions[routine].write_call(f, (scalars, refs), None, arguments)?;
                    write!(
                        f,
                        "; if (RARE((fuel = out.fuel) < 0)) goto x{exit}; v{} = out.value;",
                        to.0
                    )?;
                }
                _ => self.write_step(f, step)?,
            }
        }
        Ok(())
    }

    /// Makes `index` zero if it is speculatively not below `len`, when the target requires that.
    fn write_mask(&self, f: &mut Formatter<'_>, index: Variable, len: Operand) -> fmt::Result {
        if self.source.target.masks_indexes {
            write!(f, " MASK(v{}, {});", index.0, operand(len))?;
        }
        Ok(())
    }

    fn class(&self, operand: Operand) -> Class {
        match operand {
            Operand::Variable(variable) => {
                self.get_storage_class(self.routine.variables[variable.0 as usize].class)
            }
            _ => Class::Int,
        }
    }

    /// The type through which `value` is loaded or stored at `at`, and the class of that type.
    fn select_memory_type(&self, value: Operand, at: Address, width: Width) -> (String, Class) {
        // Only a wider access to an array of bytes can be unaligned.
        let prefix = if at.index.is_none() || at.scale == width as u8 { 'a' } else { 'm' };
        match (self.class(value), width) {
            (class @ Class::Float, Width::U64) | (class @ Class::Float32, Width::U32) => {
                (format!("{prefix}f{}", width as u8), class)
            }
            _ => (format!("{prefix}{}", width as u8), Class::Int),
        }
    }

    fn write_store(
        &self,
        f: &mut Formatter<'_>,
        to: Address,
        from: Operand,
        width: Width,
    ) -> fmt::Result {
        let (memory_type, class) = self.select_memory_type(from, to, width);
        let value = reinterpret(operand(from), self.class(from), class);
        write!(f, "*({memory_type} *)({}) = {value}; ", address(to))
    }

    fn write_step(&self, f: &mut Formatter<'_>, step: &Step) -> fmt::Result {
        let mut assign = |to: Variable, value: String| write!(f, "v{} = {value};", to.0);
        match *step {
            Step::Move { to, from } => {
                assign(to, reinterpret(operand(from), self.class(from), self.class(to.into())))
            }
            Step::Unary { op, size, to, from } => assign(to, self.format_unary(op, size, from)),
            Step::Binary { op, size, to, left, right } => {
                assign(to, self.format_binary(op, size, left, right))
            }
            Step::Test { to, condition } => assign(to, self.format_test(condition)),
            Step::Load { to, from, width } => {
                let (memory_type, class) = self.select_memory_type(to.into(), from, width);
                let value = format!("*({memory_type} *)({})", address(from));
                assign(to, reinterpret(value, class, self.class(to.into())))
            }
            Step::Checked { op, size, to, left, right, exit: ExitId(exit) } => {
                let (op, [left, right]) = (format_checked(op, size), [left, right].map(operand));
                write!(f, "CHECKED({op}, v{}, {left}, {right}, x{exit})", to.0)
            }
            Step::BoundsCheck { size, to, index, len, exit: ExitId(exit) } => {
                let (index, limit) = (format_unsigned(size, index), operand(len));
                write!(f, "if (RARE({index} >= {limit})) goto x{exit}; v{} = {index};", to.0)?;
                self.write_mask(f, to, len)
            }
            Step::Store { to, from, width, .. } => self.write_store(f, to, from, width),

            Step::Label(Label(label)) => write!(f, "l{label}:;"),
            Step::SlowPath { .. } => Ok(()),
            Step::Jump(Label(to)) => write!(f, "goto l{to};"),
            Step::Branch { condition, to } => {
                write!(f, "if ({}) goto l{};", self.format_test(condition), to.0)
            }
            Step::Guard { condition, exit } => {
                write!(f, "if (RARE({})) goto x{};", self.format_test(!condition), exit.0)
            }
            Step::ConsumeFuel { cost, exit } => {
                write!(f, "if (RARE((fuel -= {cost}) < 0)) goto x{};", exit.0)
            }
            Step::BackEdge { cost, exit, to } => {
                self.write_step(f, &Step::ConsumeFuel { cost, exit })?;
                write!(f, " goto l{};", to.0)
            }
            Step::Exit(ExitId(exit)) => write!(f, "goto x{exit};"),

            Step::Call { .. } => unreachable!("`write_steps` writes calls"),
            Step::Runtime { symbol, position, exit: ExitId(exit) } => {
                write!(f, "fuel = {symbol}(c, s, r, fuel, {position}); ")?;
                write!(f, "if (RARE(fuel < 0)) goto x{exit};")
            }
            Step::Helper { helper, arguments, to } => {
                let [left, right] = arguments.map(operand);
                assign(to, format!("{}(c, {left}, {right})", RuntimeSymbol::Helper(helper)))
            }
            Step::Return(value) => self.write_return(f, &operand(value), "fuel"),
        }
    }
}

/// The exit that leaves a call to the interpreter. `steps` precede the call, which they pay for last.
fn find_fuel_exit(steps: &[Step]) -> ExitId {
    let exit = steps.iter().rev().find_map(|step| match *step {
        Step::ConsumeFuel { exit, .. } => Some(exit),
        _ => None,
    });
    exit.expect("a call consumes fuel")
}

/// Computes the last index of a strip. `journal_writes` is the C for one iteration's entries.
fn write_strip_start(
    f: &mut Formatter<'_>,
    counted_loop: &CountedLoop,
    journal_writes: &str,
) -> fmt::Result {
    let condition = counted_loop.condition;
    let (i, limit) = (operand(condition.left), format_unsigned(condition.size, condition.right));
    // A strip counts in 64 bits. Where that differs from 32-bit counting, it has one iteration.
    let is_exact =
        if condition.size == Size::Bits32 { format!("{i} >> 31 == 0 && ") } else { String::new() };
    write!(f, "remaining = {is_exact}{} ? {limit} - {i} - 1 : 0; ", test(condition))?;
    writeln!(f, "AT_MOST((u64)fuel >> {})", counted_loop.cost.next_power_of_two().ilog2())?;
    for &(_, Variable(len)) in &counted_loop.bounds {
        writeln!(
            f,
            "if (RARE({i} >= v{len})) goto x{}; AT_MOST(v{len} - {i} - 1)",
            counted_loop.exit.0
        )?;
    }
    writeln!(f, "last = {i} + remaining + 1;")?;
    if !journal_writes.is_empty() {
        writeln!(
            f,
            "if (RARE(!journal_off)) {{ do {{ {journal_writes}}} while (++{i} != last); {i} -= remaining + 1; }}"
        )?;
    }
    writeln!(f, "again{}:;", counted_loop.header.0)
}

fn write_strip_back_edge(f: &mut Formatter<'_>, counted_loop: &CountedLoop) -> fmt::Result {
    let CountedLoop { header: Label(header), counter: Variable(i), cost, .. } = *counted_loop;
    writeln!(f, "if (++v{i} != last) {{ fuel -= {cost}; goto again{header}; }} v{i} = last - 1;")
}
