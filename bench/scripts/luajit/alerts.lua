local function parse_rule(text)
  local conditions = {}
  for field, operator, limit in text:gmatch(" (%a+) (%a+) (%d+)") do
    conditions[#conditions + 1] = { field = field, operator = operator, limit = tonumber(limit) }
  end
  return { action = text:match("%a+"), conditions = conditions }
end

local function test_condition(condition, event)
  local value, operator = event[condition.field] or 0, condition.operator
  if operator == "above" then return value > condition.limit
  elseif operator == "below" then return value < condition.limit
  elseif operator == "is" then return value == condition.limit
  else return value ~= condition.limit end
end

local function test_rule(rule, event)
  local conditions = rule.conditions
  for index = 1, #conditions do
    if not test_condition(conditions[index], event) then return false end
  end
  return true
end

local rules = {
  "page latency above 900 status is 5",
  "throttle requests above 80 tier below 2",
  "log status isnt 2 latency above 500",
  "scale load above 70 requests above 50 region isnt 0",
  "shrink load below 10 requests below 20",
  "audit tier is 3 region is 4",
  "log retries above 2",
  "page load above 97",
}
for index, text in ipairs(rules) do rules[index] = parse_rule(text) end
local event, action_counts, seed = {}, {}, 42
for _ = 1, tonumber(arg[1]) do
  seed = seed * 16807 % 2147483647
  event.latency = seed % 1000
  event.status = 2 + seed % 4
  event.requests = seed % 101
  event.tier = seed % 7
  event.load = seed % 103
  event.region = seed % 11
  for index = 1, #rules do
    local rule = rules[index]
    if test_rule(rule, event) then action_counts[rule.action] = (action_counts[rule.action] or 0) + 1 end
  end
end
for _, rule in ipairs(rules) do print(rule.action .. " " .. (action_counts[rule.action] or 0)) end
