local names = { "turn_on", "turn_off", "set_level", "set_color", "open", "close", "lock", "unlock" }
local total = 0
for i = 0, tonumber(arg[1]) - 1 do
  local name = names[i % 8 + 1]
  total = total + (name == "turn_on" and 1 or name == "turn_off" and 2 or name == "set_level" and 3
    or name == "set_color" and 4 or name == "open" and 5 or name == "close" and 6 or name == "lock" and 7 or 8)
end
print(total)
