#include <quoin/lua.h>
#include <quoin/quoin.h>

#include <lauxlib.h>

int main(void) {
    qn_world *world = qn_world_create(NULL);
    lua_State *L = luaL_newstate();
    qn_lua_attach(L, world, "world");
    luaL_loadstring(L, "world:spawn{Name = 'player'}");
    qn_lua_pcall(L, 0, 0);
    lua_close(L);
    const qn_entity player = qn_lookup(world, 0, "player");
    qn_world_destroy(world);
    return player != 0 ? 0 : 1;
}
