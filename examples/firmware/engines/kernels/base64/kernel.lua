local alphabet = {
  65, 66, 67, 68, 69, 70, 71, 72, 73, 74, 75, 76, 77, 78, 79, 80,
  81, 82, 83, 84, 85, 86, 87, 88, 89, 90, 97, 98, 99, 100, 101, 102,
  103, 104, 105, 106, 107, 108, 109, 110, 111, 112, 113, 114, 115, 116, 117, 118,
  119, 120, 121, 122, 48, 49, 50, 51, 52, 53, 54, 55, 56, 57, 43, 47,
}
local text = {}
for i = 1, 256 do text[i] = 0 end

return function(data)
  local alphabet, text, last = alphabet, text, 0
  for i = 1, #data - 2, 3 do
    local group = data[i] << 16 | data[i + 1] << 8 | data[i + 2]
    text[last + 1] = alphabet[(group >> 18) + 1]
    text[last + 2] = alphabet[(group >> 12 & 63) + 1]
    text[last + 3] = alphabet[(group >> 6 & 63) + 1]
    text[last + 4] = alphabet[(group & 63) + 1]
    last = last + 4
  end
  local sum = 0
  for i = 1, last do sum = sum + text[i] end
  return sum
end
