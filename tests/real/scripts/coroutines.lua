-- Trees travel through coroutines and errors (longjmp), while Lua's collector frees the old ones.
local finalised = 0
local counted = { __gc = function() finalised = finalised + 1 end }

local function grow(depth, label)
  if depth == 0 then return label:rep(4) end
  return setmetatable({ grow(depth - 1, label .. "l"), grow(depth - 1, label .. "r") }, counted)
end

local function walk(tree)
  if type(tree) == "string" then return coroutine.yield(tree) end
  walk(tree[1])
  walk(tree[2])
end

local function digest(tree)
  local hash = 0
  for leaf in coroutine.wrap(function() walk(tree) end) do
    hash = hash * 31 + string.unpack("i8", leaf, #leaf - 7) + leaf:byte()
  end
  return hash
end

local kept = {}
for round = 1, 160 do
  local _, thrown = pcall(function() error(grow(10, tostring(round))) end)
  kept[round % 16 + 1] = thrown
  if round == 80 then io.read() end
  if round % 16 == 0 then print(round, digest(kept[round // 16])) end
end
kept = nil
collectgarbage()
print("finalised", finalised)
