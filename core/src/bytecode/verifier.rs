//! The verifier. The interpreter and the back ends rely on every property that it checks.

use super::effect::WindowKind;
use super::error::ImageError;
use super::format::{Function, Global, MAX_SLOTS, Section, top_level_globals};
use super::instruction::Instruction;
use super::opcode::{Feature, Op, Prefix};
use super::operand::Operand;
use super::reader::Image;
use super::signature::{MAX_IMPORT_SIGNATURE, Symbol, Type};
use super::utf8;

/// An image's records, whichever format version encodes them.
pub(super) trait Tables<'a>: Copy {
    fn section(self, section: Section) -> &'a [u8];

    fn count(self, section: Section) -> u32;

    /// How many scalar globals and reference globals there are.
    fn globals(self) -> (u32, u32);

    fn function(self, index: u32) -> Option<Function>;

    /// The string of a literal, or the symbol of a function, import or global. The text section
    /// must be known to be UTF-8.
    fn record_text(self, section: Section, index: u32) -> Option<&'a str>;

    fn global_slot(self, index: u32) -> Option<u32>;

    fn has_valid_array(self, index: u32) -> bool;

    /// The instruction at `position` and the position after it, provided that this build implements
    /// it and that its jump target, if any, is an instruction of `function`.
    fn decode(self, function: &Function, position: u32) -> Option<(Instruction, u32)>;
}

impl<'a> Tables<'a> for Image<'a> {
    fn section(self, section: Section) -> &'a [u8] {
        self.section(section)
    }

    #[cfg_attr(compact, inline(never))]
    fn count(self, section: Section) -> u32 {
        self.count(section)
    }

    fn globals(self) -> (u32, u32) {
        self.globals()
    }

    fn function(self, index: u32) -> Option<Function> {
        self.record(Section::Functions, index)
    }

    fn record_text(self, section: Section, index: u32) -> Option<&'a str> {
        self.record_text(section, index)
    }

    fn global_slot(self, index: u32) -> Option<u32> {
        self.record::<Global>(Section::Globals, index).map(|global| global.slot)
    }

    fn has_valid_array(self, index: u32) -> bool {
        self.array(index).is_some()
    }

    #[inline]
    fn decode(self, function: &Function, position: u32) -> Option<(Instruction, u32)> {
        let words = self.code().get(function.entry as usize..)?.get(..function.len as usize)?;
        let offset = position - function.entry;
        let instruction = Instruction::decode(words.get(offset as usize..)?)?;
        // No opcode is a prefix code, so a word starts an instruction unless a prefix precedes it.
        let can_jump = instruction.target(offset).is_none_or(|target| {
            let previous = words.get((target as usize).wrapping_sub(1));
            target < function.len && previous.is_none_or(|word| !Prefix::is_prefix(word[0]))
        });
        (can_jump && instruction.op.is_enabled())
            .then_some((instruction, position + instruction.word_count()))
    }
}

/// Checks every record of an image whose sections are known to fit it.
pub(super) fn verify_records<'a>(tables: impl Tables<'a>) -> Result<(), ImageError> {
    use Section::*;
    if utf8::from_utf8(tables.section(Text)).is_none() {
        return Err(ImageError::Record { section: Text, index: 0 });
    }
    let (globals, ref_globals) = tables.globals();
    let code_len = tables.count(Code);
    // Each global has an instruction that defines it, so a small image cannot ask for much memory.
    if tables.count(Functions) == 0 || globals.max(ref_globals) > code_len {
        return Err(ImageError::Sections);
    }
    for &section in &[Divisors, Literals, Imports, Globals, Arrays, Functions] {
        for index in 0..tables.count(section) {
            if is_valid_record(tables, section, index) != Some(true) {
                return Err(ImageError::Record { section, index });
            }
        }
    }

    let mut limits = create_limits(tables);
    let (mut index, mut entry) = (0, 0);
    while let Some(function) = tables.function(index) {
        if function.entry != entry
            || !(1..=code_len - entry).contains(&function.len)
            || function.scalars.max(function.refs) > MAX_SLOTS
        {
            return Err(ImageError::Record { section: Functions, index });
        }
        set_frame_limits(&mut limits, function);
        FunctionVerifier { tables, function, is_top_level: index == 0, limits: &mut limits }
            .verify()
            .map_err(|index| ImageError::Record { section: Code, index })?;
        (index, entry) = (index + 1, entry + function.len);
    }
    if entry == code_len { Ok(()) } else { Err(ImageError::Sections) }
}

#[cfg_attr(compact, inline(never))]
fn is_valid_record<'a>(tables: impl Tables<'a>, section: Section, index: u32) -> Option<bool> {
    match section {
        Section::Divisors => {
            let divisor = tables.section(section).as_chunks().0.get(index as usize)?;
            return Some(i64::from_le_bytes(*divisor) >= 2);
        }
        Section::Arrays => return Some(tables.has_valid_array(index)),
        _ => {}
    }
    let text = tables.record_text(section, index)?;
    if section == Section::Literals {
        return Some(true);
    }
    let symbol = Symbol::parse((text.len() <= Symbol::MAX_LEN).then_some(text)?);
    Some(match section {
        Section::Imports => (1..=MAX_IMPORT_SIGNATURE).contains(&symbol.signature.len()),
        // The slots of a compound global are checked when the host uses it.
        Section::Globals if symbol.result() != Type::Unit => {
            let (scalars, refs) = tables.globals();
            tables.global_slot(index)? < if symbol.result().is_scalar() { scalars } else { refs }
        }
        _ => true,
    })
}

