// One branch or element completes the type of another.
let yes = true;
let a = if yes { None } else { Some(1) };
let b = match yes { true => Ok(1), false => Err("no") };
let c = [None, Some(2u8), Some(255)];
let d = if yes { ([], None) } else { ([1], Some("a")) };
let e = match yes { true => 200, false => 1u8 };
print(f"{a:?} {b:?} {c:?} {d:?} {e.leading_zeros()}");  // prints None Ok(1) [None, Some(2), Some(255)] ([], None) 0
print(None == a && none == none && [] != [1]);      // prints true
// ---
// A `return` or a `?` may come before the closure's result is known.
fn check(limit: int) {
    let mut call_count = 0;
    let parse = |text: str| {
        call_count += 1;
        if text.is_empty() { return None; }
        let (key, value) = text.split_once("=")?;
        let clamp = |n: int| { if n > limit { return limit; } n };
        Some((key, clamp(value.parse_int())))
    };
    print(f"{["", "a", "a=9", "b=1"].map(parse):?} {call_count}");
}
check(5);                                           // prints [None, None, Some(("a", 5)), Some(("b", 1))] 4
// ---
// An `S` is accepted as an `S?`, and an `S?` as an `S`.
struct Node { value: int, next: Node? }
impl Node { fn double(self) -> int { 2 * self.value } }
fn find(nodes: [Node], value: int) -> (Node?, int) {
    for (index, node) in nodes.enumerate() {
        if node.value == value { return (node, index); }
    }
    (none, -1)
}
fn get_second(node: Node?) -> Node? { let next: Node = node?.next?; next }
let last = Node { value: 2, next: None };
let first = Node { value: 1, next: Some(last) };
let (found, index) = find([first, last], 2);
print(f"{found.double()} {index} {found.is_some()} {found == last}");   // prints 4 1 true true
print(f"{get_second(first).value} {get_second(last).is_none()}");       // prints 2 true
last.next.double();                                 // traps: use of none in the top level
// ---
// Fields are evaluated as they are written, and the base last.
struct Point { x: int, y: int, z: int }
enum Shape { Box { width: int, height: int } }
fn trace<T>(label: str, value: T) -> T { print(label); value }
let origin = Point { x: 1, y: 2, z: 3 };
let moved = Point { y: trace("y", 5), ..trace("base", origin) };    // prints y // prints base
let shape = Shape::Box { height: trace("height", 1), width: trace("width", 2) };    // prints height // prints width
print(f"{moved:?} {shape:?}");                      // prints Point { x: 1, y: 5, z: 3 } Box { width: 2, height: 1 }
// ---
enum Level { Low = BASE, Middle, High = BASE * 10 }
enum Limit { Range { low: int, high: int } }
use Level::*;
const BASE = 4;
const DEFAULT = (Middle, Some(High as u8), "name");
const LIMIT = Limit::Range { high: 9, low: DEFAULT.0 as int };
const ORIGIN = (0, 0);
print(f"{DEFAULT:?} {LIMIT:?}");                    // prints (Middle, Some(40), "name") Range { low: 5, high: 9 }
for point in [(0, 0), (4, 1), (1, 1)] {
    print(match point { ORIGIN => "origin", (BASE, _) => "base", _ => "other" });   // prints origin // prints base // prints other
}
{ let BASE = 7; print(BASE); }                      // prints 7
// ---
let (mut a, mut b) = (1, 2);
let items = [10, 20];
(a, b) = (b, a + b);
(items[0], (items[1], a)) = (items[1], (items[0], 7));
print(f"{a} {b} {items:?}");                        // prints 7 3 [20, 10]
// ---
// Only a variable of function type hides a function.
fn size(n: int) -> int { n }
{ let size = size(1); print(size(size + 1)); }      // prints 2
{ let size = |n: int| -n; print(size(1)); }         // prints -1
print(f"{[1, 2].map(Some):?}");                     // prints [Some(1), Some(2)]
extern fn read_adc(channel: int) -> int;
print([1, 2].map(read_adc)[1]);                     // prints 200
// ---
fn fail(message: str) -> ! {
    panic(message)                                  // traps: panic in `fail`
}
let Some(value) = [1].get(1) else { fail("empty") };
// ---
// A literal takes its type through a receiver, a tuple or a payload.
let byte = 200u8;
let root: f32 = 2.0.sqrt();
print(f"{root} {0.max(byte).leading_zeros()} {255.count_ones()}");      // prints 1.4142135 0 8
print(Some(200) == Some(byte) && (1, 2) < (byte, byte));                // prints true
fn parse_port(text: str) -> Result<u16, str> {
    let port: u16 = text.parse().map_err(|error| f"port: {error}")?;
    Ok(port)
}
let level: u8? = "300".parse().ok();
print(f"{parse_port("80"):?} {level:?}");           // prints Ok(80) None
// ---
// A method is also a function whose first parameter is the receiver.
struct Point { x: int }
impl Point { fn get_x(self) -> int { self.x } }
print(f"{[Point { x: 1 }].map(Point::get_x):?} {[" a "].map(str::trim):?}");    // prints [1] ["a"]
print(f"{[3, 9].fold(5, int::max)} {u8::min(255, 7)} {['1', 'x'].map(char::is_ascii_digit):?}");   // prints 9 7 [true, false]
// ---
fn halve(n: int) -> Result<int, str> {
    let half = if n % 2 == 1 { Err("odd")? } else { n / 2 };
    Ok(half)
}
fn skip() -> int? { let value = Option::<int>::None?; Some(value + 1) }
print(skip().is_none());                            // prints true
print(f"{halve(3):?} {halve(4):?}");                // prints Err("odd") Ok(2)
// ---
let mut text = "a";
text += loop { if text.is_empty() { break 'b'; } break 'c'; };
print(text);                                        // prints ac
let level: u8? = loop { if text.is_empty() { break None; } break Some(255); };
print(f"{level:?}");                                // prints Some(255)
