#include "scene/live/repeat.h"

// Where one repetition's targets lie among all.
typedef struct target_shift {
    uint32_t count; // of its entities
    uint32_t first_entity;
    uint32_t first_binding;
} target_shift;

static uint32_t shifted(const target_shift *shift, uint32_t target) {
    if (target == QN_TARGET_HOST) {
        return target;
    }
    if (target < shift->count) {
        return shift->first_entity + target;
    }
    return shift->first_binding + (target - shift->count);
}

static void shift_reference(qn_entity *reference, void *shift) {
    if (qn_is_placeholder(*reference)) {
        *reference = qn_placeholder(shifted(shift, qn_entity_generation(*reference)));
    }
}

// The list must have room for them.
static void repeat_keys(const qn_keys *one, const target_shift *shift, uint32_t first_value,
                        uint32_t first_text, qn_keys *many) {
    for (uint32_t i = 0; i < one->entries.count; i++) {
        const qn_key *key = qn_keys_at(one, i);
        many->entries.items[many->entries.count++] = (qn_key){
            .parent = key->parent != QN_NO_INDEX ? shifted(shift, key->parent) : QN_NO_INDEX,
            .key = first_text + key->key,
            .id = QN_NO_INDEX,
            .was = QN_NO_INDEX,
            .namesake = QN_NO_INDEX,
            .first_value = first_value + key->first_value};
    }
}

// Only a value with references needs data of its own.
static qn_described_value repeat_described(qn_load *load, qn_description *many,
                                           qn_described_value value, target_shift *shift) {
    const qn_type *type = qn_described_type_of(many, &value);
    value.number = QN_NO_INDEX;
    if (value.data != NULL && (type->traits & QN_TRAIT_ENTITIES) != 0) {
        value.data = qn_value_pool_copy(load, &many->pool, type, value.data);
        if (value.data != NULL) {
            qn_value_visit_entities(type, value.data, shift_reference, shift);
        }
    }
    return value;
}

bool qn_repeat_description(qn_load *load, const qn_description *one, uint32_t times,
                           qn_description *many) {
    const uint32_t count = one->keys.entries.count;
    many->keys.text = one->keys.text;
    many->types = one->types;
    many->bindings = one->bindings;
    if (!qn_load_reserve(load, &many->keys.entries, (size_t)times * count) ||
        !qn_load_reserve(load, &many->entity_places, (size_t)times * count) ||
        !qn_load_reserve(load, &many->values, (size_t)times * one->first_resource) ||
        !qn_load_reserve(load, &many->links, (size_t)times * one->links.count)) {
        return false;
    }
    for (uint32_t time = 0; time < times; time++) {
        target_shift shift = {count, time * count, times * count};
        repeat_keys(&one->keys, &shift, many->values.count, 0, &many->keys);
        for (uint32_t i = 0; i < count; i++) {
            many->entity_places.items[many->entity_places.count++] = one->entity_places.items[i];
        }
        for (uint32_t i = 0; i < one->first_resource; i++) {
            many->values.items[many->values.count++] =
                repeat_described(load, many, one->values.items[i], &shift);
        }
        for (uint32_t i = 0; i < one->links.count; i++) {
            const qn_described_link *link = qn_described_link_at(one, i);
            many->links.items[many->links.count++] =
                (qn_described_link){shifted(&shift, link->source), shifted(&shift, link->target),
                                    repeat_described(load, many, link->value, &shift), link->where};
        }
        if (qn_load_failed(load)) {
            return false;
        }
    }
    many->first_resource = many->values.count;
    return true;
}

void qn_repeated_description_free(const qn_world *world, qn_description *many) {
    many->keys.text.items = NULL;
    many->types.items = NULL;
    many->bindings.items = NULL;
    qn_description_free(world, many);
}

typedef struct record_repeater {
    qn_load *load;
    const qn_record *one;
    qn_record *many;
    qn_value_pool pool;
    const qn_type **types; // by the type of `one`; null for those without references
    uint32_t first_type;
    uint32_t first_data;
    target_shift shift;
} record_repeater;

// A saved game's placeholder may be past the bindings. It must not reach another record's.
static void shift_recorded(qn_entity *reference, void *context) {
    record_repeater *r = context;
    const uint64_t target_count = (uint64_t)r->shift.count + r->one->bindings.count;
    if (qn_is_placeholder(*reference) && qn_entity_generation(*reference) >= target_count) {
        *reference = 0;
    }
    shift_reference(reference, &r->shift);
}

