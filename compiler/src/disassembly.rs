//! An image as text.

use std::fmt::{self, Display, Formatter};

use hakmem_core::bytecode::{ConstantArray, Function, Instruction, Operand, Section, TextOffset};
use hakmem_core::vm::{Frame, Image};

use crate::source::{self, Source, Span};

/// Lists an image's instructions under the lines that they come from.
///
/// Given the `source` that was compiled, it shows each line's text as well as its number. Scalar
/// slots are `s0`, `s1` and so on, and reference slots `r0`, `r1`. A position counts four-byte words.
/// An image of an earlier format version is listed as it is after its upgrade.
///
/// ```
/// use hakmem_core::vm::Image;
///
/// let source = "fn next(x: int) -> int { x + 1 }";
/// let bytes = crowny_compiler::compile(source)?;
/// let listing = crowny_compiler::disassemble(Image::new(&bytes)?, Some(source.as_bytes()));
/// assert!(listing.to_string().contains("AddImm          s0, s0, 1"));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn disassemble<'a>(image: Image<'a>, source: Option<&'a [u8]>) -> impl Display + 'a {
    let mut files = Source::default();
    files.add_file("", "", source.and_then(|bytes| source::decode(bytes).ok()).unwrap_or_default());
    let find_line =
        move |_, line| files.find_file(Span::default()).get_line_text(line).map(shorten_line);
    Listing { image, find_line: Box::new(find_line) }
}

pub(crate) fn shorten_line(text: &str) -> String {
    text.chars().take(SHOWN).map(|c| if c.is_control() { ' ' } else { c }).collect()
}

/// The most characters shown of a source line or a literal, each of which may appear many times.
const SHOWN: usize = 100;

pub(crate) struct Listing<'a> {
    pub image: Image<'a>,
    /// The text to show for the position of an instruction and the number of its line.
    pub find_line: Box<dyn Fn(u32, u32) -> Option<String> + Send + Sync + 'a>,
}

impl Display for Listing<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        if let Some(upgrade) = self.image.upgrade() {
            return match upgrade.to_vec() {
                Ok(bytes) => {
                    let image = Image::new(&bytes).expect("the upgrade verifies its output");
                    disassemble(image, None).fmt(f)
                }
                Err(error) => writeln!(f, "{error}"),
            };
        }
        for global in self.image.list_globals() {
            let slots =
                global.list_first_slots().map(|(bank, slot)| format!("{bank} global {slot}"));
            writeln!(
                f,
                "{}  ({})",
                global.to_string().escape_debug(),
                Vec::from_iter(slots).join(", ")
            )?;
        }
        for (index, function) in self.image.records::<Function>(Section::Functions).enumerate() {
            match index {
                0 => write!(f, "top level")?,
                _ => write!(f, "\nfn {}", self.name(function.symbol))?,
            }
            writeln!(f, "  ({} scalar and {} reference slots)", function.scalars, function.refs)?;
            self.code(f, function)?;
        }
        Ok(())
    }
}

impl Listing<'_> {
    fn name(&self, symbol: TextOffset) -> impl Display {
        self.image.symbol(symbol).name.escape_debug()
    }

    fn code(&self, f: &mut Formatter<'_>, function: Function) -> fmt::Result {
        let mut shown = None;
        for (position, instruction) in
            self.image.instructions(function.entry..function.entry + function.len)
        {
            if let Some(frame @ Frame { line: Some(line), .. }) =
                self.image.frames_at(position).next()
                && shown.replace(frame) != Some(frame)
            {
                let text = (self.find_line)(position, line).unwrap_or_default();
                writeln!(f, "{}", format!("{line:>5} | {}", text.trim()).trim_end())?;
            }
            let operands = self.operands(instruction, position).join(", ");
            let row = format!("{position:>11}  {:<15} {operands}", format!("{:?}", instruction.op));
            writeln!(f, "{}", row.trim_end())?;
        }
        Ok(())
    }

    fn operands(&self, instruction: Instruction, position: u32) -> Vec<String> {
        let fields = instruction.op.operands().into_iter().zip(instruction.fields());
        let target = instruction.target(position).unwrap_or(0);
        let shown = fields.filter_map(|(role, field)| {
            let value = if role.is_wide() { instruction.bc() } else { field.into() };
            self.operand(role, value, target)
        });
        shown.collect()
    }

    fn operand(&self, role: Operand, value: u32, target: u32) -> Option<String> {
        let image = self.image;
        Some(match role {
            Operand::Unused => return None,
            Operand::In | Operand::Out | Operand::InOut => format!("s{value}"),
            Operand::Ref | Operand::RefOut | Operand::RefInOut => format!("r{value}"),
            Operand::Pair | Operand::Window => format!("s{value}.."),
            Operand::RefWindow => format!("r{value}.."),
            Operand::Count => format!("..s{value}"),
            Operand::Signature => format!("signature {value}"),
            Operand::RefCount => (value > 0).then(|| format!("clear ..r{value}"))?,
            Operand::Signed => (value as i16).to_string(),
            Operand::Int32 => (value as i32).to_string(),
            Operand::Unsigned | Operand::Bits | Operand::Bits32 => value.to_string(),
            Operand::Field => format!(".{value}"),
            Operand::Shape => format!("{} + {} fields", value & 0xFF, value >> 8),
            Operand::Target | Operand::BackTarget | Operand::Target32 => format!("-> {target}"),
            Operand::Global32 | Operand::RefGlobal32 => format!("global {value}"),
            Operand::Data32 => match image.array(value)? {
                ConstantArray::Packed(kind, bytes) => {
                    format!("array {value} ({kind:?}, {} bytes)", bytes.len())
                }
                ConstantArray::Strings(literals) => {
                    format!("array {value} ({} strings)", literals.len())
                }
            },
            Operand::Divisor => image.record::<i64>(Section::Divisors, value)?.to_string(),
            Operand::Constant32 => constant(image.record(Section::Constants, value)?),
            Operand::Import => self.name(image.record(Section::Imports, value)?).to_string(),
            Operand::Function => {
                self.name(image.record::<Function>(Section::Functions, value)?.symbol).to_string()
            }
            Operand::Literal32 => {
                let text = image.text(image.record(Section::Literals, value)?)?;
                match text.char_indices().nth(SHOWN) {
                    Some((cut, _)) => format!("{:?}...", &text[..cut]),
                    None => format!("{text:?}"),
                }
            }
        })
    }
}

/// A constant has no type, so it is also shown as a float if it would be an everyday one.
fn constant(bits: i64) -> String {
    let float = f64::from_bits(bits as u64);
    match (1e-30..1e30).contains(&float.abs()) {
        true => format!("{bits:#x} ({float:?})"),
        false => bits.to_string(),
    }
}
