// Remembering a file's values, and telling what it has changed in them since.
#include "scene/apply/patch.h"

// Returns where it put the value, or the type if that is null.
static uint32_t encode(qn_stage *stage, const qn_type *type, const void *value) {
    qn_list *data = &stage->made.data;
    uint32_t offset = data->count;
    for (;;) {
        size_t room = data->capacity - offset;
        char *place = room > 0 ? (char *)data->items + offset : NULL;
        size_t length = value != NULL ? qn_value_encode(type, value, place, room)
                                      : qn_type_encode(type, place, room);
        if (length <= room) {
            data->count += (uint32_t)length;
            return offset;
        }
        if (!qn_load_grow(stage->load, data, offset + length, 1)) {
            return 0;
        }
    }
}

static const qn_type *type_of(const qn_stage *stage, const qn_described_value *value) {
    return qn_type_at(stage->description, value->type)->type;
}

static const void *data_of(const qn_stage *stage, const qn_described_value *value) {
    return value->data != NULL ? value->data : type_of(stage, value)->defaults;
}

static qn_kept_value keep_value(qn_stage *stage, const qn_described_value *value) {
    const qn_type *type = type_of(stage, value);
    return (qn_kept_value){value->type, value->implied ? QN_NO_INDEX
                                        : type->size == 0
                                            ? 0
                                            : encode(stage, type, data_of(stage, value))};
}

static void *make_list(qn_load *load, qn_list *list, uint32_t count, size_t size) {
    *list = (qn_list){qn_load_resize(load, NULL, count * size), count, count};
    return list->items;
}

bool qn_stage_record(qn_stage *stage) {
    qn_load *load = stage->load;
    const qn_description *description = stage->description;
    const qn_scene_desc *desc = stage->desc;
    qn_record *made = &stage->made;
    made->path = desc->path != NULL ? desc->path : "";
    made->root = desc->root != NULL ? desc->root : "";
    made->from_file =
        desc->text == NULL || (stage->old.from_file && strcmp(made->path, stage->old.path) == 0);
    made->allow_unbound = desc->allow_unbound;
    made->files = description->files;
    made->first_resource = description->first_resource;
    qn_kept_type *types = make_list(load, &made->types, description->types.count, sizeof *types);
    qn_kept_value *values =
        make_list(load, &made->values, description->values.count, sizeof *values);
    qn_kept_link *links = make_list(load, &made->links, description->links.count, sizeof *links);
    for (uint32_t i = 0; types != NULL && !load->stopped && i < made->types.count; i++) {
        const qn_described_type *type = qn_type_at(description, i);
        types[i] = (qn_kept_type){type->type->name, encode(stage, type->type, NULL), type->defined};
    }
    for (uint32_t i = 0; values != NULL && !load->stopped && i < made->values.count; i++) {
        values[i] = keep_value(stage, (const qn_described_value *)description->values.items + i);
    }
    for (uint32_t i = 0; links != NULL && !load->stopped && i < made->links.count; i++) {
        const qn_described_link *link = qn_described_link_at(description, i);
        links[i] = (qn_kept_link){link->source, qn_link_target(stage, link),
                                  keep_value(stage, &link->value)};
    }
    return !load->stopped;
}

// Only placeholders are translated, and only files give them. A registered default may be a handle.
static void translate_new(qn_entity *reference, void *stage) {
    if (qn_is_placeholder(*reference)) {
        *reference = ((const qn_stage *)stage)->targets[qn_entity_generation(*reference)];
    }
}

static void translate_old(qn_entity *reference, void *stage) {
    if (qn_is_placeholder(*reference)) {
        *reference = qn_stage_old_target(stage, qn_entity_generation(*reference));
    }
}

static bool is_unborn(const qn_keys *keys, qn_entity reference) {
    uint32_t index = qn_entity_generation(reference);
    return qn_is_placeholder(reference) && index < keys->entries.count &&
           qn_keys_at(keys, index)->unborn;
}

// These two are for comparing. What was never spawned has no handle to tell it from another, or
// from null, so it has its placeholder in the description.
static void identify_new(qn_entity *reference, void *stage) {
    if (!is_unborn(&((const qn_stage *)stage)->description->keys, *reference)) {
        translate_new(reference, stage);
    }
}

static void identify_old(qn_entity *reference, void *context) {
    const qn_stage *stage = context;
    if (is_unborn(&stage->old.keys, *reference)) {
        *reference = qn_placeholder(stage->matching.heir[qn_entity_generation(*reference)]);
    } else {
        translate_old(reference, context);
    }
}

static void translate(const qn_stage *stage, const qn_described_value *value) {
    if (value->data != NULL && (type_of(stage, value)->traits & QN_TRAIT_ENTITIES) != 0) {
        qn_value_visit_entities(type_of(stage, value), value->data, translate_new, (void *)stage);
    }
}

void qn_stage_translate(const qn_stage *stage, qn_range values) {
    for (uint32_t i = values.first; i < values.end; i++) {
        translate(stage, (const qn_described_value *)stage->description->values.items + i);
    }
}

void qn_stage_translate_links(const qn_stage *stage) {
    for (uint32_t i = 0; i < stage->description->links.count; i++) {
        translate(stage, &qn_described_link_at(stage->description, i)->value);
    }
}

