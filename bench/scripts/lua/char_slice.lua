local text, count = ("ab c,"):rep(tonumber(arg[1])), 0
for i = 1, #text do
  local character = text:sub(i, i)
  if character == " " or character == "," then count = count + 1 end
end
print(count)
