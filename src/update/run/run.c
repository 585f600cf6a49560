#include "update/run/run.h"

#include "query/run/masked.h"
#include "update/run/draw.h"
#include "update/run/pack.h"
#include "world/transaction/link_change.h"

#include <assert.h>

typedef struct link_of_row {
    uint32_t row;
    uint32_t link;
} link_of_row;

// Values of an assignment that are worked on together. A fused one has several for each row.
//
// In a batch with gaps, only the selected rows count. Their values are packed into a register and
// spread out again, so that the other rows are neither read nor written.
typedef struct value_range {
    qn_update *update;
    qn_iter *it;
    size_t first;
    size_t count;
    size_t width;             // values a row
    const uint16_t *selected; // the batch's selected rows, if it has gaps
    bool *skipped;            // of a scattered assignment: the rows that lack one of its fields
    const link_of_row *links; // in place of rows, for an assignment that runs for each link
} value_range;

static size_t row_at(value_range range, size_t index) {
    assert(range.width == 1);
    if (range.links != NULL) {
        return range.links[range.first + index].row;
    }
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

static bool locate(qn_iter *it, const qn_assignment *assignment, qn_update_step *step,
                   bool writes) {
    const qn_reference *reference = &step->reference;
    const qn_type *type = reference->field.type;
    if (reference->holder == QN_HOLDER_VARIABLE || qn_step_is_of_link(step)) {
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
    return reads_field(step) && qn_step_is_scattered(step);
}

static qn_strided array_from(const qn_update_step *step, size_t first) {
    qn_strided array = step->array;
    array.first += first * array.stride;
    return array;
}

// The link whose data a step names, or zero.
static uint32_t link_at(const qn_update_step *step, value_range range, size_t index) {
    const qn_info *info = step->reference.info;
    size_t row = row_at(range, index);
    qn_entity source = range.it->entities[row];
    if (step->link_variable != NULL) {
        const qn_entity *target =
            qn_iter_item(range.it, number_of_fetch(range.it, step->link_fetch), row);
        return target == NULL || *target == 0 ? 0 : qn_links_find(info, source, *target);
    }
    if (info->about.is.many) {
        assert(range.links != NULL);
        return range.links[range.first + index].link;
    }
    return qn_links_first(info->links, source, QN_TARGETS);
}

// The whole value that a scattered step's field lies in, or null.
static const void *value_at(const qn_update_step *step, value_range range, size_t index) {
    size_t row = row_at(range, index);
    if (step->reference.holder == QN_HOLDER_TARGET) {
        return step->targets[row];
    }
    if (step->reference.holder == QN_HOLDER_VARIABLE) {
        return qn_iter_item(range.it, number_of_fetch(range.it, step->reference.fetch), row);
    }
    if (qn_step_is_of_link(step)) {
        uint32_t link = link_at(step, range, index);
        return link == 0 ? NULL : qn_column_at(&step->reference.info->links->data, link);
    }
    return array_from(step, row).first;
}

// Where the field lies in the world. Null if the row lacks its value, or a list is too short.
QN_INLINE char *field_at(const qn_update_step *step, value_range range, size_t index) {
    if (!is_scattered(step)) {
        return array_from(step, row_at(range, index)).first;
    }
    const void *value = value_at(step, range, index);
    return value == NULL ? NULL : qn_field_in(&step->reference.field, value);
}

// The same, or what stands in for the field.
QN_INLINE const char *field_to_read(const qn_update_step *step, value_range range, size_t index) {
    char *field = field_at(step, range, index);
    return step->is_staged && field != NULL ? qn_staging_find(&range.update->staging, field)
                                            : field;
}

// Due before an observed field is written. False after reporting a failure.
static bool note_write(const qn_update_step *target, value_range range, size_t index) {
    const qn_reference *reference = &target->reference;
    qn_set_place place = {.info = reference->info, .entity = reference->info->resource};
    if (reference->holder == QN_HOLDER_MATCH) {
        place.entity = range.it->entities[row_at(range, index)];
    }
    if (qn_step_is_of_link(target)) {
        place.target = qn_link_at(place.info->links, link_at(target, range, index))->target;
    }
    const char *value = is_scattered(target)
                            ? value_at(target, range, index)
                            : field_at(target, range, index) - reference->field.offset;
    return qn_written_note(&range.update->written, range.it->world, place, value,
                           range.update->writes_once);
}

// The same for all the rows of an assignment that is not scattered.
static bool note_writes(const qn_assignment *assignment, value_range rows) {
    qn_update_step target = rows.update->steps.items[assignment->target];
    // The array of a fused assignment steps from element to element.
    target.array.stride *= assignment->width;
    for (size_t i = 0; i < rows.count; i++) {
        if (!note_write(&target, rows, i)) {
            return false;
        }
    }
    return true;
}

// A scattered assignment may skip some rows of a batch, so it marks the others one by one. Returns
// where to write a row's `field`, or null after reporting a failure.
static char *open_field(const qn_assignment *assignment, value_range range, size_t index,
                        char *field) {
    const qn_update_step *target = &range.update->steps.items[assignment->target];
    const qn_reference *reference = &target->reference;
    if (assignment->observed && !note_write(target, range, index)) {
        return NULL;
    }
    const qn_world *world = range.it->world;
    size_t row = row_at(range, index);
    qn_entity entity = range.it->entities[row];
    if (target->is_staged) {
        qn_staged_field staged = {field, reference->field.type, reference->info, entity, 0};
        field = qn_staging_open(&range.update->staging, qn_heap_of(world), staged);
        if (field == NULL) {
            qn_report_memory(world);
        }
    } else if (qn_step_is_of_link(target)) {
        qn_link_stamp(reference->info, QN_TRACK_CHANGED, entity, qn_write_tick(world));
    } else if (reference->holder == QN_HOLDER_MATCH) {
        qn_mark_id(range.it, reference->info->about.component, row);
    }
    return field;
}

// Copies the step's values to `buffer` one by one, with zero for those absent.
static qn_strided gather_scattered(const qn_update_step *step, value_range chunk, char *buffer) {
    static const uint64_t zero = 0;
    size_t size = step->reference.field.type->size;
    for (size_t i = 0; i < chunk.count; i++) {
        const void *field = field_to_read(step, chunk, i);
        chunk.skipped[i] |= field == NULL;
        qn_copy_bytes(buffer + i * size, field == NULL ? &zero : field, size);
    }
    return (qn_strided){buffer, size, step->array.kind};
}

// The step's values as an array. Selected or scattered ones are copied to `buffer`.
static qn_strided gather(const qn_update_step *step, value_range chunk, char *buffer) {
    if (chunk.skipped != NULL &&
        (is_scattered(step) || (chunk.links != NULL && step->array.stride != 0))) {
        return gather_scattered(step, chunk, buffer);
    }
    if (chunk.selected == NULL || step->array.stride == 0) {
        return array_from(step, chunk.first);
    }
    return qn_pack_rows(buffer, step->array, picked_in(chunk));
}

// For a target that is not scattered, once what `gather` gave of it has been written.
static void put_back(const qn_update_step *target, value_range chunk, qn_strided values) {
    if (chunk.selected != NULL && target->array.stride != 0) {
        qn_unpack_rows(target->array, values, picked_in(chunk));
    }
}

QN_NOINLINE static void draw_all(const qn_assignment *assignment, const qn_update_step *step,
                                 value_range chunk, char *numbers) {
    for (size_t i = 0; i < chunk.count; i++) {
        qn_entity target = 0;
        if (chunk.links != NULL) {
            uint32_t link = chunk.links[chunk.first + i].link;
            target = qn_link_at(assignment->each_link->links, link)->target;
        }
        qn_draw(step, chunk.it, row_at(chunk, i), target, numbers + i * assignment->kernels->size);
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
        if (QN_UNLIKELY(operation == QN_OPERATION_DRAW)) {
            draw_all(assignment, step, chunk, register_at(update, stacked));
            right = register_at(update, stacked++);
            continue;
        }
        if (qn_operation_is_operand(operation)) {
            assert(stacked < update->depth);
            qn_strided array = gather(step, chunk, register_at(update, update->depth));
            // A last operand is only read, so a dense array of the right kind needs no copy.
            bool in_place = array.kind == kernels->kind && array.stride == kernels->size &&
                            step + 1 < end && qn_operation_arity(step[1].operation) > 1;
            if (in_place) {
                right = array.first;
            } else {
                kernels->load(register_at(update, stacked), array, chunk.count);
                right = register_at(update, stacked);
            }
            stacked++;
            continue;
        }
        // The result takes the place of the first operand.
        uint32_t arity = qn_operation_arity(operation);
        stacked -= arity - 1;
        char *left = register_at(update, stacked - 1);
        if (operation == QN_OPERATION_CHOOSE) {
            kernels->choose(left, register_at(update, stacked), right, chunk.count);
        } else {
            kernels->apply(operation, left, arity == 2 ? right : NULL, chunk.count);
        }
        right = left;
    }
    assert(stacked == 1);
}

static bool compute_scattered(const qn_update *update, const qn_assignment *assignment,
                              value_range chunk) {
    const qn_update_step *target = &update->steps.items[assignment->target];
    size_t size = target->reference.field.type->size;
    bool skipped[QN_CHUNK];
    chunk.skipped = memset(skipped, 0, chunk.count * sizeof *skipped);
    evaluate(update, assignment, chunk);
    for (size_t i = 0; i < chunk.count; i++) {
        char *field = skipped[i] ? NULL : field_at(target, chunk, i);
        if (field == NULL) {
            continue;
        }
        field = open_field(assignment, chunk, i, field);
        if (field == NULL) {
            return false;
        }
        assignment->kernels->store((qn_strided){field, size, target->array.kind},
                                   update->registers + i * assignment->kernels->size, 1);
    }
    return true;
}

static bool add_to_sum(const qn_update *update, const qn_assignment *assignment,
                       value_range chunk) {
    const qn_update_step *target = &update->steps.items[assignment->target];
    qn_strided field = {field_at(target, chunk, 0), 0, target->array.kind};
    if (field.first == NULL) {
        return true;
    }
    bool skipped[QN_CHUNK];
    if (assignment->scattered) {
        chunk.skipped = memset(skipped, 0, chunk.count * sizeof *skipped);
    }
    evaluate(update, assignment, chunk);
    bool adds_any = chunk.skipped == NULL || memchr(skipped, false, chunk.count) != NULL;
    if (assignment->observed && adds_any && !note_write(target, chunk, 0)) {
        return false;
    }
    qn_terms terms = {assignment->kernels, assignment->integral, update->registers, chunk.skipped,
                      chunk.count};
    qn_sum_add(assignment->sum, field, &terms);
    return true;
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

static bool compute(const qn_update *update, const qn_assignment *assignment, value_range all) {
    // Selected rows are packed whole.
    size_t most = all.selected == NULL ? QN_CHUNK : QN_CHUNK / all.width * all.width;
    for (size_t done = 0; done < all.count; done += most) {
        value_range chunk = all;
        chunk.first += done;
        chunk.count = QN_MIN(all.count - done, most);
        bool computed = true;
        if (assignment->sum != NULL) {
            computed = add_to_sum(update, assignment, chunk);
        } else if (assignment->scattered) {
            computed = compute_scattered(update, assignment, chunk);
        } else if (assignment->adds_scaled) {
            add_scaled(update, assignment, chunk);
        } else {
            evaluate(update, assignment, chunk);
            store_results(update, assignment, chunk);
        }
        if (!computed) {
            return false;
        }
    }
    return true;
}

// Sets a field that is no number.
static bool copy(const qn_update *update, const qn_assignment *assignment, value_range all) {
    const qn_update_step *target = &update->steps.items[assignment->target];
    const qn_type *type = target->reference.field.type;
    for (size_t i = 0; i < all.count; i++) {
        char *to = field_at(target, all, i);
        if (to == NULL || field_at(target + 1, all, i) == NULL) {
            continue;
        }
        if (assignment->scattered) {
            to = open_field(assignment, all, i, to);
            if (to == NULL) {
                return false;
            }
        }
        // Opening a field may have moved the stand-ins.
        const char *from = field_to_read(target + 1, all, i);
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

static bool assign(const qn_update *update, const qn_assignment *assignment, value_range all) {
    return assignment->kernels != NULL ? compute(update, assignment, all)
                                       : copy(update, assignment, all);
}

static bool assign_for_each_link(const qn_update *update, const qn_assignment *assignment,
                                 value_range rows) {
    // Links that write one field must each see what the one before it wrote.
    const qn_update_step *target = &update->steps.items[assignment->target];
    bool independent = target->reference.info == assignment->each_link || assignment->sums_alone;
    size_t most = independent ? QN_CHUNK : 1;
    link_of_row links[QN_CHUNK];
    value_range chunk = {.update = rows.update, .it = rows.it, .width = 1, .links = links};
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = row_at(rows, i);
        QN_FOR_LINKS(link, assignment->each_link->links, rows.it->entities[row], QN_TARGETS) {
            links[chunk.count++] = (link_of_row){(uint32_t)row, link};
            if (chunk.count < most) {
                continue;
            }
            if (!assign(update, assignment, chunk)) {
                return false;
            }
            chunk.count = 0;
        }
    }
    return assign(update, assignment, chunk);
}

static bool apply_to_rows(const qn_update *update, value_range rows) {
    const qn_assignment *end = update->assignments.items + update->assignments.count;
    for (const qn_assignment *next = update->assignments.items; next < end; next += next->width) {
        if (!next->present) {
            continue;
        }
        if (QN_UNLIKELY(next->observed) && !next->scattered && !note_writes(next, rows)) {
            return false;
        }
        value_range all = rows;
        all.width = next->width;
        all.first *= next->width;
        all.count *= next->width;
        bool done = true;
        if (next->adds_scaled && rows.selected == NULL) {
            // Without gaps it needs no register, and so no chunks.
            add_scaled(update, next, all);
        } else if (next->each_link != NULL) {
            done = assign_for_each_link(update, next, all);
        } else {
            done = assign(update, next, all);
        }
        if (!done) {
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
    value_range rows = {.update = update, .it = it, .width = 1};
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
