// What a mod adds is known to the world as "mod.name". So it takes no name from anybody else.
#include "lua/mod/guard/systems.h"
#include "lua/call/arguments.h"
#include "lua/call/callback.h"
#include "lua/mod/budget.h"
#include "lua/query/filter.h"
#include "sdk/core.h"

#include <string.h>

#define BLANKS " \t\r\n"

// Without `late`, so that a query cannot turn bad when a component is registered.
#define QUERY_OPTIONS "sort_by", "descending", "parents_first", "shuffled"

#define SCHEDULE_OPTIONS \
    "schedule", "set", "before", "after", "when", "every", "during", "on_enter", "on_exit"

// A system, or an observer.
typedef struct named_kind {
    const char *what;
    bool (*exists)(const qn_world *world, const char *name);
    const char *(*module_of)(const qn_world *world, const char *name);
} named_kind;

static bool system_exists(const qn_world *world, const char *name) {
    return qn_system_find(world, name) != NULL;
}

static bool observer_exists(const qn_world *world, const char *name) {
    return qn_observer_find(world, name) != NULL;
}

static const named_kind system_kind = {"system", system_exists, qn_module_of_system};
static const named_kind observer_kind = {"observer", observer_exists, qn_module_of_observer};

static bool is_own(const qn_lua_call *call, const named_kind *kind, const char *name) {
    const char *module = kind->module_of(call->world, name);
    return module != NULL && strcmp(module, call->runtime->mod->name) == 0;
}

static const char *push_full_name(const qn_lua_call *call, const char *name) {
    return lua_pushfstring(call->L, "%s.%s", call->runtime->mod->name, name);
}

// Replaces the name at `index` with the world's name for it. That of one of its own is left as it
// is, since `observe` gives those.
static void qualify(qn_lua_call *call, int index, const named_kind *kind) {
    index = lua_absindex(call->L, index);
    const char *name = qn_lua_text(call, index, "a name");
    if (is_own(call, kind, name)) {
        return;
    }
    name = push_full_name(call, name);
    if (kind->exists(call->world, name) && !is_own(call, kind, name)) {
        qn_mod_refuse(call->L, "touch the %s '%.100s', which is not its own", kind->what, name);
    }
    lua_replace(call->L, index);
}

static int change_own(qn_lua_call *call, qn_lua_body *body, const named_kind *kind) {
    lua_settop(call->L, QN_MAX(lua_gettop(call->L), 2));
    lua_pushvalue(call->L, 2);
    qualify(call, 2, kind);
    if (!kind->exists(call->world, lua_tostring(call->L, 2))) {
        qn_mod_refuse(call->L, "touch the %s '%.100s', which is not its own", kind->what,
                      lua_tostring(call->L, -1));
    }
    lua_pop(call->L, 1);
    return body(call->L, call);
}

int qn_mod_guard_own_system(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    (void)L;
    return change_own(call, body, &system_kind);
}

int qn_mod_guard_own_observer(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    (void)L;
    return change_own(call, body, &observer_kind);
}

// Each has turns of its own, and memory in the world that nothing else counts.
static void need_room_for_callback(const qn_lua_call *call) {
    size_t count = 0;
    for (const qn_lua_callback *each = call->wrapper->callbacks; each != NULL; each = each->next) {
        count += each->remove != NULL;
    }
    if (count >= QN_MAX_MOD_CALLBACKS) {
        qn_mod_refuse(call->L, "have more than %d systems and observers", QN_MAX_MOD_CALLBACKS);
    }
}

// For an option that begins with a component's name, as "Health.hp" does.
static void need_read_of_option(qn_lua_call *call, int options, const char *key) {
    const char *text = qn_lua_text_option(call, options, key);
    if (text != NULL) {
        text += strspn(text, BLANKS);
        qn_mod_need_read(call, lua_pushlstring(call->L, text, strcspn(text, ".[" BLANKS)));
        lua_pop(call->L, 1);
    }
}

int qn_mod_guard_query(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    static const char *const open[] = {"fetch", "filter", QUERY_OPTIONS, NULL};
    // The query may be a table, and so may the options that follow it.
    for (int index = 2; index <= 3; index++) {
        if (lua_istable(L, index)) {
            qn_mod_copy_options(call, index, open);
            need_read_of_option(call, index, "sort_by");
        }
    }
    return body(L, call);
}