static qn_kept_value repeat_kept(record_repeater *r, qn_kept_value kept) {
    qn_record *many = r->many;
    const qn_type *type = r->types[kept.type];
    qn_kept_value repeated = {r->first_type + kept.type, QN_NO_INDEX};
    if (kept.data == QN_NO_INDEX) {
        return repeated;
    }
    repeated.data = r->first_data + kept.data;
    if (type == NULL) {
        return repeated;
    }
    void *value = qn_value_pool_decode(r->load, &r->pool, type, qn_record_bytes(r->one, kept.data));
    if (value == NULL) {
        return repeated;
    }
    qn_value_visit_entities(type, value, shift_recorded, r);
    const size_t length = qn_value_encode(type, value, NULL, 0);
    repeated.data = many->data.count;
    uint8_t *place = QN_EXTEND(r->load, &many->data, length);
    if (place != NULL) {
        qn_value_encode(type, value, place, length);
    }
    return repeated;
}

// Adds what all repetitions share.
static bool add_shared_parts(record_repeater *r) {
    qn_load *load = r->load;
    const qn_record *one = r->one;
    qn_record *many = r->many;
    uint8_t *text = QN_EXTEND(load, &many->keys.text, one->keys.text.count);
    uint8_t *data = QN_EXTEND(load, &many->data, one->data.count);
    if (text == NULL || data == NULL || r->types == NULL) {
        return false;
    }
    memcpy(text, one->keys.text.items, one->keys.text.count);
    memcpy(data, one->data.items, one->data.count);
    for (uint32_t i = 0; i < one->bindings.count; i++) {
        qn_load_push(load, &many->bindings, one->bindings.items[i]);
    }
    for (uint32_t i = 0; i < one->types.count; i++) {
        qn_kept_type kept = one->types.items[i];
        qn_bytes schema = qn_record_bytes(one, kept.schema);
        const qn_type *type = qn_value_pool_adopt_type(load, &r->pool, QN_NOWHERE,
                                                       qn_type_decode(load->world, &schema));
        if (type == NULL) {
            return false;
        }
        r->types[i] = (type->traits & QN_TRAIT_ENTITIES) != 0 ? type : NULL;
        kept.schema += r->first_data;
        qn_load_push(load, &many->types, kept);
    }
    return !qn_load_failed(load);
}

static bool add_repetitions(record_repeater *r, uint32_t times, uint32_t first_text) {
    qn_load *load = r->load;
    const qn_record *one = r->one;
    qn_record *many = r->many;
    if (!qn_load_reserve(load, &many->keys.entries,
                         many->keys.entries.count + (size_t)times * r->shift.count) ||
        !qn_load_reserve(load, &many->values,
                         many->values.count + (size_t)times * one->first_resource) ||
        !qn_load_reserve(load, &many->links,
                         many->links.count + (size_t)times * one->links.count)) {
        return false;
    }
    for (uint32_t time = 0; time < times; time++) {
        r->shift.first_entity = many->keys.entries.count;
        repeat_keys(&one->keys, &r->shift, many->values.count, first_text, &many->keys);
        for (uint32_t i = 0; i < one->first_resource; i++) {
            many->values.items[many->values.count++] = repeat_kept(r, one->values.items[i]);
        }
        for (uint32_t i = 0; i < one->links.count; i++) {
            const qn_kept_link *link = &one->links.items[i];
            many->links.items[many->links.count++] =
                (qn_kept_link){shifted(&r->shift, link->source), shifted(&r->shift, link->target),
                               repeat_kept(r, link->value)};
        }
        if (qn_load_failed(load)) {
            return false;
        }
    }
    many->first_resource = many->values.count;
    return true;
}

bool qn_repeat_record(qn_load *load, const qn_record *one, uint32_t times, uint32_t total,
                      qn_record *many) {
    record_repeater r = {
        .load = load,
        .one = one,
        .many = many,
        .types = QN_SCRATCH(load, const qn_type *, one->types.count),
        .first_type = many->types.count,
        .first_data = many->data.count,
        .shift = {.count = one->keys.entries.count, .first_binding = total + many->bindings.count}};
    const uint32_t first_text = many->keys.text.count;
    const bool repeated = add_shared_parts(&r) && add_repetitions(&r, times, first_text);
    qn_value_pool_free(load->world, &r.pool);
    return repeated;
}

void qn_repeated_record_free(const qn_world *world, qn_record *many) {
    const qn_heap *heap = qn_world_heap(world);
    qn_keys_free(world, &many->keys);
    qn_heap_free(heap, many->bindings.items);
    qn_heap_free(heap, many->types.items);
    qn_heap_free(heap, many->values.items);
    qn_heap_free(heap, many->links.items);
    qn_heap_free(heap, many->data.items);
}
