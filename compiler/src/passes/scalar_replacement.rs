//! Scalar replacement: keeps the fields of a struct that does not escape in registers.
//!
//! The registers that are copied to one another form a group. A group is replaced if only
//! `NewStruct` and those copies write it, and only they and field accesses read it. A copy then
//! copies the fields, which is unobservable unless the group also has a store.

use hakmem_core::bytecode::Op;

use crate::ir::table::{Reset, Table};
use crate::ir::{Arg, Bank, Code, Instr, Node, Reg, Role, Slots};

/// The most fields in a group that has copies, since each copy becomes a move for each field.
const MAX_COPIED_FIELDS: u32 = 16;

/// A node of a union-find forest. The other fields are valid in a group's root.
#[derive(Clone, Copy)]
struct Group {
    parent: Reg,
    shape: Option<[u32; 2]>,
    escapes: bool,
    has_copy: bool,
    has_store: bool,
}

#[derive(Default)]
pub struct ScalarReplacement {
    groups: Table<Reg, Group>,
    fields: Table<Reg, Option<Slots>>,
}

/// An instruction that loads or stores a field.
struct Access {
    object: Reg,
    bank: Bank,
    field: u32,
    value: Reg,
    is_store: bool,
}

impl Access {
    fn decode(instr: &Instr) -> Option<Self> {
        let (object, field, value, is_store) = match (instr.op, instr.args) {
            (Op::GetField | Op::GetRefField, [value, object, Arg::Imm(field)]) => {
                (object, field, value, false)
            }
            (Op::SetField | Op::SetRefField, [object, Arg::Imm(field), value]) => {
                (object, field, value, true)
            }
            _ => return None,
        };
        let bank =
            if matches!(instr.op, Op::GetField | Op::SetField) { Bank::Scalar } else { Bank::Ref };
        Some(Self {
            object: object.reg()?,
            bank,
            field: field as u32,
            value: value.reg()?,
            is_store,
        })
    }
}

impl ScalarReplacement {
    /// Returns whether it has replaced any struct, which leaves tombstones and redundant moves.
    pub fn replace_structs(&mut self, code: &mut Code) -> bool {
        if code.windows.is_empty() || !code.instrs().any(|instr| instr.op == Op::NewStruct) {
            return false;
        }
        self.analyse(code);
        self.fields.reset(code.registers.len(), None);
        let mut open_positions = Vec::new();
        let mut has_replaced = false;
        for at in 0..code.nodes.len() {
            match code.nodes[at] {
                Node::OpenWindow(window) => open_positions.push((window, at)),
                Node::Instr(instr) => {
                    // A window whose instruction was unreachable is never closed.
                    let opened =
                        instr.window().filter(|_| instr.op != Op::ReturnMany).and_then(|window| {
                            std::iter::from_fn(|| open_positions.pop())
                                .find(|&(it, _)| it == window)
                        });
                    if self.rewrite(code, at, &instr) {
                        opened.into_iter().for_each(|(_, at)| code.nodes[at] = Node::Removed);
                        (code.nodes[at], has_replaced) = (Node::Removed, true);
                    }
                }
                _ => {}
            }
        }
        code.commit();
        has_replaced
    }

    fn find_root(&mut self, mut reg: Reg) -> Reg {
        while self.groups[reg].parent != reg {
            self.groups[reg].parent = self.groups[self.groups[reg].parent].parent;
            reg = self.groups[reg].parent;
        }
        reg
    }

    fn get_group(&mut self, reg: Reg) -> &mut Group {
        let root = self.find_root(reg);
        &mut self.groups[root]
    }

    fn analyse(&mut self, code: &Code) {
        let single = |parent| Group {
            parent,
            shape: None,
            escapes: false,
            has_copy: false,
            has_store: false,
        };
        self.groups.reset_from(code.registers.keys().map(single));
        for instr in code.instrs().filter(|instr| instr.op == Op::MoveRef) {
            let [to, from] =
                [0, 1].map(|field| self.find_root(instr.args[field].reg().expect("a move")));
            self.groups[to].parent = from;
        }
        for (reg, _) in code.registers.iter().filter(|(_, register)| register.role != Role::Local) {
            self.get_group(reg).escapes = true;
        }
        for instr in code.instrs() {
            match (instr.op, instr.args) {
                (Op::AssertSome, _) => {}
                (Op::MoveRef, [Arg::Reg(to), ..]) => self.get_group(to).has_copy = true,
                (Op::NewStruct, [Arg::Reg(to), Arg::Window(window), _]) => {
                    let (group, shape) = (self.get_group(to), code.windows[window].counts);
                    group.escapes |= *group.shape.get_or_insert(shape) != shape;
                }
                _ if let Some(Access { object, bank, field, value, is_store }) =
                    Access::decode(instr) =>
                {
                    self.get_group(value).escapes = true;
                    let group = self.get_group(object);
                    group.has_store |= is_store;
                    // The code for another variant of an enum may read a field that this one lacks.
                    group.escapes |= group.shape.is_none_or(|shape| field >= shape[bank as usize]);
                }
                _ => {
                    instr.for_each_read(|reg| self.get_group(reg).escapes = true);
                    instr.results().for_each(|reg| self.get_group(reg).escapes = true);
                }
            }
        }
    }

    /// The registers for the fields of `object`, if its group is replaced.
    fn get_fields(&mut self, code: &mut Code, object: Reg) -> Option<Slots> {
        let Group { shape, escapes, has_copy, has_store, .. } = *self.get_group(object);
        let shape = shape.filter(|_| !escapes)?;
        if has_copy && (has_store || shape[0] + shape[1] > MAX_COPIED_FIELDS) {
            return None;
        }
        Some(*self.fields[object].get_or_insert_with(|| code.add_slots(shape, |_, _| Role::Local)))
    }

    /// If `instr`, at position `at`, uses a replaced struct, inserts its moves and returns true.
    fn rewrite(&mut self, code: &mut Code, at: usize, instr: &Instr) -> bool {
        let Some((to, from)) = self.find_moves(code, instr) else { return false };
        for ((bank, _, to), from) in to.enumerate().zip(from.iter()) {
            code.insertions.before(at, Node::Instr(Instr::copy(bank, to, from, instr.site)));
        }
        true
    }

    /// The destinations and the sources of the moves that replace `instr`.
    fn find_moves(&mut self, code: &mut Code, instr: &Instr) -> Option<(Slots, Slots)> {
        match (instr.op, instr.args) {
            (Op::AssertSome, [Arg::Reg(object), ..]) => {
                self.get_fields(code, object).map(|_| (Slots::EMPTY, Slots::EMPTY))
            }
            (Op::MoveRef, [Arg::Reg(to), Arg::Reg(from), _]) => {
                Some((self.get_fields(code, to)?, self.get_fields(code, from)?))
            }
            (Op::NewStruct, [Arg::Reg(to), Arg::Window(window), _]) => {
                let (fields, members) = (self.get_fields(code, to)?, code.windows[window]);
                members.iter().for_each(|member| code.registers[member].role = Role::Local);
                Some((fields, members))
            }
            _ => {
                let Access { object, bank, field, value, is_store } = Access::decode(instr)?;
                let field = self.get_fields(code, object)?.member(bank, field);
                let [field, value] = [field, value].map(|reg| Slots::single(bank, reg));
                Some(if is_store { (field, value) } else { (value, field) })
            }
        }
    }
}
