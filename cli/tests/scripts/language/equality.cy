// Arrays, `bytes` and maps compare by content.
print("ab".to_bytes() == b"ab"); // prints true
print([1, 2] == [1, 2, 3] || [1, 2] != [1, 2]); // prints false
print([[1.5], [0.0]] == [[1.5], [-0.0]]); // prints true
let nans = [0.0 / 0.0];
print(nans == nans); // prints false
print({"a": [1], "b": [2]} == {"b": [2], "a": [1]}); // prints true
print({1: "x", 2: "y"} == {1: "x", 3: "y"}); // prints false
print({-1i8: (1, 2)} == {-1i8: (1, 2)}); // prints true
print([(1, "a"), (2, "b")].contains((2, "b"))); // prints true
print([[1], [2]].contains([3])); // prints false

// ---
// Structs compare by identity, also inside other values.
struct Point { x: int }
let point = Point { x: 1 };
print([point] == [point]); // prints true
print((1, point) == (1, Point { x: 1 })); // prints false

// ---
enum Json { Null, Number(float), Text(str), List([Json]), Object({str: Json}) }
fn build(last: float) -> Json { Json::Object({"k": Json::List([Json::Null, Json::Text("t"), Json::Number(last)])}) }
print(f"{build(1.0) == build(1.0)} {build(1.0) == build(2.0)} {build(1.0) != Json::Null}"); // prints true false true

enum List { Nil, End, Cons(int, List) }
let lists = [List::Nil, List::End, List::Cons(1, List::Nil), List::Cons(1, List::End), List::Cons(2, List::Nil)];
let mut count = 0;
for a in lists { for b in lists { count += if a == b { 1 } else { 0 }; } }
print(f"{count} {lists[2] == List::Cons(1, List::Nil)} {List::End == lists[1]}"); // prints 5 true true

let texts: [str?] = [Some("a"), None];
print(f"{texts[0] == Some("a")} {texts[0] == texts[1]} {texts[1] == texts[1]} {texts[1] == None}"); // prints true false true true
let outcome: Result<u8, str> = Ok(3);
print(f"{outcome == Ok(3)} {outcome == Ok(4)} {outcome == Err("3")}"); // prints true false false

// ---
// Functions compare by identity.
fn double(n: int) -> int { 2 * n }
fn make_adder(amount: int) -> fn(int) -> int { |n| n + amount }
let adder = make_adder(1);
print(f"{adder == adder} {adder == make_adder(1)} {double == double} {adder == double}"); // prints true false true false

// ---
enum Nested { List([Nested]) }
let items: [Nested] = [];
items.push(Nested::List(items));
print(items == items); // traps: call depth exceeded in the top level
