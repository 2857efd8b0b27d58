// Dense, offset and sparse cases, in a type of each width.
fn dense(n: int) -> int { match n { 0 => 10, 1 | 3 => 11, 2 => 12, 5 => 15, 6 => 16, _ => -1 } }
fn offset(n: i8) -> int { match n { -128 => 1, -127 => 2, -126 => 3, -124 => 4, _ => 0 } }
fn top(n: u64) -> int {
    match n { 18446744073709551615 => 1, 18446744073709551614 => 2, 18446744073709551613 => 3, 18446744073709551612 => 4, _ => 0 }
}
fn sparse(n: int) -> int {
    match n { -1000 => 1, -5 => 2, 7 => 3, 100 => 4, 101 => 5, 102 => 6, 103 => 7, 70000 => 8, 5000000000 => 9, _ => 0 }
}
let mut text = "";
for n in [-1, 0, 1, 2, 3, 4, 5, 6, 7, 4294967296, 4294967298] { text += f"{dense(n)},"; }
print(text); // prints -1,10,11,12,11,-1,15,16,-1,-1,-1,
text = "";
for n in [-128i8, -127, -125, -124, 127, 0] { text += f"{offset(n)}"; }
for n in [18446744073709551615u64, 18446744073709551612, 0, 4294967295] { text += f"{top(n)}"; }
print(text); // prints 1204001400
text = "";
for n in [-1000, -5, 7, 100, 101, 102, 103, 70000, 5000000000, 0, 104, -4] { text += f"{sparse(n)}"; }
print(text); // prints 123456789000

// ---
// Ranges, bindings, strings and floats.
fn classify(c: char) -> str {
    match c { 'a'..='z' | 'A'..='Z' => "letter", digit @ '0'..='9' => f"digit {digit}", ' ' | '\n' => "space", _ => "other" }
}
print(f"{classify('q')} {classify('7')} {classify(' ')} {classify('é')}"); // prints letter digit 7 space other
fn find_command(name: str) -> int { match name { "" => 0, "a" => 1, "b" | "on" => 2, "no" => 3, "é" => 4, _ => 5 } }
let mut text = "";
for name in ["", "a", "b", "c", "o" + "n", "no", "é", "one"] { text += f"{find_command(name)}"; }
print(text); // prints 01252345
fn find_band(x: float) -> int { match x { 0.0 => 0, -1.0..=1.0 => 1, _ => 2 } }
print(f"{find_band(-0.0)}{find_band(1.0)}{find_band(0.0 / 0.0)}"); // prints 012

// ---
// The first arm that matches wins, and each guard runs at most once.
enum State { Idle, Running(int), Done }
enum Event { Start, Tick, Stop }
fn check(n: int) -> bool { print(f"guard {n}"); n > 2 }
fn step(state: State, event: Event) -> int {
    match (state, event) {
        (State::Idle, Event::Start) => 1,
        (State::Running(n), Event::Tick) if check(n) => 2,
        (State::Running(0), _) => 3,
        (_, Event::Stop) => 4,
        (State::Running(n), Event::Tick | Event::Start) => 10 + n,
        (State::Idle | State::Done, _) => 6,
    }
}
print(step(State::Idle, Event::Start)); // prints 1
print(step(State::Running(3), Event::Tick)); // prints guard 3
// prints 2
print(step(State::Running(0), Event::Tick)); // prints guard 0
// prints 3
print(step(State::Running(1), Event::Tick)); // prints guard 1
// prints 11
print(f"{step(State::Running(0), Event::Stop)}{step(State::Done, Event::Stop)}{step(State::Idle, Event::Tick)}"); // prints 346

// ---
// Alternatives bind the same variables from different slots.
enum Side { Left(int, str), Right(str, float, int) }
fn describe(side: Side) -> str {
    let (Side::Left(number, text) | Side::Right(text, _, number)) = side;
    f"{number}{text}"
}
print(describe(Side::Left(1, "l")) + describe(Side::Right("r", 0.0, 2))); // prints 1l2r

// ---
// A guard that assigns the scrutinee does not change what later arms see.
let mut value = Some(1);
print(match value { Some(_) if { value = None; false } => 0, Some(n) => n, None => -1 }); // prints 1

struct Point { x: int, y: int }
fn locate(point: Point) -> str {
    match point { Point { x: 0, y: 0 } => "origin", Point { x: 0, y } | Point { y: 0, x: y } => f"axis {y}", Point { x, .. } => f"{x}" }
}
print(f"{locate(Point { x: 0, y: 0 })} {locate(Point { x: 4, y: 0 })} {locate(Point { x: 5, y: 6 })}"); // prints origin axis 4 5

// ---
// Steps never overflow.
let mut text = "";
for n in (250u8..=255).step_by(4) { text += f"{n},"; }
for n in (0..10).rev().step_by(4) { text += f"{n},"; }
for n in (-9223372036854775807..9223372036854775807).step_by(9223372036854775807) { text += f"{n},"; }
for n in (3i32..3).step_by(2) { text += f"{n},"; }
for n in (-2i32..3).step_by(4294967297) { text += f"{n},"; }
print(text); // prints 250,254,9,5,1,-9223372036854775807,0,-2,

// ---
// A string selects its arm by its length and some of its bytes, and must then equal the whole pattern.
fn classify(text: str, flag: bool) -> int {
    match (text, flag) {
        ("set", true) => 1,
        ("get" | "", _) => 2,
        ("sea" | "s" | "g", _) => 3,
        ("set", _) => 4,
        ("größe" | "grüße", _) if flag => 5,
        ("größe", _) => 6,
        ("get" | "put", _) if flag => 7,
        ("ab" | "abcd" | "abcde" | "abcdef", _) => 8,
        _ => 0,
    }
}
let texts = "set,get,,sea,s,g,größe,grüße,put,ab,abcd,abcdef,x,sex,sat,gex,größx,abce,abcdefg".split(',');
print(texts.map(|text| f"{classify(text, true)}").join(""));  // prints 1223335578880000000
print(texts.map(|text| f"{classify(text, false)}").join("")); // prints 4223336008880000000