/// For each role, the number that its operands must be below. [`UNLIMITED`] admits any.
type Limits = [u32; Operand::COUNT];

const UNLIMITED: u32 = u32::MAX;

/// The limits that are the same in every function.
#[inline]
fn create_limits<'a>(tables: impl Tables<'a>) -> Limits {
    use Operand::*;
    // A role that is not listed admits no operand.
    let mut limits = [0; Operand::COUNT];
    for &role in &[Signed, Unsigned, Shape, Target, BackTarget, Signature, Int32, Target32] {
        limits[role as usize] = UNLIMITED;
    }
    for &(role, section) in &[
        (Divisor, Section::Divisors),
        (Function, Section::Functions),
        (Import, Section::Imports),
        (Constant32, Section::Constants),
        (Literal32, Section::Literals),
        (Data32, Section::Arrays),
    ] {
        limits[role as usize] = tables.count(section);
    }
    (limits[Global32 as usize], limits[RefGlobal32 as usize]) = tables.globals();
    (limits[Unused as usize], limits[Field as usize]) = (1, 255);
    (limits[Bits as usize], limits[Bits32 as usize]) = (64, 32);
    limits
}

#[inline]
fn set_frame_limits(limits: &mut Limits, Function { len, scalars, refs, .. }: Function) {
    use Operand::{Count, In, InOut, Out, Pair, Ref, RefCount, RefInOut, RefOut};
    [limits[In as usize], limits[Out as usize], limits[InOut as usize]] = [scalars; 3];
    [limits[Ref as usize], limits[RefOut as usize], limits[RefInOut as usize]] = [refs; 3];
    (limits[Pair as usize], limits[Count as usize]) = (scalars.saturating_sub(1), scalars + 1);
    limits[RefCount as usize] = refs.min(Function::most_cleared(len)) + 1;
}

struct FunctionVerifier<'l, T> {
    limits: &'l mut Limits,
    tables: T,
    function: Function,
    is_top_level: bool,
}

impl<'a, T: Tables<'a>> FunctionVerifier<'_, T> {
    /// The error is the position of the first invalid instruction.
    #[cfg_attr(compact, inline(never))]
    fn verify(&mut self) -> Result<(), u32> {
        let (mut position, end) = (self.function.entry, self.function.entry + self.function.len);
        while position < end {
            let (instruction, next) =
                self.tables.decode(&self.function, position).ok_or(position)?;
            let is_allowed_here = match instruction.op {
                Op::Halt => self.is_top_level,
                Op::JumpTable if Feature::Control.is_enabled() => {
                    next < end && self.has_cases(instruction, next)
                }
                op if op.is_return() => !self.is_top_level,
                op => next < end || op == Op::Jump,
            };
            if !is_allowed_here || !self.operands_fit(instruction) {
                return Err(position);
            }
            position = next;
        }
        Ok(())
    }

    /// Whether the cases of the jump table `table` start at `first`. No case is a table itself, so
    /// none is checked twice.
    fn has_cases(&self, table: Instruction, first: u32) -> bool {
        let case_len = u32::from(table.c);
        (0..table.b).all(|value| {
            let position = first + u32::from(value) * case_len;
            self.tables.decode(&self.function, position).is_some_and(|(case, next)| {
                (case.op, case.a, case.b) == (Op::JumpIfEqImm32, table.a, value)
                    && next == position + case_len
            })
        })
    }

    #[inline]
    fn operands_fit(&mut self, instruction: Instruction) -> bool {
        let Function { scalars, refs, .. } = self.function;
        let (globals, ref_globals) = self.tables.globals();
        let (scalar_window, ref_window) = self.count_window_slots(instruction);
        let roles = instruction.op.operands();
        let Instruction { a, b, c, .. } = instruction;
        let values = if roles[1].is_wide() {
            [a.into(), instruction.bc(), 0]
        } else {
            [a.into(), b.into(), c.into()]
        };
        // `SetGlobal` must not be able to write a callee's return address or slots.
        if self.is_top_level
            && matches!(
                instruction.op.window_kind(),
                Some(WindowKind::Function | WindowKind::Indirect)
            )
            && (values[0] < top_level_globals(globals)
                || values[1] < top_level_globals(ref_globals))
        {
            return false;
        }
        self.limits[Operand::Window as usize] = (scalars + 1).saturating_sub(scalar_window);
        self.limits[Operand::RefWindow as usize] = (refs + 1).saturating_sub(ref_window);
        let fits = |(&role, &value): (&Operand, &u32)| {
            let limit = self.limits[role as usize];
            value < limit || limit == UNLIMITED
        };
        // A loop has a length, and the top level cannot be called.
        let must_be_positive = matches!(roles[2], Operand::BackTarget | Operand::Function);
        roles.iter().zip(&values).all(fits) && !(must_be_positive && c == 0)
    }

    /// How many scalar and reference slots an instruction with windows touches in this frame.
    fn count_window_slots(&self, instruction: Instruction) -> (u32, u32) {
        let c = u32::from(instruction.c);
        match instruction.op.window_kind() {
            Some(WindowKind::Struct) => (c & 0xFF, (c >> 8).max(1)),
            Some(WindowKind::Import) => {
                let text = self.tables.record_text(Section::Imports, c);
                Symbol::parse(text.unwrap_or_default()).count_window_slots()
            }
            // Only the return address: the call reserves the callee's frame at run time.
            Some(WindowKind::Function | WindowKind::Indirect) | None => (1, 0),
        }
    }
}
