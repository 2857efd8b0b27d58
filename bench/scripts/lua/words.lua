local function write_lines(n)
  local stems = { "a", "the", "heap", "cache", "script", "segment", "firmware", "interpreter" }
  local lines, seed = {}, 42
  for i = 1, n do
    local words = {}
    for j = 1, 12 do
      seed = seed * 16807 % 2147483647
      local rank = seed % (seed % 4999 + 1)
      words[j] = stems[rank % 8 + 1] .. rank
    end
    lines[i] = table.concat(words, " ")
  end
  return lines
end

local function count_words(lines)
  local counts = {}
  for _ = 1, 20 do
    for i = 1, #lines do
      for word in lines[i]:gmatch("%S+") do counts[word] = (counts[word] or 0) + 1 end
    end
  end
  local distinct, most = 0, 0
  for _, count in pairs(counts) do
    distinct = distinct + 1
    if count > most then most = count end
  end
  print(distinct)
  print(most)
end

count_words(write_lines(tonumber(arg[1])))
