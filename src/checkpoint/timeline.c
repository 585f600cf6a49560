#include "checkpoint/timeline.h"

#include "checkpoint/block.h"
#include "storage/tracking/watch.h"
#include "world/command/hook_calls.h"

#include <assert.h>

// Gives a block to a checkpoint, unless it was made after that or there is none.
static void hand_down(const qn_heap *heap, qn_checkpoint *heir, qn_block *block) {
    if (block != NULL && heir != NULL && block->born <= heir->update) {
        block->next = heir->blocks;
        heir->blocks = block;
    } else {
        qn_block_free(heap, block);
    }
}

void qn_checkpoint_free_state(qn_checkpoint *checkpoint) {
    qn_store *store = &checkpoint->core->store;
    qn_tick_drop(store, &checkpoint->tick);
    qn_heap_free(&store->heap, checkpoint->rowsets);
    qn_heap_free(&store->heap, checkpoint->resources);
    qn_pending_free(&store->heap, &checkpoint->pending);
}

static void join(qn_checkpoint **list, qn_checkpoint *checkpoint) {
    checkpoint->older = *list;
    checkpoint->newer = NULL;
    if (*list != NULL) {
        (*list)->newer = checkpoint;
    }
    *list = checkpoint;
}

static void leave(qn_checkpoint **list, const qn_checkpoint *checkpoint) {
    if (checkpoint->newer != NULL) {
        checkpoint->newer->older = checkpoint->older;
    } else {
        assert(*list == checkpoint);
        *list = checkpoint->older;
    }
    if (checkpoint->older != NULL) {
        checkpoint->older->newer = checkpoint->newer;
    }
}

// Ends a checkpoint but for its struct, which the program may still hold.
static void refuse(qn_timeline *timeline, qn_checkpoint *checkpoint, const char *why) {
    assert(checkpoint->refusal == NULL && why != NULL);
    // The one before it may share some of its blocks.
    while (checkpoint->blocks != NULL) {
        qn_block *block = checkpoint->blocks;
        checkpoint->blocks = block->next;
        hand_down(&checkpoint->core->store.heap, checkpoint->older, block);
    }
    qn_checkpoint_free_state(checkpoint);
    leave(&timeline->newest, checkpoint);
    checkpoint->refusal = why;
    join(&timeline->refused, checkpoint);
    // Without a checkpoint, the store need no longer pay for being mirrored.
    if (timeline->newest == NULL) {
        qn_mirror_free(&timeline->mirror);
    }
}

// Makes the `wanted` blocks the mirror's, which then equals the store and the checkpoint. Those
// that they replace go to `heir`.
static void install_blocks(qn_mirror *mirror, qn_checkpoint *checkpoint, qn_checkpoint *heir) {
    for (uint32_t i = 0; i < mirror->rowsets.count; i++) {
        mirror->rowsets.items[i]->touched->rows = qn_checkpoint_rowset(checkpoint, i).count;
    }
    for (uint32_t i = 0; i < mirror->dirty_blocks.count; i++) {
        qn_block_ref ref = mirror->dirty_blocks.items[i];
        qn_block_versions *versions = qn_block_versions_of(ref);
        bool has_no_rows = ref.index * QN_BLOCK >= ref.array->rowset->touched->rows;
        if (versions->wanted != NULL || has_no_rows) {
            hand_down(&mirror->store->heap, heir, versions->current);
            *versions = (qn_block_versions){.current = versions->wanted};
        }
    }
    checkpoint->tick = qn_ticks_take(mirror->store, 1);
    qn_mirror_settle(mirror, checkpoint->tick);
}

void qn_timeline_push(qn_timeline *timeline, qn_checkpoint *checkpoint) {
    checkpoint->update = ++timeline->mirror.updates;
    install_blocks(&timeline->mirror, checkpoint, timeline->newest);
    join(&timeline->newest, checkpoint);
}

void qn_timeline_return_to(qn_timeline *timeline, qn_checkpoint *checkpoint) {
    assert(checkpoint->refusal == NULL);
    while (timeline->newest != checkpoint) {
        refuse(timeline, timeline->newest, "an earlier one has been restored since it was taken");
    }
    // What the later ones have handed down is exactly what was wanted, and goes back to the mirror.
    checkpoint->blocks = NULL;
    install_blocks(&timeline->mirror, checkpoint, NULL);
}

void qn_checkpoint_destroy(qn_checkpoint *checkpoint) {
    if (checkpoint == NULL ||
        qn_need_stepping_thread(&checkpoint->core->root, "destroy a checkpoint") != QN_OK) {
        return;
    }
    qn_core *core = checkpoint->core;
    if (checkpoint->refusal == NULL) {
        qn_call_begin(core);
        refuse(core->timeline, checkpoint, "it was destroyed");
        qn_hook_call_end(core, QN_OK);
    }
    leave(&core->timeline->refused, checkpoint);
    qn_heap_free(&core->store.heap, checkpoint);
}

void qn_timeline_refuse_all(qn_core *core, const char *why) {
    while (qn_timeline_active(core) != NULL) {
        refuse(core->timeline, core->timeline->newest, why);
    }
}

void qn_timeline_retype(qn_core *core, const qn_info *info, const qn_type *old) {
    const qn_timeline *timeline = qn_timeline_active(core);
    if (timeline == NULL || info->about.is.transient) {
        return;
    }
    const qn_type *type = info->about.type;
    if (!qn_type_same_layout(old, type) || old->traits != type->traits) {
        qn_timeline_refuse_all(core, "a component has been migrated since it was taken");
        return;
    }
    // The copies are as good under the new type, and the old one is about to be freed.
    for (uint32_t i = 0; i < timeline->mirror.rowsets.count; i++) {
        qn_rowset *rowset = timeline->mirror.rowsets.items[i];
        for (uint32_t j = 1; j < rowset->array_count; j++) {
            if (rowset->arrays[j].type == old) {
                rowset->arrays[j].type = type;
            }
        }
    }
}

void qn_timeline_free(qn_core *core) {
    qn_timeline *timeline = core->timeline;
    assert(timeline->newest == NULL);
    while (timeline->refused != NULL) {
        qn_checkpoint *checkpoint = timeline->refused;
        timeline->refused = checkpoint->older;
        qn_heap_free(&core->store.heap, checkpoint);
    }
    qn_heap_free(&core->store.heap, timeline);
}
