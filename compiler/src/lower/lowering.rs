//! The state of lowering one function, and its dispatch over expressions.

use foldhash::HashMap;
use hakmem_core::bytecode::Op;

use super::bindings::Variable;
use super::containers::array_kind;
use super::layout::{Counts, get_bank, get_domain};
use super::unit::Unit;
use crate::ir::{Arg, Bank, Code, Effect, Instr, Label, Node, Reg, Role, Site, Slots};
use crate::source::Span;
use crate::typeck::methods::Method;
use crate::typeck::tree::{Expr, ExprKind, Local};
use crate::typeck::types::Type;
use crate::typeck::value::Value;

/// What becomes of an expression's value.
#[derive(Clone, Copy)]
pub(super) enum Dest {
    Discard,
    /// Written only once every operand has been read, so it may be a variable that they read.
    Slots(Slots),
    /// Likewise, but a flat value is boxed, as an array stores it.
    Reg(Reg),
    /// A condition, which goes to one label or the other and never has a value.
    Branch {
        on_true: Label,
        on_false: Label,
    },
    Return,
}

#[derive(Clone, Copy)]
pub struct LoopExits {
    /// Where `break` puts its value, and where it then goes.
    pub exit: (Dest, Label),
    pub next: Label,
}

/// How often a place is used. Between two uses the VM may suspend, and the host set a global.
#[derive(Clone, Copy)]
pub enum Accesses {
    One,
    Two,
}

/// Places that may be the same one. Types keep all others apart.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Memory<'a> {
    Global(usize),
    Field {
        owner: usize,
        field: usize,
    },
    /// The captured variables of a type.
    Cell(Type<'a>),
    Elements(Type<'a>),
    Length(Type<'a>),
}

/// The function whose tree is being lowered: the real one, or one that is inlined into it.
pub(super) struct Frame<'a> {
    pub(super) locals: &'a [Local<'a>],
    /// Where its locals and its loops start in the [`Tables`].
    pub(super) first_local: usize,
    pub(super) first_loop: usize,
    /// Where `return` puts its value, and where it then goes.
    pub(super) exit: (Dest, Label),
    pub(super) inlined: u32,
    /// The site of all its code, if it has no source text in the script.
    pub(super) fixed_site: Option<Site>,
}

/// What lowering looks things up in, allocated once for all of a program's functions.
#[derive(Default)]
pub struct Tables<'a> {
    /// The locals of each frame in turn, and the loops that are open in each.
    pub(super) locals: Vec<Variable<'a>>,
    pub(super) loops: Vec<LoopExits>,
    /// For each global whose `let` the top level has passed, the registers that hold it, if any.
    pub(super) globals: Vec<Option<Slots>>,
    /// The functions that are being inlined, from the outermost.
    pub(super) inlined_callees: Vec<usize>,
    pub(super) memories: HashMap<Memory<'a>, Reg>,
}

pub(super) struct Lowering<'u, 'a> {
    pub(super) unit: &'u mut Unit<'a>,
    pub(super) code: &'u mut Code,
    pub(super) tables: &'u mut Tables<'a>,
    pub(super) frame: Frame<'a>,
    /// The span that new instructions are said to come from.
    pub(super) span: Span,
    /// `None` for the top level and for a generated function.
    pub(super) function: Option<usize>,
    /// The label of the real function's last instruction.
    pub(super) end: Label,
    /// How many expressions, in all frames, enclose the current one.
    pub(super) depth: u32,
    /// Whether the code here is likely to run many times.
    pub(super) hot: bool,
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn lower(&mut self, expr: Expr<'a>, dest: Dest) {
        use ExprKind as K;
        let outer = std::mem::replace(&mut self.span, expr.span);
        self.depth += 1;
        let statement = self.enter_statement(expr);
        let is_flat = self.unit.layout.is_flat(expr.ty);
        let (requested, dest) = (dest, if expr.ty.has_value() { dest } else { Dest::Discard });
        match (expr.kind, dest) {
            (K::Index(..), Dest::Reg(element)) if is_flat => {
                let place = self.lower_place(expr, Accesses::One);
                self.read(place, element);
            }
            (K::Method(method, name, arguments), Dest::Reg(element))
                if method != Method::FindValue =>
            {
                self.lower_method(method, name, arguments, element);
            }
            (_, Dest::Reg(element)) if is_flat => {
                let value = self.lower_slots(expr);
                self.emit_box(value, element);
            }
            (K::Block(statements, tail), _) => {
                statements.iter().for_each(|statement| self.lower(statement, Dest::Discard));
                tail.into_iter().for_each(|tail| self.lower(tail, dest));
            }
            (K::If(arms, otherwise), _) => self.lower_if(arms, otherwise, dest),
            (K::Match(scrutinee, arms), _) => self.lower_match(scrutinee, arms, dest),
            (K::Matches(scrutinee, pattern), _) => self.deliver_test(dest, |this, on_false| {
                this.lower_binding(pattern, scrutinee, Some(on_false));
            }),
            (K::Loop(header, body), _) => self.lower_loop(header, body, dest),
            (K::Break(depth, value), _) => self.lower_exit(self.open_loop(depth).exit, value),
            (K::Continue(depth), _) => self.jump(self.open_loop(depth).next),
            (K::Return(value), _) => self.lower_exit(self.frame.exit, value),
            (K::Call(callee, arguments), _) => self.call_function(callee, None, arguments, dest),
            (K::CallValue(callee, arguments), _) => self.call_value(callee, arguments, dest),
            (K::Logic(op, operands), _) => self.lower_logic(op, operands, dest),
            (K::Compare(op, left, right), _) => self.lower_comparison(op, left, right, dest),
            (K::Value(Value::Bool(holds)), Dest::Branch { .. }) => self.deliver_bool(holds, dest),
            (K::Not(operand), Dest::Branch { on_true, on_false }) => {
                self.lower_condition(operand, on_false, on_true)
            }
            (_, Dest::Branch { on_true, on_false })
                if let Some(value) = self.find_registers(expr) =>
            {
                self.branch_on(value.first(), on_true, on_false);
            }
            // A lookup writes its result on two paths, and return values may be written on only one.
            (K::Method(Method::FindValue, ..), Dest::Return) if is_flat => {
                let value = self.lower_slots(expr);
                self.deliver(expr.ty, dest, |this, to| this.copy_slots(to, value));
            }
            (_, Dest::Return) if !is_flat && let Some(value) = self.find_registers(expr) => {
                self.emit_return(value.first());
            }
            _ => self.deliver(expr.ty, dest, |this, to| this.compute(expr, to)),
        }
        if let (Type::Unit, Dest::Reg(reg)) = (expr.ty, requested) {
            self.emit_pure(Op::LoadNone, &[reg.into()]);
        }
        if let Some(statement) = statement {
            self.leave_statement(&statement);
        }
        self.depth -= 1;
        self.span = outer;
    }

