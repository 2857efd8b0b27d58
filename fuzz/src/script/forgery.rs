//! Images that no compiler would write, but that the verifier accepts.
//!
//! Random bytes would all be refused. So this starts from a compiled script, makes one edit at a
//! time, and keeps each edit that the verifier lets through. Edits favour the edge of each bound.

use std::sync::OnceLock;

use hakmem_core::bytecode::{
    Function, HEADER_SIZE, Header, Instruction, Op, Operand, Section, WORD_SIZE, seal,
};
use hakmem_core::vm::Image;

use super::{compile, verified};
use crate::tally;
use crowny_generator::Choices;

const MOST_EDITS: usize = 24;
const VERSION_1: &[u8] = include_bytes!("../../../compiler/tests/images/version-1.cyb");

pub fn forge(choices: &mut Choices) -> Vec<u8> {
    let is_version_1 = choices.one_in(16);
    let bytes = if is_version_1 { VERSION_1 } else { original(choices.any()) }.to_vec();
    apply_edits(bytes, 1 + choices.below(MOST_EDITS), choices)
}

/// Tries `count` edits of the image `accepted`, and keeps those that the verifier accepts.
pub fn apply_edits(mut accepted: Vec<u8>, count: usize, choices: &mut Choices) -> Vec<u8> {
    let is_version_1 = verified(&accepted).needs_upgrade();
    for _ in 0..count {
        let mut edited = accepted.clone();
        match is_version_1 {
            true => edit_version_1(&mut edited, choices),
            false => edit(verified(&accepted), &mut edited, choices),
        }
        seal(&mut edited);
        match Image::new(&edited) {
            Ok(_) => {
                tally::count("edits", "accepted", 1);
                accepted = edited;
            }
            Err(error) => {
                tally::count("edits", "refused", 1);
                assert!(!error.to_string().is_empty());
            }
        }
    }
    accepted
}

/// The image of a small generated script.
fn original(seed: u8) -> &'static [u8] {
    static IMAGES: [OnceLock<Vec<u8>>; 256] = [const { OnceLock::new() }; 256];
    IMAGES[usize::from(seed)].get_or_init(|| {
        let mut input = vec![0; 40 + 2 * usize::from(seed)];
        fastrand::Rng::with_seed(seed.into()).fill(&mut input);
        let source = crowny_generator::generate(&mut Choices::new(&input));
        compile(source.as_bytes(), true).expect("generated scripts compile")
    })
}

fn edit(image: Image<'_>, bytes: &mut Vec<u8>, choices: &mut Choices) {
    let offset =
        |section| image.section(section).as_ptr().addr() - image.as_bytes().as_ptr().addr();
    let section = choices.pick(&Section::ALL);
    let (start, len) = (offset(section), image.section(section).len());
    match choices.below(16) {
        0 if len != 0 => bytes[start + choices.below(len)] = choices.any(),
        1 | 2 if len >= 4 => nudge(&mut bytes[start + 4 * choices.below(len / 4)..], choices),
        3 => {
            let words = (offset(Section::Code) - Header::CHECKED_FROM) / 4;
            nudge(&mut bytes[Header::CHECKED_FROM + 4 * choices.below(words)..], choices);
        }
        4 if len >= section.record_size() => {
            let (end, size) = (start + len, section.record_size());
            bytes.drain(end - size..end);
            for entry in bytes[HEADER_SIZE..offset(Section::Code)].as_chunks_mut().0 {
                let old = u32::from_le_bytes(*entry);
                *entry = (old - if old as usize >= end { size as u32 } else { 0 }).to_le_bytes();
            }
        }
        _ => {
            let functions = Vec::from_iter(image.records::<Function>(Section::Functions));
            let function = choices.pick(&functions);
            let positions = function.entry..function.entry + function.len;
            let (position, old) = choices.pick(&Vec::from_iter(image.instructions(positions)));
            let mut forged = Site { image, function, position, old }.forge(choices);
            forged.has_prefix |= old.has_prefix;
            // A longer instruction overwrites the word after it, which may be half of another.
            let code =
                bytes[offset(Section::Code)..].iter_mut().skip(position as usize * WORD_SIZE);
            code.zip(forged.encode().flatten()).for_each(|(byte, forged)| *byte = forged);
        }
    }
}

/// Changes one byte or word after the checksum.
fn edit_version_1(bytes: &mut [u8], choices: &mut Choices) {
    let offset = Header::CHECKED_FROM + choices.below(bytes.len() - Header::CHECKED_FROM - 4);
    match choices.one_in(2) {
        true => bytes[offset] = choices.any(),
        false => nudge(&mut bytes[offset & !1..], choices),
    }
}

/// Changes the word at the start of `bytes`.
fn nudge(bytes: &mut [u8], choices: &mut Choices) {
    let word: &mut [u8; 4] = bytes.first_chunk_mut().expect("a whole word");
    let (old, any) = (u32::from_le_bytes(*word), choices.integer() as u32);
    *word = choices.pick(&[old.wrapping_add(1), old.wrapping_sub(1), any]).to_le_bytes();
}

struct Site<'a> {
    image: Image<'a>,
    function: Function,
    position: u32,
    old: Instruction,
}

impl Site<'_> {
    /// Another operation, or the same one with other operands.
    fn forge(&self, choices: &mut Choices) -> Instruction {
        let old = self.old;
        let op = if choices.one_in(2) { old.op } else { choices.pick(Op::ALL) };
        let (roles, mut fields) = (op.operands(), old.fields().map(u32::from));
        for (index, role) in roles.into_iter().enumerate() {
            if role != old.op.operands()[index] || role.is_wide() || choices.one_in(3) {
                fields[index] = self.operand(role, choices);
            }
        }
        let [a, b, c] = fields;
        match roles[1].is_wide() {
            true => Instruction::wide(op, a as u16, b),
            false => Instruction::new(op, a as u16, b as u16, c as u16),
        }
    }

    fn operand(&self, role: Operand, choices: &mut Choices) -> u32 {
        use Operand::*;
        let self::Function { entry, len, scalars, refs, .. } = self.function;
        let count = |section| self.image.count(section);
        let end = self.position - entry + self.old.word_count();
        let (bound, origin) = match role {
            Unused => return choices.one_in(64).into(),
            Signed | Unsigned | Int32 => return choices.integer() as u32,
            Shape => return choices.any::<u32>() & choices.pick(&[0x0303, 0xFFFF]),
            In | Out | InOut | Pair | Window | Count => (scalars, 0),
            Ref | RefOut | RefInOut | RefWindow | RefCount => (refs, 0),
            Bits => (64, 0),
            Signature => (2, 0),
            Bits32 => (32, 0),
            Data32 => (count(Section::Arrays), 0),
            Field => (choices.pick(&[3, 255]), 0),
            Target | Target32 => (len, end),
            BackTarget => (end + 1, 0),
            Divisor => (count(Section::Divisors), 0),
            Function => (count(Section::Functions), 0),
            Import => (count(Section::Imports), 0),
            Constant32 => (count(Section::Constants), 0),
            Literal32 => (count(Section::Literals), 0),
            Global32 => (self.image.globals().0, 0),
            RefGlobal32 => (self.image.globals().1, 0),
        };
        let value = match choices.below(8) {
            0..5 => choices.below(bound as usize) as u32,
            _ => bound.wrapping_add_signed(choices.pick(&[-1, 0, 0, 1])),
        };
        value.wrapping_sub(origin)
    }
}
