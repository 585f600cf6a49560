#include "lua/mod/guard/random.h"
#include "lua/call/arguments.h"

int qn_mod_guard_random(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    const char *name = qn_lua_text(call, 2, "a stream's name");
    qn_mod_count_name(call, name, "random streams", QN_MAX_MOD_STREAMS);
    lua_pushfstring(L, "%s.%s", call->runtime->mod->name, name);
    lua_replace(L, 2);
    return body(L, call);
}
