local band, bor, bxor, lshift, floor = bit.band, bit.bor, bit.bxor, bit.lshift, math.floor

local ROW, COLUMN, BOX, BIT_COUNT = {}, {}, {}, { [0] = 0 }
for cell = 0, 80 do
  ROW[cell], COLUMN[cell], BOX[cell] = floor(cell / 9), cell % 9, floor(cell / 27) * 3 + floor(cell % 9 / 3)
end
for mask = 1, 511 do BIT_COUNT[mask] = BIT_COUNT[band(mask, mask - 1)] + 1 end

local function create_zeros(count)
  local zeros = {}
  for index = 0, count - 1 do zeros[index] = 0 end
  return zeros
end

local function toggle_digit(board, cell, mask)
  local row, column, box = ROW[cell], COLUMN[cell], BOX[cell]
  board.cells[cell] = bxor(board.cells[cell], mask)
  board.rows[row] = bxor(board.rows[row], mask)
  board.columns[column] = bxor(board.columns[column], mask)
  board.boxes[box] = bxor(board.boxes[box], mask)
end

local function solve(board)
  local best_cell, best_count, best_candidates = -1, 10, 0
  local cells, rows, columns, boxes = board.cells, board.rows, board.columns, board.boxes
  for cell = 0, 80 do
    if cells[cell] == 0 then
      local candidates = bxor(511, bor(rows[ROW[cell]], columns[COLUMN[cell]], boxes[BOX[cell]]))
      local count = BIT_COUNT[candidates]
      if count < best_count then best_cell, best_count, best_candidates = cell, count, candidates end
    end
  end
  if best_cell < 0 then return true end
  while best_candidates ~= 0 do
    local mask = band(best_candidates, -best_candidates)
    best_candidates = bxor(best_candidates, mask)
    board.guess_count = board.guess_count + 1
    toggle_digit(board, best_cell, mask)
    if solve(board) then return true end
    toggle_digit(board, best_cell, mask)
  end
  return false
end

local seed, guess_count, checksum = 42, 0, 0
for puzzle = 0, tonumber(arg[1]) - 1 do
  local board = { cells = create_zeros(81), rows = create_zeros(9), columns = create_zeros(9), boxes = create_zeros(9), guess_count = 0 }
  for cell = 0, 80 do
    seed = seed * 16807 % 2147483647
    local digit = (ROW[cell] * 3 + floor(cell / 27) + cell + puzzle) % 9
    if seed % 100 < 35 then toggle_digit(board, cell, lshift(1, digit)) end
  end
  if solve(board) then checksum = checksum + board.cells[0] + board.cells[80] end
  guess_count = guess_count + board.guess_count
end
print(guess_count .. " guesses, checksum " .. checksum)
