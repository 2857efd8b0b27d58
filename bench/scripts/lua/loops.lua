local function longest_chain(n)
  local longest = 0
  for start = 1, n do
    local x, steps = start, 0
    while x ~= 1 do
      if x % 2 == 0 then x = x // 2 else x = 3 * x + 1 end
      steps = steps + 1
    end
    if steps > longest then longest = steps end
  end
  return longest
end

print(longest_chain(tonumber(arg[1])))
