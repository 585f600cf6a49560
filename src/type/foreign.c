#include "type/foreign.h"

#include "type/shape.h"

static bool has_functions(const qn_type *type) {
    const qn_foreign *foreign = type->foreign;
    if (foreign->create == NULL || foreign->move == NULL || foreign->destroy == NULL) {
        return false;
    }
    if (type->kind == QN_KIND_STRING) {
        return foreign->view != NULL && foreign->assign != NULL && foreign->copy != NULL;
    }
    return type->kind != QN_KIND_LIST || (foreign->view != NULL && foreign->resize != NULL);
}

const char *qn_foreign_fault(const qn_type *description) {
    if (!qn_kind_is_composite(description->kind) && description->kind != QN_KIND_STRING) {
        return "only a struct, an array, a list or a string can be foreign";
    }
    if (!has_functions(description)) {
        return "it is foreign, but lacks a function that its kind needs";
    }
    size_t align = description->align;
    if (description->size == 0 || description->defaults == NULL || align == 0 ||
        (align & (align - 1)) != 0 || description->size % align != 0) {
        return "a foreign type needs a size, an alignment that divides it, and defaults";
    }
    if (qn_hooks_any(&description->hooks)) {
        return "it is foreign, so its constructors and destructor take the place of hooks";
    }
    return NULL;
}

const char *qn_foreign_part_fault(const qn_type *part) {
    if (part->foreign == NULL && (part->traits & QN_TRAIT_OWNS) != 0) {
        return "a part of a foreign type must be foreign too, or have no strings, lists or hooks";
    }
    return NULL;
}

void qn_foreign_add_traits(qn_type *type) {
    type->traits |= QN_TRAIT_OWNS | QN_TRAIT_HOOKS | QN_TRAIT_MOVES;
    // Its own function copies all of it, whatever its parts could do alone.
    type->traits &= ~(uint32_t)QN_TRAIT_UNIQUE;
    if (type->foreign->copy == NULL) {
        type->traits |= QN_TRAIT_UNIQUE;
    }
}
