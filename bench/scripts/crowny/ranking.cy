// A leaderboard in an AVL tree: n insertions of scores, each followed by a query of a rank.
struct Node { score: int, height: int, size: int, left: Node?, right: Node? }

fn get_height(node: Node?) -> int { if node.is_some() { node.height } else { 0 } }
fn get_size(node: Node?) -> int { if node.is_some() { node.size } else { 0 } }

fn update_node(node: Node) -> Node {
    node.height = 1 + get_height(node.left).max(get_height(node.right));
    node.size = 1 + get_size(node.left) + get_size(node.right);
    node
}

fn rotate_left(node: Node) -> Node {
    let top = node.right.unwrap();
    node.right = top.left;
    top.left = update_node(node);
    update_node(top)
}

fn rotate_right(node: Node) -> Node {
    let top = node.left.unwrap();
    node.left = top.right;
    top.right = update_node(node);
    update_node(top)
}

fn insert_score(tree: Node?, score: int) -> Node {
    let Some(node) = tree else { return Node { score, height: 1, size: 1, left: None, right: None } };
    if score < node.score {
        node.left = insert_score(node.left, score);
    } else if score > node.score {
        node.right = insert_score(node.right, score);
    }
    let balance = get_height(node.left) - get_height(node.right);
    if balance > 1 {
        if score > node.left.score { node.left = rotate_left(node.left); }
        rotate_right(node)
    } else if balance < -1 {
        if score < node.right.score { node.right = rotate_right(node.right); }
        rotate_left(node)
    } else {
        update_node(node)
    }
}

fn count_lower_scores(mut tree: Node?, score: int) -> int {
    let mut count = 0;
    while let Some(node) = tree {
        if node.score < score {
            count += 1 + get_size(node.left);
            tree = node.right;
        } else {
            tree = node.left;
        }
    }
    count
}

let mut root: Node? = None;
let (mut seed, mut rank_sum) = (42, 0);
for index in 0..args()[0].parse_int() {
    if index % 10_000 == 0 { root = None; }
    seed = seed * 16_807 % 2_147_483_647;
    root = insert_score(root, seed % 100_003);
    rank_sum += count_lower_scores(root, seed % 99_991);
}
print(f"{get_size(root)} scores, height {get_height(root)}, rank sum {rank_sum}");
