#include "lua/net/token.h"
#include "lua/call/arguments.h"
#include "lua/call/permissions.h"
#include "lua/runtime/memory.h"

#include <quoin/token.h>

static void keep_error(const qn_error *error, void *context) {
    *(qn_error *)context = *error;
}

// A key, or with a description a token. The library reports failures through a world, so one is
// made for the purpose.
static int push_secret(qn_lua_call *call, const qn_token_desc *desc) {
    qn_error error = {0};
    qn_secret secret = {0};
    qn_world *world = qn_world_create(&(qn_world_desc){.allocator = {qn_lua_resize, call->runtime},
                                                       .on_error = {keep_error, &error}});
    if (world != NULL) {
        (void)(desc != NULL ? qn_token_make(world, desc, &secret) : qn_key_make(world, &secret));
        qn_world_destroy(world);
    }
    if (error.status != QN_OK) {
        qn_lua_raise(call->L, "%s", error.message);
    }
    lua_pushstring(call->L, secret.text);
    return 1;
}

int qn_lua_key(lua_State *L, qn_lua_call *call) {
    (void)L;
    return push_secret(call, NULL);
}

int qn_lua_token(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"key", "key_file", "user", "seconds", "issued", NULL};
    qn_lua_options(call, 1, keys);
    qn_token_desc desc = {.key = qn_lua_text_option(call, 1, "key")};
    desc.key_file = qn_lua_text_option(call, 1, "key_file");
    desc.user = qn_lua_text_option(call, 1, "user");
    desc.seconds = qn_lua_number_option(call, 1, "seconds");
    if (qn_lua_option(L, 1, "issued")) {
        desc.issued = (int64_t)qn_lua_u64(call, -1, "a time, as os.time gives");
    }
    if (desc.key_file != NULL) {
        qn_lua_need_io(call);
    }
    return push_secret(call, &desc);
}
