// Writing a world's body. The state hash is that of the same bytes, without the schema.
#include "sdk/restore.h"
#include "state/snapshot/format.h"

#include <quoin/state.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum {
    FIRST_CAPACITY = 1 << 14
};

typedef struct scribe {
    const qn_world *world;
    qn_pool pool;
    qn_saved_list saved;
    qn_slot_view slots;
    XXH3_state_t *hash; // if set, it takes the bytes whenever they fill their room
    uint8_t *bytes;
    size_t length;
    size_t capacity;
    bool failed;
    qn_progress progress;
    double done; // rows and links
    double total;
    size_t unreported;
} scribe;

static void flush(scribe *s) {
    XXH3_64bits_update(s->hash, s->bytes, s->length);
    s->length = 0;
}

static bool make_room(scribe *s, size_t size) {
    if (s->hash != NULL) {
        flush(s);
    } else if (!s->failed && (uint64_t)s->length + size > QN_MAX_SNAPSHOT_BYTES) {
        qn_fail(s->world, QN_ERROR_LIMIT, "the snapshot would be larger than %zu bytes",
                QN_MAX_SNAPSHOT_BYTES);
        s->failed = true;
    }
    if (!s->failed && size > s->capacity - s->length) {
        size_t capacity = s->length + s->length / 2 + size + FIRST_CAPACITY;
        uint8_t *bytes = qn_memory_resize(s->world, s->bytes, capacity);
        s->failed = bytes == NULL;
        s->bytes = s->failed ? s->bytes : bytes;
        s->capacity = s->failed ? s->capacity : capacity;
    }
    return !s->failed;
}

// Where to write so many bytes, or null after a failure.
QN_INLINE uint8_t *claim(scribe *s, size_t size) {
    if (size > s->capacity - s->length && !make_room(s, size)) {
        return NULL;
    }
    s->length += size;
    return s->bytes + s->length - size;
}

QN_INLINE void put(scribe *s, uint64_t number, size_t size) {
    uint8_t *place = claim(s, size);
    if (place != NULL) {
        qn_store_little(place, number, size);
    }
}

static void put_value(scribe *s, const qn_type *type, const void *value) {
    size_t room = s->capacity - s->length;
    size_t size = qn_value_encode(type, value, s->bytes + s->length, room);
    uint8_t *place = claim(s, size);
    if (size > room && place != NULL) {
        qn_value_encode(type, value, place, size);
    }
}

static void put_type(scribe *s, const qn_type *type) {
    size_t size = qn_type_encode(type, NULL, 0);
    uint8_t *place = claim(s, size);
    if (place != NULL) {
        qn_type_encode(type, place, size);
    }
}

QN_INLINE void advance(scribe *s, size_t values, double rows) {
    s->done += rows;
    s->unreported += values;
    if (s->unreported >= QN_PROGRESS_VALUES && s->progress.report != NULL) {
        s->unreported = 0;
        s->progress.report(s->done < s->total ? s->done / s->total : 1, s->progress.context);
    }
}

static void put_field_options(scribe *s, const qn_type *type) {
    if (type->element != NULL) {
        put_field_options(s, type->element);
    }
    for (size_t i = 0; type->kind == QN_KIND_STRUCT && i < type->count; i++) {
        const qn_field *field = &type->fields[i];
        put(s,
            (field->not_saved ? QN_FIELD_NOT_SAVED : 0U) |
                (field->not_replicated ? QN_FIELD_NOT_REPLICATED : 0U) |
                (field->step != 0 ? QN_FIELD_HAS_STEP : 0U),
            1);
        if (field->step != 0) {
            put_value(s, qn_type_primitive(QN_KIND_F64), &field->step);
        }
        put_field_options(s, field->type);
    }
}

static void put_description(scribe *s, const qn_saved_component *saved) {
    const qn_component_info *info = saved->info;
    qn_component_options is = info->is;
    put(s,
        (is.sparse ? QN_SAVED_SPARSE : 0U) | (is.hides ? QN_SAVED_HIDES : 0U) |
            (is.relation ? QN_SAVED_RELATION : 0U) | (is.many ? QN_SAVED_MANY : 0U) |
            (is.owned ? QN_SAVED_OWNED : 0U) | (is.acyclic ? QN_SAVED_ACYCLIC : 0U),
        1);
    put_type(s, saved->type);
    put_type(s, info->type);
    put_field_options(s, info->type);
    put_value(s, info->type, info->type->defaults);
    // Those that it names itself come first, and the rest follow from them.
    size_t required =
        info->required_count < QN_MAX_REQUIRED ? info->required_count : QN_MAX_REQUIRED;
    put(s, required, 1);
    for (size_t i = 0; i < required; i++) {
        put(s, info->required[i].id, 8);
    }
}

