// Calls `probe` between operations, each of which allocates or changes a map.
extern fn probe();

struct Reading { value: int, previous: Reading? }
let latest: {int: Reading} = {};
let mut queue: Reading? = none;

fn step(tick: int) {
    probe();
    let reading = Reading { value: tick, previous: none };
    probe();
    latest[tick] = reading;
    probe();
    if tick >= 200 { latest.remove(tick - 200); }
    probe();
    queue = Reading { value: tick, previous: if tick % 300 == 0 { none } else { queue } };
    probe();
}

// Runs the steps above `depth` frames, each of which holds a reference.
fn run(depth: int, reading: Reading?) -> int {
    if depth == 0 {
        for tick in 0..4000 { step(tick); }
        return 0;
    }
    run(depth - 1, reading) + if reading == none { 0 } else { 1 }
}

fn start(depth: int) { run(depth, Reading { value: 0, previous: none }); }

// Grows two arrays, and writes the elements that they have.
fn append(count: int) {
    let samples: [i32] = [];
    let readings: [Reading?] = [];
    for tick in 0..count {
        probe();
        samples.push(tick as i32);
        probe();
        samples[tick / 2] += 1;
        probe();
        let reading = Reading { value: tick, previous: none };
        probe();
        readings.push(if tick % 32 == 0 { reading } else { none });
    }
    probe();
}

// Grows the stack by frames that each hold an object of their own.
fn descend(depth: int) -> int {
    probe();
    queue = Reading { value: depth, previous: none };
    let own = queue;
    probe();
    let sum = if depth == 0 { 0 } else { descend(depth - 1) };
    probe();
    queue = Reading { value: sum, previous: none };
    sum + own.value
}

fn recurse(depth: int) {
    for _ in 0..3 { descend(depth); }
}

fn litter(count: int) {
    for tick in 0..count {
        probe();
        queue = Reading { value: tick, previous: none };
    }
}
