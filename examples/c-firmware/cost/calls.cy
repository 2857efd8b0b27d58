// Functions that do almost nothing, so that a call's cost is that of the boundary.

extern fn negate(value: i32) -> i32;

fn do_nothing() {}
fn add(a: i32, b: i32) -> i32 { a + b }
fn scale(value: f32) -> f32 { value * 0.5 }
fn is_odd(value: u16) -> bool { value & 1 == 1 }
fn read_first(packet: bytes) -> int { packet[0] }
fn call_host(value: i32) -> i32 { negate(value) }
