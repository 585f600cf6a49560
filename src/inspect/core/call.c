#include "inspect/core/call.h"

enum {
    DEFAULT_ROWS = 100,
    MAX_ROWS = 1000,
};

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

bool qn_call_failed(const qn_call *call) {
    return call->inspector->error.status != QN_OK;
}

void *qn_call_take(qn_call *call, size_t count, size_t size) {
    void *items = NULL;
    if (size == 0 || count <= SIZE_MAX / size) {
        items = qn_arena_take(qn_world_heap(call->world), &call->arena, count * size,
                              QN_MAX_TYPE_ALIGN);
    }
    if (items == NULL) {
        qn_world_out_of_memory(call->world);
        return NULL;
    }
    return memset(items, 0, count * size);
}

qn_component *qn_call_take_components(qn_call *call, size_t *capacity) {
    *capacity = qn_world_get_stats(call->world).components;
    return qn_call_take(call, *capacity, sizeof(qn_component));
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

json_t *qn_call_component_names(qn_call *call, const qn_component *components, size_t count) {
    json_t *names = json_array();
    for (size_t i = 0; i < count; i++) {
        const qn_component_info *info = qn_component_get_info(call->world, components[i]);
        qn_reply_append(call->reply, names, json_string(info->name));
    }
    return names;
}
