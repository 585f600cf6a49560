#include "update/compile/plan.h"

#include "type/scalar.h"
#include "update/compile/types.h"
#include "update/wide_kernels.h"

#include <assert.h>
#include <math.h>

// Below this a double holds every integer, and the quotient of two of them truncates rightly.
static const double exact_limit = 0x1p52;

static qn_scalar value_of(const qn_update *update, const qn_update_step *step) {
    return qn_step_is_parameter(step) ? update->names.items[step->parameter].value
                                      : step->literal.value;
}

// The number that a value which has been accepted is computed as.
static qn_scalar number_of(const qn_update *update, const qn_update_step *step) {
    qn_scalar value = value_of(update, step);
    if (step->wanted->kind == QN_KIND_BOOL) {
        return qn_scalar_int(value.as.boolean);
    }
    qn_error unused;
    if (step->wanted->kind != QN_KIND_ENUM) {
        // A narrow enum is computed as its integer, and may be given by name.
        if (step->wanted->enumerators != NULL) {
            qn_scalar_suit(step->wanted, &value, &unused);
        }
        return value;
    }
    int32_t enumerator = 0;
    qn_scalar_store(NULL, step->wanted, &enumerator, value, &unused);
    return qn_scalar_int(enumerator);
}

// Values are checked when they are bound, but a type may have changed since.
static bool check_parameters(const qn_update *update, const qn_assignment *assignment,
                             qn_error *error) {
    for (uint32_t i = assignment->target; i < assignment->end; i++) {
        const qn_update_step *step = &update->steps.items[i];
        if (!qn_step_is_parameter(step)) {
            continue;
        }
        const qn_update_name *parameter = &update->names.items[step->parameter];
        if (!parameter->bound) {
            bool takes_text = !qn_type_is_computable(step->wanted);
            qn_error_set(error, QN_ERROR_STATE, "the parameter $%s has not been given a value%s",
                         parameter->name,
                         step->literal.bare && takes_text ? "; text needs quotes" : "");
            return qn_error_point(error, update->text, step->at);
        }
        if (!qn_update_accepts(update, step, parameter->value, error)) {
            return false;
        }
    }
    return true;
}

// The most that a binary operation can give, from the most that its operands can be.
static double bound_of(qn_operation operation, double left, double right) {
    switch (operation) {
    case QN_OPERATION_ADD:
    case QN_OPERATION_SUBTRACT:
        return left + right;
    case QN_OPERATION_MULTIPLY:
        return left * right;
    default:
        // Neither a choice between the two nor a quotient or remainder of integers is larger.
        // A condition is only ever tested, so its bound does not matter.
        return QN_MAX(left, right);
    }
}

// Whether no step of an expression of integers can reach the limit, whatever its fields hold. It
// runs the steps on bounds of the magnitudes in place of values.
static bool is_exact_in_f64(const qn_update *update, const qn_assignment *assignment) {
    double bounds[QN_MAX_UPDATE_STACK + 1];
    double *top = bounds;
    *top = 0;
    for (uint32_t i = assignment->target + 1; i < assignment->end; i++) {
        const qn_update_step *step = &update->steps.items[i];
        if (step->operation == QN_OPERATION_FIELD) {
            *++top = ldexp(1, 8 * (int)step->reference.field.type->size);
        } else if (step->operation == QN_OPERATION_VALUE) {
            *++top = fabs(qn_scalar_as_real(number_of(update, step)));
        } else if (qn_operation_is_binary(step->operation)) {
            assert(top > bounds + 1);
            top--;
            *top = bound_of(step->operation, top[0], top[1]);
        } else if (step->operation == QN_OPERATION_CHOOSE) {
            assert(top > bounds + 2);
            top -= 2;
            *top = QN_MAX(top[1], top[2]);
        }
        if (*top >= exact_limit) {
            return false;
        }
    }
    return true;
}

static void choose_kernels(const qn_update *update, qn_assignment *assignment) {
    bool has_single = false;
    bool has_other = false;
    assignment->integral = true;
    for (uint32_t i = assignment->target; i < assignment->end; i++) {
        const qn_update_step *step = &update->steps.items[i];
        if (step->operation == QN_OPERATION_FIELD) {
            // Any arithmetic holds a bool, so that has no say.
            const qn_type *type = step->reference.field.type;
            has_single |= type->kind == QN_KIND_F32;
            has_other |= type->kind != QN_KIND_F32 && type->kind != QN_KIND_BOOL;
            assignment->integral &= qn_kind_is_integer(qn_kind_in_kernels(type));
        } else if (step->operation == QN_OPERATION_VALUE) {
            assignment->integral &= number_of(update, step).kind != QN_SCALAR_REAL;
        } else if (step->operation == QN_OPERATION_DRAW) {
            assignment->integral = false;
        }
    }
    if (assignment->integral) {
        // Integers are computed as doubles wherever that is exact, since that is vectorised.
        bool exact = is_exact_in_f64(update, assignment);
        assignment->kernels = exact ? &update->reals->whole : qn_wide_kernels();
    } else {
        assignment->kernels = has_single && !has_other ? &update->reals->f32 : &update->reals->f64;
    }
}

