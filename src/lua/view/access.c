#include "lua/view/access.h"
#include "lua/runtime/arguments.h"
#include "lua/runtime/permissions.h"
#include "lua/value/value.h"
#include "lua/view/nested.h"

#include <assert.h>
#include <string.h>

typedef struct link_view {
    qn_lua_view view;
    qn_entity target;
} link_view;

// What a view shows at this moment. A part is found anew each time, as its list may have moved.
typedef struct spot {
    const qn_type *type;
    char *value;
    qn_lua_path paths[QN_MAX_TYPE_DEPTH + 2];
    const qn_lua_path *path; // the last of them in use
    const char *defaults;    // of a field: its default in its struct
} spot;

static qn_entity target_of(const qn_lua_view *view) {
    return view->source == QN_LUA_LINKS && !view->is_part ? ((const link_view *)view)->target : 0;
}

static size_t part_count(const spot *at) {
    return at->type->kind == QN_KIND_LIST ? ((const qn_list *)at->value)->count : at->type->count;
}

// An item may be the one after the last, whose `value` is then null.
static void descend(spot *at, size_t step) {
    const qn_type *type = at->type;
    qn_lua_path *path = &at->paths[at->path - at->paths + 1];
    *path = (qn_lua_path){at->path, NULL, step + 1};
    at->path = path;
    at->defaults = NULL;
    if (type->kind == QN_KIND_STRUCT) {
        path->name = type->fields[step].name;
        at->type = type->fields[step].type;
        at->value += type->fields[step].offset;
        at->defaults = (const char *)type->defaults + type->fields[step].offset;
        return;
    }
    char *items = type->kind == QN_KIND_LIST ? ((qn_list *)at->value)->items : at->value;
    at->value = step < part_count(at) ? items + step * type->element->size : NULL;
    at->type = type->element;
}

static void descend_to_existing(lua_State *L, spot *at, size_t step) {
    descend(at, step);
    if (at->value == NULL) {
        qn_lua_raise_at(L, at->path, "the list no longer has this item");
    }
}

