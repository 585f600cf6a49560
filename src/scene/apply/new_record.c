#include "scene/apply/new_record.h"

// Returns where it put the value, or the type if that is null.
static uint32_t encode(qn_scene_patch *patch, const qn_type *type, const void *value) {
    qn_record *made = &patch->made;
    const uint32_t offset = made->data.count;
    // Encoding tells the length even where it does not fit, so a second try succeeds.
    for (;;) {
        size_t space = made->data.capacity - offset;
        uint8_t *place = space > 0 ? made->data.items + offset : NULL;
        size_t length = value != NULL ? qn_value_encode(type, value, place, space)
                                      : qn_type_encode(type, place, space);
        if (length <= space) {
            made->data.count += (uint32_t)length;
            return offset;
        }
        if (!qn_load_reserve(patch->load, &made->data, offset + length)) {
            return 0;
        }
    }
}

// Encodes a value whose bytes all differ, which shows any padding or change of order.
static bool is_own_encoding(const qn_type *type) {
    _Alignas(64) uint8_t value[UINT8_MAX + 1];
    uint8_t encoded[sizeof value];
    if (type->size > sizeof value || (type->traits & QN_TRAIT_OWNS) != 0) {
        return false;
    }
    for (size_t i = 0; i < sizeof value; i++) {
        value[i] = (uint8_t)i;
    }
    return qn_value_encode(type, value, encoded, sizeof encoded) == type->size &&
           memcmp(value, encoded, type->size) == 0;
}

static qn_kept_value keep_value(qn_scene_patch *patch, qn_described_value *value) {
    if (value->implied) {
        return (qn_kept_value){value->type, QN_NO_INDEX};
    }
    const qn_type *type = qn_described_type_of(patch->description, value);
    if (type->size == 0) {
        return (qn_kept_value){value->type, 0};
    }
    const void *data = qn_described_data(patch->description, value);
    const uint32_t offset = patch->made.data.count;
    if (qn_type_at(patch->description, value->type)->is_own_encoding) {
        uint8_t *place = QN_EXTEND(patch->load, &patch->made.data, type->size);
        if (place != NULL) {
            qn_copy_bytes(place, data, type->size);
        }
    } else {
        encode(patch, type, data);
    }
    value->encoded_length = patch->made.data.count - offset;
    return (qn_kept_value){value->type, offset};
}

bool qn_patch_make_record(qn_scene_patch *patch) {
    qn_load *load = patch->load;
    const qn_description *description = patch->description;
    const qn_scene_desc *desc = patch->desc;
    qn_record *made = &patch->made;
    made->path = desc->path != NULL ? desc->path : "";
    made->root = desc->root != NULL ? desc->root : "";
    made->from_file =
        desc->text == NULL || (patch->old.from_file && strcmp(made->path, patch->old.path) == 0);
    made->allow_unbound = desc->allow_unbound;
    made->files = description->files;
    made->first_resource = description->first_resource;
    if (!qn_load_reserve(load, &made->types, description->types.count) ||
        !qn_load_reserve(load, &made->values, description->values.count) ||
        !qn_load_reserve(load, &made->links, description->links.count) ||
        !qn_load_reserve(load, &made->data, patch->old.data.count)) {
        return false;
    }
    for (uint32_t i = 0; i < description->types.count; i++) {
        qn_described_type *type = &description->types.items[i];
        type->is_own_encoding = is_own_encoding(type->type);
        made->types.items[made->types.count++] =
            (qn_kept_type){type->type->name, encode(patch, type->type, NULL), type->defined};
        if (load->stopped) {
            return false;
        }
    }
    for (uint32_t i = 0; i < description->values.count; i++) {
        made->values.items[made->values.count++] = keep_value(patch, &description->values.items[i]);
        if (load->stopped) {
            return false;
        }
    }
    for (uint32_t i = 0; i < description->links.count; i++) {
        qn_described_link *link = qn_described_link_at(description, i);
        made->links.items[made->links.count++] = (qn_kept_link){
            link->source, qn_patch_link_target(patch, link), keep_value(patch, &link->value)};
        if (load->stopped) {
            return false;
        }
    }
    return !load->stopped;
}
