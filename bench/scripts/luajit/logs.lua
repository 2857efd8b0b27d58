local format = string.format

local function generate_lines(line_count)
  local sections = { "api/users", "api/orders", "static/img", "docs", "login" }
  local statuses = { 200, 200, 200, 200, 200, 304, 404, 500 }
  local lines, seed = {}, 42
  for index = 0, line_count - 1 do
    seed = seed * 16807 % 2147483647
    local method = seed % 7 == 0 and "POST" or "GET"
    local query = seed % 3 == 0 and "?page=" .. seed % 11 or ""
    local path = format("/%s/%d%s", sections[seed % 5 + 1], seed % (seed % 97 + 1), query)
    local time = format("%02d:%02d:%02d", math.floor(index * 24 / line_count), seed % 60, index % 60)
    local line = format('10.0.%d.%d [%s] "%s %s"', seed % 13, seed % 251, time, method, path)
    if index % 100 == 99 then
      line = line .. " - 0 0ms"
    elseif index % 100 ~= 98 then
      line = format("%s %d %d %dms", line, statuses[seed % 8 + 1], seed % 20000, seed % (seed % 991 + 1))
    end
    lines[index + 1] = line
  end
  return lines
end

local function parse_line(line)
  local client, hour, method, path, status, size, latency =
    line:match('^(%S+) %[(..)%S+ "(%S+) ([^?"]*)[^"]*" (%S+) (%S+) ([^m]+)ms$')
  if not client then return nil, "missing field" end
  hour, status, size, latency = tonumber(hour), tonumber(status), tonumber(size), tonumber(latency)
  if not (hour and status and size and latency) then return nil, "bad number" end
  return { client = client, hour = hour, method = method, path = path, status = status, size = size, latency = latency }
end

local Report = {}
Report.__index = Report

function Report.new()
  local report = { path_hits = {}, client_bytes = {}, hourly_errors = {}, latencies = {}, post_count = 0 }
  for hour = 1, 24 do report.hourly_errors[hour] = 0 end
  return setmetatable(report, Report)
end

function Report:add_entry(entry)
  self.path_hits[entry.path] = (self.path_hits[entry.path] or 0) + 1
  self.client_bytes[entry.client] = (self.client_bytes[entry.client] or 0) + entry.size
  if entry.status >= 500 then self.hourly_errors[entry.hour + 1] = self.hourly_errors[entry.hour + 1] + 1 end
  if entry.method == "POST" then self.post_count = self.post_count + 1 end
  self.latencies[#self.latencies + 1] = entry.latency
end

function Report:print_latencies()
  local latencies, sum = self.latencies, 0
  table.sort(latencies)
  for _, latency in ipairs(latencies) do sum = sum + latency end
  print(format("mean %.2f ms", sum / #latencies))
  for _, percent in ipairs({ 50, 90, 99 }) do
    print(format("p%d %d ms", percent, latencies[math.floor(#latencies * percent / 100) + 1]))
  end
end

local function print_top_five(title, totals)
  local keys = {}
  for key in pairs(totals) do keys[#keys + 1] = key end
  table.sort(keys, function(a, b)
    if totals[a] ~= totals[b] then return totals[a] > totals[b] end
    return a < b
  end)
  print(format("%s: %d", title, #keys))
  for rank = 1, math.min(5, #keys) do print(format("%d. %-20s%10d", rank, keys[rank], totals[keys[rank]])) end
end

local report, incomplete_count, invalid_count = Report.new(), 0, 0
for _, line in ipairs(generate_lines(tonumber(arg[1]))) do
  local entry, message = parse_line(line)
  if entry then report:add_entry(entry)
  elseif message == "missing field" then incomplete_count = incomplete_count + 1
  else invalid_count = invalid_count + 1 end
end
print(format("%d incomplete, %d invalid, %d posts", incomplete_count, invalid_count, report.post_count))
print_top_five("paths", report.path_hits)
print_top_five("clients", report.client_bytes)
report:print_latencies()
local worst_hour = 1
for hour, count in ipairs(report.hourly_errors) do
  if count > report.hourly_errors[worst_hour] then worst_hour = hour end
end
print(format("%d errors in hour %d", report.hourly_errors[worst_hour], worst_hour - 1))