static bool is_describable(const qn_saved_component *saved) {
    return (saved->type->traits & QN_TRAIT_OPAQUE) == 0;
}

static void put_schema(scribe *s) {
    size_t count = 0;
    for (size_t i = 0; i < s->saved.count; i++) {
        count += is_describable(&s->saved.items[i]);
    }
    put(s, count, 4);
    for (size_t i = 0; i < s->saved.count; i++) {
        if (is_describable(&s->saved.items[i])) {
            put_description(s, &s->saved.items[i]);
        }
    }
}

static void put_slots(scribe *s) {
    const qn_slot_view *slots = &s->slots;
    put(s, slots->count, 4);
    uint8_t *place = claim(s, (size_t)slots->count * 4);
    const qn_slot_view all = *slots;
    for (size_t slot = 0; place != NULL && slot < all.count; slot++) {
        qn_store_little(place + slot * 4,
                        slot < all.record_count ? all.records[slot].generation : 1, 4);
    }
    size_t count = 0;
    for (uint32_t slot = slots->first_free; slot != UINT32_MAX; slot = slots->records[slot].row) {
        count++;
    }
    put(s, count, 4);
    for (uint32_t slot = slots->first_free; slot != UINT32_MAX; slot = slots->records[slot].row) {
        put(s, slot, 4);
    }
}

static void put_entities(scribe *s, const qn_entity *entities, uint32_t count) {
    put(s, count, 4);
    uint8_t *place = claim(s, (size_t)count * 4);
    for (size_t row = 0; place != NULL && row < count; row++) {
        qn_store_little(place + row * 4, qn_entity_slot(entities[row]), 4);
    }
}

// `share` is how much of a row each value counts for.
static void put_column(scribe *s, const qn_saved_component *saved, const qn_entity *entities,
                       uint32_t count, double share) {
    s->failed = s->failed || !qn_saved_check(s->world, saved);
    size_t size = saved->type->size;
    const char *values = qn_get_id(s->world, entities[0], saved->info->component, size);
    bool flat = qn_type_is_flat(saved->type);
    if (flat && s->hash != NULL) {
        flush(s);
        XXH3_64bits_update(s->hash, values, count * size);
    } else if (flat) {
        uint8_t *place = claim(s, count * size);
        if (place != NULL) {
            memcpy(place, values, count * size);
        }
        advance(s, count, count * share);
    }
    for (size_t row = 0; !flat && !s->failed && row < count; row += QN_CHUNK_VALUES) {
        qn_type chunk =
            qn_array_of(saved->type, count - row < QN_CHUNK_VALUES ? count - row : QN_CHUNK_VALUES);
        put_value(s, &chunk, values + row * size);
        advance(s, chunk.count, (double)chunk.count * share);
    }
}

static void put_tables(scribe *s) {
    const qn_entity *entities = NULL;
    uint32_t rows = 0;
    size_t count = 0;
    for (uint32_t i = 0; qn_view_table(s->world, i, &entities, &rows); i++) {
        count += rows > 0;
    }
    put(s, count, 4);
    size_t *columns = s->failed ? NULL : qn_pool_take(&s->pool, s->saved.count, sizeof *columns);
    s->failed = columns == NULL;
    for (uint32_t i = 0; !s->failed && qn_view_table(s->world, i, &entities, &rows); i++) {
        if (rows == 0) {
            continue;
        }
        count = 0;
        for (size_t j = 0; j < s->saved.count; j++) {
            const qn_component_info *info = s->saved.items[j].info;
            if (!info->is.sparse && !info->is.relation &&
                qn_has_id(s->world, entities[0], info->component)) {
                columns[count++] = j;
            }
        }
        put_entities(s, entities, rows);
        put(s, count, 4);
        for (size_t j = 0; j < count; j++) {
            put(s, s->saved.items[columns[j]].info->component.id, 8);
            put_column(s, &s->saved.items[columns[j]], entities, rows, 1 / (double)count);
        }
    }
}

// The links to one target.
static void put_group(scribe *s, const qn_type *type, const qn_link_view *links, uint32_t count) {
    put(s, links->target, 4);
    put(s, count, 4);
    for (uint32_t i = 0; i < count; i++) {
        put(s, links[i].source, 4);
        if (type->count > 0) {
            put_value(s, type, links[i].data);
        }
    }
    advance(s, count, count);
}

