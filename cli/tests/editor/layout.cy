// Declarations.
pub mod crc;
use crc::{compute as sum, table::*};
extern fn read<T>(pin: u8, mode: fn(int, int) -> (int, str)) -> !;
type Table<V> = {str: [V?]};

#[test]
fn empty() {}

pub struct Point {
    x: int, // across
    pub y: int,
}

enum Command {
    Stop = 1,
    Move { x: i32, y: i32 },
    Say(str, bool),
}

impl<T> Stack<T> {
    fn push(&mut self, item: T) {
        self.items.push(item);
    }

    // A long signature breaks its parameters, and never a type.
    fn fold_with_a_long_name(
        &self,
        initial_value: T,
        combine: fn(T, T) -> T,
    ) -> Result<(T, int), str> {
        let Some(first) = self.items.first() else { return Err("empty") };
        Ok((first, -1 as int))
    }
}

// Lists.
const PRIMES = [
    2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37, 41, 43, 47, 53, 59, 61, 67, 71, 73, 79, 83, 89, 97,
    101,
];
let names = {"one": [0; 4], "two": []};
let moved = Point { x, ..origin };
report(
    "a first argument that is rather long",
    "a second argument that is rather long",
    Point { x: 1, y: 2 },
);
send(Command::Move {
    x: compute_the_horizontal_distance(start, end),
    y: compute_the_vertical_distance(start, end),
});
configure(/* retries */ 3, true /* verbose */);
configure(
    3, // retries
    true,
);

// Chains and operators.
let total = self.readings
    .filter(|reading| reading.is_valid && !reading.is_stale)
    .map(|reading| reading.value)
    .sum();
readings.clone().sort_by(|a, b| {
    count += 1;
    a.cmp(b)
});
let message =
    "a value that does not fit after its name, and does fit on the next line, moves to that line";
let level = first_quantity_to_be_added * first_weight
    + second_quantity_to_be_added * second_weight
    - offset;

// Control flow.
let sign = if x < 0 { -1 } else { 1 };
if temperature_of_the_first_sensor > upper_limit && temperature_of_the_second_sensor > limit
    || is_forced
{
    stop();
} else if let Some(x) = y {
    x
} else {
    x; // Nothing.
}
for (first_position_in_the_table, Entry { key, value, number_of_uses }) in
    self.entries_by_age.enumerate()
{
    let doubled = { 2 * value };
}
'outer: for (index, item) in (0..=9).rev().enumerate() {
    match item {
        0 | 1 if index > 2 => continue 'outer,
        small @ ..5 => {
            print(f"{small}");
        }
        Point { x: 0, .. } => match x {},
        _ => break,
    }
}
