// Rhai has no `join`, but its strings grow in place.
let text = "";
for row in 0..N {
    let line = `row${row}`;
    for column in 1..=8 { line += `,${row * column % 1000}`; }
    if row > 0 { text += "\n"; }
    text += line;
}
print(text.bytes());
print(text.index_of(`row${N - 1},`));
