print(f"{42} {1_000} {0xFF} {0b101} {0o17} {b'a'} {b'\n'}");    // prints 42 1000 255 5 15 97 10
print(0xFFFF_FFFF_FFFF_FFFF);                   // prints -1
print(0x8000_0000_0000_0000);                   // prints -9223372036854775808
print(-9223372036854775808 + 9223372036854775807);  // prints -1
print(0x1e-1);                                  // prints 29
// --- floats print as Rust's do, and never trap
print(f"{1.5} {2.0e-3} {1e3} {2.} {-0.0} {0.1 + 0.2}"); // prints 1.5 0.002 1000 2 -0 0.30000000000000004
print(1.0e21);                                  // prints 1000000000000000000000
let zero = [0.0][0];
let nan = zero / zero;
print(f"{1.0 / zero} {-1.0 / zero} {nan} {-nan} {5.5 % zero}");     // prints inf -inf NaN NaN NaN
print(f"{nan == nan} {nan != nan} {nan < 1.0} {nan >= 1.0} {zero == -zero}");   // prints false true false false true
if nan < 1.0 || nan > 1.0 || nan <= 1.0 || nan >= 1.0 || nan == nan { print("ordered"); }
if !(nan < 1.0) && nan != nan { print("unordered"); }               // prints unordered
let mixed = [nan, 1.0, -nan, -1.0 / zero];
mixed.sort();
print(f"{mixed[0]} {mixed[1]} {mixed[2]} {mixed[3]}");              // prints -inf 1 NaN NaN
// --- strings
print("a\nb");                                  // prints a // prints b
print("\"\\\'\x41\u{1F600}" + f"{"\t\r\0".len()}");     // prints "\'A😀3
print("one \
       line");                                  // prints one line
print("{braces}");                              // prints {braces}
// --- format strings
let n = 255; let x = 3.14159; let word = "né";
print(f"{n} {x:.3} {n:x} {n:08x} {n:X} {n:o} {5:b}");   // prints 255 3.142 ff 000000ff FF 377 101
print(f"{-1:x} {-42:06} {x:08.2} {2.5:.0}");    // prints ffffffffffffffff -00042 00003.14 2
print(f"[{n:5}] [{n:<5}] [{n:^6}] [{n:*>5}]");  // prints [  255] [255  ] [ 255  ] [**255]
print(f"[{word:4}] [{word:>4}] [{true:6}] [{"ab":·^4}]");   // prints [né  ] [  né] [true  ] [·ab·]
print(f"{n:#x} {n:#06x} [{n:#6x}] {2:#b}");     // prints 0xff 0x00ff [  0xff] 0b10
print(f"{n:+} {-n:+} {0:+05} {-1:+05} {n:+#x}");    // prints +255 -255 +0000 -0001 +0xff
print(f"[{x:+7.2}] {-0.0:+} {0.0 / 0.0:+}");    // prints [  +3.14] -0 NaN
print();                                        // prints
print(f"{{{n}}} }}{{");                         // prints {255} }{
print(f"{"a" + "}" + f"<{n + 1}>"} {if n > 0 { "yes" } else { "no" }}");    // prints a}<256> yes
fn inner() -> str { let mut text = ""; for i in 0..2 { text = f"{i}{text}"; } text }
print(f"a{inner()}b{inner():>3}{f""}");         // prints a10b 10
// --- arrays, bytes, maps and structs are shared
struct Counter { n: int }
fn change(a: [int], b: bytes, m: {int: str}, c: Counter) { a[0] = 1; b[0] = 2; m[3] = "x"; c.n = 4; }
let a = [0]; let b = bytes(1); let m: {int: str} = {}; let c = Counter { n: 0 };
change(a, b, m, c);
print(f"{a[0]} {b[0]} {m[3]} {c.n}");           // prints 1 2 x 4
// --- structs
struct Mixed { name: str, weight: float, tags: [str], on: bool, id: int, }
struct Empty {}
let id = 7;
let m = Mixed { id, on: true, tags: ["t"], weight: 0.5, name: "m", };
print(f"{m.name} {m.weight} {m.tags[0]} {m.on} {m.id}");    // prints m 0.5 t true 7
print(Empty {} == Empty {});                    // prints false
// --- optional structs
struct Node { value: int, next: Node? }
fn value(node: Node) -> int { node.value }
let mut list: Node? = none;
print(f"{list == none} {none != list}");        // prints true false
for i in 1..=3 { list = Node { value: i, next: list }; }
let last: Node = list.next.next;
print(f"{value(list)} {list.next.value} {last.value} {last == list.next.next}");    // prints 3 2 1 true
let some = [last, none];
let either = if list == none { none } else { last };
print(f"{some[1] == none} {either.value}");     // prints true 1
// --- unreachable objects are reclaimed, cycles included
// memory: 200000
// long
struct Ring { other: Ring?, load: [int] }
for _ in 0..2000 {
    let a = Ring { other: none, load: [0; 1000] };
    a.other = Ring { other: a, load: [] };
}
print("done");                                  // prints done
