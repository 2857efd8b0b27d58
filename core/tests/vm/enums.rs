//! Tuples, enums, `Option`, `Result` and closures at the boundary.

use crate::support::{builder, started, trap_kind, vm};
use hakmem_core::vm::{Callback, Caller, Error, Loss, Text, TrapKind, Value};
use std::collections::BTreeMap;

const TYPES: &str = "
    enum Mode { Off, Slow = 5, Fast }
    enum Command { Stop, SetSpeed(u16), Move { x: i32, label: str, mode: Mode } }
    enum Expr { Number(float), Empty, Hole, Sum(Expr, Expr), Negate(Expr?) }
    enum Json { Null, Text(str), List([Json]) }
    struct Step { command: Command, pair: (i8, str), limit: u64? }
";

#[derive(Value, Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Mode {
    Off,
    Slow,
    Fast,
}

#[derive(Value, Clone, Debug, PartialEq)]
enum Command {
    Stop,
    SetSpeed(u16),
    Move { x: i32, label: String, mode: Mode },
}

#[derive(Value, Clone, Debug, PartialEq)]
enum Expr {
    Number(f64),
    Empty,
    Hole,
    Sum(Box<Expr>, Box<Expr>),
    Negate(Option<Box<Self>>),
}

#[derive(Value, Clone, Debug, PartialEq)]
enum Json {
    Null,
    Text(String),
    List(Vec<Json>),
}

#[derive(Value, Clone, Debug, PartialEq)]
struct Step {
    command: Command,
    pair: (i8, String),
    limit: Option<u64>,
}

fn build_move() -> Command {
    Command::Move { x: -3, label: "west".into(), mode: Mode::Fast }
}

