#include "lua/view/resolve.h"
#include "lua/value/push.h"
#include "lua/view/nested.h"

#include <assert.h>

void qn_lua_descend(qn_lua_viewed *at, size_t member) {
    const qn_type *type = at->type;
    assert(qn_lua_is_composite(type));
    size_t depth = (size_t)(at->path - at->paths) + 1;
    assert(depth < QN_COUNT_OF(at->paths));
    qn_lua_path *path = &at->paths[depth];
    *path = (qn_lua_path){at->path, NULL, member + 1};
    at->path = path;
    if (type->kind == QN_KIND_STRUCT) {
        assert(member < type->count);
        const qn_field *field = &type->fields[member];
        path->name = field->name;
        at->type = field->type;
        at->value += field->offset;
        at->defaults = (const char *)type->defaults + field->offset;
        return;
    }
    char *items = type->kind == QN_KIND_LIST ? qn_list_view(type, at->value).items : at->value;
    at->value = member < qn_lua_member_count(at) ? items + member * type->element->size : NULL;
    at->type = type->element;
    at->defaults = NULL;
}

void qn_lua_descend_to_existing(lua_State *L, qn_lua_viewed *at, size_t member) {
    qn_lua_descend(at, member);
    if (at->value == NULL) {
        qn_lua_raise_at(L, at->path, "the list no longer has this item");
    }
}

void qn_lua_resolve_view(lua_State *L, const qn_lua_view *view, qn_lua_viewed *at) {
    if (view->is_nested) {
        const qn_lua_position *position = &((const qn_lua_nested_view *)view)->at;
        assert(position->outer != NULL);
        qn_lua_resolve_view(L, position->outer, at);
        qn_lua_descend_to_existing(L, at, position->member);
        return;
    }
    if (!qn_lua_is_live(view)) {
        qn_lua_raise(L, QN_LUA_STALE);
    }
    at->type = view->layout->info->type;
    at->value = view->value;
    at->paths[0] = (qn_lua_path){.name = view->layout->info->name};
    at->path = at->paths;
}

size_t qn_lua_member_of_key(lua_State *L, const qn_lua_viewed *at) {
    if (at->type->kind == QN_KIND_STRUCT) {
        return (size_t)(qn_lua_field(L, 2, at->type, at->path) - at->type->fields);
    }
    int whole = 0;
    lua_Integer position = lua_tointegerx(L, 2, &whole);
    if (lua_type(L, 2) != LUA_TNUMBER || !whole) {
        qn_lua_raise_at(L, at->path, "expected a position as the key, not a %s",
                        luaL_typename(L, 2));
    }
    if (position < 1 || position > UINT32_MAX) {
        return SIZE_MAX;
    }
    return (size_t)position - 1;
}
