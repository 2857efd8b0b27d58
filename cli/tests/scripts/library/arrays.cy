fn show(items: [int]) -> str { let mut text = ""; for item in items { text += f"{item};"; } text }
let a = [3, -1, 2,];
a.push(10);
a.swap(0, 1);
print(f"{show(a)} {a.len()} {a.is_empty()}");   // prints -1;3;2;10; 4 false
let middle = a.slice(1, 3);
middle[0] = 99;
a.sort();
print(f"{show(a)} {show(middle)} {a.pop()}");   // prints -1;2;3;10; 99;2; 10
a.clear();
print(f"{a.len()} {show([-7; 2])}");            // prints 0 -7;-7;
// --- of strings
let words = ["pear", "Fig", "apple", ""];
words.sort();
words.swap(0, 3);
print(words.join(", ") + "|");                  // prints pear, Fig, apple, |
print(f"{words.slice(1, 3).pop()} {["x"; 3].join("")} [{words.slice(0, 0).join("-")}]");    // prints apple xxx []
// --- of floats and of bools
let x = [2.5, -1.0, 0.0];
x.sort();
print(f"{x[0]} {x.pop()} {[0.5; 4][3]}");       // prints -1 2.5 0.5
let flags = [false; 2];
flags.push(true);
flags.swap(0, 2);
flags[1] = !flags[1];
for flag in flags.slice(0, 2) { print(flag); }  // prints true // prints true
print(flags.pop());                             // prints false
// --- searching
let ports = [80, 443, 8080];
let mut wanted = 8080;
print(f"{ports.contains(80)} {ports.contains(wanted)} {ports.contains(0)}");    // prints true true false
print(f"{["a", "b" + "c"].contains("bc")} {["a"].contains("")} {[true].contains(false)}");  // prints true false false
print(f"{[0.0].contains(-0.0)} {[0.0 / 0.0].contains(0.0 / 0.0)}");             // prints true false
print(f"{"ab".to_bytes().contains(b'b')} {bytes(1).contains(256)} {bytes(0).contains(0)}"); // prints true false false
let mut flag = true;
flag = [false, true].contains(flag);
while ports.contains(443) { ports.pop(); }
print(f"{flag} {ports.len()}");                                                 // prints true 1
