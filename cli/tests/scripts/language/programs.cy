const LIMIT = 3;
let mut calls = 0;

struct Reading { channel: int, level: float, next: Reading? }

fn clamp(x: int, low: int, high: int) -> int {
    calls += 1;
    if x < low { low } else if x > high { high } else { x }
}

let seen: {str: int} = {};
for word in "a b a".split(" ") { seen[word] = seen.get(word, 0) + 1; }
print(f"{seen.len()} words, {clamp(9, 0, LIMIT)}, {2.0 / 3.0:.3}");    // prints 2 words, 3, 0.667
print(calls);                                   // prints 1
// --- functions, structs and constants above their definitions
print(area(Box { side: SIDE }));                // prints 36
fn area(b: Box) -> int { b.side * b.side }
struct Box { side: int }
const SIDE = HALF * 2;
const HALF = 3;
// --- a function may mention a global that is defined below it
fn next() -> int { counter += 1; counter }
let mut counter = 10;
print(next() + next());                         // prints 23
print(counter);                                 // prints 12
// --- a `let` in any block is local, and may shadow
let x = 1;
{
    let x = x + 1;
    let x = f"{x}!";
    print(x);                                   // prints 2!
}
if true { let x = 2.5; print(x); }              // prints 2.5
for x in 7..8 { print(x); }                     // prints 7
fn own(x: str) -> str { let x = x + x; x }
print(own("ab"));                               // prints abab
print(x);                                       // prints 1
// --- constants
const BIG = 1 << 40 | 0xFF;
const RATIO: float = BIG as float / 2.0 - -1.0;
const GREETING = "hello" + ", " + NAME;
const NAME = "world";
const SAFE = BIG < 0 && 1 / 0 == 0 || !("a" >= "b");
const TRUNCATED = 2.9 as int + true as int + !0;
print(BIG);                                     // prints 1099511628031
print(RATIO);                                   // prints 549755814016.5
print(GREETING);                                // prints hello, world
print(SAFE);                                    // prints true
print(TRUNCATED);                               // prints 2
fn local() -> int { const TWICE = BIG * 2; TWICE }
print(local());                                 // prints 2199023256062
// --- externs
extern fn read_adc(channel: int) -> int;
print(read_adc(3) + read_adc(read_adc(1)));     // prints 10300
// --- recursion
// long
fn depth(n: int) -> int { if n == 0 { 0 } else { 1 + depth(n - 1) } }
fn is_even(n: int) -> bool { n == 0 || is_odd(n - 1) }
fn is_odd(n: int) -> bool { n != 0 && is_even(n - 1) }
print(depth(99_999));                           // prints 99999
print(is_even(1001));                           // prints false
// --- empty literals take their type from what receives them
struct Bag { items: [str], index: {int: [int]}, next: Bag? }
fn count(items: [int], index: {str: bool}, bag: Bag?) -> int {
    items.len() + index.len() + (bag != none) as int
}
fn nothing() -> [[float]] { [[], []] }
fn table() -> {str: int} { {} }
fn missing() -> Bag? { return none; }
let bag = Bag { items: [], index: {}, next: none };
bag.index[1] = [];
bag.items = [];
let rows: [[int]] = [[]; 2];
rows.push([]);
let chosen: [int] = if rows.len() > 1 { [] } else { [1] };
print(count([], {}, none));                     // prints 0
print(nothing().len() + table().len());         // prints 2
print(missing() == none);                       // prints true
print(bag.index.get(2, []).len() + rows.len()); // prints 3
print([[1], []].len() + chosen.len());          // prints 2
// --- comments and names
/* a comment /* inside */ a comment */
let 합계 = 1; let größe = 2; let _x1 = 3; // and one to the end of the line
fn διπλό(αριθμός: int) -> int { αριθμός * 2 }
print(διπλό(합계 + größe /* here too */ + _x1));  // prints 12
// --- functions and variables do not hide each other
let bytes = bytes(2);
let int = 5;
fn len(len: int) -> int { len }
print(len(bytes.len()) + int);                  // prints 7
// --- a script's own function hides a built-in one
fn assert(a: int, b: int) -> () { print(a == b); }
assert(1, 2);                                   // prints false
// --- `mut` parameters and loop variables are copies
fn drain(mut n: int) -> int { while n > 0 { n -= 2; } n }
let n = 5;
print(f"{drain(n)} {n}");                       // prints -1 5
for mut i in 0..2 { i += 10; print(i); }        // prints 10 // prints 11
let _ = drain(1);
let _ = "twice";
print("no semicolon at the end")                // prints no semicolon at the end
