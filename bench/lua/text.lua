-- The string library, string interning, and Lua's own lexer, parser and code generator.
local scale = ...

local seed = 7
local function random(limit)
  seed = (seed * 1103515245 + 12345) % 2147483648
  return (seed >> 8) % limit + 1
end

local syllables = { "ka", "ren", "to", "mi", "sol", "da", "ve", "lun", "or", "pi", "stra", "é" }

local function prose(words)
  local parts = {}
  for i = 1, words do
    local word = ""
    for _ = 1, random(4) do word = word .. syllables[random(#syllables)] end
    parts[i] = random(12) == 1 and string.format("%s, %d.", word, random(9999)) or word
  end
  return table.concat(parts, " ")
end

local function commonest_word(text)
  local counts, best = {}, ""
  for word in text:gmatch("%a+") do
    counts[word] = (counts[word] or 0) + 1
    if counts[word] > (counts[best] or 0) then best = word end
  end
  return best
end

local function rewrite(text)
  local capitalized = text:gsub("%f[%a](%l)(%l*)", function(first, rest) return first:upper() .. rest end)
  local swapped, swaps = capitalized:gsub("(%w+), (%d+)", "%2 (%1)")
  local hash = swaps
  for _, code in utf8.codes(swapped) do hash = (hash * 33 + code) & 0xffffff end
  return hash
end

local function expression(depth)
  if depth == 0 then return random(2) == 1 and "x" or tostring(random(99)) end
  local operator = ({ "+", "-", "*", "~", "|" })[random(5)]
  return "(" .. expression(depth - 1) .. " " .. operator .. " " .. expression(depth - 1) .. ")"
end

local function compile_and_run(statements)
  local lines = { "local x = ..." }
  for i = 1, statements do
    lines[i + 1] = ("if x %% 3 ~= %d then x = %s & 0xffff else x = x + 1 end"):format(i % 3, expression(3))
  end
  local source, result = table.concat(lines, "\n") .. "\nreturn x", 1
  for _ = 1, 8 do result = load(string.dump(load(source)))(result) end
  return result
end

for _ = 1, scale do
  local text = prose(15000)
  print(commonest_word(text), rewrite(text), compile_and_run(600))
end
