// The stable sorts of `[T]`.

// Runs of this length are sorted by insertion, and then merged.
const RUN_LENGTH = 6;

pub fn sort<T>(items: [T]) {
    items.sort_by(|left, right| left.cmp(right));
}

pub fn sort_by_key<T, K>(items: [T], get_key: fn(T) -> K) {
    items.sort_by(|left, right| get_key(left).cmp(get_key(right)));
}

// It sorts a copy, so a `compare` that traps leaves `items` as it was.
pub fn sort_by<T>(items: [T], compare: fn(T, T) -> int) {
    let length = items.len();
    let mut source = items.clone();
    for start in (0..length).step_by(RUN_LENGTH) {
        sort_run(source, start, length.min(start + RUN_LENGTH), compare);
    }
    let mut target = if length > RUN_LENGTH { source.clone() } else { source };
    let mut width = RUN_LENGTH;
    while width < length {
        for start in (0..length).step_by(2 * width) {
            merge_runs(source, target, start, length.min(start + width), length.min(start + 2 * width), compare);
        }
        let merged = target;
        target = source;
        source = merged;
        width *= 2;
    }
    for index in 0..length { items[index] = source[index]; }
}

fn sort_run<T>(items: [T], start: int, end: int, compare: fn(T, T) -> int) {
    for next in start + 1..end {
        let item = items[next];
        let mut index = next;
        while index > start && compare(item, items[index - 1]) < 0 {
            items[index] = items[index - 1];
            index -= 1;
        }
        items[index] = item;
    }
}

// Merges `source[start..middle]` and `source[middle..end]` into `target[start..end]`.
fn merge_runs<T>(source: [T], target: [T], start: int, middle: int, end: int, compare: fn(T, T) -> int) {
    let mut left = start;
    let mut right = middle;
    let mut output = start;
    // Runs that are in order already need only this one comparison.
    if middle < end && compare(source[middle], source[middle - 1]) < 0 {
        let mut left_item = source[left];
        let mut right_item = source[right];
        loop {
            if compare(right_item, left_item) < 0 {
                target[output] = right_item;
                output += 1;
                right += 1;
                if right == end { break; }
                right_item = source[right];
            } else {
                target[output] = left_item;
                output += 1;
                left += 1;
                if left == middle { break; }
                left_item = source[left];
            }
        }
    }
    for index in left..middle { target[output + (index - left)] = source[index]; }
    for index in right..end { target[index] = source[index]; }
}
