fn count_primes(n) {
    let composite = [];
    composite.pad(n + 1, false);
    let count = 0;
    for i in 2..=n {
        if !composite[i] {
            count += 1;
            if i * i <= n {
                for multiple in range(i * i, n + 1, i) { composite[multiple] = true; }
            }
        }
    }
    count
}

let total = 0;
for round in 0..20 { total += count_primes(N + round); }
print(total);
