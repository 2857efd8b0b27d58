local TCP, UDP = 6, 17
local byte, char, floor = string.byte, string.char, math.floor

local function u16(value)
  return char(floor(value / 256), value % 256)
end

local function capture(n)
  local packets, seed = {}, 42
  for id = 0, n - 1 do
    seed = seed * 16807 % 2147483647
    local payload = seed % 16
    local protocol = seed % 3 == 0 and TCP or UDP
    local words = { 0x4500, 24 + 2 * payload, id % 65536, 0, 0x4000 + protocol, 0, 0x0A00, seed % 251, 0x0A00, 1 }
    local sum = id % 16 == 0 and 1 or 0
    for i = 1, 10 do sum = sum + words[i] end
    words[6] = 0xFFFF - sum % 0xFFFF
    words[11], words[12] = seed % 60000, seed % 2048
    for word = 0, payload - 1 do words[13 + word] = word end
    for i = 1, #words do words[i] = u16(words[i]) end
    packets[id + 1] = table.concat(words)
  end
  return table.concat(packets)
end

local function accepted_bytes(data)
  local accepted, at = 0, 1
  while at <= #data do
    local first, _, high, low = byte(data, at, at + 3)
    local header, length = first % 16 * 4, high * 256 + low
    local sum = 0
    for word = at, at + header - 1, 4 do
      local a, b, c, d = byte(data, word, word + 3)
      sum = sum + (a + c) * 256 + b + d
    end
    if sum % 0xFFFF == 0 and byte(data, at + 9) == UDP then
      high, low = byte(data, at + header + 2, at + header + 3)
      if high * 256 + low < 1024 then accepted = accepted + length end
    end
    at = at + length
  end
  return accepted
end

local data, total = capture(tonumber(arg[1])), 0
for _ = 1, 50 do total = total + accepted_bytes(data) end
print(#data)
print(total)
