// Closures share the variables that they capture, and may outlive them.
fn make_counter() -> (fn() -> int, fn(int)) {
    let mut count = 0;
    (|| { count += 1; count }, |value: int| { count = value; })
}
let (next, reset) = make_counter();
let (other, _) = make_counter();
next();
reset(10);
print(f"{next()} {other()} {next()}"); // prints 11 1 12

// ---
// Each iteration has new variables.
fn collect() -> [fn() -> str] {
    let mut closures: [fn() -> str] = [];
    let mut shared = 0;
    for index in 0..3 {
        let mut own = (10 * index, "x");
        closures.push(|| { own.0 += 1; shared += 1; f"{index}:{own.0}{own.1}:{shared}" });
        own.1 = "y";
    }
    closures
}
let closures = collect();
print(f"{closures[2]()} {closures[0]()} {closures[2]()}"); // prints 2:21y:1 0:1y:2 2:22y:3

// ---
// A closure that is inlined sees the same variables as one that is not.
fn repeat(count: int, action: fn(int)) { for index in 0..count { action(index); } }
fn repeat_recursively(count: int, action: fn(int)) {
    if count > 0 { repeat_recursively(count - 1, action); action(count - 1); }
}
fn sum(mut total: int, scale: int) -> int {
    let add = |n: int| { if n == 1 { return; } total += n * scale; };
    repeat(4, add);
    total += 1000;
    repeat_recursively(4, add);
    repeat(2, |outer| repeat(3, |inner| add(outer + inner)));
    total
}
print(sum(5, 2)); // prints 1039

// ---
// The callee is evaluated before the arguments, and an operand before a later assignment.
fn check_order() -> int {
    let mut function = |n: int| n + 1;
    let mut x = 1;
    let change = || { x = 100; 0 };
    function({ function = |n: int| n + 2; 10 }) + function(0) + (x + change() + x)
}
print(check_order()); // prints 114

// ---
// Function values in fields, variants and globals.
enum Token { Number(int), Action(fn(int) -> int) }
struct Rule { action: fn(int) -> int }
fn negate(n: int) -> int { -n }
let triple = |n: int| 3 * n;
fn compose(first: fn(int) -> int, second: fn(int) -> int) -> fn(int) -> int { |n| second(first(n)) }
let rule = Rule { action: compose(negate, triple) };
let wrap = Token::Number;
for token in [wrap(4), Token::Action(rule.action)] {
    print(match token { Token::Number(n) => (rule.action)(n), Token::Action(action) => action(triple(1)) });
}
// prints -12
// prints -9

// ---
// Recursion through a variable.
fn compute_factorial(n: int) -> int {
    let mut factorial = |n: int| n;
    factorial = |n: int| if n == 0 { 1 } else { n * factorial(n - 1) };
    factorial(n)
}
print(compute_factorial(10)); // prints 3628800

// ---
// An inlined closure keeps its frame.
fn apply(action: fn(int) -> int, n: int) -> int {
    action(n) // caller 1: `apply`
}
fn divide(limit: int) -> int {
    let action = |n: int| limit / n; // traps: division by zero in `{closure}`
    apply(action, 0) // caller 2: `divide`
}
divide(1); // caller 3: the top level

// ---
// A closure escapes with another in its environment.
fn build_scaler(factor: int) -> fn(int) -> int {
    let multiply = |n: int| n * factor;
    let twice = |n: int| multiply(multiply(n));
    |n| twice(n) + 1
}
print([3, 4].map(build_scaler)[1](2)); // prints 33
