//! The worst-case stack of each function, and whether it can allocate.

use std::io::{self, Write};

use hakmem_core::bytecode::{Effect, Function, Instruction, Location, Op, Section, TextOffset};
use hakmem_core::vm::Image;

const SCALAR_SLOT_SIZE: u64 = 8;
/// The size of a reference slot on a 32-bit and on a 64-bit target.
const REF_SLOT_SIZES: [u64; 2] = [4, 8];

/// The most that a function and its callees hold at once, in each bank and in nested calls.
#[derive(Clone, Copy)]
struct StackUsage {
    scalars: u64,
    refs: u64,
    depth: u64,
}

/// A call, by the function that makes it.
#[derive(Clone, Copy)]
struct CallSite {
    caller: usize,
    /// Where the callee's frame starts in the caller's, in each bank.
    scalar_offset: u64,
    ref_offset: u64,
}

struct Summary {
    function: Function,
    stack: StackUsage,
    /// How many of its calls are missing from `stack`. Any that remain lead to a recursion or to
    /// an indirect call.
    unresolved_call_count: usize,
    /// The position of an instruction that can allocate, in it or in a callee.
    allocation: Option<u32>,
}

/// Writes a table with a row for each function of `image`, which must have the current version.
pub fn write_report(image: Image, out: &mut impl Write) -> io::Result<()> {
    let mut rows = vec![
        ["function", "depth", "stack, 32-bit", "stack, 64-bit", "allocates"].map(String::from),
    ];
    for (index, summary) in summarise_functions(image).into_iter().enumerate() {
        let name = match index {
            0 => "(top level)".into(),
            _ => image.symbol(summary.function.symbol).name.escape_debug().to_string(),
        };
        // A call from the host has a slot for its return address, and one for a reference result.
        let StackUsage { scalars, refs, depth } = summary.stack;
        let call_count = u64::from(index != 0);
        let [size_32, size_64] = REF_SLOT_SIZES
            .map(|ref_size| (scalars + call_count) * SCALAR_SLOT_SIZE + refs.max(1) * ref_size);
        let [depth, size_32, size_64] = [depth + call_count, size_32, size_64].map(|value| {
            if summary.unresolved_call_count == 0 { value.to_string() } else { "unbounded".into() }
        });
        let frame = summary.allocation.and_then(|position| image.frames_at(position).next());
        let allocation = frame
            .map_or("no".into(), |frame| format!("yes, in {}", frame.to_string().escape_debug()));
        rows.push([name, depth, size_32, size_64, allocation]);
    }
    let width = rows.iter().map(|[name, ..]| name.chars().count()).max().unwrap_or(0);
    rows.iter().try_for_each(|[name, depth, size_32, size_64, allocation]| {
        writeln!(out, "{name:width$}  {depth:>9}  {size_32:>13}  {size_64:>13}  {allocation}")
    })
}

/// Propagates each function's usage to its callers, in time linear in the size of the code.
fn summarise_functions(image: Image) -> Vec<Summary> {
    let mut call_sites = vec![Vec::new(); image.count(Section::Functions) as usize];
    let mut summaries = Vec::new();
    for (caller, function) in image.records::<Function>(Section::Functions).enumerate() {
        let stack =
            StackUsage { scalars: function.scalars.into(), refs: function.refs.into(), depth: 0 };
        let mut summary = Summary { function, stack, unresolved_call_count: 0, allocation: None };
        for (position, instruction) in
            image.instructions(function.entry..function.entry + function.len)
        {
            let Instruction { op, a, b, c, .. } = instruction;
            if op == Op::Call {
                let site =
                    CallSite { caller, scalar_offset: u64::from(a) + 1, ref_offset: b.into() };
                call_sites[usize::from(c)].push(site);
                summary.unresolved_call_count += 1;
            } else if op == Op::CallIndirect {
                summary.unresolved_call_count += 1;
                summary.allocation.get_or_insert(position);
            } else if can_allocate(image, instruction) {
                summary.allocation.get_or_insert(position);
            }
        }
        summaries.push(summary);
    }

    let indexes = 0..summaries.len();
    let mut resolved =
        Vec::from_iter(indexes.clone().filter(|&it| summaries[it].unresolved_call_count == 0));
    while let Some(callee) = resolved.pop() {
        let StackUsage { scalars, refs, depth } = summaries[callee].stack;
        for site in &call_sites[callee] {
            let Summary { stack, unresolved_call_count, .. } = &mut summaries[site.caller];
            stack.scalars = stack.scalars.max(site.scalar_offset + scalars);
            stack.refs = stack.refs.max(site.ref_offset + refs);
            stack.depth = stack.depth.max(depth + 1);
            *unresolved_call_count -= 1;
            resolved.extend((*unresolved_call_count == 0).then_some(site.caller));
        }
    }

    let mut allocating = Vec::from_iter(indexes.filter(|&it| summaries[it].allocation.is_some()));
    while let Some(callee) = allocating.pop() {
        for site in &call_sites[callee] {
            if summaries[site.caller].allocation.is_none() {
                summaries[site.caller].allocation = summaries[callee].allocation;
                allocating.push(site.caller);
            }
        }
    }
    summaries
}

/// Whether `instruction`, which calls no script function, can create or resize an object.
fn can_allocate(image: Image, instruction: Instruction) -> bool {
    use Op::{CallHost, Pop, PopRef, SortFloats, SortInts, SortPacked, SortStrs, SwapPacked};
    match instruction.op {
        CallHost => {
            let offset: Option<TextOffset> = image.record(Section::Imports, instruction.c.into());
            let symbol = image.symbol(offset.unwrap_or_default());
            symbol.result().is_ref() || symbol.has_compound_result()
        }
        Pop | PopRef | SwapPacked | SortInts | SortPacked | SortStrs | SortFloats => false,
        op => matches!(
            op.effect(),
            Effect::Allocate | Effect::Write(Location::Object | Location::Text)
        ),
    }
}
