//! Conditions, branches and loops.

use hakmem_core::bytecode::Op;

use super::containers::element_of;
use super::layout::{get_bank, get_domain};
use super::lowering::{Dest, LoopExits, Lowering, Memory};
use super::places::Place;
use crate::ir::{Arg, Bank, Label, Node, Operation, Reg};
use crate::syntax::ast::{CompareOp, LogicOp};
use crate::typeck::tree::{Expr, LoopHeader};
use crate::typeck::types::Type;

/// A range of integers whose values are a positive `int` apart.
struct SteppedRange {
    bounds: (Reg, Reg),
    inclusive: bool,
    reversed: bool,
    step: Reg,
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn lower_condition(&mut self, expr: Expr<'a>, on_true: Label, on_false: Label) {
        self.lower(expr, Dest::Branch { on_true, on_false });
    }

    /// Goes on if `expr` holds, and to `on_false` if not.
    pub(super) fn require_condition(&mut self, expr: Expr<'a>, on_false: Label) {
        let on_true = self.code.label();
        self.lower_condition(expr, on_true, on_false);
        self.bind(on_true);
    }

    pub(super) fn branch(&mut self, op: Op, left: Reg, right: Reg, target: Label) {
        self.emit(op, &[left.into(), right.into(), Arg::Label(target)]);
    }

    pub(super) fn branch_on(&mut self, value: Reg, on_true: Label, on_false: Label) {
        self.emit(Op::JumpIfNeImm, &[value.into(), Arg::Imm(0), Arg::Label(on_true)]);
        self.jump(on_false);
    }

    pub(super) fn deliver_bool(&mut self, holds: bool, dest: Dest) {
        match dest {
            Dest::Branch { on_true, on_false } => self.jump(if holds { on_true } else { on_false }),
            _ => {
                self.deliver(Type::Bool, dest, |this, to| this.load_bits(holds.into(), to.first()))
            }
        }
    }

    /// Passes the outcome of `emit_test` to `dest`. That goes on for true, and to its label for false.
    pub(super) fn deliver_test(&mut self, dest: Dest, emit_test: impl FnOnce(&mut Self, Label)) {
        if let Dest::Branch { on_true, on_false } = dest {
            emit_test(self, on_false);
            return self.jump(on_true);
        }
        let (on_false, end) = (self.code.label(), self.code.label());
        emit_test(self, on_false);
        self.deliver_bool(true, dest);
        self.jump(end);
        self.bind(on_false);
        self.deliver_bool(false, dest);
        self.bind(end);
    }

