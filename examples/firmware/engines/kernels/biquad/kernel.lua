local B0 <const> = 0.0675
local B1 <const> = 0.135
local B2 <const> = 0.0675
local A1 <const> = -1.143
local A2 <const> = 0.413

return function(samples)
  local state1, state2, peak = 0.0, 0.0, 0.0
  for i = 1, #samples do
    local input = samples[i] + 0.0
    local output = B0 * input + state1
    state1 = B1 * input - A1 * output + state2
    state2 = B2 * input - A2 * output
    if output > peak then peak = output end
  end
  return peak * 100.0 // 1
end
