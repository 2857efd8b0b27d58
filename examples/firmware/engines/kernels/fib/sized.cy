// The `n`th Fibonacci number, by recursion: the cost of a call within the script.
fn fib(n: i32) -> i32 {
    if n < 2 { n } else { fib(n - 1) + fib(n - 2) }
}

fn run(n: int) -> int { fib(n as i32) as int }
