local byte, char, pack, unpack = string.byte, string.char, string.pack, string.unpack
local MASK = 0xFFFFFFFF
local BASE64_DIGITS = { [0] = 65, byte("BCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", 1, -1) }

local crc_table = {}
for value = 0, 255 do
  local crc = value
  for _ = 1, 8 do crc = crc & 1 == 1 and 0xEDB88320 ~ (crc >> 1) or crc >> 1 end
  crc_table[value] = crc
end

local function compute_crc32(data)
  local crc = MASK
  for i = 1, #data do crc = crc_table[(crc ~ byte(data, i)) & 0xFF] ~ (crc >> 8) end
  return crc ~ MASK
end

local function compute_adler32(data)
  local low, high = 1, 0
  for i = 1, #data do
    low = (low + byte(data, i)) % 65521
    high = (high + low) % 65521
  end
  return high * 65536 + low
end

local function compute_fnv1a(data)
  local hash = 0x811C9DC5
  for i = 1, #data do hash = (hash ~ byte(data, i)) * 0x01000193 & MASK end
  return hash
end

local function compute_root_fractions(count, exponent)
  local primes, fractions, candidate = {}, {}, 2
  while #primes < count do
    local is_prime = true
    for _, prime in ipairs(primes) do is_prime = is_prime and candidate % prime ~= 0 end
    if is_prime then
      primes[#primes + 1] = candidate
      fractions[#primes] = math.floor(candidate ^ exponent % 1 * 4294967296)
    end
    candidate = candidate + 1
  end
  return fractions
end

local initial_state = compute_root_fractions(8, 1 / 2)
local round_constants = compute_root_fractions(64, 1 / 3)

-- Rotations leave bits above the low 32, which the mask after each sum removes.
local function compress_block(state, schedule, data, offset)
  for i = 1, 16 do schedule[i] = unpack(">I4", data, offset + 4 * i - 4) end
  for i = 17, 64 do
    local x, y = schedule[i - 15], schedule[i - 2]
    local s0 = (x >> 7 | x << 25) ~ (x >> 18 | x << 14) ~ (x >> 3)
    local s1 = (y >> 17 | y << 15) ~ (y >> 19 | y << 13) ~ (y >> 10)
    schedule[i] = (schedule[i - 16] + s0 + schedule[i - 7] + s1) & MASK
  end
  local a, b, c, d, e, f, g, h = table.unpack(state)
  for i = 1, 64 do
    local s1 = (e >> 6 | e << 26) ~ (e >> 11 | e << 21) ~ (e >> 25 | e << 7)
    local t1 = h + s1 + ((e & f) ~ (~e & g)) + round_constants[i] + schedule[i]
    local s0 = (a >> 2 | a << 30) ~ (a >> 13 | a << 19) ~ (a >> 22 | a << 10)
    local t2 = s0 + ((a & b) ~ (a & c) ~ (b & c))
    h, g, f, e, d, c, b, a = g, f, e, (d + t1) & MASK, c, b, a, (t1 + t2) & MASK
  end
  for i, word in ipairs({ a, b, c, d, e, f, g, h }) do state[i] = (state[i] + word) & MASK end
end

local function compute_sha256(message)
  local padded = message .. "\128" .. ("\0"):rep((55 - #message) % 64) .. pack(">I8", 8 * #message)
  local state, schedule = { table.unpack(initial_state) }, {}
  for offset = 1, #padded, 64 do compress_block(state, schedule, padded, offset) end
  return pack(">I4I4I4I4I4I4I4I4", table.unpack(state))
end

local function encode_base64(data)
  local parts = {}
  for offset = 1, #data, 3 do
    local first, second, third = byte(data, offset, offset + 2)
    local group = first * 65536 + (second or 0) * 256 + (third or 0)
    parts[#parts + 1] = char(BASE64_DIGITS[group >> 18], BASE64_DIGITS[group >> 12 & 63],
      second and BASE64_DIGITS[group >> 6 & 63] or 61, third and BASE64_DIGITS[group & 63] or 61)
  end
  return table.concat(parts)
end

local message, digest = ("abc"):rep(333), ""
local crc, adler, fnv = 0, 0, 0
for index = 0, tonumber(arg[1]) - 1 do
  crc = crc ~ compute_crc32(message)
  adler = adler ~ compute_adler32(message)
  fnv = fnv ~ compute_fnv1a(message)
  digest = compute_sha256(message)
  message = encode_base64(digest .. message:sub(1, 700 + index % 50))
end
print(string.format("crc32 %08x, adler32 %08x, fnv1a %08x", crc, adler, fnv))
print("sha256 " .. encode_base64(digest))
