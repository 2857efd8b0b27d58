local host_add, tick = host_add, tick

function script_add(a, b) return a + b end

function call_host(n)
  local sum = 0
  for i = 0, n - 1 do sum = host_add(sum, i) end
  return sum
end

local function chain(links)
  local head
  for i = 0, links - 1 do head = { i, head } end
  return head
end

function keep(links)
  kept = chain(links)
  collectgarbage()
  return collectgarbage("count") * 1024
end

function litter(links)
  for _ = 1, 3 * links // 100 do
    chain(100)
    tick()
  end
end
