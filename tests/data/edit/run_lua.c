// Runs the Lua script on standard input.
#include "lauxlib.h"
#include "lualib.h"

int main(void) {
  lua_State *state = luaL_newstate();
  luaL_openlibs(state);
  return luaL_dofile(state, NULL);
}
