#include "query/compile/area.h"

qn_space *qn_area_find_space(const qn_core *core, const qn_info *info, const qn_clause *term,
                             const char *text, qn_error *error) {
    qn_space *space = qn_space_of(core, info);
    if (space == NULL) {
        qn_error_set(error, QN_ERROR_NOT_FOUND,
                     "%s has not been declared a space, as by qn_space_create or w:space",
                     info->name);
    }
    if (space == NULL || !qn_space_has_fields(space, error)) {
        qn_error_point(error, text, term->name.at);
        return NULL;
    }
    // A box has two points, and the others a radius or a count and then one.
    uint32_t first = term->kind == QN_TERM_INSIDE ? 0 : 1;
    uint32_t axes = first == 0 ? term->argument_count / 2 : term->argument_count - 1;
    if (term->variable.text == NULL && axes != space->geometry.axes) {
        qn_error_set(error, QN_ERROR_INVALID, "a point of %s has %u coordinates, and not %u",
                     info->name, (unsigned)space->geometry.axes, (unsigned)axes);
        qn_error_point(error, text, term->arguments[first].literal.at);
        return NULL;
    }
    return space;
}

bool qn_area_check_extent(const qn_clause *term, double extent, const char *text, qn_error *error) {
    if (term->kind == QN_TERM_WITHIN && !(extent >= 0)) {
        qn_error_set(error, QN_ERROR_INVALID, "a radius must not be negative or NaN");
    } else if (term->kind == QN_TERM_NEAREST && !(extent >= 0 && extent == floor(extent))) {
        qn_error_set(error, QN_ERROR_INVALID, "a count must be a whole number, and not negative");
    } else {
        return true;
    }
    return qn_error_point(error, text, term->arguments[0].literal.at);
}
