// Each function repeats one kind of operation `count` times, with its slowest operands.
struct Link { next: Link? }
let numbers = [0; 256];
let words = [""; 64];
let text = ["abcdefg,"; 64].join("");
let blank = [" "; 256].join("");
let data = text.to_bytes();
let table: {int: int} = {};
let names: {str: int} = {};
let mut kept: Link? = none;
let mut last = "";
let mut large = 0x7654_3210_FEDC_BA98;
let mut real = 1.2345678901234567;
for i in 0..64 { words[i] = f"{i * 37 % 64}"; table[i] = i; names[words[i]] = i; }

// The reference: a loop that sums an array of `int`.
fn usual(count: int) -> int {
    let mut sum = 0;
    for _ in 0..count { for i in 0..numbers.len() { sum += numbers[i] * i; } }
    sum
}

fn divide(count: int) -> int {
    let mut sum = 0;
    for i in 0..count { sum ^= large / (i + 3) / 7 % 1000003; }
    sum
}

fn power(count: int) -> int {
    let mut sum = 0;
    for i in 0..count { sum ^= (i & 1).pow(large) ^ (i & 1).pow(63); }
    sum
}

fn float_arithmetic(count: int) -> float {
    let (mut x, y) = (real, real);
    for _ in 0..count { x = x / y / y * y * y + y; }
    x
}

fn float_root(count: int) -> float {
    let mut x = real * 1e300;
    for _ in 0..count { x = x.sqrt().sqrt().sqrt() * 1e200; }
    x
}

fn float_remainder(count: int) -> float {
    let mut x = 0.0;
    for _ in 0..count { x += (real * 1e300) % 1.1e-300; }
    x
}

fn float_math(count: int) -> float {
    let mut x = real;
    for _ in 0..count { x = real.powf(x).tan().abs().ln().atan(); }
    x
}

fn float_parse(count: int) -> float {
    let mut x = 0.0;
    for _ in 0..count / 16 { x += "2.4703282292062327208e-324".parse_float(); }
    x
}

fn float_parse_short(count: int) -> float {
    let mut x = 0.0;
    for _ in 0..count { x += "3e-308".parse_float(); }
    x
}

fn float_format(count: int) { for _ in 0..count { last = f"{real}{real:.30}"; } }
fn int_format(count: int) { for _ in 0..count { last = f"{large}{large:b}"; } }
fn allocate(count: int) { for _ in 0..16 * count { kept = Link { next: none }; } }

fn collect(count: int) {
    for _ in 0..16 * count { kept = Link { next: kept }; }
    kept = none;
}

fn push(count: int) {
    let bytes = bytes(0);
    for _ in 0..count { bytes.push(1); bytes.push(2); bytes.pop(); }
}

fn fill(count: int) { for _ in 0..count { bytes(1024); } }

fn sort(count: int) {
    for _ in 0..count / 16 {
        for i in 0..256 { numbers[i] = i * 7919 % 257; }
        numbers.sort();
    }
}

fn sort_strings(count: int) { for _ in 0..count / 16 { words.slice(0, 64).sort(); } }

fn look_up(count: int) -> int {
    let mut sum = 0;
    for i in 0..count { sum += table[i & 63] + names[words[i & 63]]; }
    sum
}

fn insert(count: int) { for i in 0..count { table[1000 + i] = i; table.remove(1000 + i); } }
fn split(count: int) { for _ in 0..count / 16 { text.split(","); } }
fn replace(count: int) { for _ in 0..count / 16 { last = text.replace("g,", ";"); } }

fn scan(count: int) -> int {
    let mut sum = 0;
    for _ in 0..count / 16 { sum += text.find("abcdefgh") + blank.trim().len() + data.to_str().len(); }
    sum
}
