#include "lauxlib.h"
#include "lualib.h"
#include "workload.h"

static const char script[] =
    "local function fib(n) return n < 2 and n or fib(n - 1) + fib(n - 2) end\n"
    "local total = 0\n"
    "for round = 1, size do\n"
    "  local words = {}\n"
    "  for i = 1, 1000 do words[i] = ('w%x'):format(i * 7919 % 1009) end\n"
    "  table.sort(words)\n"
    "  local _, vowels = table.concat(words, ' '):gsub('[ae]', string.upper)\n"
    "  local numbers = coroutine.wrap(function() for i = 1, 100 do coroutine.yield(i) end end)\n"
    "  for i in numbers do total = total + i end\n"
    "  total = total + vowels + fib(20) + #select(2, pcall(error, 'caught'))\n"
    "end\n"
    "print(total)";

static int work(int size, const char *bug) {
  lua_State *state = luaL_newstate();
  luaL_openlibs(state);
  lua_pushinteger(state, size);
  lua_setglobal(state, "size");
  if (luaL_dostring(state, script)) return 2;
  int *too_small = malloc(2);
  if (PLANTED("heap-buffer-overflow")) lua_tointegerx(state, 1, too_small); // heap-buffer-overflow
  free(too_small);
  lua_close(state);
  if (PLANTED("heap-use-after-free")) lua_gettop(state); // heap-use-after-free
  return 0;
}
