// Every representation of an element.
enum Level { Low, High }
fn exercise<T>(a: T, b: T, c: T) {
    let items = [a, b];
    items.insert(1, c);
    items.extend(items);
    let removed = items.remove(0);
    items.reverse();
    items.truncate(4);
    items.reserve(100);
    print(f"{removed:?} {items:?} {items.first():?} {items.get(4):?}");
    items.fill(c);
    assert_eq(items, [c; 4]);
}
exercise(-1i8, 2, 3); // prints -1 [2, 3, -1, 2] Some(2) None
exercise(1u16, 2, 60000); // prints 1 [2, 60000, 1, 2] Some(2) None
exercise(1.0f32, 2.5, 3.0); // prints 1.0 [2.5, 3.0, 1.0, 2.5] Some(2.5) None
exercise("a", "b", "c"); // prints "a" ["b", "c", "a", "b"] Some("b") None
exercise((1, 'a'), (2, 'b'), (3, 'c')); // prints (1, 'a') [(2, 'b'), (3, 'c'), (1, 'a'), (2, 'b')] Some((2, 'b')) None
exercise(Level::Low, Level::High, Level::Low); // prints Low [High, Low, Low, High] Some(High) None
// ---
let frame = b"ac".clone();
frame.insert(1, b'b');
frame.push_str("é");
frame.extend(b"\xFF!");
print(f"{frame.to_str_lossy()} {frame.remove(0)} {frame.last():?} {frame.get(9u8):?}"); // prints abcé�! 97 Some(33) None
frame.truncate(2);
frame.reverse();
print(frame.to_str()); // prints cb
frame.fill(256); // traps: value out of range (256) in the top level
// ---
const PRIMES = [2, 3, 5];
let copy = [1];
copy.extend(PRIMES);
print(f"{copy:?} {PRIMES.map(|n| n * n):?} {PRIMES.sum()}"); // prints [1, 2, 3, 5] [4, 9, 25] 10
PRIMES.truncate(0); // traps: write to a constant in the top level
// ---
let scores = [(2, "b"), (1, "z"), (2, "a")];
scores.sort_by_key(|score| score.0);
print(f"{scores:?} {scores.max():?}"); // prints [(1, "z"), (2, "b"), (2, "a")] Some((2, "b"))
scores.sort();
print(f"{scores:?}"); // prints [(1, "z"), (2, "a"), (2, "b")]
let readings = [2.0, float::NAN, -1.0];
readings.sort_by(|a, b| a.cmp(b));
print(f"{readings:?} {readings.min():?}"); // prints [-1.0, 2.0, NaN] Some(-1.0)
// ---
enum Level { Low, High }
let by_level = {Level::High: 'h', Level::Low: 'l'};
let by_byte: {i8: (int, str)} = {-1: (1, "a"), 5: (2, "b")};
let by_char = {'é': 1.5};
print(f"{by_level:?} {by_byte:?} {by_char:?}"); // prints {High: 'h', Low: 'l'} {-1: (1, "a"), 5: (2, "b")} {'é': 1.5}
print(f"{by_byte.get(-1):?} {by_byte.get(0):?} {by_byte.first_key():?} {by_level.keys():?}"); // prints Some((1, "a")) None Some(-1) [High, Low]
for (key, (count, name)) in by_byte { print(f"{key + 1} {count} {name}"); } // prints 0 1 a // prints 6 2 b
let copy = by_level.clone();
copy.remove(Level::High);
print(f"{copy:?} {by_level.len()}"); // prints {Low: 'l'} 2
// ---
// A cache that evicts its oldest key, and a loop that assigns to values.
let cache: {int: int} = {};
print(f"{cache.first_key():?}"); // prints None
for key in 0..200 {
    cache[key] = 1;
    if cache.len() > 40 { cache.remove(cache.first_key().unwrap()); }
}
cache.remove(170);
for (key, value) in cache { cache[key] = key + value; }
print(f"{cache.first_key():?} {cache.values().sum()}"); // prints Some(160) 7049
// ---
struct Node { name: str, children: [Node] }
let root = Node { name: "root", children: [] };
let leaf = Node { name: "leaf", children: [] };
root.children.extend([leaf, leaf, root]);
print(f"{root:?}"); // prints Node { name: "root", children: [Node { name: "leaf", children: [] }, Node { name: "leaf", children: [] }, ...] }
enum List { Nil, Cons(int, List) }
print(f"{List::Cons(1, List::Cons(2, List::Nil)):?} {|n: int| n > 0:?}"); // prints Cons(1, Cons(2, Nil)) fn(int) -> bool
// ---
for line in "a b\r\n\n\u{3000}é\tc ".lines() {
    let mut summary = "";
    for word in line.split_whitespace() {
        for character in word.to_uppercase().chars() { summary += f"<{character}>"; }
    }
    print(f"{line.trim_end().len()}{summary}");
}
// prints 3<A><B>
// prints 0
// prints 7<É><C>
let mut total = 0.0;
for step in 0..8 { total += (step as float).sin().powi(2) + (step as f32).cos().powf(2.0) as float; }
print(f"{total:.4} {total * 1000.0:.2e}"); // prints 8.0000 8.00e3
// ---
// `get` tells a missing key from a value that equals the default of its first lookup.
struct Point { x: int }
fn look_up<V>(value: V) { let entries = {1u8: value}; print(f"{[entries.get(1), entries.get(2)]:?}"); }
look_up(-127); // prints [Some(-127), None]
look_up(-127i8); // prints [Some(-127), None]
look_up(0.5); // prints [Some(0.5), None]
look_up(""); // prints [Some(""), None]
look_up(()); // prints [Some(()), None]
look_up((1, "a")); // prints [Some((1, "a")), None]
look_up::<Point?>(None); // prints [Some(None), None]
