#include "type/needed_hooks.h"

#include "base/text.h"
#include "type/shape.h"

static uint32_t hooks_given(const qn_hooks *hooks) {
    return (hooks->init != NULL ? QN_NEEDS_INIT : 0U) | (hooks->move != NULL ? QN_NEEDS_MOVE : 0U) |
           (hooks->free != NULL ? QN_NEEDS_FREE : 0U);
}

// In C++ a struct needs whatever its members do. If they are all listed, their hooks meet that
// need.
static uint32_t own_needs(const qn_type *type) {
    if (type->kind != QN_KIND_STRUCT || qn_type_hides_bytes(type)) {
        return type->needed_hooks;
    }
    uint32_t of_fields = 0;
    for (size_t i = 0; i < type->count; i++) {
        const qn_type *field = type->fields[i].type;
        while (field->kind == QN_KIND_ARRAY) {
            field = field->element;
        }
        of_fields |= field->needed_hooks;
    }
    return type->needed_hooks & ~of_fields;
}

// `given` has the hooks of the structs around the type, which may look after it.
static bool check(const qn_type *type, uint32_t given, qn_error *error) {
    if (type->foreign != NULL) {
        return true;
    }
    given |= hooks_given(&type->hooks);
    uint32_t missing = own_needs(type) & ~(given | QN_NEEDS_VALUE);
    if (missing != 0) {
        qn_error_set(error, QN_ERROR_INVALID,
                     "%s is a C++ type that cannot be handled as bytes; register it with the "
                     "hooks that it lacks:%s%s%s",
                     qn_type_label(type), (missing & QN_NEEDS_INIT) != 0 ? " init" : "",
                     (missing & QN_NEEDS_MOVE) != 0 ? " move" : "",
                     (missing & QN_NEEDS_FREE) != 0 ? " free" : "");
        return false;
    }
    if (type->kind == QN_KIND_LIST) {
        // A list's items come, move and go without the struct that holds it hearing of that.
        return check(type->element, 0, error);
    }
    if (type->kind == QN_KIND_ARRAY) {
        return check(type->element, given, error);
    }
    for (size_t i = 0; i < qn_field_count(type); i++) {
        if (!check(type->fields[i].type, given, error)) {
            return false;
        }
    }
    return true;
}

bool qn_type_check_hooks(const qn_type *type, qn_error *error) {
    return check(type, 0, error);
}
