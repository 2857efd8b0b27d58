local max = math.max

local function get_height(node) return node and node.height or 0 end
local function get_size(node) return node and node.size or 0 end

local function update_node(node)
  node.height = 1 + max(get_height(node.left), get_height(node.right))
  node.size = 1 + get_size(node.left) + get_size(node.right)
  return node
end

local function rotate_left(node)
  local top = node.right
  node.right = top.left
  top.left = update_node(node)
  return update_node(top)
end

local function rotate_right(node)
  local top = node.left
  node.left = top.right
  top.right = update_node(node)
  return update_node(top)
end

local function insert_score(node, score)
  if not node then return { score = score, height = 1, size = 1, left = false, right = false } end
  if score < node.score then node.left = insert_score(node.left, score)
  elseif score > node.score then node.right = insert_score(node.right, score) end
  local balance = get_height(node.left) - get_height(node.right)
  if balance > 1 then
    if score > node.left.score then node.left = rotate_left(node.left) end
    return rotate_right(node)
  elseif balance < -1 then
    if score < node.right.score then node.right = rotate_right(node.right) end
    return rotate_left(node)
  end
  return update_node(node)
end

local function count_lower_scores(node, score)
  local count = 0
  while node do
    if node.score < score then count, node = count + 1 + get_size(node.left), node.right else node = node.left end
  end
  return count
end

local root, seed, rank_sum = false, 42, 0
for index = 0, tonumber(arg[1]) - 1 do
  if index % 10000 == 0 then root = false end
  seed = seed * 16807 % 2147483647
  root = insert_score(root, seed % 100003)
  rank_sum = rank_sum + count_lower_scores(root, seed % 99991)
end
print(string.format("%d scores, height %d, rank sum %d", get_size(root), get_height(root), rank_sum))
