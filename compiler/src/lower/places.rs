//! Reading and writing variables, fields and elements.

use hakmem_core::bytecode::Op;

use super::bindings::Variable;
use super::containers::{element_of, find_key_format, get_element_ops, map_op};
use super::contexts::compute_field_offset;
use super::layout::{Counts, add_counts, get_bank, get_storage_type};
use super::lowering::{Accesses, Dest, Lowering, Memory};
use crate::ir::{Arg, Bank, Effect, Instr, Reg, Role, Site, Slots};
use crate::syntax::ast::ArithOp;
use crate::typeck::tree::{Expr, ExprKind, StructKind};
use crate::typeck::types::Type;

/// A place whose operands have been evaluated. Its slots start at `offsets`.
#[derive(Clone, Copy)]
pub enum Place<'t> {
    Slots(Slots),
    Global {
        global: usize,
        offsets: Counts,
    },
    /// Fields of a struct or of a cell.
    Fields {
        object: Reg,
        memory: Memory<'t>,
        offsets: Counts,
    },
    /// `ty` is the container's. A map's `index` has been [widened](Lowering::widen_key).
    Element {
        ty: Type<'t>,
        object: Reg,
        index: Reg,
    },
    /// A field of type `ty`, at `offset` in the bytes of an `extern struct`.
    Context {
        ty: Type<'t>,
        object: Reg,
        offset: usize,
    },
    /// A member of a boxed tuple that is an element.
    ElementPart {
        ty: Type<'t>,
        object: Reg,
        index: Reg,
        offsets: Counts,
    },
}

impl Place<'_> {
    /// The `counts` slots that start `skipped` slots into this place.
    fn slice(mut self, skipped: Counts, counts: Counts) -> Self {
        match &mut self {
            Self::Slots(slots) => *slots = slots.slice(skipped, counts),
            Self::Context { .. } => {}
            &mut Self::Element { ty, object, index } => {
                self = Self::ElementPart { ty, object, index, offsets: skipped };
            }
            Self::Global { offsets, .. }
            | Self::Fields { offsets, .. }
            | Self::ElementPart { offsets, .. } => {
                *offsets = add_counts(*offsets, skipped);
            }
        }
        self
    }
}

