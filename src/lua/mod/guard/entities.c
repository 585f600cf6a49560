#include "lua/mod/guard/entities.h"
#include "lua/call/arguments.h"
#include "lua/mod/budget.h"
#include "lua/mod/footprint.h"
#include "sdk/world_memory.h"

// Some entities, and all that they own.
typedef struct family {
    QN_VECTOR(qn_entity) members;
    qn_map known;
    QN_VECTOR(qn_component) owning;     // the relations
    QN_VECTOR(qn_component) components; // of the member that was last looked at
} family;

static void free_family(qn_world *world, void *memory) {
    family *all = memory;
    qn_vector_free(world, &all->members);
    qn_vector_free(world, &all->owning);
    qn_vector_free(world, &all->components);
    qn_map_free(qn_world_heap(world), &all->known);
}

static family *new_family(qn_lua_call *call) {
    family *all = qn_lua_scratch(call, 1, sizeof *all, free_family);
    const qn_component_info *info = NULL;
    for (size_t i = 0; (info = qn_component_at(call->world, i)) != NULL; i++) {
        if (info->is.owned && !qn_vector_push(call->world, &all->owning, info->component)) {
            qn_lua_check(call);
        }
    }
    return all;
}

static void add_member(qn_lua_call *call, family *all, qn_entity entity) {
    if (qn_map_get(&all->known, entity) != QN_NO_INDEX) {
        return;
    }
    if (!qn_map_reserve(qn_world_heap(call->world), &all->known, (size_t)all->known.count + 1) ||
        !qn_push(qn_world_heap(call->world), &all->members, entity)) {
        qn_lua_raise(call->L, "out of memory");
    }
    qn_map_put(&all->known, entity, 0);
}

// The members so far must be alive.
static void add_what_they_own(qn_lua_call *call, family *all) {
    for (uint32_t next = 0; next < all->members.count; next++) {
        qn_mod_spend(call->L, all->owning.count);
        for (uint32_t i = 0; i < all->owning.count; i++) {
            qn_walk source =
                qn_sources_id(call->world, all->members.items[next], all->owning.items[i]);
            while (qn_walk_next(&source)) {
                add_member(call, all, source.entity);
            }
        }
    }
}

// Refuses the deed unless the mod may write each of the entity's components but its own mark.
// Returns whether the host has granted any of them.
static bool need_all_writable(qn_lua_call *call, family *all, qn_entity entity, const char *deed) {
    const qn_mod *mod = call->runtime->mod;
    size_t count = qn_components_of(call->world, entity, NULL, 0);
    if (!qn_vector_reserve(call->world, &all->components, count)) {
        qn_lua_check(call);
    }
    qn_components_of(call->world, entity, all->components.items, count);
    bool any_granted = false;
    for (size_t i = 0; i < count; i++) {
        qn_component component = all->components.items[i];
        // The tag that says that a component is off goes with that component.
        if (qn_toggle_subject(call->world, component) != NULL) {
            continue;
        }
        qn_mod_right right = qn_mod_right_to(mod, component);
        if (right < QN_MOD_WRITES && component.id != mod->mark.id) {
            qn_mod_refuse(call->L, "%s an entity with %s, which is not in its `writes`", deed,
                          qn_component_get_info(call->world, component)->name);
        }
        any_granted |= right == QN_MOD_WRITES;
    }
    return any_granted;
}

static void need_despawn_of_family(qn_lua_call *call, family *all) {
    add_what_they_own(call, all);
    for (uint32_t i = 0; i < all->members.count; i++) {
        qn_entity member = all->members.items[i];
        if (!qn_mod_has_spawned(call->runtime->mod, member) &&
            !need_all_writable(call, all, member, "despawn")) {
            qn_mod_refuse(call->L, "despawn an entity that it did not spawn, and that has nothing "
                                   "from its `writes`");
        }
    }
}

// A queued call is about whatever has the handle by its turn. Unless the mod has spawned that, it
// is either dead, or an entity of somebody else's that cannot be looked at yet.
static bool is_out_of_sight(const qn_lua_call *call, qn_entity entity) {
    return qn_is_deferred(call->world) && !qn_alive(call->world, entity) &&
           !qn_mod_has_spawned(call->runtime->mod, entity);
}

