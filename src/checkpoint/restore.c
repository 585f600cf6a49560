// Restoring a checkpoint: choosing its blocks, rewinding the store, and dropping what came later.
#include "checkpoint/rewind.h"
#include "storage/tracking/loans.h"
#include "world/command/hook_calls.h"
#include "world/core/history_hooks.h"
#include "world/shard/shard.h"

// Sets the checkpoint's blocks beside the mirror's newer ones, or takes them away again. A block
// that the mirror has replaced since lies with this checkpoint or a later one.
static void want_blocks(const qn_checkpoint *checkpoint, bool wanted) {
    for (const qn_checkpoint *holder = checkpoint; holder != NULL; holder = holder->newer) {
        for (qn_block *block = holder->blocks; block != NULL; block = block->next) {
            if (block->born <= checkpoint->update) {
                block->array->versions.items[block->index].wanted = wanted ? block : NULL;
                qn_mirror_array_mark(block->array, block->index);
            }
        }
    }
}

// The world may have been shrunk since. Only tables and sparse sets ever are.
static bool reserve_rows(const qn_mirror *mirror, const qn_checkpoint *checkpoint) {
    for (uint32_t i = 0; i < checkpoint->rowset_count; i++) {
        const qn_rowset *rowset = mirror->rowsets.items[i];
        uint32_t count = checkpoint->rowsets[i].count;
        bool reserved = true;
        if (rowset->kind == QN_ROWSET_TABLE && count > rowset->table->capacity) {
            reserved = qn_table_reserve(mirror->store, rowset->table, count - rowset->table->count);
        } else if (rowset->kind == QN_ROWSET_SPARSE) {
            reserved = qn_sparse_reserve(mirror->store, rowset->info->sparse, 0, count);
        }
        if (!reserved) {
            return false;
        }
    }
    return true;
}

static qn_status restore(qn_world *world, qn_checkpoint *checkpoint) {
    qn_core *core = world->core_;
    qn_timeline *timeline = core->timeline;
    // The blocks to put back are of two kinds: those in which the store differs from the mirror,
    // and those in which the mirror differs from the checkpoint.
    if (!reserve_rows(&timeline->mirror, checkpoint) || !qn_mirror_scan(&timeline->mirror)) {
        return qn_fail_memory(world);
    }
    want_blocks(checkpoint, true);
    if (!qn_rewind(core, checkpoint)) {
        want_blocks(checkpoint, false);
        return qn_fail_memory(world);
    }
    qn_loans_forget(&core->store);
    qn_history_note_rewind(core, checkpoint->undo_clock);
    qn_origin_counts *origins = &core->store.origins;
    origins->replacements++;
    if (checkpoint->receipts != origins->receipts) {
        origins->setbacks++;
    }
    qn_timeline_return_to(timeline, checkpoint);
    return QN_OK;
}

qn_status qn_checkpoint_restore(qn_world *world, qn_checkpoint *checkpoint) {
    qn_core *core = world->core_;
    if (checkpoint == NULL || checkpoint->core != core) {
        return qn_fail(world, QN_ERROR_INVALID, "the checkpoint is null, or another world's");
    }
    if (qn_need_rest(world, "restore a checkpoint") != QN_OK ||
        qn_need_whole(world, "restore a checkpoint") != QN_OK ||
        qn_need_unrecorded(world, "restore a checkpoint") != QN_OK) {
        return QN_ERROR_STATE;
    }
    if (checkpoint->refusal != NULL) {
        return qn_fail(world, QN_ERROR_STATE, "cannot restore the checkpoint: %s",
                       checkpoint->refusal);
    }
    qn_call_begin(core);
    qn_status status = restore(world, checkpoint);
    qn_observers_tidy(core);
    return qn_hook_call_end(core, status);
}
