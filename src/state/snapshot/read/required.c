#include "state/snapshot/read/required.h"

#include "state/snapshot/read/schema.h"
#include "state/snapshot/read/values.h"

typedef struct requirement {
    const qn_component_info *holder;
    const qn_component_info *required; // null once it has been met
} requirement;

// Collects what a component required when it was saved, directly or not, under today's ids.
static bool collect_former(qn_snapshot_reader *r, const qn_entry *holder, qn_id_map *former) {
    qn_buffer waiting = {.world = r->world};
    qn_put(&waiting, (const void *)&holder, sizeof(void *));
    bool collected = true;
    for (size_t i = 0; collected && i < QN_COUNT_IN(&waiting, const qn_entry *); i++) {
        const qn_entry *entry = QN_ITEMS_OF(&waiting, const qn_entry *)[i];
        for (size_t j = 0; collected && j < QN_MAX_REQUIRED; j++) {
            const qn_entry *other = qn_find_entry(r, entry->required[j]);
            uint64_t id = other != NULL ? other->info->component.id : entry->required[j];
            if (id == 0 || qn_wire_recall(former, id) != 0) {
                continue;
            }
            collected = qn_wire_remember(r->world, former, id, 1);
            if (other != NULL) {
                qn_put(&waiting, (const void *)&other, sizeof(void *));
            }
        }
    }
    collected = collected && !waiting.failed;
    qn_buffer_free(&waiting);
    return collected;
}

static bool list_new_requirements(qn_snapshot_reader *r, const qn_entry *entry, qn_buffer *list) {
    const qn_component_info *holder = entry->info;
    if (entry->placement == QN_UNUSED_SO_FAR || holder->required_count == 0) {
        return true;
    }
    qn_id_map former = {0};
    bool collected = collect_former(r, entry, &former);
    for (size_t i = 0; collected && i < holder->required_count; i++) {
        const qn_component_info *required = qn_component_get_info(r->world, holder->required[i]);
        // A transient component is never saved, so its absence says nothing.
        if (required->is.transient || qn_wire_recall(&former, required->component.id) == 0) {
            qn_put(list, &(requirement){holder, required}, sizeof(requirement));
        }
    }
    qn_id_map_free(r->world, &former);
    return collected && !list->failed;
}

static bool has_column(const qn_image_batch *batch, const qn_component_info *info) {
    for (uint32_t i = 0; i < batch->column_count; i++) {
        if (batch->columns[i].info == info) {
            return true;
        }
    }
    return false;
}

// Marks the entities that have a component. Unless `found` is null, it gets those that were not
// marked in this round before.
static void mark_holders(qn_snapshot_reader *r, const qn_component_info *info, qn_buffer *found) {
    for (uint32_t i = 0; i < r->image.batch_count; i++) {
        const qn_image_batch *batch = &r->image.batches[i];
        if (!has_column(batch, info)) {
            continue;
        }
        for (uint32_t row = 0; row < batch->count; row++) {
            uint32_t *mark = &r->marks[qn_entity_slot(batch->entities[row])];
            if (*mark != r->round && found != NULL) {
                qn_put(found, &batch->entities[row], sizeof(qn_entity));
            }
            *mark = r->round;
        }
    }
}

// A merge reuses the entities of the world's resources, and a default must not replace a value.
static void mark_resources_that_have(qn_snapshot_reader *r, const qn_component_info *info) {
    for (uint32_t i = 0; i < r->image.resource_count; i++) {
        const qn_image_resource *resource = &r->image.resources[i];
        qn_entity own = qn_resource_entity_id(r->world, resource->component);
        if (own != 0 && qn_has_id(r->world, own, info->component)) {
            r->marks[qn_entity_slot(resource->entity)] = r->round;
        }
    }
}

static bool add_batch(qn_snapshot_reader *r, const qn_component_info *info,
                      const qn_buffer *lacking) {
    uint32_t count = (uint32_t)QN_COUNT_IN(lacking, qn_entity);
    qn_entity *entities = qn_pool_take(&r->pool, count, sizeof *entities);
    qn_image_column *column = qn_pool_take(&r->pool, 1, sizeof *column);
    if (entities == NULL || column == NULL) {
        return false;
    }
    memcpy(entities, lacking->data, lacking->length);
    *column = (qn_image_column){info, qn_stage_defaults(r, info->type, count)};
    if (column->values == NULL) {
        return false;
    }
    r->image.batches[r->image.batch_count++] = (qn_image_batch){.kind = QN_IMAGE_MEMBERS,
                                                                .count = count,
                                                                .entities = entities,
                                                                .columns = column,
                                                                .column_count = 1};
    return true;
}

// Meets the first of the requirements, and with it all others of the same component.
static bool meet(qn_snapshot_reader *r, requirement *first, const requirement *end) {
    const qn_component_info *required = first->required;
    r->round++;
    mark_holders(r, required, NULL);
    if (r->desc->merge) {
        mark_resources_that_have(r, required);
    }
    qn_buffer lacking = {.world = r->world};
    for (requirement *each = first; each < end; each++) {
        if (each->required == required) {
            mark_holders(r, each->holder, &lacking);
            each->required = NULL;
        }
    }
    bool met = !lacking.failed && (lacking.length == 0 || add_batch(r, required, &lacking));
    qn_buffer_free(&lacking);
    return met;
}

static bool meet_all(qn_snapshot_reader *r, requirement *list, size_t count) {
    qn_image *image = &r->image;
    qn_image_batch *batches = qn_pool_take(&r->pool, image->batch_count + count, sizeof *batches);
    if (batches == NULL) {
        return false;
    }
    image->batches = memcpy(batches, image->batches, image->batch_count * sizeof *batches);
    for (size_t i = 0; i < count; i++) {
        if (list[i].required != NULL && !meet(r, &list[i], list + count)) {
            return false;
        }
    }
    return true;
}

bool qn_add_required(qn_snapshot_reader *r) {
    qn_buffer list = {.world = r->world};
    bool added = true;
    for (uint32_t i = 0; added && i < r->entry_count; i++) {
        added = list_new_requirements(r, &r->entries[i], &list);
    }
    if (added && list.length > 0) {
        added = meet_all(r, QN_ITEMS_OF(&list, requirement), QN_COUNT_IN(&list, requirement));
    }
    qn_buffer_free(&list);
    return added;
}
