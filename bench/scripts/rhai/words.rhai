let stems = ["a", "the", "heap", "cache", "script", "segment", "firmware", "interpreter"];
let lines = [];
let seed = 42;
for i in 0..N {
    let line = "";
    for j in 0..12 {
        seed = seed * 16_807 % 2_147_483_647;
        let rank = seed % (seed % 4999 + 1);
        if j > 0 { line += " "; }
        line += `${stems[rank % 8]}${rank}`;
    }
    lines.push(line);
}

let counts = #{};
for round in 0..20 {
    for line in lines {
        for word in line.split(" ") { counts[word] = (counts[word] ?? 0) + 1; }
    }
}
let most = 0;
for count in counts.values() { most = max(most, count); }
print(counts.len());
print(most);
