// The source of version-1.cyb, which uses every operation. That image is never built again.
struct Node { n: int, next: Node? }

let mut count = 0;
let mut names = ["b", "a"];

fn touch(depth: int) {
    if depth > 0 { touch(depth - 1); }
    count += 1;
    names = names.slice(0, 2);
}

fn last(node: Node) -> Node { if node.next == none { node } else { last(node.next) } }

fn ints(a: int, b: int) -> str {
    let mut sum = if a < b { a * 5 } else { 0 };
    sum += a * b;
    f"{a + b} {a - b} {a / b} {a % b} {sum} {a * a} {a + 1} {1 - a} {a * 3} {a / 3} {a % 3} \
      {a.wrapping_add(b)} {a.wrapping_sub(b)} {a.wrapping_mul(b)} {a.min(b)} {a.max(b)} {a.abs()} \
      {a & b} {a | b} {a ^ b} {a << b} {a >> b} {a.shr_logical(b):x} {a & 6} {!a} {a << 2} {a >> 2} \
      {a.shr_logical(60)} {a == b} {a != b} {a < b} {a <= b} {a.pow(b)} {b.count_ones():03} {1 << 40}"
}

fn branches(a: int, b: int, x: float, y: float) -> str {
    let mut taken = "";
    if a == b { taken += "a"; }
    if a != b { taken += "b"; }
    if a < b { taken += "c"; }
    if a <= b { taken += "d"; }
    if a == 1 { taken += "e"; }
    if a != 1 { taken += "f"; }
    if a < 1 { taken += "g"; }
    if a >= 1 { taken += "h"; }
    if a & 2 == 0 { taken += "i"; }
    if a & 2 != 0 { taken += "j"; }
    if x < y { taken += "k"; }
    if x <= y { taken += "l"; }
    if !(x < y) { taken += "m"; }
    if !(x <= y) { taken += "n"; }
    for i in 0..b { taken += f"{i}"; }
    for i in 0..=b { taken += f"{i}"; }
    taken
}

fn floats(x: float, y: float) -> str {
    let sorted = [x, y];
    sorted.sort();
    f"{x + y} {x - y} {x * x} {x / y} {x % y} {sorted[0] + x * y} {sorted[1] - y * y} {-x} {y.abs()} \
      {x.sqrt()} {x.min(y)} {x.max(y)} {x == y} {x < y} {x <= y} {x as int as float:.1} {x.floor()} \
      {x.ceil()} {x.round()}"
}

fn buffers(n: int) -> str {
    let b = bytes(28);
    b.write_u16_le(0, n); b.write_i16_be(2, -n); b.write_u32_le(4, n); b.write_u32_be(8, n);
    b.write_u64_le(12, n); b.write_u64_be(20, n);
    b.push(n >> 8);
    b[1] += 1;
    f"{b.read_u16_le(0)} {b.read_u16_be(2)} {b.read_u32_le(4)} {b.read_u32_be(8)} \
      {b.read_u64_le(12)} {b.read_u64_be(20)} {b.pop()} {b.is_utf8()}"
}

fn strings(s: str, part: str) -> str {
    let words = s.trim().split(part);
    words.sort();
    f"{s == part} {s < part} {s.starts_with(part)} {s.ends_with(part)} {s.find(part)} \
      {words.join("|")} {words[0].is_int()} {words[0].parse_int()} {words[1].is_float()} \
      {words[1].parse_float()} {words.pop().to_bytes().to_str()}"
}

fn maps(k: int, s: str) -> str {
    let a = {k: 1}; let b = {k: s}; let c = {s: 2}; let d = {s: s};
    f"{a.contains(k)} {c.contains(s)} {a[k]} {b[k]} {c[s]} {d[s]} {a.get(0, 3)} {b.get(0, "x")} \
      {c.get("", 4)} {d.get("", "y")} {a.keys()[0]} {d.values()[0]} {a.remove(k)} {b.remove(k)} \
      {c.remove(s)} {d.remove(s)}"
}

fn objects(n: int) -> str {
    let items = [n, 1, 2];
    items[1] = 9;
    items.swap(0, 2);
    items.sort();
    let nodes: [Node?] = [none; 2];
    nodes[0] = Node { n, next: none };
    nodes[1] = Node { n: 0, next: none };
    nodes[1].n = items[2];
    nodes[0].next = nodes[1];
    if nodes[n & 1] != none { items.clear(); }
    assert(items.len() == 0);
    f"{last(nodes[0]).n} {nodes[0] == nodes[1]}"
}

fn touched() -> int { touch(2); count + names.len() }

print("loaded");
