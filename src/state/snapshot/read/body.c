#include "state/snapshot/read/body.h"

#include "sdk/core.h"
#include "state/snapshot/read/links.h"
#include "state/snapshot/read/merge.h"
#include "state/snapshot/read/required.h"
#include "state/snapshot/read/schema.h"
#include "state/snapshot/read/values.h"

// Reads a count of things that take at least `least` bytes each, and makes an array for them.
static void *read_count_of(qn_snapshot_reader *r, size_t least, uint32_t *count, size_t size) {
    return qn_read_count(r, least, count) ? qn_pool_take(&r->pool, *count, size) : NULL;
}

// Entities that no list before has had, each of which gets `state`.
static const qn_entity *read_new_entities(qn_snapshot_reader *r, uint32_t *count, uint8_t state) {
    qn_entity *entities = read_count_of(r, 4, count, sizeof *entities);
    if (entities == NULL) {
        return NULL;
    }
    const uint8_t *bytes = qn_read_bytes(r, *count, 4);
    assert(bytes != NULL); // the count was checked against what is left
    for (uint32_t i = 0; i < *count; i++) {
        uint32_t slot = (uint32_t)qn_load_little(bytes + (size_t)i * 4, 4);
        if (slot >= r->image.slot_count || r->slots[slot] != 0 || r->image.generations[slot] == 0) {
            qn_read_damaged(r, "a slot is unknown, retired or used twice");
            return NULL;
        }
        r->slots[slot] = state;
        entities[i] = qn_saved_handle(r, slot);
    }
    return entities;
}

static bool read_slots(qn_snapshot_reader *r) {
    qn_image *image = &r->image;
    uint32_t *generations = read_count_of(r, 4, &image->slot_count, sizeof *generations);
    if (generations == NULL) {
        return false;
    }
    r->slots = qn_pool_zeroed(&r->pool, image->slot_count, 1);
    r->marks = qn_pool_zeroed(&r->pool, image->slot_count, sizeof *r->marks);
    if (r->slots == NULL || r->marks == NULL) {
        return false;
    }
    const uint8_t *bytes = qn_read_bytes(r, image->slot_count, 4);
    assert(bytes != NULL); // the count was checked against what is left
    for (size_t slot = 0; slot < image->slot_count; slot++) {
        generations[slot] = (uint32_t)qn_load_little(bytes + slot * 4, 4);
    }
    image->generations = generations;
    image->free_handles = read_new_entities(r, &image->free_count, QN_SLOT_FREE);
    return image->free_handles != NULL;
}

static bool read_tagged_column(qn_snapshot_reader *r, qn_entry *entry, qn_image_batch *batch) {
    if (entry->info->component.id == QN_ID(IsResource).id) {
        for (uint32_t i = 0; i < batch->count; i++) {
            r->slots[qn_entity_slot(batch->entities[i])] |= QN_SLOT_TAGGED;
        }
    }
    return qn_read_column(r, entry, batch);
}

static bool read_table(qn_snapshot_reader *r, qn_image_batch *batch) {
    batch->entities = read_new_entities(r, &batch->count, QN_SLOT_ALIVE);
    if (batch->entities == NULL) {
        return false;
    }
    uint32_t count = 0;
    batch->columns = read_count_of(r, 8, &count, sizeof *batch->columns);
    if (batch->columns == NULL) {
        return false;
    }
    uint64_t previous = 0;
    for (uint32_t i = 0; i < count; i++) {
        qn_entry *entry = qn_read_entry(r, &previous, QN_IN_TABLES, false);
        if (entry == NULL || !read_tagged_column(r, entry, batch)) {
            return false;
        }
    }
    return true;
}

static bool read_members(qn_snapshot_reader *r, qn_entry *entry, qn_image_batch *batch) {
    qn_entity *entities = read_count_of(r, 4, &batch->count, sizeof *entities);
    if (entities == NULL) {
        return false;
    }
    r->round++;
    for (uint32_t i = 0; i < batch->count; i++) {
        entities[i] = qn_read_entity(r);
        if (entities[i] == 0) {
            return false;
        }
        if (r->marks[qn_entity_slot(entities[i])] == r->round) {
            return qn_read_damaged(r, "an entity has a component twice");
        }
        r->marks[qn_entity_slot(entities[i])] = r->round;
    }
    batch->entities = entities;
    return read_tagged_column(r, entry, batch);
}

static bool read_tables(qn_snapshot_reader *r) {
    uint32_t count = 0;
    if (!qn_read_count(r, 8, &count)) {
        return false;
    }
    // Each of the batches that follow the tables has an entry to itself.
    r->image.batches =
        qn_pool_take(&r->pool, (size_t)count + r->entry_count, sizeof(qn_image_batch));
    if (r->image.batches == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        qn_image_batch batch = {.kind = QN_IMAGE_TABLE};
        if (!read_table(r, &batch)) {
            return false;
        }
        r->image.batches[r->image.batch_count++] = batch;
    }
    return true;
}

