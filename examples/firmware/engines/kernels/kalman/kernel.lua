return function(samples)
  local estimate, variance = 0.0, 100.0
  for i = 1, #samples do
    variance = variance + 0.5
    local gain = variance / (variance + 16.0)
    estimate = estimate + gain * (samples[i] - estimate)
    variance = variance * (1.0 - gain)
  end
  return estimate * 10.0 // 1
end
