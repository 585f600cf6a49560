#include "lua/value/value.h"
#include "lua/runtime/arguments.h"
#include "lua/runtime/permissions.h"
#include "lua/view/view.h"
#include "sdk/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SLOTS_PER_LEVEL = 6
};

static size_t spell(const qn_lua_path *path, char *buffer, size_t capacity) {
    size_t length = path->outer != NULL ? spell(path->outer, buffer, capacity) : 0;
    int added = path->name != NULL
                    ? snprintf(buffer + length, capacity - length, "%s%s", length > 0 ? "." : "",
                               path->name)
                    : snprintf(buffer + length, capacity - length, "[%zu]", path->item);
    length += added > 0 ? (size_t)added : 0;
    return length < capacity ? length : capacity - 1;
}

void qn_lua_raise_at(lua_State *L, const qn_lua_path *path, const char *format, ...) {
    char where[256];
    char message[QN_MAX_ERROR_TEXT];
    spell(path, where, sizeof where);
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    qn_lua_raise(L, "%s: %s", where, message);
}

const qn_field *qn_lua_field(lua_State *L, int index, const qn_type *type,
                             const qn_lua_path *path) {
    if (lua_type(L, index) != LUA_TSTRING) {
        qn_lua_raise_at(L, path, "expected a field's name as the key, not a %s",
                        luaL_typename(L, index));
    }
    qn_suggestion search = {0};
    search.wanted = lua_tolstring(L, index, &search.length);
    const qn_field *field = qn_type_field(type, search.wanted, search.length);
    if (field != NULL) {
        return field;
    }
    for (size_t i = 0; i < type->count; i++) {
        qn_suggestion_offer(&search, type->fields[i].name);
    }
    if (search.nearest != NULL) {
        qn_lua_raise_at(L, path, "unknown field '%.100s'; did you mean '%s'?", search.wanted,
                        search.nearest);
    }
    qn_lua_raise_at(L, path, "unknown field '%.100s'", search.wanted);
}

static void push_scalar(lua_State *L, qn_scalar scalar, bool is_item) {
    switch (scalar.kind) {
    case QN_SCALAR_BOOL:
        lua_pushboolean(L, scalar.as.boolean);
        break;
    case QN_SCALAR_INT:
        lua_pushinteger(L, scalar.as.integer);
        break;
    case QN_SCALAR_UINT:
    case QN_SCALAR_ENTITY:
        lua_pushinteger(L, (lua_Integer)scalar.as.natural);
        break;
    case QN_SCALAR_REAL:
        lua_pushnumber(L, scalar.as.real);
        break;
    case QN_SCALAR_STRING:
        lua_pushstring(L, scalar.as.string);
        break;
    default:
        if (is_item) {
            lua_pushboolean(L, false);
        } else {
            lua_pushnil(L);
        }
    }
}

void qn_lua_push_fixed(lua_State *L, const qn_type *type, const void *value, bool is_item) {
    if (!qn_lua_has_parts(type)) {
        push_scalar(L, qn_scalar_read(type, value), is_item);
        return;
    }
    luaL_checkstack(L, SLOTS_PER_LEVEL, NULL);
    if (type->kind == QN_KIND_STRUCT) {
        lua_createtable(L, 0, (int)type->count);
        for (size_t i = 0; i < type->count; i++) {
            const qn_field *field = &type->fields[i];
            qn_lua_push_fixed(L, field->type, (const char *)value + field->offset, false);
            lua_setfield(L, -2, field->name);
        }
        return;
    }
    const qn_list *list = type->kind == QN_KIND_LIST ? value : NULL;
    size_t count = list != NULL ? list->count : type->count;
    lua_createtable(L, count <= INT32_MAX ? (int)count : 0, 0);
    for (size_t i = 0; i < (list != NULL ? list->count : count); i++) {
        const char *items = list != NULL ? list->items : value;
        qn_lua_push_fixed(L, type->element, items + i * type->element->size, true);
        lua_rawseti(L, -2, (lua_Integer)i + 1);
    }
}

