// Integer loops: the longest Collatz chain that starts at or below n.
fn longest_chain(n: int) -> int {
    let mut longest = 0;
    for start in 1..=n {
        let mut x = start;
        let mut steps = 0;
        while x != 1 {
            if x % 2 == 0 { x = x / 2; } else { x = 3 * x + 1; }
            steps += 1;
        }
        if steps > longest { longest = steps; }
    }
    longest
}

print(longest_chain(args()[0].parse_int()));
