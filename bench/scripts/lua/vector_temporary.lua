local function add_vectors(a, b) return { x = a.x + b.x, y = a.y + b.y } end
local function scale_vector(a, factor) return { x = a.x * factor, y = a.y * factor } end

local position, velocity = { x = 0.0, y = 0.0 }, { x = 1.0, y = 2.0 }
for _ = 1, tonumber(arg[1]) do position = add_vectors(position, scale_vector(velocity, 0.5)) end
print(string.format("%.1f", position.y))
