//! The language-independent pipeline from IR to an image.
//!
//! ```text
//! passes on registers -> register allocation -> passes on slots -> encoding
//! ```
//!
//! A front end submits one function at a time, and the passes reuse their tables for the next.
//! It may submit a long function in consecutive segments, which bounds the size of those tables.

use hakmem_core::bytecode::{MAX_SLOTS, Op, Type, top_level_globals};

use crate::encode::{Encoder, ImageTooLarge, ImageWriter, spell_signature};
use crate::ir::divisors::Divisors;
use crate::ir::{Arg, Bank, Code, Effect, Instr, Node, Reg, Site};
use crate::passes::{NarrowValues, Optimiser};
use crate::regalloc::Allocator;
use crate::watches::Watches;

#[derive(Clone, Copy, Debug, Default)]
pub struct Options {
    /// Omit line numbers and inlined calls from the image.
    pub strip: bool,
    /// Neither inline nor optimise.
    pub skip_optimisation: bool,
    /// Call a debugger's agent, and record the variables. It overrides the other options.
    pub debug: bool,
}

impl Options {
    pub const DEBUG: Self = Self { strip: false, skip_optimisation: true, debug: true };
}

/// A function needs more than [`MAX_SLOTS`] slots in one bank.
#[derive(Debug)]
pub struct FrameTooLarge;

/// The callee of the instruction that ends a segment until slots are assigned. As its arguments,
/// the values that the next segment needs get adjacent slots.
const NEXT_SEGMENT: Arg = Arg::Imm(-1);

pub struct Backend<'a> {
    /// The front end adds imports, exported globals, literals and inlined calls to this.
    pub image: ImageWriter<'a>,
    pub divisors: Divisors,
    /// The front end may change this between functions.
    pub skip_optimisation: bool,
    /// Set by a front end whose input another compiler has optimised, for each function. The image
    /// then needs the feature `linear-memory`.
    pub low_level: Option<NarrowValues>,
    /// The slots of each bank that hold globals in the next function: none after the top level.
    reserved_slots: [u32; 2],
    /// The most slots of each bank that a segment of the current function has used.
    frame: [u32; 2],
    /// How many references the previous segment has passed on.
    inherited_ref_count: u32,
    /// A front end that numbers functions on demand extends this before it emits a call.
    pub may_allocate: Vec<bool>,
    pub watches: Watches,
    optimiser: Optimiser,
    allocator: Allocator,
    encoder: Encoder,
}

