// The cost of a call from the host.
fn run(value: int) -> int { value }
