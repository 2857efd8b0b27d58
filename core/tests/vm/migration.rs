//! Images of format version 1 still open, and behave as they did.
//!
//! `version-1/scripts.bin` holds, one after another, the image that commit 200b9cf built for each
//! of its scripts. `version-1/scripts.txt` records how its VM ran them. Never regenerate either.

use hakmem_core::bytecode::{MAGIC, Op, Section, seal};
use hakmem_core::vm::{Builder, Error, Image, ImageError, TrapKind, Vm};
use std::alloc::{GlobalAlloc, Layout, System};
use std::fmt::Write;

/// A script that needs more fuel than this is too slow for a debug build.
const MAX_QUICK_FUEL: u64 = if cfg!(miri) { 100 } else { 1_000_000 };

struct Script {
    name: &'static str,
    image: Image<'static>,
    /// The fuel that it consumed.
    fuel: u64,
    /// A memory budget that sufficed on a 64-bit target. For a short script, the least.
    memory: usize,
    /// Its output, then its trap and backtrace.
    transcript: &'static str,
}

fn load_scripts() -> impl Iterator<Item = Script> {
    let mut images = &include_bytes!("version-1/scripts.bin")[..];
    include_str!("version-1/scripts.txt").split("#script ").skip(1).map(move |record| {
        let (heading, transcript) = record.split_once('\n').unwrap();
        let fields = Vec::from_iter(heading.split([' ', '=']));
        let [name, "fuel", fuel, "memory", memory] = fields[..] else { panic!("{heading}") };
        let image = Image::from_prefix(images).unwrap_or_else(|error| panic!("{name}: {error}"));
        images = &images[image.as_bytes().len()..];
        Script {
            name,
            image,
            fuel: fuel.parse().unwrap(),
            memory: memory.parse().unwrap(),
            transcript,
        }
    })
}