impl Backend<'_> {
    /// `globals` is the number of globals in each bank. `may_allocate` says, for each function
    /// index, whether the function or one of its callees may allocate.
    pub fn new(globals: [u32; 2], may_allocate: Vec<bool>, options: Options) -> Self {
        Self {
            image: ImageWriter::new(globals, options.strip),
            divisors: Divisors::default(),
            skip_optimisation: options.skip_optimisation,
            low_level: None,
            reserved_slots: globals.map(top_level_globals),
            frame: [0; 2],
            inherited_ref_count: 0,
            may_allocate,
            watches: Watches::default(),
            optimiser: Optimiser::default(),
            allocator: Allocator::default(),
            encoder: Encoder::default(),
        }
    }

    /// Compiles `code` as the next function of the image, or as its last segment. Function 0 is the
    /// top level.
    pub fn compile_function(
        &mut self,
        code: &mut Code,
        name: &str,
        parameters: impl IntoIterator<Item = Type>,
        result: Type,
    ) -> Result<(), FrameTooLarge> {
        self.compile_described_function(code, name, &spell_signature(parameters, result))
    }

    /// As [`compile_function`](Self::compile_function), with the text of its symbol's signature.
    pub fn compile_described_function(
        &mut self,
        code: &mut Code,
        name: &str,
        signature: &str,
    ) -> Result<(), FrameTooLarge> {
        self.assign_slots(code)?;
        self.encode(code);
        let symbol = self.image.add_described_symbol(name, signature);
        self.image.end_function(symbol, self.frame);
        (self.frame, self.reserved_slots, self.inherited_ref_count) = ([0; 2], [0; 2], 0);
        Ok(())
    }

    /// Compiles `code` as a segment of the next function. No jump may leave it. The segment after it
    /// receives the values of `live` as parameters, numbered in order within each bank, so the top
    /// level, whose first slots are globals, can pass none.
    pub fn compile_segment(
        &mut self,
        code: &mut Code,
        live: &[Reg],
        site: Site,
    ) -> Result<(), FrameTooLarge> {
        let mut counts = [0; 2];
        let numbers: Vec<_> =
            live.iter().map(|&reg| code[reg].bank.next_number(&mut counts)).collect();
        let (operand, window) = code.open_window(counts);
        for (&reg, number) in live.iter().zip(numbers) {
            let bank = code[reg].bank;
            code.nodes.push(Node::Instr(Instr::copy(bank, window.member(bank, number), reg, site)));
        }
        let args = [Arg::Unused, operand, NEXT_SEGMENT];
        code.nodes.push(Node::Instr(Instr::new(Op::CallHost, &args, Effect::Other, site)));

        let [_, ref_slot_count] = self.assign_slots(code)?;
        // The end of the segment may be unreachable.
        if let Some(&Node::Instr(Instr {
            op: Op::CallHost,
            args: [scalars, refs, NEXT_SEGMENT],
            ..
        })) = code.nodes.last()
        {
            code.nodes.pop();
            let moves = Bank::BOTH.into_iter().zip([scalars, refs]).flat_map(|(bank, base)| {
                let Reg(base) = base.reg().expect("the window has slots");
                (0..counts[bank as usize])
                    .map(move |slot| Instr::copy(bank, Reg(slot), Reg(base + slot), site))
            });
            let dead_slots = self.reserved_slots[1] + counts[1]..ref_slot_count;
            let clears =
                dead_slots.map(|slot| Instr::pure(Op::LoadNone, &[Reg(slot).into()], site));
            code.nodes.extend(moves.chain(clears).map(Node::Instr));
        }
        self.encode(code);
        self.inherited_ref_count = counts[1];
        Ok(())
    }

    /// Returns how many slots `code` uses in each bank.
    fn assign_slots(&mut self, code: &mut Code) -> Result<[u32; 2], FrameTooLarge> {
        self.optimiser.simplify_jumps(code);
        if !self.skip_optimisation {
            self.optimiser.run_on_registers(code, &mut self.divisors);
            if let Some(narrow_values) = &self.low_level {
                self.optimiser.run_on_low_level_registers(code, narrow_values);
            }
        }
        self.watches.insert_reads(code);
        let slot_counts = self.allocator.assign(code, self.reserved_slots, &self.may_allocate);
        self.watches.remove_reads(code);
        if slot_counts.iter().any(|&slot_count| slot_count > MAX_SLOTS) {
            return Err(FrameTooLarge);
        }
        self.frame = [0, 1].map(|bank| self.frame[bank].max(slot_counts[bank]));
        // A return leaves the parameters to the caller, which does not know of inherited ones.
        for node in code.nodes.iter_mut().filter(|_| self.inherited_ref_count > 0) {
            if let Node::Instr(Instr { op, args: [_, Arg::Imm(clear_count), _], .. }) = node
                && op.is_return()
            {
                *clear_count = self.inherited_ref_count.cast_signed().max(*clear_count);
            }
        }
        self.optimiser.simplify_jumps(code);
        Ok(slot_counts)
    }

    fn encode(&mut self, code: &mut Code) {
        if !self.skip_optimisation {
            self.optimiser.run_on_slots(code);
            if self.low_level.is_some() {
                self.optimiser.run_on_low_level_slots(code);
            }
        }
        self.encoder.splits_long_branches = self.low_level.is_some();
        self.encoder.encode(code, &self.divisors, &mut self.image);
    }

    pub fn finish(self) -> Result<Vec<u8>, ImageTooLarge> {
        // Frees the passes' tables before the sections are concatenated, to lower peak memory.
        let image = { self }.image;
        image.finish()
    }
}

#[cfg(test)]
mod tests {
    use hakmem_core::vm::{Image, Vm};

    use super::*;
    use crate::ir::Role;

    const SITE: Site = Site::new(1, 0, 0);

    fn build_node(op: Op, args: &[Arg], effect: Effect) -> Node {
        Node::Instr(Instr::new(op, args, effect, SITE))
    }

    /// `sum_squares(limit)`: passes the sum of `i * i` for `i` in `0..limit` to the import
    /// `report`, and returns it.
    fn build_sum_squares(code: &mut Code, report: u32) {
        code.clear();
        let limit = code.register(Bank::Scalar, Role::Parameter(0)).into();
        let [index, sum, square, one] =
            [(); 4].map(|()| code.register(Bank::Scalar, Role::Local).into());
        let [head, exit] = [(); 2].map(|()| code.label());
        code.has_loops = true;
        code.nodes.extend([
            Node::Instr(Instr::constant(index, 0, SITE)),
            Node::Instr(Instr::constant(sum, 0, SITE)),
            build_node(Op::JumpIfLe, &[limit, index, Arg::Label(exit)], Effect::Other),
            Node::EnterLoop,
            Node::Label(head),
            Node::Instr(Instr::pure(Op::Mul, &[square, index, index], SITE)),
            Node::Instr(Instr::pure(Op::Add, &[sum, sum, square], SITE)),
            Node::Instr(Instr::constant(one, 1, SITE)),
            Node::Instr(Instr::pure(Op::Add, &[index, index, one], SITE)),
            build_node(Op::JumpIfLt, &[index, limit, Arg::Label(head)], Effect::Other),
            Node::LeaveLoop,
            Node::Label(exit),
        ]);
        let (operand, window) = code.open_window([1, 0]);
        let call = [Arg::Unused, operand, Arg::index(report)];
        code.nodes.extend([
            Node::Instr(Instr::pure(Op::Move, &[window.first().into(), sum], SITE)),
            build_node(Op::CallHost, &call, Effect::Writes(Reg::HEAP)),
            build_node(Op::Return, &[sum], Effect::Other),
        ]);
    }

