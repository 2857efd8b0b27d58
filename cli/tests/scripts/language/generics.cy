struct Stack<T> { items: [T] }
impl<T> Stack<T> {
    fn new() -> Self { Self { items: [] } }
    fn push(&mut self, item: T) { self.items.push(item); }
    fn peek(&self) -> T? { self.items.last() }
    fn map<U>(self, transform: fn(T) -> U) -> Stack<U> { Stack { items: self.items.map(transform) } }
}
impl Stack<int> { fn describe(self) -> str { "integers" } }
impl Stack<str> { fn describe(self) -> str { "strings" } }

let small: Stack<u8> = Stack::new();
small.push(200);
print(small.peek().unwrap());                       // prints 200
print(small.map(|x| f"<{x}>").peek().unwrap());     // prints <200>
print(Stack::<int>::new().describe());              // prints integers
print(Stack { items: ["a"] }.describe());           // prints strings
// ---
enum Tree<T> { Leaf, Node(Tree<T>, T, Tree<T>) }
impl<T> Tree<T> {
    fn insert(self, item: T) -> Self {
        match self {
            Self::Leaf => Self::Node(Tree::Leaf, item, Tree::Leaf),
            Tree::Node(left, value, right) if item < value => Tree::Node(left.insert(item), value, right),
            Tree::Node(left, value, right) => Tree::Node(left, value, right.insert(item)),
        }
    }
    fn visit(self, action: fn(T)) {
        let Tree::Node(left, value, right) = self else { return; };
        left.visit(action);
        action(value);
        right.visit(action);
    }
}
let tree = Tree::Leaf::<str>.insert("b").insert("c").insert("a");
tree.visit(|word| print(word));                     // prints a // prints b // prints c
// ---
// Type arguments come from the arguments, the expected type, or the path.
type Pair<T> = (T, T);
fn get_largest<T>() -> T { T::MAX }
fn swap<T>((a, b): Pair<T>) -> Pair<T> { (b, a) }
fn choose<T>(first: bool, a: T, b: T) -> T { if first { a } else { b } }

let byte: u8 = get_largest();
print(f"{byte} {get_largest::<i16>()}");            // prints 255 32767
print(swap((1u8, 2u8)).0);                          // prints 2
print(choose(false, 1u8, 255).count_ones());        // prints 8
print(choose(false, None, Some(3)).unwrap());       // prints 3
print(choose(true, [], ["a"]).len());               // prints 0
let swap_text: fn(Pair<str>) -> Pair<str> = swap;
print(swap_text(("a", "b")).0);                     // prints b
let port: u16 = "8080".parse().unwrap();
print(port);                                        // prints 8080
// ---
// A body is checked only for the types that it is used with.
fn add<T>(a: T, b: T) -> T { a + b }
fn never_used<T>(value: T) { value.no_such_method(); }
print(f"{add(1, 2)} {add(0.5, 1.0)} {add("a", "b")}");  // prints 3 1.5 ab
