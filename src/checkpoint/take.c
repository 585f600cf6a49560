// Taking a checkpoint: copying the blocks that have changed since the last one.
#include "checkpoint/block.h"
#include "checkpoint/tables.h"
#include "checkpoint/timeline.h"
#include "storage/tracking/watch.h"
#include "world/command/hook_calls.h"
#include "world/core/checkpoint_hooks.h"
#include "world/core/history_hooks.h"
#include "world/shard/shard.h"

#include <assert.h>

static const qn_checkpoint_hooks timeline_hooks = {.refuse = qn_timeline_refuse_all,
                                                   .retype = qn_timeline_retype,
                                                   .release_tables = qn_timeline_release_tables,
                                                   .renumber_tables = qn_timeline_renumber_tables,
                                                   .destroy = qn_timeline_free};

// Notes all that is not in the blocks.
static bool note_state(qn_core *core, qn_checkpoint *checkpoint) {
    qn_store *store = &core->store;
    const qn_mirror *mirror = &core->timeline->mirror;
    checkpoint->rowset_count = mirror->rowsets.count;
    checkpoint->component_count = store->infos.count;
    checkpoint->free_slot = store->slots.first_free;
    checkpoint->alive = store->slots.alive;
    checkpoint->undo_clock = core->undo.clock;
    checkpoint->receipts = core->store.origins.receipts;
    checkpoint->rowsets =
        qn_heap_resize(&store->heap, NULL, mirror->rowsets.count, sizeof(qn_rowset_state));
    checkpoint->resources =
        qn_heap_resize(&store->heap, NULL, store->infos.count, sizeof(qn_entity));
    if (checkpoint->rowsets == NULL || checkpoint->resources == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < mirror->rowsets.count; i++) {
        const qn_rowset *rowset = mirror->rowsets.items[i];
        checkpoint->rowsets[i] = (qn_rowset_state){.count = *rowset->live_count};
        if (rowset->kind == QN_ROWSET_LINKS) {
            checkpoint->rowsets[i].free_link = rowset->info->links->free_link;
            checkpoint->rowsets[i].link_count = rowset->info->links->count;
        }
    }
    for (uint32_t i = 0; i < store->infos.count; i++) {
        checkpoint->resources[i] = store->infos.items[i]->resource;
    }
    return qn_tick_keep(store, &checkpoint->tick) && qn_pending_note(core, &checkpoint->pending);
}

static bool has_bytes(qn_block_ref ref) {
    return ref.array->size > 0 && ref.index * QN_BLOCK < *ref.array->rowset->live_count;
}

// Whether a list holds items that only a `move` hook could tell of their place. A restore gives
// them a new one without ever moving them.
static bool lists_only_movable(const qn_type *type, bool in_list) {
    if ((type->traits & QN_TRAIT_HOOKS) == 0) {
        return false;
    }
    if (in_list && type->hooks.move != NULL && type->hooks.copy == NULL) {
        return true;
    }
    if (type->element != NULL) {
        return lists_only_movable(type->element, in_list || type->kind == QN_KIND_LIST);
    }
    if (type->kind != QN_KIND_STRUCT) {
        return false;
    }
    for (size_t i = 0; i < type->count; i++) {
        if (lists_only_movable(type->fields[i].type, in_list)) {
            return true;
        }
    }
    return false;
}

static qn_status check_copyable(const qn_world *world, const qn_type *type) {
    if ((type->traits & QN_TRAIT_UNIQUE) != 0) {
        return qn_fail(world, QN_ERROR_INVALID,
                       "cannot take a checkpoint: %s has a `free` hook but no `copy` hook; give it "
                       "one, or make it transient",
                       type->name);
    }
    if (lists_only_movable(type, false)) {
        return qn_fail(world, QN_ERROR_INVALID,
                       "cannot take a checkpoint: the items of a list in %s have a `move` hook but "
                       "no `copy` hook; give them one",
                       type->name);
    }
    return QN_OK;
}

