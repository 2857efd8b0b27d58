local CORE_COUNT, TIME_SLICE = 4, 10

local Heap = {}
Heap.__index = Heap

function Heap.new(precedes) return setmetatable({ items = {}, precedes = precedes }, Heap) end

function Heap:push(item)
  local items, precedes = self.items, self.precedes
  local index = #items + 1
  items[index] = item
  while index > 1 do
    local parent = bit.rshift(index, 1)
    if not precedes(item, items[parent]) then break end
    items[index], items[parent] = items[parent], item
    index = parent
  end
end

function Heap:pop()
  local items, precedes = self.items, self.precedes
  local first, count = items[1], #items - 1
  if not first then return nil end
  items[1] = items[count + 1]
  items[count + 1] = nil
  local index = 1
  while 2 * index <= count do
    local child = 2 * index
    if child < count and precedes(items[child + 1], items[child]) then child = child + 1 end
    if not precedes(items[child], items[index]) then break end
    items[index], items[child] = items[child], items[index]
    index = child
  end
  return first
end

local Scheduler = {}
Scheduler.__index = Scheduler

function Scheduler.new()
  local statistics = {}
  for priority = 1, 3 do statistics[priority] = { job_count = 0, total_latency = 0, max_latency = 0 } end
  return setmetatable({
    time = 0,
    seed = 42,
    event_count = 0,
    idle_core_count = CORE_COUNT,
    events = Heap.new(function(a, b) return a.time < b.time or a.time == b.time and a.sequence < b.sequence end),
    ready = Heap.new(function(a, b) return a.priority < b.priority or a.priority == b.priority and a.id < b.id end),
    statistics = statistics,
  }, Scheduler)
end

function Scheduler:draw_random(bound)
  self.seed = self.seed * 16807 % 2147483647
  return self.seed % bound
end

function Scheduler:schedule_event(delay, action, job)
  self.event_count = self.event_count + 1
  self.events:push({ time = self.time + delay, sequence = self.event_count, action = action, job = job })
end

function Scheduler:finish_job(job)
  local latency, statistics = self.time - job.arrival_time, self.statistics[job.priority + 1]
  statistics.job_count = statistics.job_count + 1
  statistics.total_latency = statistics.total_latency + latency
  statistics.max_latency = math.max(statistics.max_latency, latency)
end

function Scheduler:dispatch_jobs()
  while self.idle_core_count > 0 do
    local job = self.ready:pop()
    if not job then return end
    local duration = math.min(job.remaining_time, TIME_SLICE)
    job.remaining_time = job.remaining_time - duration
    self.idle_core_count = self.idle_core_count - 1
    self:schedule_event(duration, "end_slice", job)
  end
end

function Scheduler:run(job_count)
  local id = 0
  self:schedule_event(0, "arrive")
  for event in Heap.pop, self.events do
    self.time = event.time
    local job = event.job
    if event.action == "arrive" then
      id = id + 1
      local priority = self:draw_random(3)
      local remaining_time = 1 + self:draw_random(60)
      self.ready:push({ id = id, priority = priority, arrival_time = self.time, remaining_time = remaining_time })
      if id < job_count then self:schedule_event(self:draw_random(17), "arrive") end
    elseif event.action == "end_slice" then
      self.idle_core_count = self.idle_core_count + 1
      if job.remaining_time == 0 then self:finish_job(job)
      elseif self:draw_random(4) == 0 then self:schedule_event(self:draw_random(200), "wake", job)
      else self.ready:push(job) end
    else
      self.ready:push(job)
    end
    self:dispatch_jobs()
  end
end

local scheduler = Scheduler.new()
scheduler:run(tonumber(arg[1]))
print(string.format("%d events in %d ticks", scheduler.event_count, scheduler.time))
for index, statistics in ipairs(scheduler.statistics) do
  print(string.format("priority %d: %d jobs, mean %d, max %d", index - 1, statistics.job_count,
    math.floor(statistics.total_latency / math.max(statistics.job_count, 1)), statistics.max_latency))
end
