struct History { samples: [i32], next: int }

let history = History { samples: [180; 2], next: 0 };

pub fn smooth(sample: int) -> i32 {
    history.samples[history.next] = sample as i32;
    history.next = 1 - history.next;
    history.samples.sum() / 2
}
