// Rhai's maps take only strings as keys.
let counts = #{};
let seed = 42;
let found = 0;
let removed = 0;
for step in 0..10 * N {
    seed = seed * 16_807 % 2_147_483_647;
    let key = to_string(seed % N * 7919);
    let action = step % 4;
    if action < 2 {
        counts[key] = (counts[key] ?? 0) + 1;
    } else if action == 2 {
        found += counts[key] ?? 0;
    } else {
        removed += counts.remove(key) ?? 0;
    }
}
print(found);
print(removed);
