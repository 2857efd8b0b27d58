function rotate(point) return { x = point.y + 1, y = point.z, z = point.x } end

function call_method(n)
  local counter = new_counter()
  local total = 0
  for i = 0, n - 1 do total = counter:add(i) end
  return total
end
