local sqrt = math.sqrt

local function advance(bodies, dt)
  local count = #bodies
  for i = 1, count do
    local a = bodies[i]
    for j = i + 1, count do
      local b = bodies[j]
      local dx, dy, dz = a.x - b.x, a.y - b.y, a.z - b.z
      local squared = dx * dx + dy * dy + dz * dz
      local pull = dt / (squared * sqrt(squared))
      local on_a, on_b = b.mass * pull, a.mass * pull
      a.vx = a.vx - dx * on_a
      a.vy = a.vy - dy * on_a
      a.vz = a.vz - dz * on_a
      b.vx = b.vx + dx * on_b
      b.vy = b.vy + dy * on_b
      b.vz = b.vz + dz * on_b
    end
    a.x = a.x + dt * a.vx
    a.y = a.y + dt * a.vy
    a.z = a.z + dt * a.vz
  end
end

local function binding_energy(bodies)
  local energy = 0.0
  for i = 1, #bodies do
    local a = bodies[i]
    energy = energy - 0.5 * a.mass * (a.vx * a.vx + a.vy * a.vy + a.vz * a.vz)
    for j = i + 1, #bodies do
      local b = bodies[j]
      local dx, dy, dz = a.x - b.x, a.y - b.y, a.z - b.z
      energy = energy + a.mass * b.mass / sqrt(dx * dx + dy * dy + dz * dz)
    end
  end
  return math.floor(energy * 1e12)
end

local bodies = { { x = 0.0, y = 0.0, z = 0.0, vx = 0.0, vy = 0.0, vz = 0.0, mass = 40.0 } }
for i = 1, 4 do
  local radius = 6.0 * i
  local speed = sqrt(40.0 / radius)
  bodies[i + 1] = { x = radius, y = 0.0, z = 0.1, vx = 0.0, vy = speed, vz = 0.01, mass = 0.1 / radius }
end
print(binding_energy(bodies))
for _ = 1, tonumber(arg[1]) do advance(bodies, 0.01) end
print(binding_energy(bodies))
