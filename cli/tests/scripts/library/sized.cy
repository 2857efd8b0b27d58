print(f"{250u8.wrapping_add(10)} {i8::MIN.wrapping_sub(1)}"); // prints 4 127
print(f"{u32::MAX.wrapping_mul(u32::MAX)} {300i16.wrapping_mul(300)}"); // prints 1 24464
print(f"{(-5i8).abs()} {5u8.abs()} {3u16.min(4)} {u32::MAX.max(1)}"); // prints 5 5 3 4294967295
print(f"{(-2i8).pow(7)} {2u32.pow(31)} {3u64.pow(40)}"); // prints -128 2147483648 12157665459056928801
print(f"{(-1i8).count_ones()} {(-1i32).count_ones()}"); // prints 8 32
print(f"{1u8.leading_zeros()} {0i16.leading_zeros()} {1.leading_zeros()}"); // prints 7 16 63
print(f"{0u8.trailing_zeros()} {0u32.trailing_zeros()} {8.trailing_zeros()}"); // prints 8 32 3
print(f"{0x1234u16.swap_bytes():x} {0x80i16.swap_bytes()} {1u8.swap_bytes()}"); // prints 3412 -32768 1
print(f"{1i8.rotate_right(1)} {0x8001u16.rotate_left(17):x}"); // prints -128 3
print(f"{1u32.rotate_right(4):x} {1.rotate_left(-1):x}"); // prints 10000000 8000000000000000
print(f"{(-1i8).shr_logical(1)} {(-1i32).shr_logical(28)}"); // prints 127 15
print(f"{2f32.sqrt()} {(-1.5f32).floor()} {1.5f32.ceil()} {2.5f32.round()}"); // prints 1.4142135 -2 2 3
print(f"{(-1f32).abs()} {f32::NAN.min(1.0)} {1f32.max(2.0)} {7f32 % 4.0}"); // prints 1 1 2 3
// ---
// Formats.
print(f"{-1i8:x} {-2i16:#b} {-1i32:o} {200u8:+} {-3i8:+05}"); // prints ff 0b1111111111111110 37777777777 +200 -0003
print(f"{u64::MAX:+} {0.1f32:.10} {0.1f32:+} {-0.0f32:+}"); // prints +18446744073709551615 0.1000000015 +0.1 -0
print(f"[{7u8:3}] [{1.5f32:5}] [{'é':*^3}]");           // prints [  7] [  1.5] [*é*]
// ---
// Packed arrays.
let samples: [i16] = [3, -2];
samples.push(i16::MIN);
samples.sort();
samples.swap(1, 2);
print(f"{samples[0]} {samples.pop()} {samples.slice(1, 2)[0]}"); // prints -32768 -2 3
let words = [u32::MAX, 1];
words.sort();
let gains = [f32::NAN, 1.0, -1.0];
gains.sort();
print(f"{words[0]} {gains[0]} {gains[2]} {words.contains(1)}"); // prints 1 -1 NaN true
let levels = {"low": -1i8, "high": 1};
print(f"{levels.values()[0]} {levels.get("none", i8::MIN)}"); // prints -1 -128
// ---
// memory: 150000
// An element takes its own width: as `[int]`, this would need 400,000 bytes.
let samples = [-1i16; 50_000];
print(samples[49_999]);                                 // prints -1
// ---
let buffer = bytes(8);
buffer.write_f32_be(0, 1.5);
buffer.write_u16_le(4, 0x1234u16);
buffer.write_i8(6, -1i32);
print(f"{buffer.read_u64_be(0):x} {buffer.read_f32_be(0)}"); // prints 3fc000003412ff00 1.5
buffer.write_f32_be(0, -f32::NAN);
print(f"{buffer.read_u32_be(0):x}");                    // prints 7fc00000
