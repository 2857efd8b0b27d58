extern fn relay_text(text: str, count: u8) -> str;
extern fn relay_arrays(source: [i16], target: [i16]) -> f32;
extern struct Sample { channel: u8, level: i16 }
extern fn relay_struct(source: Sample, target: Sample) -> Sample;
extern fn subscribe(topic: u8, handler: fn(Sample, u8) -> int);

let mut tick_count = 0;
let mut label = "oven";
let mut kept: [i16] = [1, 2];

fn tick() -> int { tick_count += 1; tick_count }
fn add(a: i8, b: u16) -> int { a as int + b as int }
fn describe(text: str, count: u8) -> str { label = relay_text(text + label.slice(0, 0), count); label }
fn filter(samples: [i16], is_stored: bool) -> f32 {
    let level = relay_arrays(kept, samples);
    if is_stored { kept = samples; }
    level
}
fn listen(sample: Sample, topic: u8) -> int {
    let history = [sample.level];
    subscribe(topic, |next, count| { history.push(relay_struct(sample, next).level); history.len() + count as int });
    subscribe(topic, |next, _| relay_struct(next, next).channel as int);
    history.len()
}
fn count_down(n: u8) -> [i16] { if n == 0 { kept } else { count_down(n - 1).clone() } }

for topic in 0..3u8 {
    let totals = [topic as int];
    subscribe(topic, |sample, count| {
        totals[0] += sample.level as int;
        totals[0] + bytes(count as int).len()
    });
}
