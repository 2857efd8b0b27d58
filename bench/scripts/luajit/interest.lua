local floor = math.floor

local function grow(principal, basis_points, periods)
  local balance = principal
  for _ = 1, periods do balance = balance + floor(balance * basis_points / 10000) end
  return balance
end

local total = 0
for scenario = 0, 199999 do total = total + grow(100000 + scenario % 1000, 10 + scenario % 90, 60) end
print(total)
