#include "state/snapshot/read/required.h"

#include "state/snapshot/read/schema.h"
#include "state/snapshot/read/values.h"
#include "state/wire/id_map.h"

typedef struct requirement {
    const qn_component_info *holder;
    const qn_component_info *required; // null once it has been met
} requirement;

typedef QN_VECTOR(requirement) requirement_list;
typedef QN_VECTOR(const qn_entry *) entry_list;
typedef QN_VECTOR(qn_entity) entity_list;

// Collects what the listed entries required when they were saved, directly or not, under today's
// ids. The list grows by those.
static bool collect_former(qn_snapshot_reader *r, entry_list *entries, qn_id_map *former) {
    for (uint32_t i = 0; i < entries->count; i++) {
        const qn_entry *entry = entries->items[i];
        for (size_t j = 0; j < QN_MAX_REQUIRED; j++) {
            const qn_entry *other = qn_find_entry(r, entry->required[j]);
            uint64_t id = other != NULL ? other->info->component.id : entry->required[j];
            if (id == 0 || qn_id_map_get(former, id) != 0) {
                continue;
            }
            if (!qn_id_map_put(r->world, former, id, 1)) {
                return false;
            }
            if (other != NULL && !qn_vector_push(r->world, entries, other)) {
                return false;
            }
        }
    }
    return true;
}

static bool list_new_requirements(qn_snapshot_reader *r, const qn_entry *entry,
                                  requirement_list *list) {
    const qn_component_info *holder = entry->info;
    if (entry->placement == QN_UNUSED_SO_FAR || holder->required_count == 0) {
        return true;
    }
    qn_id_map former = {0};
    entry_list entries = {0};
    bool is_ready = qn_vector_push(r->world, &entries, entry) &&
                    collect_former(r, &entries, &former) &&
                    qn_vector_reserve_more(r->world, list, holder->required_count);
    if (is_ready) {
        for (size_t i = 0; i < holder->required_count; i++) {
            const qn_component_info *required =
                qn_component_get_info(r->world, holder->required[i]);
            // A transient component is never saved, so its absence says nothing.
            if (required->is.transient || qn_id_map_get(&former, required->component.id) == 0) {
                qn_vector_append(list, (requirement){holder, required});
            }
        }
    }
    qn_vector_free(r->world, &entries);
    qn_id_map_free(r->world, &former);
    return is_ready;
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
static bool mark_holders(qn_snapshot_reader *r, const qn_component_info *info, entity_list *found) {
    for (uint32_t i = 0; i < r->image.batch_count; i++) {
        const qn_image_batch *batch = &r->image.batches[i];
        if (!has_column(batch, info)) {
            continue;
        }
        for (uint32_t row = 0; row < batch->count; row++) {
            uint32_t *mark = &r->marks[qn_entity_slot(batch->entities[row])];
            if (*mark != r->round && found != NULL &&
                !qn_vector_push(r->world, found, batch->entities[row])) {
                return false;
            }
            *mark = r->round;
        }
    }
    return true;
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
                      const entity_list *lacking) {
    uint32_t count = lacking->count;
    qn_entity *entities = qn_pool_take(&r->pool, count, sizeof *entities);
    qn_image_column *column = qn_pool_take(&r->pool, 1, sizeof *column);
    if (entities == NULL || column == NULL) {
        return false;
    }
    memcpy(entities, lacking->items, count * sizeof *entities);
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
    entity_list lacking = {0};
    bool is_met = true;
    for (requirement *each = first; each < end; each++) {
        if (each->required == required) {
            is_met = is_met && mark_holders(r, each->holder, &lacking);
            each->required = NULL;
        }
    }
    is_met = is_met && (lacking.count == 0 || add_batch(r, required, &lacking));
    qn_vector_free(r->world, &lacking);
    return is_met;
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

static bool list_all(qn_snapshot_reader *r, requirement_list *list) {
    for (uint32_t i = 0; i < r->entry_count; i++) {
        if (!list_new_requirements(r, &r->entries[i], list)) {
            return false;
        }
    }
    return true;
}

bool qn_add_required(qn_snapshot_reader *r) {
    requirement_list list = {0};
    bool is_added = list_all(r, &list) && (list.count == 0 || meet_all(r, list.items, list.count));
    qn_vector_free(r->world, &list);
    return is_added;
}
