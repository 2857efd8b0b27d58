// The sieve of Eratosthenes up to n, twenty times over.
fn count_primes(n: int) -> int {
    let composite = [false; n + 1];
    let mut count = 0;
    for i in 2..=n {
        if !composite[i] {
            count += 1;
            let mut multiple = i * i;
            while multiple <= n {
                composite[multiple] = true;
                multiple += i;
            }
        }
    }
    count
}

let n = args()[0].parse_int();
let mut total = 0;
for round in 0..20 { total += count_primes(n + round); }
print(total);
