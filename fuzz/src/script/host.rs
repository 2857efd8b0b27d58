//! An embedder that uses a script in every way, and writes down what it sees.

use std::fmt::Display;
use std::sync::Mutex;

use hakmem_core::bytecode::{Function, Global, Section, Symbol, Type};
use hakmem_core::vm::{Error, Image, Trap, TrapKind, Vm};

use super::allocator::Watched;
use super::bindings::{bind_externs, checked};
use super::engine::Engine;
use super::transcript::{Event, Transcript};
use crate::tally;
use crowny_generator::Choices;
pub use crowny_generator::EXTERNS;
use crowny_generator::FIRST_GLOBAL;

/// A backtrace has room for this many frames, whether or not calls were inlined.
const FRAMES: usize = 8;

/// The budgets of a run, and what the host does in it.
#[derive(Clone, Debug)]
pub struct Plan {
    /// For each call, in all.
    pub fuel: u64,
    /// The fuel between suspensions.
    pub slice: u64,
    pub memory: usize,
    pub depth: u32,
    pub collect_always: bool,
    /// The host collects, and writes a global, at each suspension.
    pub meddle: bool,
    /// `bytes` arguments are lent, not copied.
    pub lend: bool,
    /// Each function is called once with each pair.
    pub arguments: [(i64, i64); 3],
}

impl Plan {
    pub const BRIEF: Self = Self {
        fuel: 5_000,
        slice: u64::MAX,
        memory: 1 << 20,
        depth: 200,
        collect_always: false,
        meddle: false,
        lend: false,
        arguments: [(0, 1), (7, -1), (i64::MAX, i64::MIN)],
    };

    pub fn new(choices: &mut Choices) -> Self {
        let slice = choices.pick(&[u64::MAX, u64::MAX, u64::MAX, 5000, 700, 90, 13, 1]);
        Self {
            fuel: slice.saturating_mul(1000).clamp(10_000, 100_000),
            slice,
            memory: if choices.one_in(6) { 1500 + choices.below(12_000) } else { 1 << 18 },
            depth: if choices.one_in(6) { choices.below(6) as u32 } else { Self::BRIEF.depth },
            collect_always: choices.one_in(5),
            meddle: choices.one_in(8),
            // A suspension ends the loan, which would change what the script does.
            lend: choices.one_in(3) && slice == u64::MAX,
            arguments: [(); 3].map(|()| (choices.integer(), choices.integer())),
        }
    }

    /// The same calls, with nothing in their way.
    pub fn roomy(&self) -> Self {
        let Self { meddle, lend, arguments, .. } = *self;
        Self { fuel: 2 * self.fuel, meddle, lend, arguments, ..Self::BRIEF }
    }
}

/// Runs the top level, then calls each function that takes nothing or `(int, int, bytes)`.
pub fn run(image: Image<'_>, plan: &Plan, engine: Engine) -> Transcript {
    let pads = !cfg!(fuzzing) || engine.compiles();
    let allocator = Watched { pads, ..Watched::default() };
    let events = Mutex::new(Vec::new());
    let note = |text: String| events.lock().unwrap().push(Event::Effect(text));
    let builder = Vm::builder(image, &allocator)
        .memory(plan.memory)
        .depth(plan.depth)
        .jit(engine.jit())
        .collect_always(plan.collect_always);
    let mut lost_region = None;
    match bind_externs(builder, &note).load() {
        Ok(vm) => {
            let mut host = Host { vm, image, plan, events: &events };
            host.use_script();
            lost_region = Engine::tally(host.vm.jit_report());
        }
        Err(error) => events.lock().unwrap().push(Event::Exhausted(error.to_string())),
    }
    assert_eq!(allocator.live.get(), 0, "a VM gives every byte back");
    Transcript { events: events.into_inner().unwrap(), lost_region }
}

/// Whether `trap` names an index outside `0..2^31`. Such a message gives either the value or only
/// that fact, depending on what the optimiser has narrowed.
fn has_ambiguous_index(trap: &Trap) -> bool {
    let index = trap.message().and_then(|text| text.strip_prefix("index ")?.split(',').next());
    index.is_some_and(|index| !index.parse::<i32>().is_ok_and(|index| index >= 0))
}

struct Host<'a> {
    vm: Vm<'a, Watched>,
    image: Image<'a>,
    plan: &'a Plan,
    events: &'a Mutex<Vec<Event>>,
}

