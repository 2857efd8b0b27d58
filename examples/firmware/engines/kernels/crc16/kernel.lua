return function(data)
  local crc = 0xFFFF
  for i = 1, #data do
    crc = crc ~ data[i]
    for _ = 1, 8 do
      if crc & 1 ~= 0 then crc = (crc >> 1) ~ 0xA001 else crc = crc >> 1 end
    end
  end
  return crc
end
