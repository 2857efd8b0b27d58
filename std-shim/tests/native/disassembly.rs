//! The code for both instruction sets, decoded by an independent disassembler.

use crate::routines::{Writer, region};
use fastrand::Rng;
use hakmem_core::codegen::generator::{Assembly, Error, assemble_aarch64, assemble_x86_64};
use hakmem_core::codegen::ir::{
    Address, Checked, Class, Declaration, Exit, ExitId, Operand, Region, Routine, Size, Step,
    Variable, Width,
};
use hakmem_core::codegen::target::Target;
use hakmem_core::jit::HOST;
use std::collections::BTreeMap;
use yaxpeax_arch::{Decoder, LengthedInstruction, U8Reader};

/// Instructions by their offset.
type Listing = BTreeMap<i64, String>;

struct Architecture {
    assemble: fn(&Region, &Target) -> Result<Assembly, Error>,
    /// Returns the text and the length of the first instruction.
    decode: fn(&[u8]) -> (String, usize),
    /// Whether a branch displacement is relative to the end of its instruction.
    is_relative_to_end: bool,
    is_float_register: fn(&str) -> bool,
}

const X86_64: Architecture = Architecture {
    assemble: assemble_x86_64,
    decode: |bytes| {
        let instruction = yaxpeax_x86::amd64::InstDecoder::default().decode_slice(bytes).unwrap();
        (instruction.to_string(), instruction.len().to_const() as usize)
    },
    is_relative_to_end: true,
    is_float_register: |token| token.starts_with("xmm"),
};

const AARCH64: Architecture = Architecture {
    assemble: assemble_aarch64,
    decode: |bytes| {
        let decoder = yaxpeax_arm::armv8::a64::InstDecoder::default();
        (decoder.decode(&mut U8Reader::new(bytes)).unwrap().to_string(), 4)
    },
    is_relative_to_end: false,
    is_float_register: |token| {
        token.strip_prefix(['d', 's']).is_some_and(|it| it.parse::<u8>().is_ok())
    },
};

fn create_target(has_float_registers: bool) -> Target {
    Target {
        pointer_width: Width::U64,
        has_float_registers,
        resolve_symbol: |_| 0x1234_5678_9ABC,
        ..HOST
    }
}

impl Architecture {
    /// Checks that all the code decodes, and that each entry and branch target is an instruction.
    fn disassemble(&self, region: &Region, target: &Target) -> Listing {
        let Assembly { bytes, entries, .. } = (self.assemble)(region, target).unwrap();
        let mut destinations = Vec::from_iter(entries.into_iter().map(|offset| offset as i64));
        let (mut listing, mut offset) = (Listing::new(), 0);
        while offset < bytes.len() {
            let (text, len) = (self.decode)(&bytes[offset..]);
            if let Some((_, displacement)) = text.split_once('$') {
                let origin = offset + if self.is_relative_to_end { len } else { 0 };
                let displacement = i64::from_str_radix(&displacement.replace("0x", ""), 16);
                destinations.push(origin as i64 + displacement.unwrap());
            }
            listing.insert(offset as i64, text);
            offset += len;
        }
        assert!(destinations.len() > region.entries.len(), "no branch was recognised");
        assert!(destinations.iter().all(|offset| listing.contains_key(offset)), "{listing:#x?}");
        listing
    }
}

#[test]
fn random_routines_decode_and_use_only_permitted_registers() {
    for architecture in [X86_64, AARCH64] {
        for has_float_registers in [true, false] {
            let mut uses_float_registers = false;
            for seed in 0..40 {
                let rng = &mut Rng::with_seed(seed);
                let callee = Writer::routine(rng, None);
                let root = Writer::routine(rng, Some((1, callee.parameters.len())));
                let listing = architecture
                    .disassemble(&region(vec![root, callee]), &create_target(has_float_registers));
                for token in listing.values().flat_map(|text| text.split([' ', ',', '[', ']'])) {
                    assert!(!matches!(token, "x18" | "w18"), "seed {seed}: x18 is reserved");
                    uses_float_registers |= (architecture.is_float_register)(token);
                }
            }
            assert_eq!(uses_float_registers, has_float_registers);
        }
    }
}

