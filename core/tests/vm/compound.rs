//! Structs, collections and their descriptions at the boundary.

use crate::support::{Watched, builder, compile, started, trap_kind, vm};
use hakmem_core::vm::{Error, Image, Lent, TrapKind, TypeKind, Value, Vm};
use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::Ordering::Relaxed;

const TYPES: &str = "
    struct Point { x: f32, y: f32 }
    struct Route { name: str, id: u16, points: [Point], flags: [bool], tags: {str: i8}, next: Route? }
";

#[derive(Value, Clone, Copy, Debug, PartialEq)]
struct Point {
    x: f32,
    y: f32,
}

#[derive(Value, Clone, Debug, PartialEq)]
struct Route {
    name: String,
    id: u16,
    points: Vec<Point>,
    flags: [bool; 2],
    tags: BTreeMap<String, i8>,
    next: Option<Box<Route>>,
}

fn build_route(depth: u16) -> Route {
    Route {
        name: format!("leg {depth}"),
        id: u16::MAX - depth,
        points: vec![Point { x: 1.5, y: -2.0 }; 3],
        flags: [true, false],
        tags: (-3..3).map(|tag| (format!("tag {tag}"), tag)).collect(),
        next: depth.checked_sub(1).map(|depth| Box::new(build_route(depth))),
    }
}

