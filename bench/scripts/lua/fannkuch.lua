local function count_flips(order, scratch, n)
  for i = 1, n do scratch[i] = order[i] end
  local flips = 0
  while scratch[1] ~= 1 do
    local low, high = 1, scratch[1]
    while low < high do
      scratch[low], scratch[high] = scratch[high], scratch[low]
      low, high = low + 1, high - 1
    end
    flips = flips + 1
  end
  return flips
end

local function advance(order, turns, n)
  for i = 2, n do
    if turns[i] < i then
      local other = i % 2 == 1 and 1 or turns[i]
      order[other], order[i] = order[i], order[other]
      turns[i] = turns[i] + 1
      return true
    end
    turns[i] = 1
  end
  return false
end

local function fannkuch(n)
  local order, scratch, turns = {}, {}, {}
  for i = 1, n do order[i], scratch[i], turns[i] = i, i, 1 end
  local sum, most, sign = 0, 0, 1
  repeat
    local flips = count_flips(order, scratch, n)
    sum = sum + sign * flips
    sign = -sign
    if flips > most then most = flips end
  until not advance(order, turns, n)
  print(sum)
  print(most)
end

fannkuch(tonumber(arg[1]))
