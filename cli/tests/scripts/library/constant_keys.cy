// One literal serves maps whose keys are other objects, and are in other orders.
fn bump(counts: {str: int}) -> int { counts["ab"] += 1; counts["ab"] * 10 + counts.get("c", 0) }
let prefix = "abc".slice(0, 1);
let first = {prefix + "b": 1, "c": 2};
let second = {"c": 3, "d": 4, prefix + "b": 5};
for _ in 0..2 { print(f"{bump(first)} {bump(second)}"); }
// prints 22 63
// prints 32 73

// The entry that it last matched is removed, reused, and moved.
first.remove("ab");
print(first.contains("ab")); // prints false
for index in 0..20 { first[f"k{index}"] = index; }
print(first.get("ab", -1)); // prints -1
first["ab"] = 7;
print(bump(first)); // prints 82
first.clear();
print(first.contains("ab")); // prints false

let names = {"ab": "x"};
print(names["ab"] + names["ab"]); // prints xx
// The literal is still an ordinary string.
print("ab" + prefix + "ab"); // prints abaab
