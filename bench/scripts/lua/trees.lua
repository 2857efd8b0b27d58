local function build(depth)
  if depth == 0 then return {} end
  return { build(depth - 1), build(depth - 1) }
end

local function count(node)
  if not node[1] then return 1 end
  return 1 + count(node[1]) + count(node[2])
end

local n = tonumber(arg[1])
local kept = build(n)
for depth = 4, 8, 2 do
  local nodes = 0
  for _ = 1, 2 ^ (n - depth + 2) do nodes = nodes + count(build(depth)) end
  print(nodes)
end
print(count(kept))