    pub(super) fn lower_logic(&mut self, op: LogicOp, operands: &[Expr<'a>], dest: Dest) {
        let (last, leading) = operands.split_last().expect("an operator has operands");
        let (decided, end) = (self.code.label(), self.code.label());
        for operand in leading {
            let next = self.code.label();
            match op {
                LogicOp::And => self.lower_condition(operand, next, decided),
                LogicOp::Or => self.lower_condition(operand, decided, next),
            }
            self.bind(next);
        }
        self.lower(last, dest);
        self.jump(end);
        self.bind(decided);
        self.deliver_bool(op == LogicOp::Or, dest);
        self.bind(end);
    }

    pub(super) fn lower_if(
        &mut self,
        arms: &[(Expr<'a>, Expr<'a>)],
        otherwise: Option<Expr<'a>>,
        dest: Dest,
    ) {
        let end = self.code.label();
        for (condition, body) in arms {
            let next = self.code.label();
            self.require_condition(condition, next);
            self.lower(body, dest);
            self.jump(end);
            self.bind(next);
        }
        otherwise.into_iter().for_each(|body| self.lower(body, dest));
        self.bind(end);
    }

    /// The loop that has `depth` others of its function around it.
    pub(super) fn open_loop(&self, depth: usize) -> LoopExits {
        self.tables.loops[self.frame.first_loop + depth]
    }

    /// A `break` or a `return`.
    pub(super) fn lower_exit(&mut self, (dest, end): (Dest, Label), value: Option<Expr<'a>>) {
        value.into_iter().for_each(|value| self.lower(value, dest));
        self.jump(end);
    }

    /// Brackets a loop. `contents` gets the label of its head, and ends with the jump back there.
    pub(super) fn emit_loop(&mut self, contents: impl FnOnce(&mut Self, Label)) {
        let head = self.code.label();
        let hot = std::mem::replace(&mut self.hot, true);
        self.code.has_loops = true;
        self.code.nodes.extend([Node::EnterLoop, Node::Label(head)]);
        contents(self, head);
        self.code.nodes.push(Node::LeaveLoop);
        self.hot = hot;
    }

    fn loop_body(&mut self, test: Option<Expr<'a>>, body: Expr<'a>, exit: (Dest, Label)) {
        let next = self.code.label();
        self.tables.loops.push(LoopExits { exit, next });
        test.into_iter().for_each(|test| self.require_condition(test, exit.1));
        self.lower(body, Dest::Discard);
        self.tables.loops.pop();
        self.bind(next);
        self.emit_iteration_stop(body);
    }

    pub(super) fn lower_loop(&mut self, header: &LoopHeader<'a>, body: Expr<'a>, dest: Dest) {
        let done = self.code.label();
        let exit = (dest, done);
        match *header {
            // The test stays on top for now, where it dominates the body. A late pass copies it
            // to the bottom.
            LoopHeader::Forever | LoopHeader::While(_) => self.emit_loop(|this, head| {
                let test = if let LoopHeader::While(test) = *header { Some(test) } else { None };
                this.loop_body(test, body, exit);
                this.jump(head);
            }),
            LoopHeader::Range { local, start, end, inclusive, reversed, step } => {
                let bounds = (self.lower_owned_value(start), self.lower_owned_value(end));
                let emit_iteration = |this: &mut Self, counter| {
                    let value = this.new_slots(start.ty);
                    this.copy(value.first(), counter);
                    this.define_local(local, value);
                    this.loop_body(None, body, exit);
                };
                match reversed {
                    _ if let Some(step) = step => {
                        let range = SteppedRange {
                            bounds,
                            inclusive,
                            reversed,
                            step: self.lower_value(step),
                        };
                        self.count_by_step(start.ty, range, done, emit_iteration);
                    }
                    false => self.count_up(start.ty, bounds, inclusive, done, emit_iteration),
                    true => self.count_down(start.ty, bounds, inclusive, done, emit_iteration),
                }
            }
            LoopHeader::Each { local, sequence } => {
                self.lower_for_each(local, sequence, body, exit)
            }
        }
        self.bind(done);
    }

    /// Runs `emit_iteration` for each `ty` from `counter` to `end`.
    pub(super) fn count_up(
        &mut self,
        ty: Type<'a>,
        (counter, end): (Reg, Reg),
        inclusive: bool,
        done: Label,
        emit_iteration: impl FnOnce(&mut Self, Reg),
    ) {
        let (is_empty, operation) = match inclusive {
            true => (CompareOp::Lt, Operation::LoopThrough),
            false => (CompareOp::Le, Operation::Loop),
        };
        let loop_op = operation.find_op(get_domain(ty));
        self.branch_if(is_empty, ty, [end, counter], done);
        self.emit_loop(|this, head| {
            emit_iteration(this, counter);
            if let Some(op) = loop_op {
                return this.branch(op, counter, end, head);
            }
            // The VM has no loop instruction for `u64`.
            if inclusive {
                this.branch_if(CompareOp::Eq, ty, [counter, end], done);
            }
            this.step_counter(Operation::WrappingAdd, ty, counter);
            if !inclusive {
                this.branch_if(CompareOp::Eq, ty, [counter, end], done);
            }
            this.jump(head);
        });
    }

    fn step_counter(&mut self, operation: Operation, ty: Type<'a>, counter: Reg) {
        let one = self.emit_constant(1);
        self.emit_binary(operation.get_op(get_domain(ty)), counter, counter, one);
    }

    fn count_down(
        &mut self,
        ty: Type<'a>,
        (start, counter): (Reg, Reg),
        inclusive: bool,
        done: Label,
        emit_iteration: impl FnOnce(&mut Self, Reg),
    ) {
        let step = |this: &mut Self| {
            this.branch_if(CompareOp::Le, ty, [counter, start], done);
            this.step_counter(Operation::Sub, ty, counter);
        };
        if inclusive {
            self.branch_if(CompareOp::Lt, ty, [counter, start], done);
        }
        // Stepping only while above `start` cannot overflow.
        self.emit_loop(|this, head| {
            if inclusive {
                emit_iteration(this, counter);
                step(this);
            } else {
                step(this);
                emit_iteration(this, counter);
            }
            this.jump(head);
        });
    }

    /// Computes the number of iterations first, so that the loop need not test for overflow.
    fn count_by_step(
        &mut self,
        ty: Type<'a>,
        SteppedRange { bounds: (start, end), inclusive, reversed, step }: SteppedRange,
        done: Label,
        emit_iteration: impl FnOnce(&mut Self, Reg),
    ) {
        self.branch_if(
            if inclusive { CompareOp::Lt } else { CompareOp::Le },
            ty,
            [end, start],
            done,
        );
        if !inclusive {
            self.step_counter(Operation::WrappingSub, ty, end);
        }
        let wide_bounds = [end, start].map(|bound| self.convert(bound, ty, Type::Int));
        let distance = self.emit_temporary(Op::WrappingSub, wide_bounds);
        let step_count = self.emit_temporary(Op::DivU64, [distance, step]);
        // No run can reach 2^63 iterations, so the count may saturate.
        let sign = self.emit_with_constant(Op::Shr, step_count, 63);
        let saturated = self.emit_temporary(Op::Or, [step_count, sign]);
        let last_index = self.emit_with_constant(Op::And, saturated, i64::MAX);

        let (counter, operation) = match reversed {
            true => (end, Operation::WrappingSub),
            false => (start, Operation::WrappingAdd),
        };
        let first_index = self.emit_constant(0);
        self.count_up(Type::Int, (first_index, last_index), true, done, |this, _| {
            emit_iteration(this, counter);
            this.emit_binary(operation.get_op(get_domain(ty)), counter, counter, step);
        });
    }

    fn lower_for_each(
        &mut self,
        local: usize,
        sequence: Expr<'a>,
        body: Expr<'a>,
        exit: (Dest, Label),
    ) {
        let (ty, object) = (sequence.ty, self.lower_value(sequence));
        let length = |this: &mut Self| {
            let length = this.new_temporary(Bank::Scalar);
            // Even for lent `bytes` it may be reused: reading the next element notices their loss.
            let effect = this.get_read_effect(Memory::Length, ty);
            this.push(Op::Len, &[length.into(), object.into()], effect);
            length
        };
        let (index, first_length) = (self.emit_constant(0), length(self));
        self.branch(Op::JumpIfLe, first_length, index, exit.1);
        self.emit_loop(|this, head| {
            let element = this.new_temporary(get_bank(element_of(ty)));
            this.read(Place::Element { ty, object, index }, element);
            if let Some(Node::Instr(load)) = this.code.nodes.last_mut() {
                load.is_guarded = true;
            }
            let value = this.unbox_element(element_of(ty), element);
            this.define_local(local, value);
            this.loop_body(None, body, exit);
            let length = length(this);
            this.branch(Op::Loop, index, length, head);
        });
    }
}