    /// Has `compute` write a value of type `ty` to registers, and passes it to `dest`.
    #[inline]
    pub(super) fn deliver(&mut self, ty: Type, dest: Dest, compute: impl FnOnce(&mut Self, Slots)) {
        let counts = self.unit.layout.count_slots(ty);
        let mut return_values = None;
        let to = match dest {
            _ if counts == [0; 2] => Slots::EMPTY,
            Dest::Slots(slots) => slots,
            Dest::Reg(reg) => Slots::single(get_bank(ty), reg),
            Dest::Return if self.unit.layout.is_flat(ty) => {
                return_values.insert(self.code.add_return_values(counts)).1
            }
            Dest::Discard | Dest::Branch { .. } | Dest::Return => self.new_registers(counts),
        };
        compute(self, to);
        match (dest, return_values) {
            _ if counts == [0; 2] => {}
            (_, Some((values, _))) => {
                self.emit(Op::ReturnMany, &[Arg::Unused, Arg::Unused, values])
            }
            (Dest::Return, None) => self.emit_return(to.first()),
            (Dest::Branch { on_true, on_false }, _) => {
                self.branch_on(to.first(), on_true, on_false)
            }
            (Dest::Discard | Dest::Slots(_) | Dest::Reg(_), _) => {}
        }
    }

    fn emit_return(&mut self, value: Reg) {
        self.emit(self.code[value].bank.pick(Op::Return, Op::ReturnRef), &[value.into()]);
    }

    /// Tells the passes that the last instruction always traps.
    pub(super) fn emit_unreachable(&mut self) {
        self.jump(self.end);
    }

    /// Lowers an expression that is not control flow.
    fn compute(&mut self, expr: Expr<'a>, to: Slots) {
        use ExprKind as K;
        match expr.kind {
            K::Value(value) => self.load_constant(value, expr.ty, to.first()),
            K::Unit => {}
            K::Local(_) | K::Global(_) | K::Field(..) | K::TupleField(..) | K::Index(..) => {
                let place = self.lower_place(expr, Accesses::One);
                self.read_slots(place, to);
            }
            K::Let(local, value) => {
                let variable = self.lower_variable(self.frame.locals[local], value);
                self.set_local(local, variable);
            }
            K::LetGlobal(global, value) => self.define_global(global, value),
            K::LetPattern(pattern, value) => self.lower_binding(pattern, value, None),
            K::Assign { place, op: None, value } => self.assign(place, value),
            K::Assign { place, op: Some(op), value } => self.update(place, op, value),
            K::Negate(operand) => self.lower_negation(operand, to.first()),
            K::Not(operand) => self.lower_not(operand, to.first()),
            K::Cast(operand) => self.lower_cast(operand, expr.ty, to.first()),
            K::Unwrap(optional) => {
                let value = self.lower_transient_value(optional);
                self.emit(Op::AssertSome, &[value.into()]);
                self.copy(to.first(), value);
            }
            K::Arith(first, steps) => self.lower_arithmetic(first, steps, to.first()),
            K::Join(pieces) => self.join(pieces, None, to.first()),
            K::CallExtern(callee, arguments) => self.call_extern(callee, arguments, to),
            K::Closure(..) => {
                let closure = self.lower_known_closure(expr).expect("a closure expression");
                let value = self.build_function_value(closure);
                self.copy_slots(to, value);
            }
            K::Method(Method::FindValue, _, &[map, key]) => {
                self.lower_lookup(expr.ty, map, key, to)
            }
            K::Method(method, name, arguments) if self.unit.layout.is_flat(expr.ty) => {
                let element = self.new_temporary(Bank::Ref);
                self.lower_method(method, name, arguments, element);
                self.read_immutable_fields(element, [0; 2], to);
            }
            K::Method(method, name, arguments) => {
                self.lower_method(method, name, arguments, to.first())
            }
            K::Array(elements) => self.lower_array(expr.ty, elements, to.first()),
            K::Repeat { element, count } => self.lower_repeat(expr.ty, element, count, to.first()),
            K::Map(entries) => self.lower_map(expr.ty, entries, to.first()),
            K::Struct(fields) => self.lower_struct(expr.ty, fields, to.first()),
            K::Tuple(elements) => self.lower_tuple(expr.ty, elements, to),
            K::Variant(variant, fields) => self.lower_variant(expr.ty, variant, fields, to),
            K::Block(..) | K::If(..) | K::Match(..) | K::Matches(..) | K::Loop(..) => {
                unreachable!("control flow")
            }
            K::Call(..) | K::CallValue(..) | K::Logic(..) | K::Compare(..) => {
                unreachable!("control flow")
            }
            K::Break(..) | K::Continue(_) | K::Return(_) => unreachable!("control flow"),
        }
    }

