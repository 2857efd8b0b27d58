//! The verifier, on compiled images that are then damaged and on images assembled here.

use crate::assembler::{HALT, RETURN, SLOTS, assemble};
use crate::support::{compile, started, trap_kind};
use hakmem_core::bytecode::{
    ArrayKind, Class, ConstantArray, Feature, Function, HEADER_SIZE, Header, Instruction, Op,
    Operand, Prefix, Record, Section, seal,
};
use hakmem_core::vm::{Image, ImageError, TrapKind, Vm};
use std::alloc::System;

#[test]
fn damage_is_refused_with_its_reason() {
    let bytes = compile(r#"fn twice(n: int) -> int { n * 2 } let text = f"{twice(2)}!";"#);
    let refusal = |bytes: &[u8]| Image::new(bytes).unwrap_err();
    assert_eq!(refusal(b"let x = 1;"), ImageError::NotAnImage);
    for len in 4..bytes.len() {
        assert!(refusal(&bytes[..len]).to_string().contains("cut short"), "at {len}");
    }
    assert!(matches!(refusal(&[&bytes[..], &[0xFF]].concat()), ImageError::Size { .. }));
    for bit in 0..bytes.len() * 8 {
        let mut damaged = bytes.clone();
        damaged[bit / 8] ^= 1 << (bit % 8);
        match (bit / 32, refusal(&damaged)) {
            (0, ImageError::NotAnImage) | (1, ImageError::Version(_)) => {}
            (2, ImageError::Size { .. }) | (3.., ImageError::Checksum) => {}
            (word, error) => panic!("{error} for word {word}"),
        }
    }
}

#[test]
fn an_image_runs_at_any_alignment() {
    let bytes = compile("let x = 0x1234_5678_9ABC; fn third() -> int { x / 3 }");
    for offset in 0..8 {
        let shifted = [&[0; 8][..offset], &bytes].concat();
        let mut vm = started(Vm::builder(Image::new(&shifted[offset..]).unwrap(), &System));
        assert_eq!(vm.call("third", ()), Ok(0x1234_5678_9ABC_i64 / 3));
    }
}

fn is_valid(top_level: &[Instruction], function: &[Instruction]) -> bool {
    match Image::new(&assemble(top_level, function)) {
        Ok(_) => true,
        Err(ImageError::Record { section: Section::Code, .. }) => false,
        Err(error) => panic!("{error}"),
    }
}

/// The largest value that an operand may have in the first of two instructions, if it has a limit.
fn largest(op: Op, role: Operand) -> Option<u16> {
    use Operand::*;
    Some(match role {
        In | Out | InOut | Ref | RefOut | RefInOut => SLOTS - 1,
        Pair => SLOTS - 2,
        Window => SLOTS - u16::from(op.class() == Class::Call),
        RefWindow => SLOTS - u16::from(op == Op::NewStruct),
        RefCount | Count => SLOTS,
        Bits => 63,
        Bits32 => 31,
        Field => 254,
        BackTarget | Operand::Function => 1,
        Unused | Target | Target32 | Divisor | Import | Shape => 0,
        Constant32 | Literal32 | Data32 | Global32 | RefGlobal32 => 0,
        Signed | Unsigned | Int32 | Signature => return None,
    })
}

#[test]
fn every_operand_is_accepted_at_its_bound_and_refused_past_it() {
    for &op in Op::ALL.iter().filter(|&&op| op != Op::Halt) {
        let limits = op.operands().map(|role| largest(op, role));
        let accepted =
            |[a, b, c]: [u16; 3]| is_valid(&[HALT], &[Instruction::new(op, a, b, c), RETURN]);
        let fields = limits.map(|limit| limit.unwrap_or(0));
        assert!(accepted(fields), "{op:?} {fields:?}");
        for field in
            (0..3).filter(|&field| limits[field].is_some() && op.operands()[1] != Operand::Int32)
        {
            let mut past = fields;
            past[field] += 1;
            assert!(!accepted(past), "{op:?} {past:?}");
        }
    }
}

#[test]
fn control_cannot_leave_its_function() {
    let new = Instruction::new;
    assert!(!is_valid(&[HALT], &[new(Op::Move, 0, 0, 0)]));
    assert!(!is_valid(&[HALT], &[new(Op::JumpIfEq, 0, 0, 0)]));
    assert!(!is_valid(&[HALT], &[Instruction::wide(Op::Jump, 0, -2i32 as u32)]));
    assert!(!is_valid(&[HALT], &[new(Op::Loop, 0, 0, 0), RETURN]));
    assert!(!is_valid(&[HALT], &[HALT]));
    assert!(!is_valid(&[RETURN], &[RETURN]));
    assert!(!is_valid(&[HALT], &[new(Op::Call, 0, 0, 0), RETURN]));
    // A link in a global could be overwritten by the callee.
    assert!(is_valid(&[new(Op::Call, 1, 1, 1), HALT], &[RETURN]));
    assert!(!is_valid(&[new(Op::Call, 0, 1, 1), HALT], &[RETURN]));
}

/// Overwrites bytes of `section` from `offset` on, and verifies the result.
fn verify_patched(
    bytes: &[u8],
    section: Section,
    offset: usize,
    patch: &[u8],
) -> Result<(), ImageError> {
    let start = Image::new(bytes).unwrap().section(section).as_ptr().addr() - bytes.as_ptr().addr();
    let mut bytes = bytes.to_vec();
    bytes[start + offset..][..patch.len()].copy_from_slice(patch);
    seal(&mut bytes);
    Image::new(&bytes).map(drop)
}

#[test]
fn every_instruction_round_trips_in_both_lengths() {
    const VALUES: [u16; 10] = [0, 1, 127, 128, 255, 256, 0x7FFF, 0x8000, 0xFF7F, 0xFF80];
    for &op in Op::ALL {
        for (index, a) in VALUES.into_iter().enumerate() {
            for (b, c) in VALUES.into_iter().zip(VALUES.into_iter().cycle().skip(index)) {
                let shortest = Instruction::new(op, a, b, c);
                for instruction in [shortest, shortest.with_prefix()] {
                    let words = Vec::from_iter(instruction.encode());
                    assert_eq!(words.len() as u32, instruction.word_count());
                    assert_eq!(Instruction::decode(&words), Some(instruction));
                }
            }
        }
    }
}

#[test]
fn encoding_matches_the_specification() {
    let encode = |instruction: Instruction| Vec::from_iter(instruction.encode());
    assert_eq!(encode(Instruction::new(Op::AddImm, 1, 2, -3i16 as u16)), [[17, 1, 2, 125]]);
    assert_eq!(encode(Instruction::new(Op::AddImm, 1, 2, 1000)), [[249, 0, 0, 4], [17, 1, 2, 104]]);
    assert_eq!(encode(Instruction::wide(Op::LoadInt, 1, -1i32 as u32)), [[2, 1, 0xFF, 0x7F]]);
    assert_eq!(
        encode(Instruction::wide(Op::LoadInt, 1, 0x0403_0201)),
        [[251, 0, 3, 4], [2, 1, 1, 0x82]]
    );
    assert_eq!(encode(Instruction::new(Op::Abs, 1, 2, 0)), [[252, 0, 0, 0], [0, 1, 2, 0]]);
    use Feature::*;
    let bits = [Base, Structs, Sort, Strings, Maps, F32, F64, FloatText].map(Feature::bit);
    assert_eq!(bits, [1, 2, 4, 8, 16, 32, 64, 128]);
}

#[test]
fn a_prefix_cannot_be_separated_from_its_word() {
    let prefixed = Instruction::new(Op::Move, 1, 1, 0).with_prefix();
    let jump = |distance: i32| Instruction::wide(Op::Jump, 0, distance as u32);
    assert!(is_valid(&[prefixed, jump(-3)], &[RETURN]));
    assert!(!is_valid(&[prefixed, jump(-2)], &[RETURN]));
    assert!(!is_valid(&[jump(1), prefixed, HALT], &[RETURN]));

    let bytes = assemble(&[prefixed, HALT], &[RETURN]);
    let patch =
        |position: usize, code| verify_patched(&bytes, Section::Code, 4 * position, &[code]);
    let invalid = |index| Err(ImageError::Record { section: Section::Code, index });
    for code in [249, 250, 251, 253, 254, 255] {
        assert_eq!(patch(0, code), invalid(0), "prefix {code}");
    }
    // A second prefix, and a prefix in the last word of each function.
    for (position, index) in [(1, 0), (2, 2), (3, 3)] {
        assert_eq!(patch(position, Prefix::Unsigned as u8), invalid(index));
    }
}

#[test]
fn an_array_must_lie_inside_its_section() {
    let bytes = assemble(&[HALT], &[RETURN]);
    let expected = ConstantArray::Packed(ArrayKind::Packed16, &[1, 2, 3, 4]);
    assert_eq!(Image::new(&bytes).unwrap().array(0), Some(expected));
    let is_accepted = |kind: u32, start: u32, len: u32| {
        let record = [start, len | kind << 28].map(u32::to_le_bytes);
        verify_patched(&bytes, Section::Arrays, 0, record.as_flattened()).is_ok()
    };
    for (kind, max_len) in [(0, 4), (1, 0), (2, 1), (3, 2), (4, 1)] {
        assert!(is_accepted(kind, 0, max_len) && !is_accepted(kind, 0, max_len + 1), "{kind}");
        assert!(!is_accepted(kind, 1, max_len.max(1)) && !is_accepted(kind, u32::MAX, 1), "{kind}");
    }
    assert!(!is_accepted(5, 0, 0));
}

#[test]
fn an_unknown_feature_is_refused_and_an_unknown_section_is_skipped() {
    let bytes = compile("fn answer() -> int { 42 }");
    let rewrite = |header: Header, directory_and_sections: &[u8]| {
        let mut bytes = Vec::new();
        header.write(&mut bytes);
        bytes.extend(directory_and_sections);
        seal(&mut bytes);
        bytes
    };
    let image = Image::new(&bytes).unwrap();
    let (header, body) = (image.header(), &bytes[HEADER_SIZE..]);
    let later = rewrite(Header { features: 1 << 15, ..header }, body);
    assert_eq!(Image::new(&later).unwrap_err(), ImageError::UnknownFeature);

    // Section 15 has three bytes, and its directory entry moves the others by four.
    let (directory, sections) = body.split_at(4 * header.sections.count_ones() as usize);
    let mut ends = Vec::from_iter(directory.chunks(4).map(|end| u32::read(end) + 4));
    ends.push(ends[ends.len() - 1] + 3);
    let directory = Vec::from_iter(ends.into_iter().flat_map(u32::to_le_bytes));
    let (sections, text) = sections.split_at(sections.len() - image.section(Section::Text).len());
    let header = Header { sections: header.sections | 1 << 15, ..header };
    let extended = rewrite(header, &[&directory, sections, &[0xFF; 3], text].concat());
    let mut vm = started(Vm::builder(Image::new(&extended).unwrap(), &System));
    assert_eq!(vm.call("answer", ()), Ok(42));
}

#[test]
fn every_operation_survives_every_kind_of_object() {
    let new = Instruction::new;
    let makers = [
        new(Op::LoadNone, 1, 0, 0),
        new(Op::LoadStr, 1, 0, 0),
        new(Op::NewStruct, 1, 1, 0x0101),
        new(Op::NewArray, 1, 0, 1),
        new(Op::NewArray, 1, 1, 1),
        new(Op::NewArray, 1, 2, 1),
        new(Op::NewArray, 1, 3, 1),
        new(Op::NewArray, 1, 4, 1),
        new(Op::NewMap, 1, 0, 0),
        new(Op::NewMap, 1, 1, 1),
    ];
    let takes_object =
        |op: &&Op| op.operands().contains(&Operand::Ref) && op.class() != Class::Final;
    for &op in Op::ALL.iter().filter(takes_object) {
        let [a, b, c] = op.operands().map(|role| largest(op, role).unwrap_or(0).min(1));
        let kinds = makers.map(|maker| {
            let bytes = assemble(&[maker, new(op, a, b, c), HALT], &[RETURN]);
            let builder = Vm::builder(Image::new(&bytes).unwrap(), &System).bind("f", || ());
            let outcome = builder.collect_always(true).load().unwrap().run();
            outcome.is_err().then(|| trap_kind(outcome))
        });
        // What refuses `none` also tells kinds apart, unless `none` is all that it looks for.
        if kinds[0] == Some(TrapKind::None) && op != Op::AssertSome {
            assert!(kinds.contains(&Some(TrapKind::WrongKind)), "{op:?} {kinds:?}");
        }
    }
}

#[test]
fn a_return_may_not_clear_more_than_its_call_pays_for() {
    let clearing = |count| {
        let bytes = assemble(&[HALT], &[RETURN]);
        let mut image = bytes.clone();
        let code = Image::new(&bytes).unwrap().code().as_ptr().addr() - bytes.as_ptr().addr();
        // Operand `b` of the return, and the reference slots of the function record after it.
        (image[code + 6], image[code + 8 + Function::SIZE + 10]) = (count, 200);
        seal(&mut image);
        Image::new(&image).is_ok()
    };
    assert!(clearing(17) && !clearing(18));

    let parameters: Vec<_> = (0..200).map(|n| format!("p{n}: str")).collect();
    Image::new(&compile(&format!("fn wide({}) -> str {{ p199 }}", parameters.join(", ")))).unwrap();
}
