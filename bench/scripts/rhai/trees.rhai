fn build(depth) {
    if depth == 0 { [] } else { [build(depth - 1), build(depth - 1)] }
}

// Only `this` is passed by reference.
fn count() {
    if this.is_empty() { 1 } else { 1 + this[0].count() + this[1].count() }
}

let kept = build(N);
for depth in [4, 6, 8] {
    let nodes = 0;
    for round in 0..(1 << (N - depth + 2)) { nodes += build(depth).count(); }
    print(nodes);
}
print(kept.count());
