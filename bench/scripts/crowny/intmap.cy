// Integer maps: 10n random updates, look-ups and removals over n sparse keys.
fn churn(n: int) {
    let counts: {int: int} = {};
    let mut seed = 42;
    let mut found = 0;
    let mut removed = 0;
    for step in 0..10 * n {
        seed = seed * 16_807 % 2_147_483_647;
        let key = seed % n * 7919;
        match step % 4 {
            0 | 1 => counts[key] = counts.get(key, 0) + 1,
            2 => found += counts.get(key, 0),
            _ => if counts.contains(key) { removed += counts.remove(key); },
        }
    }
    print(found);
    print(removed);
}

churn(args()[0].parse_int());
