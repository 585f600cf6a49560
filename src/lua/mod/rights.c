#include "lua/mod/rights.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool qn_mod_grant(qn_mod *mod, qn_component component, qn_mod_right right) {
    if (right <= qn_mod_right_to(mod, component)) {
        return true;
    }
    if (!qn_map_reserve(qn_world_heap(mod->world), &mod->rights, (size_t)mod->rights.count + 1)) {
        return false;
    }
    qn_map_put(&mod->rights, component.id, right);
    return true;
}

qn_mod_right qn_mod_right_to(const qn_mod *mod, qn_component component) {
    uint32_t right = qn_map_get(&mod->rights, component.id);
    return right == QN_NO_INDEX ? QN_MOD_NO_RIGHT : (qn_mod_right)right;
}

void qn_mod_refuse(lua_State *L, const char *format, ...) {
    char deed[QN_MAX_ERROR_TEXT];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(deed, sizeof deed, format, arguments);
    va_end(arguments);
    qn_lua_raise(L, "the mod '%s' may not %s", qn_mod_of(L)->name, deed);
}

static qn_mod_right right_by_name(const qn_lua_call *call, const char *component) {
    return qn_mod_right_to(call->runtime->mod, qn_component_id(component, strlen(component)));
}

void qn_mod_need_read(qn_lua_call *call, const char *component) {
    if (right_by_name(call, component) < QN_MOD_READS) {
        qn_mod_refuse(call->L, "read %.100s, which is not in its `reads`", component);
    }
}

void qn_mod_need_write(qn_lua_call *call, const char *component) {
    if (right_by_name(call, component) >= QN_MOD_WRITES) {
        return;
    }
    // The guards of these calls add the mark, which is how the mod's entities are counted.
    bool is_spawn = strcmp(call->name, "spawn") == 0 || strcmp(call->name, "spawn_many") == 0;
    if (!is_spawn || strcmp(component, call->runtime->mod->mark_name) != 0) {
        qn_mod_refuse(call->L, "write %.100s, which is not in its `writes`", component);
    }
}

// The visit holds nothing, so an error may be raised through it.
static void need_name(const char *name, bool writes, void *context) {
    qn_lua_call *call = context;
    if (strcmp(name, "*") == 0) {
        qn_mod_refuse(call->L, "fetch `*`; name the components");
    }
    if (writes) {
        qn_mod_need_write(call, name);
    } else {
        qn_mod_need_read(call, name);
    }
}

static void destroy_trial(qn_world *world, void *memory) {
    (void)world;
    qn_query_destroy(*(qn_query **)memory);
}

void qn_mod_need_query(qn_lua_call *call, const char *text, const qn_query_lists *lists) {
    qn_query **trial = qn_lua_scratch(call, 1, sizeof *trial, destroy_trial);
    *trial = qn_query_create_listed(call->world, &(qn_query_desc){.text = text}, lists);
    qn_lua_check(call);
    qn_query_visit_names(*trial, need_name, call);
    if (strcmp(call->name, "query") == 0) {
        return;
    }
    // The schedule gets this query ready outside the mod's turn. What would fail the host's step
    // there, such as a parameter without a value, fails here instead.
    qn_iter it = qn_query_iter(*trial);
    qn_iter_end(&it);
    qn_lua_check(call);
}
