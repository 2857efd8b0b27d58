//! Translating an image's words into cells.

use super::cell::Cell;
use super::handlers::{SKIP, can_forward_to, get_handler};
use crate::bytecode::{Class, Effect, Op, Operand, Section};
use crate::vm::interpreter::decoder::Decoder;
use crate::vm::interpreter::words::Words;
use crate::vm::machine::Machine;
use crate::vm::stack::Field::{self, A, B, C};
use crate::vm::stack::ThreadedCode;

/// An instruction at a range of positions, with its handler for when nothing is forwarded.
struct Decoded {
    op: Op,
    cell: Cell,
    first: usize,
    last: usize,
}

impl Decoded {
    /// The position of the cell that runs the operation.
    fn main_position(&self) -> usize {
        if counts_from_end(self.op) { self.last } else { self.first }
    }

    fn find_target(&self) -> Option<usize> {
        let distance = match self.op.operands()[2] {
            _ if self.op.effect() != Effect::Jump => return None,
            Operand::BackTarget => -(self.cell.c as isize),
            _ => self.cell.c as i32 as isize / size_of::<Cell>() as isize,
        };
        Some((self.last + 1).wrapping_add_signed(distance))
    }

    /// The operand that `previous` leaves in the accumulator, if any.
    fn find_forwarded(&self, previous: &Self) -> Option<Field> {
        let leaves_result = match previous.op.class() {
            Class::Plain => previous.op.writes_scalar(),
            Class::Call => true,
            Class::Branch | Class::Final | Class::Runtime => false,
        };
        if !leaves_result || self.op.reads_floats() && !previous.op.may_give_float() {
            return None;
        }
        let Cell { a, b, c, .. } = self.cell;
        let is_forwarded = |&(field, slot): &(Field, u32)| {
            can_forward_to(self.op, field) && slot == previous.cell.a.into()
        };
        [(A, a.into()), (B, b.into()), (C, c)].into_iter().find(is_forwarded).map(|it| it.0)
    }
}

/// Whether `op` moves by a distance from its end, and so must run in its last cell.
fn counts_from_end(op: Op) -> bool {
    op.effect() == Effect::Jump || op == Op::JumpTable
}

/// The instructions of `machine`, whose code is `word_count` words long.
fn decode_all(machine: &Machine<'_>, word_count: usize) -> impl Iterator<Item = Decoded> {
    let mut words = Words::before(machine.module.locate_instruction(0));
    let mut next = 0;
    core::iter::from_fn(move || {
        // SAFETY: verified instructions fill the code.
        let op = (next < word_count).then(|| unsafe { words.fetch_instruction() })?;
        let (first, last) = (next, machine.module.index_of(words.locate(machine)) as usize);
        next = last + 1;
        let read = |field: Field| match op.operands()[field.index()] {
            Operand::Signed | Operand::Target => words.signed(field) as u32,
            _ => words.unsigned(field) as u32,
        };
        let scale = |distance: u32| distance.wrapping_mul(size_of::<Cell>() as u32);
        let c = match op.operands() {
            [_, Operand::Int32, _] => words.signed_wide() as u32,
            [_, Operand::Target32, _] => scale(words.signed_wide() as u32),
            [_, _, Operand::Target] => scale(read(C)),
            [_, b, _] if b.is_wide() => words.wide(),
            _ => read(C),
        };
        let cell = Cell { handler: get_handler(op, None), a: read(A) as u16, b: read(B) as u16, c };
        Some(Decoded { op, cell, first, last })
    })
}

/// Gives `machine` threaded code, unless that would take over half of its remaining memory.
///
/// # Safety
/// The module must be linked, and the machine must have no threaded code.
pub(crate) unsafe fn translate(machine: &mut Machine<'_>) {
    let word_count = machine.module.image().count(Section::Code) as usize;
    let size = word_count * size_of::<Cell>();
    if size > machine.heap.limit().saturating_sub(machine.heap.used()) / 2 {
        return;
    }
    let Ok(block) = machine.allocate_zeroed(word_count as u32, size_of::<Cell>()) else { return };
    let cells = block.start::<Cell>();

    // SAFETY: there is a cell for each word, and the verifier checked every target.
    unsafe {
        let mut previous = None;
        for current in decode_all(machine, word_count) {
            let forwarded = previous.and_then(|previous| current.find_forwarded(&previous));
            for position in [current.first, current.last] {
                cells.add(position).write(Cell { handler: SKIP, ..current.cell });
            }
            (*cells.add(current.main_position())).handler = get_handler(current.op, forwarded);
            previous = Some(current);
        }
        // A jump leaves no result, so nothing is forwarded to its target.
        for target in decode_all(machine, word_count).filter_map(|it| it.find_target()) {
            let mut words = Words::before(machine.module.locate_instruction(target));
            let op = words.fetch_instruction();
            let last = machine.module.index_of(words.locate(machine)) as usize;
            let position = if counts_from_end(op) { last } else { target };
            (*cells.add(position)).handler = get_handler(op, None);
        }
        #[cfg(feature = "linear-memory")]
        install_pair_handlers(machine, cells, word_count);
        *machine.stack.threaded_code_mut() =
            ThreadedCode::new(block, machine.module.locate_instruction(0));
    }
}

/// Gives each cell the handler that runs it and the next, where there is one.
///
/// # Safety
/// `cells` must be the translation of the `word_count` words of `machine`.
#[cfg(feature = "linear-memory")]
unsafe fn install_pair_handlers(machine: &Machine<'_>, cells: *mut Cell, word_count: usize) {
    let mut previous: Option<(Decoded, Option<Field>)> = None;
    for current in decode_all(machine, word_count) {
        let forwarded =
            previous.as_ref().and_then(|(previous, _)| current.find_forwarded(previous));
        if let Some((first, first_forwarded)) = previous
            && first.first + 1 == current.last
        {
            // SAFETY: there is a cell for each word.
            let handler = unsafe { &mut (*cells.add(first.first)).handler };
            // A jump target has the plain handler.
            let is_plain = core::ptr::fn_addr_eq(*handler, get_handler(first.op, None));
            let first = (first.op, first_forwarded.filter(|_| !is_plain));
            *handler =
                super::pairs::find_pair_handler(first, (current.op, forwarded)).unwrap_or(*handler);
        }
        previous = Some((current, forwarded));
    }
}
