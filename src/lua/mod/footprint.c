#include "lua/mod/footprint.h"
#include "lua/mod/budget.h"
#include "lua/mod/rights.h"
#include "sdk/core.h"

#include <string.h>

enum {
    // One spawn can make the arrays of a large table grow, which is not the mod's fault.
    ALLOWANCE_PER_ENTITY = 1024,
    LEAST_ALLOWANCE = 1 << 20,
    // Roughly what the world keeps beside a value, a link and a block of a string or a list.
    VALUE_OVERHEAD = 16,
    LINK_OVERHEAD = 48,
    BLOCK_OVERHEAD = 16,
};

// The bytes of a value's strings and lists.
static uint64_t weigh_parts(const qn_type *type, const char *value) {
    if ((type->traits & QN_TRAIT_OWNS) == 0) {
        return 0;
    }
    uint64_t bytes = 0;
    if (type->kind == QN_KIND_STRING) {
        const char *text = type->foreign != NULL ? qn_scalar_read(type, value).as.string
                                                 : *(const qn_string *)value;
        return text != NULL ? strlen(text) + BLOCK_OVERHEAD : 0;
    }
    if (type->kind == QN_KIND_STRUCT) {
        for (size_t i = 0; i < type->count; i++) {
            bytes += weigh_parts(type->fields[i].type, value + type->fields[i].offset);
        }
        return bytes;
    }
    size_t count = type->count;
    if (type->kind == QN_KIND_LIST) {
        const qn_list list = qn_list_view(type, value);
        bytes = (uint64_t)QN_MAX(list.capacity, list.count) * type->element->size;
        value = list.items;
        count = list.count;
    }
    for (size_t i = 0; i < count && (type->element->traits & QN_TRAIT_OWNS) != 0; i++) {
        bytes += weigh_parts(type->element, value + i * type->element->size);
    }
    return bytes;
}

static uint64_t weigh_on_entity(const qn_world *world, qn_entity entity,
                                const qn_component_info *info) {
    const qn_type *type = info->type;
    if (!info->is.relation) {
        const void *value = qn_get_id(world, entity, info->component, type->size);
        return VALUE_OVERHEAD + type->size + (value != NULL ? weigh_parts(type, value) : 0);
    }
    uint64_t bytes = 0;
    for (qn_walk link = qn_targets_id(world, entity, info->component); qn_walk_next(&link);) {
        bytes += LINK_OVERHEAD + type->size + weigh_parts(type, link.data);
    }
    return bytes;
}

static qn_query *query_holders(const qn_mod *mod, qn_component component) {
    const qn_term term = {.kind = QN_TERM_WITH, .component = component};
    return qn_query_create_unhidden(mod->world, (qn_fetch){.kind = QN_FETCH_ENTITY}, &term, 1);
}

typedef struct weights {
    uint64_t own;    // its own components anywhere, and all that it may write on its own entities
    uint64_t others; // the strings, lists and links that it may write on the other entities
} weights;

static void weigh_component(const qn_mod *mod, const qn_component_info *info, weights *sums) {
    bool is_its_own = qn_mod_right_to(mod, info->component) == QN_MOD_OWNS;
    bool can_grow = info->is.relation || (info->type->traits & QN_TRAIT_OWNS) != 0;
    // Of a plain value, only those on the mod's entities count, and those are few.
    qn_query *holders = query_holders(mod, is_its_own || can_grow ? info->component : mod->mark);
    for (qn_iter it = qn_query_iter(holders); qn_next(&it);) {
        for (size_t row = 0; row < it.count; row++) {
            qn_entity entity = it.entities[row];
            if (!qn_has_id(mod->world, entity, info->component)) {
                continue;
            }
            bool is_own = is_its_own || qn_has_id(mod->world, entity, mod->mark);
            *(is_own ? &sums->own : &sums->others) += weigh_on_entity(mod->world, entity, info);
        }
    }
    qn_query_destroy(holders);
}

static weights weigh_values(const qn_mod *mod) {
    weights sums = {0};
    const qn_component_info *info = NULL;
    for (size_t i = 0; (info = qn_component_at(mod->world, i)) != NULL; i++) {
        if (qn_mod_right_to(mod, info->component) >= QN_MOD_WRITES) {
            weigh_component(mod, info, &sums);
        }
    }
    return sums;
}

void qn_mod_note_others_weight(qn_mod *mod) {
    mod->footprint.others_weight = weigh_values(mod).others;
}

// Nothing says who wrote on another's entity. Growth there is put down to the mod as far as it has
// asked for that much memory meanwhile, and shrinkage is to its credit.
static void share_out_others(qn_mod_footprint *footprint, uint64_t weight) {
    if (weight > footprint->others_weight) {
        uint64_t asked =
            footprint->unweighed - QN_MIN(footprint->for_objects, footprint->unweighed);
        footprint->others_share += QN_MIN(weight - footprint->others_weight, asked);
    } else {
        footprint->others_share -=
            QN_MIN(footprint->others_weight - weight, footprint->others_share);
    }
    footprint->others_weight = weight;
}

static size_t count_spawned(const qn_mod *mod) {
    uint64_t ceiling = qn_memory_set_ceiling(mod->world, 0);
    qn_query *spawned = query_holders(mod, mod->mark);
    size_t count = qn_query_count(spawned);
    qn_query_destroy(spawned);
    qn_memory_set_ceiling(mod->world, ceiling);
    return count;
}

