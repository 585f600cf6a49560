#include "update/run/evaluate.h"

#include "update/run/draw.h"

#include <assert.h>

QN_NOINLINE static void draw_all(const qn_assignment *assignment, const qn_update_step *step,
                                 qn_value_range chunk, char *numbers) {
    // The kernels for wide integers never draw, as a draw counts as no integer.
    assert(assignment->kernels->kind == step->array.kind);
    if (qn_draw_by_entities(step, &chunk, numbers)) {
        return;
    }
    for (size_t i = 0; i < chunk.count; i++) {
        qn_entity target = 0;
        if (chunk.links != NULL) {
            uint32_t link = chunk.links[chunk.first + i].link;
            target = qn_link_at(assignment->each_link->links, link)->target;
        }
        qn_draw(step, chunk.it, qn_range_row(&chunk, i), target,
                numbers + i * assignment->kernels->size);
    }
}

void qn_update_evaluate(const qn_update *update, const qn_assignment *assignment,
                        qn_value_range chunk) {
    const qn_kernels *kernels = assignment->kernels;
    const qn_update_step *end = update->steps.items + assignment->end;
    const qn_update_step *step = update->steps.items + assignment->target + 1;
    assert(chunk.count > 0 && chunk.count <= QN_CHUNK);
    const void *right = NULL; // the values on top of the stack
    size_t stacked = 0;
    for (; step < end; step++) {
        qn_operation operation = step->operation;
        if (QN_UNLIKELY(operation == QN_OPERATION_DRAW)) {
            draw_all(assignment, step, chunk, qn_update_register(update, stacked));
            right = qn_update_register(update, stacked++);
            continue;
        }
        if (qn_operation_is_operand(operation)) {
            assert(stacked < update->depth);
            qn_strided array =
                qn_operand_gather(step, &chunk, qn_update_register(update, update->depth));
            // A last operand is only read, so a dense array of the right kind needs no copy.
            bool in_place = array.kind == kernels->kind && array.stride == kernels->size &&
                            step + 1 < end && qn_operation_arity(step[1].operation) > 1;
            if (in_place) {
                right = array.first;
            } else {
                kernels->load(qn_update_register(update, stacked), array, chunk.count);
                right = qn_update_register(update, stacked);
            }
            stacked++;
            continue;
        }
        // The result takes the place of the first operand.
        uint32_t arity = qn_operation_arity(operation);
        stacked -= arity - 1;
        char *left = qn_update_register(update, stacked - 1);
        if (operation == QN_OPERATION_CHOOSE) {
            kernels->choose(left, qn_update_register(update, stacked), right, chunk.count);
        } else {
            kernels->apply(operation, left, arity == 2 ? right : NULL, chunk.count);
        }
        right = left;
    }
    assert(stacked == 1);
}
