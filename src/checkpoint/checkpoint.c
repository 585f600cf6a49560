// The life of checkpoints; rewind.c puts the store back.
#include "world/core/checkpoint_hooks.h"

#include "checkpoint/history.h"
#include "checkpoint/tables.h"
#include "storage/tracking/watch.h"
#include "world/command/hook_calls.h"

// Gives a block to a checkpoint, unless it was made after that or there is none.
static void bequeath(const qn_heap *heap, qn_checkpoint *heir, qn_block *block) {
    if (block != NULL && heir != NULL && block->born <= heir->update) {
        block->next = heir->blocks;
        heir->blocks = block;
    } else {
        qn_block_free(heap, block);
    }
}

static void free_state(qn_checkpoint *checkpoint) {
    qn_store *store = &checkpoint->core->store;
    qn_tick_drop(store, &checkpoint->tick);
    qn_heap_free(&store->heap, checkpoint->sheets);
    qn_heap_free(&store->heap, checkpoint->resources);
    qn_heap_free(&store->heap, checkpoint->pending.readers.items);
    qn_heap_free(&store->heap, checkpoint->pending.rows.items);
    qn_heap_free(&store->heap, checkpoint->pending.missed.items);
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
    *(checkpoint->newer != NULL ? &checkpoint->newer->older : list) = checkpoint->older;
    if (checkpoint->older != NULL) {
        checkpoint->older->newer = checkpoint->newer;
    }
}

static void refuse(qn_history *history, qn_checkpoint *checkpoint, const char *why) {
    while (checkpoint->blocks != NULL) {
        qn_block *block = checkpoint->blocks;
        checkpoint->blocks = block->next;
        bequeath(&checkpoint->core->store.heap, checkpoint->older, block);
    }
    free_state(checkpoint);
    leave(&history->newest, checkpoint);
    checkpoint->refusal = why;
    join(&history->refused, checkpoint);
    if (history->newest == NULL) {
        qn_mirror_free(&history->mirror);
    }
}

void qn_checkpoint_destroy(qn_checkpoint *checkpoint) {
    if (checkpoint == NULL ||
        qn_need_stepping_thread(&checkpoint->core->root, "destroy a checkpoint") != QN_OK) {
        return;
    }
    qn_core *core = checkpoint->core;
    if (checkpoint->refusal == NULL) {
        qn_call_begin(core);
        refuse(core->history, checkpoint, "it was destroyed");
        qn_hook_call_end(core, QN_OK);
    }
    leave(&core->history->refused, checkpoint);
    qn_heap_free(&core->store.heap, checkpoint);
}

static void refuse_all(qn_core *core, const char *why) {
    while (core->history != NULL && core->history->newest != NULL) {
        refuse(core->history, core->history->newest, why);
    }
}

static void retype(qn_core *core, const qn_info *info, const qn_type *old) {
    const qn_type *type = info->about.type;
    if (core->history == NULL || core->history->newest == NULL || info->about.is.transient) {
        return;
    }
    if (!qn_type_same_layout(old, type) || old->traits != type->traits) {
        refuse_all(core, "a component has been migrated since it was taken");
        return;
    }
    const qn_mirror *mirror = &core->history->mirror;
    for (uint32_t i = 0; i < mirror->sheets.count; i++) {
        qn_sheet *sheet = mirror->sheets.items[i];
        for (uint32_t j = 1; j < sheet->strip_count; j++) {
            sheet->strips[j].type = sheet->strips[j].type == old ? type : sheet->strips[j].type;
        }
    }
}

static void free_history(qn_core *core) {
    while (core->history != NULL && core->history->refused != NULL) {
        qn_checkpoint *checkpoint = core->history->refused;
        core->history->refused = checkpoint->older;
        qn_heap_free(&core->store.heap, checkpoint);
    }
    qn_heap_free(&core->store.heap, core->history);
}

static const qn_checkpoint_hooks hooks = {.refuse = refuse_all,
                                          .retype = retype,
                                          .release_tables = qn_history_release_tables,
                                          .renumber_tables = qn_history_renumber_tables,
                                          .destroy = free_history};

