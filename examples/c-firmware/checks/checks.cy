extern fn describe(a: i8, b: u16, c: int, d: f32, e: bool) -> str;
extern fn fill(samples: [i16]);

let mut call_count = 0;

fn relay(a: i8, b: u16, c: int, d: f32, e: bool) -> str {
    call_count += 1;
    describe(a, b, c, d, e)
}

fn acquire(samples: [i16]) {
    fill(samples);
    samples[0] *= 2;
}

fn divide(a: i32, b: i32) -> i32 {
    a / b
}

extern struct Sample { channel: u8, level: f32, time: u64, flags: u16 }
extern fn subscribe(handler: fn(Sample) -> u16);

let limit = 2.0f32;
subscribe(|sample| {
    if sample.level > limit && sample.time == 1 << 40 { sample.flags |= 0x100; }
    sample.flags + sample.channel as u16
});
