-- LuaJIT maps its own heap. Here that heap, and compiled code's registers, hold the only pointers
-- to lists from malloc, which are dropped and never freed.
local ffi = require("ffi")
ffi.cdef([[
  typedef struct link { struct link *next; double value; } link;
  link *malloc(size_t);
]])

local function build(seed)
  local head = nil
  for i = 1, 200 do
    local link = ffi.C.malloc(ffi.sizeof("link") + i % 5 * 16)
    link.next, link.value = head, seed * i
    head = link
  end
  return head
end

local function sum(link)
  local total = 0
  while link ~= nil do
    total, link = total + link.value, link.next
  end
  return total
end

local lists, total = {}, 0
for round = 1, 20000 do
  local slot = round * 7919 % 251
  total = total + sum(lists[slot])
  lists[slot] = build(round)
  if round % 2000 == 0 then print(round, string.format("%.0f", total)) end
end
