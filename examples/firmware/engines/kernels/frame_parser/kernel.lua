local SYNC <const> = 0
local LENGTH <const> = 1
local PAYLOAD <const> = 2
local CHECKSUM <const> = 3

return function(data)
  local state, remaining, sum, total = SYNC, 0, 0, 0
  for i = 1, #data do
    local byte = data[i]
    if state == PAYLOAD then
      sum = sum + byte
      remaining = remaining - 1
      if remaining == 0 then state = CHECKSUM end
    elseif state == SYNC then
      if byte == 0x7E then state = LENGTH end
    elseif state == LENGTH then
      remaining = byte
      sum = 0
      if byte == 0 or byte > 32 then state = SYNC else state = PAYLOAD end
    else
      if sum & 0xFF == byte then total = total + sum end
      state = SYNC
    end
  end
  return total
end
