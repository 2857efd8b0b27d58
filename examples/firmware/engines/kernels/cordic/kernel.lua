local STEP_COUNT <const> = 12
local angles = {12868, 7596, 4014, 2037, 1023, 512, 256, 128, 64, 32, 16, 8}

-- Lua's shift is logical, so this divides.
local function compute_sine(rest)
  local angles, x, y, scale = angles, 9949, 0, 1
  for step = 1, STEP_COUNT do
    local dx, dy = y // scale, x // scale
    if rest >= 0 then
      x = x - dx
      y = y + dy
      rest = rest - angles[step]
    else
      x = x + dx
      y = y - dy
      rest = rest + angles[step]
    end
    scale = scale + scale
  end
  return y
end

return function(angle_count)
  local total = 0
  for i = 0, angle_count - 1 do total = total + compute_sine(i * 400) end
  return total
end
