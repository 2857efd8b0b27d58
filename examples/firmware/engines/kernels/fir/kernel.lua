local taps = {-120, -340, -210, 610, 2100, 3900, 5200, 5244, 5244, 5200, 3900, 2100, 610, -210, -340, -120}
local samples = {}
for i = 0, 143 do samples[i + 1] = i * 773 % 4096 - 2048 end

return function(output_count)
  local taps, samples, total = taps, samples, 0
  for i = 0, output_count - 1 do
    local sum = 0
    for j = 1, 16 do sum = sum + taps[j] * samples[i + j] end
    total = total + sum // 32768
  end
  return total
end
