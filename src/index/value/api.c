// Making and dropping indexes, and looking values up in one directly.
#include "index/found.h"
#include "index/value/walk.h"
#include "storage/tracking/watch.h"
#include "type/scalar.h"
#include "world/command/command.h"
#include "world/component/component.h"
#include "world/shard/shard.h"

static void destroy_index(qn_index *index) {
    const qn_heap *heap = &index->follower.core->store.heap;
    qn_index_empty(index);
    qn_tick_drop(&index->follower.core->store, &index->view.tick);
    qn_follower_end(&index->follower);
    qn_heap_free(heap, index);
}

static void free_indexes(qn_core *core) {
    for (uint32_t i = 0; i < core->indexing.indexes.count; i++) {
        destroy_index(core->indexing.indexes.items[i]);
    }
    qn_heap_free(&core->store.heap, (const void *)core->indexing.indexes.items);
}

// Null after leaving a message.
static qn_info *find_named(const qn_world *world, const char *name, qn_fixed_field *field) {
    qn_error *error = qn_error_of(world);
    size_t length = strcspn(name, ".[");
    qn_info *info = qn_store_info(qn_store_of(world), qn_component_id(name, length));
    if (info == NULL) {
        qn_error_unknown_component(qn_store_of(world), error, name, length);
        return NULL;
    }
    if (info->links != NULL) {
        qn_error_set(error, QN_ERROR_INVALID, "%s is a relation", info->name);
        return NULL;
    }
    return qn_fixed_field_find(info->about.type, name + length, field, error) ? info : NULL;
}

static qn_status fail_for_field(const qn_world *world, const char *what, const char *name) {
    const qn_error *error = qn_error_of(world);
    return qn_fail(world, error->status, "cannot %s '%.*s': %s", what,
                   qn_quoted_length(name, strlen(name)), name, error->message);
}

static qn_index *add_index(qn_core *core, qn_info *info, const char *name, qn_fixed_field field) {
    const qn_heap *heap = &core->store.heap;
    qn_index_state *state = &core->indexing;
    state->free_indexes = free_indexes;
    if (!qn_reserve(heap, &state->indexes, (size_t)state->indexes.count + 1)) {
        return NULL;
    }
    size_t size = strlen(name) + 1;
    qn_index *index = qn_heap_zeroed(heap, 1, sizeof *index + size);
    if (index == NULL || !qn_follower_begin(&index->follower, core, info)) {
        qn_heap_free(heap, index);
        return NULL;
    }
    if (!qn_tick_keep(&core->store, &index->view.tick)) {
        destroy_index(index);
        return NULL;
    }
    memcpy(index->name, name, size);
    index->field = field;
    index->revision = info->revision;
    state->indexes.items[state->indexes.count++] = index;
    return index;
}

qn_index *qn_index_create(qn_world *world, const char *field) {
    if (qn_need_rest(world, "create an index") != QN_OK ||
        qn_need_whole(world, "create an index") != QN_OK) {
        return NULL;
    }
    const char *name = field == NULL ? "" : field;
    qn_fixed_field found;
    qn_info *info = find_named(world, name, &found);
    if (info == NULL) {
        fail_for_field(world, "index", name);
        return NULL;
    }
    qn_index *index = qn_index_at(world->core_, info, found.offset);
    if (index == NULL) {
        index = add_index(world->core_, info, name, found);
    }
    if (index == NULL) {
        qn_report_memory(world);
    }
    return index;
}

qn_status qn_index_drop(qn_world *world, const char *field) {
    if (qn_need_rest(world, "drop an index") != QN_OK) {
        return QN_ERROR_STATE;
    }
    const char *name = field == NULL ? "" : field;
    qn_fixed_field found;
    const qn_info *info = find_named(world, name, &found);
    const qn_index *wanted = info == NULL ? NULL : qn_index_at(world->core_, info, found.offset);
    qn_index_state *state = &world->core_->indexing;
    for (uint32_t i = 0; i < state->indexes.count; i++) {
        // One whose field a migration has taken away is known only by its name.
        qn_index *index = state->indexes.items[i];
        assert(index != NULL);
        if (index == wanted || strcmp(index->name, name) == 0) {
            qn_erase(&state->indexes, i);
            destroy_index(index);
            return QN_OK;
        }
    }
    if (info != NULL) {
        qn_error_set(qn_error_of(world), QN_ERROR_NOT_FOUND, "it has none");
    }
    return fail_for_field(world, "drop the index of", name);
}

static qn_status begin_lookup(const qn_world *world, qn_index *index, qn_scalar value,
                              qn_equal_walk *walk) {
    if (index == NULL || index->follower.core != world->core_) {
        return qn_fail(world, QN_ERROR_INVALID, "the index is null, or another world's");
    }
    if (!qn_may_catch_up(world) && qn_need_declared_search(world, index->follower.info) != QN_OK) {
        return QN_ERROR_STATE;
    }
    if (!qn_index_has_field(index)) {
        return qn_fail(world, QN_ERROR_NOT_FOUND, "cannot look up %s: the field is gone",
                       index->name);
    }
    if (value.kind == QN_SCALAR_STRING && value.as.string == NULL) {
        value.as.string = "";
    }
    if (value.kind == QN_SCALAR_INT && index->field.type->kind == QN_KIND_ENTITY) {
        value = qn_scalar_entity(value.as.natural);
    }
    if (qn_scalar_suit(index->field.type, &value, qn_error_of(world)) != QN_OK) {
        return fail_for_field(world, "look up", index->name);
    }
    if (qn_may_catch_up(world) && !qn_index_update(index, false)) {
        return qn_fail_memory(world);
    }
    *walk = qn_walk_equal(index, value);
    return QN_OK;
}

qn_status qn_index_find(const qn_world *world, qn_index *index, qn_scalar value, qn_found *found) {
    found->count = 0;
    qn_equal_walk walk = {0};
    qn_status status = begin_lookup(world, index, value, &walk);
    if (status != QN_OK) {
        return status;
    }
    for (qn_entity entity; (entity = qn_equal_walk_next(&walk)) != 0;) {
        if (!qn_follower_hides(&index->follower, entity) &&
            !qn_found_add(qn_heap_of(world), found, entity)) {
            found->count = 0;
            return qn_fail_memory(world);
        }
    }
    if (!qn_found_sort(qn_heap_of(world), found)) {
        found->count = 0;
        return qn_fail_memory(world);
    }
    return QN_OK;
}

qn_entity(qn_index_first)(const qn_world *world, qn_index *index, qn_scalar value) {
    qn_equal_walk walk = {0};
    if (begin_lookup(world, index, value, &walk) != QN_OK) {
        return 0;
    }
    qn_entity first = 0;
    for (qn_entity entity; (entity = qn_equal_walk_next(&walk)) != 0;) {
        bool earlier = first == 0 || qn_entity_slot(entity) < qn_entity_slot(first);
        if (earlier && !qn_follower_hides(&index->follower, entity)) {
            first = entity;
        }
    }
    return first;
}
