local sqrt, floor, max = math.sqrt, math.floor, math.max

local function add_scaled(a, b, factor) return { x = a.x + b.x * factor, y = a.y + b.y * factor, z = a.z + b.z * factor } end
local function dot(a, b) return a.x * b.x + a.y * b.y + a.z * b.z end

local function normalise(a)
  local length = sqrt(dot(a, a))
  return { x = a.x / length, y = a.y / length, z = a.z / length }
end

local spheres = { { centre = { x = 0, y = -1001, z = 5 }, radius = 1000, shade = 0.4 } }
for index = 0, 7 do
  local centre = { x = index % 4 * 1.5 - 2.25, y = floor(index / 4) * 1.4 - 0.4, z = 5 + index % 3 }
  spheres[#spheres + 1] = { centre = centre, radius = 0.6, shade = 0.3 + index * 0.08 }
end
local light = normalise({ x = -1, y = 2, z = -1.5 })

local function find_hit(origin, direction)
  local nearest, min_distance = nil, 1e9
  for index = 1, #spheres do
    local sphere = spheres[index]
    local offset = add_scaled(origin, sphere.centre, -1)
    local along = dot(offset, direction)
    local discriminant = along * along - dot(offset, offset) + sphere.radius * sphere.radius
    if discriminant > 0 then
      local distance = -along - sqrt(discriminant)
      if distance > 1e-6 and distance < min_distance then nearest, min_distance = sphere, distance end
    end
  end
  return nearest, min_distance
end

local function trace_ray(origin, direction, depth)
  local sphere, distance = find_hit(origin, direction)
  if not sphere then return 0.2 end
  local point = add_scaled(origin, direction, distance)
  local normal = normalise(add_scaled(point, sphere.centre, -1))
  local brightness = 0.1
  if not find_hit(point, light) then brightness = brightness + sphere.shade * max(dot(normal, light), 0) end
  if depth == 0 then return brightness end
  return brightness + 0.4 * trace_ray(point, add_scaled(direction, normal, -2 * dot(direction, normal)), depth - 1)
end

local row_count, eye, checksum = tonumber(arg[1]), { x = 0, y = 0, z = 0 }, 0
for row = 0, row_count - 1 do
  for column = 0, 199 do
    local direction = { x = column / 200 - 0.5, y = 0.5 - row / row_count, z = 1 }
    checksum = checksum + floor(trace_ray(eye, normalise(direction), 3) * 255)
  end
end
print(checksum)