static char *decode(qn_stage *stage, const qn_type *type, qn_bytes bytes,
                    void (*translator)(qn_entity *reference, void *stage)) {
    qn_load *load = stage->load;
    char *value = qn_keeper_default(load, &stage->description->keeper, QN_NOWHERE, type);
    if (value != NULL && qn_value_decode(load->world, type, value, &bytes) != QN_OK) {
        qn_load_blame(load, QN_NOWHERE, "the scene's record");
        return NULL;
    }
    if (value != NULL) {
        qn_value_visit_entities(type, value, translator, stage);
    }
    return value;
}

static const qn_type *decoded_type(qn_stage *stage, uint32_t index) {
    qn_old_type *old = &stage->old_types[index];
    if (old->decoded == NULL) {
        qn_bytes bytes = qn_record_bytes(
            &stage->old, ((const qn_kept_type *)stage->old.types.items)[index].schema);
        old->decoded = qn_keeper_adopt_type(stage->load, &stage->description->keeper, QN_NOWHERE,
                                            qn_type_decode(stage->load->world, &bytes));
    }
    return old->decoded;
}

bool qn_stage_is_as_kept(qn_stage *stage, qn_kept_value old, const qn_type *type,
                         const void *live) {
    // A copy of the type, since a migration frees it while the keeper still has the value.
    const qn_type *own = decoded_type(stage, old.type);
    const char *kept =
        own != NULL ? decode(stage, own, qn_record_bytes(&stage->old, old.data), translate_old)
                    : NULL;
    return kept != NULL && qn_type_same_layout(own, type) && qn_value_equal(type, kept, live);
}

// Of two values of one type, neither's encoding can be the beginning of the other's.
static bool is_encoded_alike(const qn_stage *stage, uint32_t old, const qn_described_value *value,
                             uint32_t encoded) {
    size_t length = qn_value_encode(type_of(stage, value), data_of(stage, value), NULL, 0);
    qn_bytes before = qn_record_bytes(&stage->old, old);
    return length <= before.length &&
           memcmp(before.data, qn_record_bytes(&stage->made, encoded).data, length) == 0;
}

// Old values are never given to hooks, which would take them for the world's and free them again.
bool qn_stage_compare(qn_stage *stage, qn_kept_value old, const qn_described_value *value,
                      uint32_t encoded, qn_comparison *comparison) {
    const qn_type *type = type_of(stage, value);
    bool same = stage->old_types[old.type].same;
    bool hooked = (type->traits & QN_TRAIT_HOOKS) != 0;
    *comparison = (qn_comparison){0};
    if (type->size == 0 || (old.data == QN_NO_INDEX && value->implied)) {
        return false;
    }
    if (old.data == QN_NO_INDEX || (hooked && (value->implied || !same))) {
        return true;
    }
    if (same && !value->implied && (type->traits & QN_TRAIT_ENTITIES) == 0 &&
        is_encoded_alike(stage, old.data, value, encoded)) {
        return false;
    }
    const qn_type *old_type = same && !hooked ? type : decoded_type(stage, old.type);
    const char *before =
        old_type != NULL
            ? decode(stage, old_type, qn_record_bytes(&stage->old, old.data), identify_old)
            : NULL;
    if (before != NULL && !same) {
        before = qn_keeper_convert(stage->load, &stage->description->keeper, QN_NOWHERE, type,
                                   old_type, before);
    }
    const qn_type *compared = hooked ? old_type : type;
    const char *after =
        before == NULL ? NULL
        : hooked || (stage->any_unborn && !value->implied)
            ? decode(stage, compared, qn_record_bytes(&stage->made, encoded), identify_new)
            : data_of(stage, value);
    if (after == NULL) {
        return true;
    }
    *comparison = (qn_comparison){compared, before, after};
    return !qn_value_equal(compared, before, after);
}

qn_value qn_stage_give(const qn_stage *stage, const qn_described_value *value) {
    const qn_described_type *type = qn_type_at(stage->description, value->type);
    qn_keeper_promise(&stage->description->keeper, value->number);
    return (qn_value){type->component, type->type->size, value->data};
}

// Structs go field by field, and everything else whole. Strings and lists are only borrowed.
static void overlay(const qn_type *type, char *to, const char *from, qn_comparison news) {
    if (type->kind != QN_KIND_STRUCT) {
        if (news.before == NULL || !qn_value_equal(news.type, news.before, news.after)) {
            memcpy(to, from, type->size);
        }
        return;
    }
    for (size_t i = 0; i < type->count; i++) {
        const qn_field *field = &type->fields[i];
        const qn_field *compared = news.before != NULL ? &news.type->fields[i] : NULL;
        overlay(field->type, to + field->offset, from + field->offset,
                compared != NULL ? (qn_comparison){compared->type, news.before + compared->offset,
                                                   news.after + compared->offset}
                                 : news);
    }
}

bool qn_stage_merge(const qn_stage *stage, const qn_described_value *value,
                    qn_comparison comparison, const void *live, qn_value *merged) {
    const qn_type *type = type_of(stage, value);
    char *data = type->size > 0
                     ? qn_region_take(stage->load, &stage->load->scratch, type->size, type->align)
                     : NULL;
    if (data == NULL) {
        return false;
    }
    memcpy(data, live, type->size);
    overlay(type, data, data_of(stage, value),
            stage->desc->reset ? (qn_comparison){0} : comparison);
    if (qn_value_equal(type, data, live)) {
        return false;
    }
    // Such a value cannot be put together from two.
    bool whole = (type->traits & (QN_TRAIT_UNIQUE | QN_TRAIT_MOVES)) != 0;
    *merged = whole ? qn_stage_give(stage, value)
                    : (qn_value){qn_type_at(stage->description, value->type)->component, type->size,
                                 data};
    return true;
}
