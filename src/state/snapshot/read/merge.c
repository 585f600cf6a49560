#include "state/snapshot/read/merge.h"

#include "state/replica/links.h"

typedef struct merged_entity {
    qn_copy copy;
    qn_component resource; // whose entity it is, if any
    size_t end;            // of its values
} merged_entity;

typedef struct merging {
    qn_snapshot_reader *r;
    qn_replica_edit replica; // over the reader's edit, which has registered the types
    qn_value *values;        // entity by entity
} merging;

static merged_entity *merged_at(const merging *m, uint32_t number) {
    return (merged_entity *)qn_copies_at(&m->r->copies, number);
}

static qn_entity handle_of(const merging *m, qn_entity saved) {
    return qn_copies_local(&m->r->copies, saved);
}

static void translate(qn_entity *reference, void *context) {
    *reference = handle_of(context, *reference);
}

static qn_value translated_value(merging *m, const qn_image_column *column, size_t row) {
    const qn_type *type = column->info->type;
    char *value = column->values + row * type->size;
    if ((type->traits & QN_TRAIT_ENTITIES) != 0) {
        qn_value_visit_entities(type, value, translate, m);
    }
    return (qn_value){column->info->component, type->size, type->size > 0 ? value : NULL};
}

// Gives a record to each saved entity, but for those of resources which the world does not know.
static bool list_entities(merging *m) {
    qn_snapshot_reader *r = m->r;
    qn_copies *copies = &r->copies;
    copies->record_size = sizeof(merged_entity);
    size_t most = r->image.slot_count - r->image.free_count;
    if (!qn_copies_reserve(r->world, copies, most) ||
        !qn_id_map_reserve(r->world, &copies->by_slot, most)) {
        return false;
    }
    r->round++;
    for (uint32_t i = 0; i < r->image.resource_count; i++) {
        r->marks[qn_entity_slot(r->image.resources[i].entity)] = r->round;
    }
    for (uint32_t slot = 0; slot < r->image.slot_count; slot++) {
        bool is_ordinary = (r->slots[slot] & (QN_SLOT_ALIVE | QN_SLOT_TAGGED)) == QN_SLOT_ALIVE;
        if (is_ordinary || r->marks[slot] == r->round) {
            qn_copies_enter(copies, copies->count++, (qn_copy){.remote = qn_saved_handle(r, slot)});
        }
    }
    for (uint32_t i = 0; i < r->image.resource_count; i++) {
        const qn_image_resource *resource = &r->image.resources[i];
        ((merged_entity *)qn_copies_find(copies, resource->entity))->resource = resource->component;
    }
    return true;
}

// Handles are given in the order of the saved slots.
static bool give_handles(merging *m) {
    for (uint32_t number = 1; number < m->r->copies.count; number++) {
        merged_entity *merged = merged_at(m, number);
        if (merged->resource.id != 0) {
            merged->copy.local = qn_replica_resource_entity(&m->replica, merged->resource);
        } else {
            merged->copy.local = qn_edit_spawn(m->replica.edit);
        }
        if (merged->copy.local == 0) {
            return false;
        }
    }
    return true;
}

// Moves each entity's `end` past its values in the batch. Once there is room, it puts them there.
static void sort_batch(merging *m, const qn_image_batch *batch) {
    for (uint32_t row = 0; row < batch->count; row++) {
        merged_entity *merged =
            (merged_entity *)qn_copies_find(&m->r->copies, batch->entities[row]);
        if (merged == NULL) {
            continue;
        }
        for (uint32_t i = 0; i < batch->column_count; i++) {
            const qn_image_column *column = &batch->columns[i];
            if (column->info->component.id == QN_ID(IsResource).id) {
                continue;
            }
            if (m->values != NULL) {
                m->values[merged->end] = translated_value(m, column, row);
            }
            merged->end++;
        }
    }
}

static void sort_values(merging *m) {
    const qn_image *image = &m->r->image;
    for (uint32_t i = 0; i < image->batch_count; i++) {
        if (image->batches[i].kind != QN_IMAGE_LINKS) {
            sort_batch(m, &image->batches[i]);
        }
    }
}

static bool merge_entities(merging *m) {
    qn_snapshot_reader *r = m->r;
    // The image has values by column, and the edit wants them by entity: a counting sort.
    sort_values(m);
    size_t total = 0;
    for (uint32_t number = 1; number < r->copies.count; number++) {
        size_t count = merged_at(m, number)->end;
        merged_at(m, number)->end = total;
        total += count;
    }
    m->values = qn_pool_take(&r->pool, total, sizeof *m->values);
    if (m->values == NULL) {
        return false;
    }
    sort_values(m);
    size_t first = 0;
    for (uint32_t number = 1; number < r->copies.count; number++) {
        const merged_entity *merged = merged_at(m, number);
        qn_entity entity = merged->copy.local;
        if (qn_edit_entity(r->edit, entity, m->values + first, merged->end - first, NULL, 0) !=
                QN_OK ||
            qn_edit_exactly(r->edit, entity, merged->resource) != QN_OK) {
            return false;
        }
        first = merged->end;
    }
    return true;
}

static bool merge_links(merging *m, const qn_image_batch *batch) {
    for (uint32_t row = 0; row < batch->count; row++) {
        if (!qn_replica_link(&m->replica, handle_of(m, batch->entities[row]),
                             translated_value(m, batch->columns, row),
                             handle_of(m, batch->targets[row]))) {
            return false;
        }
    }
    return true;
}

// The links were made in the order of each target's sources. Sending each target last in turn puts
// the other ends in order too.
static bool merge_order(merging *m, const qn_image_batch *batch) {
    for (uint32_t row = 0; row < batch->count; row++) {
        qn_link_list list = {batch->columns->info->component,
                             handle_of(m, batch->ordered_sources[row]), false};
        if (!qn_replica_want(&m->replica, handle_of(m, batch->ordered_targets[row])) ||
            !qn_replica_order_last(&m->replica, list)) {
            return false;
        }
    }
    return true;
}

static bool merge(merging *m) {
    const qn_image *image = &m->r->image;
    if (!list_entities(m) || !give_handles(m) || !merge_entities(m)) {
        return false;
    }
    for (uint32_t i = 0; i < image->batch_count; i++) {
        if (image->batches[i].kind == QN_IMAGE_LINKS && !merge_links(m, &image->batches[i])) {
            return false;
        }
    }
    for (uint32_t i = 0; i < image->batch_count; i++) {
        if (image->batches[i].ordered_sources != NULL && !merge_order(m, &image->batches[i])) {
            return false;
        }
    }
    return true;
}

bool qn_merge_image(qn_snapshot_reader *r) {
    merging m = {.r = r, .replica = {.world = r->world, .edit = r->edit}};
    bool is_merged = merge(&m);
    qn_replica_free(&m.replica);
    return is_merged;
}
