#include "lua/value/path.h"
#include "lua/runtime/error.h"

#include <stdarg.h>
#include <stdio.h>

// Returns the length of as much as fits.
static size_t format_path(const qn_lua_path *path, char *buffer, size_t capacity) {
    size_t length = 0;
    if (path->outer != NULL) {
        length = format_path(path->outer, buffer, capacity);
    }
    int added = 0;
    if (path->name == NULL) {
        added = snprintf(buffer + length, capacity - length, "[%zu]", path->item);
    } else {
        added =
            snprintf(buffer + length, capacity - length, "%s%s", length > 0 ? "." : "", path->name);
    }
    if (added > 0) {
        length += (size_t)added;
    }
    return QN_MIN(length, capacity - 1);
}

void qn_lua_raise_at(lua_State *L, const qn_lua_path *path, const char *format, ...) {
    char where[256];
    char message[QN_MAX_ERROR_TEXT];
    format_path(path, where, sizeof where);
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
