// LZW with 12-bit codes: compresses and restores n blocks of 20 KB of text.
const WORDS: [str] = ["the ", "sensor ", "reads ", "a ", "value ", "of ", "twenty ", "degrees, ", "and ", "sleeps.\n", "wakes "];
const MAX_CODES = 4096;

fn compress(data: bytes) -> [int] {
    let table: {int: int} = {};
    let codes: [int] = [];
    let mut prefix = data[0];
    for index in 1..data.len() {
        let key = prefix * 256 + data[index];
        if let Some(code) = table.get(key) {
            prefix = code;
        } else {
            codes.push(prefix);
            if 256 + table.len() < MAX_CODES { table[key] = 256 + table.len(); }
            prefix = data[index];
        }
    }
    codes.push(prefix);
    codes
}

// Each code from 256 on stands for a range of the output.
fn restore(codes: [int]) -> bytes {
    let output = bytes(0);
    let ranges: [(int, int)] = [];
    for code in codes {
        let start = output.len();
        if code < 256 {
            output.push(code);
        } else {
            let (first, last) = ranges[code - 256];
            for index in first..=last { output.push(output[index]); }
        }
        if 256 + ranges.len() < MAX_CODES { ranges.push((start, output.len())); }
    }
    output
}

let (mut seed, mut code_count, mut intact_count) = (42, 0, 0);
for _ in 0..args()[0].parse_int() {
    let data = bytes(0);
    while data.len() < 20_000 {
        seed = seed * 16_807 % 2_147_483_647;
        data.push_str(WORDS[seed % 11]);
    }
    let codes = compress(data);
    code_count += codes.len();
    if restore(codes) == data { intact_count += 1; }
}
print(f"{code_count} codes, {intact_count} blocks intact");