// An integer that went by way of a double would be rounded twice.
static float as_single(qn_scalar value) {
    switch (value.kind) {
    case QN_SCALAR_INT:
        return (float)value.as.integer;
    case QN_SCALAR_UINT:
        return (float)value.as.natural;
    default:
        return (float)value.as.real;
    }
}

// Gives the step its value as an array with a stride of zero, in the form that the kernels load.
static void encode_number(qn_update_step *step, qn_scalar value, qn_kind kind) {
    if (kind == QN_KIND_F32) {
        step->constant.single = as_single(value);
    } else if (kind == QN_KIND_F64) {
        step->constant.real = qn_scalar_as_real(value);
    } else {
        step->constant.bits = value.as.natural;
        kind = value.kind == QN_SCALAR_INT ? QN_KIND_I64 : QN_KIND_U64;
    }
    step->array = (qn_strided){(char *)&step->constant, 0, kind};
}

// What a path names may change from run to run, so an update that has one is planned for each.
static bool look_up(qn_update *update, qn_update_step *step, const char *path,
                    const qn_world *world) {
    qn_error *error = qn_error_of(world);
    update->planned = false;
    if (world->mode_ == QN_MODE_SYSTEM) {
        qn_error_set(error, QN_ERROR_STATE,
                     "a system that is not exclusive cannot look up a path; bind the entity");
        return qn_error_point(error, update->text, step->at);
    }
    step->constant.bits = qn_lookup(world, 0, path);
    if (step->constant.bits == 0) {
        qn_error_set(error, QN_ERROR_NOT_FOUND, "no entity has the path '%.*s'",
                     qn_quoted_length(path, strlen(path)), path);
        return qn_error_point(error, update->text, step->at);
    }
    return true;
}

static bool encode_other(qn_update *update, qn_update_step *step, const qn_type *type,
                         const qn_world *world) {
    qn_scalar value = value_of(update, step);
    step->array = (qn_strided){(char *)&step->constant, 0, type->kind};
    if (type->kind == QN_KIND_STRING) {
        step->constant.string = value.as.string;
        return true;
    }
    if (type->kind == QN_KIND_ENTITY && value.kind == QN_SCALAR_STRING) {
        return look_up(update, step, value.as.string, world);
    }
    if (type->kind == QN_KIND_ENTITY && qn_scalar_is_number(value)) {
        value = qn_scalar_entity(value.as.natural);
    }
    return qn_scalar_store(NULL, type, &step->constant, value, qn_error_of(world)) == QN_OK;
}

static bool is_same_field(const qn_reference *a, const qn_reference *b) {
    return a->fetch == b->fetch && a->info == b->info && a->field.offset == b->field.offset;
}

// The steps after the target's are `a b +` or `a b k * +`, or either with `-`.
static bool adds_scaled(const qn_update *update, const qn_assignment *assignment) {
    const qn_update_step *steps = &update->steps.items[assignment->target];
    uint32_t count = assignment->end - assignment->target;
    qn_operation last = steps[count - 1].operation;
    if (assignment->scattered || (last != QN_OPERATION_ADD && last != QN_OPERATION_SUBTRACT)) {
        return false;
    }
    bool has_factor =
        count == 6 && steps[4].operation == QN_OPERATION_MULTIPLY && qn_step_is_uniform(&steps[3]);
    if (count != 4 && !has_factor) {
        return false;
    }
    // The kernel converts nothing, so each field must be of its kind. Only `b` and `k` may be
    // values.
    uint32_t operands = has_factor ? 4 : 3;
    for (uint32_t i = 0; i < operands; i++) {
        if (steps[i].operation == QN_OPERATION_FIELD) {
            if (steps[i].reference.field.type->kind != assignment->kernels->kind) {
                return false;
            }
        } else if (i < 2 || steps[i].operation != QN_OPERATION_VALUE) {
            return false;
        }
    }
    // The kernel's two arrays must not overlap.
    return is_same_field(&steps[0].reference, &steps[1].reference) &&
           !is_same_field(&steps[0].reference, &steps[2].reference);
}