static bool note_state(qn_core *core, qn_checkpoint *checkpoint) {
    qn_store *store = &core->store;
    const qn_mirror *mirror = &core->history->mirror;
    checkpoint->sheet_count = mirror->sheets.count;
    checkpoint->component_count = store->infos.count;
    checkpoint->free_slot = store->slots.first_free;
    checkpoint->alive = store->slots.alive;
    checkpoint->receipts = core->store.origins.receipts;
    checkpoint->sheets =
        qn_heap_resize(&store->heap, NULL, mirror->sheets.count, sizeof(qn_sheet_state));
    checkpoint->resources =
        qn_heap_resize(&store->heap, NULL, store->infos.count, sizeof(qn_entity));
    if (checkpoint->sheets == NULL || checkpoint->resources == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < mirror->sheets.count; i++) {
        const qn_sheet *sheet = mirror->sheets.items[i];
        checkpoint->sheets[i] = (qn_sheet_state){.count = *sheet->live_count};
        if (sheet->kind == QN_SHEET_LINKS) {
            checkpoint->sheets[i].free_link = sheet->info->links->free_link;
            checkpoint->sheets[i].link_count = sheet->info->links->count;
        }
    }
    for (uint32_t i = 0; i < store->infos.count; i++) {
        checkpoint->resources[i] = store->infos.items[i]->resource;
    }
    return qn_tick_keep(store, &checkpoint->tick) && qn_pending_note(core, &checkpoint->pending);
}

static qn_shelf *shelf_of(qn_spot spot) {
    return &spot.strip->shelves.items[spot.index];
}

