#include "update/run/operands.h"

#include "query/join/results.h"
#include "update/run/pack.h"

#include <assert.h>

static qn_picked_rows picked_in(const qn_value_range *range) {
    return (qn_picked_rows){range->selected + range->first / range->width,
                            range->count / range->width, range->width};
}

static bool reads_field(const qn_update_step *step) {
    return step->operation == QN_OPERATION_FIELD && !step->is_old_total;
}

static size_t number_of_fetch(const qn_iter *it, const qn_fetch *fetch) {
    return (size_t)(fetch - it->cursor_.matcher->syntax.fetches);
}

// Where the values that hold the field begin; null if the batch has none.
static const void *find_values(qn_iter *it, qn_update_step *step, bool writes, bool scattered) {
    const qn_reference *reference = &step->reference;
    if (reference->holder == QN_HOLDER_ENTITY) {
        return it->entities;
    }
    qn_component component = reference->info->about.component;
    if (reference->holder == QN_HOLDER_TARGET) {
        size_t fetch = number_of_fetch(it, reference->fetch);
        const qn_binding *binding = &it->cursor_.matcher->program.bindings[fetch];
        step->targets = qn_targets_of(&it->cursor_, binding);
        step->shared = qn_shared_target_of(&it->cursor_, binding, it->count);
        return (const void *)step->targets;
    }
    if (reference->holder == QN_HOLDER_RESOURCE) {
        return writes ? qn_write_resource_id(it, component, QN_ANY_SIZE)
                      : qn_read_resource_id(it, component, QN_ANY_SIZE);
    }
    size_t size = reference->info->size;
    if (!writes) {
        return qn_read_inline_(it, component, size);
    }
    return scattered ? qn_write_unmarked_id(it, component, size)
                     : qn_write_inline_(it, component, size);
}

// Null if the run has lost its workspace, which is reported.
static const qn_join_column *column_of(const qn_iter *it, const qn_fetch *fetch) {
    const qn_program *program = &it->cursor_.matcher->program;
    return qn_join_column_of(&it->cursor_, &program->bindings[number_of_fetch(it, fetch)]);
}

static bool locate_variable(const qn_iter *it, qn_update_step *step) {
    const qn_join_column *column = column_of(it, step->reference.fetch);
    if (column == NULL) {
        return false;
    }
    step->array = (qn_strided){(char *)column->entities, sizeof(qn_entity),
                               qn_kind_in_kernels(step->reference.field.type)};
    step->targets = step->reference.info != NULL ? column->values : NULL;
    return true;
}

static bool locate(qn_iter *it, const qn_assignment *assignment, qn_update_step *step,
                   bool writes) {
    const qn_reference *reference = &step->reference;
    const qn_type *type = reference->field.type;
    step->targets = NULL;
    step->shared = NULL;
    if (reference->holder == QN_HOLDER_VARIABLE) {
        return locate_variable(it, step);
    }
    if (qn_step_is_of_link(step)) {
        step->array = (qn_strided){NULL, 0, qn_kind_in_kernels(type)};
        return true;
    }
    char *values = (char *)find_values(it, step, writes, assignment->scattered);
    if (values == NULL) {
        return false;
    }
    size_t stride;
    if (reference->holder == QN_HOLDER_RESOURCE) {
        stride = 0;
    } else if (reference->holder == QN_HOLDER_ENTITY || assignment->width > 1) {
        // Fused assignments take a column as one flat array of its elements.
        stride = type->size;
    } else {
        stride = reference->info->size;
    }
    // A scattered field is found from the whole value, row by row.
    size_t offset = qn_step_is_scattered(step) ? 0 : reference->field.offset;
    step->array = (qn_strided){values + offset, stride, qn_kind_in_kernels(type)};
    return true;
}

// The target comes last, so that it is not marked if an operand is absent.
bool qn_operands_locate(qn_update *update, const qn_assignment *assignment, qn_iter *it) {
    for (uint32_t i = assignment->end; i-- > assignment->target;) {
        qn_update_step *step = &update->steps.items[i];
        if (reads_field(step) && !locate(it, assignment, step, i == assignment->target)) {
            return false;
        }
    }
    return true;
}

static bool is_scattered(const qn_update_step *step) {
    return reads_field(step) && qn_step_is_scattered(step);
}

static qn_strided array_from(const qn_update_step *step, size_t first) {
    qn_strided array = step->array;
    array.first += first * array.stride;
    return array;
}

