//! What a debug build adds: calls of the debugger's agent, and a record of each variable.
//!
//! Nothing is inlined or reordered, so [`Site::span`](crate::ir::Site::span) ascends through the
//! code, and a scope is a range of those numbers.

mod export;
mod statements;

use hakmem_core::bytecode::{self, OUTPUT_IMPORT, Op, STOP_POINT_IMPORT};

pub use export::export_symbols;
use statements::find_statements;

use super::bindings::Variable;
use super::lowering::Lowering;
use super::recorder::{RecordedLocal, Recorder, Statement};
use crate::ir::{Arg, Bank, Reg, Slots};
use crate::symbols::{StopKind, Storage};
use crate::typeck::tree::{Body, Expr};

/// A statement that is being lowered.
pub struct OpenStatement {
    /// How many variables were in scope before it.
    outer_count: usize,
    definitions: Vec<usize>,
}

impl<'a> Lowering<'_, 'a> {
    /// The recorder, in a function that a debugger can stop in.
    #[inline]
    fn get_recorder(&mut self) -> Option<&mut Recorder<'a>> {
        self.unit.recorder.as_mut().filter(|_| self.frame.fixed_site.is_none())
    }

    /// Begins a function whose `inputs`, the parameters and the captures, have their variables.
    pub(super) fn begin_recording(&mut self, body: &Body<'a>, inputs: &[usize]) {
        let source = self.unit.source;
        if let Some(recorder) = self.get_recorder() {
            recorder.statements = find_statements(body.expr, source);
            self.open_scopes(inputs);
        }
    }

    pub(super) fn end_recording(&mut self) {
        if self.get_recorder().is_some() {
            self.close_scopes(0);
        }
    }

    /// Begins `expr`, if it is a statement of a debug build.
    #[inline]
    pub(super) fn enter_statement(&mut self, expr: Expr<'a>) -> Option<Box<OpenStatement>> {
        self.unit.recorder.as_ref()?;
        self.enter_recorded(expr, false)
    }

    #[cold]
    fn enter_recorded(&mut self, expr: Expr<'a>, forces_stop: bool) -> Option<Box<OpenStatement>> {
        let recorder = self.get_recorder()?;
        let Statement { has_stop_point, bindings, definitions } =
            recorder.statements.get(&std::ptr::from_ref(expr))?.clone();
        let outer_count = recorder.open_variables.len();
        self.open_scopes(&bindings);
        if has_stop_point || forces_stop {
            self.emit_stop_point(StopKind::Statement);
        }
        Some(Box::new(OpenStatement { outer_count, definitions }))
    }

    #[cold]
    pub(super) fn leave_statement(&mut self, statement: &OpenStatement) {
        self.close_scopes(statement.outer_count);
        self.open_scopes(&statement.definitions);
    }

    /// Stops on the line of a loop after each run of its `body`, so that any loop can be paused.
    pub(super) fn emit_iteration_stop(&mut self, body: Expr<'a>) {
        if let Some(statement) = self.enter_recorded(body, true) {
            self.leave_statement(&statement);
        }
    }

    pub(super) fn emit_stop_point(&mut self, kind: StopKind) {
        if self.get_recorder().is_none() {
            return;
        }
        self.add_boundary();
        let number = self.site().span;
        self.get_recorder().expect("a debug build").stop_points.push((number, kind));
        self.call_agent(STOP_POINT_IMPORT, None);
        self.add_boundary();
    }

    /// Sends the debugger a copy of `line`, which is about to be printed.
    pub(super) fn emit_output_copy(&mut self, line: Reg) {
        if self.unit.recorder.is_some() {
            self.call_agent(OUTPUT_IMPORT, Some(line));
        }
    }

    fn call_agent(&mut self, name: &'static str, text: Option<Reg>) {
        let image = &mut self.unit.backend.image;
        let imports = &mut self.unit.recorder.as_mut().expect("a debug build").imports;
        let import = *imports.entry(name).or_insert_with(|| {
            let parameter = text.map(|_| bytecode::Type::Str);
            let symbol = image.add_symbol(name, parameter, bytecode::Type::Unit);
            image.add_import(symbol)
        });
        let (operand, window) = self.code.open_window([0, text.is_some().into()]);
        text.into_iter().for_each(|text| self.copy(window.first(), text));
        self.emit(Op::CallHost, &[Arg::Unused, operand, Arg::index(import)]);
    }

    fn add_boundary(&mut self) -> u32 {
        self.unit.source_map.as_mut().expect("a debug build records spans").add_boundary()
    }

    fn open_scopes(&mut self, locals: &[usize]) {
        for &local in locals {
            let declared = self.frame.locals[local];
            let Some(span) = declared.name_span else { continue };
            let name = self.unit.source.find_file(span).get_text(span.start..span.end).to_owned();
            let (registers, storage) = match self.get_local(local) {
                Variable::Slots(slots) => (slots, Storage::Slots),
                Variable::Cell(cell) => (Slots::single(Bank::Ref, cell), Storage::Cell),
                Variable::Closure(closure) => {
                    let name = self.unit.program.functions[closure.function].signature.name.text;
                    (Slots::EMPTY, Storage::Function(name.to_owned()))
                }
            };
            let start = self.add_boundary();
            let recorder = self.get_recorder().expect("a debug build");
            let (ty, watches, scope) = (declared.ty, Default::default(), start..start);
            recorder.open_variables.push((recorder.locals.len(), registers));
            recorder.locals.push(RecordedLocal { name, ty, storage, watches, scope });
        }
    }

    /// Ends the scopes of all but the first `outer_count` open variables.
    fn close_scopes(&mut self, outer_count: usize) {
        let end = self.add_boundary();
        let recorder = self.unit.recorder.as_mut().expect("a debug build");
        for (index, registers) in recorder.open_variables.drain(outer_count..) {
            let local = &mut recorder.locals[index];
            local.scope.end = end;
            for (bank, _, reg) in registers.enumerate() {
                local.watches[bank as usize].push(self.unit.backend.watches.add_watch(reg, end));
            }
        }
    }
}
