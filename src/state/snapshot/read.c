// A load from end to end: the body's sections into an image, and that into the world.
#include "state/snapshot/reader.h"

// Entities that no list before has had, each of which gets `state`.
static const qn_entity *read_new_entities(qn_snapshot_reader *r, uint32_t *count, uint8_t state) {
    qn_entity *entities =
        qn_read_count(r, 4, count) ? qn_pool_take(&r->pool, *count, sizeof *entities) : NULL;
    const uint8_t *bytes = entities == NULL ? NULL : qn_read_bytes(r, *count, 4);
    for (uint32_t i = 0; bytes != NULL && i < *count; i++) {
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
    uint32_t *generations = NULL;
    if (!qn_read_count(r, 4, &image->slot_count) ||
        (generations = qn_pool_take(&r->pool, image->slot_count, sizeof *generations)) == NULL ||
        (r->slots = qn_pool_zeroed(&r->pool, image->slot_count, 1)) == NULL ||
        (r->marks = qn_pool_zeroed(&r->pool, image->slot_count, sizeof *r->marks)) == NULL) {
        return false;
    }
    const uint8_t *bytes = qn_read_bytes(r, image->slot_count, 4);
    for (size_t slot = 0; slot < image->slot_count; slot++) {
        generations[slot] = (uint32_t)qn_load_little(bytes + slot * 4, 4);
    }
    image->generations = generations;
    image->free_handles = read_new_entities(r, &image->free_count, QN_SLOT_FREE);
    return image->free_handles != NULL;
}

static bool read_tagged_column(qn_snapshot_reader *r, qn_entry *entry, qn_image_sheet *sheet) {
    for (uint32_t i = 0; entry->info->component.id == QN_ID(IsResource).id && i < sheet->count;
         i++) {
        r->slots[qn_entity_slot(sheet->entities[i])] |= QN_SLOT_TAGGED;
    }
    return qn_read_column(r, entry, sheet);
}

static bool read_table(qn_snapshot_reader *r, qn_image_sheet *sheet) {
    uint32_t count = 0;
    sheet->entities = read_new_entities(r, &sheet->count, QN_SLOT_ALIVE);
    bool read = sheet->entities != NULL && qn_read_count(r, 8, &count) &&
                (sheet->columns = qn_pool_take(&r->pool, count, sizeof *sheet->columns)) != NULL;
    uint64_t previous = 0;
    for (uint32_t i = 0; read && i < count; i++) {
        qn_entry *entry = qn_read_entry(r, &previous, QN_IN_TABLES, false);
        read = entry != NULL && read_tagged_column(r, entry, sheet);
    }
    return read;
}

static bool read_members(qn_snapshot_reader *r, qn_entry *entry, qn_image_sheet *sheet) {
    qn_entity *entities = qn_read_count(r, 4, &sheet->count)
                              ? qn_pool_take(&r->pool, sheet->count, sizeof *entities)
                              : NULL;
    r->round++;
    for (uint32_t i = 0; entities != NULL && i < sheet->count; i++) {
        entities[i] = qn_read_entity(r);
        if (entities[i] == 0) {
            return false;
        }
        if (r->marks[qn_entity_slot(entities[i])] == r->round) {
            return qn_read_damaged(r, "an entity has a component twice");
        }
        r->marks[qn_entity_slot(entities[i])] = r->round;
    }
    sheet->entities = entities;
    return entities != NULL && read_tagged_column(r, entry, sheet);
}

static bool read_sheets(qn_snapshot_reader *r, qn_image_kind kind, uint32_t count) {
    uint64_t previous = 0;
    bool read = true;
    for (uint32_t i = 0; read && i < count; i++) {
        qn_image_sheet sheet = {.kind = kind};
        if (kind == QN_IMAGE_TABLE) {
            read = read_table(r, &sheet);
        } else {
            qn_entry *entry =
                qn_read_entry(r, &previous, QN_OUTSIDE_TABLES, kind == QN_IMAGE_LINKS);
            sheet.columns = entry == NULL ? NULL : qn_pool_take(&r->pool, 1, sizeof *sheet.columns);
            read = sheet.columns != NULL &&
                   (kind == QN_IMAGE_LINKS ? qn_read_links : read_members)(r, entry, &sheet);
        }
        if (read && (kind == QN_IMAGE_TABLE || sheet.column_count > 0)) {
            r->image.sheets[r->image.sheet_count++] = sheet;
        }
    }
    return read;
}

static bool read_resources(qn_snapshot_reader *r) {
    uint32_t count = 0;
    qn_image_resource *resources =
        qn_read_count(r, 12, &count) ? qn_pool_take(&r->pool, count, sizeof *resources) : NULL;
    r->image.resources = resources;
    for (uint64_t i = 0, previous = 0, id = 0; resources != NULL && i < count; i++, previous = id) {
        qn_entity entity = qn_read_number(r, 8, &id) ? qn_read_entity(r) : 0;
        if (entity == 0) {
            return false;
        }
        uint8_t *state = &r->slots[qn_entity_slot(entity)];
        if (id <= previous || id == QN_ID(IsResource).id ||
            *state != (QN_SLOT_ALIVE | QN_SLOT_TAGGED)) {
            return qn_read_damaged(r, "a resource is out of order, or its entity is not its own");
        }
        *state |= QN_SLOT_RESOURCE;
        // One that was transient has no entry, and counts only if the world knows it.
        const qn_entry *entry = qn_find_entry(r, id);
        const qn_component_info *info =
            entry != NULL ? entry->info : qn_component_get_info(r->world, (qn_component){id, NULL});
        if (info != NULL && !info->is.relation && (entry != NULL || info->is.transient)) {
            resources[r->image.resource_count++] = (qn_image_resource){info->component, entity};
        }
    }
    return resources != NULL;
}

static bool read_body(qn_snapshot_reader *r) {
    uint32_t count = 0;
    // Each of the other sheets has an entry to itself.
    return qn_read_schema(r) && read_slots(r) && qn_read_count(r, 8, &count) &&
           (r->image.sheets = qn_pool_take(&r->pool, (size_t)count + r->entry_count,
                                           sizeof(qn_image_sheet))) != NULL &&
           read_sheets(r, QN_IMAGE_TABLE, count) && qn_read_count(r, 12, &count) &&
           read_sheets(r, QN_IMAGE_MEMBERS, count) && qn_read_count(r, 12, &count) &&
           read_sheets(r, QN_IMAGE_LINKS, count) && read_resources(r) &&
           (r->left.length == 0 || qn_read_damaged(r, "its body has bytes after its end"));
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

static void report_merged(const qn_snapshot_reader *r, const qn_entity *handles) {
    for (uint32_t slot = 0; r->desc->on_merged != NULL && slot < r->image.slot_count; slot++) {
        if (handles[slot] != 0) {
            r->desc->on_merged(qn_saved_handle(r, slot), handles[slot], r->desc->context);
        }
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
    const qn_entity *handles = NULL;
    bool ready = (desc->merge || qn_edit_check_install(world, desc->replace) == QN_OK) &&
                 (r.edit = qn_edit_begin(world)) != NULL && read_body(&r) && qn_add_required(&r) &&
                 (!desc->merge || (handles = qn_merge_image(&r)) != NULL);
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
        if (handles != NULL) {
            report_merged(&r, handles);
        }
    } else if (r.edit != NULL) {
        qn_edit_cancel(r.edit);
    }
    qn_free_schema(&r);
    qn_pool_free(&r.pool);
    return status;
}
