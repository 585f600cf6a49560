#include "update/run.h"

#include "query/run/masked.h"
#include "update/pack.h"

#include <assert.h>

// Values of an assignment that are worked on together. A fused one has several for each row.
//
// In a batch with gaps, only the selected rows count. Their values are packed into a register and
// spread out again, so that the other rows are neither read nor written.
typedef struct value_range {
    qn_iter *it;
    size_t first;
    size_t count;
    size_t width;             // values a row
    const uint16_t *selected; // the batch's selected rows, if it has gaps
    bool *skipped;            // of a scattered assignment: the rows that lack one of its fields
} value_range;

static size_t row_at(value_range range, size_t index) {
    assert(range.width == 1);
    return range.selected == NULL ? range.first + index : range.selected[range.first + index];
}

static qn_picked_rows picked_in(value_range range) {
    return (qn_picked_rows){range.selected + range.first / range.width, range.count / range.width,
                            range.width};
}

static bool reads_field(const qn_update_step *step) {
    return step->operation == QN_OPERATION_FIELD && !step->is_old_total;
}

static char *register_at(const qn_update *update, size_t index) {
    return update->registers + index * QN_REGISTER_SIZE;
}

// Where the values that hold the field begin; null if the batch has none.
static const void *find_values(qn_iter *it, qn_update_step *step, bool writes, bool scattered) {
    const qn_reference *reference = &step->reference;
    if (reference->holder == QN_HOLDER_ENTITY) {
        return it->entities;
    }
    qn_component component = reference->info->about.component;
    if (reference->holder == QN_HOLDER_TARGET) {
        size_t fetch = (size_t)(reference->fetch - it->cursor_.matcher->syntax.fetches);
        step->targets = qn_targets_of(&it->cursor_, &it->cursor_.matcher->program.bindings[fetch]);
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

// A scattered assignment may skip some rows of a batch, so it marks the others one by one.
static void mark_row(qn_iter *it, const qn_update_step *target, size_t row) {
    if (target->reference.holder == QN_HOLDER_MATCH) {
        qn_mark_id(it, target->reference.info->about.component, row);
    }
}

static bool locate(qn_iter *it, const qn_assignment *assignment, qn_update_step *step,
                   bool writes) {
    const qn_reference *reference = &step->reference;
    const qn_type *type = reference->field.type;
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
    size_t offset = qn_reference_is_scattered(reference) ? 0 : reference->field.offset;
    step->array = (qn_strided){values + offset, stride, type->kind};
    return true;
}

// The target comes last, so that it is not marked if an operand is absent.
static bool locate_all(qn_update *update, const qn_assignment *assignment, qn_iter *it) {
    for (uint32_t i = assignment->end; i-- > assignment->target;) {
        qn_update_step *step = &update->steps.items[i];
        if (reads_field(step) && !locate(it, assignment, step, i == assignment->target)) {
            return false;
        }
    }
    return true;
}

static bool is_scattered(const qn_update_step *step) {
    return reads_field(step) && qn_reference_is_scattered(&step->reference);
}

static qn_strided array_from(const qn_update_step *step, size_t first) {
    qn_strided array = step->array;
    array.first += first * array.stride;
    return array;
}

// Null if the row has no such target, or a list of its is too short.
static char *field_of_row(const qn_update_step *step, size_t row) {
    if (!is_scattered(step)) {
        return array_from(step, row).first;
    }
    const void *value = step->reference.holder == QN_HOLDER_TARGET ? step->targets[row]
                                                                   : array_from(step, row).first;
    return value == NULL ? NULL : qn_field_in(&step->reference.field, value);
}

// The step's values as an array. Selected or scattered ones are copied to `buffer`, with zero for
// those absent.
static qn_strided gather(const qn_update_step *step, value_range chunk, char *buffer) {
    if (chunk.skipped == NULL || !is_scattered(step)) {
        if (chunk.selected == NULL || step->array.stride == 0) {
            return array_from(step, chunk.first);
        }
        return qn_pack(buffer, step->array, picked_in(chunk));
    }
    static const uint64_t zero = 0;
    size_t size = step->reference.field.type->size;
    for (size_t i = 0; i < chunk.count; i++) {
        const void *field = field_of_row(step, row_at(chunk, i));
        chunk.skipped[i] |= field == NULL;
        qn_copy_bytes(buffer + i * size, field == NULL ? &zero : field, size);
    }
    return (qn_strided){buffer, size, step->array.kind};
}

// For a target that is not scattered, once what `gather` gave of it has been written.
static void put_back(const qn_update_step *target, value_range chunk, qn_strided values) {
    if (chunk.selected != NULL && target->array.stride != 0) {
        qn_unpack(target->array, values, picked_in(chunk));
    }
}

// Leaves the expression's values in the first register.
static void evaluate(const qn_update *update, const qn_assignment *assignment, value_range chunk) {
    const qn_kernels *kernels = assignment->kernels;
    const qn_update_step *end = update->steps.items + assignment->end;
    const qn_update_step *step = update->steps.items + assignment->target + 1;
    assert(chunk.count > 0 && chunk.count <= QN_CHUNK);
    const void *right = NULL; // the values on top of the stack
    size_t stacked = 0;
    for (; step < end; step++) {
        qn_operation operation = step->operation;
        if (qn_operation_is_operand(operation)) {
            assert(stacked < update->depth);
            qn_strided array = gather(step, chunk, register_at(update, update->depth));
            // A right operand is only read, so a dense array of the right kind needs no copy.
            bool in_place = array.kind == kernels->kind && array.stride == kernels->size &&
                            step + 1 < end && qn_operation_is_binary(step[1].operation);
            if (in_place) {
                right = array.first;
            } else {
                kernels->load(register_at(update, stacked), array, chunk.count);
                right = register_at(update, stacked);
            }
            stacked++;
            continue;
        }
        if (operation == QN_OPERATION_DIVIDE && assignment->integral) {
            operation = QN_OPERATION_QUOTIENT;
        }
        // The result takes the place of the left operand.
        bool binary = qn_operation_is_binary(operation);
        stacked -= binary;
        char *left = register_at(update, stacked - 1);
        kernels->apply(operation, left, binary ? right : NULL, chunk.count);
        right = left;
    }
    assert(stacked == 1);
}

static void compute_scattered(const qn_update *update, const qn_assignment *assignment,
                              value_range chunk) {
    const qn_update_step *target = &update->steps.items[assignment->target];
    size_t size = target->reference.field.type->size;
    bool skipped[QN_CHUNK] = {false};
    chunk.skipped = skipped;
    evaluate(update, assignment, chunk);
    for (size_t i = 0; i < chunk.count; i++) {
        char *field = skipped[i] ? NULL : field_of_row(target, row_at(chunk, i));
        if (field != NULL) {
            assignment->kernels->store((qn_strided){field, size, target->array.kind},
                                       update->registers + i * assignment->kernels->size, 1);
            mark_row(chunk.it, target, row_at(chunk, i));
        }
    }
}

static void add_to_sum(const qn_update *update, const qn_assignment *assignment,
                       value_range chunk) {
    const qn_update_step *target = &update->steps.items[assignment->target];
    qn_strided field = {field_of_row(target, 0), 0, target->array.kind};
    if (field.first == NULL) {
        return;
    }
    bool skipped[QN_CHUNK];
    if (assignment->scattered) {
        chunk.skipped = memset(skipped, 0, chunk.count * sizeof *skipped);
    }
    evaluate(update, assignment, chunk);
    qn_terms terms = {assignment->kernels, assignment->integral, update->registers, chunk.skipped,
                      chunk.count};
    qn_sum_add(assignment->sum, field, &terms);
}

// The steps are the target, `a`, `b`, and then either `k *` or the sign.
static void add_scaled(const qn_update *update, const qn_assignment *assignment, value_range all) {
    const qn_update_step *steps = &update->steps.items[assignment->target];
    double factor = 1;
    if (qn_operation_is_operand(steps[3].operation)) {
        const void *value = steps[3].array.first;
        factor =
            steps[3].array.kind == QN_KIND_F32 ? *(const float *)value : *(const double *)value;
    }
    bool subtracts = update->steps.items[assignment->end - 1].operation == QN_OPERATION_SUBTRACT;
    qn_strided to = gather(&steps[0], all, register_at(update, 0));
    qn_strided from = gather(&steps[2], all, register_at(update, 1));
    assignment->kernels->add_scaled(to, from, subtracts ? -factor : factor, all.count);
    put_back(&steps[0], all, to);
}

static void store_results(const qn_update *update, const qn_assignment *assignment,
                          value_range chunk) {
    const qn_update_step *target = &update->steps.items[assignment->target];
    // An integer field stays as it is for some results, so the store needs its old values.
    qn_strided to = gather(target, chunk, register_at(update, update->depth));
    assignment->kernels->store(to, update->registers, chunk.count);
    put_back(target, chunk, to);
}

static void compute(const qn_update *update, const qn_assignment *assignment, value_range all) {
    // Selected rows are packed whole.
    size_t most = all.selected == NULL ? QN_CHUNK : QN_CHUNK / all.width * all.width;
    for (size_t done = 0; done < all.count; done += most) {
        value_range chunk = all;
        chunk.first += done;
        chunk.count = QN_MIN(all.count - done, most);
        if (assignment->sum != NULL) {
            add_to_sum(update, assignment, chunk);
        } else if (assignment->scattered) {
            compute_scattered(update, assignment, chunk);
        } else if (assignment->adds_scaled) {
            add_scaled(update, assignment, chunk);
        } else {
            evaluate(update, assignment, chunk);
            store_results(update, assignment, chunk);
        }
    }
}

// Sets a field that is no number.
static bool copy(const qn_update *update, const qn_assignment *assignment, value_range all) {
    const qn_update_step *target = &update->steps.items[assignment->target];
    const qn_type *type = target->reference.field.type;
    for (size_t i = 0; i < all.count; i++) {
        size_t row = row_at(all, i);
        char *to = field_of_row(target, row);
        const char *from = field_of_row(target + 1, row);
        if (to == NULL || from == NULL) {
            continue;
        }
        if (assignment->scattered) {
            mark_row(all.it, target, row);
        }
        if (to == from) {
            continue;
        }
        // An equal string is left as it is, which spares an allocation.
        if (type->kind != QN_KIND_STRING) {
            qn_copy_bytes(to, from, type->size);
        } else if (strcmp(qn_string_load(to), qn_string_load(from)) != 0 &&
                   qn_string_set(all.it->world, (qn_string *)to, qn_string_load(from)) != QN_OK) {
            return false;
        }
    }
    return true;
}

static bool apply_to_rows(const qn_update *update, value_range rows) {
    const qn_assignment *end = update->assignments.items + update->assignments.count;
    for (const qn_assignment *next = update->assignments.items; next < end; next += next->width) {
        value_range all = rows;
        all.width = next->width;
        all.first *= next->width;
        all.count *= next->width;
        if (!next->present) {
            continue;
        }
        // Without gaps it needs no register, and so no chunks.
        if (next->adds_scaled && rows.selected == NULL) {
            add_scaled(update, next, all);
        } else if (next->kernels != NULL) {
            compute(update, next, all);
        } else if (!copy(update, next, all)) {
            return false;
        }
    }
    return true;
}

bool qn_update_batch(qn_update *update, qn_iter *it, size_t *matches) {
    const qn_assignment *end = update->assignments.items + update->assignments.count;
    for (qn_assignment *next = update->assignments.items; next < end; next += next->width) {
        next->present = !next->idle && locate_all(update, next, it);
    }
    value_range rows = {.it = it};
    size_t total = it->count;
    qn_row_list list;
    if (it->cursor_.has_gaps) {
        qn_masked_list(&it->cursor_, it->count, &list);
        rows.selected = list.rows;
        total = list.count;
    }
    *matches += total;
    for (; rows.first < total; rows.first += rows.count) {
        rows.count = QN_MIN(total - rows.first, update->rows_at_once);
        if (!apply_to_rows(update, rows)) {
            return false;
        }
    }
    return true;
}
