// Each module or mod of a script's has a callback of its name, so that it goes with the Lua state.
#include "lua/schedule/modules.h"
#include "lua/call/arguments.h"
#include "lua/call/callback.h"
#include "lua/call/invoke.h"
#include "lua/call/results.h"

#include <quoin/mod.h>

#include <assert.h>
#include <string.h>

// The arguments of `module` and `mod`.
enum {
    NAME = 2,
    BODY,
    OPTIONS,
};

static void protect_host_module(qn_lua_call *call, const char *name, const char *verb) {
    qn_module_info found;
    if (!qn_module_find(call->world, name, &found)) {
        return;
    }
    for (const qn_lua_callback *own = call->wrapper->callbacks; own != NULL; own = own->next) {
        if (own->remove == qn_module_remove && strcmp(own->name, name) == 0) {
            return;
        }
    }
    qn_lua_raise(call->L, "cannot %s the module '%.100s': it is the host's", verb, name);
}

// The call of `module` is the innermost. The function's error is left on its stack.
static qn_status run_definition(qn_world *world, void *context) {
    (void)world;
    const qn_lua_callback *callback = context;
    const qn_lua_call *call = callback->wrapper->runtime->call;
    assert(!call->is_callback && lua_gettop(call->L) == BODY);
    lua_pushvalue(call->L, BODY);
    return qn_lua_invoke(call->L, call->runtime, 0, 0) == LUA_OK ? QN_OK : QN_ERROR_INVALID;
}

static int define_module(lua_State *L, qn_lua_call *call) {
    qn_lua_forbid_in_finaliser(call);
    const char *name = qn_lua_text(call, NAME, "a module's name");
    qn_lua_need_function(call, BODY);
    lua_settop(L, BODY);
    protect_host_module(call, name, "replace");
    lua_pushboolean(L, true);
    qn_lua_callback *callback = qn_lua_callback_new(call, name, qn_module_remove);
    qn_module_desc desc = {.name = name,
                           .define = run_definition,
                           .context = callback,
                           .release = qn_lua_callback_release};
    if (qn_module_define(call->world, &desc) != QN_OK) {
        qn_lua_callback_release(callback);
    }
    if (lua_gettop(L) > BODY) {
        call->has_location = true;
        qn_lua_raise_top(L);
    }
    return 0;
}

static int remove_module(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_lua_forbid_in_finaliser(call);
    const char *name = qn_lua_text(call, NAME, "a module's name");
    protect_host_module(call, name, "remove");
    qn_module_remove(call->world, name);
    return 0;
}

static int enable_module(lua_State *L, qn_lua_call *call) {
    (void)L;
    const char *name = qn_lua_text(call, NAME, "a module's name");
    qn_module_enable(call->world, name, qn_lua_boolean(call, 3));
    return 0;
}

static const char *copy_text(qn_lua_call *call, const char *text) {
    if (text == NULL) {
        return NULL;
    }
    size_t size = strlen(text) + 1;
    return memcpy(qn_lua_scratch(call, size, 1, NULL), text, size);
}

static int list_modules(lua_State *L, qn_lua_call *call) {
    lua_newtable(L);
    qn_module_info info;
    for (size_t i = 0; qn_module_at(call->world, i, &info); i++) {
        // Making a Lua value may run a finaliser, and that may switch the module on or off.
        const char *name = copy_text(call, info.name);
        const char *parent = copy_text(call, info.parent);
        const char *failure = copy_text(call, info.failure);
        lua_createtable(L, 0, 4);
        qn_lua_put_text(L, "name", name);
        qn_lua_put_text(L, "parent", parent);
        qn_lua_put_flag(L, "enabled", info.enabled);
        qn_lua_put_text(L, "failure", failure);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static int call_on_failure(lua_State *L) {
    const char *const *texts = (const char *const *)lua_touserdata(L, 2);
    lua_settop(L, 1);
    lua_pushstring(L, texts[0]);
    lua_pushstring(L, texts[1]);
    lua_call(L, 2, 0);
    return 0;
}

static void report_failure(const char *name, const char *message, void *context) {
    const qn_lua_callback *callback = context;
    const char *const texts[] = {name, message};
    qn_lua_callback_run(callback, callback->world, call_on_failure, (const void *)texts);
}

// A script must not get past its own limits by handing a mod higher ones.
static void check_within_own_limits(qn_lua_call *call, const qn_mod_limits *given) {
    const qn_lua_limits *own = &call->runtime->limits;
    if ((own->memory != 0 && given->memory > own->memory) ||
        (own->instructions != 0 && given->instructions > own->instructions)) {
        qn_lua_raise(call->L, "a script cannot give a mod a higher limit than its own");
    }
}

static int load_mod(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"reads",   "writes",   "memory",     "instructions",
                                       "seconds", "entities", "on_failure", NULL};
    qn_lua_forbid_in_finaliser(call);
    qn_mod_desc desc = {.name = qn_lua_text(call, NAME, "a mod's name"),
                        .release = qn_lua_callback_release};
    if (lua_type(L, BODY) != LUA_TSTRING) {
        qn_lua_raise_expected(call, BODY, "the mod's source, as a string");
    }
    desc.source = lua_tolstring(L, BODY, &desc.length);
    qn_lua_options(call, OPTIONS, keys);
    desc.reads = qn_lua_names_option(call, OPTIONS, "reads");
    desc.writes = qn_lua_names_option(call, OPTIONS, "writes");
    desc.limits.memory = qn_lua_count_option(call, OPTIONS, "memory");
    desc.limits.instructions = qn_lua_count_option(call, OPTIONS, "instructions");
    desc.limits.seconds = qn_lua_number_option(call, OPTIONS, "seconds");
    desc.limits.entities = qn_lua_count_option(call, OPTIONS, "entities");
    check_within_own_limits(call, &desc.limits);
    protect_host_module(call, desc.name, "replace");
    if (qn_lua_option(L, OPTIONS, "on_failure")) {
        qn_lua_need_function(call, -1);
        desc.on_failure = report_failure;
    } else {
        lua_pushboolean(L, true);
    }
    desc.context = qn_lua_callback_new(call, desc.name, qn_module_remove);
    if (qn_mod_load(call->world, &desc) != QN_OK) {
        qn_lua_callback_release(desc.context);
    }
    return 0;
}

const qn_lua_method qn_lua_module_methods[] = {
    {"module", define_module},
    {"remove_module", remove_module},
    {"enable_module", enable_module},
    {"modules", list_modules},
    {"mod", load_mod},
    {NULL, NULL},
};
