#include "checkpoint/tables.h"

#include "checkpoint/timeline.h"

static bool is_needed(const qn_timeline *timeline, const qn_rowset *rowset, uint32_t index) {
    if (rowset->kind != QN_ROWSET_TABLE || rowset->table->count > 0 || rowset->touched->rows > 0) {
        return true;
    }
    for (const qn_checkpoint *each = timeline->newest; each != NULL; each = each->older) {
        if (qn_checkpoint_rowset(each, index).count > 0) {
            return true;
        }
    }
    return false;
}

void qn_timeline_release_tables(qn_core *core) {
    qn_timeline *timeline = qn_timeline_active(core);
    if (timeline == NULL) {
        return;
    }
    qn_mirror *mirror = &timeline->mirror;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < mirror->rowsets.count; i++) {
        qn_rowset *rowset = mirror->rowsets.items[i];
        bool needed = is_needed(timeline, rowset, i);

        // Each checkpoint's list goes by the mirror's, and closes the same gaps.
        for (qn_checkpoint *each = timeline->newest; each != NULL; each = each->older) {
            if (needed && i < each->rowset_count) {
                each->rowsets[kept] = each->rowsets[i];
            }
            if (i + 1 == each->rowset_count) {
                each->rowset_count = kept + needed;
            }
        }
        if (needed) {
            mirror->rowsets.items[kept++] = rowset;
        } else {
            qn_rowset_free(&core->store, rowset);
        }
    }
    mirror->rowsets.count = kept;
}

static void renumber_block(const qn_block *block, const uint32_t *numbers) {
    if (block == NULL || block->array->rowset->kind != QN_ROWSET_RECORDS) {
        return;
    }
    qn_record_ *records = (qn_record_ *)block->data;
    for (uint32_t row = 0; row < block->rows; row++) {
        records[row].table = numbers[records[row].table];
    }
}

// A block is either the mirror's current one or in one checkpoint's list, so each is met once.
void qn_timeline_renumber_tables(qn_core *core, const uint32_t *numbers) {
    const qn_timeline *timeline = qn_timeline_active(core);
    if (timeline == NULL) {
        return;
    }
    const qn_mirror_array *records = timeline->mirror.rowsets.items[0]->arrays;
    for (uint32_t i = 0; i < records->versions.capacity; i++) {
        renumber_block(records->versions.items[i].current, numbers);
    }
    for (const qn_checkpoint *each = timeline->newest; each != NULL; each = each->older) {
        for (const qn_block *block = each->blocks; block != NULL; block = block->next) {
            renumber_block(block, numbers);
        }
    }
}
