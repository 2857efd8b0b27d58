let m: {str: int} = {};
for key in ["z", "a", "m", "b"] { m[key] = m.len(); }
m["z"] = 9;
print(f"{m.keys().join("")} {m["z"]} {m.len()} {m.is_empty()}");    // prints zamb 9 4 false
print(f"{m.contains("a")} {m.contains("q")} {m.get("m", -1)} {m.get("q", -1)}");    // prints true false 2 -1
print(f"{m.remove("a")} {m.keys().join("")}");  // prints 1 zmb
m["a"] = 5;
for value in m.values() { print(value); }       // prints 9 // prints 2 // prints 3 // prints 5
print(m["" + "m".trim()]);                      // prints 2
m.clear();
print(f"{m.len()} {m.contains("z")}");          // prints 0 false
// --- every kind of key and value
let names = {-1: "minus", 1: "plus"};
print(f"{names[-1]} {names.get(0, "zero")} {names.remove(1)} {names.keys()[0]}");   // prints minus zero plus -1
let lists = {"a": [1], "b": []};
lists["b"].push(2);
print(f"{lists.get("b", [])[0]} {lists.remove("a")[0]} {lists.values().len()}");    // prints 2 1 1
let halves = {1: 0.5};
print(f"{halves[1]} {halves.get(2, 1.0)} {halves.contains(1)} {halves.remove(1)}"); // prints 0.5 1 true 0.5
let flags: {int: bool} = {};
flags[3] = true;
flags[4] = false;
for flag in flags.values() { print(flag); }     // prints true // prints false
// --- the default may be the variable that is assigned, and so may the key
fn follow(links: {int: int}) -> int {
    let mut at = 1;
    for _ in 0..2 { at = links.get(at, 0); }
    at = links.get(9, at);
    at
}
print(follow({1: 2, 2: 3}));                    // prints 3
// --- `none` as the default for a struct
struct User { id: int }
let users = {"ada": User { id: 7 }};
print(f"{users.get("ada", none).id} {users.get("bob", none) == none}");     // prints 7 true
// --- a literal's keys are any expressions
fn numbered(i: int) -> {str: int} { {f"n{i}": i, "n" + "0": 0,} }
print(numbered(1).keys().join(" "));            // prints n1 n0
print({[4][0]: 1, (-2): 3}[-2]);                // prints 3
// ---
// A lookup as the result of a function that is not inlined.
fn find_level(levels: {int: int}, key: int) -> int? { levels.get(key) }
let finders = [find_level];
print(f"{finders[0]({0: 127}, 0):?} {finders[0]({0: 127}, 1):?}");   // prints Some(127) None

// ---
// Iteration skips removed entries, whatever the types of the keys and the values.
let numbers: {int: float} = {};
let names: {str: str} = {};
for index in 0..12 {
    numbers[index] = index as float / 2.0;
    names[f"k{index}"] = f"v{index}";
}
for index in [0, 4, 5, 6, 11] {
    numbers.remove(index);
    names.remove(f"k{index}");
}
let mut text = "";
for (key, value) in numbers { text += f"{key}={value + 1.0} "; }
for (key, value) in names { text += key + value; }
print(text); // prints 1=1.5 2=2 3=2.5 7=4.5 8=5 9=5.5 10=6 k1v1k2v2k3v3k7v7k8v8k9v9k10v10
for (key, _) in numbers { // traps: map changed during iteration in the top level
    if key == 8 { numbers.remove(1); }
}