fn bind_hosts<A: GlobalAlloc>(builder: Builder<'_, A>) -> Builder<'_, A, String> {
    let print = |output: &mut String, text: &str| {
        text.split('\n').for_each(|line| writeln!(output, "| {}", line.escape_debug()).unwrap());
    };
    (builder.depth(100_000).state(String::new()))
        .bind("print", print)
        .bind("args", || &["6"][..])
        .bind("now_us", || 0_i64)
        .bind("read_adc", |channel: i64| 100 * channel)
        .bind("host_add", |a: i64, b: i64| a + b)
        .bind("is_listening", |port: i64| port == 80)
        .bind("set_fan", |_: bool| ())
        .bind("tick", || ())
}

fn record_transcript(image: Image<'_>, fuel: u64, memory: usize) -> String {
    let builder = bind_hosts(Vm::builder(image, &System));
    let mut vm = builder.fuel_per_call(fuel).memory(memory).load().unwrap();
    let outcome = vm.run();
    let mut transcript = std::mem::take(vm.state_mut());
    if let Err(error) = outcome {
        let Error::Trap(trap) = error else { panic!("{error}") };
        assert!(trap.backtrace(image).eq(trap.backtrace(vm.image())));
        writeln!(transcript, "trap: {} in {}", trap.kind(), trap.location().unwrap()).unwrap();
        trap.backtrace(image).for_each(|frame| writeln!(transcript, "  in {frame}").unwrap());
    }
    transcript
}

fn check_transcripts(scripts: impl Iterator<Item = Script>) -> usize {
    let check = |Script { name, image, fuel, memory, transcript }: Script| {
        // The message of `TrapKind::ShiftCount` now covers types of every width.
        let transcript = transcript.replace("count outside 0..=63", "count out of range");
        assert_eq!(record_transcript(image, fuel, memory), transcript, "{name}");
        let upgraded = image.upgrade().expect("the image has version 1").to_vec().unwrap();
        let upgraded = Image::new(&upgraded).unwrap();
        assert!(upgraded.upgrade().is_none());
        // An upgraded image gets no extension of either budget.
        let found = record_transcript(upgraded, u64::MAX, memory + 2048);
        assert_eq!(found, transcript, "{name}, upgraded");
    };
    scripts.map(check).count()
}

#[test]
fn scripts_give_the_same_output_and_traps_within_the_same_budgets() {
    let count = check_transcripts(load_scripts().filter(|script| script.fuel <= MAX_QUICK_FUEL));
    assert!(count > if cfg!(miri) { 0 } else { 150 }, "{count} scripts");
}

#[test]
#[cfg_attr(any(debug_assertions, miri), ignore = "takes minutes without --release")]
fn so_do_the_long_scripts() {
    assert_ne!(check_transcripts(load_scripts().filter(|script| script.fuel > MAX_QUICK_FUEL)), 0);
}

#[test]
fn the_migrated_copy_is_outside_the_memory_budget() {
    let image = load_scripts().next().unwrap().image;
    let upgraded = image.upgrade().unwrap().to_vec().unwrap();
    let measure = |builder| bind_hosts(builder).load().unwrap().memory_used();
    let in_place = measure(Vm::builder(Image::new(&upgraded).unwrap(), &System));
    assert_eq!(measure(Vm::builder(image, &System)), in_place);
    assert_eq!(measure(Vm::builder_with_copy(image, &System)), in_place);
}

#[test]
fn a_large_frame_does_not_extend_the_memory_budget() {
    let mut bytes = assemble_version_1(&[[HALT, 0, 0, 0]], &[], "");
    // The scalar slots of the top level, after the header, the code and two fields.
    bytes[64 + 8 + 8..][..2].copy_from_slice(&1000_u16.to_le_bytes());
    seal(&mut bytes);
    let load =
        |memory| Vm::builder(Image::new(&bytes).unwrap(), &System).memory(memory).load().map(drop);
    assert_eq!((load(4096), load(8192)), (Err(TrapKind::OutOfMemory.into()), Ok(())));
}

#[test]
fn an_exhausted_allocator_fails_the_load() {
    struct Exhausted;
    // SAFETY: it never returns a block.
    unsafe impl GlobalAlloc for Exhausted {
        unsafe fn alloc(&self, _: Layout) -> *mut u8 {
            std::ptr::null_mut()
        }

        unsafe fn dealloc(&self, _: *mut u8, _: Layout) {
            unreachable!("nothing was allocated");
        }
    }
    let builder = Vm::builder(load_scripts().next().unwrap().image, &Exhausted);
    assert_eq!(bind_hosts(builder).load().unwrap_err(), TrapKind::OutOfMemory.into());
}

#[test]
fn a_forged_image_is_refused_or_runs_safely() {
    let originals = Vec::from_iter(load_scripts().take(if cfg!(miri) { 1 } else { 60 }));
    let mut rng = fastrand::Rng::with_seed(1);
    let (mut accepted_count, mut refused_count) = (0, 0);
    for _ in 0..if cfg!(miri) { 20 } else { 3000 } {
        let mut bytes = originals[rng.usize(..originals.len())].image.as_bytes().to_vec();
        let index = rng.usize(16..bytes.len());
        bytes[index] = [bytes[index].wrapping_add(1), bytes[index].wrapping_sub(1), rng.u8(..)]
            [rng.usize(..3)];
        seal(&mut bytes);
        let Ok(image) = Image::new(&bytes) else {
            refused_count += 1;
            continue;
        };
        accepted_count += 1;
        // What the version 1 verifier accepts, the current one accepts after the upgrade.
        assert!(image.upgrade().unwrap().to_vec().is_ok(), "byte {index}");
        let builder = bind_hosts(Vm::builder(image, &System)).fuel_per_call(2000).memory(1 << 20);
        if let Ok(Err(Error::Trap(trap))) = builder.load().map(|mut vm| vm.run()) {
            trap.backtrace(image).for_each(drop);
        }
    }
    assert!(accepted_count > 0 && refused_count > 0);
}

/// Version 1 opcodes.
const LOAD_INT: u16 = 2;
const ADD_IMM: u16 = 17;
const ASSERT: u16 = 44;
const JUMP_IF_EQ_IMM: u16 = 76;
const JUMP_IF_LT_IMM: u16 = 78;
const LOOP: u16 = 84;
const HALT: u16 = 91;

/// A version 1 image whose top level is `code`, with a literal for each span in `literals`.
fn assemble_version_1(code: &[[u16; 4]], literals: &[[u32; 2]], text: &str) -> Vec<u8> {
    let (len, literal_count) = (code.len() as u32, literals.len() as u32);
    let header = [u32::from_le_bytes(MAGIC), 1, 0, 0, 0, 0];
    let counts = [len, 1, 0, 0, literal_count, 0, 0, 0, 0, text.len() as u32];
    let records = [&[0, len, 4, 0, 0, 0], literals.as_flattened()].concat();
    let mut bytes = Vec::from_iter(header.into_iter().chain(counts).flat_map(u32::to_le_bytes));
    bytes.extend(code.as_flattened().iter().flat_map(|field| field.to_le_bytes()));
    bytes.extend(records.into_iter().flat_map(u32::to_le_bytes).chain(text.bytes()));
    seal(&mut bytes);
    bytes
}

#[test]
#[cfg_attr(miri, ignore = "assembles large images")]
fn branches_reach_their_targets_at_every_distance() {
    for body_len in [0, 62, 63, 64, 125, 126, 127, 128, 6549, 6552, 6553, 32_760] {
        // Each instruction of the body needs a prefix.
        let body = vec![[ADD_IMM, 1, 1, 1000]; usize::from(body_len)];
        let total = 2000 * u32::from(body_len);
        let code = [
            &[[LOAD_INT, 0, 0, 0], [LOAD_INT, 1, 0, 0], [JUMP_IF_EQ_IMM, 0, 1, body_len + 1]][..],
            &body,
            &[[ADD_IMM, 0, 0, 1], [JUMP_IF_LT_IMM, 0, 3, (body_len + 2).wrapping_neg()]],
            // The second of three iterations skipped the body. Opcode 39 is `Eq`.
            &[[LOAD_INT, 2, total as u16, (total >> 16) as u16], [39, 2, 1, 2], [ASSERT, 2, 0, 0]],
            &[[HALT, 0, 0, 0]],
        ];
        let bytes = assemble_version_1(&code.concat(), &[], "");
        let fuel = 3 * u64::from(body_len) + 15;
        assert_eq!(record_transcript(Image::new(&bytes).unwrap(), fuel, 4096), "", "{body_len}");
    }
}

#[test]
#[cfg_attr(miri, ignore = "assembles a large image")]
fn a_loop_that_cannot_be_encoded_fails_the_load() {
    let mut code = vec![[ADD_IMM, 1, 1, 1000]; 1 << 15];
    code.extend([[LOOP, 0, 2, 1 << 15], [HALT, 0, 0, 0]]);
    let bytes = assemble_version_1(&code, &[], "");
    let error = Vm::builder(Image::new(&bytes).unwrap(), &System).load().unwrap_err();
    assert_eq!(error, ImageError::Record { section: Section::Code, index: 1 << 15 }.into());
}

#[test]
fn overlapping_strings_cannot_inflate_an_image() {
    let verify =
        |spans| Image::new(&assemble_version_1(&[[HALT, 0, 0, 0]], spans, "abcd")).map(drop);
    assert_eq!(verify(&[[0, 2], [2, 2]]), Ok(()));
    assert_eq!(verify(&[[0, 4], [0, 4]]), Err(ImageError::Sections));
}

#[test]
fn the_stored_images_use_every_opcode() {
    let mut ops = std::collections::BTreeSet::<Op>::new();
    for script in load_scripts().filter(|script| script.name.contains("version-1.cy")) {
        let upgraded = script.image.upgrade().unwrap().to_vec().unwrap();
        ops.extend(Image::new(&upgraded).unwrap().instructions(0..u32::MAX).map(|(_, it)| it.op));
    }
    assert_eq!(ops.len(), 179);
}
