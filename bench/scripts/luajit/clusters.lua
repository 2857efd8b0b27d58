local DIMENSIONS, CLUSTER_COUNT = 6, 12
local seed = 42

local function draw_random(bound)
  seed = seed * 16807 % 2147483647
  return seed % bound
end

local function find_nearest(point, centres)
  local nearest, min_distance = 1, math.huge
  for index = 1, #centres do
    local centre, distance = centres[index], 0
    for axis = 1, #point do
      local difference = point[axis] - centre[axis]
      distance = distance + difference * difference
    end
    if distance < min_distance then nearest, min_distance = index, distance end
  end
  return nearest, min_distance
end

local function move_centres(points, centres)
  local sums, counts, total_error = {}, {}, 0
  for index = 1, CLUSTER_COUNT do
    sums[index], counts[index] = {}, 0
    for axis = 1, DIMENSIONS do sums[index][axis] = 0 end
  end
  for index = 1, #points do
    local point = points[index]
    local nearest, distance = find_nearest(point, centres)
    local sum = sums[nearest]
    total_error, counts[nearest] = total_error + distance, counts[nearest] + 1
    for axis = 1, DIMENSIONS do sum[axis] = sum[axis] + point[axis] end
  end
  for index = 1, CLUSTER_COUNT do
    if counts[index] > 0 then
      centres[index] = sums[index]
      for axis = 1, DIMENSIONS do centres[index][axis] = sums[index][axis] / counts[index] end
    end
  end
  return total_error
end

local points, min_error = {}, math.huge
for index = 1, 3000 do
  points[index] = {}
  for axis = 1, DIMENSIONS do points[index][axis] = draw_random(1000) / 10 end
end
for _ = 1, tonumber(arg[1]) do
  local centres = {}
  for index = 1, CLUSTER_COUNT do centres[index] = points[draw_random(3000) + 1] end
  for _ = 1, 10 do min_error = math.min(min_error, move_centres(points, centres)) end
end
print(string.format("%.2f", min_error))