#[test]
fn nested_values_cross_in_both_directions() {
    let source = format!(
        "{TYPES}
        extern fn shift(point: Point, by: int) -> Point;
        fn edit(route: Route) -> Route {{
            route.points.push(shift(route.points[0], 2));
            route.flags[1] = route.next.id == 65534;
            route.tags[route.name] = route.tags[\"tag -3\"] - 1;
            route
        }}"
    );
    let mut expected = build_route(2);
    expected.points.push(Point { x: 3.5, y: -2.0 });
    expected.flags[1] = true;
    expected.tags.insert("leg 2".into(), -4);
    for step in [0, 1] {
        let shift = |point: Point, by: u8| Point { x: point.x + f32::from(by), ..point };
        let builder = builder(&source).collect_always(true).collection_step(step);
        let mut vm = started(builder.bind("shift", shift));
        assert_eq!(vm.call("edit", (&build_route(2),)), Ok(expected.clone()));
        vm.start("edit", (build_route(2),)).unwrap();
        assert_eq!(vm.resume(), Ok(expected.clone()));
        assert_eq!(vm.call("edit", (build_route(1),)), Ok(()));
    }
}

#[test]
fn compound_globals_are_read_and_written() {
    let mut vm = vm(r#"
        struct Point { x: f32, y: f32 }
        let mut grid = [[1, 2], [3]];
        let counts = {"hot": 2};
        let mut origin = Point { x: 0.0, y: 1.0 };
        fn sum() -> int { grid[0][0] + origin.x as int }
    "#);
    assert_eq!(vm.global("grid"), Ok(vec![vec![1_i64, 2], vec![3]]));
    assert_eq!(vm.global("counts"), Ok(HashMap::from([("hot", 2_i64)])));
    vm.set_global("grid", [[40_i64]]).unwrap();
    vm.set_global("origin", Point { x: 2.0, y: 0.0 }).unwrap();
    assert_eq!(vm.call("sum", ()), Ok(42));
    let outcome = vm.set_global("counts", BTreeMap::from([("cold", 1_i64)]));
    assert!(matches!(outcome, Err(Error::Immutable(_))));
    assert_eq!(
        vm.global::<i64>("origin").unwrap_err().to_string(),
        "`origin` is `<a compound type>` in the script, but `int` in the host"
    );
    assert_eq!(trap_kind(vm.global::<[Vec<i64>; 2]>("grid")), TrapKind::Range);
}

#[test]
fn a_mismatch_names_the_member() {
    let describe = |declaration: &str| {
        let source = format!("{declaration} extern fn draw(points: [Point]); draw([]);");
        builder(&source).bind("draw", |_: Vec<Point>| {}).load().unwrap_err().to_string()
    };
    for (declaration, expected) in [
        ("struct Point { x: f32, y: int }", "`Point.y` is `int` in the script, but `f32`"),
        ("struct Point { y: f32, x: f32 }", "`Point.0` is `y: f32` in the script, but `x: f32`"),
        ("struct Point { x: f32 }", "`Point.y` is `absent` in the script, but `f32`"),
        (
            "struct Point { x: f32, y: f32, z: str }",
            "`Point.z` is `str` in the script, but `absent`",
        ),
        (
            "struct Pair { x: f32, y: f32 } type Point = Pair;",
            "`draw` is `fn([Pair])` in the script, but `fn([Point])`",
        ),
    ] {
        assert_eq!(describe(declaration), format!("{expected} in the host"));
    }
}

#[test]
fn calls_with_the_same_letters_are_checked_apart() {
    let mut vm = vm(&format!("{TYPES} fn get_x(point: Point) -> f32 {{ point.x }}"));
    assert_eq!(vm.call("get_x", (Point { x: 1.0, y: 2.0 },)), Ok(1.0_f32));
    assert!(matches!(vm.call::<f32>("get_x", (build_route(0),)), Err(Error::Mismatch { .. })));
    assert!(vm.checked_function::<(Point,), f32>("get_x").is_ok());
    assert!(vm.checked_function::<(Point,), Point>("get_x").is_err());
}

#[test]
fn a_unit_result_discards_a_compound_one() {
    let mut vm = vm(&format!("{TYPES} fn make(x: f32) -> Point {{ Point {{ x, y: x }} }}"));
    assert_eq!(vm.call("make", (1.0_f32,)), Ok(()));
    assert!(matches!(vm.call::<()>("make", ()), Err(Error::Mismatch { .. })));
    assert!(matches!(vm.call::<i64>("make", (1.0_f32,)), Err(Error::Mismatch { .. })));
}

#[test]
fn cyclic_and_repeated_objects_are_bounded() {
    #[derive(Value, Debug)]
    struct Tree {
        left: Option<Box<Tree>>,
        right: Option<Box<Tree>>,
    }
    let source = "
        struct Tree { left: Tree?, right: Tree? }
        fn make_cycle() -> Tree { let tree = Tree { left: none, right: none }; tree.left = tree; tree }
        fn make_doubling() -> Tree {
            let mut tree = Tree { left: none, right: none };
            for _ in 0..12 { tree = Tree { left: tree, right: tree }; }
            tree
        }";
    let mut vm = started(builder(source).memory(8 << 10));
    assert_eq!(trap_kind(vm.call::<Tree>("make_cycle", ())), TrapKind::CallDepth);
    assert_eq!(trap_kind(vm.call::<Tree>("make_doubling", ())), TrapKind::OutOfMemory);
}

#[test]
fn a_failed_allocation_leaves_the_global_unchanged() {
    let bytes = compile(&format!("{TYPES} let mut route: Route? = none;"));
    let mut failure_count = 0;
    for first_refused in 0.. {
        let allocator = Watched { refuses: first_refused..usize::MAX, ..Watched::default() };
        let Ok(mut vm) = Vm::builder(Image::new(&bytes).unwrap(), &allocator).load() else {
            continue;
        };
        vm.run().unwrap();
        let is_set = vm.set_global("route", Some(build_route(0))).is_ok();
        assert_eq!(vm.global("route"), Ok(is_set.then(|| build_route(0))));
        drop(vm);
        assert_eq!(allocator.live.load(Relaxed), 0);
        if is_set {
            break;
        }
        failure_count += 1;
    }
    assert!(failure_count > 10);
}

#[test]
fn a_field_may_borrow_a_string() {
    #[derive(Value, Debug, PartialEq)]
    #[crowny(name = "Label")]
    struct Borrowed<'a, T> {
        text: &'a str,
        size: T,
    }
    let source = r#"
        struct Label { text: str, size: u8 }
        extern fn measure(label: Label) -> int;
        fn make() -> Label { Label { text: "ok", size: measure(Label { text: "four", size: 2 }) as u8 } }"#;
    let measure = |label: Borrowed<'_, u8>| label.text.len() * usize::from(label.size);
    let mut vm = started(builder(source).bind("measure", measure));
    assert_eq!(vm.call("make", ()), Ok(Borrowed { text: "ok", size: 8_u8 }));
}

#[test]
fn a_copied_argument_may_contain_a_borrowed_one() {
    let source = "extern fn fill(out: bytes, rows: [bytes]); let out = bytes(2); fill(out, [out]);";
    let fill = |out: &mut [u8], rows: Vec<Vec<u8>>| out.fill(rows[0].len() as u8);
    assert_eq!(started(builder(source).bind("fill", fill)).global("out"), Ok(&[2_u8, 2][..]));
}

#[test]
fn wide_slices_are_lent_without_allocating() {
    let source = "fn mix(out: [float], input: [int]) { for i in 0..out.len() { out[i] += input[i] as float; } }";
    let (bytes, allocator) = (compile(source), Watched::default());
    let mut vm = started(Vm::builder(Image::new(&bytes).unwrap(), &allocator));
    let (mut out, request_count) = ([0.5, 1.5], allocator.requests.load(Relaxed));
    vm.call::<()>("mix", (&mut out, Lent(&[1_i64, -2]))).unwrap();
    assert_eq!((out, allocator.requests.load(Relaxed)), ([1.5, -0.5], request_count));
}

#[test]
fn a_stripped_image_lists_its_symbols() {
    let source = format!(
        "{TYPES} extern fn plan(to: Point, steps: {{int: [char]}}) -> Route?;
        let mut route = plan(Point {{ x: 0.0, y: 0.0 }}, {{}});
        fn get_id(route: Route, data: bytes) -> u16 {{ route.id }}"
    );
    let bytes = crowny_compiler::Compiler::new().strip(true).compile(source).unwrap();
    let image = Image::new(&bytes).unwrap();
    let imports = Vec::from_iter(image.imports().map(|it| it.to_string()));
    assert_eq!(imports, ["fn plan(Point, {int: [char]}) -> Option<Route>"]);
    assert!(image.list_globals().map(|it| it.to_string()).eq(["let mut route: Option<Route>"]));
    let function = image.functions().next().unwrap();
    assert_eq!((function.name(), function.result().kind()), ("get_id", TypeKind::U16));
    let fields = function.parameters().next().unwrap().members().map(|it| it.to_string());
    assert_eq!(
        Vec::from_iter(fields).join(", "),
        "name: str, id: u16, points: [Point], flags: [bool], tags: {str: i8}, next: Option<Route>"
    );
}

#[test]
fn load_names_the_unbound_imports() {
    let build =
        |count| builder(&String::from_iter((0..count).map(|n| format!("extern fn host{n}();"))));
    let error = build(3).bind("host1", || {}).load().unwrap_err();
    assert_eq!(error.to_string(), "the host binds no function `host0`, `host2`");

    assert_eq!(build(40).unbound_imports().count(), 40);
    let Err(Error::Unbound(names)) = build(40).load() else { panic!("expected `Unbound`") };
    assert_eq!((names.iter().count(), names.omitted_count()), (14, 26));
}
