local WORD <const> = 282429536481
local HALF <const> = WORD // 2

-- Lua's division rounds down, so each of these needs one test where Crowny's needs two.
local function wrap(x)
  local r = x % WORD
  if r > HALF then return r - WORD end
  return r
end

local function div_nearest(a, b)
  if 2 * (a % b) > b then return a // b + 1 end
  return a // b
end

local function local_loop(n)
  local s, i = 0, 0
  while i < n do
    s = wrap(s + div_nearest(wrap(i * i), 7))
    i = i + 1
  end
  return s
end

local function nested_locals(n)
  local s = 0
  for i = 0, n - 1 do
    for j = 0, n - 1 do s = wrap(s + div_nearest(i * j, 7)) end
  end
  return s
end

local function leaf(i) return div_nearest(wrap(wrap(i * i) + i), 7) end

print(local_loop(10000000))

local total = 0
for i = 0, 2999 do
  for j = 0, 2999 do total = wrap(total + div_nearest(i * j, 7)) end
end
print(total)
print(nested_locals(3000))

total = 0
for i = 0, 999999 do total = wrap(total + leaf(i)) end
print(total)
