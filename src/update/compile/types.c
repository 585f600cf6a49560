// A parameter or an enumerator has no type of its own, so types go two ways. Going up from the
// operands finds what each == compares. Going down from the target tells each step what is wanted.
#include "update/compile/types.h"

#include "type/scalar.h"

#define refuse(s, at, ...) qn_scan_fail_at(s, at, QN_ERROR_INVALID, __VA_ARGS__)

static const qn_type *number_type(void) {
    return qn_type_primitive(QN_KIND_F64);
}

static const qn_type *condition_type(void) {
    return qn_type_primitive(QN_KIND_BOOL);
}

static bool is_equality(qn_operation operation) {
    return operation == QN_OPERATION_EQUAL || operation == QN_OPERATION_NOT_EQUAL;
}

// Of any operation but a choice, which gives what its values are.
static const qn_type *result_of(qn_operation operation) {
    bool tests = qn_operation_compares(operation) || qn_operation_is_logical(operation);
    return tests ? condition_type() : number_type();
}

// Null if only its place can tell.
static const qn_type *type_of_operand(const qn_update_step *step) {
    if (step->operation == QN_OPERATION_FIELD) {
        return step->reference.field.type;
    }
    if (step->operation == QN_OPERATION_DRAW) {
        return number_type();
    }
    if (step->literal.value.kind == QN_SCALAR_BOOL) {
        return condition_type();
    }
    return qn_scalar_is_number(step->literal.value) ? number_type() : NULL;
}

static const qn_type *either(const qn_type *first, const qn_type *second) {
    return first != NULL ? first : second;
}

static void find_compared(qn_update_step *first, const qn_update_step *end) {
    const qn_type *stack[QN_MAX_UPDATE_STACK] = {NULL};
    uint32_t stacked = 0;
    for (qn_update_step *step = first; step < end; step++) {
        assert(stacked >= qn_operation_arity(step->operation));
        stacked -= qn_operation_arity(step->operation);
        const qn_type **operands = &stack[stacked++];
        if (qn_operation_is_operand(step->operation)) {
            operands[0] = type_of_operand(step);
        } else if (step->operation == QN_OPERATION_CHOOSE) {
            operands[0] = either(operands[1], operands[2]);
        } else {
            step->compared = is_equality(step->operation) ? either(operands[0], operands[1]) : NULL;
            operands[0] = result_of(step->operation);
        }
    }
}

static const qn_type *wanted_of_operand(const qn_update_step *step, uint32_t index) {
    if (step->operation == QN_OPERATION_CHOOSE) {
        return index == 0 ? condition_type() : step->wanted;
    }
    if (qn_operation_is_logical(step->operation)) {
        return condition_type();
    }
    return either(step->compared, number_type());
}

// Backwards, each step comes before its operands, and the last of those first.
static void find_wanted(qn_update_step *target, qn_update_step *end) {
    const qn_type *stack[QN_MAX_UPDATE_STACK] = {target->reference.field.type};
    uint32_t stacked = 1;
    for (qn_update_step *step = end - 1; step > target; step--) {
        assert(stacked > 0);
        step->wanted = stack[--stacked];
        for (uint32_t i = 0; i < qn_operation_arity(step->operation); i++) {
            assert(stacked < QN_MAX_UPDATE_STACK);
            stack[stacked++] = wanted_of_operand(step, i);
        }
    }
}

// An entity may also be given as its path, or by a parameter as an integer, as scripts hold it.
static bool stands_for_entity(const qn_update_step *step, qn_scalar value) {
    bool whole = value.kind == QN_SCALAR_INT || value.kind == QN_SCALAR_UINT;
    return value.kind == QN_SCALAR_STRING || (whole && qn_step_is_parameter(step));
}

bool qn_update_accepts(const qn_update *update, const qn_update_step *step, qn_scalar value,
                       qn_error *error) {
    const qn_type *type = step->wanted;
    if (type->kind == QN_KIND_ENTITY && stands_for_entity(step, value)) {
        return true;
    }
    uint64_t unused;
    qn_status status = type->kind == QN_KIND_ENUM
                           ? qn_scalar_store(NULL, type, &unused, value, error)
                           : qn_scalar_suit(type, &value, error);
    return status == QN_OK || qn_error_point(error, update->text, step->at);
}

