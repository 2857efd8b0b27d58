//! Lowers the body of a function or the top level, in segments if it is long.

use hakmem_core::bytecode::Op;

use super::bindings::Variable;
use super::function_table::Callee;
use super::layout::add_counts;
use super::lowering::{Dest, Frame, Lowering, Tables};
use super::unit::Unit;
use crate::backend::FrameTooLarge;
use crate::ir::{Code, Role, Site, Slots};
use crate::source::Span;
use crate::typeck::tree::{Body, Expr, ExprKind, Function, FunctionKind, Pattern, PatternKind};
use crate::typeck::types::Type;

/// The nodes after which a segment ends, at the next of the body's own statements. The back end
/// takes about 200 bytes for each node.
const SEGMENT_LENGTH: usize = 1 << 14;

/// The most registers that one segment passes to the next, which takes two slots and two moves each.
const MAX_LIVE_REGISTERS: usize = SEGMENT_LENGTH / 8;

/// Lowers a function, or else the top level. All but its last segment, which is left in `code`, are
/// submitted to the back end.
pub fn lower_function<'a>(
    unit: &mut Unit<'a>,
    function: Option<usize>,
    code: &mut Code,
    tables: &mut Tables<'a>,
) -> Result<(), FrameTooLarge> {
    let declared = function.map(|index| &unit.program.functions[index]);
    let body = declared.map_or(&unit.program.top_level, |it| &it.body);
    let mut lowering = Lowering::new(unit, body, function, code, tables);
    let (mut parameter_count, mut captures, mut last) = (0, &[][..], Op::Halt);
    if let Some(declared) = declared {
        (parameter_count, captures, last) =
            (declared.signature.parameters.len(), declared.captures, Op::ReturnUnit);
        if lowering.unit.layout.count_slots(declared.signature.result) != [0; 2] {
            lowering.frame.exit.0 = Dest::Return;
        }
        lowering.receive_parameters(declared);
    } else {
        // Inherited globals are like those that an earlier segment has defined.
        lowering.tables.globals.resize(lowering.unit.program.inheritance.global_count, None);
        lowering.clear_code();
    }
    let dest = lowering.frame.exit.0;
    let (statements, tail) = match body.expr.kind {
        ExprKind::Block(statements, tail) => (statements, tail),
        _ => (&[][..], Some(body.expr)),
    };

    // The locals that are in scope between statements, less some that are known to be dead.
    let mut live_locals = Vec::from_iter((0..parameter_count).chain(captures.iter().copied()));
    let (mut segment_end, mut last_uses) = (SEGMENT_LENGTH, None);
    let mut module_name = "";
    if lowering.unit.recorder.is_some() {
        // A variable would change its slot between segments.
        segment_end = usize::MAX;
        lowering.begin_recording(body, &live_locals);
    }
    for (index, statement) in statements.iter().enumerate() {
        if lowering.code.nodes.len() >= segment_end {
            let last_uses = last_uses.get_or_insert_with(|| {
                find_last_uses(statements.iter().copied().chain(tail), body.locals.len())
            });
            live_locals.retain(|&local| last_uses[local] as usize >= index);
            lowering.start_next_segment(last, &live_locals)?;
            segment_end = lowering.code.nodes.len() + SEGMENT_LENGTH;
        }
        if function.is_none() {
            lowering.enter_module(statement.span, &mut module_name);
        }
        lowering.lower(statement, Dest::Discard);
        collect_definitions(statement, &mut live_locals);
    }
    tail.into_iter().for_each(|tail| lowering.lower(tail, dest));
    lowering.end_recording();
    lowering.emit_exit(last);
    Ok(())
}

/// Lowers the function that compares two values of type `ty`.
pub fn lower_equality_function<'a>(
    unit: &mut Unit<'a>,
    ty: Type<'a>,
    code: &mut Code,
    tables: &mut Tables<'a>,
) {
    let body = Body { locals: &[], ..unit.program.top_level };
    let mut lowering = Lowering::new(unit, &body, None, code, tables);
    lowering.frame.fixed_site = Some(Site::default());
    lowering.lower_equality(ty);
}

/// Appends the locals that `pattern` binds.
pub(super) fn collect_bindings(pattern: Pattern, locals: &mut Vec<usize>) {
    match pattern.kind {
        PatternKind::Or(alternatives) => return collect_bindings(alternatives[0], locals),
        PatternKind::Bind(local, _) => locals.push(local),
        _ => {}
    }
    pattern.children().iter().for_each(|child| collect_bindings(child, locals));
}

/// Appends the locals that `statement` defines for the statements after it.
pub(super) fn collect_definitions(statement: Expr, locals: &mut Vec<usize>) {
    match statement.kind {
        ExprKind::Let(local, _) => locals.push(local),
        ExprKind::LetPattern(pattern, _) | ExprKind::Matches(_, pattern) => {
            collect_bindings(pattern, locals)
        }
        // `let ... else`.
        ExprKind::If(&[(condition, _)], None) if let ExprKind::Not(test) = condition.kind => {
            collect_definitions(test, locals);
        }
        _ => {}
    }
}

