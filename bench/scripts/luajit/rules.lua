local PRECEDENCE = { ["or"] = 1, ["and"] = 2, ["<"] = 3, [">"] = 3, ["=="] = 3, ["+"] = 4, ["-"] = 4, ["*"] = 5 }

local Parser = {}
Parser.__index = Parser

function Parser:take_token()
  self.index = self.index + 1
  return self.tokens[self.index - 1] or error("unexpected end of the condition", 0)
end

function Parser:parse_operand()
  local token = self:take_token()
  if token == "not" then
    return { kind = "not", operand = self:parse_operand() }
  elseif token == "(" then
    local inner = self:parse_expression(0)
    if self:take_token() ~= ")" then error("expected )", 0) end
    return inner
  end
  local number = tonumber(token)
  return number and { kind = "number", value = number } or { kind = "fact", name = token }
end

function Parser:parse_expression(min_precedence)
  local left = self:parse_operand()
  while true do
    local token = self.tokens[self.index]
    local precedence = PRECEDENCE[token] or 0
    if precedence <= min_precedence then return left end
    self.index = self.index + 1
    left = { kind = token, left = left, right = self:parse_expression(precedence) }
  end
end

local function parse_condition(text)
  local tokens = {}
  for token in text:gmatch("%S+") do tokens[#tokens + 1] = token end
  return setmetatable({ tokens = tokens, index = 1 }, Parser):parse_expression(0)
end

local function evaluate(node, facts)
  local kind = node.kind
  if kind == "number" then return node.value
  elseif kind == "fact" then return facts[node.name] or 0
  elseif kind == "not" then return evaluate(node.operand, facts) == 0 and 1 or 0
  elseif kind == "and" then
    return evaluate(node.left, facts) ~= 0 and evaluate(node.right, facts) ~= 0 and 1 or 0
  elseif kind == "or" then
    return (evaluate(node.left, facts) ~= 0 or evaluate(node.right, facts) ~= 0) and 1 or 0
  end
  local a, b = evaluate(node.left, facts), evaluate(node.right, facts)
  if kind == "<" then return a < b and 1 or 0
  elseif kind == ">" then return a > b and 1 or 0
  elseif kind == "==" then return a == b and 1 or 0
  elseif kind == "+" then return a + b
  elseif kind == "-" then return a - b
  else return a * b end
end

local Rule = {}
Rule.__index = Rule

function Rule.new(name, condition, action)
  local rule = { name = name, condition = parse_condition(condition), action = action, is_active = false, fire_count = 0 }
  return setmetatable(rule, Rule)
end

function Rule:update(facts)
  local holds = evaluate(self.condition, facts) ~= 0
  if holds and not self.is_active then
    self.fire_count = self.fire_count + 1
    self.action(facts)
  end
  self.is_active = holds
end

local function create_setter(name, value)
  return function(facts) facts[name] = value end
end

local rules = {
  Rule.new("heat", "temperature < 30 and not window", create_setter("heater", 1)),
  Rule.new("stop heat", "heater and ( temperature > 45 or window )", create_setter("heater", 0)),
  Rule.new("ventilate", "humidity * 0.5 + temperature > 110", create_setter("window", 1)),
  Rule.new("close", "window and ( wind > 70 or humidity < 40 )", create_setter("window", 0)),
  Rule.new("lamp", "light < 20 and motion > 50", create_setter("lamp", 1)),
  Rule.new("dark", "lamp == 1 and light - motion > 10", create_setter("lamp", 0)),
  Rule.new("alarm", "motion > 90 and not lamp", function(facts) facts.alarms = facts.alarms + 1 end),
}
local sensors = { "temperature", "humidity", "wind", "light", "motion" }
local facts, seed = { alarms = 0 }, 42
for _ = 1, tonumber(arg[1]) do
  seed = seed * 16807 % 2147483647
  facts[sensors[seed % 5 + 1]] = math.floor(seed / 5) % 100
  for index = 1, #rules do rules[index]:update(facts) end
end
for _, rule in ipairs(rules) do print(string.format("%-10s%8d", rule.name, rule.fire_count)) end
print(string.format("%d alarms", facts.alarms))
print((select(2, pcall(parse_condition, "( wind > 3"))))
