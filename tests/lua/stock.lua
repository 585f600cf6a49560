-- lua5.4 stock.lua FILE... runs the files' cases in a stock interpreter, through the module.
package.path = arg[0]:gsub("stock.lua$", "?.lua")
local quoin = require "quoin"
for _, path in ipairs(arg) do dofile(path) end
local cases = require("check").cases
assert(#cases > 0)
for _, case in ipairs(cases) do
  local w <close> = quoin.world()
  local ok, message = pcall(case.body, w)
  assert(ok, case.name .. ": " .. tostring(message))
end