// Makes the block's `wanted` version.
static qn_status copy_block(const qn_world *world, const qn_mirror *mirror, qn_block_ref ref) {
    const qn_type *type = ref.array->type;
    bool has_hooks = type != NULL && (type->traits & QN_TRAIT_HOOKS) != 0;
    if (has_hooks && qn_rowset_used(ref.array->rowset, ref.index) != 0 &&
        check_copyable(world, type) != QN_OK) {
        return QN_ERROR_INVALID;
    }
    qn_block_versions *versions = qn_block_versions_of(ref);
    assert(versions->wanted == NULL);
    versions->wanted = qn_block_make(&mirror->store->heap, ref, mirror->updates + 1);
    if (versions->wanted != NULL) {
        return QN_OK;
    }
    if (!has_hooks) {
        return qn_fail_memory(world);
    }
    return qn_fail(world, QN_ERROR_MEMORY,
                   "cannot copy a value of %s: out of memory, or its copy hook failed", type->name);
}

static void discard_copies(const qn_mirror *mirror) {
    for (uint32_t i = 0; i < mirror->dirty_blocks.count; i++) {
        qn_block_versions *versions = qn_block_versions_of(mirror->dirty_blocks.items[i]);
        qn_block_free(&mirror->store->heap, versions->wanted);
        versions->wanted = NULL;
    }
}

// Does all that can fail. The dirty bits outlast a failure, so the next take finds the same blocks.
static qn_status prepare(const qn_world *world, qn_timeline *timeline, qn_checkpoint *checkpoint) {
    qn_mirror *mirror = &timeline->mirror;
    if (timeline->newest == NULL && !qn_mirror_init(mirror, qn_store_of(world))) {
        return qn_fail_memory(world);
    }
    if (!qn_mirror_scan(mirror) || !qn_mirror_list(mirror) ||
        !note_state(world->core_, checkpoint)) {
        return qn_fail_memory(world);
    }
    for (uint32_t i = 0; i < mirror->dirty_blocks.count; i++) {
        qn_block_ref ref = mirror->dirty_blocks.items[i];
        if (!has_bytes(ref)) {
            continue;
        }
        qn_status status = copy_block(world, mirror, ref);
        if (status != QN_OK) {
            discard_copies(mirror);
            return status;
        }
    }
    return QN_OK;
}

// The world's timeline, which is made when it is first needed. Null if memory runs out.
static qn_timeline *need_timeline(qn_core *core) {
    if (core->timeline == NULL) {
        core->timeline = qn_heap_zeroed(&core->store.heap, 1, sizeof(qn_timeline));
    }
    if (core->timeline != NULL) {
        core->checkpoint_hooks = &timeline_hooks;
    }
    return core->timeline;
}

static qn_checkpoint *take(qn_world *world) {
    const qn_heap *heap = qn_heap_of(world);
    qn_timeline *timeline = need_timeline(world->core_);
    qn_checkpoint *checkpoint =
        timeline == NULL ? NULL : qn_heap_zeroed(heap, 1, sizeof *checkpoint);
    if (checkpoint == NULL) {
        qn_report_memory(world);
        return NULL;
    }
    checkpoint->core = world->core_;
    if (prepare(world, timeline, checkpoint) != QN_OK) {
        qn_checkpoint_free_state(checkpoint);
        qn_heap_free(heap, checkpoint);
        if (timeline->newest == NULL) {
            qn_mirror_free(&timeline->mirror);
        }
        return NULL;
    }
    qn_timeline_push(timeline, checkpoint);
    return checkpoint;
}

qn_checkpoint *qn_checkpoint_take(qn_world *world) {
    if (qn_need_rest(world, "take a checkpoint") != QN_OK ||
        qn_need_whole(world, "take a checkpoint") != QN_OK ||
        qn_need_unrecorded(world, "take a checkpoint") != QN_OK) {
        return NULL;
    }
    qn_call_begin(world->core_);
    qn_checkpoint *checkpoint = take(world);
    qn_hook_call_end(world->core_, QN_OK);
    return checkpoint;
}
