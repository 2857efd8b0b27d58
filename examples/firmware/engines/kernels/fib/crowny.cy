// The `n`th Fibonacci number, by recursion: the cost of a call within the script.
fn run(n: int) -> int {
    if n < 2 { n } else { run(n - 1) + run(n - 2) }
}
