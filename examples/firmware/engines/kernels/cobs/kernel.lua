local frame = {}
for i = 1, 256 do frame[i] = 0 end

return function(data)
  local frame, code_index, next_index = frame, 1, 2
  for i = 1, #data do
    local byte = data[i]
    if byte == 0 then
      frame[code_index] = next_index - code_index
      code_index = next_index
    else
      frame[next_index] = byte
    end
    next_index = next_index + 1
  end
  frame[code_index] = next_index - code_index

  local sum, checksum = 0, 0
  for i = 1, next_index - 1 do
    sum = sum + frame[i]
    checksum = checksum + sum
  end
  return checksum
end
