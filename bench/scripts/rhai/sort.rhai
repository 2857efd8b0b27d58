// Only `this` is passed by reference.
fn quicksort(low, high) {
    if low >= high { return; }
    let pivot = this[low];
    let i = low;
    let j = high;
    while i <= j {
        while this[i] < pivot { i += 1; }
        while this[j] > pivot { j -= 1; }
        if i <= j {
            let held = this[i];
            this[i] = this[j];
            this[j] = held;
            i += 1;
            j -= 1;
        }
    }
    this.quicksort(low, j);
    this.quicksort(i, high);
}

let items = [];
let seed = 42;
for i in 0..N {
    seed = seed * 16_807 % 2_147_483_647;
    items.push(seed);
}
items.quicksort(0, N - 1);
let digest = 0;
for item in items { digest = (digest * 31 + item) % 1_000_000_007; }
print(digest);
