// Pancake flips over every permutation of n items: their signed sum, and the most that any needs.
fn count_flips(order: [int], scratch: [int], n: int) -> int {
    for i in 0..n { scratch[i] = order[i]; }
    let mut flips = 0;
    while scratch[0] != 0 {
        let (mut low, mut high) = (0, scratch[0]);
        while low < high {
            scratch.swap(low, high);
            low += 1;
            high -= 1;
        }
        flips += 1;
    }
    flips
}

// Steps to the next permutation by Heap's method; false after the last.
fn advance(order: [int], turns: [int], n: int) -> bool {
    for i in 1..n {
        if turns[i] < i {
            order.swap(if i % 2 == 0 { 0 } else { turns[i] }, i);
            turns[i] += 1;
            return true;
        }
        turns[i] = 0;
    }
    false
}

fn fannkuch(n: int) {
    let order = [0; n];
    for i in 0..n { order[i] = i; }
    let scratch = [0; n];
    let turns = [0; n];
    let (mut sum, mut most, mut sign) = (0, 0, 1);
    loop {
        let flips = count_flips(order, scratch, n);
        sum += sign * flips;
        sign = -sign;
        if flips > most { most = flips; }
        if !advance(order, turns, n) { break; }
    }
    print(sum);
    print(most);
}

fannkuch(args()[0].parse_int());
