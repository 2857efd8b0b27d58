local abs = math.abs
local SIZE = 100
local COSTS = { road = 1, grass = 2, swamp = 5 }
local DIRECTIONS = { { 1, 0 }, { 0, 1 }, { -1, 0 }, { 0, -1 } }

local seed = 42

local function draw_random(bound)
  seed = seed * 16807 % 2147483647
  return seed % bound
end

local function draw_terrain()
  local value = draw_random(10)
  return value <= 2 and "road" or value <= 5 and "grass" or value == 6 and "swamp" or "wall"
end

local function create_grid(create_cell)
  local rows = {}
  for y = 1, SIZE do
    rows[y] = {}
    for x = 1, SIZE do rows[y][x] = create_cell() end
  end
  return rows
end

local terrain = create_grid(draw_terrain)

local function get_step_cost(x, y)
  local row = terrain[y]
  return row and COSTS[row[x]]
end

local function label_regions()
  local labels, region_count = create_grid(function() return 0 end), 0
  for y = 1, SIZE do
    for x = 1, SIZE do
      if labels[y][x] == 0 and terrain[y][x] ~= "wall" then
        region_count = region_count + 1
        labels[y][x] = region_count
        local pending = { { x, y } }
        while #pending > 0 do
          local point = table.remove(pending)
          for _, direction in ipairs(DIRECTIONS) do
            local next_x, next_y = point[1] + direction[1], point[2] + direction[2]
            if get_step_cost(next_x, next_y) and labels[next_y][next_x] == 0 then
              labels[next_y][next_x] = region_count
              pending[#pending + 1] = { next_x, next_y }
            end
          end
        end
      end
    end
  end
  return labels, region_count
end

local BucketQueue = {}
BucketQueue.__index = BucketQueue

function BucketQueue:push(key, item)
  local buckets = self.buckets
  for index = #buckets + 1, key + 1 do buckets[index] = {} end
  local bucket = buckets[key + 1]
  bucket[#bucket + 1] = item
end

function BucketQueue:pop()
  while true do
    local bucket = self.buckets[self.lowest_key + 1]
    if not bucket then return nil end
    if #bucket > 0 then return table.remove(bucket) end
    self.lowest_key = self.lowest_key + 1
  end
end

local function find_route(start_x, start_y, goal_x, goal_y)
  local function estimate_cost(x, y) return abs(x - goal_x) + abs(y - goal_y) end
  local costs, visit_count = { [start_y * SIZE + start_x] = 0 }, 0
  local queue = setmetatable({ buckets = {}, lowest_key = 0 }, BucketQueue)
  queue:push(estimate_cost(start_x, start_y), { start_x, start_y, 0 })
  for item in queue.pop, queue do
    local x, y, cost = item[1], item[2], item[3]
    if cost <= costs[y * SIZE + x] then
      if x == goal_x and y == goal_y then return cost, visit_count end
      visit_count = visit_count + 1
      for index = 1, #DIRECTIONS do
        local direction = DIRECTIONS[index]
        local next_x, next_y = x + direction[1], y + direction[2]
        local step_cost, key = get_step_cost(next_x, next_y), next_y * SIZE + next_x
        if step_cost and cost + step_cost < (costs[key] or math.huge) then
          costs[key] = cost + step_cost
          queue:push(cost + step_cost + estimate_cost(next_x, next_y), { next_x, next_y, cost + step_cost })
        end
      end
    end
  end
end

local labels, region_count = label_regions()
local route_count, total_cost, visit_count = 0, 0, 0
for _ = 1, tonumber(arg[1]) do
  local start_x, start_y = draw_random(SIZE) + 1, draw_random(SIZE) + 1
  local goal_x, goal_y = draw_random(SIZE) + 1, draw_random(SIZE) + 1
  local region = labels[start_y][start_x]
  if region ~= 0 and region == labels[goal_y][goal_x] then
    local cost, visits = find_route(start_x, start_y, goal_x, goal_y)
    route_count, total_cost, visit_count = route_count + 1, total_cost + cost, visit_count + visits
  end
end
print(string.format("%d regions, %d routes, cost %d, %d visits", region_count, route_count, total_cost, visit_count))
