local WIDTH <const> = 5
local window = {0, 0, 0, 0, 0}

return function(samples)
  local window, total = window, 0
  for start = 0, #samples - WIDTH do
    for i = 1, WIDTH do
      local sample, j = samples[start + i], i
      while j > 1 and window[j - 1] > sample do
        window[j] = window[j - 1]
        j = j - 1
      end
      window[j] = sample
    end
    total = total + window[WIDTH // 2 + 1]
  end
  return total
end
