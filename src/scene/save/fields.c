#include "scene/save/fields.h"

const qn_type *qn_innermost_type(const qn_type *type) {
    while (type->kind == QN_KIND_ARRAY || type->kind == QN_KIND_LIST) {
        type = type->element;
    }
    return type;
}

static bool has_saved_data(const qn_type *type) {
    type = qn_innermost_type(type);
    if (type->kind != QN_KIND_STRUCT || type->count == 0) {
        return type->size > 0;
    }
    for (size_t i = 0; i < type->count; i++) {
        if (!type->fields[i].not_saved && has_saved_data(type->fields[i].type)) {
            return true;
        }
    }
    return false;
}

// No type has an array or a list of things without data, so no scene can describe one.
const qn_field *qn_next_saved_field(const qn_type *type, size_t *index) {
    while (*index < type->count) {
        const qn_field *field = &type->fields[(*index)++];
        if (!field->not_saved &&
            (field->type->kind == QN_KIND_STRUCT || has_saved_data(field->type))) {
            return field;
        }
    }
    return NULL;
}

const qn_type *qn_find_opaque(const qn_type *type) {
    type = qn_innermost_type(type);
    if (type->kind != QN_KIND_STRUCT || type->count == 0) {
        return type->kind == QN_KIND_STRUCT && type->size > 0 ? type : NULL;
    }
    size_t index = 0;
    for (const qn_field *field; (field = qn_next_saved_field(type, &index)) != NULL;) {
        const qn_type *found = qn_find_opaque(field->type);
        if (found != NULL) {
            return found;
        }
    }
    return NULL;
}
