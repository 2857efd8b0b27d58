// Word counts: n lines of twelve words, a few of them common, split and counted twenty times over.
fn write_lines(n: int) -> [str] {
    let stems = ["a", "the", "heap", "cache", "script", "segment", "firmware", "interpreter"];
    let lines: [str] = [];
    let mut seed = 42;
    for _ in 0..n {
        let words: [str] = [];
        for _ in 0..12 {
            seed = seed * 16_807 % 2_147_483_647;
            let rank = seed % (seed % 4999 + 1);
            words.push(f"{stems[rank % 8]}{rank}");
        }
        lines.push(words.join(" "));
    }
    lines
}

fn count_words(lines: [str]) {
    let counts: {str: int} = {};
    for _ in 0..20 {
        for line in lines {
            for word in line.split(" ") { counts[word] = counts.get(word, 0) + 1; }
        }
    }
    print(counts.len());
    print(counts.values().max().unwrap_or(0));
}

count_words(write_lines(args()[0].parse_int()));
