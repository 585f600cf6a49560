#include "lua/query/item.h"
#include "lua/query/view_metatable.h"
#include "lua/runtime/stack.h"
#include "lua/view/read.h"

static qn_lua_item_kind kind_of_value(const qn_fetch *fetch, const qn_component_info *info) {
    if (fetch->resource) {
        return QN_LUA_ITEM_RESOURCE;
    }
    if (fetch->relation_name != NULL || fetch->variable != NULL) {
        return QN_LUA_ITEM_OF_TARGET;
    }
    if (info != NULL && info->is.relation) {
        return QN_LUA_ITEM_LINKS;
    }
    return QN_LUA_ITEM_COMPONENT;
}

size_t qn_lua_list_items(qn_lua_call *call, const qn_query *query,
                         qn_lua_item items[QN_MAX_FETCHES]) {
    size_t fetch_count = 0;
    const qn_fetch *fetches = qn_query_fetches(query, &fetch_count);
    assert(fetch_count <= QN_MAX_FETCHES);
    size_t count = 0;
    for (size_t i = 0; i < fetch_count; i++) {
        const qn_fetch *fetch = &fetches[i];
        if (fetch->kind == QN_FETCH_ENTITY && fetch->variable == NULL) {
            continue;
        }
        qn_lua_item item = {.position = i, .fetch = fetch};
        if (fetch->kind == QN_FETCH_VALUE) {
            // A late query may fetch a component that is not registered yet.
            const qn_component_info *info = qn_component_get_info(call->world, fetch->component);
            item.kind = kind_of_value(fetch, info);
            if (info != NULL) {
                item.layout = qn_lua_layout_of(call, info);
            }
        } else if (fetch->kind == QN_FETCH_HAS) {
            item.kind = QN_LUA_ITEM_FLAG;
        } else if (fetch->kind == QN_FETCH_ENTITY) {
            item.kind = QN_LUA_ITEM_VARIABLE;
        } else {
            item.kind = QN_LUA_ITEM_ALL;
        }
        items[count++] = item;
    }
    return count;
}

// `view` has all but its value, and no loop for a copy. A link has a `target`.
static void push_one(qn_lua_call *call, qn_lua_view view, const void *value, qn_entity target) {
    lua_State *L = call->L;
    view.value = (char *)value;
    if (value == NULL || view.layout == NULL) {
        lua_pushnil(L);
    } else if (view.loop == NULL) {
        qn_lua_push_copy(L, view.layout->info->type, value, target);
    } else {
        qn_lua_push_view_metatable(L);
        if (target != 0) {
            qn_lua_push_link_view(L, lua_gettop(L), view, target);
        } else {
            qn_lua_push_view(L, lua_gettop(L), view);
        }
        lua_replace(L, -2);
    }
}

static void push_links(qn_lua_call *call, qn_lua_view view) {
    const qn_component_info *info = view.layout->info;
    qn_walk link = qn_targets_id(call->world, view.entity, info->component);
    if (!qn_walk_next(&link)) {
        lua_pushnil(call->L);
    } else if (!info->is.many) {
        push_one(call, view, link.data, link.entity);
    } else {
        lua_newtable(call->L);
        lua_Integer count = 0;
        do {
            push_one(call, view, link.data, link.entity);
            lua_rawseti(call->L, -2, ++count);
        } while (qn_walk_next(&link));
    }
}

static bool is_excepted(const qn_fetch *all, qn_component component) {
    for (size_t i = 0; i < all->count; i++) {
        if (all->items[i].component.id == component.id) {
            return true;
        }
    }
    return false;
}

static void push_all(qn_lua_call *call, qn_lua_view view, const qn_fetch *all) {
    lua_newtable(call->L);
    size_t count = view.entity != 0 ? qn_components_of(call->world, view.entity, NULL, 0) : 0;
    qn_component *components = qn_lua_scratch(call, count, sizeof *components, NULL);
    if (count > 0) {
        qn_components_of(call->world, view.entity, components, count);
    }
    view.kind = QN_LUA_ITEM_COMPONENT;
    for (size_t i = 0; i < count; i++) {
        const qn_component_info *info = qn_component_get_info(call->world, components[i]);
        if (!info->is.relation && !is_excepted(all, components[i])) {
            view.layout = qn_lua_layout_of(call, info);
            push_one(call, view,
                     qn_get_id(call->world, view.entity, components[i], info->type->size), 0);
            lua_setfield(call->L, -2, info->name);
        }
    }
}

void qn_lua_push_items(qn_lua_call *call, qn_lua_loop *loop, const qn_iter *it, size_t row,
                       const qn_lua_item *items, size_t count) {
    assert(row < it->count);
    QN_LUA_NOTE_TOP(call->L);
    luaL_checkstack(call->L, (int)count + LUA_MINSTACK, NULL);
    qn_lua_view view = {.loop = loop, .serial = loop != NULL ? loop->serial : 0};
    view.entity = it->entities[row];
    for (const qn_lua_item *item = items; item < items + count; item++) {
        if (loop != NULL && loop->serial != view.serial) {
            qn_lua_raise(call->L, "a finaliser closed this loop");
        }
        view.layout = item->layout;
        view.kind = (uint8_t)item->kind;
        view.writable = item->fetch->mut;
        if (item->kind == QN_LUA_ITEM_ALL) {
            push_all(call, view, item->fetch);
        } else if (item->kind == QN_LUA_ITEM_LINKS) {
            push_links(call, view);
        } else if (item->kind == QN_LUA_ITEM_FLAG) {
            lua_pushboolean(call->L, qn_iter_item(it, item->position, row) != NULL);
        } else if (item->kind == QN_LUA_ITEM_VARIABLE) {
            qn_lua_push_variable(call->L, qn_iter_item(it, item->position, row));
        } else {
            push_one(call, view, qn_iter_item(it, item->position, row), 0);
        }
    }
    QN_LUA_ASSERT_PUSHED(call->L, (int)count);
}
