#include "update/compile/find_sums.h"

#include <assert.h>

static const qn_reference *target_of(const qn_update *update, const qn_assignment *assignment) {
    return &update->steps.items[assignment->target].reference;
}

static bool names(const qn_update_step *step, const qn_reference *field) {
    return step->operation == QN_OPERATION_FIELD && qn_references_meet(&step->reference, field);
}

// The step at which the expression takes the field's old value, if all that it then does to that is
// to add to it and subtract from it. Otherwise QN_NO_INDEX.
static uint32_t find_old_total(const qn_update *update, const qn_assignment *assignment) {
    // The answer for each operand that the steps have stacked.
    uint32_t stack[QN_MAX_UPDATE_STACK + 1] = {QN_NO_INDEX};
    uint32_t *top = stack;
    for (uint32_t i = assignment->target + 1; i < assignment->end; i++) {
        const qn_update_step *step = &update->steps.items[i];
        if (qn_operation_is_operand(step->operation)) {
            *++top = names(step, target_of(update, assignment)) ? i : QN_NO_INDEX;
            continue;
        }
        top -= qn_operation_arity(step->operation) - 1;
        assert(top > stack);
        // The old value may be on either side of a sum, but only on the left of a difference.
        // QN_NO_INDEX is the largest index, so the minimum is the side that has it.
        if (step->operation == QN_OPERATION_ADD) {
            *top = QN_MIN(top[0], top[1]);
        } else if (step->operation != QN_OPERATION_SUBTRACT) {
            *top = QN_NO_INDEX;
        }
    }
    return *top;
}

static bool writes(const qn_update *update, const qn_assignment *assignment,
                   const qn_reference *field) {
    return !assignment->idle && qn_references_meet(target_of(update, assignment), field);
}

// A field is a sum only if nothing else is written to it, since that would replace the total.
static bool is_only_added_to(const qn_update *update, const qn_reference *field) {
    for (uint32_t i = 0; i < update->assignments.count; i++) {
        const qn_assignment *assignment = &update->assignments.items[i];
        if (writes(update, assignment, field) &&
            find_old_total(update, assignment) == QN_NO_INDEX) {
            return false;
        }
    }
    return true;
}

static size_t count_mentions(const qn_update *update, const qn_reference *field) {
    size_t mentions = 0;
    for (uint32_t i = 0; i < update->steps.count; i++) {
        mentions += names(&update->steps.items[i], field);
    }
    return mentions;
}

// Makes the assignments to the field of `first`, which is the first of them, share one total.
static void share_total(qn_update *update, qn_assignment *first) {
    const qn_reference *field = target_of(update, first);
    const qn_assignment *end = update->assignments.items + update->assignments.count;
    for (qn_assignment *assignment = first; assignment < end; assignment++) {
        if (writes(update, assignment, field)) {
            assignment->sum = &first->total;
            update->steps.items[find_old_total(update, assignment)].is_old_total = true;
        }
    }
    // Beside the target and its old value, any mention wants the total as of its own row.
    first->sums_alone = count_mentions(update, field) == 2;
}

void qn_update_find_sums(qn_update *update) {
    for (uint32_t i = 0; i < update->steps.count; i++) {
        update->steps.items[i].is_old_total = false;
    }
    for (uint32_t i = 0; i < update->assignments.count; i++) {
        update->assignments.items[i].sum = NULL;
        update->assignments.items[i].sums_alone = false;
    }
    for (uint32_t i = 0; i < update->assignments.count; i++) {
        qn_assignment *assignment = &update->assignments.items[i];
        const qn_reference *field = target_of(update, assignment);
        if (!assignment->idle && assignment->sum == NULL && field->holder == QN_HOLDER_RESOURCE &&
            qn_kind_is_number(field->field.type->kind) && is_only_added_to(update, field)) {
            share_total(update, assignment);
        }
    }
}
