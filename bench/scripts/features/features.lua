-- The jobs of features.cy, each in Lua's usual way. Where Crowny calls a method that Lua lacks, the
-- loop is written in line, with no closure.
local features = {}

local function create_numbers(size)
  local numbers, state = {}, 1
  for index = 1, size do
    state = (state * 75 + 74) % 65537
    numbers[index] = state
  end
  return numbers
end

local function map(items, transform)
  local mapped = {}
  for index = 1, #items do mapped[index] = transform(items[index]) end
  return mapped
end

local function create_words(size)
  local stems = { "pump", "valve", "temperature", "fan", "door", "pressure", "led" }
  return map(create_numbers(size), function(number) return stems[number % 7 + 1] .. number % size end)
end

local function create_lines(size)
  return map(create_words(size), function(word) return "  set " .. word .. "=on " end)
end

-- Arrays

function features.array_push_pop(size)
  return function()
    local stack, total = {}, 0
    for index = 0, size - 1 do stack[#stack + 1] = index & 255 end
    for top = #stack, 1, -1 do
      total = total + stack[top]
      stack[top] = nil
    end
    return total
  end
end

function features.array_insert_remove(size)
  return function()
    local queue, total, insert, remove = {}, 0, table.insert, table.remove
    for index = 1, 16 do queue[index] = 0 end
    for index = 0, size - 1 do
      insert(queue, (index & 15) + 1, index & 255)
      total = total + remove(queue, 1)
    end
    return total
  end
end

function features.array_copy(size)
  local numbers = create_numbers(size)
  return function()
    local copy = table.move(numbers, size // 2 + 1, size, 1, {})
    table.move(numbers, 1, size, #copy + 1, copy)
    return #copy + copy[size + 1]
  end
end

function features.array_search(size)
  local numbers = create_numbers(size)
  return function()
    local numbers, found, position = numbers, 0, size
    for index = 1, #numbers do
      if numbers[index] == -1 then found = 1 break end
    end
    for index = 1, #numbers do
      if numbers[index] > 70000 then position = index - 1 break end
    end
    return found + position
  end
end

function features.array_map_filter(size)
  local numbers = create_numbers(size)
  return function()
    local numbers, mapped, kept, total = numbers, {}, {}, 0
    for index = 1, #numbers do mapped[index] = numbers[index] & 1023 end
    for index = 1, #mapped do
      local number = mapped[index]
      if number > 300 then kept[#kept + 1] = number end
    end
    for index = 1, #kept do total = total ~ kept[index] end
    return total
  end
end

function features.array_sum_max(size)
  local numbers = create_numbers(size)
  return function()
    local numbers, total, greatest, least = numbers, 0, numbers[1], numbers[1]
    for index = 1, #numbers do total = total + numbers[index] end
    for index = 1, #numbers do
      if numbers[index] > greatest then greatest = numbers[index] end
    end
    for index = 1, #numbers do
      if numbers[index] < least then least = numbers[index] end
    end
    return total + greatest - least
  end
end

function features.array_fill_reverse(size)
  local numbers = create_numbers(size)
  return function()
    local numbers, after = numbers, size + 1
    for index = 1, size do numbers[index] = 7 end
    numbers[1] = size
    for index = 1, size // 2 do
      numbers[index], numbers[after - index] = numbers[after - index], numbers[index]
    end
    return numbers[size]
  end
end

function features.array_equality(size)
  local left, right = create_numbers(size), create_numbers(size)
  return function()
    local left, right = left, right
    for index = 1, #left do
      if left[index] ~= right[index] then return 0 end
    end
    return #left == #right and 1 or 0
  end
end

function features.array_grid(size)
  return function()
    local grid = {}
    for row = 1, size // 10 do grid[row] = { 1, 1, 1, 1, 1, 1, 1, 1, 1, 1 } end
    for row = 2, size // 10 do
      for column = 2, 10 do
        grid[row][column] = (grid[row - 1][column] + grid[row][column - 1]) & 4095
      end
    end
    return grid[size // 10][10]
  end
end

-- Sorting

function features.sort_integers(size)
  local numbers = create_numbers(size)
  return function()
    local copy = table.move(numbers, 1, size, 1, {})
    table.sort(copy)
    return copy[size // 2 + 1]
  end
end

function features.sort_strings(size)
  local words = create_words(size)
  return function()
    local copy = table.move(words, 1, size, 1, {})
    table.sort(copy)
    return #copy[size // 2 + 1]
  end
end

function features.sort_by_key(size)
  local readings = map(create_numbers(size), function(level) return { channel = level & 7, level = level } end)
  return function()
    local copy = table.move(readings, 1, size, 1, {})
    table.sort(copy, function(left, right) return left.level < right.level end)
    return copy[size // 2 + 1].channel
  end
end

-- Maps

local function create_map(size)
  local levels = {}
  for index = 0, size - 1 do levels[index * 977] = index & 255 end
  return levels
end

function features.map_insert(size)
  return function() return create_map(size)[977] end
end

function features.map_lookup(size)
  local levels = create_map(size)
  return function()
    local levels, total = levels, 0
    for index = 0, size - 1 do total = total + levels[index * 977] + (levels[index * 977 + 1] or 1) end
    return total
  end
end

function features.map_remove(size)
  return function()
    local window, width, total = {}, size // 10, 0
    for index = 0, size - 1 do
      window[index * 977] = index & 255
      if index >= width then
        local key = (index - width) * 977
        total = total + window[key]
        window[key] = nil
      end
    end
    return total
  end
end

function features.map_iterate(size)
  local levels = create_map(size)
  return function()
    local total = 0
    for key, level in pairs(levels) do total = total + (key & 1) + level end
    return total
  end
end

function features.map_clone(size)
  local levels = create_map(size)
  return function()
    local copy = {}
    for key, level in pairs(levels) do copy[key] = level end
    return copy[977]
  end
end

function features.map_string_keys(size)
  local words = create_words(size)
  return function()
    local words, counts = words, {}
    for index = 1, #words do
      local word = words[index]
      counts[word] = (counts[word] or 0) + 1
    end
    return counts[words[1]]
  end
end

-- Structs, closures and enums

local Counter = {}
Counter.__index = Counter

function Counter:add(amount)
  local count = self.count + amount
  if count < self.limit then
    self.count = count
    return false
  end
  self.count = 0
  return true
end

function features.struct_garbage(size)
  return function()
    local recent = {}
    for index = 1, 8 do recent[index] = { channel = 0, level = 0 } end
    for index = 0, size - 1 do recent[(index & 7) + 1] = { channel = index & 3, level = index } end
    return recent[4].level
  end
end

function features.struct_list(size)
  return function()
    local list, total = nil, 0
    for index = 0, size - 1 do list = { level = index & 255, next = list } end
    while list do
      total = total + list.level
      list = list.next
    end
    return total
  end
end

function features.struct_method(size)
  local counter = setmetatable({ count = 0, limit = 100 }, Counter)
  return function()
    local counter, overflow_count = counter, 0
    for index = 0, size - 1 do
      if counter:add(index & 15) then overflow_count = overflow_count + 1 end
    end
    return overflow_count
  end
end

local function create_scaler(factor)
  return function(level) return level * factor end
end

function features.closure_create(size)
  return function()
    local scalers = {}
    for index = 1, 8 do scalers[index] = create_scaler(1) end
    for index = 0, size - 1 do scalers[(index & 7) + 1] = create_scaler(index) end
    return scalers[4](2)
  end
end

function features.closure_call(size)
  local scalers = map({ 0, 1, 2, 3 }, create_scaler)
  return function()
    local scalers, total = scalers, 0
    for index = 0, size - 1 do total = total + scalers[(index & 3) + 1](index & 255) end
    return total
  end
end

function features.enum_match(size)
  local events = map(create_numbers(size), function(number)
    if number % 3 == 0 then return { kind = "tick" } end
    if number % 3 == 1 then return { kind = "press", key = number & 15 } end
    return { kind = "move", x = number & 7, y = number & 31 }
  end)
  return function()
    local events, total = events, 0
    for index = 1, #events do
      local event = events[index]
      local kind = event.kind
      if kind == "tick" then
        total = total + 1
      elseif kind == "press" then
        total = total + event.key
      else
        total = total + event.y - event.x
      end
    end
    return total
  end
end

local function build_tree(leaf_count)
  if leaf_count == 1 then return { level = 3 } end
  return { build_tree(leaf_count >> 1), (build_tree(leaf_count + 1 >> 1)) }
end

local function sum_tree(tree)
  return tree.level or sum_tree(tree[1]) + sum_tree(tree[2])
end

function features.enum_tree(size)
  return function() return sum_tree(build_tree(size // 2)) end
end

local function check_level(level)
  if level & 7 == 0 then return nil, "out of range" end
  return level & 255
end

local function add_levels(first, second)
  local first_level, first_error = check_level(first)
  if not first_level then return nil, first_error end
  local second_level, second_error = check_level(second)
  if not second_level then return nil, second_error end
  return first_level + second_level
end

function features.result_propagate(size)
  return function()
    local total = 0
    for index = 0, size - 1 do total = total + (add_levels(index, index + 3) or 1) end
    return total
  end
end

-- Strings

function features.string_append(size)
  local words = create_words(size)
  return function()
    local words, parts = words, {}
    for index = 1, #words do
      parts[2 * index - 1] = words[index]
      parts[2 * index] = ";"
    end
    return #table.concat(parts)
  end
end

function features.string_join(size)
  local words = create_words(size)
  return function() return #table.concat(words, ", ") end
end

function features.string_repeat(size)
  return function() return #("-="):rep(size) end
end

function features.string_split(size)
  local text = table.concat(create_words(size), ",")
  return function()
    local parts = {}
    for part in text:gmatch("[^,]+") do parts[#parts + 1] = part end
    return #parts
  end
end

function features.string_words(size)
  local text = table.concat(create_words(size), " ")
  return function()
    local total = 0
    for word in text:gmatch("%S+") do total = total + #word end
    return total
  end
end

function features.string_lines(size)
  local text = table.concat(create_lines(size), "\n") .. "\n"
  return function()
    local total = 0
    for line in text:gmatch("([^\n]*)\n") do total = total + #line end
    return total
  end
end

function features.string_chars(size)
  local text = ("größe: 12 "):rep(size // 10)
  return function()
    local total = 0
    for _, code in utf8.codes(text) do total = total + code end
    return total
  end
end

function features.string_find(size)
  local text = table.concat(create_words(size), " ") .. " pump!"
  return function() return text:find("pump!", 1, true) - 1 end
end

function features.string_rfind(size)
  local lines = create_lines(size)
  return function()
    local lines, total, match = lines, 0, string.match
    for index = 1, #lines do total = total + match(lines[index], "^.*()=") - 1 end
    return total
  end
end

function features.string_replace(size)
  local text = table.concat(create_words(size), " ")
  return function() return #text:gsub("pump", "compressor") end
end

function features.string_uppercase(size)
  local text = table.concat(create_words(size), " ")
  return function() return text:upper():byte(1) end
end

function features.string_fields(size)
  local lines = create_lines(size)
  return function()
    local lines, total, match = lines, 0, string.match
    for index = 1, #lines do
      local key, value = match(lines[index], "^%s*set ([^=]*)=(.-)%s*$")
      total = total + #key - #value
    end
    return total
  end
end

function features.string_match(size)
  local names = map(create_words(size), function(word) return word:sub(1, 3) end)
  local codes = { pum = 1, val = 2, tem = 3, fan = 4 }
  return function()
    local names, codes, total = names, codes, 0
    for index = 1, #names do total = total + (codes[names[index]] or 5) end
    return total
  end
end

-- Conversions to and from text and bytes

function features.format_integer(size)
  local numbers = create_numbers(size)
  return function()
    local numbers, total = numbers, 0
    for index = 1, #numbers do total = total + #("level=" .. numbers[index] .. " mV") end
    return total
  end
end

function features.format_hex(size)
  local numbers = create_numbers(size)
  return function()
    local numbers, total, format, byte = numbers, 0, string.format, string.byte
    for index = 1, #numbers do total = total + byte(format("%08x", numbers[index]), 8) end
    return total
  end
end

function features.format_float(size)
  local levels = map(create_numbers(size), function(number) return number / 64 end)
  return function()
    local levels, total, format = levels, 0, string.format
    for index = 1, #levels do total = total + #format("%.2f", levels[index]) end
    return total
  end
end

function features.format_debug(size)
  local numbers = create_numbers(size)
  return function() return #("[" .. table.concat(numbers, ", ") .. "]") end
end

function features.parse_integer(size)
  local texts = map(create_numbers(size), tostring)
  return function()
    local texts, total, tonumber = texts, 0, tonumber
    for index = 1, #texts do total = total ~ tonumber(texts[index]) end
    return total
  end
end

function features.parse_float(size)
  local texts = map(create_numbers(size), function(number) return (number >> 4) .. "." .. (number & 7) .. "5" end)
  return function()
    local texts, total, tonumber = texts, 0, tonumber
    for index = 1, #texts do total = total ~ tonumber(texts[index]) // 1 end
    return total
  end
end

function features.bytes_write(size)
  return function()
    local parts, pack = {}, string.pack
    for index = 0, size - 1 do parts[index + 1] = pack(">I2<i4", index & 0xFFFF, -index) end
    return table.concat(parts):byte(6 * size - 4)
  end
end

function features.bytes_read(size)
  local frame = ("\x01\x02abc\x7F"):rep(size)
  return function()
    local frame, total, unpack = frame, 0, string.unpack
    for index = 0, size - 1 do
      local first, second = unpack(">I2<i4", frame, 6 * index + 1)
      total = total + first + (second & 255)
    end
    return total
  end
end

-- Mathematics

local function count_above_one(size, compute)
  local levels = map(create_numbers(size), function(number) return (number & 255) / 32 + 0.015625 end)
  return function()
    local levels, compute, count = levels, compute, 0
    for index = 1, #levels do
      if compute(levels[index]) > 1.0 then count = count + 1 end
    end
    return count
  end
end

function features.math_sqrt(size)
  return count_above_one(size, math.sqrt)
end

function features.math_sin_cos(size)
  local sin, cos = math.sin, math.cos
  return count_above_one(size, function(level) return sin(level) + cos(level) end)
end

function features.math_exp_ln(size)
  local log, exp = math.log, math.exp
  return count_above_one(size, function(level) return log(level) + exp(-level) end)
end

function features.math_powf(size)
  return count_above_one(size, function(level) return level ^ 2.2 end)
end

function features.math_divide(size)
  local numbers = create_numbers(size)
  return function()
    local numbers, total = numbers, 0
    for index = 1, #numbers do
      local number = numbers[index]
      total = total ~ number // (number % 97 + 1)
    end
    return total
  end
end

return features
