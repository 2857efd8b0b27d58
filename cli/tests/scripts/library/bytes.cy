let b = bytes(2);
print(f"{b.len()} {b[0]} {b[1]} {bytes(0).is_empty()}");    // prints 2 0 0 true
b[0] = 255;
b.push(65);
b.push(66);
let tail = b.slice(2, 4);
tail[0] += 32;
print(f"{tail.to_str()} {b[2]} {b.pop()} {b.len()}");       // prints aB 65 66 3
print(f"{b.is_utf8()} {tail.is_utf8()}");                   // prints false true
b.swap(0, 2);
print(b[0]);                                                // prints 65
b.clear();
print(b.len());                                             // prints 0
// --- reading numbers
let b = bytes(0);
for byte in [0x00, 0x81, 0x02, 0x03, 0x84, 0x05, 0x06, 0x07, 0x08] { b.push(byte); }
print(f"{b.read_u8(1)} {b.read_i8(1)}");                    // prints 129 -127
print(f"{b.read_u16_le(1):x} {b.read_u16_be(1):x}");        // prints 281 8102
print(f"{b.read_i16_le(1)} {b.read_i16_be(1)}");            // prints 641 -32510
print(f"{b.read_u32_le(1):x} {b.read_u32_be(1):x}");        // prints 84030281 81020384
print(f"{b.read_i32_le(1)} {b.read_i32_be(2)}");            // prints -2080177535 33784837
print(f"{b.read_u64_le(1):x} {b.read_i64_be(1):x}");        // prints 807060584030281 8102038405060708
// --- writing numbers
fn hex(b: bytes) -> str { let mut text = ""; for byte in b { text += f"{byte:02x}"; } text }
let b = bytes(8);
b.write_u16_le(0, 0xFF01); b.write_u16_be(2, 0xFF01); b.write_i16_be(4, -2); b.write_u8(6, 9); b.write_i8(7, -128);
print(hex(b));                                              // prints 01ffff01fffe0980
b.write_u32_be(0, 0xDEADBEEF); b.write_i32_le(4, -2);
print(hex(b));                                              // prints deadbeeffeffffff
b.write_u64_le(0, 0xF102030405060708);
print(hex(b));                                              // prints 08070605040302f1
b.write_f64_be(0, 1.5);
print(f"{hex(b)} {b.read_f64_be(0)}");                      // prints 3ff8000000000000 1.5
// --- every NaN is one value
let b = bytes(8);
let mut x = 0.0;
for payload in 1..2000 {
    b.write_i64_le(0, -payload);
    x += -b.read_f64_le(0) * x;
}
for value in [x, -x, -0.0, 1.0 / 0.0] {
    b.write_f64_le(0, value);
    print(f"{b.read_u64_le(0):x}");     // prints 7ff8000000000000 // prints 7ff8000000000000 // prints 8000000000000000 // prints 7ff0000000000000
}
