local LETTER = "<h1>Dear <<&name>>,</h1><p>Order <<order>> of <<&item>> ships to <<city>>."
  .. "<<?express>> It arrives tomorrow<<?gift>>, wrapped for <<&name>><</>>.<</>></p><p>Total: <<total>></p>"
local ENTITIES = { ["&"] = "&amp;", ["<"] = "&lt;" }

local function parse_template(text)
  local open_sections, offset = { {} }, 1
  while true do
    local parts = open_sections[#open_sections]
    local first, last, sigil, name = text:find("<<([&?/]?)(%a*)>>", offset)
    parts[#parts + 1] = { kind = "text", text = text:sub(offset, (first or 0) - 1) }
    if not first then return parts end
    if sigil == "?" then
      open_sections[#open_sections + 1] = {}
      parts[#parts + 1] = { kind = "section", name = name, body = open_sections[#open_sections] }
    elseif sigil == "/" then
      open_sections[#open_sections] = nil
    else
      parts[#parts + 1] = { kind = sigil == "&" and "escaped" or "field", name = name }
    end
    offset = last + 1
  end
end

local function escape_text(text)
  if not (text:find("&", 1, true) or text:find("<", 1, true)) then return text end
  return (text:gsub("[&<]", ENTITIES))
end

local function render_parts(parts, fields, output)
  for index = 1, #parts do
    local part = parts[index]
    local kind = part.kind
    if kind == "text" then output[#output + 1] = part.text
    elseif kind == "field" then output[#output + 1] = fields[part.name]
    elseif kind == "escaped" then output[#output + 1] = escape_text(fields[part.name])
    elseif fields[part.name] then render_parts(part.body, fields, output) end
  end
end

local names = { "Ada", "Grace & Howard", "Edsger", "Barbara <B>" }
local items = { "nuts & bolts", "a kettle", "ten metres of cable" }
local cities = { "Oslo", "Lima", "Pune", "Accra", "Kyoto" }
local letter, seed, size, checksum = parse_template(LETTER), 42, 0, 0
for order = 0, tonumber(arg[1]) - 1 do
  seed = seed * 16807 % 2147483647
  local fields = { name = names[seed % 4 + 1], item = items[seed % 3 + 1], city = cities[seed % 5 + 1], order = tostring(order) }
  fields.total = string.format("%d.%02d", seed % 500, seed % 97)
  if seed % 7 < 3 then fields.express = "yes" end
  if seed % 11 < 4 then fields.gift = "yes" end
  local output = {}
  render_parts(letter, fields, output)
  local text = table.concat(output)
  size, checksum = size + #text, checksum + text:byte(seed % #text + 1)
end
print(string.format("%d bytes, checksum %d", size, checksum))
