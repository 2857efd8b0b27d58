local find, sub, max = string.find, string.sub, math.max

local function split_levels(name)
  local levels, count, offset = {}, 1, 1
  while true do
    local slash = find(name, "/", offset, true)
    if not slash then break end
    levels[count], count, offset = sub(name, offset, slash - 1), count + 1, slash + 1
  end
  levels[count] = sub(name, offset)
  return levels
end

local function create_topic() return { children = {}, callbacks = {} } end

local root = create_topic()

local function subscribe(filter, callback)
  local topic = root
  for _, level in ipairs(split_levels(filter)) do
    topic.children[level] = topic.children[level] or create_topic()
    topic = topic.children[level]
  end
  topic.callbacks[#topic.callbacks + 1] = callback
end

local function notify_subscribers(topic, payload)
  local callbacks = topic.callbacks
  for index = 1, #callbacks do callbacks[index](payload) end
end

local function deliver_message(topic, levels, depth, payload)
  if depth > #levels then return notify_subscribers(topic, payload) end
  local children = topic.children
  local all, any, exact = children["#"], children["+"], children[levels[depth]]
  if all then notify_subscribers(all, payload) end
  if any then deliver_message(any, levels, depth + 1, payload) end
  if exact then deliver_message(exact, levels, depth + 1, payload) end
end

local sites, quantities = { "north", "south", "harbour", "depot" }, { "temperature", "power", "door" }
local message_count, energy, peak, alarm_count = 0, 0, 0, 0
subscribe("#", function() message_count = message_count + 1 end)
subscribe("+/+/power", function(watts) energy = energy + watts end)
for index, site in ipairs(sites) do
  subscribe(site .. "/+/temperature", function(degrees) peak = max(peak, degrees + index - 1) end)
  for room = 0, 9 do
    subscribe(site .. "/room" .. room * 2 .. "/#", function(value)
      if value > 900 + room then alarm_count = alarm_count + 1 end
    end)
  end
end
local seed = 42
for _ = 1, tonumber(arg[1]) do
  seed = seed * 16807 % 2147483647
  local name = sites[seed % 4 + 1] .. "/room" .. seed % 25 .. "/" .. quantities[seed % 3 + 1]
  deliver_message(root, split_levels(name), 1, seed % 997)
end
print(string.format("%d messages, energy %d, peak %d, %d alarms", message_count, energy, peak, alarm_count))