static bool plan_assignment(qn_update *update, qn_assignment *assignment, const qn_world *world) {
    qn_update_step *steps = update->steps.items;
    const qn_type *type = steps[assignment->target].reference.field.type;
    if (!check_parameters(update, assignment, qn_error_of(world))) {
        return false;
    }
    qn_update_step *source = &steps[assignment->end - 1];
    if (!qn_kind_is_number(type->kind) && qn_operation_is_operand(source->operation)) {
        return source->operation == QN_OPERATION_FIELD || encode_other(update, source, type, world);
    }
    choose_kernels(update, assignment);
    for (uint32_t i = assignment->target; i < assignment->end; i++) {
        if (steps[i].operation == QN_OPERATION_VALUE) {
            encode_number(&steps[i], number_of(update, &steps[i]), assignment->kernels->kind);
        } else if (steps[i].operation == QN_OPERATION_DRAW) {
            steps[i].array.kind = assignment->kernels->kind;
        } else if (steps[i].is_old_total) {
            // Only a negative zero leaves every real as it is when added.
            qn_scalar zero = assignment->integral ? qn_scalar_int(0) : qn_scalar_real(-0.0);
            encode_number(&steps[i], zero, assignment->kernels->kind);
        }
    }
    assignment->adds_scaled = assignment->sum == NULL && adds_scaled(update, assignment);
    return true;
}

// Whether `step` is to element `index` of `width` what `model` is to the first.
static bool is_in_lockstep(const qn_update_step *model, const qn_update_step *step, size_t index,
                           size_t width) {
    // Each element draws a number of its own.
    if (model->operation != step->operation || step->operation == QN_OPERATION_DRAW) {
        return false;
    }
    if (step->operation == QN_OPERATION_VALUE) {
        size_t size = qn_type_primitive(step->array.kind)->size;
        return model->array.kind == step->array.kind &&
               memcmp(model->array.first, step->array.first, size) == 0;
    }
    if (step->operation != QN_OPERATION_FIELD) {
        return true;
    }
    const qn_reference *reference = &step->reference;
    const qn_type *type = reference->field.type;
    if (qn_step_is_uniform(step)) {
        return is_same_field(&model->reference, reference);
    }
    return model->reference.fetch == reference->fetch && model->reference.info == reference->info &&
           model->reference.field.type->kind == type->kind &&
           reference->field.offset == index * type->size &&
           reference->info->size == width * type->size;
}

// Assignments fuse if they go through all the elements of each component that they name, in step.
// Then none reads what another writes, so their order does not matter.
static uint32_t fusable_width(const qn_update *update, uint32_t first) {
    const qn_assignment *leader = &update->assignments.items[first];
    const qn_update_step *model = &update->steps.items[leader->target];
    if (leader->kernels == NULL || model->reference.holder != QN_HOLDER_MATCH) {
        return 1;
    }
    size_t width = model->reference.info->size / model->reference.field.type->size;
    // A register must hold at least one whole row, for a batch with gaps.
    if (width > QN_CHUNK) {
        return 1;
    }
    uint32_t length = leader->end - leader->target;
    for (size_t index = 0; index < width; index++) {
        const qn_assignment *member = leader + index;
        if (first + index == update->assignments.count || member->scattered ||
            member->kernels != leader->kernels || member->integral != leader->integral ||
            member->end - member->target != length) {
            return 1;
        }
        for (uint32_t i = 0; i < length; i++) {
            if (!is_in_lockstep(&model[i], &update->steps.items[member->target + i], index,
                                width)) {
                return 1;
            }
        }
    }
    return (uint32_t)width;
}

static void fuse(qn_update *update) {
    size_t passes = 0;
    bool rows_interact = false;
    bool writes_resource = false;
    uint32_t i = 0;
    while (i < update->assignments.count) {
        qn_assignment *assignment = &update->assignments.items[i];
        const qn_reference *target = &update->steps.items[assignment->target].reference;
        rows_interact |= target->holder == QN_HOLDER_RESOURCE && !assignment->sums_alone;
        writes_resource |= target->holder == QN_HOLDER_RESOURCE;
        assignment->width = fusable_width(update, i);
        i += assignment->width;
        passes++;
    }
    const qn_assignment *only = passes == 1 ? update->assignments.items : NULL;
    update->writes_once = only != NULL && !only->scattered &&
                          update->steps.items[only->target].reference.holder == QN_HOLDER_MATCH &&
                          update->matcher->syntax.variable_count == 0;
    // What a resource comes to may depend on the order of all results, as a sum's rounding does.
    update->matches_are_independent = !writes_resource;
    if (rows_interact) {
        // Each row must see what the one before it wrote to the resource.
        update->rows_at_once = 1;
    } else {
        // The passes take turns, so as to share the cache.
        update->rows_at_once = passes > 1 ? QN_CHUNK : UINT32_MAX;
    }
}

bool qn_update_plan(qn_update *update, const qn_world *world) {
    update->planned = true;
    for (uint32_t i = 0; i < update->assignments.count; i++) {
        qn_assignment *assignment = &update->assignments.items[i];
        assignment->kernels = NULL;
        assignment->adds_scaled = false;
        if (!assignment->idle && !plan_assignment(update, assignment, world)) {
            update->planned = false;
            return false;
        }
    }
    fuse(update);
    return true;
}