// The sparse components, or the relations.
static bool read_outside_tables(qn_snapshot_reader *r, qn_image_kind kind) {
    uint32_t count = 0;
    if (!qn_read_count(r, 12, &count)) {
        return false;
    }
    bool are_links = kind == QN_IMAGE_LINKS;
    uint64_t previous = 0;
    for (uint32_t i = 0; i < count; i++) {
        qn_entry *entry = qn_read_entry(r, &previous, QN_OUTSIDE_TABLES, are_links);
        if (entry == NULL) {
            return false;
        }
        qn_image_batch batch = {.kind = kind,
                                .columns = qn_pool_take(&r->pool, 1, sizeof *batch.columns)};
        if (batch.columns == NULL) {
            return false;
        }
        bool is_read = are_links ? qn_read_links(r, entry, &batch) : read_members(r, entry, &batch);
        if (!is_read) {
            return false;
        }
        // It has no column if its component has become transient.
        if (batch.column_count > 0) {
            r->image.batches[r->image.batch_count++] = batch;
        }
    }
    return true;
}

static bool read_resources(qn_snapshot_reader *r) {
    uint32_t count = 0;
    qn_image_resource *resources = read_count_of(r, 12, &count, sizeof *resources);
    if (resources == NULL) {
        return false;
    }
    r->image.resources = resources;
    uint64_t previous = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint64_t id = 0;
        qn_entity entity = qn_read_number(r, 8, &id) ? qn_read_entity(r) : 0;
        if (entity == 0) {
            return false;
        }
        uint8_t *state = &r->slots[qn_entity_slot(entity)];
        if (id <= previous || id == QN_ID(IsResource).id ||
            *state != (QN_SLOT_ALIVE | QN_SLOT_TAGGED)) {
            return qn_read_damaged(r, "a resource is out of order, or its entity is not its own");
        }
        previous = id;
        *state |= QN_SLOT_RESOURCE;
        // One that was transient has no entry, and counts only if the world knows it.
        const qn_entry *entry = qn_find_entry(r, id);
        const qn_component_info *info =
            entry != NULL ? entry->info : qn_component_get_info(r->world, (qn_component){id, NULL});
        if (info != NULL && !info->is.relation && (entry != NULL || info->is.transient)) {
            resources[r->image.resource_count++] = (qn_image_resource){info->component, entity};
        }
    }
    return true;
}

static bool read_body(qn_snapshot_reader *r) {
    bool is_read = qn_read_schema(r) && read_slots(r) && read_tables(r) &&
                   read_outside_tables(r, QN_IMAGE_MEMBERS) &&
                   read_outside_tables(r, QN_IMAGE_LINKS) && read_resources(r);
    if (is_read && r->left.length > 0) {
        return qn_read_damaged(r, "its body has bytes after its end");
    }
    return is_read;
}

// Begins the edit and reads the image. A merge also adds that to the edit.
static bool prepare(qn_snapshot_reader *r) {
    if (!r->desc->merge && qn_edit_check_install(r->world, r->desc->replace) != QN_OK) {
        return false;
    }
    r->edit = qn_edit_begin(r->world);
    if (r->edit == NULL || !read_body(r) || !qn_add_required(r)) {
        return false;
    }
    return !r->desc->merge || qn_merge_image(r);
}

static void free_staged(qn_snapshot_reader *r,
                        void (*release)(const qn_world *world, const qn_type *type, void *value)) {
    for (; r->staged != NULL; r->staged = r->staged->next) {
        const qn_staged *staged = r->staged;
        for (size_t i = 0; (staged->type->traits & QN_TRAIT_OWNS) != 0 && i < staged->count; i++) {
            release(r->world, staged->type, staged->values + i * staged->type->size);
        }
    }
}

static void report_merged(const qn_snapshot_reader *r) {
    for (uint32_t number = 1; number < r->copies.count; number++) {
        const qn_copy *copy = qn_copies_at(&r->copies, number);
        r->desc->on_merged(copy->remote, copy->local, r->desc->context);
    }
}

qn_status qn_snapshot_read(qn_world *world, const qn_snapshot_load_desc *desc, const char *name,
                           qn_bytes body) {
    qn_snapshot_reader r = {
        .world = world, .desc = desc, .pool.world = world, .left = body, .length = body.length};
    if (qn_is_deferred(world)) {
        return qn_fail(world, QN_ERROR_STATE, "%s: cannot load it while changes are queued", name);
    }
    qn_world_flush(world);
    // A failure is reported once, with all that each level knows of it.
    qn_error_handler handler = qn_world_set_error_handler(world, (qn_error_handler){0});
    bool ready = prepare(&r);
    qn_world_set_error_handler(world, handler);
    const qn_error *error = qn_last_error(world);
    qn_status status =
        ready ? QN_OK : qn_fail(world, error->status, "%s: %s", name, error->message);
    if (ready) {
        status = desc->merge ? qn_edit_reserve(r.edit) : qn_edit_install(r.edit, &r.image);
    }
    // The values go before the edit does, which may take their types with it.
    if (status != QN_OK || desc->merge) {
        free_staged(&r, status == QN_OK ? qn_value_free_after_set : qn_value_free);
    }
    if (status == QN_OK) {
        status = qn_edit_commit(r.edit);
        qn_report_dropped(&r, name);
        if (desc->on_merged != NULL) {
            report_merged(&r);
        }
    } else if (r.edit != NULL) {
        qn_edit_cancel(r.edit);
    }
    qn_copies_free(world, &r.copies);
    qn_free_schema(&r);
    qn_pool_free(&r.pool);
    return status;
}
