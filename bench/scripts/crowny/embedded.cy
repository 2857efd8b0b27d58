// The script's side of the embedding benchmarks.
extern fn host_add(a: int, b: int) -> int;
extern fn tick();

struct Link { value: int, next: Link? }

let mut kept: Link? = None;

fn script_add(a: int, b: int) -> int { a + b }

fn call_host(n: int) -> int {
    let mut sum = 0;
    for i in 0..n { sum = host_add(sum, i); }
    sum
}

fn chain(links: int) -> Link? {
    let mut head: Link? = None;
    for value in 0..links { head = Some(Link { value, next: head }); }
    head
}

fn keep(links: int) { kept = chain(links); }

// Makes three times as much garbage as is kept, so that the collector runs.
fn litter(links: int) {
    for _ in 0..3 * links / 100 {
        chain(100);
        tick();
    }
}
