local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end
local words = {}
for word in ("the quick brown fox"):gmatch("%a+") do words[#words + 1] = word:upper() end
table.sort(words)
local squares = coroutine.wrap(function() for i = 1, 3 do coroutine.yield(i * i) end end)
local _, caught = pcall(error, { code = 7 })
for i = 1, 20000 do local garbage = { tostring(i) } end
collectgarbage()
print(fib(20), table.concat(words, ","), squares() + squares() + squares(), caught.code, ("%.3f"):format(math.pi))
