// A spelling corrector: finds the nearest of 400 words to each of n misspelt ones, by edit distance.
let mut seed = 42;

fn draw_random(bound: int) -> int {
    seed = seed * 16_807 % 2_147_483_647;
    seed % bound
}

fn generate_word() -> str {
    let letters = bytes(4 + draw_random(8));
    for index in 0..letters.len() { letters[index] = b'a' + draw_random(16); }
    letters.to_str()
}

fn measure_distance(left: str, right: str, row: [int]) -> int {
    for j in 0..=right.len() { row[j] = j; }
    for i in 0..left.len() {
        let mut diagonal = row[0];
        row[0] = i + 1;
        for j in 0..right.len() {
            let substitution = diagonal + if left[i] == right[j] { 0 } else { 1 };
            diagonal = row[j + 1];
            row[j + 1] = substitution.min(diagonal + 1).min(row[j] + 1);
        }
    }
    row[right.len()]
}

let dictionary = [generate_word(); 400];
let row = [0; 16];
let (mut correct_count, mut total_distance) = (0, 0);
for _ in 0..args()[0].parse_int() {
    let intended = dictionary[draw_random(400)];
    let cut = draw_random(intended.len() - 1);
    let typed = intended.slice(0, cut) + "e" + intended.slice(cut + 2, intended.len());
    let (mut best_word, mut best_distance) = ("", 99);
    for word in dictionary {
        let distance = measure_distance(typed, word, row);
        if distance < best_distance { (best_word, best_distance) = (word, distance); }
    }
    if best_word == intended { correct_count += 1; }
    total_distance += best_distance;
}
print(f"{correct_count} corrected, total distance {total_distance}");
