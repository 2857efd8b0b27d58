mod common;
use common::{Color, Either, Pair, choose};
const TABLE: [Sized] = [Sized::MAX, 1, Sized::MIN, 7 << 2, 100 / 3];
const GAINS = [0.1f32, -2.5, f32::MAX, 1.0 / 3.0];
const WORDS = ["zero", r"o\ne", "", "zero"];
const LIMIT = 7;
const ENTRY = (LIMIT, "ab");
const ORIGIN = Shape::Dot(0);
struct Node { n: int, x: float, flag: bool, name: str, items: [int], next: Node? }
struct Point { x: int, y: float }
enum Shape { Empty, Dot(int), Line(float, Sized), Label { text: str, entry: (int, str) }, Tint(Color, int?) }
enum Tree { Nil, Leaf(int), Branch(Tree, str, Tree) }
impl Point { fn shift(self, by: int) -> Self { Point { x: self.x ^ by, ..self } } }
impl Tree {
    fn fold_leaves(&self, budget: int) -> int {
        match self {
            Tree::Leaf(value) => value,
            Tree::Branch(left, _, right) if budget > 0 => left.fold_leaves(budget - 1) ^ right.fold_leaves(budget - 1),
            _ => budget,
        }
    }
}
