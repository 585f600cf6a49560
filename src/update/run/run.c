#include "update/run/run.h"

#include "query/run/masked.h"
#include "update/run/evaluate.h"
#include "world/transaction/link_change.h"

#include <assert.h>

// Due before an observed field is written. False after reporting a failure.
static bool note_write(const qn_update_step *target, qn_value_range range, size_t index) {
    const qn_reference *reference = &target->reference;
    qn_set_place place = {.info = reference->info, .entity = reference->info->resource};
    if (reference->holder == QN_HOLDER_MATCH) {
        place.entity = range.it->entities[qn_range_row(&range, index)];
    }
    if (qn_step_is_of_link(target)) {
        place.target =
            qn_link_at(place.info->links, qn_operand_link(target, &range, index))->target;
    }
    const char *value = qn_step_is_scattered(target)
                            ? qn_operand_value(target, &range, index)
                            : qn_operand_field(target, &range, index) - reference->field.offset;
    return qn_written_note(&range.update->written, range.it->world, place, value,
                           range.update->writes_once);
}

// The same for all the rows of an assignment that is not scattered.
static bool note_writes(const qn_assignment *assignment, qn_value_range rows) {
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
static char *open_field(const qn_assignment *assignment, qn_value_range range, size_t index,
                        char *field) {
    const qn_update_step *target = &range.update->steps.items[assignment->target];
    const qn_reference *reference = &target->reference;
    if (assignment->observed && !note_write(target, range, index)) {
        return NULL;
    }
    const qn_world *world = range.it->world;
    size_t row = qn_range_row(&range, index);
    qn_entity entity = range.it->entities[row];
    if (target->is_staged) {
        qn_staged_field staged = {field, reference->field.type, reference->info, entity, {0}};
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

static void store_results(const qn_update *update, const qn_assignment *assignment,
                          qn_value_range chunk) {
    const qn_update_step *target = &update->steps.items[assignment->target];
    // An integer field stays as it is for some results, so the store needs its old values.
    qn_strided to = qn_operand_gather(target, &chunk, qn_update_register(update, update->depth));
    assignment->kernels->store(to, update->registers, chunk.count);
    qn_operand_put_back(target, &chunk, to);
}

// Whether the results of a scattered assignment can be stored as an array after all.
static bool stores_whole_chunk(const qn_assignment *assignment, const qn_update_step *target,
                               qn_value_range chunk) {
    return target->reference.holder == QN_HOLDER_MATCH && !qn_step_is_scattered(target) &&
           !assignment->observed && chunk.links == NULL &&
           memchr(chunk.skipped, true, chunk.count) == NULL;
}

static void mark_chunk(const qn_update_step *target, qn_value_range chunk) {
    const qn_info *info = target->reference.info;
    if (info->watchers[QN_TRACK_CHANGED] == 0) {
        return;
    }
    for (size_t i = 0; i < chunk.count; i++) {
        qn_mark_id(chunk.it, info->about.component, qn_range_row(&chunk, i));
    }
}

static bool compute_scattered(const qn_update *update, const qn_assignment *assignment,
                              qn_value_range chunk) {
    const qn_update_step *target = &update->steps.items[assignment->target];
    size_t size = target->reference.field.type->size;
    bool skipped[QN_CHUNK];
    chunk.skipped = memset(skipped, 0, chunk.count * sizeof *skipped);
    qn_update_evaluate(update, assignment, chunk);
    if (stores_whole_chunk(assignment, target, chunk)) {
        store_results(update, assignment, chunk);
        mark_chunk(target, chunk);
        return true;
    }
    for (size_t i = 0; i < chunk.count; i++) {
        char *field = skipped[i] ? NULL : qn_operand_field(target, &chunk, i);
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
                       qn_value_range chunk) {
    const qn_update_step *target = &update->steps.items[assignment->target];
    qn_strided field = {qn_operand_field(target, &chunk, 0), 0, target->array.kind};
    if (field.first == NULL) {
        return true;
    }
    bool skipped[QN_CHUNK];
    if (assignment->scattered) {
        chunk.skipped = memset(skipped, 0, chunk.count * sizeof *skipped);
    }
    qn_update_evaluate(update, assignment, chunk);
    bool adds_any = chunk.skipped == NULL || memchr(skipped, false, chunk.count) != NULL;
    if (assignment->observed && adds_any && !note_write(target, chunk, 0)) {
        return false;
    }
    qn_terms terms = {assignment->kernels, assignment->integral, update->registers,
                      chunk.skipped,       chunk.count,          assignment->exact};
    qn_sum_add(assignment->sum, field, &terms);
    return true;
}

// The steps are the target, `a`, `b`, and then either `k *` or the sign.
static void add_scaled(const qn_update *update, const qn_assignment *assignment,
                       qn_value_range all) {
    const qn_update_step *steps = &update->steps.items[assignment->target];
    double factor = 1;
    if (qn_operation_is_operand(steps[3].operation)) {
        const void *value = steps[3].array.first;
        factor =
            steps[3].array.kind == QN_KIND_F32 ? *(const float *)value : *(const double *)value;
    }
    bool subtracts = update->steps.items[assignment->end - 1].operation == QN_OPERATION_SUBTRACT;
    qn_strided to = qn_operand_gather(&steps[0], &all, qn_update_register(update, 0));
    qn_strided from = qn_operand_gather(&steps[2], &all, qn_update_register(update, 1));
    assignment->kernels->add_scaled(to, from, subtracts ? -factor : factor, all.count);
    qn_operand_put_back(&steps[0], &all, to);
}

static bool compute(const qn_update *update, const qn_assignment *assignment, qn_value_range all) {
    // Selected rows are packed whole.
    size_t most = all.selected == NULL ? QN_CHUNK : QN_CHUNK / all.width * all.width;
    for (size_t done = 0; done < all.count; done += most) {
        qn_value_range chunk = all;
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
            qn_update_evaluate(update, assignment, chunk);
            store_results(update, assignment, chunk);
        }
        if (!computed) {
            return false;
        }
    }
    return true;
}

// A constant is a C string, and a field may be foreign.
static qn_string string_of(const qn_update_step *step, const char *value) {
    const qn_type *type = step->reference.field.type;
    bool is_constant = value == (const char *)&step->constant;
    return qn_string_read(is_constant ? NULL : type->foreign, value);
}

// An equal string is left as it is, which spares an allocation.
static bool copy_string(const qn_world *world, const qn_type *type, char *to, qn_string text) {
    return strcmp(qn_string_read(type->foreign, to), text) == 0 ||
           qn_scalar_write(world, type, to, qn_scalar_string(text)) == QN_OK;
}

// Sets a field that is no number.
static bool copy(const qn_update *update, const qn_assignment *assignment, qn_value_range all) {
    const qn_update_step *target = &update->steps.items[assignment->target];
    const qn_type *type = target->reference.field.type;
    for (size_t i = 0; i < all.count; i++) {
        char *to = qn_operand_field(target, &all, i);
        if (to == NULL || qn_operand_field(target + 1, &all, i) == NULL) {
            continue;
        }
        if (assignment->scattered) {
            to = open_field(assignment, all, i, to);
            if (to == NULL) {
                return false;
            }
        }
        // Opening a field may have moved the stand-ins.
        const char *from = qn_operand_to_read(target + 1, &all, i);
        if (to == from) {
            continue;
        }
        if (type->kind != QN_KIND_STRING) {
            qn_copy_bytes(to, from, type->size);
        } else if (!copy_string(all.it->world, type, to, string_of(target + 1, from))) {
            return false;
        }
    }
    return true;
}

static bool assign(const qn_update *update, const qn_assignment *assignment, qn_value_range all) {
    return assignment->kernels != NULL ? compute(update, assignment, all)
                                       : copy(update, assignment, all);
}

static bool assign_for_each_link(const qn_update *update, const qn_assignment *assignment,
                                 qn_value_range rows) {
    // Links that write one field must each see what the one before it wrote.
    const qn_update_step *target = &update->steps.items[assignment->target];
    bool independent = target->reference.info == assignment->each_link || assignment->sums_alone;
    size_t most = independent ? QN_CHUNK : 1;
    qn_link_of_row links[QN_CHUNK];
    qn_value_range chunk = {.update = rows.update, .it = rows.it, .width = 1, .links = links};
    for (size_t i = 0; i < rows.count; i++) {
        size_t row = qn_range_row(&rows, i);
        QN_FOR_LINKS(link, assignment->each_link->links, rows.it->entities[row], QN_TARGETS) {
            links[chunk.count++] = (qn_link_of_row){(uint32_t)row, link};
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

static bool apply_to_rows(const qn_update *update, qn_value_range rows) {
    const qn_assignment *end = update->assignments.items + update->assignments.count;
    for (const qn_assignment *next = update->assignments.items; next < end; next += next->width) {
        if (!next->present) {
            continue;
        }
        if (QN_UNLIKELY(next->observed) && !next->scattered && !note_writes(next, rows)) {
            return false;
        }
        qn_value_range all = rows;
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
        next->present = !next->idle && qn_operands_locate(update, next, it);
    }
    qn_value_range rows = {.update = update, .it = it, .width = 1};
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
