#include "update/check.h"

#include "type/scalar.h"
#include "update/find_sums.h"

typedef struct update_checker {
    qn_update *update;
    const qn_matcher *matcher;
    qn_scanner s;
} update_checker;

#define refuse(c, at, ...) qn_scan_fail_at(&(c)->s, at, QN_ERROR_INVALID, __VA_ARGS__)

static bool check_writable(update_checker *c, const qn_update_step *step) {
    const qn_reference *reference = &step->reference;
    if (reference->holder == QN_HOLDER_ENTITY) {
        return refuse(c, step->at,
                      "Entity is the match itself: it has no fields, and cannot be set");
    }
    const qn_fetch *fetch = reference->fetch;
    const char *name = reference->name.text != NULL ? reference->name.text : fetch->name;
    if (fetch->relation_name != NULL) {
        return refuse(c, step->at, "cannot write %s: what a link leads to can only be read", name);
    }
    if (!fetch->mut) {
        return refuse(c, step->at, "cannot write %s unless the query fetches `mut %s%s`", name,
                      fetch->resource ? "res " : "", name);
    }
    return true;
}

static bool check_reference(update_checker *c, qn_update_step *step, bool writes) {
    qn_reference *reference = &step->reference;
    if (!qn_reference_bind(&c->s, c->matcher, reference, step->at)) {
        return false;
    }
    if (reference->holder == QN_HOLDER_VARIABLE) {
        return refuse(c, step->at, "an update cannot reach a variable");
    }
    if (writes && !check_writable(c, step)) {
        return false;
    }
    if (reference->info == NULL) {
        return true;
    }
    if (reference->info->links != NULL) {
        return refuse(c, step->at, "%s is a relation, whose links an update cannot reach",
                      reference->info->name);
    }
    return qn_field_resolve(&c->s, reference->info->about.type, reference->path, &reference->field);
}

// An entity may also be given as its path, or by a parameter as an integer, as scripts hold it.
static bool stands_for_entity(const qn_update_step *step, qn_scalar value) {
    bool whole = value.kind == QN_SCALAR_INT || value.kind == QN_SCALAR_UINT;
    return value.kind == QN_SCALAR_STRING || (whole && qn_step_is_parameter(step));
}

bool qn_update_accepts(const qn_update *update, const qn_assignment *assignment,
                       const qn_update_step *step, qn_scalar value, qn_error *error) {
    const qn_type *type = update->steps.items[assignment->target].reference.field.type;
    if (type->kind == QN_KIND_ENTITY && stands_for_entity(step, value)) {
        return true;
    }
    uint64_t unused;
    qn_status status = type->kind == QN_KIND_ENUM
                           ? qn_scalar_store(NULL, type, &unused, value, error)
                           : qn_scalar_suit(type, &value, error);
    return status == QN_OK || qn_error_point(error, update->text, step->at);
}

static bool check_field_operand(update_checker *c, const qn_type *wanted,
                                const qn_update_step *step) {
    const qn_type *type = step->reference.field.type;
    bool is_number = qn_kind_is_number(wanted->kind);
    if (is_number ? qn_kind_is_number(type->kind) : qn_type_same_layout(wanted, type)) {
        return true;
    }
    if (wanted->kind == type->kind) {
        return refuse(c, step->at, "this enum has other enumerators than the one that is set");
    }
    return refuse(c, step->at, "expected %s, but this is of the type %s",
                  is_number ? "a number" : qn_type_label(wanted), qn_type_label(type));
}

// A parameter that is spelt as a fetched component is far more often a field that was forgotten.
static bool check_bare_name(update_checker *c, const qn_update_step *step) {
    const char *name = step->literal.value.as.string;
    const qn_fetch *fetch =
        qn_reference_fetch(&c->matcher->syntax, &(qn_reference){.name = {name, 0}});
    return fetch == NULL || fetch->kind == QN_FETCH_ALL ||
           refuse(c, step->at,
                  "this is a whole %s; name one field of it, or write $%s for a "
                  "parameter",
                  name, name);
}

static bool check_value(update_checker *c, const qn_assignment *assignment,
                        const qn_update_step *step) {
    qn_scalar value = step->literal.value;
    if (qn_step_is_parameter(step)) {
        return !step->literal.bare || check_bare_name(c, step);
    }
    return qn_update_accepts(c->update, assignment, step, value, c->s.error);
}

static bool check_types(update_checker *c, const qn_assignment *assignment) {
    const qn_update_step *steps = c->update->steps.items;
    const qn_type *wanted = steps[assignment->target].reference.field.type;
    const qn_update_step *last = &steps[assignment->end - 1];
    if (!qn_kind_is_number(wanted->kind) && !qn_operation_is_operand(last->operation)) {
        return refuse(c, last->at, "a field of the type %s can be set with '=', but not computed",
                      qn_type_label(wanted));
    }
    for (const qn_update_step *step = &steps[assignment->target + 1]; step <= last; step++) {
        if ((step->operation == QN_OPERATION_FIELD && !check_field_operand(c, wanted, step)) ||
            (step->operation == QN_OPERATION_VALUE && !check_value(c, assignment, step))) {
            return false;
        }
    }
    return true;
}

static bool check_assignment(update_checker *c, qn_assignment *assignment) {
    qn_update_step *steps = c->update->steps.items;
    assignment->idle = false;
    assignment->scattered = false;
    for (uint32_t i = assignment->target; i < assignment->end; i++) {
        qn_update_step *step = &steps[i];
        if (step->operation == QN_OPERATION_FIELD) {
            if (!check_reference(c, step, i == assignment->target)) {
                return false;
            }
            assignment->idle |= step->reference.field.type == NULL;
            assignment->scattered |= qn_reference_is_scattered(&step->reference);
        } else if (step->parameter != QN_NO_INDEX) {
            const qn_type *wanted = steps[assignment->target].reference.field.type;
            step->is_enumerator =
                step->literal.bare && wanted != NULL && wanted->kind == QN_KIND_ENUM;
            c->update->names.items[step->parameter].used |= !step->is_enumerator;
        }
    }
    return assignment->idle || check_types(c, assignment);
}

bool qn_update_check(qn_update *update, qn_error *error) {
    const qn_store *store = &update->matcher->core->store;
    update_checker c = {
        .update = update,
        .matcher = update->matcher,
        .s = {.text = update->text, .heap = &store->heap, .arena = &update->paths, .error = error}};
    qn_arena_reset(&update->paths);
    update->planned = false;
    for (uint32_t i = 0; i < update->names.count; i++) {
        update->names.items[i].used = false;
    }
    for (uint32_t i = 0; i < update->assignments.count; i++) {
        if (!check_assignment(&c, &update->assignments.items[i])) {
            return false;
        }
    }
    qn_update_find_sums(update);
    update->revision = store->infos.revision;
    return true;
}
