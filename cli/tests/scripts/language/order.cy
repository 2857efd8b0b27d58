// Operands are evaluated from left to right.
let mut log = "";
fn note(n: int) -> int { log += f"{n}"; n }
fn three(a: int, b: int, c: int) -> int { a + b + c }
struct Pair { a: int, b: int }
note(1) + note(2) * note(3);
three(note(4), note(5), note(6));
Pair { b: note(7), a: note(8) };
[note(9), note(0)][note(1)];
note(2) > note(3);
f"{note(4)}{note(5)}";
note(6).max(note(7));
print(log);                                     // prints 12345678901234567
// --- an assignment's value comes before its place
let mut log = "";
let rows = [[0, 0]];
struct Cell { n: int }
let cell = Cell { n: 1 };
fn note(n: int) -> int { log += f"{n}"; n }
fn the_cell() -> Cell { log += "c"; cell }
rows[note(0)][note(1)] = note(5);
rows[note(0)][note(1)] += note(2);
the_cell().n *= note(3);
print(f"{log} {rows[0][1]} {cell.n}");          // prints 5012013c 7 3
// --- a variable is read where it stands
let mut n = 1;
fn bump() -> int { n *= 10; 1 }
print(n + bump() + n);                          // prints 12
n += bump();
print(n);                                       // prints 101
fn local() -> int { let mut x = 1; x + { x = 5; x } + x }
print(local());                                 // prints 11
let mut s = "a";
fn change() -> str { s = "b"; "c" }
s = s + change();
print(s);                                       // prints ac
s += change();
print(s);                                       // prints bc
// --- `&&` and `||` stop early, and `&` and `|` do not
let mut calls = 0;
fn yes() -> bool { calls += 1; true }
print(false && yes() || true || yes());         // prints true
print(calls);                                   // prints 0
print(false & yes() | yes());                   // prints true
print(calls);                                   // prints 2
// --- `[e; n]` evaluates `e` n times
let mut next = 0;
fn fresh() -> int { next += 1; next }
let numbers = [fresh(); 3];
print(f"{numbers[0]} {numbers[2]} {[fresh(); 0].len()} {next}");    // prints 1 3 0 3
let grid = [[0; 2]; 2];
grid[0][0] = 7;
print(grid[1][0]);                              // prints 0
let row = [1];
let shared = [row; 2];
print(shared[0] == shared[1]);                  // prints true
