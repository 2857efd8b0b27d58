local TIMER_COUNT <const> = 15
local deadlines = {}
for i = 1, TIMER_COUNT do deadlines[i] = 0 end

local function replace_earliest(deadline)
  local deadlines, parent, child = deadlines, 1, 2
  while child < TIMER_COUNT do
    if deadlines[child + 1] < deadlines[child] then child = child + 1 end
    if deadline <= deadlines[child] then break end
    deadlines[parent] = deadlines[child]
    parent = child
    child = 2 * child
  end
  deadlines[parent] = deadline
end

return function(event_count)
  local deadlines, now = deadlines, 0
  for event = 0, event_count - 1 do
    now = deadlines[1]
    replace_earliest(now + 10 + event * 37 % 90)
  end
  return now
end
