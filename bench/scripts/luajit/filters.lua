local sin, cos, PI, rshift = math.sin, math.cos, math.pi, bit.rshift
local BLOCK_SIZE, SAMPLE_RATE, TAU = 256, 8000, 2 * PI

local function create_zeros(size)
  local zeros = {}
  for i = 1, size do zeros[i] = 0.0 end
  return zeros
end

local Median = {}
Median.__index = Median

function Median.new(size)
  return setmetatable({ history = create_zeros(size), sorted = create_zeros(size), cursor = 1 }, Median)
end

function Median:process_sample(sample)
  local history, sorted = self.history, self.sorted
  local oldest, size = history[self.cursor], #history
  history[self.cursor] = sample
  self.cursor = self.cursor % size + 1
  local index = 1
  while sorted[index] ~= oldest do index = index + 1 end
  table.remove(sorted, index)
  index = 1
  while index < size and sorted[index] <= sample do index = index + 1 end
  table.insert(sorted, index, sample)
  return sorted[rshift(size, 1) + 1]
end

local Biquad = {}
Biquad.__index = Biquad

function Biquad.design_low_pass(cutoff, quality)
  local angle = TAU * cutoff / SAMPLE_RATE
  local alpha = sin(angle) / (2 * quality)
  local scale = 1 / (1 + alpha)
  local b1 = (1 - cos(angle)) * scale
  local biquad = { b0 = b1 / 2, b1 = b1, a1 = -2 * cos(angle) * scale, a2 = (1 - alpha) * scale, z1 = 0.0, z2 = 0.0 }
  return setmetatable(biquad, Biquad)
end

function Biquad:process_sample(sample)
  local output = self.b0 * sample + self.z1
  self.z1 = self.b1 * sample - self.a1 * output + self.z2
  self.z2 = self.b0 * sample - self.a2 * output
  return output
end

local Fir = {}
Fir.__index = Fir

function Fir.design_hann(size)
  local taps, total = {}, 0
  for i = 1, size do
    taps[i] = 1 - cos(TAU * i / (size + 1))
    total = total + taps[i]
  end
  for i = 1, size do taps[i] = taps[i] / total end
  return setmetatable({ taps = taps, history = create_zeros(size), cursor = 0 }, Fir)
end

function Fir:process_sample(sample)
  local history, taps = self.history, self.taps
  local size, output = #history, 0.0
  history[self.cursor + 1] = sample
  local cursor = (self.cursor + 1) % size
  self.cursor = cursor
  for i = 1, size do output = output + taps[i] * history[(cursor + i - 1) % size + 1] end
  return output
end

local function create_kalman(process_noise, sensor_noise)
  local estimate, variance = 0.0, 1.0
  return function(sample)
    variance = variance + process_noise
    local gain = variance / (variance + sensor_noise)
    estimate = estimate + gain * (sample - estimate)
    variance = variance * (1 - gain)
    return estimate
  end
end

local function compute_fft(real, imaginary)
  local size, reversed = #real, 0
  for i = 2, size do
    local bit = rshift(size, 1)
    while reversed >= bit do reversed, bit = reversed - bit, rshift(bit, 1) end
    reversed = reversed + bit
    local j = reversed + 1
    if i < j then
      real[i], real[j] = real[j], real[i]
      imaginary[i], imaginary[j] = imaginary[j], imaginary[i]
    end
  end
  local half = 1
  while half < size do
    for k = 0, half - 1 do
      local angle = -PI * k / half
      local cosine, sine = cos(angle), sin(angle)
      for i = k + 1, size, 2 * half do
        local j = i + half
        local x = cosine * real[j] - sine * imaginary[j]
        local y = cosine * imaginary[j] + sine * real[j]
        real[j], imaginary[j] = real[i] - x, imaginary[i] - y
        real[i], imaginary[i] = real[i] + x, imaginary[i] + y
      end
    end
    half = half * 2
  end
end

local median, biquad, fir = Median.new(5), Biquad.design_low_pass(1000, 0.707), Fir.design_hann(9)
local kalman, power, seed = create_kalman(0.5, 0.2), create_zeros(BLOCK_SIZE / 2), 42
for block = 0, tonumber(arg[1]) - 1 do
  local real, imaginary = {}, create_zeros(BLOCK_SIZE)
  for i = 0, BLOCK_SIZE - 1 do
    seed = seed * 16807 % 2147483647
    local noise = seed % 50 == 0 and 8.0 or seed % 1000 / 1000 - 0.5
    local sample = sin(TAU * 440 * (block * BLOCK_SIZE + i) / SAMPLE_RATE) + noise
    real[i + 1] = kalman(fir:process_sample(biquad:process_sample(median:process_sample(sample))))
  end
  compute_fft(real, imaginary)
  for bin = 1, #power do power[bin] = power[bin] + real[bin] * real[bin] + imaginary[bin] * imaginary[bin] end
end
local peak_bin, total = 1, 0
for bin, value in ipairs(power) do
  total = total + value
  if value > power[peak_bin] then peak_bin = bin end
end
local peak = power[peak_bin]
print(string.format("peak at %.2f Hz", (peak_bin - 1) * SAMPLE_RATE / BLOCK_SIZE))
print(string.format("%.3f dB above the rest", 10 * math.log(peak / (total - peak), 10)))
