#include "state/snapshot/read/merge.h"

#include "state/replica/links.h"

typedef struct merging {
    qn_snapshot_reader *r;
    qn_replica_edit replica; // over the reader's edit, which has registered the types
    qn_entity *handles;      // by saved slot
    qn_component *resources; // likewise: the resource whose entity it is
    size_t *ends;            // likewise: where its values end
    qn_value *values;        // entity by entity
} merging;

static void translate(qn_entity *reference, void *context) {
    const merging *m = context;
    uint32_t slot = qn_entity_slot(*reference);
    bool held = slot < m->r->image.slot_count && *reference == qn_saved_handle(m->r, slot);
    *reference = held ? m->handles[slot] : 0;
}

static qn_value translated_value(merging *m, const qn_image_column *column, size_t row) {
    const qn_type *type = column->info->type;
    char *value = column->values + row * type->size;
    if ((type->traits & QN_TRAIT_ENTITIES) != 0) {
        qn_value_visit_entities(type, value, translate, m);
    }
    return (qn_value){column->info->component, type->size, type->size > 0 ? value : NULL};
}

// Handles are given in the order of the saved slots.
static bool give_handles(merging *m) {
    const qn_image *image = &m->r->image;
    for (uint32_t i = 0; i < image->resource_count; i++) {
        m->resources[qn_entity_slot(image->resources[i].entity)] = image->resources[i].component;
    }
    for (uint32_t slot = 0; slot < image->slot_count; slot++) {
        uint8_t flags = m->r->slots[slot];
        if (m->resources[slot].id != 0) {
            m->handles[slot] = qn_replica_resource_entity(&m->replica, m->resources[slot]);
        } else if ((flags & QN_SLOT_ALIVE) != 0 && (flags & QN_SLOT_TAGGED) == 0) {
            m->handles[slot] = qn_edit_spawn(m->replica.edit);
        } else {
            continue; // it is free, or stood for a resource which the world does not know
        }
        if (m->handles[slot] == 0) {
            return false;
        }
    }
    return true;
}

// Counts each entity's values, or else puts them in place.
static void sort_values(merging *m, bool placing) {
    const qn_image *image = &m->r->image;
    for (const qn_image_batch *batch = image->batches; batch < image->batches + image->batch_count;
         batch++) {
        for (uint32_t i = 0; batch->kind != QN_IMAGE_LINKS && i < batch->column_count; i++) {
            const qn_image_column *column = &batch->columns[i];
            for (uint32_t row = 0;
                 column->info->component.id != QN_ID(IsResource).id && row < batch->count; row++) {
                size_t place = m->ends[qn_entity_slot(batch->entities[row])]++;
                if (placing) {
                    m->values[place] = translated_value(m, column, row);
                }
            }
        }
    }
}

static bool merge_entities(merging *m) {
    qn_snapshot_reader *r = m->r;
    // The image has values by column, and the edit wants them by entity: a counting sort.
    sort_values(m, false);
    size_t total = 0;
    for (uint32_t slot = 0; slot < r->image.slot_count; slot++) {
        total += m->ends[slot];
        m->ends[slot] = total - m->ends[slot];
    }
    m->values = qn_pool_take(&r->pool, total, sizeof *m->values);
    if (m->values == NULL) {
        return false;
    }
    sort_values(m, true);
    for (size_t slot = 0, first = 0; slot < r->image.slot_count; first = m->ends[slot++]) {
        qn_entity entity = m->handles[slot];
        if (entity != 0 && (qn_edit_entity(r->edit, entity, m->values + first,
                                           m->ends[slot] - first, NULL, 0) != QN_OK ||
                            qn_edit_exactly(r->edit, entity, m->resources[slot]) != QN_OK)) {
            return false;
        }
    }
    return true;
}

static qn_entity handle_of(const merging *m, qn_entity saved) {
    return m->handles[qn_entity_slot(saved)];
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
    if (!give_handles(m) || !merge_entities(m)) {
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

const qn_entity *qn_merge_image(qn_snapshot_reader *r) {
    uint32_t slot_count = r->image.slot_count;
    merging m = {.r = r, .replica = {.world = r->world, .edit = r->edit}};
    m.handles = qn_pool_zeroed(&r->pool, slot_count, sizeof *m.handles);
    m.resources = qn_pool_zeroed(&r->pool, slot_count, sizeof *m.resources);
    m.ends = qn_pool_zeroed(&r->pool, slot_count, sizeof *m.ends);
    if (m.handles == NULL || m.resources == NULL || m.ends == NULL) {
        return NULL;
    }
    bool is_merged = merge(&m);
    qn_replica_free(&m.replica);
    return is_merged ? m.handles : NULL;
}