void qn_lua_push_value(qn_lua_call *call, const qn_type *type, const void *value) {
    qn_lua_check(call);
    if (value == NULL) {
        lua_pushnil(call->L);
        return;
    }
    qn_lua_hold(call);
    qn_lua_push_fixed(call->L, type, value, false);
}

static _Noreturn void refuse(lua_State *L, int index, const qn_type *type,
                             const qn_lua_path *path) {
    char expected[200];
    qn_type_format(type, expected, sizeof expected);
    qn_lua_raise_at(L, path, "expected %s, not %s", expected,
                    lua_isboolean(L, index) ? (lua_toboolean(L, index) ? "true" : "false")
                    : lua_istable(L, index) && qn_lua_has_parts(type)
                        ? "a table with gaps or other keys"
                        : luaL_typename(L, index));
}

static void read_scalar(qn_lua_call *call, int index, const qn_type *type, void *value,
                        const qn_lua_path *path) {
    lua_State *L = call->L;
    int given = lua_type(L, index);
    if (given == LUA_TSTRING && strlen(lua_tostring(L, index)) != lua_rawlen(L, index)) {
        qn_lua_raise_at(L, path, "a string cannot hold a zero byte");
    }
    if (given != LUA_TNIL && given != LUA_TBOOLEAN && given != LUA_TNUMBER &&
        given != LUA_TSTRING) {
        refuse(L, index, type, path);
    }
    qn_scalar scalar = qn_lua_scalar(call, index);
    if (type->kind == QN_KIND_ENTITY &&
        (scalar.kind == QN_SCALAR_INT || !lua_toboolean(L, index))) {
        scalar = qn_scalar_entity(qn_lua_entity_or_null(call, index));
    } else if (type->kind == QN_KIND_U64 && scalar.kind == QN_SCALAR_INT) {
        scalar.kind = QN_SCALAR_UINT;
    } else if (type->kind == QN_KIND_STRING && given == LUA_TNIL) {
        scalar = qn_scalar_string("");
    }
    if (qn_scalar_write(call->world, type, value, scalar) != QN_OK) {
        qn_lua_raise_at(L, path, "%s", call->message);
    }
}

static void read_field(qn_lua_call *call, int index, const qn_field *field, void *value,
                       const qn_lua_path *path) {
    qn_lua_read_value(call, index, field->type, (char *)value + field->offset,
                      &(qn_lua_path){path, field->name, 0});
}

static bool takes_boolean(const qn_type *type) {
    while (type->kind == QN_KIND_STRUCT && type->count == 1) {
        type = type->fields[0].type;
    }
    return type->kind == QN_KIND_BOOL;
}

bool qn_lua_means_defaults(lua_State *L, int index, const qn_type *type) {
    return lua_isnoneornil(L, index) ||
           (lua_isboolean(L, index) && lua_toboolean(L, index) && !takes_boolean(type));
}

static void read_struct(qn_lua_call *call, int index, const qn_type *type, void *value,
                        const qn_lua_path *path) {
    lua_State *L = call->L;
    if (qn_lua_means_defaults(L, index, type)) {
        return;
    }
    size_t length = lua_istable(L, index) ? (size_t)lua_rawlen(L, index) : 0;
    if (lua_istable(L, index) && length == 0) {
        for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
            read_field(call, -1, qn_lua_field(L, -2, type, path), value, path);
        }
    } else if (type->count == 1 && (length == 0 || qn_lua_has_parts(type->fields[0].type))) {
        read_field(call, index, &type->fields[0], value, path);
    } else if (qn_lua_list_length(L, index) == SIZE_MAX) {
        refuse(L, index, type, path);
    } else if (length > type->count) {
        qn_lua_raise_at(L, path, "it has %zu field%s, but the list gives %zu", type->count,
                        type->count == 1 ? "" : "s", length);
    } else {
        for (size_t i = 0; i < length; i++) {
            lua_rawgeti(L, index, (lua_Integer)i + 1);
            read_field(call, -1, &type->fields[i], value, path);
            lua_pop(L, 1);
        }
    }
}

