//! Images written instruction by instruction.

use hakmem_core::bytecode::{
    ArrayKind, ArrayRecord, Function, Header, Instruction, Op, Record, Section, TextOffset,
    encode_length, seal,
};

/// Slots in each bank of each frame.
pub const SLOTS: u16 = 16;
pub const HALT: Instruction = Instruction::new(Op::Halt, 0, 0, 0);
pub const RETURN: Instruction = Instruction::new(Op::ReturnUnit, 0, 0, 0);

/// An image with these two functions, and one global, constant, divisor, literal, import and array.
pub fn assemble(top_level: &[Instruction], function: &[Instruction]) -> Vec<u8> {
    assemble_functions(&[top_level, function], &[5], "f:v")
}

/// As [`assemble`], with any `functions` and `constants`. Every symbol is `symbol_text`.
pub fn assemble_functions(
    functions: &[&[Instruction]],
    constants: &[i64],
    symbol_text: &str,
) -> Vec<u8> {
    let mut sections: [Vec<u8>; Section::NUMBER_LIMIT] = Default::default();
    let (mut entry, symbol) = (0, TextOffset { start: 0 });
    for code in functions {
        let words = Vec::from_iter(code.iter().flat_map(|instruction| instruction.encode()));
        sections[Section::Code as usize].extend(words.as_flattened());
        let len = words.len() as u32;
        Function { entry, len, scalars: SLOTS.into(), refs: SLOTS.into(), symbol }
            .write(&mut sections[Section::Functions as usize]);
        entry += len;
    }
    constants.iter().for_each(|it| it.write(&mut sections[Section::Constants as usize]));
    7i64.write(&mut sections[Section::Divisors as usize]);
    symbol.write(&mut sections[Section::Literals as usize]);
    symbol.write(&mut sections[Section::Imports as usize]);
    ArrayRecord { start: 0, len: 2, kind: ArrayKind::Packed16 as u8 }
        .write(&mut sections[Section::Arrays as usize]);
    sections[Section::Data as usize].extend([1, 2, 3, 4]);
    sections[Section::Text as usize]
        .extend(encode_length(symbol_text.len()).chain(symbol_text.bytes()));

    let mut bytes = Vec::new();
    Header { globals: 1, ref_globals: 1, ..Header::default() }
        .write_with_directory(|section| sections[section as usize].len(), &mut bytes);
    bytes.extend(sections.concat());
    seal(&mut bytes);
    bytes
}
