local DEBOUNCE_TICKS <const> = 3
local LONG_PRESS_TICKS <const> = 20
local RELEASED <const> = 0
local PRESSED <const> = 1
local HELD <const> = 2

local button = {state = RELEASED, level = 0, stable_ticks = 0, clicks = 0, long_presses = 0}

local function update_button(button, level)
  if level ~= button.level then
    button.level = level
    button.stable_ticks = 0
  end
  local stable_ticks = button.stable_ticks + 1
  button.stable_ticks = stable_ticks
  if stable_ticks < DEBOUNCE_TICKS then return end
  local state = button.state
  if level == 0 then
    if state == PRESSED then button.clicks = button.clicks + 1 end
    button.state = RELEASED
  elseif state == RELEASED then
    button.state = PRESSED
  elseif state == PRESSED and stable_ticks >= LONG_PRESS_TICKS then
    button.long_presses = button.long_presses + 1
    button.state = HELD
  end
end

return function(levels)
  for i = 1, #levels do update_button(button, levels[i]) end
  return button.long_presses << 16 | button.clicks
end