uint32_t qn_operand_link(const qn_update_step *step, const qn_value_range *range, size_t index) {
    const qn_info *info = step->reference.info;
    size_t row = qn_range_row(range, index);
    qn_entity source = range->it->entities[row];
    if (step->link_variable != NULL) {
        const qn_entity *target =
            qn_iter_item(range->it, number_of_fetch(range->it, step->link_fetch), row);
        return target == NULL || *target == 0 ? 0 : qn_links_find(info, source, *target);
    }
    if (info->about.is.many) {
        assert(range->links != NULL);
        return range->links[range->first + index].link;
    }
    return qn_links_first(info->links, source, QN_TARGETS);
}

const void *qn_operand_value(const qn_update_step *step, const qn_value_range *range,
                             size_t index) {
    size_t row = qn_range_row(range, index);
    if (step->targets != NULL) {
        return step->targets[row];
    }
    if (qn_step_is_of_link(step)) {
        uint32_t link = qn_operand_link(step, range, index);
        return link == 0 ? NULL : qn_column_at(&step->reference.info->links->data, link);
    }
    return array_from(step, row).first;
}

char *qn_operand_field(const qn_update_step *step, const qn_value_range *range, size_t index) {
    if (!is_scattered(step)) {
        return array_from(step, qn_range_row(range, index)).first;
    }
    const void *value = qn_operand_value(step, range, index);
    return value == NULL ? NULL : qn_field_in(&step->reference.field, value);
}

const char *qn_operand_to_read(const qn_update_step *step, const qn_value_range *range,
                               size_t index) {
    char *field = qn_operand_field(step, range, index);
    return step->is_staged && field != NULL ? qn_staging_find(&range->update->staging, field)
                                            : field;
}

static const uint64_t absent_field = 0;

// The size is a constant in the commonest cases, so that a copy is a load and a store.
QN_INLINE void copy_from_others(const qn_update_step *step, qn_value_range chunk, char *buffer,
                                size_t size) {
    const void *const *values = step->targets;
    const size_t offset = step->reference.field.offset;
    for (size_t i = 0; i < chunk.count; i++) {
        const char *value = values[qn_range_row(&chunk, i)];
        if (QN_LIKELY(value != NULL)) {
            memcpy(buffer + i * size, value + offset, size);
        } else {
            chunk.skipped[i] = true;
            memcpy(buffer + i * size, &absent_field, size);
        }
    }
}

// For a field of other entities that lies in no list.
static qn_strided gather_from_others(const qn_update_step *step, const qn_value_range *chunk,
                                     char *buffer) {
    const size_t size = step->reference.field.type->size;
    if (step->shared != NULL) {
        return (qn_strided){(char *)step->shared + step->reference.field.offset, 0,
                            step->array.kind};
    }
    if (size == 4) {
        copy_from_others(step, *chunk, buffer, 4);
    } else {
        copy_from_others(step, *chunk, buffer, size);
    }
    return (qn_strided){buffer, size, step->array.kind};
}

// Copies the step's values to `buffer` one by one, with zero for those absent.
static qn_strided gather_scattered(const qn_update_step *step, const qn_value_range *chunk,
                                   char *buffer) {
    if (step->targets != NULL && step->reference.field.hops == NULL) {
        return gather_from_others(step, chunk, buffer);
    }
    size_t size = step->reference.field.type->size;
    for (size_t i = 0; i < chunk->count; i++) {
        const void *field = qn_operand_to_read(step, chunk, i);
        chunk->skipped[i] |= field == NULL;
        qn_copy_bytes(buffer + i * size, field == NULL ? &absent_field : field, size);
    }
    return (qn_strided){buffer, size, step->array.kind};
}

qn_strided qn_operand_gather(const qn_update_step *step, const qn_value_range *chunk,
                             char *buffer) {
    if (chunk->skipped != NULL &&
        (is_scattered(step) || (chunk->links != NULL && step->array.stride != 0))) {
        return gather_scattered(step, chunk, buffer);
    }
    if (chunk->selected == NULL || step->array.stride == 0) {
        return array_from(step, chunk->first);
    }
    return qn_pack_rows(buffer, step->array, picked_in(chunk));
}

void qn_operand_put_back(const qn_update_step *target, const qn_value_range *chunk,
                         qn_strided values) {
    if (chunk->selected != NULL && target->array.stride != 0) {
        qn_unpack_rows(target->array, values, picked_in(chunk));
    }
}
