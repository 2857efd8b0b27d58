return function(text)
  local total, sum, field, checksum, is_trailer = 0, 0, 0, 0, false
  for i = 1, #text do
    local byte = text[i]
    if byte == 0x24 then
      sum, field, checksum, is_trailer = 0, 0, 0, false
    elseif is_trailer then
      if byte == 0x0D and field == checksum then total = total + sum end
      field = field << 4 | (byte > 0x39 and byte - 55 or byte & 15)
    elseif byte == 0x2A then
      sum = sum + field
      field, is_trailer = 0, true
    else
      checksum = checksum ~ byte
      if byte == 0x2C then
        sum = sum + field
        field = 0
      elseif byte >= 0x30 and byte <= 0x39 then
        field = field * 10 + byte - 0x30
      end
    end
  end
  return total
end
