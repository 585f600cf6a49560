#include "state/snapshot/read/values.h"

#include "state/snapshot/saved.h"

QN_INLINE void advance(qn_snapshot_reader *r, size_t values) {
    const qn_progress *progress = &r->desc->progress;
    r->unreported += values;
    if (r->unreported >= QN_PROGRESS_VALUES && progress->report != NULL) {
        r->unreported = 0;
        progress->report(1 - (double)r->left.length / (double)r->length, progress->context);
    }
}

static qn_staged *stage(qn_snapshot_reader *r, const qn_type *type, uint32_t count) {
    if ((uint64_t)count * type->size > r->desc->max_bytes - r->staged_bytes) {
        qn_fail(r->world, QN_ERROR_LIMIT, "its values take more than the limit of %zu bytes",
                r->desc->max_bytes);
        return NULL;
    }
    r->staged_bytes += count * type->size;
    qn_staged *staged = qn_pool_take(&r->pool, 1, sizeof *staged);
    char *values = staged == NULL ? NULL : qn_pool_take(&r->pool, count, type->size);
    if (values == NULL) {
        return NULL;
    }
    *staged = (qn_staged){r->staged, type, values, 0};
    r->staged = staged;
    return staged;
}

qn_staged *qn_stage_values(qn_snapshot_reader *r, qn_entry *entry, uint32_t count) {
    if (!entry->direct && entry->spare == NULL &&
        (entry->spare = qn_pool_take(&r->pool, 1, entry->saved->size)) == NULL) {
        return NULL;
    }
    return stage(r, entry->info->type, entry->info->is.transient ? 0 : count);
}

static bool decode(qn_snapshot_reader *r, const qn_type *type, void *value) {
    if (qn_value_init(r->world, type, value) != QN_OK) {
        return false;
    }
    if (qn_value_decode(r->world, type, value, &r->left) != QN_OK) {
        qn_value_free(r->world, type, value);
        return false;
    }
    return true;
}

bool qn_read_value(qn_snapshot_reader *r, const qn_entry *entry, qn_staged *staged,
                   qn_entity owner) {
    bool kept = !entry->info->is.transient;
    char *value = staged->values + staged->count * staged->type->size;
    bool read =
        entry->direct ? decode(r, staged->type, value) : decode(r, entry->saved, entry->spare);
    if (read && !entry->direct) {
        read = !kept ||
               qn_value_convert(r->world, staged->type, value, entry->saved, entry->spare) == QN_OK;
        qn_value_free(r->world, entry->saved, entry->spare);
    }
    if (!read) {
        const qn_error *error = qn_last_error(r->world);
        qn_fail(r->world, error->status, "%s of #%u.%u: %s", entry->info->name,
                (unsigned)qn_entity_slot(owner), (unsigned)qn_entity_generation(owner),
                error->message);
    }
    staged->count += read && kept;
    advance(r, 1);
    return read;
}

// A default that its copy equals byte for byte owns nothing, so its bytes make the others.
static bool make_defaults(const qn_snapshot_reader *r, qn_staged *staged, uint32_t count) {
    const qn_type *type = staged->type;
    char *values = staged->values;
    for (; staged->count < count; staged->count++) {
        if (staged->count == 1 && (type->traits & QN_TRAIT_HOOKS) == 0 &&
            memcmp(values, type->defaults, type->size) == 0) {
            break;
        }
        if (qn_value_init(r->world, type, values + staged->count * type->size) != QN_OK) {
            return false;
        }
    }
    while (staged->count < count) {
        uint32_t more =
            staged->count < count - staged->count ? staged->count : count - staged->count;
        memcpy(values + staged->count * type->size, values, more * type->size);
        staged->count += more;
    }
    return true;
}

char *qn_stage_defaults(qn_snapshot_reader *r, const qn_type *type, uint32_t count) {
    qn_staged *staged = stage(r, type, count);
    return staged != NULL && make_defaults(r, staged, count) ? staged->values : NULL;
}

static bool decode_directly(qn_snapshot_reader *r, qn_staged *staged, uint32_t count) {
    if (!make_defaults(r, staged, count)) {
        return false;
    }
    // In chunks, so that progress can be reported between them.
    for (size_t row = 0; row < count; row += QN_CHUNK_VALUES) {
        qn_type chunk = qn_array_of(staged->type, QN_MIN(count - row, QN_CHUNK_VALUES));
        char *values = staged->values + row * staged->type->size;
        if (qn_value_decode(r->world, &chunk, values, &r->left) != QN_OK) {
            return false;
        }
        advance(r, chunk.count);
    }
    return true;
}

// The column's values in the world's layout, or null.
static char *read_values(qn_snapshot_reader *r, qn_entry *entry, const qn_image_batch *batch) {
    const qn_type *type = entry->info->type;
    // A merge writes to the references, and so needs values of its own.
    bool is_written = r->desc->merge && (type->traits & QN_TRAIT_ENTITIES) != 0;
    if (entry->direct && qn_type_is_flat(type) && !is_written) {
        char *values = (char *)qn_read_bytes(r, batch->count, type->size);
        advance(r, batch->count);
        return values;
    }
    qn_staged *staged = qn_stage_values(r, entry, batch->count);
    if (staged == NULL) {
        return NULL;
    }
    if (entry->direct) {
        if (!decode_directly(r, staged, batch->count)) {
            const qn_error *error = qn_last_error(r->world);
            qn_fail(r->world, error->status, "%s: %s", type->name, error->message);
            return NULL;
        }
        return staged->values;
    }
    for (uint32_t row = 0; row < batch->count; row++) {
        if (!qn_read_value(r, entry, staged, batch->entities[row])) {
            return NULL;
        }
    }
    return staged->values;
}

bool qn_read_column(qn_snapshot_reader *r, qn_entry *entry, qn_image_batch *batch) {
    char *values = read_values(r, entry, batch);
    if (values != NULL && !entry->info->is.transient) {
        batch->columns[batch->column_count++] = (qn_image_column){entry->info, values};
    }
    return values != NULL;
}
