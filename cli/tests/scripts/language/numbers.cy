// A literal takes its type from a suffix, or from its context. `!0` shows which it took.
struct Register { mask: u16 }
fn invert(value: u8) -> u8 { !value }
fn get_mask() -> u32 { !0 }
let annotated: u8 = !0;
let mut assigned = 0u16;
assigned = !0;
print(f"{annotated} {assigned} {invert(!0)} {get_mask()}"); // prints 255 65535 0 4294967295
print(Register { mask: !0 }.mask);                      // prints 65535
print(f"{!0 ^ 0u8} {0u8 ^ !0} {(1 << 3) - 1 + 0u8}");   // prints 255 255 7
print(!0 == annotated);                                 // prints true
for i in 254..=u8::MAX { print(!i); }                   // prints 1 // prints 0
let array: [u8] = [!0, 1];
print(f"{array[0]} {[0u16, !0][1]}");                   // prints 255 65535
print(if array.is_empty() { 0u8 } else { !0 });         // prints 255
print(if !array.is_empty() { !0 } else { 0u8 });        // prints 255
print(f"{!0} {0x1f32} {1_u8} {1f32 / 3.0} {0.5_f64}");  // prints -1 7986 1 0.33333334 0.5
print(f"{-128i8} {u64::MAX} {int::MIN} {i16::MAX}");    // prints -128 18446744073709551615 -9223372036854775808 32767
let same: i64 = 1;
let also_same: f64 = same as float;
print(f"{f32::PI} {f32::EPSILON > 0.0} {float::NAN}");  // prints 3.1415927 true NaN
// ---
// Rounding this literal to `f64` and then to `f32` would give 1.
print(1.00000005960464477539062500000000001f32);        // prints 1.0000001
// ---
// `as`, on values that the compiler cannot know.
let ints = [-1, 300, 0x1_8000_0000];
print(f"{ints[0] as u8} {ints[1] as i8} {ints[2] as i32}"); // prints 255 44 -2147483648
print(f"{ints[0] as i8 as u32} {ints[0] as u32 as int}"); // prints 4294967295 4294967295
print(f"{ints[0] as i16 as u64} {ints[0] as u64 as f32}"); // prints 18446744073709551615 18446744000000000000
let floats = [-1.9, 1.0e10, f64::NAN];
print(f"{floats[0] as u8} {floats[0] as i8} {floats[1] as i16}"); // prints 0 -1 32767
print(f"{floats[1] as f32 as u32} {floats[2] as i32}"); // prints 4294967295 0
print(f"{65 as char} {'é' as u32} {'합' as u8} {true as u8}"); // prints A 233 105 1
print(f"{300 as u8} {18446744073709551615 as u64}");    // prints 44 18446744073709551615
// ---
// Any integer is an index, a length, a shift count or a rotation count.
let items = [10; 3u8];
items[2u64] = 7;
print(items[2i8] + items.slice(0u8, 1u32)[0u16]);       // prints 17
print(f"{1u8 << 7u64} {-8i16 >> 1u8} {1 << 40i8}");     // prints 128 -4 1099511627776
print(f"{0xF0u8 << 1} {0x81u8.rotate_left(1u64)}");     // prints 224 3
print(bytes(2u8).read_u16_le(0i32));                    // prints 0
// ---
// `u64` is ordered as unsigned, in loops too.
let large = [u64::MAX, 1 << 63, 1];
print(f"{large[0] > large[2]} {large[1].min(large[2])}"); // prints true 1
print(f"{large[0] / 10} {large[0] % 10} {large[0] >> 63}"); // prints 1844674407370955161 5 1
for i in large[1] - 1..large[1] + 1 { print(i >> 63); } // prints 0 // prints 1
for i in (large[0] - 1..=large[0]).rev() { print(i & 1); } // prints 1 // prints 0
// ---
// Characters.
let mut text = "a";
let separator = ',';
text += separator;
text += '\u{e9}';
print(f"{text} {'\''} [{'x':3}] {'a' < 'b'}");          // prints a,é ' [x  ] true
print(f"{text.find(separator)} {text.split(',').len()}"); // prints 1 2
print(f"{text.ends_with('é')} {text.replace('a', "b")}"); // prints true b,é
'a: for _ in 0..2 { print('a'); break 'a; }             // prints a
// ---
// `()` is a type and a value.
fn do_nothing(unit: ()) -> () { return unit; }
let unit = do_nothing(());
let units = [unit, print("once"), ()];                  // prints once
print(f"{units.len()} {units[1] == ()}");               // prints 3 true
// ---
// Aliases, in any order. `type` and the sized types' names stay usable.
type Samples = [Sample];
type Sample = i16;
type Link = char?;
struct char { type: Sample, next: Link }
let type: Samples = [Sample::MIN];
print(char { type: type[0], next: none }.type);         // prints -32768
// ---
// A colon is still a fill character.
let u8 = 5;
print(f"{u8::>3} {u8::MAX:x}");                         // prints ::5 ff
