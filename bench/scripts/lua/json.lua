local byte, find, format, sub = string.byte, string.find, string.format, string.sub

local NULL = {}
local ESCAPES = { n = "\n", t = "\t" }

-- Each parser returns its value and the offset after it.
local parse_value

local function skip_spaces(text, offset)
  return find(text, "[^ \n\t\r]", offset) or #text + 1
end

local function expect_character(text, offset, character)
  offset = skip_spaces(text, offset)
  if sub(text, offset, offset) ~= character then
    error(format("expected %s at offset %d", character, offset - 1), 0)
  end
  return offset + 1
end

local function parse_string(text, offset)
  offset = expect_character(text, offset, '"')
  local result = ""
  while true do
    local stop = find(text, '["\\]', offset) or error("unterminated string", 0)
    result = result .. sub(text, offset, stop - 1)
    if byte(text, stop) == 34 then return result, stop + 1 end
    local escape = sub(text, stop + 1, stop + 1)
    result = result .. (ESCAPES[escape] or escape)
    offset = stop + 2
  end
end

local function parse_number(text, offset)
  local _, stop = find(text, "^[-+.%deE]+", offset)
  return tonumber(sub(text, offset, stop)) or error("invalid number", 0), stop + 1
end

local function parse_keyword(text, offset, keyword, value)
  if sub(text, offset, offset + #keyword - 1) ~= keyword then
    error(format("expected a value at offset %d", offset - 1), 0)
  end
  return value, offset + #keyword
end

local function parse_array(text, offset)
  local items, count = {}, 0
  while true do
    offset = skip_spaces(text, offset)
    if byte(text, offset) == 93 then return items, offset + 1 end
    if count > 0 then offset = expect_character(text, offset, ",") end
    count = count + 1
    items[count], offset = parse_value(text, offset)
  end
end

local function parse_object(text, offset)
  local members, key = {}, nil
  while true do
    offset = skip_spaces(text, offset)
    if byte(text, offset) == 125 then return members, offset + 1 end
    if key then offset = expect_character(text, offset, ",") end
    key, offset = parse_string(text, offset)
    members[key], offset = parse_value(text, expect_character(text, offset, ":"))
  end
end

function parse_value(text, offset)
  offset = skip_spaces(text, offset)
  local first = byte(text, offset) or -1
  if first == 123 then return parse_object(text, offset + 1)
  elseif first == 91 then return parse_array(text, offset + 1)
  elseif first == 34 then return parse_string(text, offset)
  elseif first == 45 or first >= 48 and first <= 57 then return parse_number(text, offset)
  elseif first == 116 then return parse_keyword(text, offset, "true", true)
  elseif first == 102 then return parse_keyword(text, offset, "false", false)
  else return parse_keyword(text, offset, "null", NULL) end
end

local function serialise_json(value)
  local kind = type(value)
  if value == NULL then return "null"
  elseif kind == "boolean" then return tostring(value)
  elseif kind == "number" then return format("%.14g", value)
  elseif kind == "string" then return '"' .. value:gsub('"', '\\"'):gsub("\n", "\\n") .. '"' end
  local parts = {}
  if #value > 0 then
    for index, item in ipairs(value) do parts[index] = serialise_json(item) end
    return "[" .. table.concat(parts, ",") .. "]"
  end
  for key, member in pairs(value) do parts[#parts + 1] = '"' .. key .. '":' .. serialise_json(member) end
  return "{" .. table.concat(parts, ",") .. "}"
end

local function sum_numbers(value)
  local kind = type(value)
  if kind == "number" then return value elseif kind ~= "table" then return 0 end
  local total = 0
  for _, member in pairs(value) do total = total + sum_numbers(member) end
  return total
end

local function generate_document(record_count)
  local records, seed = {}, 42
  for id = 0, record_count - 1 do
    seed = seed * 16807 % 2147483647
    records[id + 1] = format('{"id": %d, "name": "sensor \\"%d\\"", "online": %s, "parent": null, '
      .. '"position": {"x": %d.25, "y": -%d.5}, "samples": [%d, %d, %d, 1e3]}',
      id, seed % 1000, tostring(seed % 3 ~= 0), seed % 90, seed % 180, seed % 7, seed % 101, seed % 4096)
  end
  return "[" .. table.concat(records, ",\n") .. "]"
end

local text = generate_document(tonumber(arg[1]))
local records = parse_value(text, 1)
local online_count = 0
for _, record in ipairs(records) do
  if record.online == true then online_count = online_count + 1 end
end
print(format("%d bytes, %d records, %d online", #text, #records, online_count))
print(format("sum %.2f, serialised %d bytes", sum_numbers(records), #serialise_json(records)))
print((select(2, pcall(parse_value, '{"a": [1 2]}', 1))))
