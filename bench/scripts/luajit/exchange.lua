local min = math.min
local LEVEL_COUNT = 200
local open_orders, trade_count, volume = {}, 0, 0

local function create_side()
  local levels = {}
  for number = 0, LEVEL_COUNT - 1 do levels[number] = { first = false, last = false } end
  return { levels = levels, best = LEVEL_COUNT }
end

local function add_order(side, number, order)
  local level = side.levels[number]
  if level.first then level.last.next = order else level.first = order end
  level.last = order
  side.best = min(side.best, number)
  open_orders[order.id] = order
end

local function fill_order(side, limit, quantity)
  while quantity > 0 and side.best <= limit do
    local level = side.levels[side.best]
    local order = level.first
    if order then
      local traded = min(quantity, order.quantity)
      if traded > 0 then
        trade_count, volume, quantity = trade_count + 1, volume + traded, quantity - traded
        order.quantity = order.quantity - traded
        if order.quantity == 0 then open_orders[order.id] = nil end
      end
      if order.quantity == 0 then level.first = order.next end
    else
      side.best = side.best + 1
    end
  end
  return quantity
end

local sides, seed, cancel_count = { [0] = create_side(), create_side() }, 42, 0
for id = 0, tonumber(arg[1]) - 1 do
  seed = seed * 16807 % 2147483647
  local side, number = seed % 2, 90 + seed % 23
  if seed % 5 == 0 then
    local order = open_orders[id - seed % 101]
    if order then order.quantity, open_orders[order.id], cancel_count = 0, nil, cancel_count + 1 end
  else
    local quantity = fill_order(sides[1 - side], LEVEL_COUNT - number, 1 + seed % 97)
    if quantity > 0 then add_order(sides[side], number, { id = id, quantity = quantity, next = false }) end
  end
end
print(string.format("%d trades, volume %d, %d cancelled", trade_count, volume, cancel_count))