static void read_items(qn_lua_call *call, int index, const qn_type *type, void *value,
                       const qn_lua_path *path) {
    lua_State *L = call->L;
    size_t count = lua_isnil(L, index) ? 0 : qn_lua_list_length(L, index);
    if (count == SIZE_MAX) {
        refuse(L, index, type, path);
    }
    char *items = value;
    if (type->kind == QN_KIND_LIST) {
        // Emptied first, so that nothing of a default list's items shows through.
        if (qn_list_resize(call->world, type, value, 0) != QN_OK ||
            qn_list_resize(call->world, type, value, count) != QN_OK) {
            qn_lua_raise_at(L, path, "%s", call->message);
        }
        items = ((qn_list *)value)->items;
    } else if (count != type->count && !lua_isnil(L, index)) {
        qn_lua_raise_at(L, path, "expected %zu items, not %zu", type->count, count);
    }
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, index, (lua_Integer)i + 1);
        qn_lua_read_value(call, -1, type->element, items + i * type->element->size,
                          &(qn_lua_path){path, NULL, i + 1});
        lua_pop(L, 1);
    }
}

void qn_lua_read_value(qn_lua_call *call, int index, const qn_type *type, void *value,
                       const qn_lua_path *path) {
    lua_State *L = call->L;
    if (!qn_lua_has_parts(type)) {
        read_scalar(call, index, type, value, path);
        return;
    }
    luaL_checkstack(L, SLOTS_PER_LEVEL, NULL);
    int top = lua_gettop(L);
    index = qn_lua_push_viewed(L, index) ? top + 1 : lua_absindex(L, index);
    if (type->kind == QN_KIND_STRUCT) {
        read_struct(call, index, type, value, path);
    } else {
        read_items(call, index, type, value, path);
    }
    lua_settop(L, top);
}

static void free_values(qn_world *world, void *memory) {
    const qn_lua_values *values = memory;
    for (size_t i = 0; i < values->count && ((*values->type)->traits & QN_TRAIT_OWNS) != 0; i++) {
        qn_value_free(world, *values->type, (char *)values->items + i * (*values->type)->size);
    }
}

qn_lua_values *qn_lua_borrow_values(qn_lua_call *call, const qn_type *const *type, size_t count) {
    void *items = qn_lua_borrow(call, count, (*type)->size, NULL);
    qn_lua_values *values = qn_lua_borrow(call, 1, sizeof *values, free_values);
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
    values->count++;
    qn_lua_read_value(call, index, info->type, value, &path);
}

qn_value qn_lua_value(qn_lua_call *call, int index, const qn_component_info *info) {
    qn_lua_need_writable(call, info->name);
    qn_value value = {info->component, info->type->size, NULL};
    // The library refuses a relation, and says why better than a mismatch of its data would.
    if (!info->is.relation && !qn_lua_means_defaults(call->L, index, info->type)) {
        qn_lua_values *one = qn_lua_borrow_values(call, &info->type, 1);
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
    qn_lua_values *values = qn_lua_borrow_values(call, &info->type, length);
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
        qn_lua_refuse(call, index, "a table of components");
    }
    size_t most = 0;
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        most++;
    }
    qn_value *values = qn_lua_borrow(call, most, sizeof *values, NULL);
    for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) {
        const qn_component_info *info = qn_lua_component(call, -2);
        if (*count < most && (lua_toboolean(L, -1) || (!length && takes_boolean(info->type)))) {
            values[(*count)++] =
                length != NULL ? read_array(call, info, *length) : qn_lua_value(call, -1, info);
        }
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
