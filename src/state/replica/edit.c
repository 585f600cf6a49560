#include "state/replica/edit.h"

#include "sdk/core.h"
#include "sdk/origin.h"

#include <assert.h>

bool qn_replica_begin(qn_replica_edit *e) {
    assert(e->edit == NULL && e->made.count == 0);
    e->wanted.count = 0; // an edit that failed may have left some
    e->edit = qn_edit_begin(e->world);
    return e->edit != NULL;
}

// Once a value has been set, the world owns what its hooks made.
static void free_values(qn_replica_edit *e, bool were_set) {
    for (uint32_t i = 0; i < e->made.count; i++) {
        qn_replica_value made = e->made.items[i];
        if (were_set) {
            qn_value_free_after_set(e->world, made.type, made.value);
        } else {
            qn_value_free(e->world, made.type, made.value);
        }
    }
    e->made.count = 0;
}

void qn_replica_cancel(qn_replica_edit *e) {
    if (e->edit != NULL) {
        qn_edit_cancel(e->edit);
    }
    e->edit = NULL;
    free_values(e, false);
}

// The values go now, since an observer may yet migrate their types.
static void on_sure(void *context) {
    qn_replica_edit *e = context;
    free_values(e, true);
    if (e->when_sure != NULL) {
        e->when_sure(e->context);
    }
}

qn_status qn_replica_commit(qn_replica_edit *e, void (*when_sure)(void *context), void *context,
                            bool *applied) {
    assert(e->edit != NULL);
    e->when_sure = when_sure;
    e->context = context;
    qn_edit_when_sure(e->edit, on_sure, e);
    qn_status status = qn_edit_commit_telling(e->edit, applied);
    e->edit = NULL;
    free_values(e, false); // there are some only if the commit failed
    return status;
}

void qn_replica_free(qn_replica_edit *e) {
    assert(e->made.count == 0);
    const qn_heap *heap = qn_world_heap(e->world);
    qn_arena_free(heap, &e->arena);
    qn_heap_free(heap, e->made.items);
    qn_heap_free(heap, e->values.items);
    qn_heap_free(heap, e->removed.items);
    qn_heap_free(heap, e->listed.items);
    qn_heap_free(heap, e->wanted.items);
    qn_map_free(heap, &e->ranks);
}

qn_entity qn_replica_resource_entity(qn_replica_edit *e, qn_component resource) {
    qn_entity entity = qn_resource_entity_id(e->world, resource);
    return entity != 0 ? entity : qn_edit_spawn(e->edit);
}

bool qn_replica_take_away(qn_replica_edit *e, qn_entity entity, const qn_component_info *resource) {
    if (resource == NULL) {
        return qn_edit_despawn(e->edit, entity) == QN_OK;
    }
    if (qn_edit_entity(e->edit, entity, NULL, 0, &resource->component, 1) != QN_OK) {
        return false;
    }
    // An origin without a receiver says that the entity is the world's own again.
    return qn_edit_origin(e->edit, (qn_origin){.entity = entity}) == QN_OK;
}

void *qn_replica_make_value(qn_replica_edit *e, const qn_type *type, const void *from) {
    void *value = qn_memory_take(e->world, &e->arena, type->size, type->align);
    // The list grows first, so that a value which has been made is never lost.
    if (value == NULL || !qn_vector_reserve_more(e->world, &e->made, 1)) {
        return NULL;
    }
    qn_status status = from != NULL ? qn_value_copy(e->world, type, value, from)
                                    : qn_value_init(e->world, type, value);
    if (status != QN_OK) {
        return NULL;
    }
    if ((type->traits & (QN_TRAIT_OWNS | QN_TRAIT_HOOKS)) != 0) {
        e->made.items[e->made.count++] = (qn_replica_value){type, value};
    }
    return value;
}

bool qn_replica_refuse_required(qn_replica_edit *e, qn_entity entity, const qn_component_info *info,
                                bool (*is_sent)(qn_component component, const void *context),
                                const void *context) {
    for (size_t i = 0; i < info->required_count; i++) {
        qn_component required = info->required[i];
        if (!is_sent(required, context)) {
            continue;
        }
        // Removing what the entity lacks only keeps it from being added.
        bool has = qn_alive(e->world, entity) && qn_has_id(e->world, entity, required);
        if (!has && !qn_replica_remove(e, required)) {
            return false;
        }
    }
    return true;
}
