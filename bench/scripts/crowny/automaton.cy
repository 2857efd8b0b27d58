// Conway's Life on a 96 by 64 torus, for n generations.
const WIDTH = 96;
const HEIGHT = 64;

fn get_cell(cells: [int], x: int, y: int) -> int {
    cells[(y + HEIGHT) % HEIGHT * WIDTH + (x + WIDTH) % WIDTH]
}

fn count_neighbours(cells: [int], x: int, y: int) -> int {
    let mut count = -get_cell(cells, x, y);
    for dy in -1..=1 {
        for dx in -1..=1 { count += get_cell(cells, x + dx, y + dy); }
    }
    count
}

fn advance_generation(cells: [int], next: [int]) {
    for y in 0..HEIGHT {
        for x in 0..WIDTH {
            let count = count_neighbours(cells, x, y);
            let is_alive = count == 3 || count == 2 && cells[y * WIDTH + x] == 1;
            next[y * WIDTH + x] = if is_alive { 1 } else { 0 };
        }
    }
}

let mut cells = [0; WIDTH * HEIGHT];
let mut next = [0; WIDTH * HEIGHT];
let mut seed = 42;
for index in 0..cells.len() {
    seed = seed * 16_807 % 2_147_483_647;
    if seed % 3 == 0 { cells[index] = 1; }
}
for _ in 0..args()[0].parse_int() {
    advance_generation(cells, next);
    (cells, next) = (next, cells);
}
print(f"{cells.sum()} cells are alive");
