// A number in a component is read and written directly. All else goes through a call.
#include "view.h"
#include "arguments.h"
#include "value.h"

#include <float.h>
#include <math.h>
#include <string.h>

// The view of a link, or of a part. A part is found anew each time, as its list may have moved.
typedef struct long_view {
    qn_lua_view view;
    qn_entity target;
    uint32_t steps[]; // fields and items, from 0
} long_view;

// What a view shows at this moment.
typedef struct spot {
    const qn_type *type;
    char *value;
    qn_lua_path paths[QN_MAX_TYPE_DEPTH + 2];
    const qn_lua_path *path; // the last of them in use
    const char *defaults;    // of a field: its default in its struct
} spot;

static const char view_key = 0;

static bool is_live(const qn_lua_view *view) {
    return view->loop->serial == view->serial;
}

static void need_live(lua_State *L, const qn_lua_view *view, const char *place) {
    if (!is_live(view)) {
        qn_lua_raise(L, "%sthis item's loop has ended; to keep a value, copy it with 'get'", place);
    }
}

static qn_entity target_of(const qn_lua_view *view) {
    return view->source == QN_LUA_LINKS ? ((const long_view *)view)->target : 0;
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
    bool listed = type->kind == QN_KIND_LIST && type->element->size > 0;
    char *items = listed ? ((qn_list *)at->value)->items : at->value;
    at->value = step < part_count(at) ? items + step * type->element->size : NULL;
    at->type = type->element;
}

static void locate(lua_State *L, const qn_lua_view *view, spot *at) {
    need_live(L, view, "");
    at->type = view->layout->info->type;
    at->value = view->value;
    at->paths[0] = (qn_lua_path){.name = view->layout->info->name};
    at->path = at->paths;
    for (size_t i = 0; i < view->depth; i++) {
        descend(at, ((const long_view *)view)->steps[i]);
        if (at->value == NULL) {
            qn_lua_raise_at(L, at->path, "the list no longer has this item");
        }
    }
}

static long_view *push_long_view(lua_State *L, qn_lua_view view, qn_entity target) {
    long_view *made = lua_newuserdatauv(L, sizeof *made + view.depth * sizeof(uint32_t), 0);
    *made = (long_view){view, target};
    qn_lua_push_view_metatable(L);
    lua_setmetatable(L, -2);
    return made;
}

void qn_lua_push_link_view(lua_State *L, qn_lua_view view, qn_entity target) {
    push_long_view(L, view, target);
}

static void push_part(lua_State *L, const qn_lua_view *view, spot *at, size_t step) {
    bool is_item = at->type->kind != QN_KIND_STRUCT;
    descend(at, step);
    if (!qn_lua_has_parts(at->type)) {
        qn_lua_push_fixed(L, at->type, at->value, is_item);
        return;
    }
    qn_lua_view inner = *view;
    inner.depth++;
    long_view *made = push_long_view(L, inner, target_of(view));
    for (size_t i = 0; i < view->depth; i++) {
        made->steps[i] = ((const long_view *)view)->steps[i];
    }
    made->steps[view->depth] = (uint32_t)step;
}

static bool shows_target(const qn_type *type, qn_entity target) {
    return target != 0 && qn_type_field(type, "to", 2) == NULL;
}

static bool asks_target(lua_State *L, const qn_lua_view *view, const spot *at) {
    return view->depth == 0 && shows_target(at->type, target_of(view)) &&
           lua_type(L, 2) == LUA_TSTRING && strcmp(lua_tostring(L, 2), "to") == 0;
}

void qn_lua_push_copy(lua_State *L, const qn_type *type, const void *value, qn_entity target) {
    bool with_target = shows_target(type, target);
    qn_lua_push_fixed(L, type, value, false);
    if (with_target) {
        qn_lua_push_entity(L, target);
        lua_setfield(L, -2, "to");
    }
}

bool qn_lua_push_viewed(lua_State *L, int index) {
    if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index)) {
        return false;
    }
    lua_rawgetp(L, LUA_REGISTRYINDEX, &view_key);
    bool is_view = lua_rawequal(L, -1, -2);
    lua_pop(L, 2);
    if (is_view) {
        spot at;
        locate(L, lua_touserdata(L, index), &at);
        qn_lua_push_fixed(L, at.type, at.value, false);
    }
    return is_view;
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

static int read_part(lua_State *L, qn_lua_call *call) {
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
    push_part(L, view, &at, step);
    return 1;
}

