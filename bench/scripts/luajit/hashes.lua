local byte, char = string.byte, string.char
local band, bnot, bor, bxor, lshift, rshift, ror = bit.band, bit.bnot, bit.bor, bit.bxor, bit.lshift, bit.rshift, bit.ror
local tobit, tohex = bit.tobit, bit.tohex
local BASE64_DIGITS = { [0] = 65, byte("BCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/", 1, -1) }

local crc_table = {}
for value = 0, 255 do
  local crc = value
  for _ = 1, 8 do crc = band(crc, 1) == 1 and bxor(0xEDB88320, rshift(crc, 1)) or rshift(crc, 1) end
  crc_table[value + 1] = crc
end

local function compute_crc32(data)
  local crc = -1
  for i = 1, #data do crc = bxor(crc_table[band(bxor(crc, byte(data, i)), 0xFF) + 1], rshift(crc, 8)) end
  return bnot(crc)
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
  local hash = tobit(0x811C9DC5)
  for i = 1, #data do
    -- The whole product would not be exact in a double.
    hash = bxor(hash, byte(data, i))
    hash = tobit(hash * 0x193 + lshift(hash, 24))
  end
  return hash
end

local function compute_root_fractions(count, exponent)
  local primes, fractions, candidate = {}, {}, 2
  while #primes < count do
    local is_prime = true
    for _, prime in ipairs(primes) do is_prime = is_prime and candidate % prime ~= 0 end
    if is_prime then
      primes[#primes + 1] = candidate
      fractions[#primes] = tobit(math.floor(candidate ^ exponent % 1 * 4294967296))
    end
    candidate = candidate + 1
  end
  return fractions
end

local initial_state = compute_root_fractions(8, 1 / 2)
local round_constants = compute_root_fractions(64, 1 / 3)

local function compress_block(state, schedule, data, offset)
  for i = 1, 16 do
    local first, second, third, fourth = byte(data, offset + 4 * i - 4, offset + 4 * i - 1)
    schedule[i] = bor(lshift(first, 24), lshift(second, 16), lshift(third, 8), fourth)
  end
  for i = 17, 64 do
    local x, y = schedule[i - 15], schedule[i - 2]
    local s0 = bxor(ror(x, 7), ror(x, 18), rshift(x, 3))
    local s1 = bxor(ror(y, 17), ror(y, 19), rshift(y, 10))
    schedule[i] = tobit(schedule[i - 16] + s0 + schedule[i - 7] + s1)
  end
  local a, b, c, d, e, f, g, h = unpack(state)
  for i = 1, 64 do
    local s1 = bxor(ror(e, 6), ror(e, 11), ror(e, 25))
    local t1 = h + s1 + bxor(band(e, f), band(bnot(e), g)) + round_constants[i] + schedule[i]
    local s0 = bxor(ror(a, 2), ror(a, 13), ror(a, 22))
    local t2 = s0 + bxor(band(a, b), band(a, c), band(b, c))
    h, g, f, e, d, c, b, a = g, f, e, tobit(d + t1), c, b, a, tobit(t1 + t2)
  end
  for i, word in ipairs({ a, b, c, d, e, f, g, h }) do state[i] = tobit(state[i] + word) end
end

local function encode_word(word)
  return char(rshift(word, 24), band(rshift(word, 16), 255), band(rshift(word, 8), 255), band(word, 255))
end

local function compute_sha256(message)
  local padded = message .. "\128" .. ("\0"):rep((55 - #message) % 64) .. encode_word(0) .. encode_word(8 * #message)
  local state, schedule = { unpack(initial_state) }, {}
  for offset = 1, #padded, 64 do compress_block(state, schedule, padded, offset) end
  for i = 1, 8 do state[i] = encode_word(state[i]) end
  return table.concat(state)
end

local function encode_base64(data)
  local parts = {}
  for offset = 1, #data, 3 do
    local first, second, third = byte(data, offset, offset + 2)
    local group = first * 65536 + (second or 0) * 256 + (third or 0)
    parts[#parts + 1] = char(BASE64_DIGITS[rshift(group, 18)], BASE64_DIGITS[band(rshift(group, 12), 63)],
      second and BASE64_DIGITS[band(rshift(group, 6), 63)] or 61, third and BASE64_DIGITS[band(group, 63)] or 61)
  end
  return table.concat(parts)
end

local message, digest = ("abc"):rep(333), ""
local crc, adler, fnv = 0, 0, 0
for index = 0, tonumber(arg[1]) - 1 do
  crc = bxor(crc, compute_crc32(message))
  adler = bxor(adler, compute_adler32(message))
  fnv = bxor(fnv, compute_fnv1a(message))
  digest = compute_sha256(message)
  message = encode_base64(digest .. message:sub(1, 700 + index % 50))
end
print(string.format("crc32 %s, adler32 %s, fnv1a %s", tohex(crc), tohex(adler), tohex(fnv)))
print("sha256 " .. encode_base64(digest))
