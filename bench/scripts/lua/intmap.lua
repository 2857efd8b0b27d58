local function churn(n)
  local counts, seed, found, removed = {}, 42, 0, 0
  for step = 0, 10 * n - 1 do
    seed = seed * 16807 % 2147483647
    local key, action = seed % n * 7919, step % 4
    local count = counts[key]
    if action < 2 then
      counts[key] = (count or 0) + 1
    elseif action == 2 then
      found = found + (count or 0)
    elseif count then
      removed = removed + count
      counts[key] = nil
    end
  end
  print(found)
  print(removed)
end

churn(tonumber(arg[1]))
