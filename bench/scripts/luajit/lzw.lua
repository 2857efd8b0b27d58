local byte = string.byte
local WORDS = { "the ", "sensor ", "reads ", "a ", "value ", "of ", "twenty ", "degrees, ", "and ", "sleeps.\n", "wakes " }
local MAX_CODES = 4096

local function compress(data)
  local dictionary, next_code, codes, count, prefix = {}, 256, {}, 0, byte(data, 1)
  for index = 2, #data do
    local value = byte(data, index)
    local key = prefix * 256 + value
    local code = dictionary[key]
    if code then
      prefix = code
    else
      count = count + 1
      codes[count] = prefix
      if next_code < MAX_CODES then dictionary[key], next_code = next_code, next_code + 1 end
      prefix = value
    end
  end
  codes[count + 1] = prefix
  return codes
end

local function restore(codes)
  local output, length, firsts, lasts = {}, 0, {}, {}
  for number = 1, #codes do
    local code, start = codes[number], length + 1
    if code < 256 then
      length = length + 1
      output[length] = code
    else
      for index = firsts[code - 255], lasts[code - 255] do
        length = length + 1
        output[length] = output[index]
      end
    end
    if 255 + number < MAX_CODES then firsts[number], lasts[number] = start, length + 1 end
  end
  return output
end

local function is_equal(output, data)
  for index = 1, #data do
    if output[index] ~= byte(data, index) then return false end
  end
  return #output == #data
end

local seed, code_count, intact_count = 42, 0, 0
for _ = 1, tonumber(arg[1]) do
  local parts, count, length = {}, 0, 0
  while length < 20000 do
    seed = seed * 16807 % 2147483647
    local word = WORDS[seed % 11 + 1]
    count, length = count + 1, length + #word
    parts[count] = word
  end
  local data = table.concat(parts)
  local codes = compress(data)
  code_count = code_count + #codes
  if is_equal(restore(codes), data) then intact_count = intact_count + 1 end
end
print(code_count .. " codes, " .. intact_count .. " blocks intact")
