// The parts of Lua's standard library that need no operating system.
#include <stdio.h>
#include <time.h>

#include "lauxlib.h"
#include "lualib.h"

// The library refers to these for `print`, `loadfile` and its random seeds.
FILE *const stdin, *const stdout;
FILE *fopen(const char *path, const char *mode) { return NULL; }
FILE *freopen(const char *path, const char *mode, FILE *file) { return NULL; }
int fclose(FILE *file) { return 0; }
time_t time(time_t *result) { return 0; }
clock_t clock(void) { return 0; }

void open_library(lua_State *state) {
    luaL_requiref(state, LUA_GNAME, luaopen_base, 1);
    luaL_requiref(state, LUA_MATHLIBNAME, luaopen_math, 1);
    luaL_requiref(state, LUA_STRLIBNAME, luaopen_string, 1);
    luaL_requiref(state, LUA_TABLIBNAME, luaopen_table, 1);
    luaL_requiref(state, LUA_UTF8LIBNAME, luaopen_utf8, 1);
    lua_settop(state, 0);
}
