// Every part of the runtime, in a few KiB of heap: what it prints must be the same on every target.
struct Node { value: int, name: str, next: Node? }

fn fib(n: int) -> int { if n < 2 { n } else { fib(n - 1) + fib(n - 2) } }

fn integers(seed: int) {
    let big = seed * 1_000_000_007 * 998_244_353;
    print(f"{big / 7} {big % seed} {-big / (seed + 4)} {big >> 40} {big.wrapping_mul(big):x}");
    print(f"{seed.pow(20)} {big.count_ones()} {(-big).shr_logical(60)} {seed:08x} {fib(12)}");
}

fn strings(line: str) {
    let words = line.trim().split(" ");
    words.sort();
    print(words.join("|") + f" {line.find("größe")} {line.contains("b")} {words[0].parse_int() + 1}");
    print(f"{line.starts_with(" p")} {line.ends_with("x")} {line.slice(1, 5)} {line.is_int()}");
}

fn buffers() {
    let frame = bytes(11);
    frame.write_u16_be(1, 0x4869);
    frame.write_u64_le(3, 0x0102_0304_0506_0708);
    frame.push(255);
    print(f"{frame.read_u32_be(3):x} {frame.is_utf8()} {frame.pop()} {frame.slice(1, 3).to_str()}");
    print("né".to_bytes().len());
}

fn collections() {
    let numbers = [0; 24];
    for i in 0..numbers.len() { numbers[i] = i * 7919 % 31; }
    numbers.sort();
    let counts: {int: int} = {};
    let names: {str: str} = {};
    for n in numbers { counts[n % 5] = counts.get(n % 5, 0) + 1; }
    for key in counts.keys() { names[f"k{key}"] = f"{counts[key]}"; }
    print(f"{numbers[23]} {names.remove("k2")} {names.values().join(",")} {names.contains("k2")}");
}

// Far more than fits at once, and all of it in cycles.
fn garbage() {
    let mut total = 0;
    for round in 0..300 {
        let first = Node { value: round, name: f"node {round}", next: none };
        first.next = Node { value: 2 * round, name: first.name + "'", next: first };
        total += first.next.next.value + first.next.name.len();
    }
    print(total);
}

fn floats(text: str) {
    let x = text.parse_float();
    let all = [x.sqrt(), -x / 3.0, x % 0.7, (x * x).round(), x.floor(), x.ceil()];
    all.sort();
    print(f"{all[0]} {all[1]:.3} {all[2]} {all[5] as int} {text.is_float()}");
}

fn whole_numbers() {
    integers(7);
    strings(" pear 41 größe fig ");
    buffers();
    collections();
    garbage();
}
