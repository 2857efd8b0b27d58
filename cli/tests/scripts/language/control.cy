fn sign(x: int) -> str { if x < 0 { "-" } else if x == 0 { "0" } else { "+" } }
print(sign(-3) + sign(0) + sign(8));            // prints -0+
print(1 + if sign(1) == "+" { 10 } else { 20 } * 2);    // prints 21
fn size(c: bool) -> int { if c { "one" } else { "three" }.len() }
print(size(false));                             // prints 5
print({ let a = 2; a * a });                    // prints 4
// --- while, loop, break and continue
let mut i = 0;
let mut seen = "";
while i < 10 {
    i += 1;
    if i % 2 == 0 { continue; }
    if i > 7 { break; }
    seen += f"{i}";
}
print(seen);                                    // prints 1357
while false { print("never"); }
loop { i += 1; if i == 12 { break } }
print(i);                                       // prints 12
print(loop { i *= 2; if i > 50 { break i + 1; } });     // prints 97
// --- ranges
fn list(a: int, b: int) -> str {
    let mut text = "[";
    for i in a..b { text += f"{i}"; }
    text += "|";
    for i in a..=b { text += f"{i}"; }
    text += "|";
    for i in (a..b).rev() { text += f"{i}"; }
    text += "|";
    for i in (a..=b).rev() { text += f"{i}"; }
    text + "]"
}
print(list(1, 4));                              // prints [123|1234|321|4321]
print(list(2, 2));                              // prints [|2||2]
print(list(3, 2));                              // prints [|||]
// --- ranges at the ends of `int`
const MAX = 9_223_372_036_854_775_807;
const MIN = -9_223_372_036_854_775_808;
let mut turns = 0;
for _ in MAX - 1..=MAX { turns += 1; }
for _ in MAX - 1..MAX { turns += 10; }
for _ in (MIN..=MIN + 1).rev() { turns += 100; }
for _ in (MIN..MIN + 1).rev() { turns += 1000; }
print(turns);                                   // prints 1212
// --- a range's ends are read once
let mut end = 3;
let mut turns = 0;
for i in 0..end { end = 100; turns += 1; if i == 1 { continue; } }
print(turns);                                   // prints 3
// --- an array's length is read at each step
let queue = [1];
for n in queue { if n < 4 { queue.push(n + 1); } }
print(queue.len());                             // prints 4
for n in queue { queue.pop(); print(n); }       // prints 1 // prints 2
fn empty(items: [int]) { for _ in 0..1 { items.clear(); } }
for n in queue { empty(queue); print(n); }      // prints 1
let mut items = [1, 2];
for n in items { items = []; print(n); }        // prints 1 // prints 2
for byte in "é".to_bytes() { print(byte); }     // prints 195 // prints 169
// --- labels
'rows: for row in 0..5 {
    'columns: for column in 0..5 {
        if column > row { continue 'rows; }
        if row == 2 { break 'rows; }
        loop { break; }
        print(f"{row}{column}");                // prints 00 // prints 10 // prints 11
    }
}
print('search: loop { loop { break 'search "found"; } });   // prints found
// --- return
fn find(items: [int], wanted: int) -> int {
    for i in 0..items.len() { if items[i] == wanted { return i; } }
    -1
}
fn greet(quiet: bool) { if quiet { return; } print("hello"); }
fn either(c: bool) -> int { if c { return 1; } else { return 2; } }
fn first_square_over(n: int) -> int { let mut i = 0; loop { i += 1; if i * i > n { return i * i; } } }
fn known(n: int) -> int { if n == 1 { return 10; } assert(false); }
print(f"{find([4, 5], 5)} {find([4, 5], 6)}");  // prints 1 -1
greet(true);
greet(false);                                   // prints hello
print(either(false) + first_square_over(10) + known(1));    // prints 28
