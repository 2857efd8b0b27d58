// Counts the separators in a text of 5n bytes, through slices of one character.
let text = "ab c,".repeat(args()[0].parse_int());
let mut count = 0;
for i in 0..text.len() {
    let character = text.slice(i, i + 1);
    if character == " " || character == "," { count += 1; }
}
print(count);
