local function count_primes(n)
  local composite = {}
  for i = 1, n do composite[i] = false end
  local count = 0
  for i = 2, n do
    if not composite[i] then
      count = count + 1
      for multiple = i * i, n, i do composite[multiple] = true end
    end
  end
  return count
end

local n, total = tonumber(arg[1]), 0
for round = 0, 19 do total = total + count_primes(n + round) end
print(total)
