//! A host that uses every kind of value, against forged images and snapshots.

use std::collections::BTreeMap;
use std::hint::black_box;
use std::sync::{Arc, LazyLock};

use crowny_compiler::Compiler;
use crowny_generator::Choices;
use hakmem_core::bytecode::{Header, Section, seal};
use hakmem_core::vm::{
    Bindings, Callback, Caller, Context, Declarations, Error, Handle, HostType, Image, Value, Vm,
};

use super::allocator::Watched;
use super::{forgery, verified};
use crate::tally;

const SCRIPT: &str = r#"
    let mut tree = Tree::Leaf;
    let mut last: (int, str?) = (0, None);
    let records: {str: Record} = {};
    let mut sensor = Sensor::open(1);
    fn store(record: Record, flag: u8) -> Result<Tree, (str, i16)> {
        records[record.name] = record;
        last = split(record.name, record.samples);
        tree = Tree::Node(tree, record.tree);
        subscribe(|n, text| (n + record.samples.len(), Some(text + record.name)));
        if flag & 1 == 0 { Ok(grow(tree, record)) } else { Err((record.name, -1)) }
    }
    fn hook(packet: Packet, out: [float], data: bytes) -> Record? {
        packet.mark += stamp(packet, data);
        if let Some(it) = sensor { out[0] = it.read(Sensor::open(2)); }
        last.0 = publish(f"{packet.length}");
        records.get("a")
    }
    fn get_depth(n: int) -> int { if n <= 0 { 0 } else { recurse(n - 1) + 1 } }
"#;

#[derive(Value, Clone, Debug)]
enum Tree {
    Leaf,
    Label { text: String, weight: f32 },
    Node(Box<Tree>, Box<Tree>),
}

#[derive(Value, Clone, Debug)]
struct Record {
    name: String,
    samples: Vec<i16>,
    tree: Tree,
    tags: BTreeMap<u8, Option<char>>,
    next: Option<Box<Record>>,
}

#[derive(Context, Default)]
#[repr(C)]
struct Packet {
    length: u32,
    mark: u32,
}

#[derive(HostType)]
struct Sensor {
    readings: Vec<f64>,
    _token: Arc<()>,
}

type Handler = Callback<(i64, String), (i64, Option<String>)>;

#[derive(Default)]
struct State {
    handlers: Vec<Handler>,
    /// Each sensor has a clone.
    token: Arc<()>,
}

type Host<'a> = Vm<'a, Watched, State>;

fn bind_all<'a, B: Bindings<'a, State>>(bindings: B) -> B {
    let open = |state: &mut State, id: u8| {
        (id < 3).then(|| Sensor { readings: vec![id.into()], _token: state.token.clone() })
    };
    let read = |sensor: &mut Sensor, other: Option<&Sensor>| {
        sensor.readings[0] += other.map_or(0.0, |it| it.readings[0]);
        sensor.readings[0]
    };
    let publish = |caller: &mut Caller<State>, text: String| {
        let Some(handler) = caller.state_mut().handlers.last().cloned() else { return Ok(0) };
        handler.call(caller, (1, text)).map(|(n, _)| n)
    };
    bindings
        .bind("Sensor::open", open)
        .bind("Sensor::read", read)
        .bind("split", |text: &str, samples: &[i16]| (samples.len(), Some(text.to_owned())))
        .bind("grow", |tree: Tree, record: Record| Tree::Node(tree.into(), record.tree.into()))
        .bind("stamp", |packet: &mut Packet, data: &[u8]| {
            std::mem::replace(&mut packet.length, data.len() as u32)
        })
        .bind("subscribe", |state: &mut State, handler: Handler| state.handlers.push(handler))
        .bind("publish", publish)
        .bind("recurse", |caller: &mut Caller<State>, n: i64| caller.call::<i64>("get_depth", (n,)))
}

static IMAGE: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let declarations = bind_all(Declarations::new()).to_string();
    Compiler::new().externs(&declarations).compile(SCRIPT).unwrap_or_else(|error| panic!("{error}"))
});

