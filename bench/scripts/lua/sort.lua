local function quicksort(items, low, high)
  if low >= high then return end
  local pivot, i, j = items[low], low, high
  while i <= j do
    while items[i] < pivot do i = i + 1 end
    while items[j] > pivot do j = j - 1 end
    if i <= j then
      items[i], items[j] = items[j], items[i]
      i, j = i + 1, j - 1
    end
  end
  quicksort(items, low, j)
  quicksort(items, i, high)
end

local n, items, seed = tonumber(arg[1]), {}, 42
for i = 1, n do
  seed = seed * 16807 % 2147483647
  items[i] = seed
end
quicksort(items, 1, n)
local digest = 0
for i = 1, n do digest = (digest * 31 + items[i]) % 1000000007 end
print(digest)
