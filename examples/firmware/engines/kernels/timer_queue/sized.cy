// Fires `event_count` timers from a binary heap of deadlines; returns the time of the last.
const TIMER_COUNT: i32 = 15;
let deadlines = [0i32; 15];

fn replace_earliest(deadline: i32) {
    let mut parent = 0i32;
    let mut child = 1i32;
    while child < TIMER_COUNT {
        if deadlines[child + 1] < deadlines[child] { child += 1; }
        if deadline <= deadlines[child] { break; }
        deadlines[parent] = deadlines[child];
        parent = child;
        child = 2 * child + 1;
    }
    deadlines[parent] = deadline;
}

fn run(event_count: int) -> int {
    let mut now = 0i32;
    for event in 0..event_count as i32 {
        now = deadlines[0];
        replace_earliest(now + 10 + event * 37 % 90);
    }
    now as int
}
