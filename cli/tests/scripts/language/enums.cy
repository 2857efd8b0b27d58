enum Shape { Empty, Circle(float), Label { text: str, size: u8 }, Pair(int, str) }
fn describe(shape: Shape) -> str {
    match shape {
        Shape::Empty => "empty",
        Shape::Circle(radius) => f"circle {radius}",
        Shape::Label { text, size } => f"{text} {size}",
        Shape::Pair(number, text) => f"{number} {text}",
    }
}
struct Holder { before: int, shape: Shape, after: str }
let shapes = [Shape::Empty, Shape::Circle(1.5), Shape::Label { size: 200, text: "big" }, Shape::Pair(-1, "x")];
let holder = Holder { before: 1, shape: Shape::Empty, after: "a" };
let mut current = Shape::Empty;
fn describe_current() -> str { describe(current) }
for shape in shapes {
    holder.shape = shape;
    current = holder.shape;
    print(f"{holder.before} {describe_current()} {holder.after}");
}
// prints 1 empty a
// prints 1 circle 1.5 a
// prints 1 big 200 a
// prints 1 -1 x a

// ---
// Discriminants, packed arrays and keys of a unit-only enum.
enum Level { Low = -1, Middle, High }
enum Code { Ready = 200, Missing = 404, Other }
for level in [Level::High, Level::Low, Level::Middle] { print(level as int); }
// prints 1
// prints -1
// prints 0
for code in [Code::Other, Code::Ready] { print(code as int); }
// prints 405
// prints 200
let counts = {Code::Missing: 1};
counts[Code::Other] = 5;
counts[Code::Missing] += 1;
print(f"{counts[Code::Missing]} {counts.contains(Code::Ready)} {counts.remove(Code::Other)}"); // prints 2 false 5

// ---
// Recursive enums, with and without a variant that has no fields.
enum Tree { Node(Tree, int, Tree), Leaf }
fn insert(tree: Tree, value: int) -> Tree {
    match tree {
        Tree::Leaf => Tree::Node(Tree::Leaf, value, Tree::Leaf),
        Tree::Node(left, key, right) if value < key => Tree::Node(insert(left, value), key, right),
        Tree::Node(left, key, right) => Tree::Node(left, key, insert(right, value)),
    }
}
fn list(tree: Tree) -> str {
    if let Tree::Node(left, key, right) = tree { f"{list(left)}{key} {list(right)}" } else { "" }
}
let mut tree = Tree::Leaf;
for value in [3, 1, 4, 1, 5] { tree = insert(tree, value); }
print(list(tree) + "end"); // prints 1 1 3 4 5 end

enum Term { Number(int), Sum((Term, Term)), Negation(Option<Term>) }
fn evaluate(term: Term) -> int {
    match term {
        Term::Sum((Term::Number(0), right)) => 100 + evaluate(right),
        Term::Sum((left, right)) => evaluate(left) + evaluate(right),
        Term::Negation(Some(inner)) => -evaluate(inner),
        Term::Negation(None) => 0,
        Term::Number(number) => number,
    }
}
print(evaluate(Term::Sum((Term::Negation(Some(Term::Number(2))), Term::Sum((Term::Number(0), Term::Negation(None))))))); // prints 98

// ---
// Options of references, and options of those.
struct Point { x: int }
fn describe(value: Option<Option<Point>>) -> int {
    match value { None => -2, Some(None) => -1, Some(Some(point)) => point.x }
}
let values: [Option<Option<Point>>] = [None, Some(None), Some(Some(Point { x: 3 }))];
for value in values { print(describe(value)); }
// prints -2
// prints -1
// prints 3
let names: [str?] = [Some(""), None];
for name in names { print(if let Some(text) = name { text.len() } else { -1 }); }
// prints 0
// prints -1

// ---
// `?`, `let ... else` and `while let`.
fn halve(n: int) -> Result<int, str> { if n % 2 == 0 { Ok(n / 2) } else { Err(f"{n} is odd") } }
fn quarter(n: int) -> Result<(int, int), str> { let half = halve(n)?; Ok((half, halve(half)?)) }
for n in [8, 6, 5] {
    print(match quarter(n) { Ok((half, rest)) => f"{half} {rest}", Err(message) => message });
}
// prints 4 2
// prints 3 is odd
// prints 5 is odd
fn count_halvings(start: int) -> int {
    let Ok(mut n) = halve(start) else { return 0; };
    let mut count = 1;
    while let Ok(half) = halve(n) { n = half; count += 1; }
    count
}
print(f"{count_halvings(7)} {count_halvings(48)}"); // prints 0 4
