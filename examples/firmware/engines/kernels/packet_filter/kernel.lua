local IP <const> = 15
local UDP <const> = 17
local is_open = {[53] = true, [67] = true, [123] = true, [5683] = true}

return function(packet)
  local length = #packet
  if length < IP + 19 or packet[13] << 8 | packet[14] ~= 0x0800 or packet[IP] >> 4 ~= 4 then return 0 end
  local udp = IP + (packet[IP] & 15) * 4
  if length < udp + 7 or packet[IP + 9] ~= UDP then return 0 end
  if (packet[IP + 6] << 8 | packet[IP + 7]) & 0x3FFF ~= 0 then return 0 end
  if packet[IP + 12] << 8 | packet[IP + 13] ~= 0xC0A8 then return 0 end
  local sum = 0
  for i = IP, udp - 1, 2 do sum = sum + (packet[i] << 8 | packet[i + 1]) end
  if (sum & 0xFFFF) + (sum >> 16) ~= 0xFFFF then return 0 end
  local port = packet[udp + 2] << 8 | packet[udp + 3]
  return is_open[port] and port or 0
end