/// A region that returns `refs[index] + 1` for `index < len`, computed in `size`.
fn create_indexing_region(size: Size) -> Region {
    let [index, len, checked, value] = [0, 1, 2, 3].map(Variable);
    let exit = ExitId(0);
    let width = if size == Size::Bits32 { Width::U32 } else { Width::U64 };
    let from = Address { base: Operand::Refs, index: Some(checked), scale: width as u8, offset: 0 };
    region(vec![Routine {
        parameters: vec![index, len],
        steps: vec![
            Step::BoundsCheck { size, to: checked, index: index.into(), len: len.into(), exit },
            Step::Load { to: value, from, width },
            Step::Checked {
                op: Checked::Add,
                size,
                to: value,
                left: value.into(),
                right: 1.into(),
                exit,
            },
            Step::Return(value.into()),
        ],
        variables: vec![Declaration { class: Class::Int }; 4],
        exits: vec![Exit { saves: vec![], number: Some(7) }],
        labels: 0,
    }])
}

/// The instructions of the indexing region up to its first return, without displacements.
fn list_hot_path(architecture: &Architecture, size: Size) -> Vec<String> {
    let listing = architecture.disassemble(&create_indexing_region(size), &create_target(true));
    let hot_path = listing.values().take_while(|text| *text != "ret");
    hot_path.map(|text| text.split(" $").next().unwrap().to_owned()).collect()
}

#[test]
fn x86_64_masks_the_index_and_checks_overflow() {
    let expected = [
        "cmp rsi, rdi",
        "jnb",
        "mov edx, 0x0",
        "cmovnb rsi, rdx",
        "mov rsi, qword [rbp + rsi * 8]",
        "add rsi, 0x1",
        "jo",
        "mov rax, rsi",
    ];
    assert_eq!(list_hot_path(&X86_64, Size::Bits64), expected);
}

#[test]
fn x86_64_needs_no_extra_instruction_in_32_bits() {
    let expected = [
        "cmp esi, edi",
        "jnb",
        "mov edx, 0x0",
        "cmovnb esi, edx",
        "mov esi, dword [rbp + rsi * 4]",
        "add esi, 0x1",
        "jo",
        "mov rax, rsi",
    ];
    assert_eq!(list_hot_path(&X86_64, Size::Bits32), expected);
}

#[test]
fn aarch64_masks_the_index_and_checks_overflow() {
    let expected = [
        "cmp x0, x1",
        "b.hs",
        "csel x0, x0, xzr, lo",
        "csdb",
        "ldr x0, [x21, x0, lsl #3]",
        "adds x0, x0, #0x1",
        "b.vs",
        "mov x16, x0",
    ];
    assert_eq!(list_hot_path(&AARCH64, Size::Bits64), expected);
}

#[test]
fn aarch64_needs_no_extra_instruction_in_32_bits() {
    let expected = [
        "cmp w0, w1",
        "b.hs",
        "csel w0, w0, wzr, lo",
        "csdb",
        "ldr w0, [x21, x0, lsl #2]",
        "adds w0, w0, #0x1",
        "b.vs",
        "mov x16, x0",
    ];
    assert_eq!(list_hot_path(&AARCH64, Size::Bits32), expected);
}

#[test]
fn a_32_bit_target_is_rejected() {
    let target = Target { pointer_width: Width::U32, ..HOST };
    for architecture in [X86_64, AARCH64] {
        let result = (architecture.assemble)(&create_indexing_region(Size::Bits64), &target);
        assert_eq!(result.err(), Some(Error::PointerWidth));
    }
}
