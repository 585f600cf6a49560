#include "lua/write/values.h"
#include "lua/call/arguments.h"
#include "lua/call/permissions.h"
#include "lua/view/layout.h"
#include "lua/write/convert.h"

#include <stdlib.h>

static void free_values(qn_world *world, void *memory) {
    const qn_lua_values *values = memory;
    if (values->count == 0) {
        return;
    }
    const qn_type *type = *values->type;
    if ((type->traits & QN_TRAIT_OWNS) == 0) {
        return;
    }
    for (size_t i = 0; i < values->count; i++) {
        qn_value_free(world, type, (char *)values->items + i * type->size);
    }
}

qn_lua_values *qn_lua_scratch_values(qn_lua_call *call, const qn_type *const *type, size_t count) {
    void *items = qn_lua_scratch(call, count, (*type)->size, NULL);
    qn_lua_values *values = qn_lua_scratch(call, 1, sizeof *values, free_values);
    *values = (qn_lua_values){type, 0, items};
    return values;
}

void qn_lua_add_value(qn_lua_call *call, int index, const qn_component_info *info,
                      qn_lua_values *values) {
    const qn_lua_path path = {.name = info->name};
    if ((info->type->traits & QN_TRAIT_UNIQUE) != 0) {
        qn_lua_raise_at(call->L, &path,
                        "it has a `free` hook but no `copy` hook, so a script can only give it its "
                        "defaults, or write its fields in a loop");
    }
    void *value = (char *)values->items + values->count * info->type->size;
    qn_value_init(call->world, info->type, value);
    qn_lua_check(call);
    // Counted before it is read, so that it is freed if that raises an error.
    values->count++;
    qn_lua_read_value(call, index, info->type, value, &path);
}

qn_value qn_lua_value(qn_lua_call *call, int index, const qn_component_info *info) {
    qn_lua_need_writable(call, info->name);
    qn_value value = {info->component, info->type->size, NULL};
    // The library refuses a relation, and says why better than a mismatch of its data would.
    if (!info->is.relation && !qn_lua_means_defaults(call->L, index, info->type)) {
        qn_lua_values *one = qn_lua_scratch_values(call, &info->type, 1);
        qn_lua_add_value(call, index, info, one);
        value.data = one->items;
    }
    return value;
}

static qn_value read_array(qn_lua_call *call, const qn_component_info *info, size_t length) {
    lua_State *L = call->L;
    qn_lua_need_writable(call, info->name);
    qn_value array = {info->component, info->type->size, NULL};
    if (lua_isboolean(L, -1)) {
        return array;
    }
    if (qn_lua_list_length(L, -1) != length) {
        qn_lua_raise(L, "%s: expected true, or a list of %zu values", info->name, length);
    }
    qn_lua_values *values = qn_lua_scratch_values(call, &info->type, length);
    for (size_t i = 0; i < length; i++) {
        lua_rawgeti(L, -1, (lua_Integer)i + 1);
        qn_lua_add_value(call, -1, info, values);
        lua_pop(L, 1);
    }
    array.data = values->items;
    return array;
}

static int compare_ids(const void *a, const void *b) {
    uint64_t first = ((const qn_value *)a)->component.id;
    uint64_t second = ((const qn_value *)b)->component.id;
    return (first > second) - (first < second);
}

// `length` is null for single values.
static qn_value *read_by_name(qn_lua_call *call, int index, const size_t *length, size_t *count) {
    lua_State *L = call->L;
    *count = 0;
    if (lua_isnoneornil(L, index)) {
        return NULL;
    }
    if (!lua_istable(L, index)) {
        qn_lua_raise_expected(call, index, "a table of components");
    }
    size_t most = qn_lua_key_count(L, index);
    qn_value *values = qn_lua_scratch(call, most, sizeof *values, NULL);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        const qn_component_info *info = qn_lua_cached_component(call, -2);
        bool is_given =
            lua_toboolean(L, -1) || (length == NULL && qn_lua_takes_boolean(info->type));
        // A finaliser may have added keys since they were counted.
        if (!is_given || *count == most) {
            continue;
        }
        if (length != NULL) {
            values[*count] = read_array(call, info, *length);
        } else {
            values[*count] = qn_lua_value(call, -1, info);
        }
        (*count)++;
    }
    // The order of a table's keys differs from run to run, and observers would show it.
    qsort(values, *count, sizeof *values, compare_ids);
    return values;
}

qn_value *qn_lua_values_by_name(qn_lua_call *call, int index, size_t *count) {
    return read_by_name(call, index, NULL, count);
}

qn_value *qn_lua_arrays_by_name(qn_lua_call *call, int index, size_t length, size_t *count) {
    return read_by_name(call, index, &length, count);
}
