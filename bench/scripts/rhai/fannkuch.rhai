// Arguments are copies, so `scratch` is this call's own.
fn count_flips(scratch) {
    let flips = 0;
    while scratch[0] != 0 {
        let low = 0;
        let high = scratch[0];
        while low < high {
            let held = scratch[low];
            scratch[low] = scratch[high];
            scratch[high] = held;
            low += 1;
            high -= 1;
        }
        flips += 1;
    }
    flips
}

let order = [];
let turns = [];
for i in 0..N { order.push(i); turns.push(0); }
let sum = 0;
let most = 0;
let sign = 1;
loop {
    let flips = count_flips(order);
    sum += sign * flips;
    sign = -sign;
    if flips > most { most = flips; }

    let i = 1;
    while i < N && turns[i] >= i {
        turns[i] = 0;
        i += 1;
    }
    if i == N { break; }
    let other = if i % 2 == 0 { 0 } else { turns[i] };
    let held = order[other];
    order[other] = order[i];
    order[i] = held;
    turns[i] += 1;
}
print(sum);
print(most);