static void weigh_if_due(qn_mod *mod, lua_State *L) {
    qn_mod_footprint *footprint = &mod->footprint;
    size_t limit = mod->desc.limits.memory;
    uint64_t requested = qn_memory_requested(mod->world);
    footprint->unweighed += requested - footprint->counted_up_to;
    footprint->counted_up_to = requested;
    if (footprint->unweighed <= limit / 4 || mod->has_failed) {
        return;
    }
    uint64_t ceiling = qn_memory_set_ceiling(mod->world, 0);
    weights sums = weigh_values(mod);
    share_out_others(footprint, sums.others);
    uint64_t bytes = sums.own + footprint->others_share;
    // Its queries and logs count too, but not those that are garbage.
    const size_t *objects = &mod->wrapper->runtime->memory.external.bytes;
    if (bytes + *objects > limit) {
        lua_gc(L, LUA_GCCOLLECT);
    }
    if (bytes + *objects > limit) {
        qn_mod_fail(mod, QN_ERROR_LIMIT, "%sit keeps more than its limit of %zu bytes in the world",
                    qn_lua_where(L).text, limit);
    }
    footprint->unweighed = 0;
    footprint->for_objects = 0;
    footprint->counted_up_to = qn_memory_requested(mod->world);
    if (ceiling != 0) {
        qn_memory_set_ceiling(mod->world, ceiling + (footprint->counted_up_to - requested));
    }
}

static void forget_queued(qn_mod *mod) {
    if (mod->footprint.queued.count > 0) {
        qn_map_clear(&mod->footprint.queued);
    }
}

// Lets the world ask for one call's worth of memory from now on.
static void raise_ceiling(qn_mod *mod) {
    qn_memory_set_ceiling(mod->world, qn_memory_requested(mod->world) + mod->footprint.allowance);
}

void qn_mod_begin_footprint(qn_mod *mod) {
    qn_mod_footprint *footprint = &mod->footprint;
    footprint->counted_up_to = qn_memory_requested(mod->world);
    // A quarter of the range leaves room for the sums.
    footprint->allowance = QN_MIN((uint64_t)mod->desc.limits.memory, UINT64_MAX / 4) +
                           LEAST_ALLOWANCE +
                           (uint64_t)qn_world_get_stats(mod->world).entities * ALLOWANCE_PER_ENTITY;
    raise_ceiling(mod);
    // The host may have despawned or restored its entities since the last turn.
    if (mod->stretches == 0) {
        footprint->is_counted = false;
        forget_queued(mod);
    }
}

void qn_mod_end_footprint(qn_mod *mod) {
    weigh_if_due(mod, mod->L);
}

void qn_mod_excuse_bytes(qn_mod *mod, uint64_t bytes) {
    // It may have counted them already, in an observer of its own within that turn.
    mod->footprint.counted_up_to =
        QN_MIN(mod->footprint.counted_up_to + bytes, qn_memory_requested(mod->world));
}

void qn_mod_note_object(qn_lua_call *call, uint64_t bytes) {
    // That memory is not in the queue, so it need not share the ceiling.
    uint64_t ceiling = qn_memory_set_ceiling(call->world, 0);
    qn_memory_set_ceiling(call->world, ceiling + bytes);
    // A query's own methods may also write values.
    if (call->handle == NULL) {
        call->runtime->mod->footprint.for_objects += bytes;
    }
}

void qn_mod_check_footprint(qn_lua_call *call) {
    qn_mod *mod = call->runtime->mod;
    weigh_if_due(mod, call->L);
    // What waits in a queue cannot be weighed, so all the calls that add to it share one ceiling.
    if (!qn_is_deferred(call->world)) {
        raise_ceiling(mod);
        // In a deferred function the world takes changes at once, while later ones still wait.
        if (mod->active == 1 && mod->stretches == 0) {
            forget_queued(mod);
        }
    }
    qn_mod_spend(call->L, 1);
}

void qn_mod_reserve_entities(qn_lua_call *call, size_t count) {
    qn_mod *mod = call->runtime->mod;
    qn_mod_footprint *footprint = &mod->footprint;
    size_t limit = mod->desc.limits.entities;
    bool fits = count <= limit && footprint->entity_bound <= limit - count;
    if (!footprint->is_counted || !fits) {
        footprint->entity_bound = count_spawned(mod) + footprint->queued.count;
        qn_lua_check(call);
        footprint->is_counted = true;
    }
    if (count > limit || footprint->entity_bound > limit - count) {
        qn_mod_refuse(call->L, "have more than its limit of %zu entities", limit);
    }
    if (qn_is_deferred(call->world) &&
        !qn_map_reserve(qn_world_heap(call->world), &footprint->queued,
                        footprint->queued.count + count)) {
        qn_lua_raise(call->L, "out of memory");
    }
    footprint->entity_bound += count;
}

void qn_mod_note_spawn(qn_mod *mod, qn_entity entity) {
    if (entity != 0 && qn_is_deferred(mod->world)) {
        qn_map_put(&mod->footprint.queued, entity, 0);
    }
}

bool qn_mod_has_spawned(const qn_mod *mod, qn_entity entity) {
    return qn_has_id(mod->world, entity, mod->mark) ||
           qn_map_get(&mod->footprint.queued, entity) != QN_NO_INDEX;
}
