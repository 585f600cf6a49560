#include "state/snapshot/write.h"

#include "sdk/restore.h"
#include "sdk/type.h"
#include "state/snapshot/saved.h"

#include <quoin/state.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    FIRST_CAPACITY = 1 << 14,
    LIKELY_VALUE_BYTES = 8,  // of one that is not flat
    LIKELY_MEMBER_BYTES = 8, // of a link, or a row of a sparse set
};

typedef struct body_writer {
    const qn_world *world;
    qn_pool pool;
    qn_saved_list saved;
    qn_slot_view slots;
    XXH3_state_t *hash; // if set, it takes the bytes whenever they fill the buffer
    qn_buffer out;      // any failure of the writer is noted as its
    uint64_t members;   // of all sparse sets and relations
    qn_progress progress;
    double done; // rows and links
    double total;
    size_t unreported;
} body_writer;

static void flush(body_writer *w) {
    XXH3_64bits_update(w->hash, w->out.data, w->out.length);
    w->out.length = 0;
}

static bool grow(body_writer *w, size_t size) {
    if (w->out.failed) {
        return false;
    }
    if (w->hash != NULL) {
        flush(w);
    } else if ((uint64_t)w->out.length + size > QN_MAX_SNAPSHOT_BYTES) {
        qn_fail(w->world, QN_ERROR_LIMIT, "the snapshot would be larger than %zu bytes",
                QN_MAX_SNAPSHOT_BYTES);
        w->out.failed = true;
    }
    return qn_buffer_reserve(&w->out, size);
}

// Where to write so many bytes, or null after a failure.
QN_INLINE uint8_t *claim(body_writer *w, size_t size) {
    if (size > w->out.capacity - w->out.length && !grow(w, size)) {
        return NULL;
    }
    w->out.length += size;
    return w->out.data + w->out.length - size;
}

QN_INLINE void put(body_writer *w, uint64_t number, size_t size) {
    uint8_t *place = claim(w, size);
    if (place != NULL) {
        qn_store_little(place, number, size);
    }
}

static void put_value(body_writer *w, const qn_type *type, const void *value) {
    if (!w->out.failed && qn_value_has_cut_string(type, value)) {
        const qn_type *component = type->element != NULL ? type->element : type;
        qn_fail(w->world, QN_ERROR_INVALID, "%s: " QN_CUT_STRING, component->name);
        w->out.failed = true;
    }
    size_t available = w->out.capacity - w->out.length;
    size_t size = qn_value_encode(type, value, w->out.data + w->out.length, available);
    uint8_t *place = claim(w, size);
    if (size > available && place != NULL) {
        qn_value_encode(type, value, place, size);
    }
}

static void put_type(body_writer *w, const qn_type *type) {
    size_t size = qn_type_encode(type, NULL, 0);
    uint8_t *place = claim(w, size);
    if (place != NULL) {
        qn_type_encode(type, place, size);
    }
}

QN_INLINE void advance(body_writer *w, size_t values, double rows) {
    w->done += rows;
    w->unreported += values;
    if (w->unreported >= QN_PROGRESS_VALUES && w->progress.report != NULL) {
        w->unreported = 0;
        w->progress.report(w->done < w->total ? w->done / w->total : 1, w->progress.context);
    }
}

static void put_field_options(body_writer *w, const qn_type *type) {
    if (type->element != NULL) {
        put_field_options(w, type->element);
    }
    for (size_t i = 0; type->kind == QN_KIND_STRUCT && i < type->count; i++) {
        const qn_field *field = &type->fields[i];
        put(w,
            (field->not_saved ? QN_FIELD_NOT_SAVED : 0U) |
                (field->not_replicated ? QN_FIELD_NOT_REPLICATED : 0U) |
                (field->step != 0 ? QN_FIELD_HAS_STEP : 0U),
            1);
        if (field->step != 0) {
            put_value(w, qn_type_primitive(QN_KIND_F64), &field->step);
        }
        put_field_options(w, field->type);
    }
}