// Through the loop's own world, so that its query does not see the change.
static void mark(const qn_lua_view *view) {
    qn_world *world = view->loop->it.world;
    qn_component component = view->layout->info->component;
    size_t size = view->layout->size;
    if (QN_LIKELY(view->source == QN_LUA_OWN)) {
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

static void write_step(lua_State *L, qn_lua_call *call, spot *at, size_t step) {
    bool appends = step == part_count(at);
    descend(at, step);
    if (!appends && !qn_lua_has_parts(at->type)) {
        qn_lua_read_value(call, 3, at->type, at->value, at->path);
        return;
    }
    char *aside = make_aside(call, at);
    locate(L, call->handle, at);
    if (step == part_count(at)) {
        qn_list_resize(call->world, at->type, at->value, step + 1);
        qn_lua_check(call);
    }
    descend(at, step);
    if (at->value != NULL) {
        swap_bytes(at->value, aside, at->type->size);
    }
}

static int write_part(lua_State *L, qn_lua_call *call) {
    const qn_lua_view *view = call->handle;
    spot at;
    locate(L, view, &at);
    if (!view->writable) {
        qn_lua_raise(L, "%s is read-only here: the query does not fetch it with `mut`",
                     view->layout->info->name);
    }
    if (asks_target(L, view, &at)) {
        qn_lua_raise_at(L, at.path, "a link's target changes only through 'link'");
    }
    size_t step = find_step(L, &at);
    size_t count = part_count(&at);
    bool is_list = at.type->kind == QN_KIND_LIST;
    if (step >= count + is_list) {
        qn_lua_raise_at(L, at.path, "cannot write item %s of %zu", luaL_tolstring(L, 2, NULL),
                        count);
    }
    if (is_list && lua_isnil(L, 3) && step + 1 >= count) {
        qn_list_resize(call->world, at.type, at.value, step);
    } else {
        write_step(L, call, &at, step);
    }
    mark(view);
    return 0;
}

static int enter(lua_State *L, const char *name, qn_lua_body *body) {
    qn_lua_view *view = lua_touserdata(L, 1);
    if (!is_live(view)) {
        need_live(L, view, qn_lua_place_of(L).text);
    }
    return qn_lua_enter(L, view->loop->owner, view, name, body);
}

// The slot for the key, or else the last one, which has the kind of a struct.
QN_INLINE const qn_lua_slot *find_slot(lua_State *L, const qn_lua_view *view) {
    const void *key = lua_topointer(L, 2);
    const qn_lua_slot *slot = view->layout->slots;
    while (slot->key != key && slot->key != NULL) {
        slot++;
    }
    return slot;
}

static int index_view(lua_State *L) {
    const qn_lua_view *view = lua_touserdata(L, 1);
    if (QN_LIKELY(is_live(view) && view->depth == 0)) {
        const qn_lua_slot *slot = find_slot(L, view);
        const void *value = view->value + slot->offset;
        if (QN_LIKELY(slot->kind == QN_KIND_F32)) {
            lua_pushnumber(L, *(const float *)value);
            return 1;
        }
        const qn_field *field = view->layout->info->type->fields;
        if (slot->key != NULL && slot->kind < QN_KIND_ARRAY && slot->kind != QN_KIND_STRUCT) {
            qn_lua_push_fixed(L, field[slot - view->layout->slots].type, value, false);
            return 1;
        }
    }
    return enter(L, "index", read_part);
}

// Stores a number that plainly fits, and leaves any other value to the library.
QN_INLINE bool store_number(lua_State *L, qn_kind kind, void *value) {
    if (kind == QN_KIND_F32 || kind == QN_KIND_F64) {
        // A large integer would be rounded twice.
        double number = lua_type(L, 3) == LUA_TNUMBER ? lua_tonumber(L, 3) : INFINITY;
        if (kind == QN_KIND_F32 && fabs(number) < 0x1p53) {
            *(float *)value = (float)number;
            return true;
        }
        if (kind == QN_KIND_F64 && fabs(number) <= DBL_MAX) {
            *(double *)value = number;
            return true;
        }
    } else if (kind == QN_KIND_I32 && lua_isinteger(L, 3)) {
        lua_Integer integer = lua_tointeger(L, 3);
        if (integer >= INT32_MIN && integer <= INT32_MAX) {
            *(int32_t *)value = (int32_t)integer;
            return true;
        }
    }
    return false;
}

static int assign_view(lua_State *L) {
    const qn_lua_view *view = lua_touserdata(L, 1);
    if (QN_LIKELY(is_live(view) && view->depth == 0 && view->writable)) {
        const qn_lua_slot *slot = find_slot(L, view);
        if (QN_LIKELY(store_number(L, slot->kind, view->value + slot->offset))) {
            mark(view);
            return 0;
        }
    }
    return enter(L, "assign", write_part);
}

static int measure(lua_State *L, qn_lua_call *call) {
    spot at;
    locate(L, call->handle, &at);
    lua_pushinteger(L, at.type->kind == QN_KIND_STRUCT ? 0 : (lua_Integer)part_count(&at));
    return 1;
}

static int length_of_view(lua_State *L) {
    return enter(L, "length", measure);
}

// As over a table, fields that are nil are passed over.
static int step_on(lua_State *L, qn_lua_call *call) {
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
        push_part(L, call->handle, &at, step);
        if (!lua_isnil(L, -1)) {
            return 2;
        }
        lua_pop(L, 2);
        locate(L, call->handle, &at);
    }
    return 0;
}

static int next_of_view(lua_State *L) {
    lua_settop(L, 2);
    lua_copy(L, lua_upvalueindex(1), 1);
    return enter(L, "pairs", step_on);
}

static int pairs_of_view(lua_State *L) {
    lua_settop(L, 1);
    lua_pushcclosure(L, next_of_view, 1);
    return 1;
}

void qn_lua_push_view_metatable(lua_State *L) {
    static const luaL_Reg events[] = {{"__index", index_view},
                                      {"__newindex", assign_view},
                                      {"__len", length_of_view},
                                      {"__pairs", pairs_of_view},
                                      {NULL, NULL}};
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, &view_key) != LUA_TNIL) {
        return;
    }
    lua_pop(L, 1);
    // Roomy, so that the two keys that every access looks up seldom share a bucket with another.
    lua_createtable(L, 0, 32);
    luaL_setfuncs(L, events, 0);
    lua_pushliteral(L, "quoin.View");
    lua_setfield(L, -2, "__name");
    // With the functions out of reach, their first argument is always a view.
    lua_pushboolean(L, false);
    lua_setfield(L, -2, "__metatable");
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, &view_key);
}
