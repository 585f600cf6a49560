// Making a world a shard, and an ordinary one again.
#include "world/command/command.h"
#include "world/shard/shard.h"

static bool observes_changes(const qn_store *store) {
    for (uint32_t i = 0; i < store->infos.count; i++) {
        if ((store->infos.items[i]->observed & ~QN_FLAG_OBSERVED(QN_ON_EMIT)) != 0) {
            return true;
        }
    }
    return false;
}

qn_status qn_shard_check_world(qn_world *world) {
    const qn_core *core = world->core_;
    if (qn_need_rest(world, "spread a world over a cluster") != QN_OK) {
        return QN_ERROR_STATE;
    }
    const char *what = NULL;
    if (core->shard != NULL) {
        what = "a cluster already";
    } else if (observes_changes(&core->store)) {
        what = "observers of changes";
    } else if (core->indexing.indexes.count > 0) {
        what = "an index";
    } else if (core->logs.count > core->indexing.spaces.count) {
        what = "a log, a monitor, a diff writer or a server";
    } else if (core->store.recording) {
        what = "an open edit of the history";
    }
    if (what == NULL) {
        return QN_OK;
    }
    return qn_fail(world, QN_ERROR_STATE, "cannot spread a world that has %s over a cluster", what);
}

void qn_shard_attach(qn_world *world, qn_shard *shard) {
    qn_core *core = world->core_;
    assert(qn_is_at_rest(&core->root) && core->calls.loops.queue.first == NULL);
    core->shard = shard;
    // This mode closes every shortcut, so all changes come by as commands.
    core->calls.rest_mode = shard != NULL ? QN_MODE_BEHIND : QN_MODE_DIRECT;
    core->root.mode_ = core->calls.rest_mode;
    // Commands that were posted took memory in queues that they never joined.
    if (core->calls.drains == 0) {
        qn_arena_reset(&core->calls.queue.arena);
        qn_arena_reset(&core->calls.loops.queue.arena);
    }
}
