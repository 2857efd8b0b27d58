// Binary trees: many short-lived ones of several depths, beside one of depth n that stays.
struct Node { left: Node?, right: Node? }

impl Node {
    fn build(depth: int) -> Self {
        if depth == 0 {
            Node { left: None, right: None }
        } else {
            Node { left: Some(Node::build(depth - 1)), right: Some(Node::build(depth - 1)) }
        }
    }

    fn count(&self) -> int {
        match self.left {
            Some(left) => 1 + left.count() + self.right.unwrap().count(),
            None => 1,
        }
    }
}

let n = args()[0].parse_int();
let kept = Node::build(n);
for depth in [4, 6, 8] {
    let mut nodes = 0;
    for _ in 0..(1 << (n - depth + 2)) { nodes += Node::build(depth).count(); }
    print(nodes);
}
print(kept.count());