// A name is that of the mod's own system if it has one, and else anybody's. It must be there, since
// the host's step would otherwise be the one to report it.
static void push_known_system(qn_lua_call *call, const char *word, size_t length) {
    lua_State *L = call->L;
    const char *name = lua_pushlstring(L, word, length);
    if (system_exists(call->world, push_full_name(call, name))) {
        lua_remove(L, -2);
        return;
    }
    lua_pop(L, 1);
    if (!system_exists(call->world, name)) {
        qn_mod_refuse(L, "name the system '%.100s' before it is added", name);
    }
}

// For an option whose words are like "Mode.play".
static void need_read_of_states(qn_lua_call *call, int options, const char *key) {
    lua_State *L = call->L;
    if (!qn_lua_option(L, options, key)) {
        return;
    }
    const char *words = qn_lua_push_words(call, -1, "a state's value");
    for (words += strspn(words, BLANKS); *words != '\0'; words += strspn(words, BLANKS)) {
        qn_mod_need_read(call, lua_pushlstring(L, words, strcspn(words, "." BLANKS)));
        lua_pop(L, 1);
        words += strcspn(words, BLANKS);
    }
    lua_pop(L, 2);
}

static void resolve_names(qn_lua_call *call, int options, const char *key) {
    lua_State *L = call->L;
    if (!qn_lua_option(L, options, key)) {
        return;
    }
    const char *words = qn_lua_push_words(call, -1, "a system's name");
    lua_pushliteral(L, "");
    for (words += strspn(words, BLANKS); *words != '\0'; words += strspn(words, BLANKS)) {
        size_t length = strcspn(words, BLANKS);
        qn_mod_spend(L, lua_rawlen(L, -1) + 1);
        lua_pushstring(L, lua_rawlen(L, -1) > 0 ? " " : "");
        push_known_system(call, words, length);
        lua_concat(L, 3);
        words += length;
    }
    lua_setfield(L, options, key);
    lua_pop(L, 2);
}

// What systems and sets have in common.
static void check_scheduled(qn_lua_call *call, int options) {
    qualify(call, 2, &system_kind);
    need_room_for_callback(call);
    const char *schedule = qn_lua_text_option(call, options, "schedule");
    if (schedule != NULL) {
        qn_mod_count_name(call, schedule, "schedules", QN_MAX_MOD_SCHEDULES);
    }
    resolve_names(call, options, "before");
    resolve_names(call, options, "after");
    resolve_names(call, options, "set");
    need_read_of_states(call, options, "during");
    need_read_of_states(call, options, "on_enter");
    need_read_of_states(call, options, "on_exit");
}

int qn_mod_guard_system(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    static const char *const open[] = {SCHEDULE_OPTIONS, QUERY_OPTIONS, NULL};
    qn_mod_copy_options(call, 5, open);
    check_scheduled(call, 5);
    need_read_of_option(call, 5, "sort_by");
    return body(L, call);
}

// Each pass is a turn of its own, so `max_passes` is closed and the rate has a limit.
int qn_mod_guard_system_set(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    static const char *const open[] = {SCHEDULE_OPTIONS, "fixed", NULL};
    qn_mod_copy_options(call, 3, open);
    check_scheduled(call, 3);
    double fixed = qn_lua_number_option(call, 3, "fixed");
    if (fixed > 0 && fixed < 1.0 / QN_MAX_MOD_RATE) {
        qn_mod_refuse(L, "run a set more than %d times a second", QN_MAX_MOD_RATE);
    }
    return body(L, call);
}

int qn_mod_guard_fraction(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    const char *name = qn_lua_text(call, 2, "a set's name");
    push_known_system(call, name, strlen(name));
    lua_replace(L, 2);
    return body(L, call);
}

int qn_mod_guard_observe(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    static const char *const open[] = {"name", "entity", "old", NULL};
    qn_mod_copy_options(call, 5, open);
    need_room_for_callback(call);
    if (qn_lua_option(L, 5, "name")) {
        qualify(call, -1, &observer_kind);
        lua_setfield(L, 5, "name");
    }
    return body(L, call);
}

// Stopping an event keeps it from others, which is a way of changing it.
int qn_mod_guard_stop_event(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    const qn_component_info *event = qn_component_get_info(call->world, call->runtime->mod->event);
    if (event == NULL) {
        qn_mod_refuse(L, "stop an event outside its own observer");
    }
    qn_mod_need_write(call, event->name);
    return body(L, call);
}