static void put_description(body_writer *w, const qn_saved_component *saved) {
    const qn_component_info *info = saved->info;
    qn_component_options is = info->is;
    put(w,
        (is.sparse ? QN_SAVED_SPARSE : 0U) | (is.hides ? QN_SAVED_HIDES : 0U) |
            (is.relation ? QN_SAVED_RELATION : 0U) | (is.many ? QN_SAVED_MANY : 0U) |
            (is.owned ? QN_SAVED_OWNED : 0U) | (is.acyclic ? QN_SAVED_ACYCLIC : 0U) |
            (is.symmetric ? QN_SAVED_SYMMETRIC : 0U),
        1);
    put_type(w, saved->type);
    put_type(w, info->type);
    put_field_options(w, info->type);
    put_value(w, info->type, info->type->defaults);
    // Those that it names itself come first, and the rest follow from them.
    size_t required =
        info->required_count < QN_MAX_REQUIRED ? info->required_count : QN_MAX_REQUIRED;
    put(w, required, 1);
    for (size_t i = 0; i < required; i++) {
        put(w, info->required[i].id, 8);
    }
}

static bool is_describable(const qn_saved_component *saved) {
    return (saved->type->traits & QN_TRAIT_OPAQUE) == 0;
}

static void put_schema(body_writer *w) {
    size_t count = 0;
    for (size_t i = 0; i < w->saved.count; i++) {
        count += is_describable(&w->saved.items[i]);
    }
    put(w, count, 4);
    for (size_t i = 0; i < w->saved.count; i++) {
        if (is_describable(&w->saved.items[i])) {
            put_description(w, &w->saved.items[i]);
        }
    }
}

static void put_slots(body_writer *w) {
    const qn_slot_view *slots = &w->slots;
    put(w, slots->count, 4);
    uint8_t *place = claim(w, (size_t)slots->count * 4);
    const qn_slot_view all = *slots;
    for (size_t slot = 0; place != NULL && slot < all.count; slot++) {
        qn_store_little(place + slot * 4,
                        slot < all.record_count ? all.records[slot].generation : 1, 4);
    }
    size_t count = 0;
    for (uint32_t slot = slots->first_free; slot != UINT32_MAX; slot = slots->records[slot].row) {
        count++;
    }
    put(w, count, 4);
    for (uint32_t slot = slots->first_free; slot != UINT32_MAX; slot = slots->records[slot].row) {
        put(w, slot, 4);
    }
}

static void put_entities(body_writer *w, const qn_entity *entities, uint32_t count) {
    put(w, count, 4);
    uint8_t *place = claim(w, (size_t)count * 4);
    for (size_t row = 0; place != NULL && row < count; row++) {
        qn_store_little(place + row * 4, qn_entity_slot(entities[row]), 4);
    }
}

// `share` is how much of a row each value counts for.
static void put_column(body_writer *w, const qn_saved_component *saved, const qn_entity *entities,
                       uint32_t count, double share) {
    w->out.failed = w->out.failed || !qn_saved_check(w->world, saved);
    size_t size = saved->type->size;
    const char *values = qn_get_id(w->world, entities[0], saved->info->component, size);
    bool flat = qn_type_is_flat(saved->type);
    if (flat && w->hash != NULL) {
        flush(w);
        XXH3_64bits_update(w->hash, values, count * size);
    } else if (flat) {
        uint8_t *place = claim(w, count * size);
        if (place != NULL) {
            memcpy(place, values, count * size);
        }
        advance(w, count, count * share);
    }
    for (size_t row = 0; !flat && !w->out.failed && row < count; row += QN_CHUNK_VALUES) {
        qn_type chunk =
            qn_array_of(saved->type, count - row < QN_CHUNK_VALUES ? count - row : QN_CHUNK_VALUES);
        put_value(w, &chunk, values + row * size);
        advance(w, chunk.count, (double)chunk.count * share);
    }
}