/// Passes a value as an argument, a result and a global, through a host function and a snapshot.
/// The script must print it as Rust does.
macro_rules! assert_crosses {
    ($script:literal, $rust:ty, $value:expr) => {{
        let source = format!(
            "{TYPES} type T = {};
            extern fn echo(before: int, value: T) -> T;
            extern fn create() -> T;
            let mut kept = create();
            fn relay(value: T, after: str) -> T {{ assert(value == kept); kept = echo(1, value); kept }}
            fn describe(value: T) -> str {{ f\"{{value:?}}\" }}",
            $script
        );
        let value: $rust = $value;
        let load = || {
            let (builder, value) = (builder(&source).collect_always(true), value.clone());
            started(builder.bind("echo", |_: u8, it: $rust| it).bind("create", move || value.clone()))
        };
        let (mut old, mut new) = (load(), load());
        assert_eq!(old.call("describe", (&value,)), Ok(format!("{value:?}")));
        old.set_global("kept", &value).unwrap();
        assert_eq!(old.call("relay", (&value, "")), Ok(value.clone()));
        new.carry_over(&mut old, |name, loss| panic!("{name}: {loss}")).unwrap();
        assert_eq!(new.global("kept"), Ok(value));
    }};
}

#[test]
fn flat_values_cross() {
    assert_crosses!(
        "(i8, str, (f32, bool), char)",
        (i8, String, (f32, bool), char),
        (-1, "a".into(), (0.5, true), 'é')
    );
    assert_crosses!("Mode", Mode, Mode::Slow);
    assert_crosses!("Command", Command, build_move());
    assert_crosses!("int?", Option<i64>, Some(i64::MIN));
    assert_crosses!("Result<(), Command>", Result<(), Command>, Err(Command::SetSpeed(9)));
    assert_crosses!("Option<str?>", Option<Option<String>>, Some(None));
}

#[test]
fn boxed_values_cross() {
    let sum =
        Expr::Sum(Box::new(Expr::Number(1.5)), Box::new(Expr::Negate(Some(Box::new(Expr::Empty)))));
    assert_crosses!("[Expr]", Vec<Expr>, vec![sum, Expr::Hole, Expr::Negate(None)]);
    assert_crosses!("Json", Json, Json::List(vec![Json::Null, Json::Text("t".into())]));
    assert_crosses!("[Command]", Vec<Command>, vec![Command::Stop, build_move()]);
    assert_crosses!(
        "([Mode], [()])",
        (Vec<Mode>, Vec<()>),
        (vec![Mode::Off, Mode::Fast], vec![()])
    );
    assert_crosses!("{Mode: (int, str?)}", BTreeMap<Mode, (i64, Option<String>)>, [(Mode::Slow, (1, None))].into());
    assert_crosses!("{i8: u32}", BTreeMap<i8, u32>, [(-5, u32::MAX), (5, 0)].into());
}

#[test]
fn a_struct_holds_flat_fields() {
    let source = format!(
        "{TYPES} fn edit(step: Step) -> Step {{ Step {{ limit: Some(step.pair.0 as u64), ..step }} }}"
    );
    let step = Step { command: build_move(), pair: (7, "p".into()), limit: None };
    assert_eq!(vm(&source).call("edit", (&step,)), Ok(Step { limit: Some(7), ..step }));
}

#[test]
fn a_string_error_traps_unless_it_is_text() {
    let source = r#"
        extern fn parse(text: str) -> Result<int, str>;
        fn double(text: str) -> Result<int, str> { Ok(2 * parse(text)?) }"#;
    let parse = |text: &str| text.parse::<i64>().map_err(|error| Text(error.to_string()));
    let mut vm = started(builder(source).bind("parse", parse));
    assert_eq!(vm.call("double", ("21",)), Ok(Ok::<i64, &str>(42)));
    assert_eq!(vm.call("double", ("x",)), Ok(Err::<i64, _>("invalid digit found in string")));
    let error = builder(source).bind("parse", |_: &str| Err::<i64, _>("trap")).load().unwrap_err();
    assert!(matches!(error, Error::Mismatch { .. }));
}

#[test]
fn a_variant_mismatch_is_named() {
    let mut vm = vm(
        "enum Command { Stop, SetSpeed(u8) } fn run(command: Command) {} fn id<T>(x: T) -> T { id(x) } fn f() { id(1); }",
    );
    let error = vm.call::<()>("run", (Command::Stop,)).unwrap_err().to_string();
    assert_eq!(error, "`Command.SetSpeed` is `(u8,)` in the script, but `(u16,)` in the host");
    assert!(vm.image().functions().map(|it| it.name()).eq(["run", "f"]));
    assert!(matches!(vm.call::<()>("id", (1,)), Err(Error::Mismatch { .. })));
}

type Handler = Callback<(String, Mode), (i64, String)>;

#[test]
fn the_host_keeps_and_calls_closures() {
    let source = format!(
        r#"{TYPES}
        type Handler = fn(str, Mode) -> (int, str);
        extern fn subscribe(handler: Handler);
        extern fn publish(topic: str) -> int;
        fn plain(topic: str, mode: Mode) -> (int, str) {{ (mode as int, topic) }}
        fn set_up(prefix: str) {{
            let mut count = 0;
            subscribe(|topic, _| {{ count += 100; (count, prefix + topic) }});
            subscribe(plain);
        }}
        fn run() -> int {{ publish("a") + publish("b") }}"#
    );
    let publish = |caller: &mut Caller<Vec<Handler>>, topic: String| {
        let handlers = caller.state_mut().clone();
        let call = |it: &Handler| Ok(it.call(caller, (topic.clone(), Mode::Slow))?.0);
        handlers.iter().map(call).sum::<Result<i64, Error>>()
    };
    let builder = builder(&source).collect_always(true).state(Vec::new()).bind("publish", publish);
    let subscribe = |handlers: &mut Vec<Handler>, handler: Handler| handlers.push(handler);
    let mut vm = builder.bind("subscribe", subscribe).load().unwrap();
    vm.run().unwrap();
    vm.call::<()>("set_up", ("on ",)).unwrap();
    assert_eq!(vm.call("run", ()), Ok(310));
    let handler = vm.state()[0].clone();
    assert_eq!(handler.call(&mut vm, ("c".into(), Mode::Off)), Ok((300, "on c".into())));
}

#[test]
fn a_callback_has_the_fuel_of_a_call() {
    let source =
        "let spin = || { loop {} }; let one = || 1; fn work() { loop {} } let stop: fn() = work;";
    let mut vm = started(builder(source).fuel_per_call(500));
    let (stop, one): (Callback<()>, Callback<(), i64>) =
        (vm.global("stop").unwrap(), vm.global("one").unwrap());
    assert_eq!(trap_kind(stop.call(&mut vm, ())), TrapKind::OutOfFuel);
    assert_eq!(one.call(&mut vm, ()), Ok(1));
    vm.start("work", ()).unwrap();
    assert_eq!(one.call(&mut vm, ()), Err(Error::Busy));
}

#[test]
fn a_function_in_a_global_is_reported() {
    let source = "let pair = (1, 2); let mut rules = [|x: int| x];";
    let mut losses = Vec::new();
    vm(source)
        .carry_over(&mut vm(source), |name, loss| losses.push((name.to_owned(), loss)))
        .unwrap();
    assert_eq!(losses, [("rules".to_owned(), Loss::Unsupported)]);
}

#[test]
fn a_tree_node_takes_only_the_memory_of_its_variant() {
    let mut vm = vm("
        enum Node { Empty, Leaf(int), Wide(int, int, int, int, int, int), Branch([Node]) }
        let nodes = [Node::Empty; 100];
        fn fill() { for index in 0..100 { nodes[index] = Node::Leaf(index); } }");
    vm.collect();
    let before = vm.memory_used();
    vm.call::<()>("fill", ()).unwrap();
    vm.collect();
    // A header, a tag and one field.
    let node_size = (vm.memory_used() - before) / 100;
    assert!((24..=32).contains(&node_size), "{node_size}");
}
