//! Host types, contexts, and the declarations that are generated for them.

use crate::support::{Watched, started, trap_kind};
use crowny_compiler::Compiler;
use hakmem_core::vm::{
    Bindings, Context, Declarations, Handle, HostType, Image, TrapKind, Value, Vm,
};
use std::alloc::System;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;

#[derive(HostType)]
struct Port {
    written: Vec<u8>,
    /// Its count shows how many ports are alive.
    _token: Arc<()>,
}

#[derive(Value)]
enum Parity {
    None,
    Fixed(bool),
    Window { low: u8, high: u8 },
}

#[derive(Context, Clone, Copy, Debug, Default, PartialEq)]
#[repr(C)]
struct Packet {
    length: u32,
    offset: i16,
    ttl: u8,
    level: i8,
    cookie: u64,
    delta: i32,
    gain: f32,
    time: f64,
}

fn bind_all<'a, B: Bindings<'a>>(bindings: B, token: &'a Arc<()>) -> B {
    let open = |number: u8, _: Parity| {
        (number < 4).then(|| Port { written: Vec::new(), _token: token.clone() })
    };
    bindings
        .bind("Port::open", open)
        .bind("Port::write", |port: &mut Port, a: &str, b: &str| {
            port.written.extend(a.bytes().chain(b.bytes()))
        })
        .bind("Port::len", |port: &Port| port.written.len())
        .bind("Port::copy_from", |port: &mut Port, other: Option<&Port>| {
            port.written.extend(other.iter().flat_map(|it| &it.written));
        })
        .bind("stamp", |packet: &mut Packet| packet.time += 1.0)
}

fn compile(source: &str) -> Vec<u8> {
    let declarations = bind_all(Declarations::new(), &Arc::new(())).to_string();
    Compiler::new().externs(&declarations).compile(source).unwrap_or_else(|error| panic!("{error}"))
}

fn start<'a>(source: &str, token: &'a Arc<()>) -> Vm<'a, System> {
    started(bind_all(Vm::builder_with_copy(Image::new(&compile(source)).unwrap(), &System), token))
}

#[test]
fn declarations_are_generated_from_the_bindings() {
    let expected = "\
extern struct Packet {
    length: u32,
    offset: i16,
    ttl: u8,
    level: i8,
    cookie: u64,
    delta: i32,
    gain: f32,
    time: float,
}
enum Parity {
    None,
    Fixed(bool),
    Window { low: u8, high: u8 },
}
extern type Port;
extern fn stamp(arg0: Packet);
impl Port {
    extern fn copy_from(&self, arg1: Option<Port>);
    extern fn len(&self) -> int;
    extern fn open(arg0: u8, arg1: Parity) -> Option<Port>;
    extern fn write(&self, arg1: str, arg2: str);
}
";
    assert_eq!(bind_all(Declarations::new(), &Arc::new(())).to_string(), expected);
}

const PORTS: &str = r#"
    fn open() -> Port { Port::open(0, Parity::Window { low: 1, high: 2 }).unwrap() }
    let mut kept = [open()];
    fn use_ports() -> int {
        assert(Port::open(9, Parity::None).is_none());
        let port = open();
        port.write("ab", "ab");
        kept[0].copy_from(Some(port));
        kept[0].copy_from(None);
        kept[0].len()
    }
    fn alias() { kept[0].copy_from(Some(kept[0])); }
    fn get_first() -> Port { kept[0] }"#;

#[test]
fn a_host_value_is_dropped_when_it_is_unreachable() {
    let token = Arc::new(());
    let mut vm = start(PORTS, &token);
    assert_eq!(vm.call("use_ports", ()), Ok(4));
    assert_eq!(Arc::strong_count(&token), 3);
    vm.collect();
    assert_eq!(Arc::strong_count(&token), 2);
    drop(vm);
    assert_eq!(Arc::strong_count(&token), 1);
}

#[test]
fn the_host_borrows_its_values_back() {
    let token = Arc::new(());
    let mut vm = start(PORTS, &token);
    vm.call::<&mut Port>("get_first", ()).unwrap().written.push(1);
    let port: Handle<Port> = vm.call("get_first", ()).unwrap();
    assert_eq!(port.borrow_mut(&mut vm).unwrap().written, [1]);
    assert_eq!(trap_kind(vm.call::<()>("alias", ())), TrapKind::Aliased);
}

#[test]
fn two_rust_types_with_one_name_are_told_apart() {
    #[derive(HostType)]
    #[crowny(name = "Port")]
    struct Impostor;
    let token = Arc::new(());
    let mut vm = start("fn measure(port: Port) -> int { port.len() }", &token);
    assert_eq!(trap_kind(vm.call::<i64>("measure", (Impostor,))), TrapKind::WrongKind);
}

#[test]
fn a_context_is_accessed_in_place() {
    let bytes = compile(
        "let mut kept: Packet? = None;
        fn on_packet(packet: Packet) -> str {
            packet.ttl -= 1;
            packet.offset = -packet.offset;
            packet.level -= 1;
            packet.cookie += packet.length as u64;
            packet.delta *= 2;
            packet.gain /= 2.0;
            stamp(packet);
            \"ok\"
        }
        fn keep(packet: Packet) { kept = Some(packet); }
        fn read_kept() -> u32 { kept.unwrap().length }",
    );
    let (token, allocator) = (Arc::new(()), Watched::default());
    let mut vm = started(bind_all(Vm::builder(Image::new(&bytes).unwrap(), &allocator), &token));
    let mut packet = Packet {
        length: u32::MAX,
        offset: 300,
        ttl: 200,
        level: -127,
        cookie: 1 << 63,
        delta: -9,
        gain: 1.0,
        time: 0.5,
    };
    let cookie = (1 << 63) + u64::from(u32::MAX);
    let expected = Packet {
        offset: -300,
        ttl: 199,
        level: -128,
        cookie,
        delta: -18,
        gain: 0.5,
        time: 1.5,
        ..packet
    };
    let request_count = allocator.requests.load(Relaxed);
    assert_eq!(vm.call("on_packet", (&mut packet,)), Ok("ok"));
    assert_eq!((packet, allocator.requests.load(Relaxed)), (expected, request_count));

    assert_eq!(trap_kind(vm.call::<()>("on_packet", (&packet,))), TrapKind::LentBuffer);
    vm.call::<()>("keep", (&packet,)).unwrap();
    assert_eq!(trap_kind(vm.call::<u32>("read_kept", ())), TrapKind::StaleBuffer);
}

#[test]
fn a_context_has_number_fields_and_no_literal() {
    for (source, expected) in [
        ("extern struct P { name: str }", "is a number, not `str`"),
        ("extern struct P<T> { size: int }", "cannot be generic"),
        ("extern struct P { size: int } let p = P { size: 1 };", "has no literal"),
    ] {
        let error = crowny_compiler::compile(source).unwrap_err().to_string();
        assert!(error.contains(expected), "{error}");
    }
}
