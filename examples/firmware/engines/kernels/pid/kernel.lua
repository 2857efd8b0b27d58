return function(step_count)
  local value, integral, previous_error = 0.0, 0.0, 0.0
  for _ = 1, step_count do
    local error = 50.0 - value
    integral = integral + error * 0.01
    local output = 2.2 * error + 0.7 * integral + 0.05 * (error - previous_error) / 0.01
    if output > 100.0 then output = 100.0 elseif output < 0.0 then output = 0.0 end
    previous_error = error
    value = value + (output - value) * 0.02
  end
  return value * 100.0 // 1
end