static bool has_bytes(qn_spot spot) {
    return spot.strip->size > 0 && spot.index * QN_BLOCK < *spot.strip->sheet->live_count;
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
    for (size_t i = 0; type->kind == QN_KIND_STRUCT && i < type->count; i++) {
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

static qn_status copy_spot(const qn_world *world, const qn_mirror *mirror, qn_spot spot) {
    const qn_type *type = spot.strip->type;
    uint32_t traits = type == NULL ? 0 : type->traits;
    if ((traits & QN_TRAIT_HOOKS) != 0 && qn_sheet_used(spot.strip->sheet, spot.index) != 0 &&
        check_copyable(world, type) != QN_OK) {
        return QN_ERROR_INVALID;
    }
    shelf_of(spot)->wanted = qn_block_make(mirror, spot);
    if (shelf_of(spot)->wanted != NULL) {
        return QN_OK;
    }
    return (traits & QN_TRAIT_HOOKS) == 0
               ? qn_fail_memory(world)
               : qn_fail(world, QN_ERROR_MEMORY,
                         "cannot copy a value of %s: out of memory, or its copy hook failed",
                         type->name);
}

static qn_status copy_spots(const qn_world *world, const qn_mirror *mirror) {
    qn_status status = QN_OK;
    const qn_spot *spots = mirror->spots.items;
    for (uint32_t i = 0; status == QN_OK && i < mirror->spots.count; i++) {
        status = has_bytes(spots[i]) ? copy_spot(world, mirror, spots[i]) : QN_OK;
    }
    for (uint32_t i = 0; status != QN_OK && i < mirror->spots.count; i++) {
        qn_block_free(qn_heap_of(world), shelf_of(spots[i])->wanted);
        shelf_of(spots[i])->wanted = NULL;
    }
    return status;
}

// Makes the `wanted` blocks the mirror's, which then equals the store and the checkpoint.
static void shelve(qn_mirror *mirror, qn_checkpoint *checkpoint, qn_checkpoint *heir) {
    for (uint32_t i = 0; i < mirror->sheets.count; i++) {
        mirror->sheets.items[i]->touched->rows =
            i < checkpoint->sheet_count ? checkpoint->sheets[i].count : 0;
    }
    for (uint32_t i = 0; i < mirror->spots.count; i++) {
        qn_spot spot = mirror->spots.items[i];
        qn_shelf *shelf = shelf_of(spot);
        if (shelf->wanted != NULL || spot.index * QN_BLOCK >= spot.strip->sheet->touched->rows) {
            bequeath(&mirror->store->heap, heir, shelf->kept);
            *shelf = (qn_shelf){.kept = shelf->wanted};
        }
    }
    checkpoint->tick = qn_ticks_take(mirror->store, 1);
    qn_mirror_settle(mirror, checkpoint->tick);
}

static qn_checkpoint *take(qn_world *world) {
    qn_core *core = world->core_;
    const qn_heap *heap = qn_heap_of(world);
    core->history =
        core->history != NULL ? core->history : qn_heap_zeroed(heap, 1, sizeof(qn_history));
    core->checkpoint_hooks = &hooks;
    qn_history *history = core->history;
    qn_checkpoint *checkpoint =
        history == NULL ? NULL : qn_heap_zeroed(heap, 1, sizeof *checkpoint);
    if (checkpoint == NULL) {
        qn_report_memory(world);
        return NULL;
    }
    checkpoint->core = core;
    qn_mirror *mirror = &history->mirror;
    bool ready = (history->newest != NULL || qn_mirror_init(mirror, &core->store)) &&
                 qn_mirror_survey(mirror) && qn_mirror_list(mirror) && note_state(core, checkpoint);
    if ((ready ? copy_spots(world, mirror) : qn_fail_memory(world)) != QN_OK) {
        free_state(checkpoint);
        qn_heap_free(heap, checkpoint);
        if (history->newest == NULL) {
            qn_mirror_free(mirror);
        }
        return NULL;
    }
    checkpoint->update = ++mirror->updates;
    shelve(mirror, checkpoint, history->newest);
    join(&history->newest, checkpoint);
    return checkpoint;
}

qn_checkpoint *qn_checkpoint_take(qn_world *world) {
    if (qn_need_rest(world, "take a checkpoint") != QN_OK) {
        return NULL;
    }
    qn_call_begin(world->core_);
    qn_checkpoint *checkpoint = take(world);
    qn_hook_call_end(world->core_, QN_OK);
    return checkpoint;
}

// Puts the blocks that the checkpoint has in place of the mirror's beside those, or takes them
// away.
static void want_blocks(const qn_checkpoint *checkpoint, bool wanted) {
    for (const qn_checkpoint *holder = checkpoint; holder != NULL; holder = holder->newer) {
        for (qn_block *block = holder->blocks; block != NULL; block = block->next) {
            if (block->born <= checkpoint->update) {
                block->strip->shelves.items[block->index].wanted = wanted ? block : NULL;
                qn_strip_mark(block->strip, block->index);
            }
        }
    }
}

// The world may have been shrunk since.
static bool make_room(const qn_mirror *mirror, const qn_checkpoint *checkpoint) {
    bool room = true;
    for (uint32_t i = 0; room && i < checkpoint->sheet_count; i++) {
        const qn_sheet *sheet = mirror->sheets.items[i];
        uint32_t count = checkpoint->sheets[i].count;
        if (sheet->table != NULL && count > sheet->table->capacity) {
            room = qn_table_reserve(mirror->store, sheet->table, count - sheet->table->count);
        } else if (sheet->kind == QN_SHEET_SPARSE) {
            room = qn_sparse_reserve(mirror->store, sheet->info->sparse, 0, count);
        }
    }
    return room;
}

static qn_status restore(qn_world *world, qn_checkpoint *checkpoint) {
    qn_core *core = world->core_;
    qn_history *history = core->history;
    if (!make_room(&history->mirror, checkpoint) || !qn_mirror_survey(&history->mirror)) {
        return qn_fail_memory(world);
    }
    want_blocks(checkpoint, true);
    if (!qn_rewind(core, checkpoint)) {
        want_blocks(checkpoint, false);
        return qn_fail_memory(world);
    }
    qn_loans_forget(&core->store);
    core->store.origins.replacements++;
    core->store.origins.setbacks += checkpoint->receipts != core->store.origins.receipts;
    while (history->newest != checkpoint) {
        refuse(history, history->newest, "an earlier one has been restored since it was taken");
    }
    // What it holds now is exactly what was wanted.
    checkpoint->blocks = NULL;
    shelve(&history->mirror, checkpoint, NULL);
    return QN_OK;
}

qn_status qn_checkpoint_restore(qn_world *world, qn_checkpoint *checkpoint) {
    qn_core *core = world->core_;
    if (checkpoint == NULL || checkpoint->core != core) {
        return qn_fail(world, QN_ERROR_INVALID, "the checkpoint is null, or another world's");
    }
    if (qn_need_rest(world, "restore a checkpoint") != QN_OK) {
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
