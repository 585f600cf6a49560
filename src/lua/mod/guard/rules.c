// To open a method, see that it reaches no component but through the three checks that guard.h
// names, or else give it a guard. Then add it to the table in tests/lua/cases_mod_methods.lua.
#include "lua/mod/guard/rules.h"
#include "lua/mod/footprint.h"
#include "lua/mod/guard/components.h"
#include "lua/mod/guard/entities.h"
#include "lua/mod/guard/random.h"
#include "lua/mod/guard/systems.h"
#include "sdk/core.h"

#include <string.h>

typedef struct method_rule {
    const char *method;
    qn_mod_guard *guard;
} method_rule;

static int unguarded(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    return body(L, call);
}

static int closed(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    (void)body;
    qn_mod_refuse(L, "call '%s'", call->name);
}

static const method_rule world_rules[] = {
    {"batch", unguarded},
    {"defer", unguarded},
    {"is_deferred", unguarded},

    {"component", qn_mod_guard_component},
    {"relation", qn_mod_guard_relation},
    {"describe", qn_mod_guard_named_read},
    {"components", qn_mod_guard_listing},

    {"spawn", qn_mod_guard_spawn},
    {"spawn_many", qn_mod_guard_spawn_many},
    {"clone", qn_mod_guard_clone},
    {"despawn", qn_mod_guard_despawn},
    {"alive", unguarded},
    {"has", unguarded},
    {"get", unguarded},
    {"field", unguarded},
    {"set", qn_mod_guard_change},
    {"add", qn_mod_guard_change},
    {"remove", qn_mod_guard_change},
    {"set_column", unguarded},
    {"toggle", qn_mod_guard_change},
    {"is_on", unguarded},
    {"enable", qn_mod_guard_enable},
    {"components_of", qn_mod_guard_listing},
    {"lookup", qn_mod_guard_path},
    {"path", qn_mod_guard_path},

    {"resource", unguarded},
    {"resource_entity", unguarded},
    {"resources", qn_mod_guard_listing},
    {"set_resource", qn_mod_guard_resource_change},
    {"remove_resource", qn_mod_guard_resource_change},
    {"get_state", qn_mod_guard_named_read},
    {"set_state", qn_mod_guard_resource_change},

    {"target", unguarded},
    {"targets", unguarded},
    {"sources", unguarded},
    {"source_count", unguarded},
    {"link_data", unguarded},
    {"ancestors", unguarded},
    {"descendants", unguarded},
    {"link", qn_mod_guard_link},
    {"unlink", qn_mod_guard_change},
    {"unlink_all", qn_mod_guard_change},
    {"sort_sources", qn_mod_guard_change},
    {"replace", qn_mod_guard_replace},
    {"splice", qn_mod_guard_splice},

    {"query", qn_mod_guard_query},
    {"within", unguarded},
    {"nearest", unguarded},
    {"inside", unguarded},
    {"offset", unguarded},

    {"system", qn_mod_guard_system},
    {"system_set", qn_mod_guard_system_set},
    {"fraction", qn_mod_guard_fraction},
    {"clock", unguarded},
    {"remove_system", qn_mod_guard_own_system},
    {"enable_system", qn_mod_guard_own_system},
    {"observe", qn_mod_guard_observe},
    {"remove_observer", qn_mod_guard_own_observer},
    {"enable_observer", qn_mod_guard_own_observer},
    {"emit", qn_mod_guard_change},
    {"bubble", unguarded},
    {"stop_event", qn_mod_guard_stop_event},
    {"log", unguarded},

    {"random", qn_mod_guard_random},
    {NULL, NULL},
};

// A query was checked when it was made, and its updates and summaries reach only what it fetches.
static const method_rule query_rules[] = {
    {"each", unguarded},
    {"map", unguarded},
    {"columns", unguarded},
    {"match", unguarded},
    {"entities", unguarded},
    {"count", unguarded},
    {"first", unguarded},
    {"summary", unguarded},
    {"update", unguarded},
    {"bind", unguarded},
    {"text", unguarded},
    {"parameters", unguarded},
    {"fetches", unguarded},
    {"despawn", qn_mod_guard_query_despawn},
    {NULL, NULL},
};

static const method_rule log_rules[] = {{"next", unguarded}, {"each", unguarded}, {NULL, NULL}};

static const method_rule random_rules[] = {
    {"int", unguarded},     {"float", unguarded},   {"normal", unguarded}, {"chance", unguarded},
    {"pick", unguarded},    {"shuffle", unguarded}, {"ints", unguarded},   {"floats", unguarded},
    {"normals", unguarded}, {"of", unguarded},      {NULL, NULL},
};

static const struct {
    const char *name;
    const method_rule *rules;
} classes[] = {
    {"quoin.World", world_rules},
    {"quoin.Query", query_rules},
    {"quoin.Log", log_rules},
    {"quoin.Random", random_rules},
};

static qn_mod_guard *find_guard(const qn_lua_class *kind, const char *method) {
    for (size_t i = 0; i < QN_COUNT_OF(classes); i++) {
        if (strcmp(classes[i].name, kind->name) != 0) {
            continue;
        }
        for (const method_rule *rule = classes[i].rules; rule->method != NULL; rule++) {
            if (strcmp(rule->method, method) == 0) {
                return rule->guard;
            }
        }
    }
    return closed;
}

typedef struct guarded_method {
    qn_lua_method method;
    qn_lua_body *body;
    qn_mod_guard *guard;
    char name[]; // which a call of it points to, and by which run_guarded finds the rest
} guarded_method;

static int run_guarded(lua_State *L, qn_lua_call *call) {
    const guarded_method *self =
        (const guarded_method *)(call->name - offsetof(guarded_method, name));
    uint64_t requested = qn_memory_requested(call->world);
    int count = self->guard(L, call, self->body);
    if (call->charged != NULL) {
        qn_mod_note_object(call, qn_memory_requested(call->world) - requested);
    }
    return count;
}

void qn_mod_push_guard(lua_State *L, const qn_lua_class *kind, const qn_lua_method *method) {
    size_t name_size = strlen(method->name) + 1;
    guarded_method *made = lua_newuserdatauv(L, sizeof *made + name_size, 0);
    made->method = (qn_lua_method){made->name, run_guarded};
    made->body = method->body;
    made->guard = find_guard(kind, method->name);
    memcpy(made->name, method->name, name_size);
}
