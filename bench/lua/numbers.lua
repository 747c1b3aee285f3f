-- The interpreter loop: integer and float arithmetic, array indexing and calls.
local scale = ...

local function count_primes(limit)
  local composite, count = {}, 0
  for n = 1, limit do composite[n] = false end
  for n = 2, limit do
    if not composite[n] then
      count = count + 1
      for multiple = n * n, limit, n do composite[multiple] = true end
    end
  end
  return count
end

local function diffuse_heat(size, steps)
  local plate = {}
  for y = 1, size do
    plate[y] = {}
    for x = 1, size do plate[y][x] = y == 1 and 100 * math.sin(x / size) or 0.0 end
  end
  for _ = 1, steps do
    for y = 2, size - 1 do
      local above, row, below = plate[y - 1], plate[y], plate[y + 1]
      for x = 2, size - 1 do row[x] = (above[x] + below[x] + row[x - 1] + row[x + 1]) / 4 end
    end
  end
  return plate[size // 4][size // 2]
end

local function longest_collatz(limit)
  local longest = 0
  for start = 1, limit do
    local n, steps = start, 0
    while n ~= 1 do
      n = n % 2 == 0 and n // 2 or 3 * n + 1
      steps = steps + 1
    end
    longest = math.max(longest, steps)
  end
  return longest
end

local function queens(all, columns, left, right)
  if columns == all then return 1 end
  local count, free = 0, all & ~(columns | left | right)
  while free ~= 0 do
    local bit = free & -free
    free = free ~ bit
    count = count + queens(all, columns | bit, (left | bit) << 1, (right | bit) >> 1)
  end
  return count
end

for round = 1, scale do
  print(count_primes(150000 + round), string.format("%.9f", diffuse_heat(64, 60 + round)),
    longest_collatz(5000 + round), queens((1 << 10) - 1, 0, 0, 0))
end