static bool suits(const qn_type *wanted, const qn_type *type) {
    if (wanted->kind == QN_KIND_STRING) {
        return type->kind == QN_KIND_STRING;
    }
    return qn_kind_is_number(wanted->kind) ? qn_kind_is_number(type->kind)
                                           : qn_type_same_layout(wanted, type);
}

static const char *describe(const qn_type *type) {
    if (type->kind == QN_KIND_BOOL) {
        return "a condition or a bool";
    }
    return qn_kind_is_number(type->kind) ? "a number" : qn_type_label(type);
}

static bool check_operation(qn_scanner *s, const qn_update_step *step) {
    if (!qn_type_is_computable(step->wanted)) {
        return refuse(s, step->at, "a field of the type %s can be set with '=', but not computed",
                      qn_type_label(step->wanted));
    }
    if (step->compared != NULL && !qn_type_is_computable(step->compared)) {
        return refuse(s, step->at,
                      "an update cannot compare values of the type %s; do that in the query's "
                      "filter",
                      qn_type_label(step->compared));
    }
    const qn_type *result = result_of(step->operation);
    if (step->operation == QN_OPERATION_CHOOSE || suits(step->wanted, result)) {
        return true;
    }
    return refuse(s, step->at, "expected %s, but this gives %s", describe(step->wanted),
                  result == condition_type() ? "a condition; use if(condition, a, b)" : "a number");
}

static bool check_field(qn_scanner *s, const qn_update_step *step) {
    const qn_type *type = step->reference.field.type;
    if (suits(step->wanted, type)) {
        return true;
    }
    if (step->wanted->kind == type->kind) {
        return refuse(s, step->at, "this enum has other enumerators than the one that is expected");
    }
    return refuse(s, step->at, "expected %s, but this is of the type %s", describe(step->wanted),
                  qn_type_label(type));
}

// A parameter that is spelt as a fetched component is far more often a field that was forgotten.
static bool check_bare_name(const qn_update *update, qn_scanner *s, const qn_update_step *step) {
    const char *name = step->literal.value.as.string;
    const qn_fetch *fetch =
        qn_reference_fetch(&update->matcher->syntax, &(qn_reference){.name = {name, 0}});
    return fetch == NULL || fetch->kind == QN_FETCH_ALL ||
           refuse(s, step->at,
                  "this is a whole %s; name one field of it, or write $%s for a parameter", name,
                  name);
}

static bool check_operand(const qn_update *update, qn_scanner *s, const qn_update_step *step) {
    if (step->operation == QN_OPERATION_FIELD) {
        return check_field(s, step);
    }
    if (step->operation == QN_OPERATION_DRAW) {
        return check_operation(s, step);
    }
    if (qn_step_is_parameter(step)) {
        return !step->literal.bare || check_bare_name(update, s, step);
    }
    return qn_update_accepts(update, step, step->literal.value, s->error);
}

bool qn_update_check_types(qn_update *update, const qn_assignment *assignment, qn_scanner *s) {
    qn_update_step *target = &update->steps.items[assignment->target];
    qn_update_step *end = &update->steps.items[assignment->end];
    find_compared(target + 1, end);
    find_wanted(target, end);
    for (qn_update_step *step = target + 1; step < end; step++) {
        if (step->parameter != QN_NO_INDEX) {
            step->is_enumerator =
                step->literal.bare && step->wanted != NULL && step->wanted->enumerators != NULL;
            update->names.items[step->parameter].used |= !step->is_enumerator;
        }
    }
    if (assignment->idle) {
        return true;
    }
    // An operation that is out of place makes its operands look wrong too, so the outermost is
    // tested first.
    for (const qn_update_step *step = end - 1; step > target; step--) {
        if (!qn_operation_is_operand(step->operation) && !check_operation(s, step)) {
            return false;
        }
    }
    for (const qn_update_step *step = target + 1; step < end; step++) {
        if (qn_operation_is_operand(step->operation) && !check_operand(update, s, step)) {
            return false;
        }
    }
    return true;
}
