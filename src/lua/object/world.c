#include "lua/object/world.h"
#include "lua/methods.h"
#include "lua/object/callback.h"
#include "lua/query/loop.h"

#include <string.h>

// A handle to destroy. It lies outside its object, which it may outlive.
typedef struct qn_lua_asset {
    struct qn_lua_asset *older;
    qn_lua_object *object; // until it is closed or collected
    void *orphan;          // the handle, from then on
    const qn_lua_class *kind;
} qn_lua_asset;

static void disown(qn_lua_object *object) {
    if (object->asset != NULL) {
        object->asset->orphan = object->handle;
        object->asset->object = NULL;
        object->owner->any_orphans = true;
        object->owner->any_orphan_queries |= object->asset->kind == &qn_lua_query_class;
        object->owner->runtime->weight -= object->weight;
        object->asset = NULL;
        object->handle = NULL;
    }
}

// A queued change may refer to a handle, as a spawn does to its prefab, but never to a query. So a
// loop that makes a query for each row need not keep them all.
static bool must_outlast_queue(const qn_lua_world *owner, const qn_lua_asset *asset) {
    return asset->kind != &qn_lua_query_class || qn_lua_is_looping(owner->runtime, asset->orphan);
}

static void destroy_orphans(qn_lua_world *owner, bool queuing) {
    owner->any_orphan_queries = false;
    if (!queuing) {
        owner->any_orphans = false;
    }
    for (qn_lua_asset **place = &owner->assets; *place != NULL;) {
        qn_lua_asset *asset = *place;
        if (asset->object != NULL || (queuing && must_outlast_queue(owner, asset))) {
            place = &asset->older;
            continue;
        }
        *place = asset->older;
        if (asset->orphan != NULL) {
            asset->kind->destroy(asset->orphan);
        }
        qn_lua_resize(asset, 0, owner->runtime);
    }
}

void qn_lua_weigh(qn_lua_object *object, uint64_t bytes) {
    if (object->asset != NULL && bytes > object->weight) {
        object->owner->runtime->weight += (size_t)bytes - object->weight;
        object->weight = (size_t)bytes;
    }
}

// An object's method may set off a script that closes it, or closes another that it depends on, as
// a transport does on its client. A finaliser may do the same in the midst of any call.
static bool may_be_in_use(const qn_lua_world *owner) {
    const qn_lua_call *call = owner->runtime->call;
    if (call != NULL && (!call->is_callback || qn_lua_is_interrupting(call))) {
        return true;
    }
    for (; call != NULL; call = call->outer) {
        if (call->owner == owner && call->handle != NULL) {
            return true;
        }
    }
    return owner->burying;
}

void qn_lua_bury(qn_lua_world *owner) {
    if (!owner->any_orphans || may_be_in_use(owner)) {
        return;
    }
    bool queuing = qn_is_deferred(owner->world);
    if (queuing && !owner->any_orphan_queries) {
        return;
    }
    // Destroying a handle may run observers, which must not disturb the list meanwhile.
    owner->burying = true;
    destroy_orphans(owner, queuing);
    owner->burying = false;
}

void qn_lua_lose_world(qn_lua_world *owner) {
    qn_lua_callbacks_silence(owner);
    for (qn_lua_asset *asset = owner->assets; asset != NULL; asset = asset->older) {
        if (asset->object != NULL) {
            disown(asset->object);
        }
    }
    destroy_orphans(owner, false);
    qn_lua_forget_loops(owner);
    owner->world = NULL;
}

void qn_lua_end_world(qn_lua_world *owner) {
    qn_world *world = owner->world;
    if (owner->attached) {
        qn_lua_callbacks_remove(owner);
        qn_lua_close_loops(owner->runtime, owner, 0, &(qn_lua_place){""});
    }
    qn_lua_lose_world(owner);
    if (!owner->attached) {
        qn_world_destroy(world);
    }
}

// Only a script's own world is ever garbage, but closing the state finalises the host's too.
static int finalise_world(lua_State *L) {
    qn_lua_world *owner = lua_touserdata(L, 1);
    if (owner->world != NULL) {
        qn_lua_end_world(owner);
    }
    return 0;
}

// The handle goes at the world's next call: this may be the midst of one.
static int finalise_object(lua_State *L) {
    disown(lua_touserdata(L, 1));
    return 0;
}

void *qn_lua_test(lua_State *L, int index, const qn_lua_class *kind) {
    if (lua_type(L, index) != LUA_TUSERDATA || !lua_getmetatable(L, index)) {
        return NULL;
    }
    lua_rawgetp(L, LUA_REGISTRYINDEX, kind);
    bool same = lua_rawequal(L, -1, -2);
    lua_pop(L, 2);
    return same ? lua_touserdata(L, index) : NULL;
}

static void *check_self(lua_State *L, const qn_lua_class *kind, const char *method) {
    void *self = qn_lua_test(L, 1, kind);
    if (self == NULL) {
        qn_lua_raise(L, "%s'%s' is a method of %s; call it with a colon", qn_lua_place_of(L).text,
                     method, kind->name);
    }
    return self;
}