static void locate(lua_State *L, const qn_lua_view *view, spot *at) {
    if (view->is_part) {
        const qn_lua_position *position = &((const qn_lua_part *)view)->at;
        assert(position->outer != NULL);
        locate(L, position->outer, at);
        descend_to_existing(L, at, position->step);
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

void qn_lua_push_link_view(lua_State *L, qn_lua_view view, qn_entity target) {
    *(link_view *)lua_newuserdatauv(L, sizeof(link_view), 1) = (link_view){view, target};
    qn_lua_push_view_metatable(L);
    lua_setmetatable(L, -2);
}

static void push_part(lua_State *L, spot *at, size_t step) {
    bool is_item = at->type->kind != QN_KIND_STRUCT;
    descend(at, step);
    if (qn_lua_has_parts(at->type)) {
        qn_lua_push_part_view(L, step);
    } else {
        qn_lua_push_fixed(L, at->type, at->value, is_item);
    }
}

static bool shows_target(const qn_type *type, qn_entity target) {
    return target != 0 && qn_type_field(type, "to", 2) == NULL;
}

static bool asks_target(lua_State *L, const qn_lua_view *view, const spot *at) {
    return shows_target(at->type, target_of(view)) && lua_type(L, 2) == LUA_TSTRING &&
           strcmp(lua_tostring(L, 2), "to") == 0;
}

void qn_lua_push_copy(lua_State *L, const qn_type *type, const void *value, qn_entity target) {
    bool with_target = shows_target(type, target);
    qn_lua_push_fixed(L, type, value, false);
    if (with_target) {
        qn_lua_push_entity(L, target);
        lua_setfield(L, -2, "to");
    }
}

void qn_lua_copy_viewed(lua_State *L, const qn_lua_view *view) {
    spot at;
    locate(L, view, &at);
    qn_lua_push_fixed(L, at.type, at.value, false);
}

// The part that the key names, from 0. For an item it may be out of range.
static size_t find_step(lua_State *L, const spot *at) {
    if (at->type->kind == QN_KIND_STRUCT) {
        return (size_t)(qn_lua_field(L, 2, at->type, at->path) - at->type->fields);
    }
    int whole = 0;
    lua_Integer position = lua_tointegerx(L, 2, &whole);
    if (lua_type(L, 2) != LUA_TNUMBER || !whole) {
        qn_lua_raise_at(L, at->path, "expected a position as the key, not a %s",
                        luaL_typename(L, 2));
    }
    return position >= 1 && position <= UINT32_MAX ? (size_t)position - 1 : SIZE_MAX;
}

int qn_lua_read_part(lua_State *L, qn_lua_call *call) {
    const qn_lua_view *view = call->handle;
    spot at;
    locate(L, view, &at);
    if (asks_target(L, view, &at)) {
        qn_lua_push_entity(L, target_of(view));
        return 1;
    }
    size_t step = find_step(L, &at);
    if (step >= part_count(&at)) {
        return 0;
    }
    push_part(L, &at, step);
    return 1;
}

// Through the loop's own world, so that its query does not see the change.
void qn_lua_mark(const qn_lua_view *view) {
    qn_world *world = view->loop->it.world;
    qn_component component = view->layout->info->component;
    size_t size = view->layout->size;
    if (view->source == QN_LUA_OWN) {
        qn_get_mut_id(world, view->entity, component, size);
    } else if (view->source == QN_LUA_RESOURCE) {
        qn_get_resource_mut_id(world, component, size);
    } else {
        qn_get_link_mut_id(world, view->entity, component, target_of(view), size);
    }
}

// Makes the whole new value aside, so that a mistake in it changes nothing.
static char *make_aside(qn_lua_call *call, const spot *at) {
    if ((at->type->traits & QN_TRAIT_MOVES) != 0) {
        qn_lua_raise_at(call->L, at->path, "it has a `move` hook, so write its fields one by one");
    }
    const qn_type **type = qn_lua_borrow(call, 1, sizeof *type, NULL);
    *type = at->type;
    qn_lua_values *aside = qn_lua_borrow_values(call, type, 1);
    if (at->defaults != NULL && (at->type->traits & QN_TRAIT_HOOKS) == 0) {
        qn_value_copy(call->world, at->type, aside->items, at->defaults);
    } else {
        qn_value_init(call->world, at->type, aside->items);
    }
    qn_lua_check(call);
    aside->count = 1;
    qn_lua_read_value(call, 3, at->type, aside->items, at->path);
    return aside->items;
}

static void swap_bytes(char *a, char *b, size_t size) {
    for (size_t i = 0; i < size; i++) {
        char byte = a[i];
        a[i] = b[i];
        b[i] = byte;
    }
}

// Where the value that is being written stands on the stack, if it is the view of a part that can
// follow it to a place of this type. Otherwise zero.
static int find_arrival(lua_State *L, const qn_type *type) {
    const qn_lua_view *given = qn_lua_to_view(L, 3);
    if (given == NULL || !given->is_part || !given->writable) {
        return 0;
    }
    const qn_lua_part *part = (const qn_lua_part *)given;
    if (part->at.outer == NULL) {
        return qn_lua_is_live(given) && qn_type_same_layout(part->type, type) ? 3 : 0;
    }
    if (qn_lua_root_of(given) == NULL) {
        return 0;
    }
    spot from;
    locate(L, given, &from);
    return qn_type_same_layout(from.type, type) ? 3 : 0;
}

static void write_step(lua_State *L, qn_lua_call *call, spot *at, size_t step) {
    bool appends = step == part_count(at);
    descend(at, step);
    const qn_type *type = at->type;
    bool has_views = qn_lua_has_parts(type);
    if (!appends && !has_views) {
        qn_lua_read_value(call, 3, type, at->value, at->path);
        return;
    }
    char *aside = make_aside(call, at);
    int arrival = has_views ? find_arrival(L, type) : 0;
    // Each step that makes a Lua value may run a finaliser, and that may end the loop.
    locate(L, call->handle, at);
    if (has_views) {
        descend(at, step);
        qn_lua_prepare_replacement(L, step, type, at->value);
        locate(L, call->handle, at);
    }
    if (appends) {
        qn_list_resize(call->world, at->type, at->value, step + 1);
        qn_lua_check(call);
    }
    descend_to_existing(L, at, step);
    swap_bytes(at->value, aside, type->size);
    if (has_views) {
        qn_lua_finish_replacement(L, step, type, arrival);
    }
}

static void remove_last(lua_State *L, qn_lua_call *call, spot *at) {
    size_t step = part_count(at) - 1;
    const qn_type *type = at->type->element;
    bool has_views = qn_lua_has_parts(type);
    if (has_views) {
        descend(at, step);
        qn_lua_prepare_replacement(L, step, type, at->value);
        locate(L, call->handle, at);
    }
    qn_list_resize(call->world, at->type, at->value, step);
    if (has_views) {
        qn_lua_finish_replacement(L, step, type, 0);
    }
}

int qn_lua_write_part(lua_State *L, qn_lua_call *call) {
    qn_lua_view *view = call->handle;
    spot at;
    locate(L, view, &at);
    const qn_lua_view *root = qn_lua_root_of(view);
    if (!root->writable) {
        qn_lua_raise(L, "%s is read-only here: the query does not fetch it with `mut`",
                     root->layout->info->name);
    }
    qn_lua_need_writable(call, root->layout->info->name);
    if (asks_target(L, view, &at)) {
        qn_lua_raise_at(L, at.path, "a link's target changes only through 'link'");
    }
    if (root->layout->nested) {
        // The call that a finaliser interrupts may be in the midst of a list.
        qn_lua_need_turn(call);
        qn_lua_hold(call);
    }
    size_t step = find_step(L, &at);
    size_t count = part_count(&at);
    bool is_list = at.type->kind == QN_KIND_LIST;
    bool removes = is_list && lua_isnil(L, 3);
    if (removes && step >= count) {
        // As table.remove does to an empty list.
        return 0;
    }
    if (step >= count + is_list) {
        qn_lua_raise_at(L, at.path, "cannot write item %s of %zu", luaL_tolstring(L, 2, NULL),
                        count);
    }
    if (removes && step == count - 1) {
        remove_last(L, call, &at);
    } else {
        write_step(L, call, &at, step);
    }
    qn_lua_forget_copies(view);
    qn_lua_mark(root);
    return 0;
}

int qn_lua_count_parts(lua_State *L, qn_lua_call *call) {
    spot at;
    locate(L, call->handle, &at);
    lua_pushinteger(L, at.type->kind == QN_KIND_STRUCT ? 0 : (lua_Integer)part_count(&at));
    return 1;
}

// As over a table, fields that are nil are passed over.
int qn_lua_next_part(lua_State *L, qn_lua_call *call) {
    spot at;
    locate(L, call->handle, &at);
    size_t step = lua_isnil(L, 2) ? 0 : find_step(L, &at) + 1;
    for (; step < part_count(&at); step++) {
        if (at.type->kind == QN_KIND_STRUCT) {
            lua_pushstring(L, at.type->fields[step].name);
        } else {
            lua_pushinteger(L, (lua_Integer)step + 1);
        }
        locate(L, call->handle, &at);
        push_part(L, &at, step);
        if (!lua_isnil(L, -1)) {
            return 2;
        }
        lua_pop(L, 2);
        locate(L, call->handle, &at);
    }
    return 0;
}