// Lists the saved components of an entity's table, and returns their number.
static size_t list_columns(const body_writer *w, qn_entity entity, qn_saved_component *columns) {
    size_t count = 0;
    for (size_t i = 0; i < w->saved.count; i++) {
        const qn_component_info *info = w->saved.items[i].info;
        if (!info->is.sparse && !info->is.relation &&
            qn_has_id(w->world, entity, info->component)) {
            columns[count++] = w->saved.items[i];
        }
    }
    return count;
}

// Moving the bytes costs as much as writing them. So before a table is written, the buffer grows
// at once by what that and all outside the tables are likely to take.
static void expect_table(body_writer *w, const qn_saved_component *columns, size_t count,
                         uint32_t rows) {
    uint64_t row_bytes = 4;
    for (size_t i = 0; i < count; i++) {
        const qn_type *type = columns[i].type;
        row_bytes += qn_type_is_flat(type) ? type->size : LIKELY_VALUE_BYTES;
    }
    uint64_t likely = rows * row_bytes + w->members * LIKELY_MEMBER_BYTES;
    if (w->hash == NULL && w->out.length + likely <= QN_MAX_SNAPSHOT_BYTES) {
        qn_buffer_reserve(&w->out, (size_t)likely);
    }
}

static void put_tables(body_writer *w) {
    const qn_entity *entities = NULL;
    uint32_t rows = 0;
    size_t table_count = 0;
    for (uint32_t i = 0; qn_view_table(w->world, i, &entities, &rows); i++) {
        table_count += rows > 0;
    }
    put(w, table_count, 4);
    if (w->out.failed) {
        return;
    }
    qn_saved_component *columns = qn_pool_take(&w->pool, w->saved.count, sizeof *columns);
    w->out.failed = columns == NULL;
    for (uint32_t i = 0; qn_view_table(w->world, i, &entities, &rows); i++) {
        if (w->out.failed) {
            return;
        }
        if (rows == 0) {
            continue;
        }
        size_t count = list_columns(w, entities[0], columns);
        expect_table(w, columns, count, rows);
        put_entities(w, entities, rows);
        put(w, count, 4);
        for (size_t j = 0; j < count; j++) {
            put(w, columns[j].info->component.id, 8);
            put_column(w, &columns[j], entities, rows, 1 / (double)count);
        }
    }
}

// The links to one target.
static void put_group(body_writer *w, const qn_type *type, const qn_link_view *links,
                      uint32_t count) {
    put(w, links->target, 4);
    put(w, count, 4);
    if (type->count > 0) {
        for (uint32_t i = 0; i < count; i++) {
            put(w, links[i].source, 4);
            put_value(w, type, links[i].data);
        }
    } else {
        uint8_t *place = claim(w, (size_t)count * 4);
        if (place == NULL) {
            return;
        }
        for (size_t i = 0; i < count; i++) {
            qn_store_little(place + i * 4, links[i].source, 4);
        }
    }
    advance(w, count, count);
}

static void put_links(body_writer *w, const qn_saved_component *saved, uint32_t count) {
    qn_link_view *links = w->out.failed || !qn_saved_check(w->world, saved)
                              ? NULL
                              : qn_memory_resize(w->world, NULL, count * sizeof *links);
    if (links == NULL) {
        w->out.failed = true;
        return;
    }
    put(w, count, 4);
    qn_view_links(w->world, saved->info->component, false, links);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && links[end].target == links[first].target) {
            end++;
        }
        put_group(w, saved->type, links + first, end - first);
    }
    if (saved->info->is.many) {
        qn_view_links(w->world, saved->info->component, true, links);
        for (uint32_t i = 0; i < count; i++) {
            put(w, links[i].target, 4);
        }
    }
    qn_memory_resize(w->world, links, 0);
}

static uint32_t count_members(const body_writer *w, size_t index, bool relations,
                              const qn_entity **entities) {
    const qn_component_info *info = w->saved.items[index].info;
    return info->is.relation == relations ? qn_view_members(w->world, info->component, entities)
                                          : 0;
}

