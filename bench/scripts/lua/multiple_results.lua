local function divide_integer(a, b) return a // b, a % b end

local total = 0
for i = 0, tonumber(arg[1]) - 1 do
  local quotient, remainder = divide_integer(i, 7)
  total = total + quotient % 3 + remainder
end
print(total)
