let longest = 0;
for start in 1..=N {
    let x = start;
    let steps = 0;
    while x != 1 {
        if x % 2 == 0 { x /= 2; } else { x = 3 * x + 1; }
        steps += 1;
    }
    if steps > longest { longest = steps; }
}
print(longest);
