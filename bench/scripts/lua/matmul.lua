local function matrix(n, stride)
  local rows = {}
  for i = 1, n do
    local row = {}
    for j = 1, n do row[j] = (i - 1 + stride * (j - 1)) % 10 / 10 end
    rows[i] = row
  end
  return rows
end

local function multiply(a, b, n)
  local product = {}
  for i = 1, n do
    local out = {}
    for j = 1, n do out[j] = 0.0 end
    for k = 1, n do
      local factor, row = a[i][k], b[k]
      for j = 1, n do out[j] = out[j] + factor * row[j] end
    end
    product[i] = out
  end
  return product
end

local n = tonumber(arg[1])
local product = multiply(matrix(n, 3), matrix(n, 7), n)
local trace = 0.0
for i = 1, n do trace = trace + product[i][i] end
print(math.floor(trace * 1000))