static void put_links(scribe *s, const qn_saved_component *saved, uint32_t count) {
    qn_link_view *links = s->failed || !qn_saved_check(s->world, saved)
                              ? NULL
                              : qn_memory_resize(s->world, NULL, count * sizeof *links);
    if (links == NULL) {
        s->failed = true;
        return;
    }
    put(s, count, 4);
    qn_view_links(s->world, saved->info->component, false, links);
    for (uint32_t first = 0, end = 0; first < count; first = end) {
        while (end < count && links[end].target == links[first].target) {
            end++;
        }
        put_group(s, saved->type, links + first, end - first);
    }
    if (saved->info->is.many) {
        qn_view_links(s->world, saved->info->component, true, links);
        for (uint32_t i = 0; i < count; i++) {
            put(s, links[i].target, 4);
        }
    }
    qn_memory_resize(s->world, links, 0);
}

static uint32_t count_members(const scribe *s, size_t index, bool relations,
                              const qn_entity **entities) {
    const qn_component_info *info = s->saved.items[index].info;
    return info->is.relation == relations ? qn_view_members(s->world, info->component, entities)
                                          : 0;
}

static void put_outsiders(scribe *s, bool relations) {
    const qn_entity *entities = NULL;
    size_t count = 0;
    for (size_t i = 0; i < s->saved.count; i++) {
        count += count_members(s, i, relations, &entities) > 0;
    }
    put(s, count, 4);
    for (size_t i = 0; i < s->saved.count; i++) {
        uint32_t rows = count_members(s, i, relations, &entities);
        if (rows > 0) {
            put(s, s->saved.items[i].info->component.id, 8);
        }
        if (rows > 0 && relations) {
            put_links(s, &s->saved.items[i], rows);
        } else if (rows > 0) {
            put_entities(s, entities, rows);
            put_column(s, &s->saved.items[i], entities, rows, 1);
        }
    }
}

// A transient resource's entity is saved like any other, and stays that resource's.
static void put_resources(scribe *s) {
    size_t most = qn_world_get_stats(s->world).components;
    qn_image_resource *found = s->failed ? NULL : qn_pool_take(&s->pool, most, sizeof *found);
    size_t count = 0;
    for (size_t i = 0; found != NULL && i < most; i++) {
        const qn_component_info *info = qn_component_at(s->world, i);
        qn_entity entity = info->is.relation ? 0 : qn_resource_entity_id(s->world, info->component);
        size_t place = count;
        for (; entity != 0 && place > 0 && found[place - 1].component.id > info->component.id;
             place--) {
            found[place] = found[place - 1];
        }
        found[place] = (qn_image_resource){info->component, entity};
        count += entity != 0;
    }
    s->failed = found == NULL;
    put(s, count, 4);
    for (size_t i = 0; i < count; i++) {
        put(s, found[i].component.id, 8);
        put(s, qn_entity_slot(found[i].entity), 4);
    }
}

static bool begin(scribe *s, const char *what) {
    s->pool.world = s->world;
    s->failed = qn_view_slots(s->world, what, &s->slots) != QN_OK ||
                !qn_saved_list_make(&s->pool, &s->saved);
    s->total = (double)qn_world_get_stats(s->world).entities;
    for (size_t i = 0; !s->failed && i < s->saved.count; i++) {
        const qn_entity *entities = NULL;
        s->total += qn_view_members(s->world, s->saved.items[i].info->component, &entities);
    }
    return !s->failed && make_room(s, 1);
}

static void put_state(scribe *s) {
    put_slots(s);
    put_tables(s);
    put_outsiders(s, false);
    put_outsiders(s, true);
    put_resources(s);
}

uint8_t *qn_snapshot_write(const qn_world *world, qn_progress progress, size_t *body_length) {
    scribe s = {.world = world, .progress = progress};
    if (begin(&s, "save a snapshot")) {
        claim(&s, QN_SNAPSHOT_HEADER);
        put_schema(&s);
        put_state(&s);
        *body_length = s.length - QN_SNAPSHOT_HEADER;
        make_room(&s, QN_SNAPSHOT_TRAILER);
    }
    qn_pool_free(&s.pool);
    return s.failed ? qn_memory_resize(world, s.bytes, 0) : s.bytes;
}

qn_status qn_world_hash(const qn_world *world, uint64_t *hash) {
    XXH3_state_t state;
    XXH3_INITSTATE(&state);
    XXH3_64bits_reset(&state);
    qn_world_flush(world);
    scribe s = {.world = world, .hash = &state};
    s.failed = !begin(&s, "hash a world") || !qn_saved_list_drop_origins(&s.pool, &s.saved);
    if (!s.failed) {
        put_state(&s);
        flush(&s);
    }
    qn_pool_free(&s.pool);
    qn_memory_resize(world, s.bytes, 0);
    *hash = s.failed ? 0 : XXH3_64bits_digest(&state);
    return s.failed ? qn_wire_failure(world) : QN_OK;
}
