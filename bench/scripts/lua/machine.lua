local PROGRAM = [[
        push 0
        store 1     ; the index
    next:
        load 1
        load 0
        less
        jz done
        load 1
        push 1
        add
        store 1
        load 1
        push 360360
        call gcd
        load 2
        add
        store 2     ; the sum
        jump next
    done:
        load 2
        halt
    gcd:
        store 4
        store 3
    reduce:
        load 4
        jz found
        load 3
        load 4
        rem
        load 4
        store 3
        store 4
        jump reduce
    found:
        load 3
        ret
]]

local OPERAND_KINDS = {
  push = "number", load = "number", store = "number", jump = "label", jz = "label", call = "label",
  add = "none", rem = "none", less = "none", ret = "none", halt = "none",
}

local function assemble(source)
  local labels, code = {}, {}
  for line in source:gmatch("[^\n]+") do
    local first, operand = line:match("^[^;]*"):match("(%S+)%s*(%S*)")
    if first and first:sub(-1) == ":" then
      labels[first:sub(1, -2)] = #code + 1
    elseif first then
      code[#code + 1] = { mnemonic = first, operand = operand }
    end
  end
  for _, instruction in ipairs(code) do
    local kind, text = OPERAND_KINDS[instruction.mnemonic], instruction.operand
    if not kind or (kind == "none") ~= (text == "") then
      return nil, "invalid instruction " .. instruction.mnemonic
    elseif kind ~= "none" then
      if kind == "label" then instruction.operand = labels[text] else instruction.operand = tonumber(text) end
      if not instruction.operand then return nil, "unknown " .. kind .. " " .. text end
    end
  end
  return code
end

local function execute(code, memory)
  local stack, top, return_addresses, address, step_count = {}, 0, {}, 1, 0
  while true do
    local instruction = code[address]
    local mnemonic = instruction.mnemonic
    address, step_count = address + 1, step_count + 1
    if mnemonic == "load" then
      top = top + 1
      stack[top] = memory[instruction.operand + 1]
    elseif mnemonic == "store" then
      memory[instruction.operand + 1] = stack[top]
      top = top - 1
    elseif mnemonic == "push" then
      top = top + 1
      stack[top] = instruction.operand
    elseif mnemonic == "jump" then
      address = instruction.operand
    elseif mnemonic == "jz" then
      if stack[top] == 0 then address = instruction.operand end
      top = top - 1
    elseif mnemonic == "add" then
      top = top - 1
      stack[top] = stack[top] + stack[top + 1]
    elseif mnemonic == "rem" then
      top = top - 1
      stack[top] = stack[top] % stack[top + 1]
    elseif mnemonic == "less" then
      top = top - 1
      stack[top] = stack[top] < stack[top + 1] and 1 or 0
    elseif mnemonic == "call" then
      return_addresses[#return_addresses + 1] = address
      address = instruction.operand
    elseif mnemonic == "ret" then
      address = table.remove(return_addresses)
    else
      return stack[top], step_count
    end
  end
end

local code = assert(assemble(PROGRAM))
local sum, step_count = execute(code, { tonumber(arg[1]), 0, 0, 0, 0 })
print(string.format("%d instructions, %d steps, sum %d", #code, step_count, sum))
print((select(2, assemble("jump nowhere"))))
