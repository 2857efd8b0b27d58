// Quicksort of n random integers, written out so that it times the engine and not its library.
fn quicksort(items: [int], low: int, high: int) {
    if low >= high { return; }
    let pivot = items[low];
    let (mut i, mut j) = (low, high);
    while i <= j {
        while items[i] < pivot { i += 1; }
        while items[j] > pivot { j -= 1; }
        if i <= j {
            items.swap(i, j);
            i += 1;
            j -= 1;
        }
    }
    quicksort(items, low, j);
    quicksort(items, i, high);
}

fn sorted_digest(n: int) -> int {
    let items = [0; n];
    let mut seed = 42;
    for i in 0..n {
        seed = seed * 16_807 % 2_147_483_647;
        items[i] = seed;
    }
    quicksort(items, 0, n - 1);
    items.fold(0, |digest, item| (digest * 31 + item) % 1_000_000_007)
}

print(sorted_digest(args()[0].parse_int()));
