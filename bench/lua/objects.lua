-- Hash tables, metatables, closures, coroutines, errors and the garbage collector.
local scale = ...

local seed = 1
local function random(limit)
  seed = (seed * 1103515245 + 12345) % 2147483648
  return (seed >> 8) % limit
end

local Vector = {}
Vector.__index = Vector
local function vector(x, y) return setmetatable({ x = x, y = y }, Vector) end
function Vector.__add(a, b) return vector(a.x + b.x, a.y + b.y) end
function Vector:distance() return math.abs(self.x) + math.abs(self.y) end

local function random_walk(steps)
  local position, farthest = vector(0, 0), 0
  for _ = 1, steps do
    position = position + vector(random(3) - 1, random(3) - 1)
    farthest = math.max(farthest, position:distance())
  end
  return farthest
end

local function insert(tree, key)
  if not tree then return { key = key } end
  local side = key < tree.key and "left" or "right"
  tree[side] = insert(tree[side], key)
  return tree
end

local function keys(tree)
  local function visit(node)
    if not node then return end
    visit(node.left)
    coroutine.yield(node.key)
    visit(node.right)
  end
  return coroutine.wrap(function() visit(tree) end)
end

local function hash_in_order(count)
  local tree, hash = nil, 0
  for _ = 1, count do tree = insert(tree, random(1000000)) end
  for key in keys(tree) do hash = (hash * 31 + key) % 1000003 end
  return hash
end

local function median_record(count)
  local records = {}
  for id = 1, count do records[id] = { id = id, score = random(5000) } end
  table.sort(records, function(a, b)
    if a.score ~= b.score then return a.score < b.score end
    return a.id < b.id
  end)
  return records[count // 2].id
end

local function count_failures(count)
  local seen, failures = {}, 0
  for _ = 1, count do
    local key = random(30000) * 7919
    local ok = pcall(function(...)
      if seen[key] then error({ ... }) end
      seen[key] = select("#", ...)
    end, key, count)
    if not ok then failures = failures + 1 end
  end
  return failures
end

for _ = 1, scale do
  print(random_walk(20000), hash_in_order(5000), median_record(5000), count_failures(15000))
end
