const SIZE = TABLE.len();
const TABLE: [u16] = [0xC0C1, 1 << 15, u16::MAX - 1];
const GAINS: [f32] = [0.5, 1.0 / 3.0];
const OFFSETS = [-1i8; SIZE];
const FLAGS = [true, TABLE[0] < TABLE[1]];
const NAMES = ["idle", "run" + "ning"];
const WIDE = [int::MIN, 2];
const EMPTY: [u32] = [];
for entry in TABLE { print(f"{entry:x}"); }             // prints c0c1 // prints 8000 // prints fffe
print(f"{GAINS[1]} {OFFSETS[2]} {FLAGS[1]} {WIDE[0]}"); // prints 0.33333334 -1 false -9223372036854775808
print(f"{NAMES[1]} {NAMES.join("+")} {EMPTY.len()}");   // prints running idle+running 0
print(TABLE.contains(0x8000));                          // prints true

// A clone is writable, and leaves the constant as it was.
let table = TABLE.clone();
table[0] = 1;
table.push(2);
print(f"{table[0]} {table.len()} {TABLE[0]}");          // prints 1 4 49345
let names = NAMES.clone();
names[0] = "off";
print(names.join(" "));                                 // prints off running
// ---
const MAGIC = b"\x7FEL\
    F";
print(f"{MAGIC.read_u32_be(0):x} {b"".len()} {b"hi".to_str()}"); // prints 7f454c46 0 hi
let header = MAGIC.clone();
header[0] = b'?';
print(header.to_str());                                 // prints ?ELF
// ---
print(r"a\n{b}");                                       // prints a\n{b}
print(r##"say "#" twice"##);                            // prints say "#" twice
print(br"\x".len());                                    // prints 2
// ---
// A long literal of constants is copied from the image, so each evaluation gives a new array.
fn build() -> [int] { [1, -2, 3, 4, 5, 6, 7, 8] }
build()[1] = 0;
let small = [-128, 127, 0, 0, 0, 0, 0, 1];
let large = [-40000, 127, 0, 0, 0, 0, 0, 1];
let gains = [-0.5f32, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0, 1.0];
let flags = [true, false, true, true, true, true, true, true];
small[0] *= 1 << 40;
gains[0] *= 3.0;
flags.push(false);
print(f"{build()[1]} {small[0]} {large[0]}");           // prints -2 -140737488355328 -40000
print(f"{gains[0]} {flags[1]} {flags.len()}");          // prints -1.5 false 9
