// Each result is taken twice: folded by the compiler, and computed by the VM from array elements.
let n = [0, 1, 2, 3, 4, 5, 6, 7];
print(f"{1 + 2 * 3 - 4} {n[1] + n[2] * n[3] - n[4]}");              // prints 3 3
print(f"{7 - 2 - 1} {n[7] - n[2] - n[1]}");                         // prints 4 4
print(f"{1 << 2 + 1} {n[1] << n[2] + n[1]}");                       // prints 8 8
print(f"{6 & 3 << 1} {n[6] & n[3] << n[1]}");                       // prints 6 6
print(f"{1 | 6 ^ 3 & 2} {n[1] | n[6] ^ n[3] & n[2]}");              // prints 5 5
print(f"{5 & 1 == 1} {n[5] & n[1] == n[1]}");                       // prints true true
print(f"{true || false && false} {n[1] > 0 || n[0] > 0 && n[0] > 0}");  // prints true true
print(f"{-2.pow(2)} {-n[2].pow(n[2])} {!5} {!n[5]} {- -n[1]}");     // prints -4 -4 -6 -6 1
print(f"{-7 as float / 2.0} {n[3] * 2.9 as int}");                  // prints -3.5 6
print(f"{-7 / 2} {-n[7] / 2} {-n[7] / n[2]} {n[7] / -2}");          // prints -3 -3 -3 -3
print(f"{-7 % 2} {-n[7] % 2} {-n[7] % n[2]} {n[7] % -2}");          // prints -1 -1 -1 1
print(f"{-7 >> 1} {-n[7] >> 1} {-n[7] >> n[1]}");                   // prints -4 -4 -4
print(f"{7 << 62} {n[7] << 62}");       // prints -4611686018427387904 -4611686018427387904
print(f"{100_000 - n[1]} {n[1] - 32_768} {n[2] * 70_000} {n[7] & -2}"); // prints 99999 -32767 140000 6
// --- comparisons, as values and as conditions
fn values(a: int, b: int) -> str {
    f"{(a == b) as int}{(a != b) as int}{(a < b) as int}{(a <= b) as int}{(a > b) as int}{(a >= b) as int}"
}
fn bit(c: bool) -> int { if c { 1 } else { 0 } }
for a in 1..=3 {
    let against_constant = f"{bit(a == 2)}{bit(a != 2)}{bit(a < 2)}{bit(a <= 2)}{bit(a > 2)}{bit(a >= 2)}";
    let constant_first = f"{bit(2 == a)}{bit(2 != a)}{bit(2 > a)}{bit(2 >= a)}{bit(2 < a)}{bit(2 <= a)}";
    assert(against_constant == constant_first && against_constant == values(a, [2][0]));
    print(against_constant);                    // prints 011100 // prints 100101 // prints 010011
}
print(f"{false < true} {true == !false} {true ^ true}");    // prints true true false
print(f"{bit([32_767][0] <= 32_767)}{bit(32_767 < [32_768][0])}");  // prints 11
// --- compound assignment
let mut x = 100;
x += 5; x -= 1; x *= 3; x /= 7; x %= 30;
print(x);                                       // prints 14
x <<= 4; x >>= 1; x |= 3; x &= 0x7E; x ^= 0xF;
print(x);                                       // prints 125
let mut y = 1.5;
y *= 4.0; y -= 0.5; y /= 2.0; y += 5.0; y %= 2.0;
print(y);                                       // prints 1.75
let mut ok = true;
ok &= false; ok |= true; ok ^= true;
print(ok);                                      // prints false
let counts = {"a": 1};
counts["a"] += 2;
let words = ["x"];
words[0] += "y";
print(f"{counts["a"]} {words[0]}");             // prints 3 xy
// --- strings join, and compare by content
let ab = "a" + "b";
print(ab == "ab" && ab != "a" && ab + "" == f"{ab}");       // prints true
print(f"{"a" < ab} {ab < "b"} {"Z" < "a"} {ab >= ab} {"é" > "z"}"); // prints true true true true true
print(f"{ab[0]} {"é"[1]}");                     // prints 97 169
let mut grown = ab + "c";
let before = grown;
grown += "d";
print(f"{before} {grown} {before + "e"}");      // prints abc abcd abce
// --- structs compare by identity, and containers by content
struct P { x: int }
let a = [1]; let p = P { x: 1 }; let m: {int: int} = {}; let b = bytes(1);
let same = a;
print(f"{a == same} {a == [1]} {p == p} {p != P { x: 1 }}");        // prints true true true true
print(f"{m == m} {m == {}} {b == b} {b == bytes(1)}");              // prints true true true true
// --- casts
let x = [1.0e30, -1.0e30, 0.0 / 0.0, -2.9];
print(f"{x[0] as int} {x[1] as int}");  // prints 9223372036854775807 -9223372036854775808
print(f"{x[2] as int} {x[3] as int} {1.0e30 as int == x[0] as int}");   // prints 0 -2 true
print(f"{true as int} {false as int} {3 as float} {3 as int}");     // prints 1 0 3 3