// Takes those that are out of sight from the list, and returns how many are left.
static size_t need_despawn_of_list(qn_lua_call *call, qn_entity *entities, size_t count) {
    family *all = new_family(call);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        if (qn_alive(call->world, entities[i])) {
            add_member(call, all, entities[i]);
        }
        if (!is_out_of_sight(call, entities[i])) {
            entities[kept++] = entities[i];
        }
    }
    need_despawn_of_family(call, all);
    return kept;
}

static void add_mark(qn_lua_call *call, int index) {
    qn_mod_copy_table(call, index, "a table of components");
    lua_pushboolean(call->L, true);
    lua_setfield(call->L, index, call->runtime->mod->mark_name);
}

int qn_mod_guard_spawn(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    add_mark(call, 2);
    qn_mod_reserve_entities(call, 1);
    body(L, call);
    qn_mod_note_spawn(call->runtime->mod, (qn_entity)lua_tointeger(L, -1));
    return 1;
}

int qn_mod_guard_spawn_many(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    size_t count = qn_lua_count(call, 2, "a count");
    add_mark(call, 3);
    qn_mod_reserve_entities(call, count);
    body(L, call);
    for (size_t i = 0; i < count; i++) {
        lua_rawgeti(L, -1, (lua_Integer)i + 1);
        qn_mod_note_spawn(call->runtime->mod, (qn_entity)lua_tointeger(L, -1));
        lua_pop(L, 1);
    }
    return 1;
}

// The copies get their marks from the originals.
int qn_mod_guard_clone(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    qn_entity original = qn_lua_entity(call, 2);
    if (qn_is_deferred(call->world)) {
        // The entity could own any number of others by then.
        qn_mod_refuse(L, "clone while changes are queued; do it in `defer`");
    }
    family *all = new_family(call);
    if (qn_alive(call->world, original)) {
        add_member(call, all, original);
    }
    add_what_they_own(call, all);
    for (uint32_t i = 0; i < all->members.count; i++) {
        if (!qn_mod_has_spawned(call->runtime->mod, all->members.items[i])) {
            qn_mod_refuse(L, "clone an entity that it did not spawn");
        }
        need_all_writable(call, all, all->members.items[i], "clone");
    }
    qn_mod_reserve_entities(call, all->members.count);
    return body(L, call);
}

int qn_mod_guard_despawn(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    if (lua_istable(L, 2)) {
        size_t count = 0;
        qn_entity *entities = qn_lua_entities(call, 2, &count);
        qn_despawn_many(call->world, entities, need_despawn_of_list(call, entities, count));
        return 0;
    }
    qn_entity entity = qn_lua_entity(call, 2);
    return need_despawn_of_list(call, &entity, 1) > 0 ? body(L, call) : 0;
}

// In place of the body, which would not show the matches first.
int qn_mod_guard_query_despawn(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    (void)L;
    (void)body;
    qn_lua_defer_changes(call);
    family *all = new_family(call);
    for (qn_iter it = qn_query_iter(call->handle); qn_next(&it);) {
        for (size_t row = 0; row < it.count; row++) {
            // A query of resources alone matches the null entity.
            if (it.entities[row] != 0) {
                add_member(call, all, it.entities[row]);
            }
        }
    }
    qn_lua_check(call);
    size_t matches = all->members.count;
    need_despawn_of_family(call, all);
    qn_despawn_many(call->world, all->members.items, matches);
    return 0;
}

// The source of such a link dies with its target, so linking it is as good as despawning it.
static bool ties_lives(qn_lua_call *call) {
    qn_mod_need_write(call, qn_lua_text(call, 3, "a component's name"));
    return qn_lua_component(call, 3)->is.owned;
}

int qn_mod_guard_link(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    qn_entity source = qn_lua_entity(call, 2);
    if (ties_lives(call) && need_despawn_of_list(call, &source, 1) == 0) {
        return 0;
    }
    return body(L, call);
}

static int set_sources(qn_lua_call *call, qn_lua_body *body, int list) {
    static const char *const open[] = {"added", "removed", NULL};
    qn_mod_copy_options(call, list + 1, open);
    if (ties_lives(call)) {
        size_t count = 0;
        qn_entity *sources = qn_lua_entities(call, list, &count);
        if (need_despawn_of_list(call, sources, count) < count) {
            qn_mod_refuse(call->L, "list an entity that is not alive");
        }
    }
    return body(call->L, call);
}

int qn_mod_guard_replace(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    (void)L;
    return set_sources(call, body, 4);
}

int qn_mod_guard_splice(lua_State *L, qn_lua_call *call, qn_lua_body *body) {
    (void)L;
    return set_sources(call, body, 6);
}