impl<'a> Lowering<'_, 'a> {
    pub(super) fn memory(&mut self, memory: Memory<'a>) -> Reg {
        let (memory, role) = match memory {
            Memory::Global(_) => (memory, Role::HostMemory),
            Memory::Elements(ty) if ty.is_lendable() => (memory, Role::HostMemory),
            // Storing into a map may also lengthen it.
            Memory::Length(ty @ Type::Map(..)) => (Memory::Elements(ty), Role::Memory),
            _ => (memory, Role::Memory),
        };
        *self
            .tables
            .memories
            .entry(memory)
            .or_insert_with(|| self.code.register(Bank::Scalar, role))
    }

    /// The effect of reading the elements or the length of a container.
    pub(super) fn get_read_effect(
        &mut self,
        part: fn(Type<'a>) -> Memory<'a>,
        ty: Type<'a>,
    ) -> Effect {
        match ty {
            Type::Str => Effect::Checked,
            _ => Effect::Reads(self.memory(part(ty))),
        }
    }

    pub(super) fn get_write_effect(
        &mut self,
        part: fn(Type<'a>) -> Memory<'a>,
        ty: Type<'a>,
    ) -> Effect {
        Effect::Writes(self.memory(part(ty)))
    }

    pub(super) fn length(&mut self, ty: Type<'a>, object: Reg, to: Reg) {
        // Asking the length of a buffer that has been taken back must trap.
        let effect = match ty {
            _ if ty.is_lendable() => Effect::Reads(Reg::HOST),
            _ => self.get_read_effect(Memory::Length, ty),
        };
        self.push(Op::Len, &[to.into(), object.into()], effect);
    }

    pub(super) fn lower_place(&mut self, expr: Expr<'a>, accesses: Accesses) -> Place<'a> {
        let last_operand = |this: &mut Self, operand| match accesses {
            Accesses::One => this.lower_transient_value(operand),
            Accesses::Two => this.lower_value(operand),
        };
        match (expr.kind, self.find_registers(expr)) {
            (_, Some(slots)) => Place::Slots(slots),
            (ExprKind::Local(local), _) => match self.get_local(local) {
                Variable::Cell(object) => {
                    Place::Fields { object, memory: Memory::Cell(expr.ty), offsets: [0; 2] }
                }
                variable => Place::Slots(self.build_handle(variable)),
            },
            (ExprKind::Global(global), _) => self.locate_global(global),
            (ExprKind::Field(subject, field), _) => {
                let object = last_operand(self, subject);
                self.locate_field(subject.ty, object, field)
            }
            (ExprKind::TupleField(tuple, index), _) => {
                let skipped = self.unit.layout.count_all(tuple.ty.parts().take(index));
                let counts = self.unit.layout.count_slots(expr.ty);
                // A trap in `tuple` is reported at its own line.
                self.span = tuple.span;
                self.lower_place(tuple, accesses).slice(skipped, counts)
            }
            (ExprKind::Index(subject, index), _) => {
                let object = match accesses {
                    Accesses::One => self.lower_value_before(subject, index),
                    Accesses::Two => self.lower_value(subject),
                };
                let index = last_operand(self, index);
                Place::Element { ty: subject.ty, object, index: self.widen_key(subject.ty, index) }
            }
            _ => Place::Slots(self.lower_slots(expr)),
        }
    }

    /// If `container` is a map with narrow keys, extends `key` to 64 bits.
    pub(super) fn widen_key(&mut self, container: Type, key: Reg) -> Reg {
        match container {
            Type::Map(map) if map.key != Type::Str => {
                self.convert(key, get_storage_type(map.key), Type::Int)
            }
            _ => key,
        }
    }

    fn locate_global(&self, global: usize) -> Place<'a> {
        Place::Global { global, offsets: self.unit.layout.globals.offsets[global] }
    }

    /// Field `field` of `object`, a struct of type `ty`.
    pub(super) fn locate_field(&self, ty: Type, object: Reg, field: usize) -> Place<'a> {
        let owner = ty.struct_index().expect("the checker saw a struct");
        let declared = &self.unit.program.structs[owner];
        if declared.kind == StructKind::Context {
            let offset = compute_field_offset(declared.fields, field);
            return Place::Context { ty: declared.fields[field].1, object, offset };
        }
        let offsets = self.unit.layout.structs[owner].offsets[field];
        Place::Fields { object, memory: Memory::Field { owner, field }, offsets }
    }

    /// The registers of a local, or of a global that the top level holds and has defined.
    #[inline]
    pub(super) fn find_registers(&self, expr: Expr<'a>) -> Option<Slots> {
        match expr.kind {
            ExprKind::Local(local) if let Variable::Slots(slots) = self.get_local(local) => {
                Some(slots)
            }
            ExprKind::Global(global) => *self.tables.globals.get(global)?,
            _ => None,
        }
    }

    /// New registers for `global`, if the top level holds it in its frame.
    pub(super) fn add_global_slots(&mut self, global: usize) -> Option<Slots> {
        if self.unit.program.inheritance.undefined_globals.contains(&global) {
            return None;
        }
        let declared = &self.unit.program.globals[global];
        let counts = self.unit.layout.count_slots(declared.ty);
        let first = self.unit.layout.find_top_level_slots(global, counts)?;
        Some(self.code.add_slots(counts, |bank, number| Role::Global {
            slot: first[bank as usize] + number,
            mutable: declared.mutable,
        }))
    }

    pub(super) fn define_global(&mut self, global: usize, value: Expr<'a>) {
        let in_frame = self.add_global_slots(global);
        let slots =
            in_frame.unwrap_or_else(|| self.new_slots(self.unit.program.globals[global].ty));
        self.lower(value, Dest::Slots(slots));
        let ends = add_counts(self.unit.layout.globals.offsets[global], slots.counts);
        for bank in Bank::BOTH.into_iter().filter(|&bank| slots.counts[bank as usize] > 0) {
            let last = Arg::index(ends[bank as usize] - 1);
            self.emit(bank.pick(Op::Define, Op::DefineRef), &[Arg::Unused, last]);
        }
        self.tables.globals.push(in_frame);
        if in_frame.is_none() {
            self.write_slots(self.locate_global(global), slots);
        }
    }

    /// The `int` `index`, in the width that operand `field` of `op` has.
    fn convert_index(&mut self, op: Op, field: usize, index: Reg) -> Reg {
        if op.is_narrow(field) { self.emit_temporary(Op::ToIndex, [index]) } else { index }
    }

    /// Reads one slot, or an element as its container stores it.
    pub(super) fn read(&mut self, place: Place<'a>, to: Reg) {
        let Place::Element { ty, object, index } = place else {
            return self.read_slots(place, Slots::single(self.code[to].bank, to));
        };
        let effect = self.get_read_effect(Memory::Elements, ty);
        let op = element_ops(ty).0;
        let index = self.convert_index(op, 2, index);
        self.push_lookup(ty, op, &[to.into(), object.into(), index.into()], effect);
    }

    /// Adds an instruction that traps if a `container` lacks an index or a key.
    pub(super) fn push_lookup(&mut self, container: Type, op: Op, args: &[Arg], effect: Effect) {
        let operand_format = find_key_format(container);
        self.add(|site| Instr::new(op, args, effect, Site { operand_format, ..site }));
    }

    /// Writes one slot, or an element as its container stores it.
    pub(super) fn write(&mut self, place: Place<'a>, value: Reg) {
        let Place::Element { ty, object, index } = place else {
            return self.write_slots(place, Slots::single(self.code[value].bank, value));
        };
        let effect = self.get_write_effect(Memory::Elements, ty);
        let op = element_ops(ty).1;
        let index = self.convert_index(op, 1, index);
        self.push(op, &[object.into(), index.into(), value.into()], effect);
    }

    pub(super) fn read_slots(&mut self, place: Place<'a>, to: Slots) {
        match place {
            Place::Slots(slots) => self.copy_slots(to, slots),
            Place::Global { global, offsets } => {
                let effect = match self.unit.program.globals[global].mutable {
                    true => Effect::Reads(self.memory(Memory::Global(global))),
                    // Never sure to be defined: the host may call after the top level has trapped.
                    false => Effect::Checked,
                };
                for (bank, number, reg) in to.enumerate() {
                    let args = [reg.into(), Arg::index(offsets[bank as usize] + number)];
                    self.push(bank.pick(Op::GetGlobal, Op::GetRefGlobal), &args, effect);
                }
            }
            Place::Fields { object, memory, offsets } => {
                let effect = Effect::Reads(self.memory(memory));
                self.read_fields(object, offsets, to, effect);
            }
            Place::Element { ty, .. } if self.unit.layout.is_flat(element_of(ty)) => {
                self.read_slots(place.slice([0; 2], to.counts), to);
            }
            Place::Context { ty, object, offset } => {
                self.read_context_field(ty, object, offset, to.first())
            }
            Place::Element { .. } => self.read(place, to.first()),
            Place::ElementPart { ty, object, index, offsets } => {
                let element = self.new_temporary(Bank::Ref);
                self.read(Place::Element { ty, object, index }, element);
                self.read_immutable_fields(element, offsets, to);
            }
        }
    }

    fn write_slots(&mut self, place: Place<'a>, value: Slots) {
        match place {
            Place::Slots(slots) => self.copy_slots(slots, value),
            Place::Global { global, offsets } => {
                let effect = Effect::Writes(self.memory(Memory::Global(global)));
                for (bank, number, reg) in value.enumerate() {
                    let args = [reg.into(), Arg::index(offsets[bank as usize] + number)];
                    self.push(bank.pick(Op::SetGlobal, Op::SetRefGlobal), &args, effect);
                }
            }
            Place::Fields { object, memory, offsets } => {
                let effect = Effect::Writes(self.memory(memory));
                for (bank, number, reg) in value.enumerate() {
                    let args =
                        [object.into(), Arg::index(offsets[bank as usize] + number), reg.into()];
                    self.push(bank.pick(Op::SetField, Op::SetRefField), &args, effect);
                }
            }
            Place::Element { ty, .. } if self.unit.layout.is_flat(element_of(ty)) => {
                let element = self.new_temporary(Bank::Ref);
                self.emit_box(value, element);
                self.write(place, element);
            }
            Place::Context { ty, object, offset } => {
                self.write_context_field(ty, object, offset, value.first())
            }
            Place::Element { .. } => self.write(place, value.first()),
            // Other elements may share the box, so it is replaced.
            Place::ElementPart { ty, object, index, offsets } => {
                let (place, tuple) =
                    (Place::Element { ty, object, index }, self.new_slots(element_of(ty)));
                self.read_slots(place, tuple);
                self.copy_slots(tuple.slice(offsets, value.counts), value);
                self.write_slots(place, tuple);
            }
        }
    }

    pub(super) fn assign(&mut self, place: Expr<'a>, value: Expr<'a>) {
        // An element that is copied keeps its box.
        if let ExprKind::Index(..) = place.kind
            && self.unit.layout.is_flat(place.ty)
        {
            let (element, place) =
                (self.lower_value(value), self.lower_place(place, Accesses::One));
            return self.write(place, element);
        }
        let variable = self.find_registers(place);
        let slots = variable.unwrap_or_else(|| self.new_slots(place.ty));
        match value.kind {
            ExprKind::Join(pieces) => self.join(pieces, Some(place), slots.first()),
            _ => self.lower(value, Dest::Slots(slots)),
        }
        if variable.is_none() {
            let accesses = match place.kind {
                ExprKind::TupleField(..) => Accesses::Two,
                _ => Accesses::One,
            };
            let place = self.lower_place(place, accesses);
            self.write_slots(place, slots);
        }
    }

    /// A compound assignment.
    pub(super) fn update(&mut self, place: Expr<'a>, op: ArithOp, value: Expr<'a>) {
        if place.ty == Type::Str {
            let suffix = self.evaluate_text(value);
            self.modify(place, |this, new, old| this.append(old, &suffix, new));
        } else if let Some(reg) = self.find_registers(place).map(Slots::first) {
            let operand = self.lower_transient_value(value);
            self.emit_arithmetic(op, place.ty, reg, reg, operand);
            self.absorb_literal(value);
        } else {
            let operand = self.lower_value(value);
            self.modify(place, |this, new, old| {
                this.emit_arithmetic(op, place.ty, new, old, operand);
            });
        }
    }

    fn modify(&mut self, expr: Expr<'a>, change: impl FnOnce(&mut Self, Reg, Reg)) {
        let place = self.lower_place(expr, Accesses::Two);
        if let Place::Slots(slots) = place {
            return change(self, slots.first(), slots.first());
        }
        let [old, new] = [(); 2].map(|()| self.new_temporary(get_bank(expr.ty)));
        self.read(place, old);
        change(self, new, old);
        self.write(place, new);
    }
}

/// The operations that get and set an element.
fn element_ops(ty: Type) -> (Op, Op) {
    use Op::*;
    if let Type::Map(..) = ty {
        return (
            map_op(ty, [IntMapGet, IntMapGetRef, StrMapGet, StrMapGetRef]),
            map_op(ty, [IntMapSet, IntMapSetRef, StrMapSet, StrMapSetRef]),
        );
    }
    let ops = get_element_ops(ty);
    (ops.load, ops.store)
}
