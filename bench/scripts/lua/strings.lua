local function rows_as_text(rows)
  local lines = {}
  for row = 0, rows - 1 do
    local line = "row" .. row
    for column = 1, 8 do line = line .. "," .. row * column % 1000 end
    lines[row + 1] = line
  end
  return table.concat(lines, "\n")
end

local n = tonumber(arg[1])
local text = rows_as_text(n)
print(#text)
print(text:find("row" .. n - 1 .. ",", 1, true) - 1)
