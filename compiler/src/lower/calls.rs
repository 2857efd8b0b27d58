//! Calls: inlined, or through a window of slots.

use hakmem_core::bytecode::Op;

use super::bindings::{KnownClosure, Variable};
use super::function_table::Callee;
use super::lowering::{Dest, Frame, Lowering};
use crate::ir::{Arg, Bank, Effect, Reg, Slots};
use crate::symbols::StopKind;
use crate::typeck::tree::{Expr, ExprKind, FunctionKind};
use crate::typeck::types::Type;

/// No call is inlined under more nested expressions than this, which bounds the compiler's stack.
const MAX_INLINING_DEPTH: u32 = 128;

impl<'a> Lowering<'_, 'a> {
    /// Calls function `callee`, which is that of `closure` if there is one.
    pub(super) fn call_function(
        &mut self,
        callee: usize,
        closure: Option<&KnownClosure<'a>>,
        arguments: &[Expr<'a>],
        dest: Dest,
    ) {
        if self.should_inline(callee, closure.is_some(), arguments) {
            return self.inline(callee, closure, arguments, dest);
        }
        let signature = self.unit.program.functions[callee].signature;
        closure.into_iter().for_each(|closure| self.link_captures(closure));
        let environment = closure.and_then(|closure| closure.environment);
        let [scalars, refs] = self.unit.layout.count_list(signature.parameters);
        let (operand, window) =
            self.code.open_window([scalars, refs + u32::from(environment.is_some())]);
        self.fill_window(window, signature.parameters, arguments);
        environment.into_iter().for_each(|it| self.copy(window.member(Bank::Ref, refs), it));
        let index = Arg::index(self.unit.link(Callee::Function(callee)));
        self.deliver(signature.result, dest, |this, to| {
            this.emit_call(Op::Call, operand, index, signature.result, to);
        });
    }

    pub(super) fn call_extern(&mut self, callee: usize, arguments: &[Expr<'a>], to: Slots) {
        let window = self.lower_arguments(arguments);
        let result = self.unit.program.externs[callee].result;
        self.emit_call(Op::CallHost, window, Arg::index(callee as u32), result, to);
    }

    fn should_inline(&self, callee: usize, is_value: bool, arguments: &[Expr<'a>]) -> bool {
        let summary = &self.unit.summaries[callee];
        let is_known_closure = |argument: &Expr| match argument.kind {
            ExprKind::Local(local) => matches!(self.get_local(local), Variable::Closure(_)),
            ExprKind::Global(global) => self.unit.global_functions.contains_key(&global),
            kind => matches!(kind, ExprKind::Closure(..)),
        };
        let is_recursion = self.function == Some(callee);
        let is_profitable = if is_value {
            // The call graph does not show a recursion through a function value.
            summary.is_worth_inlining_as_value(self.hot)
                && !is_recursion
                && !self.tables.inlined_callees.contains(&callee)
        } else {
            summary.is_worth_inlining(self.hot)
                || arguments.iter().any(is_known_closure) && summary.is_worth_specialising()
                || is_recursion
                    && self.tables.inlined_callees.is_empty()
                    && summary.is_worth_unrolling()
        };
        is_profitable
            && summary.size <= self.unit.inlining_budget
            && self.depth <= MAX_INLINING_DEPTH
    }

    fn inline(
        &mut self,
        callee: usize,
        closure: Option<&KnownClosure<'a>>,
        arguments: &[Expr<'a>],
        dest: Dest,
    ) {
        self.unit.inlining_budget -= self.unit.summaries[callee].size;
        let function = &self.unit.program.functions[callee];
        let (first_local, first_loop) = (self.tables.locals.len(), self.tables.loops.len());
        for (argument, &parameter) in arguments.iter().zip(function.body.locals) {
            let variable = self.lower_variable(parameter, argument);
            self.tables.locals.push(variable);
        }
        let name = if function.is_closure {
            Callee::FrameName(function.signature.name.text)
        } else {
            Callee::Function(callee)
        };
        let site = self.site();
        let (inlined, fixed_site) = match function.kind {
            FunctionKind::Library => (site.inlined, Some(site)),
            _ => (self.unit.add_inlined_call(name, site), None),
        };
        let (locals, exit) = (function.body.locals, (dest, self.code.label()));
        let frame = Frame { locals, first_local, first_loop, exit, inlined, fixed_site };
        let caller = std::mem::replace(&mut self.frame, frame);
        self.reserve_locals();
        let captures = closure.map_or(&[][..], |closure| closure.captures);
        function.captures.iter().zip(captures).for_each(|(&local, &it)| self.set_local(local, it));

        self.tables.inlined_callees.push(callee);
        self.lower(function.body.expr, dest);
        self.tables.inlined_callees.pop();
        self.bind(self.frame.exit.1);
        self.tables.locals.truncate(first_local);
        self.frame = caller;
    }

    /// Evaluates `arguments` into a new window.
    pub(super) fn lower_arguments(&mut self, arguments: &[Expr<'a>]) -> Arg {
        let counts = self.unit.layout.count_all(arguments.iter().map(|argument| argument.ty));
        let (operand, mut window) = self.code.open_window(counts);
        for argument in arguments {
            let slots = window.split_off(self.unit.layout.count_slots(argument.ty));
            self.lower(argument, Dest::Slots(slots));
        }
        operand
    }

    /// Evaluates `arguments`, for parameters of `types`, into the start of `window`.
    pub(super) fn fill_window(
        &mut self,
        mut window: Slots,
        types: &[Type],
        arguments: &[Expr<'a>],
    ) {
        for (&ty, argument) in types.iter().zip(arguments) {
            let slots = window.split_off(self.unit.layout.count_slots(ty));
            self.lower(argument, Dest::Slots(slots));
        }
    }

    /// Emits a call whose result, of type `ty`, goes to `to`.
    pub(super) fn emit_call(&mut self, op: Op, window: Arg, callee: Arg, ty: Type, to: Slots) {
        let effect = Effect::Writes(Reg::HEAP);
        if self.unit.layout.count_slots(ty) == [0; 2] {
            self.push(op, &[Arg::Unused, window, callee], effect);
        } else if self.unit.layout.is_flat(ty) {
            let (operand, results) = self.code.add_results(to.counts);
            self.push(op, &[operand, window, callee], effect);
            self.copy_slots(to, results);
        } else {
            self.push(op, &[to.first().into(), window, callee], effect);
        }
        if op != Op::CallHost {
            self.emit_stop_point(StopKind::Return);
        }
    }
}
