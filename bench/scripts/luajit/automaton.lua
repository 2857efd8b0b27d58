local WIDTH, HEIGHT = 96, 64

local function get_cell(cells, x, y) return cells[y % HEIGHT * WIDTH + x % WIDTH] end

local function count_neighbours(cells, x, y)
  local count = -get_cell(cells, x, y)
  for dy = -1, 1 do
    for dx = -1, 1 do count = count + get_cell(cells, x + dx, y + dy) end
  end
  return count
end

local function advance_generation(cells, next)
  for y = 0, HEIGHT - 1 do
    for x = 0, WIDTH - 1 do
      local count = count_neighbours(cells, x, y)
      next[y * WIDTH + x] = (count == 3 or count == 2 and cells[y * WIDTH + x] == 1) and 1 or 0
    end
  end
end

local cells, next, seed = {}, {}, 42
for index = 0, WIDTH * HEIGHT - 1 do
  seed = seed * 16807 % 2147483647
  cells[index], next[index] = seed % 3 == 0 and 1 or 0, 0
end
for _ = 1, tonumber(arg[1]) do
  advance_generation(cells, next)
  cells, next = next, cells
end
local alive_count = 0
for index = 0, WIDTH * HEIGHT - 1 do alive_count = alive_count + cells[index] end
print(alive_count .. " cells are alive")
