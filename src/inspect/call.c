#include "inspect/call.h"

#include <string.h>

enum {
    DEFAULT_ROWS = 100,
    MAX_ROWS = 1000,
};

typedef struct route {
    const char *name;
    qn_call_body *body;
    const char *keys[6]; // of its arguments, and then null
} route;

static const route routes[] = {
    {"state", qn_call_state, {NULL}},
    {"pause", qn_call_pause, {NULL}},
    {"resume", qn_call_resume, {NULL}},
    {"step", qn_call_step, {NULL}},
    {"types", qn_call_types, {NULL}},
    {"tree", qn_call_tree, {"open", "find", "offset", "limit"}},
    {"get", qn_call_get, {"entity"}},
    {"resources", qn_call_resources, {"offset", "limit"}},
    {"query", qn_call_query, {"query", "offset", "limit"}},
    {"plot", qn_call_plot, {"x", "y", "query", "limit"}},
    {"set", qn_call_set, {"entity", "component", "target", "path", "value"}},
    {"append", qn_call_append, {"entity", "component", "target", "path", "value"}},
    {"erase", qn_call_erase, {"entity", "component", "target", "path", "index"}},
    {"remove", qn_call_remove, {"entity", "component", "target"}},
    {"despawn", qn_call_despawn, {"entity"}},
    {"schedules", qn_call_schedules, {NULL}},
    {"memory", qn_call_memory, {"offset", "limit"}},
    {"network", qn_call_network, {"offset", "limit"}},
    {"reload", qn_call_reload, {NULL}},
};

bool qn_call_failed(const qn_call *call) {
    return call->inspector->error.status != QN_OK;
}

// Each block begins with a pointer to the one before.
void *qn_call_borrow(qn_call *call, size_t count, size_t size) {
    size_t lead = sizeof(void *) + QN_MAX_TYPE_ALIGN;
    if (size > 0 && count > (SIZE_MAX - lead) / size) {
        qn_fail(call->world, QN_ERROR_MEMORY, "out of memory");
        return NULL;
    }
    char *block = qn_memory_resize(call->world, NULL, lead + count * size);
    if (block == NULL) {
        return NULL;
    }
    memset(block, 0, lead + count * size);
    *(void **)block = call->loans;
    call->loans = block;
    return block + lead - (uintptr_t)(block + lead) % QN_MAX_TYPE_ALIGN;
}

qn_component *qn_call_borrow_components(qn_call *call, size_t *capacity) {
    *capacity = qn_world_get_stats(call->world).components;
    return qn_call_borrow(call, *capacity, sizeof(qn_component));
}

json_t *qn_call_argument(const qn_call *call, const char *key) {
    json_t *value = json_object_get(call->arguments, key);
    return json_is_null(value) ? NULL : value;
}

const char *qn_call_text(qn_call *call, const json_t *value, const char *what) {
    if (!json_is_string(value)) {
        qn_fail(call->world, QN_ERROR_INVALID, "%s must be a string", what);
    }
    return json_string_value(value);
}

const qn_component_info *qn_call_component(qn_call *call, const json_t *value, const char *what) {
    const char *name = qn_call_text(call, value, what);
    return name != NULL ? qn_component_find(call->world, name, strlen(name)) : NULL;
}

qn_entity qn_call_entity(qn_call *call, const json_t *value, const char *what) {
    const char *path = qn_call_text(call, value, what);
    qn_entity entity = path != NULL ? qn_lookup(call->world, 0, path) : 0;
    if (path != NULL && entity == 0) {
        qn_fail(call->world, QN_ERROR_NOT_FOUND, "there is no entity '%.200s'", path);
    }
    return entity;
}

size_t qn_call_count(qn_call *call, const char *key, size_t fallback, size_t most) {
    const json_t *value = qn_call_argument(call, key);
    if (value == NULL) {
        return fallback;
    }
    if (!json_is_integer(value) || (uint64_t)json_integer_value(value) > most) {
        qn_fail(call->world, QN_ERROR_INVALID, "%s must be a whole number from 0 to %zu", key,
                most);
        return 0;
    }
    return (size_t)json_integer_value(value);
}

qn_window qn_call_window(qn_call *call) {
    size_t first = qn_call_count(call, "offset", 0, INT32_MAX);
    return (qn_window){first, first + qn_call_count(call, "limit", DEFAULT_ROWS, MAX_ROWS)};
}

static const route *find_route(const qn_world *world, const char *name) {
    for (size_t i = 0; i < sizeof routes / sizeof *routes; i++) {
        if (strcmp(routes[i].name, name) == 0) {
            return &routes[i];
        }
    }
    qn_fail(world, QN_ERROR_NOT_FOUND, "there is no call '%.64s'", name);
    return NULL;
}

static void read_arguments(qn_call *call, const route *chosen, const char *body, size_t length) {
    json_error_t error;
    call->arguments = json_loadb(body, length, JSON_REJECT_DUPLICATES | JSON_DECODE_ANY, &error);
    if (!json_is_object(call->arguments)) {
        qn_fail(call->world, QN_ERROR_INVALID, "the body must be a JSON object%s%s",
                call->arguments == NULL ? ": " : "", call->arguments == NULL ? error.text : "");
    }
    for (void *member = json_object_iter(call->arguments); member != NULL;
         member = json_object_iter_next(call->arguments, member)) {
        const char *key = json_object_iter_key(member);
        const char *const *known = chosen->keys;
        while (*known != NULL && strcmp(*known, key) != 0) {
            known++;
        }
        if (*known == NULL) {
            qn_fail(call->world, QN_ERROR_INVALID, "%s takes no '%.64s'", chosen->name, key);
            return;
        }
    }
}

static void keep_first_error(const qn_error *error, void *context) {
    qn_inspector *inspector = context;
    if (inspector->error.status == QN_OK) {
        inspector->error = *error;
    }
}

qn_error_handler qn_call_catch_errors(qn_inspector *inspector) {
    inspector->error.status = QN_OK;
    return qn_world_set_error_handler(inspector->world,
                                      (qn_error_handler){keep_first_error, inspector});
}

qn_status qn_call_answer(qn_inspector *inspector, const char *name, const char *body, size_t length,
                         qn_reply *reply) {
    qn_call call = {.inspector = inspector, .world = inspector->world, .reply = reply};
    qn_error_handler own = qn_call_catch_errors(inspector);
    const route *chosen = find_route(call.world, name);
    if (chosen != NULL && length > 0) {
        read_arguments(&call, chosen, body, length);
    }
    // The reply has room to end before anything is changed.
    qn_reply_open(reply, NULL, "{");
    if (chosen != NULL && !qn_call_failed(&call)) {
        chosen->body(&call);
    }
    qn_reply_paths(reply);
    qn_reply_close(reply, "}");
    json_decref(call.arguments);
    while (call.loans != NULL) {
        void *block = call.loans;
        call.loans = *(void **)block;
        qn_memory_resize(call.world, block, 0);
    }
    qn_world_set_error_handler(call.world, own);
    return inspector->error.status;
}