static void put_outside_tables(body_writer *w, bool relations) {
    const qn_entity *entities = NULL;
    size_t count = 0;
    for (size_t i = 0; i < w->saved.count; i++) {
        count += count_members(w, i, relations, &entities) > 0;
    }
    put(w, count, 4);
    for (size_t i = 0; i < w->saved.count; i++) {
        uint32_t rows = count_members(w, i, relations, &entities);
        if (rows > 0) {
            put(w, w->saved.items[i].info->component.id, 8);
        }
        if (rows > 0 && relations) {
            put_links(w, &w->saved.items[i], rows);
        } else if (rows > 0) {
            put_entities(w, entities, rows);
            put_column(w, &w->saved.items[i], entities, rows, 1);
        }
    }
}

static int by_component(const void *a, const void *b, void *context) {
    (void)context;
    uint64_t left = ((const qn_image_resource *)a)->component.id;
    uint64_t right = ((const qn_image_resource *)b)->component.id;
    return (left > right) - (left < right);
}

// A transient resource's entity is saved like any other, and stays that resource's.
static void put_resources(body_writer *w) {
    size_t most = qn_world_get_stats(w->world).components;
    qn_image_resource *found = w->out.failed ? NULL : qn_pool_take(&w->pool, most, sizeof *found);
    if (found == NULL) {
        w->out.failed = true;
        return;
    }
    size_t count = 0;
    for (size_t i = 0; i < most; i++) {
        const qn_component_info *info = qn_component_at(w->world, i);
        qn_entity entity = info->is.relation ? 0 : qn_resource_entity_id(w->world, info->component);
        if (entity != 0) {
            found[count++] = (qn_image_resource){info->component, entity};
        }
    }
    qn_sorter sorter = {.size = sizeof *found, .compare = by_component};
    if (!qn_pool_sort(&w->pool, sorter, found, count)) {
        w->out.failed = true;
        return;
    }
    put(w, count, 4);
    for (size_t i = 0; i < count; i++) {
        put(w, found[i].component.id, 8);
        put(w, qn_entity_slot(found[i].entity), 4);
    }
}

static bool begin(body_writer *w, const char *what) {
    w->pool.world = w->world;
    w->out.world = w->world;
    if (qn_view_slots(w->world, what, &w->slots) != QN_OK ||
        !qn_saved_list_make(&w->pool, &w->saved)) {
        w->out.failed = true;
        return false;
    }
    for (size_t i = 0; i < w->saved.count; i++) {
        const qn_entity *entities = NULL;
        w->members += qn_view_members(w->world, w->saved.items[i].info->component, &entities);
    }
    w->total = (double)(qn_world_get_stats(w->world).entities + w->members);
    return grow(w, FIRST_CAPACITY);
}

static void put_state(body_writer *w) {
    put_slots(w);
    put_tables(w);
    put_outside_tables(w, false);
    put_outside_tables(w, true);
    put_resources(w);
}

uint8_t *qn_snapshot_write(const qn_world *world, qn_progress progress, size_t *body_length) {
    body_writer w = {.world = world, .progress = progress};
    if (begin(&w, "save a snapshot")) {
        claim(&w, QN_SNAPSHOT_HEADER);
        put_schema(&w);
        put_state(&w);
        *body_length = w.out.length - QN_SNAPSHOT_HEADER;
        grow(&w, QN_SNAPSHOT_TRAILER);
    }
    qn_pool_free(&w.pool);
    return w.out.failed ? qn_memory_resize(world, w.out.data, 0) : w.out.data;
}

qn_status qn_world_hash(const qn_world *world, uint64_t *hash) {
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_64bits_reset(&state);
    qn_world_flush(world);
    body_writer w = {.world = world, .hash = &state};
    w.out.failed = !begin(&w, "hash a world") || !qn_saved_list_drop_origins(&w.pool, &w.saved);
    if (!w.out.failed) {
        put_state(&w);
        flush(&w);
    }
    qn_pool_free(&w.pool);
    qn_memory_free(world, w.out.data);
    *hash = w.out.failed ? 0 : XXH3_64bits_digest(&state);
    return w.out.failed ? qn_last_failure(world) : QN_OK;
}
