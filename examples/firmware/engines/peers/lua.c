// Lua 5.4 with 32-bit numbers. A kernel's chunk returns its `run` function.
#include "engine.h"
#include "lua.h"

// Both stay on the Lua stack, so that a call needs no lookup.
enum { RUN_INDEX = 1, INPUT_INDEX = 2 };

static lua_State *state;

// These replace the compiler.
void luaX_init(lua_State *state) {}
void *luaY_parser() { host_fail("the chunk is not precompiled"); }

void open_library(lua_State *state);

struct chunk { const uint8_t *bytes; size_t size; };

static const char *read_chunk(lua_State *state, void *context, size_t *size) {
    struct chunk *chunk = context;
    *size = chunk->size;
    chunk->size = 0;
    return (const char *)chunk->bytes;
}

static void check_status(int status) {
    if (status != LUA_OK) host_fail(lua_tostring(state, -1));
}

void engine_load(void *heap, const uint8_t *image, size_t size, size_t linear_memory_size) {
    state = lua_newstate(host_reallocate, heap);
#ifdef HAS_LIBRARY
    open_library(state);
#endif
    check_status(lua_load(state, read_chunk, &(struct chunk){image, size}, "kernel", "b"));
    check_status(lua_pcall(state, 0, 1, 0));
}

// Indexing a table is one instruction, where `string.byte` is a call.
void engine_copy_input(const uint8_t *input, size_t length) {
    lua_createtable(state, length, 0);
    for (size_t index = 0; index < length; index++) {
        lua_pushinteger(state, input[index]);
        lua_rawseti(state, INPUT_INDEX, index + 1);
    }
}

static inline int32_t finish_call(void) {
    check_status(lua_pcall(state, 1, 1, 0));
    int32_t result = lua_tointeger(state, -1);
    lua_pop(state, 1);
    return result;
}

int32_t engine_call_with_integer(int32_t value) {
    lua_pushvalue(state, RUN_INDEX);
    lua_pushinteger(state, value);
    return finish_call();
}

int32_t engine_call_with_input(void) {
    lua_pushvalue(state, RUN_INDEX);
    lua_pushvalue(state, INPUT_INDEX);
    return finish_call();
}