/// No image and no snapshot makes a conversion leave its memory, leak, or panic.
pub fn boundary(input: &[u8]) {
    let choices = &mut Choices::new(input);
    let forged = forge_image(choices);
    let allocator = Watched { pads: cfg!(not(fuzzing)), ..Watched::default() };
    let token = Arc::new(());
    for bytes in [&forged[..], &IMAGE] {
        list_symbols(verified(bytes));
    }
    let mut vms = Vec::from_iter([&forged[..], &IMAGE].into_iter().filter_map(|bytes| {
        let builder = Vm::builder(verified(bytes), &allocator)
            .memory(choices.pick(&[3 << 10, 16 << 10]))
            .fuel_per_call(2_000)
            .collection_step(choices.pick(&[0, 1, 8]))
            .collect_always(choices.one_in(3))
            .state(State { token: token.clone(), ..State::default() });
        let mut vm = count_outcome("load", bind_all(builder).load())?;
        count_outcome("top level", vm.run());
        Some(vm)
    }));
    for _ in 0..8 {
        vms.reverse();
        if let [vm, others @ ..] = &mut vms[..] {
            use_vm(vm, others.first_mut(), choices);
        }
    }
    drop(vms);
    assert_eq!((allocator.live.get(), Arc::strong_count(&token)), (0, 1), "a leak");
}

/// Edits the script's code and records, and then some characters of its symbols and types.
fn forge_image(choices: &mut Choices) -> Box<[u8]> {
    let edit_count = choices.below(8);
    let mut accepted = forgery::apply_edits(IMAGE.clone(), edit_count, choices);
    for _ in 0..choices.below(3) {
        let mut edited = accepted.clone();
        let index =
            edited.len() - 1 - choices.below(verified(&accepted).section(Section::Text).len());
        edited[index] = if edited[index].is_ascii() {
            choices.pick(b"i?yv ,012$#(*")
        } else {
            0x80 + choices.below(24) as u8
        };
        seal(&mut edited);
        if Image::new(&edited).is_ok() {
            accepted = edited;
        }
    }
    accepted.into()
}

fn list_symbols(image: Image<'_>) {
    image.functions().chain(image.imports()).for_each(|it| _ = black_box(it.to_string()));
    image.list_globals().for_each(|it| _ = black_box(it.to_string()));
}

fn count_outcome<T>(operation: &'static str, outcome: Result<T, Error>) -> Option<T> {
    tally::count(operation, if outcome.is_ok() { "succeeded" } else { "failed" }, 1);
    outcome.inspect_err(|error| _ = black_box(error.to_string())).ok()
}

fn build_record(choices: &mut Choices) -> Record {
    Record {
        name: choices.pick(&["a", "b", "é"]).to_owned(),
        samples: vec![choices.integer() as i16; choices.below(5)],
        tree: Tree::Label { text: "t".repeat(choices.below(40)), weight: 0.5 },
        tags: (0..choices.below(8) as u8).map(|tag| (tag, (tag != 1).then_some('x'))).collect(),
        next: choices.one_in(3).then(|| build_leaf().into()),
    }
}

fn build_leaf() -> Record {
    Record {
        name: String::new(),
        samples: Vec::new(),
        tree: Tree::Leaf,
        tags: BTreeMap::new(),
        next: None,
    }
}

fn use_vm(vm: &mut Host<'_>, other: Option<&mut Host<'_>>, choices: &mut Choices) {
    match choices.below(8) {
        0 | 1 => {
            let outcome = vm.call::<Result<Tree, (&str, i16)>>(
                "store",
                (build_record(choices), choices.any::<u8>()),
            );
            black_box(format!("{:?}", count_outcome("store", outcome)));
        }
        2 => {
            let arguments = (&mut Packet::default(), &mut [0.5; 2], &[1_u8, 2, 3]);
            black_box(format!(
                "{:?}",
                count_outcome("hook", vm.call::<Option<Record>>("hook", arguments))
            ));
        }
        3 => _ = count_outcome("nested calls", vm.call::<i64>("get_depth", (choices.below(20),))),
        4 => {
            let Some(tree) = count_outcome("handle", vm.global::<Handle<Tree>>("tree")) else {
                return;
            };
            count_outcome("set_global", vm.set_global("last", (1_i64, Some("x"))));
            vm.collect();
            black_box(format!("{:?}", (tree.get(vm), other.map(|other| tree.get(other)))));
            black_box(format!("{:?}", vm.global::<BTreeMap<&str, Record>>("records")));
        }
        5 => _ = other.map(|other| count_outcome("carry_over", vm.carry_over(other, |_, _| {}))),
        _ => {
            let mut snapshot = vec![0; vm.snapshot_size().unwrap_or(0)];
            if count_outcome("save", vm.save_snapshot(&mut snapshot)).is_none() {
                return;
            }
            for _ in 0..choices.below(3) {
                let index = Header::CHECKED_FROM + choices.below(snapshot.len());
                snapshot
                    .get_mut(index)
                    .into_iter()
                    .for_each(|byte| *byte = choices.below(20) as u8);
            }
            seal(&mut snapshot);
            count_outcome("restore", vm.restore_snapshot(&snapshot, |_, _| {}));
        }
    }
}
