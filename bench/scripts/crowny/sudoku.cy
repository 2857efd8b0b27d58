// Solves n Sudoku puzzles by backtracking, always at the cell with the fewest candidates.
struct Board { cells: [int], rows: [int], columns: [int], boxes: [int], guess_count: int }

impl Board {
    fn toggle_digit(&mut self, cell: int, bit: int) {
        self.cells[cell] ^= bit;
        self.rows[cell / 9] ^= bit;
        self.columns[cell % 9] ^= bit;
        self.boxes[cell / 27 * 3 + cell % 9 / 3] ^= bit;
    }

    fn solve(&mut self) -> bool {
        let (mut best_cell, mut best_count, mut best_candidates) = (-1, 10, 0);
        for cell in 0..81 {
            if self.cells[cell] != 0 { continue; }
            let used = self.rows[cell / 9] | self.columns[cell % 9] | self.boxes[cell / 27 * 3 + cell % 9 / 3];
            let count = (511 ^ used).count_ones();
            if count < best_count { (best_cell, best_count, best_candidates) = (cell, count, 511 ^ used); }
        }
        if best_cell < 0 { return true; }
        while best_candidates != 0 {
            let bit = best_candidates & -best_candidates;
            best_candidates ^= bit;
            self.guess_count += 1;
            self.toggle_digit(best_cell, bit);
            if self.solve() { return true; }
            self.toggle_digit(best_cell, bit);
        }
        false
    }
}

let (mut seed, mut guess_count, mut checksum) = (42, 0, 0);
for puzzle in 0..args()[0].parse_int() {
    let board = Board { cells: [0; 81], rows: [0; 9], columns: [0; 9], boxes: [0; 9], guess_count: 0 };
    for cell in 0..81 {
        seed = seed * 16_807 % 2_147_483_647;
        let digit = (cell / 9 * 3 + cell / 27 + cell + puzzle) % 9;
        if seed % 100 < 35 { board.toggle_digit(cell, 1 << digit); }
    }
    if board.solve() { checksum += board.cells[0] + board.cells[80]; }
    guess_count += board.guess_count;
}
print(f"{guess_count} guesses, checksum {checksum}");
