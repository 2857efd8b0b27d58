// Writes the stripped bytecode of the script `argv[1]` to standard output.
#include <stdio.h>

#include "lauxlib.h"

static int write_chunk(lua_State *state, const void *bytes, size_t size, void *file) {
    return fwrite(bytes, 1, size, file) != size;
}

int main(int argc, char **argv) {
    lua_State *state = luaL_newstate();
    if (luaL_loadfile(state, argv[1]) != LUA_OK) {
        fprintf(stderr, "%s\n", lua_tostring(state, -1));
        return 1;
    }
    return lua_dump(state, write_chunk, stdout, 1);
}
