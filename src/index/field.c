#include "index/field.h"

#include "base/number.h"

static bool enter_named(qn_fixed_field *field, const char *name, size_t length, qn_error *error) {
    if (qn_field_count(field->type) == 0) {
        qn_error_set(error, QN_ERROR_INVALID, "%s has no fields", qn_type_label(field->type));
        return false;
    }
    const qn_field *found = qn_type_find_field(field->type, name, length, error);
    if (found == NULL) {
        return false;
    }
    *field = (qn_fixed_field){found->type, field->offset + found->offset};
    return true;
}

static bool enter_numbered(qn_fixed_field *field, const char *digits, size_t length,
                           qn_error *error) {
    const qn_type *type = field->type;
    while (qn_field_count(type) == 1) {
        field->offset += type->fields[0].offset;
        type = type->fields[0].type;
    }
    if (type->kind == QN_KIND_LIST) {
        qn_error_set(error, QN_ERROR_INVALID, "the field lies in a list");
        return false;
    }
    if (type->kind != QN_KIND_ARRAY) {
        qn_error_set(error, QN_ERROR_INVALID, "%s is not an array", qn_type_label(type));
        return false;
    }
    qn_scalar number;
    if (digits[length] != ']' || qn_read_integer(digits, length, &number) != QN_READING_OK ||
        number.as.natural >= type->count) {
        qn_error_set(error, QN_ERROR_INVALID, "expected a number from 0 to %zu between [ and ]",
                     type->count - 1);
        return false;
    }
    field->offset += (size_t)number.as.natural * type->element->size;
    field->type = type->element;
    return true;
}

bool qn_fixed_field_find(const qn_type *type, const char *path, qn_fixed_field *field,
                         qn_error *error) {
    *field = (qn_fixed_field){type, 0};
    while (*path != '\0') {
        bool numbered = *path == '[';
        if (numbered || *path == '.') {
            path++;
        }
        size_t length = strcspn(path, ".[]");
        if (numbered && !enter_numbered(field, path, length, error)) {
            return false;
        }
        if (!numbered && !enter_named(field, path, length, error)) {
            return false;
        }
        path += length + numbered;
    }
    if (qn_kind_is_composite(field->type->kind)) {
        qn_error_set(error, QN_ERROR_INVALID, "this is a whole %s; name one part of it",
                     qn_type_label(field->type));
        return false;
    }
    return true;
}
