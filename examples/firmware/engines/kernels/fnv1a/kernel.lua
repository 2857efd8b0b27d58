return function(data)
  local hash = 0x811C9DC5
  for i = 1, #data do hash = (hash ~ data[i]) * 0x01000193 end
  return hash
end
