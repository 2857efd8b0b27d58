local band, bor, bxor, rshift = bit.band, bit.bor, bit.bxor, bit.rshift
local SIZE = 1024

local cosines, sines = {}, {}
for k = 0, SIZE / 2 - 1 do
  local angle = -2 * math.pi * k / SIZE
  cosines[k], sines[k] = math.cos(angle), math.sin(angle)
end

local function transform(real, imaginary)
  local reversed = 0
  for i = 1, SIZE - 1 do
    local mask = rshift(SIZE, 1)
    while band(reversed, mask) ~= 0 do reversed, mask = bxor(reversed, mask), rshift(mask, 1) end
    reversed = bor(reversed, mask)
    if i < reversed then
      real[i], real[reversed] = real[reversed], real[i]
      imaginary[i], imaginary[reversed] = imaginary[reversed], imaginary[i]
    end
  end
  local half = 1
  while half < SIZE do
    local stride = SIZE / (2 * half)
    for start = 0, SIZE - 1, 2 * half do
      for k = 0, half - 1 do
        local i, j = start + k, start + k + half
        local cosine, sine = cosines[k * stride], sines[k * stride]
        local x = cosine * real[j] - sine * imaginary[j]
        local y = cosine * imaginary[j] + sine * real[j]
        real[j], imaginary[j] = real[i] - x, imaginary[i] - y
        real[i], imaginary[i] = real[i] + x, imaginary[i] + y
      end
    end
    half = half * 2
  end
end

local real, imaginary = {}, {}
for i = 0, SIZE - 1 do real[i], imaginary[i] = i * i % 17, 0 end
for _ = 1, tonumber(arg[1]) do
  transform(real, imaginary)
  transform(imaginary, real)
  for i = 0, SIZE - 1 do real[i], imaginary[i] = real[i] / SIZE, imaginary[i] / SIZE end
end
local sum = 0
for i = 0, SIZE - 1 do sum = sum + real[i] end
print(string.format("%.3f", sum))