    pub(super) fn load_constant(&mut self, value: Value<'a>, ty: Type<'a>, to: Reg) {
        let image = &mut self.unit.backend.image;
        let data = match value {
            Value::Str(text) => return self.load_str(text, to),
            Value::Packed(bytes) => image.intern_data(array_kind(ty), bytes),
            Value::Strs(strings) => image.intern_string_array(strings),
            _ => return self.load_scalar(value, ty, to),
        };
        self.emit_pure(Op::LoadData, &[to.into(), Arg::index(data)]);
    }

    pub(super) fn load_str(&mut self, text: &'a str, to: Reg) {
        let literal = self.unit.backend.image.intern_literal(text);
        self.emit_pure(Op::LoadStr, &[to.into(), Arg::index(literal)]);
    }

    pub(super) fn load_scalar(&mut self, value: Value, ty: Type, to: Reg) {
        // Sign-extended, any 32-bit constant fits an instruction's operand.
        let bits = value.to_bits(ty);
        self.load_bits(if get_domain(ty).bits() == 32 { (bits as i32).into() } else { bits }, to);
    }

    pub(super) fn load_bits(&mut self, bits: i64, to: Reg) {
        self.add(|site| Instr::constant(to.into(), bits, site));
    }

    pub(super) fn emit_constant(&mut self, bits: i64) -> Reg {
        let reg = self.new_temporary(Bank::Scalar);
        self.load_bits(bits, reg);
        reg
    }

    pub(super) fn new_temporary(&mut self, bank: Bank) -> Reg {
        self.code.register(bank, Role::Local)
    }

    #[inline]
    pub(super) fn new_registers(&mut self, counts: Counts) -> Slots {
        self.code.add_slots(counts, |_, _| Role::Local)
    }

    /// New registers for a value of type `ty`.
    pub(super) fn new_slots(&mut self, ty: Type) -> Slots {
        self.new_registers(self.unit.layout.count_slots(ty))
    }

    #[inline]
    pub(super) fn site(&mut self) -> Site {
        let Frame { fixed_site, inlined, .. } = self.frame;
        fixed_site.unwrap_or_else(|| self.unit.make_site(self.span, inlined))
    }

    #[inline]
    pub(super) fn add(&mut self, at_site: impl FnOnce(Site) -> Instr) {
        let instr = at_site(self.site());
        self.code.nodes.push(Node::Instr(instr));
    }

    pub(super) fn push(&mut self, op: Op, args: &[Arg], effect: Effect) {
        self.add(|site| Instr::new(op, args, effect, site));
    }

    /// An instruction that is neither moved nor removed.
    pub(super) fn emit(&mut self, op: Op, args: &[Arg]) {
        self.push(op, args, Effect::Other);
    }

    /// An instruction whose result depends on its operands alone.
    pub(super) fn emit_pure(&mut self, op: Op, args: &[Arg]) {
        self.push(op, args, Effect::of_pure(op));
    }

    pub(super) fn emit_binary(&mut self, op: Op, to: Reg, left: Reg, right: Reg) {
        self.emit_pure(op, &[to.into(), left.into(), right.into()]);
    }

    pub(super) fn copy(&mut self, to: Reg, from: Reg) {
        let bank = self.code[to].bank;
        self.add(|site| Instr::copy(bank, to, from, site));
    }

    pub(super) fn jump(&mut self, label: Label) {
        self.add(|site| Instr::jump(label, site));
    }

    pub(super) fn bind(&mut self, label: Label) {
        self.code.nodes.push(Node::Label(label));
    }
}
