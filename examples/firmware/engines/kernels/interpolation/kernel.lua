local POINT_COUNT <const> = 12
local readings = {0, 190, 420, 760, 1230, 1800, 2400, 2950, 3390, 3700, 3900, 4096}
local temperatures = {0, 150, 300, 450, 600, 750, 900, 1050, 1200, 1350, 1500, 1650}

local function interpolate_temperature(reading)
  local readings, temperatures, low, high = readings, temperatures, 1, POINT_COUNT
  while high - low > 1 do
    local middle = (low + high) >> 1
    if readings[middle] <= reading then low = middle else high = middle end
  end
  local rise = temperatures[high] - temperatures[low]
  return temperatures[low] + rise * (reading - readings[low]) // (readings[high] - readings[low])
end

return function(reading_count)
  local total = 0
  for i = 0, reading_count - 1 do total = total + interpolate_temperature(i * 773 & 4095) end
  return total
end
