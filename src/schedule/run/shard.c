#include "schedule/run/shard.h"

#include "query/match/create.h"
#include "query/shard/loops.h"
#include "query/shard/reach.h"
#include "schedule/run/gate.h"
#include "world/shard/rules.h"

// A system that searches may get, of what it finds, whatever its later queries declare.
static void share_declared(qn_shard *shard, const qn_matcher *matcher) {
    for (uint32_t i = 0; i < matcher->program.accesses.count; i++) {
        const qn_access *access = &matcher->program.accesses.items[i];
        if (access->info != NULL && access->where == QN_OF_MATCH) {
            uint8_t *marks = qn_shard_marks(shard, access->info);
            shard->needs_ghosts |= (*marks & QN_SHARD_SHARED) == 0;
            *marks |= QN_SHARD_SHARED;
        }
    }
}

qn_status qn_shard_begin_system(qn_core *core, qn_system *system) {
    qn_shard *shard = core->shard;
    if (qn_gate_lasting_reason(system) != QN_SKIP_NONE) {
        return QN_OK;
    }
    bool ghosts = system->searched.count > 0;
    QN_FOR_BITS(i, system->used_matchers) {
        qn_matcher *matcher = system->matchers[i];
        if (!qn_matcher_rebind(matcher, &core->root)) {
            return qn_failure(&core->root);
        }
        ghosts |= qn_reach_share(matcher);
        if (system->searched.count > 0 && i > 0 && i != QN_WHEN) {
            share_declared(shard, matcher);
        }
    }
    // Its changes may be aimed at what references lead to, and the checks let it test for tags.
    ghosts |= shard->needs_ghosts && !system->desc.exclusive;
    shard->digest = qn_shard_mix(shard->digest, system->id);
    shard->occasion = qn_shard_mix(qn_clock_read(&core->root).passes, system->id);
    return shard->calls->catch_up(shard, ghosts) ? QN_OK : qn_failure(&core->root);
}

static void keep_failure(qn_shard *shard, const qn_error *error) {
    // A script's error may be the refusal with the place where it happened.
    if (shard->failure.status == QN_OK || strstr(error->message, shard->failure.message) != NULL) {
        shard->failure = *error;
    }
}

qn_status qn_shard_end_system(qn_core *core, qn_system *system, qn_status status) {
    qn_shard *shard = core->shard;
    qn_shard_close_loop(&core->root, shard->loop, shard->loop == NULL);
    // A module may contain a failure, but not one that only some shards have had.
    for (uint32_t i = 0; i < system->part_count; i++) {
        qn_scope *scope = &system->parts.items[i]->scope;
        scope->actor = 0;
        if (scope->status != QN_OK) {
            keep_failure(shard, &scope->error);
        }
    }
    if (status != QN_OK) {
        keep_failure(shard, &core->scope.error);
    }
    return qn_first_failure(status, shard->failure.status);
}

qn_status qn_shard_end_step(qn_core *core, qn_status status) {
    qn_shard *shard = core->shard;
    if (status != QN_OK) {
        keep_failure(shard, &core->scope.error);
    }
    shard->occasion = qn_shard_mix(shard->occasion, qn_clock_read(&core->root).passes);
    return shard->calls->catch_up(shard, false) ? QN_OK : shard->failure.status;
}