/// For each local, the index of the last of `statements` that uses it.
fn find_last_uses<'a>(statements: impl Iterator<Item = Expr<'a>>, local_count: usize) -> Vec<u32> {
    fn record_uses(expr: Expr, index: u32, last_uses: &mut [u32]) {
        match expr.kind {
            ExprKind::Local(local) => last_uses[local] = index,
            ExprKind::Closure(_, captured) => captured.iter().for_each(|&it| last_uses[it] = index),
            _ => {}
        }
        expr.for_each_child(|child| record_uses(child, index, last_uses));
    }
    let mut last_uses = vec![0; local_count];
    (0..).zip(statements).for_each(|(index, it)| record_uses(it, index, &mut last_uses));
    last_uses
}

impl<'u, 'a> Lowering<'u, 'a> {
    fn new(
        unit: &'u mut Unit<'a>,
        body: &Body<'a>,
        function: Option<usize>,
        code: &'u mut Code,
        tables: &'u mut Tables<'a>,
    ) -> Self {
        let is_library = |index: usize| unit.program.functions[index].kind == FunctionKind::Library;
        let end = code.label();
        let frame = Frame {
            locals: body.locals,
            first_local: 0,
            first_loop: 0,
            exit: (Dest::Discard, end),
            inlined: 0,
            fixed_site: function.is_some_and(is_library).then(Site::default),
        };
        let hot = function.is_some_and(|index| unit.summaries[index].hot);
        let span = body.expr.span.last_byte();
        tables.globals.clear();
        let mut lowering = Self { unit, code, tables, frame, span, function, end, depth: 0, hot };
        lowering.reserve_locals();
        lowering.clear_code();
        lowering
    }

    fn clear_code(&mut self) {
        self.code.clear();
        self.end = self.code.label();
        self.frame.exit.1 = self.end;
        // Clearing a map takes time proportional to its capacity.
        self.tables.memories.clear();
        self.tables.memories.shrink_to(64);
        for global in 0..self.tables.globals.len() {
            self.tables.globals[global] = self.add_global_slots(global);
        }
    }

    /// A closure's environment follows its other parameters.
    fn receive_parameters(&mut self, function: &Function<'a>) {
        let (types, has_environment) =
            (function.signature.parameters, !function.captures.is_empty());
        let counts = add_counts(self.unit.layout.count_list(types), [0, has_environment.into()]);
        let mut parameters = self.code.add_slots(counts, |_, slot| Role::Parameter(slot));
        for (local, &ty) in types.iter().enumerate() {
            self.define_local(local, parameters.split_off(self.unit.layout.count_slots(ty)));
        }
        if has_environment {
            self.load_captures(function, parameters.first());
        }
    }

    /// Treats the top level of the module that has `span` as an inlined call, so that a backtrace
    /// says which file its lines are in. `current` is the module of the statement before.
    fn enter_module(&mut self, span: Span, current: &mut &'a str) {
        let name = &*self.unit.source.find_file(span).module_name;
        if std::mem::replace(current, name) == name {
            return;
        }
        self.frame.inlined = 0;
        if !name.is_empty() {
            let callee = Callee::FrameName(self.unit.arena.alloc_str(&format!("mod {name}")));
            self.frame.inlined = self.unit.add_inlined_call(callee, Site::default());
        }
    }

    /// Ends the function with `last`, where a `return` with no value also goes.
    fn emit_exit(&mut self, last: Op) {
        self.bind(self.end);
        self.emit(last, &[]);
    }

    /// Submits the code so far as a segment, unless `live_locals` are too many to pass on.
    fn start_next_segment(&mut self, last: Op, live_locals: &[usize]) -> Result<(), FrameTooLarge> {
        let locals = self.frame.locals;
        let sizes = live_locals.iter().map(|&local| self.unit.layout.count_handle(locals[local]));
        let counts = sizes.fold([0; 2], add_counts);
        if (counts[0] + counts[1]) as usize > MAX_LIVE_REGISTERS {
            return Ok(());
        }
        let handles =
            Vec::from_iter(live_locals.iter().map(|&it| self.build_handle(self.get_local(it))));
        let next = self.code.label();
        self.jump(next);
        self.emit_exit(last);
        self.bind(next);
        let (live, site) =
            (Vec::from_iter(handles.iter().copied().flat_map(Slots::iter)), self.site());
        self.unit.backend.compile_segment(self.code, &live, site)?;

        self.clear_code();
        let mut parameters = self.code.add_slots(counts, |_, slot| Role::Parameter(slot));
        for (&local, handle) in live_locals.iter().zip(handles) {
            self.set_local(
                local,
                Variable::from_handle(locals[local], parameters.split_off(handle.counts)),
            );
        }
        Ok(())
    }
}
