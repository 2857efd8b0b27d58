local band, bxor, rshift, abs, min = bit.band, bit.bxor, bit.rshift, math.abs, math.min
local WIDTH, HEIGHT = 160, 120
local BLUR = { [0] = 1, 2, 1, 2, 4, 2, 1, 2, 1 }

local function create_zeros(count)
  local zeros = {}
  for index = 0, count - 1 do zeros[index] = 0 end
  return zeros
end

local function blur_image(source, target)
  for y = 1, HEIGHT - 2 do
    for x = 1, WIDTH - 2 do
      local sum = 0
      for row = 0, 2 do
        for column = 0, 2 do sum = sum + BLUR[row * 3 + column] * source[(y + row - 1) * WIDTH + x + column - 1] end
      end
      target[y * WIDTH + x] = rshift(sum, 4)
    end
  end
end

local function count_gradients(image, histogram)
  for y = 1, HEIGHT - 2 do
    for x = 1, WIDTH - 2 do
      local above, centre, below = (y - 1) * WIDTH + x, y * WIDTH + x, (y + 1) * WIDTH + x
      local horizontal = image[above + 1] + 2 * image[centre + 1] + image[below + 1]
        - image[above - 1] - 2 * image[centre - 1] - image[below - 1]
      local vertical = image[below - 1] + 2 * image[below] + image[below + 1]
        - image[above - 1] - 2 * image[above] - image[above + 1]
      local gradient = min(abs(horizontal) + abs(vertical), 255)
      histogram[gradient] = histogram[gradient] + 1
    end
  end
end

local image, blurred, histogram = create_zeros(WIDTH * HEIGHT), create_zeros(WIDTH * HEIGHT), create_zeros(256)
for frame = 0, tonumber(arg[1]) - 1 do
  for y = 0, HEIGHT - 1 do
    for x = 0, WIDTH - 1 do image[y * WIDTH + x] = band(bxor(x + frame, y), 32) * 4 + band(x * y + frame, 31) end
  end
  blur_image(image, blurred)
  count_gradients(blurred, histogram)
end
local total = 0
for gradient = 0, 255 do total = total + gradient * histogram[gradient] end
print(string.format("%d edge pixels, total gradient %d", histogram[255], total))