    fn build_image(skip_optimisation: bool) -> Vec<u8> {
        let options = Options { skip_optimisation, ..Options::default() };
        let mut backend = Backend::new([0; 2], vec![false, true], options);
        let symbol = backend.image.add_symbol("report", [Type::Int], Type::Unit);
        let report = backend.image.add_import(symbol);

        let mut code = Code::default();
        code.clear();
        code.nodes.push(build_node(Op::Halt, &[], Effect::Other));
        backend.compile_function(&mut code, "", [], Type::Unit).unwrap();
        build_sum_squares(&mut code, report);
        backend.compile_function(&mut code, "sum_squares", [Type::Int], Type::Int).unwrap();
        backend.finish().unwrap()
    }

    /// `rotate(a, b, c)` returns `(b, c, a)`. `select(k)` calls it indirectly on `(10, 20, 30)`, and
    /// returns result `k % 3` for `k` in `0..6`, and else -1.
    fn build_extended_control_image(skip_optimisation: bool) -> Vec<u8> {
        let options = Options { skip_optimisation, ..Options::default() };
        let mut backend = Backend::new([0; 2], vec![false; 3], options);
        let mut code = Code::default();
        code.clear();
        code.nodes.push(build_node(Op::Halt, &[], Effect::Other));
        backend.compile_function(&mut code, "", [], Type::Unit).unwrap();

        code.clear();
        let parameters = code.add_slots([3, 0], |_, number| Role::Parameter(number));
        let (operand, values) = code.add_return_values([3, 0]);
        for (bank, number, value) in values.enumerate() {
            let parameter = parameters.member(bank, (number + 1) % 3);
            code.nodes.push(Node::Instr(Instr::copy(bank, value, parameter, SITE)));
        }
        let args = [Arg::Unused, Arg::Unused, operand];
        code.nodes.push(build_node(Op::ReturnMany, &args, Effect::Other));
        backend.compile_function(&mut code, "rotate", [Type::Int; 3], Type::Opaque).unwrap();

        code.clear();
        let selector = code.register(Bank::Scalar, Role::Parameter(0)).into();
        let (operand, window) = code.open_window([4, 0]);
        for (member, value) in window.iter().zip([1, 10, 20, 30]) {
            code.nodes.push(Node::Instr(Instr::constant(member.into(), value, SITE)));
        }
        let (results_operand, results) = code.add_results([3, 0]);
        let args = [results_operand, operand, Arg::Imm(0)];
        code.nodes.push(build_node(Op::CallIndirect, &args, Effect::Writes(Reg::HEAP)));
        let labels = [(); 3].map(|()| code.label());
        for case in 0..6 {
            let args = [selector, Arg::Imm(case), Arg::Label(labels[case as usize % 3])];
            code.nodes.push(build_node(Op::JumpIfEqImm32, &args, Effect::Other));
        }
        let default = code.register(Bank::Scalar, Role::Local).into();
        code.nodes.push(Node::Instr(Instr::constant(default, -1, SITE)));
        code.nodes.push(build_node(Op::Return, &[default], Effect::Other));
        for (label, result) in labels.into_iter().zip(results.iter()) {
            code.nodes.push(Node::Label(label));
            code.nodes.push(build_node(Op::Return, &[result.into()], Effect::Other));
        }
        backend.compile_function(&mut code, "select", [Type::I32], Type::Int).unwrap();
        backend.finish().unwrap()
    }

    #[test]
    fn jump_tables_indirect_calls_and_several_results_run() {
        for bytes in [false, true].map(build_extended_control_image) {
            let image = Image::new(&bytes).unwrap();
            assert!(crate::disassemble(image, None).to_string().contains("JumpTable"));
            let mut vm = Vm::builder(image, &std::alloc::System).load().unwrap();
            vm.run().unwrap();
            let results = (-1..7).map(|case: i32| vm.call::<i64>("select", (case,)).unwrap());
            assert_eq!(Vec::from_iter(results), [-1, 20, 30, 10, 20, 30, 10, -1]);
        }
    }

    #[test]
    fn hand_built_ir_runs_without_a_front_end() {
        let [optimised, unoptimised] = [false, true].map(build_image);
        assert!(optimised.len() < unoptimised.len(), "the passes must shorten the code");
        for bytes in [optimised, unoptimised] {
            let mut reported = Vec::new();
            let mut vm = Vm::builder(Image::new(&bytes).unwrap(), &std::alloc::System)
                .bind("report", |sum: i64| reported.push(sum))
                .load()
                .unwrap();
            vm.run().unwrap();
            assert_eq!(vm.call::<i64>("sum_squares", (10,)), Ok(285));
            assert_eq!(vm.call::<i64>("sum_squares", (0,)), Ok(0));
            drop(vm);
            assert_eq!(reported, [285, 0]);
        }
    }
}
