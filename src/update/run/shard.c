#include "update/run/shard.h"

#include "query/shard/loops.h"
#include "storage/cell.h"
#include "world/shard/rules.h"

static const qn_reference *written_by(const qn_update *update, const qn_assignment *assignment) {
    return &update->steps.items[assignment->target].reference;
}

qn_status qn_shard_begin_update(qn_update *update) {
    const qn_world *world = update->query->world;
    world->core_->shard->is_compiled = !qn_shard_is_local(world);
    for (uint32_t i = 0; i < update->names.count && !qn_shard_is_local(world); i++) {
        qn_shard_note_scalar(world, update->names.items[i].value);
    }
    for (uint32_t i = 0; i < update->assignments.count; i++) {
        qn_assignment *assignment = &update->assignments.items[i];
        const qn_reference *field = written_by(update, assignment);
        if (assignment->idle || field->holder != QN_HOLDER_RESOURCE) {
            continue;
        }
        if (!assignment->sums_alone || field->field.hops != NULL) {
            return qn_shard_refuse(world,
                                   "in a cluster, an update of entities may only add to a field of "
                                   "the resource %s, once, and may not read that field",
                                   field->info->name);
        }
        assignment->exact = qn_heap_zeroed(qn_heap_of(world), 1, sizeof *assignment->exact);
        if (assignment->exact == NULL) {
            return qn_fail_memory(world);
        }
    }
    return QN_OK;
}

typedef struct partial_sum {
    qn_sum integers;
    qn_exact reals;
} partial_sum;

static qn_status store_sum(const qn_update *update, const qn_assignment *assignment) {
    const qn_world *world = update->query->world;
    qn_shard *shard = world->core_->shard;
    partial_sum part;
    memset(&part, 0, sizeof part);
    part.integers.begun = assignment->total.begun;
    qn_sum_merge_integers(&part.integers, &assignment->total);
    part.reals = *assignment->exact;
    qn_bytes all = {0};
    if (!shard->calls->gather(shard, (qn_bytes){(const uint8_t *)&part, sizeof part}, &all)) {
        return qn_shard_refuse(world, "%s", shard->failure.message);
    }
    partial_sum whole = {0};
    for (size_t at = 0; at < all.length; at += sizeof part) {
        memcpy(&part, all.data + at, sizeof part);
        whole.integers.begun |= part.integers.begun;
        qn_sum_merge_integers(&whole.integers, &part.integers);
        qn_exact_merge(&whole.reals, &part.reals);
    }
    const qn_reference *field = written_by(update, assignment);
    const qn_cell cell = qn_resource_cell(qn_store_of(world), field->info);
    if (cell.column == NULL) {
        return QN_OK;
    }
    // The run has marked it only in the shards that had a match.
    qn_column_mark(cell.column, cell.row, qn_write_tick(world));
    if (whole.integers.begun) {
        qn_strided place = {(char *)qn_cell_value(cell) + field->field.offset, 0,
                            update->steps.items[assignment->target].array.kind};
        qn_sum_store_whole(&whole.integers, qn_exact_value(&whole.reals), place);
    }
    return QN_OK;
}

qn_status qn_shard_end_update(qn_update *update, qn_status status, size_t *matches) {
    const qn_world *world = update->query->world;
    world->core_->shard->is_compiled = false;
    for (uint32_t i = 0; i < update->assignments.count; i++) {
        qn_assignment *assignment = &update->assignments.items[i];
        if (assignment->exact != NULL && status == QN_OK) {
            status = store_sum(update, assignment);
        }
        qn_heap_free(qn_heap_of(world), assignment->exact);
        assignment->exact = NULL;
    }
    uint64_t count = *matches;
    if (status == QN_OK && !qn_shard_add_up(world, &count)) {
        return qn_failure(world);
    }
    *matches = (size_t)count;
    return status;
}
