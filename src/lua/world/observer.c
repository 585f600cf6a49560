#include "lua/world/observer.h"
#include "lua/call/arguments.h"
#include "lua/call/callback.h"
#include "lua/call/results.h"
#include "lua/mod/state.h"
#include "lua/value/push.h"
#include "lua/write/values.h"
#include "sdk/core.h"

#include <string.h>

static const char *const event_names[] = {
    [QN_ON_ADD] = "add",   [QN_ON_SET] = "set",       [QN_ON_REMOVE] = "remove",
    [QN_ON_LINK] = "link", [QN_ON_UNLINK] = "unlink", [QN_ON_EMIT] = "emit",
};

static void push_event(lua_State *L, const qn_event *event) {
    qn_lua_push_entity(L, event->entity);
    if (event->kind == QN_ON_EMIT) {
        const qn_type *type = qn_component_get_info(event->world, event->component)->type;
        qn_lua_push_stable_value(L, type, event->value, false);
        qn_mod *mod = qn_lua_runtime_find(L)->mod;
        if (mod != NULL) {
            // For the guard of `stop_event`.
            mod->event = event->component;
        }
    }
    if (event->target != 0) {
        qn_lua_push_entity(L, event->target);
    }
}

static int call_observer(lua_State *L) {
    const qn_event *event = lua_touserdata(L, 2);
    lua_pop(L, 1);
    push_event(L, event);
    lua_call(L, lua_gettop(L) - 1, 0);
    return 0;
}

static int call_observer_with_old(lua_State *L) {
    const qn_event *event = lua_touserdata(L, 2);
    lua_pop(L, 1);
    push_event(L, event);
    const qn_type *type = qn_component_get_info(event->world, event->component)->type;
    if (event->old != NULL) {
        qn_lua_push_stable_value(L, type, event->old, false);
    } else {
        lua_pushnil(L);
    }
    qn_lua_push_stable_value(L, type, event->value, false);
    lua_call(L, lua_gettop(L) - 1, 0);
    return 0;
}

static void notify_with_old(const qn_event *event, void *callback) {
    qn_lua_callback_run(callback, event->world, call_observer_with_old, event);
}

static void notify(const qn_event *event, void *callback) {
    qn_lua_callback_run(callback, event->world, call_observer, event);
}

static qn_event_kind event_at(qn_lua_call *call, int index) {
    const char *name = qn_lua_text(call, index, "an event, such as \"add\"");
    qn_suggestion search = {.wanted = name, .length = strlen(name)};
    for (int kind = QN_ON_ADD; kind <= QN_ON_EMIT; kind++) {
        if (strcmp(name, event_names[kind]) == 0) {
            return (qn_event_kind)kind;
        }
        qn_suggestion_offer(&search, event_names[kind]);
    }
    qn_lua_raise_unknown(call->L, "event", &search);
}

static void protect_host_observer(qn_lua_call *call, const char *name, const char *verb) {
    const qn_observer_desc *found = qn_observer_find(call->world, name);
    if (found != NULL && found->callback != notify && found->callback != notify_with_old) {
        qn_lua_raise(call->L, "cannot %s the observer '%.100s': it is the host's", verb, name);
    }
}

static int observe(lua_State *L, qn_lua_call *call) {
    static const char *const keys[] = {"name", "entity", "old", NULL};
    qn_observer_desc desc = {.on = event_at(call, 2)};
    desc.component = qn_lua_component(call, 3)->component;
    qn_lua_need_function(call, 4);
    qn_lua_options(call, 5, keys);
    desc.wants_old = qn_lua_flag_option(call, 5, "old");
    desc.callback = desc.wants_old ? notify_with_old : notify;
    desc.entity = qn_lua_option(L, 5, "entity") ? qn_lua_entity(call, -1) : 0;
    const char *name = qn_lua_text_option(call, 5, "name");
    protect_host_observer(call, name, "replace");
    lua_pushvalue(L, 4);
    qn_lua_callback *callback = qn_lua_callback_new(call, name, qn_observer_remove);
    desc.name = callback->name;
    desc.context = callback;
    desc.release = qn_lua_callback_release;
    // Once it is added, the world may release the callback at any time.
    char generated[QN_LUA_MAX_GENERATED_NAME];
    if (name == NULL) {
        name = memcpy(generated, callback->name, strlen(callback->name) + 1);
    }
    if (qn_observer_add(call->world, &desc) != QN_OK) {
        qn_lua_callback_release(callback);
        return 0;
    }
    lua_pushstring(L, name);
    return 1;
}

static int remove_observer(lua_State *L, qn_lua_call *call) {
    (void)L;
    const char *name = qn_lua_text(call, 2, "an observer's name");
    protect_host_observer(call, name, "remove");
    qn_observer_remove(call->world, name);
    return 0;
}

static int enable_observer(lua_State *L, qn_lua_call *call) {
    (void)L;
    const char *name = qn_lua_text(call, 2, "an observer's name");
    qn_observer_enable(call->world, name, qn_lua_boolean(call, 3));
    return 0;
}

static int emit(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_entity entity = qn_lua_entity_or_null(call, 2);
    qn_value payload = qn_lua_value(call, 4, qn_lua_component(call, 3));
    qn_emit_id(call->world, entity, payload.component, payload.size, payload.data);
    return 0;
}

static int bubble(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_entity entity = qn_lua_entity(call, 2);
    qn_component relation = qn_lua_component(call, 3)->component;
    qn_value payload = qn_lua_value(call, 5, qn_lua_component(call, 4));
    qn_bubble_id(call->world, entity, relation, payload.component, payload.size, payload.data);
    return 0;
}

static int stop_event(lua_State *L, qn_lua_call *call) {
    (void)L;
    qn_stop_event(call->world);
    return 0;
}

const qn_lua_method qn_lua_observer_methods[] = {
    {"observe", observe},
    {"remove_observer", remove_observer},
    {"enable_observer", enable_observer},
    {"emit", emit},
    {"bubble", bubble},
    {"stop_event", stop_event},
    {NULL, NULL},
};
