#include "scene/apply/values.h"
#include "scene/apply/overrides.h"

// Only placeholders are translated, and only files give them. A registered default may be a handle.
static void translate_new(qn_entity *reference, void *patch) {
    if (qn_is_placeholder(*reference)) {
        *reference = ((const qn_scene_patch *)patch)->targets[qn_entity_generation(*reference)];
    }
}

static void translate_old(qn_entity *reference, void *patch) {
    if (qn_is_placeholder(*reference)) {
        *reference = qn_patch_old_target(patch, qn_entity_generation(*reference));
    }
}

static bool is_unborn(const qn_keys *keys, qn_entity reference) {
    uint32_t index = qn_entity_generation(reference);
    return qn_is_placeholder(reference) && index < keys->entries.count &&
           qn_keys_at(keys, index)->unborn;
}

// These two are for comparing. What was never spawned has no handle to tell it from another, or
// from null, so it has its placeholder in the description.
static void identify_new(qn_entity *reference, void *patch) {
    if (!is_unborn(&((const qn_scene_patch *)patch)->description->keys, *reference)) {
        translate_new(reference, patch);
    }
}

static void identify_old(qn_entity *reference, void *context) {
    const qn_scene_patch *patch = context;
    if (is_unborn(&patch->old.keys, *reference)) {
        *reference = qn_placeholder(patch->matching.new_of[qn_entity_generation(*reference)]);
    } else {
        translate_old(reference, context);
    }
}

static void translate(const qn_scene_patch *patch, const qn_described_value *value) {
    if (value->data != NULL &&
        (qn_described_type_of(patch->description, value)->traits & QN_TRAIT_ENTITIES) != 0) {
        qn_value_visit_entities(qn_described_type_of(patch->description, value), value->data,
                                translate_new, (void *)patch);
    }
}

void qn_patch_translate(const qn_scene_patch *patch, qn_range values) {
    for (uint32_t i = values.first; i < values.end; i++) {
        translate(patch, patch->description->values.items + i);
    }
}

void qn_patch_translate_links(const qn_scene_patch *patch) {
    for (uint32_t i = 0; i < patch->description->links.count; i++) {
        translate(patch, &qn_described_link_at(patch->description, i)->value);
    }
}

// Null after a problem.
static char *decode(qn_scene_patch *patch, const qn_type *type, qn_bytes bytes,
                    void (*translator)(qn_entity *reference, void *patch)) {
    char *value = qn_value_pool_decode(patch->load, &patch->description->pool, type, bytes);
    if (value == NULL) {
        return NULL;
    }
    qn_value_visit_entities(type, value, translator, patch);
    return value;
}

const qn_type *qn_patch_old_type(qn_scene_patch *patch, uint32_t index) {
    qn_old_type *old = &patch->old_types[index];
    if (old->decoded == NULL) {
        qn_bytes bytes = qn_record_bytes(&patch->old, patch->old.types.items[index].schema);
        old->decoded = qn_value_pool_adopt_type(patch->load, &patch->description->pool, QN_NOWHERE,
                                                qn_type_decode(patch->load->world, &bytes));
    }
    return old->decoded;
}

bool qn_patch_equals_recorded(qn_scene_patch *patch, qn_kept_value old, const qn_type *type,
                              const void *live) {
    // A copy of the type, since a migration frees it while the pool still has the value.
    const qn_type *own = qn_patch_old_type(patch, old.type);
    if (own == NULL) {
        return false;
    }
    const char *kept = decode(patch, own, qn_record_bytes(&patch->old, old.data), translate_old);
    return kept != NULL && qn_type_same_layout(own, type) && qn_value_equal(type, kept, live);
}

// Old values are never given to hooks, which would take them for the world's and free them again.
bool qn_patch_compare(qn_scene_patch *patch, qn_kept_value old, const qn_described_value *value,
                      uint32_t encoded, qn_comparison *comparison) {
    const qn_type *type = qn_described_type_of(patch->description, value);
    bool same = patch->old_types[old.type].same;
    bool hooked = (type->traits & QN_TRAIT_HOOKS) != 0;
    *comparison = (qn_comparison){0};
    // A tag has nothing that could differ, and the usual case needs no decoding.
    if (type->size == 0 || qn_patch_is_encoded_alike(patch, old, value, encoded)) {
        return false;
    }
    // Without an old value that can be compared, all of the new one counts as changed.
    if (old.data == QN_NO_INDEX || (hooked && (value->implied || !same))) {
        return true;
    }

    // A type that is decoded from the record has the same fields, but no hooks.
    const qn_type *old_type = same && !hooked ? type : qn_patch_old_type(patch, old.type);
    if (old_type == NULL) {
        return true;
    }
    const char *before =
        decode(patch, old_type, qn_record_bytes(&patch->old, old.data), identify_old);
    if (before != NULL && !same) {
        before = qn_value_pool_convert(patch->load, &patch->description->pool, QN_NOWHERE, type,
                                       old_type, before);
    }
    if (before == NULL) {
        return true;
    }

    // The description's value will not do if it has hooks, or has lost unborn targets to null.
    const qn_type *compared = hooked ? old_type : type;
    const char *after = qn_described_data(patch->description, value);
    if (hooked || (patch->any_unborn && !value->implied)) {
        assert(encoded != QN_NO_INDEX);
        after = decode(patch, compared, qn_record_bytes(&patch->made, encoded), identify_new);
    }
    if (after == NULL) {
        return true;
    }
    *comparison = (qn_comparison){compared, before, after, NULL};
    return !qn_value_equal(compared, before, after);
}

