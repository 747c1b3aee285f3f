-- What a profile is made from. It shares no code with the timed scripts: a league, a maze and a template engine.
local state = 2024
local function draw(limit)
  state = (state * 48271) % 2147483647
  return state % limit + 1
end

local Team = {}
Team.__index = Team
Team.__lt = function(a, b) return a.points > b.points or a.points == b.points and a.name < b.name end
Team.__concat = function(a, b) return a.name .. " v " .. b.name end
function Team.new(name) return setmetatable({ name = name, points = 0, rating = 1500.0 }, Team) end
function Team:play(other)
  local expected = 1 / (1 + 10 ^ ((other.rating - self.rating) / 400))
  local won = draw(1000) / 1000 <= expected
  local change = 24 * ((won and 1 or 0) - expected)
  self.rating, other.rating = self.rating + change, other.rating - change
  local winner = won and self or other
  winner.points = winner.points + 3
  return { title = self .. other, margin = math.floor(math.sqrt(math.abs(change))) }
end

local function league(size)
  local teams, results = {}, {}
  for i = 1, size do table.insert(teams, Team.new(string.char(64 + draw(26)) .. ("%03d"):format(i))) end
  for _, home in ipairs(teams) do
    for _, away in ipairs(teams) do
      if home ~= away then
        local match = home:play(away)
        results[match.title] = match
      end
    end
    table.sort(teams)
  end
  local total = 0
  for title, match in pairs(results) do total = total + match.margin * #title end
  return total
end

local function maze(side)
  local walls, distance = {}, { [1] = 0 }
  for cell = 1, side * side do walls[cell] = cell > 3 and draw(5) == 1 end
  local visit = coroutine.wrap(function()
    local queue, first = { 1 }, 1
    while queue[first] do
      local cell = queue[first]
      first = first + 1
      for _, step in ipairs({ 1, -1, side, -side }) do
        local near = cell + step
        if near >= 1 and near <= side * side and not walls[near] and not distance[near] then
          distance[near], queue[#queue + 1] = distance[cell] + 1, near
        end
      end
      coroutine.yield(cell)
    end
  end)
  local sum = 0
  for cell in visit do sum = (sum << 1 ~ distance[cell] + cell // side) & 0xfffff end
  return sum
end

local function render(template, ...)
  local code = template:gsub("{{(.-)}}", "]] .. tostring(%1) .. [[")
  return assert(load("local a, b = ... if a < 0 then error({ code = a }) end return [[" .. code .. "]]"))(...)
end

local function letters(count)
  local pages, length = {}, 0
  for i = 1, count do
    local ok, page = pcall(render, "Dear {{b:upper()}}, you owe {{a * 1.5}} since day {{a % 7}}. ", draw(90) - 9, "reader" .. i)
    pages[#pages + 1] = ok and page or ("-"):rep(-page.code)
  end
  local book = table.concat(pages)
  for word, digits in book:gmatch("(%a+)(%d*)") do length = length + #word:sub(2) + (tonumber(digits) or word:byte()) end
  return length
end

local function ackermann(m, n)
  if m == 0 then return n + 1 end
  return ackermann(m - 1, n == 0 and 1 or ackermann(m, n - 1))
end

print(league(150), maze(200), letters(3000), ackermann(2, 300))
