local byte, char, min = string.byte, string.char, math.min
local seed = 42

local function draw_random(bound)
  seed = seed * 16807 % 2147483647
  return seed % bound
end

local function generate_word()
  local letters = {}
  for index = 1, 4 + draw_random(8) do letters[index] = char(97 + draw_random(16)) end
  return table.concat(letters)
end

local function measure_distance(left, right, row)
  for j = 0, #right do row[j] = j end
  for i = 1, #left do
    local diagonal, letter = row[0], byte(left, i)
    row[0] = i
    for j = 1, #right do
      local substitution = diagonal + (letter == byte(right, j) and 0 or 1)
      diagonal = row[j]
      row[j] = min(substitution, diagonal + 1, row[j - 1] + 1)
    end
  end
  return row[#right]
end

local dictionary, row, correct_count, total_distance = {}, {}, 0, 0
for index = 1, 400 do dictionary[index] = generate_word() end
for _ = 1, tonumber(arg[1]) do
  local intended = dictionary[draw_random(400) + 1]
  local cut = draw_random(#intended - 1)
  local typed = intended:sub(1, cut) .. "e" .. intended:sub(cut + 3)
  local best_word, best_distance = "", 99
  for index = 1, #dictionary do
    local distance = measure_distance(typed, dictionary[index], row)
    if distance < best_distance then best_word, best_distance = dictionary[index], distance end
  end
  if best_word == intended then correct_count = correct_count + 1 end
  total_distance = total_distance + best_distance
end
print(correct_count .. " corrected, total distance " .. total_distance)
