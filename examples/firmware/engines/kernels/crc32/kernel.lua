local crc_table = {}
for i = 0, 255 do
  local crc = i
  for _ = 1, 8 do
    if crc & 1 ~= 0 then crc = (crc >> 1) ~ 0xEDB88320 else crc = crc >> 1 end
  end
  crc_table[i] = crc
end

return function(data)
  local crc_table, crc = crc_table, 0xFFFFFFFF
  for i = 1, #data do crc = crc_table[(crc ~ data[i]) & 0xFF] ~ (crc >> 8) end
  return ~crc
end