qn_value qn_patch_file_value(const qn_scene_patch *patch, const qn_described_value *value) {
    const qn_described_type *type = qn_type_at(patch->description, value->type);
    qn_value_pool_mark_for_world(&patch->description->pool, value->number);
    return (qn_value){type->component, type->type->size, value->data};
}

// Structs go field by field, and everything else whole.
static void overlay(const qn_scene_patch *patch, qn_typed_path at, char *to, const char *from,
                    qn_comparison change) {
    const qn_type *type = at.type;
    if (type->kind != QN_KIND_STRUCT) {
        if (qn_overrides_have(change.spared, at.path)) {
            return;
        }
        if (patch->is_as_good != NULL && (type->traits & QN_TRAIT_ENTITIES) != 0 &&
            patch->is_as_good(patch->load->world, type, to, from)) {
            return;
        }
        if (change.before == NULL || !qn_value_equal(change.type, change.before, change.after)) {
            qn_overlay_part(patch->load, type, to, from);
        }
        return;
    }
    for (size_t i = 0; i < type->count; i++) {
        const qn_field *field = &type->fields[i];
        qn_comparison field_change = {.spared = change.spared};
        if (change.before != NULL) {
            // The compared type has the same fields, but may lay them out otherwise.
            assert(change.type->count == type->count);
            const qn_field *compared = &change.type->fields[i];
            field_change = (qn_comparison){compared->type, change.before + compared->offset,
                                           change.after + compared->offset, change.spared};
        }
        qn_typed_path inner = {.type = field->type};
        if (change.spared != NULL) {
            inner.path = qn_override_path(at.path, field->name);
        }
        overlay(patch, inner, to + field->offset, from + field->offset, field_change);
    }
}

static char *begin_merge(const qn_scene_patch *patch, const qn_type *type, const void *live) {
    if (type->foreign != NULL) {
        return qn_value_pool_imitate(patch->load, &patch->description->pool, type, live);
    }
    char *data = qn_load_take(patch->load, &patch->load->scratch, type->size, type->align);
    return data != NULL ? memcpy(data, live, type->size) : NULL;
}

bool qn_patch_merge(const qn_scene_patch *patch, const qn_described_value *value,
                    qn_comparison comparison, const void *live, qn_value *merged) {
    const qn_type *type = qn_described_type_of(patch->description, value);
    const qn_component component = qn_type_at(patch->description, value->type)->component;
    // Such a value cannot be put together from two.
    const bool is_indivisible =
        type->foreign == NULL && (type->traits & (QN_TRAIT_UNIQUE | QN_TRAIT_MOVES)) != 0;
    if (type->size == 0 || (is_indivisible && comparison.spared != NULL)) {
        return false;
    }
    char *data = begin_merge(patch, type, live);
    if (data == NULL) {
        return false;
    }
    if (patch->desc->reset) {
        comparison.before = NULL;
    }
    overlay(patch, (qn_typed_path){type, component.id}, data,
            qn_described_data(patch->description, value), comparison);
    if (qn_load_failed(patch->load) || qn_value_equal(type, data, live)) {
        return false;
    }
    if (type->foreign != NULL) {
        qn_value_pool *pool = &patch->description->pool;
        qn_value_pool_mark_for_world(pool, qn_value_pool_newest(pool, type));
    }
    if (is_indivisible) {
        *merged = qn_patch_file_value(patch, value);
    } else {
        *merged = (qn_value){component, type->size, data};
    }
    return true;
}

uint64_t qn_patch_changed_fields(const qn_scene_patch *patch, qn_value merged, const void *live) {
    if (patch->desc->on_change == NULL) {
        return 0;
    }
    const qn_type *type = qn_component_get_info(patch->load->world, merged.component)->type;
    uint64_t bits = 0;
    for (size_t i = 0; i < type->count; i++) {
        const qn_field *field = &type->fields[i];
        if (!qn_value_equal(field->type, (const char *)merged.data + field->offset,
                            (const char *)live + field->offset)) {
            bits |= qn_patch_field_bit(i);
        }
    }
    return bits;
}