static int close_object(lua_State *L) {
    qn_lua_object *object = check_self(L, lua_touserdata(L, lua_upvalueindex(1)), "close");
    disown(object);
    if (object->owner->world != NULL) {
        qn_lua_bury(object->owner);
    }
    return 0;
}

static int call_method(lua_State *L) {
    const qn_lua_class *kind = lua_touserdata(L, lua_upvalueindex(1));
    const qn_lua_method *method = lua_touserdata(L, lua_upvalueindex(2));
    void *self = check_self(L, kind, method->name);
    if (kind == &qn_lua_world_class) {
        if (((qn_lua_world *)self)->world == NULL && strcmp(method->name, "close") == 0) {
            return 0;
        }
        return qn_lua_enter(L, self, NULL, method->name, method->body);
    }
    qn_lua_object *object = self;
    if (object->handle == NULL && object->owner->world != NULL) {
        qn_lua_raise(L, "%s%s", qn_lua_place_of(L).text, kind->closed);
    }
    return qn_lua_enter_object(L, object, method->name, method->body);
}

static void push_methods(lua_State *L, const qn_lua_class *kind) {
    lua_newtable(L);
    for (const qn_lua_method *const *list = kind->methods; *list != NULL; list++) {
        for (const qn_lua_method *method = *list; method->name != NULL; method++) {
            lua_pushlightuserdata(L, (void *)kind);
            lua_pushlightuserdata(L, (void *)method);
            lua_pushcclosure(L, call_method, 2);
            lua_setfield(L, -2, method->name);
        }
    }
    if (kind->destroy != NULL) {
        lua_pushlightuserdata(L, (void *)kind);
        lua_pushcclosure(L, close_object, 1);
        lua_setfield(L, -2, "close");
    }
}

// Pushes the class's metatable, which is made on first use. A script that asks for it gets the
// methods, and so cannot call a finaliser by mistake.
static void push_metatable(lua_State *L, const qn_lua_class *kind) {
    if (lua_rawgetp(L, LUA_REGISTRYINDEX, kind) != LUA_TNIL) {
        return;
    }
    lua_pop(L, 1);
    lua_createtable(L, 0, 5);
    lua_pushstring(L, kind->name);
    lua_setfield(L, -2, "__name");
    lua_pushcfunction(L, kind == &qn_lua_world_class ? finalise_world : finalise_object);
    lua_setfield(L, -2, "__gc");
    push_methods(L, kind);
    lua_getfield(L, -1, "close");
    lua_setfield(L, -3, "__close");
    lua_pushvalue(L, -1);
    lua_setfield(L, -3, "__metatable");
    lua_setfield(L, -2, "__index");
    lua_pushvalue(L, -1);
    lua_rawsetp(L, LUA_REGISTRYINDEX, kind);
}

qn_lua_world *qn_lua_new_world(lua_State *L, qn_lua_runtime *runtime) {
    qn_lua_world *owner = lua_newuserdatauv(L, sizeof *owner, QN_LUA_LAYOUTS);
    *owner = (qn_lua_world){.runtime = runtime};
    for (int anchor = QN_LUA_CALLBACKS; anchor <= QN_LUA_LAYOUTS; anchor++) {
        lua_newtable(L);
        lua_setiuservalue(L, -2, anchor);
    }
    push_metatable(L, &qn_lua_world_class);
    lua_setmetatable(L, -2);
    qn_lua_push_store(L, QN_LUA_WORLDS);
    lua_pushvalue(L, -2);
    lua_rawsetp(L, -2, owner);
    lua_pop(L, 1);
    return owner;
}

bool qn_lua_push_world(lua_State *L, const qn_lua_world *owner) {
    qn_lua_push_store(L, QN_LUA_WORLDS);
    bool found = lua_rawgetp(L, -1, owner) == LUA_TUSERDATA;
    lua_remove(L, -2);
    lua_pop(L, !found);
    return found;
}

bool qn_lua_push_anchor(lua_State *L, const qn_lua_world *owner, qn_lua_anchor anchor) {
    if (!qn_lua_push_world(L, owner)) {
        return false;
    }
    lua_getiuservalue(L, -1, (int)anchor);
    lua_remove(L, -2);
    return true;
}

qn_lua_object *qn_lua_new_object(qn_lua_call *call, const qn_lua_class *kind, bool borrows) {
    lua_State *L = call->L;
    qn_lua_world *owner = call->owner;
    qn_lua_object *object = lua_newuserdatauv(L, sizeof *object, 2);
    *object = (qn_lua_object){.owner = owner};
    if (!qn_lua_push_world(L, owner)) {
        qn_lua_raise(L, QN_LUA_GARBAGE);
    }
    lua_setiuservalue(L, -2, 1);
    push_metatable(L, kind);
    lua_setmetatable(L, -2);
    if (!borrows) {
        object->asset = qn_lua_resize(NULL, sizeof *object->asset, call->runtime);
        if (object->asset == NULL) {
            qn_lua_raise(L, "out of memory");
        }
        *object->asset = (qn_lua_asset){owner->assets, object, NULL, kind};
        owner->assets = object->asset;
        qn_lua_charge(call, object);
    }
    return object;
}
