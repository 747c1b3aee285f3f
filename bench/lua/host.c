/* Runs a Lua script: host SCRIPT SCALE. The script receives SCALE as its argument. */
#include <stdio.h>
#include <stdlib.h>

#include "lauxlib.h"
#include "lua.h"
#include "lualib.h"

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s SCRIPT SCALE\n", argv[0]);
        return 2;
    }
    lua_State *lua = luaL_newstate();
    luaL_openlibs(lua);
    int status = luaL_loadfile(lua, argv[1]);
    if (status == LUA_OK) {
        lua_pushinteger(lua, atoi(argv[2]));
        status = lua_pcall(lua, 1, 0, 0);
    }
    if (status != LUA_OK)
        fprintf(stderr, "%s\n", lua_tostring(lua, -1));
    lua_close(lua);
    return status != LUA_OK;
}
