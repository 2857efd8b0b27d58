// String building: n rows of comma-separated numbers, joined into one text and searched.
fn table(rows: int) -> str {
    let lines: [str] = [];
    for row in 0..rows {
        let mut line = f"row{row}";
        for column in 1..=8 { line += f",{row * column % 1000}"; }
        lines.push(line);
    }
    lines.join("\n")
}

let n = args()[0].parse_int();
let text = table(n);
print(text.len());
print(text.find(f"row{n - 1},"));