impl Host<'_> {
    fn use_script(&mut self) {
        let image = self.image;
        self.finish(|vm| vm.run().map(|()| 0), Type::Unit);
        let functions = image.records::<Function>(Section::Functions).skip(1).take(20);
        let mut symbols = Vec::from_iter(functions.map(|function| image.symbol(function.symbol)));
        // Which internal functions an image has depends on what was inlined.
        symbols.retain(|symbol| symbol.signature.last() != Some(&Symbol::INTERNAL));
        for (a, b) in self.plan.arguments {
            for symbol in symbols.iter().rev() {
                let (name, lend) = (symbol.name, self.plan.lend);
                let mut packet = [a.to_le_bytes(), b.to_be_bytes()].concat();
                match symbol.signature {
                    [_] => self.finish(|vm| vm.call(name, ()).map(|()| 0), Type::Unit),
                    b"iiyi" if lend => {
                        self.finish(|vm| vm.call(name, (a, b, &mut packet[..])), Type::Int);
                        self.note(Event::Effect(format!("lent {packet:x?}")));
                    }
                    b"iiyi" => self.finish(|vm| vm.call(name, (a, b, packet)), Type::Int),
                    _ => {}
                }
            }
        }
        for global in image.records::<Global>(Section::Globals).take(40) {
            self.read_global(global);
        }
    }

    /// Makes a call, and resumes it until it ends or has had all its fuel.
    fn finish(&mut self, start: impl FnOnce(&mut Vm<Watched>) -> Result<i64, Error>, result: Type) {
        let (plan, mut left) = (self.plan, self.plan.fuel as i64);
        let slice = plan.slice.min(plan.fuel);
        self.vm.set_fuel(slice);
        let mut outcome = start(&mut self.vm);
        // An operation that waits for fuel saves whole slices, and returns what it does not use.
        let mut max_saved_fuel = 0;
        loop {
            let (fuel, memory) = (self.vm.fuel(), self.vm.memory_used());
            // A migrated image's budget is extended by at most eight times its size.
            let extension =
                if self.image.needs_upgrade() { 8 * self.vm.image().as_bytes().len() } else { 0 };
            assert!(
                memory <= plan.memory.saturating_add(extension),
                "{memory} bytes are over the budget"
            );
            assert!(fuel <= slice as i64 + max_saved_fuel, "a script gained fuel");
            max_saved_fuel = if fuel < 0 { max_saved_fuel + slice as i64 + 1 } else { 0 };
            self.note(Event::Meters { fuel, memory });
            left -= (slice as i64 - fuel).max(1);
            if left < 0 || !matches!(outcome, Err(Error::OutOfFuel | Error::Waiting)) {
                break;
            }
            if plan.meddle {
                self.meddle(outcome == Err(Error::Waiting));
            }
            self.vm.set_fuel(slice);
            outcome =
                if result == Type::Int { self.vm.resume() } else { self.vm.run().map(|()| 0) };
        }
        self.vm.cancel();
        self.note_outcome(outcome);
    }

    /// Does what a host may to a suspended VM.
    fn meddle(&mut self, waiting: bool) {
        if !waiting {
            self.note(Event::Exhausted("a slice".to_owned()));
        }
        self.vm.collect();
        if let Ok(old) = self.vm.global::<i64>(FIRST_GLOBAL) {
            let _ = self.vm.set_global(FIRST_GLOBAL, old ^ 1);
        }
    }

    fn note_outcome(&self, outcome: Result<i64, Error>) {
        let (ending, exhausted, text) = match outcome {
            Ok(result) => ("a result", false, result.to_string()),
            Err(Error::Trap(trap)) => {
                let frames = Vec::from_iter(trap.backtrace(self.image).take(FRAMES));
                let exhausted = matches!(trap.kind(), TrapKind::CallDepth | TrapKind::OutOfMemory);
                let summary: &dyn Display =
                    if has_ambiguous_index(&trap) { &trap.kind() } else { &trap };
                (trap.kind().as_str(), exhausted, format!("{summary} {frames:?}"))
            }
            Err(Error::OutOfFuel | Error::Waiting) => ("out of fuel", true, String::new()),
            Err(error) => ("a refusal", false, error.to_string()),
        };
        tally::count("calls that ended with", ending, 1);
        self.note(if exhausted { Event::Exhausted(text) } else { Event::Effect(text) });
    }

    fn read_global(&mut self, global: Global) {
        let (symbol, vm) = (self.image.symbol(global.symbol), &mut self.vm);
        let name = symbol.name;
        let value = match symbol.result() {
            Type::Int => format!("{:?}", vm.global::<i64>(name)),
            Type::Float => format!("{:?}", vm.global::<f64>(name)),
            Type::Bool => format!("{:?}", vm.global::<bool>(name)),
            Type::Str => format!("{:?}", vm.global::<&str>(name).map(checked)),
            Type::Bytes => format!("{:?}", vm.global::<&[u8]>(name)),
            Type::Ints => format!("{:?}", vm.global::<&[i64]>(name)),
            Type::Floats => format!("{:?}", vm.global::<&[f64]>(name)),
            _ => return,
        };
        self.note(Event::Effect(format!("{name} = {value}")));
    }

    fn note(&self, event: Event) {
        self.events.lock().unwrap().push(event);
    }
}
