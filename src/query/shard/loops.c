#include "query/shard/loops.h"

#include "base/text.h"
#include "query/match/create.h"
#include "query/shard/reach.h"
#include "world/shard/rules.h"

static bool catch_up_for(const qn_query *query, bool is_loop, bool *reads_others) {
    qn_matcher *m = query->matcher;
    qn_shard *shard = m->core->shard;
    *reads_others = qn_reach_share(m);
    // Where changes are queued the entities must stay as they are, and the run makes do with that.
    if (!qn_is_at_rest(query->world)) {
        return true;
    }
    // A loop's body may search, or get what its neighbours have.
    return shard->calls->catch_up(shard, *reads_others || is_loop);
}

static bool is_bound(const qn_query *query) {
    return query->world->mode_ == QN_MODE_SYSTEM || query->world->mode_ == QN_MODE_LOCKED ||
           qn_matcher_rebind(query->matcher, query->world);
}

qn_status qn_shard_prepare_query(qn_query *query, bool is_loop) {
    if (query == NULL || query->matcher->core->shard == NULL || qn_shard_is_local(query->world)) {
        return QN_OK;
    }
    bool reads_others = false;
    bool prepared = is_bound(query) && (query->matcher->program.resources_only ||
                                        catch_up_for(query, is_loop, &reads_others));
    return prepared ? QN_OK : qn_failure(query->world);
}

static bool writes_resource(const qn_access *access) {
    return access->writes && access->where == QN_OF_RESOURCE;
}

static bool refuse_resource(const qn_world *world, const qn_info *info) {
    qn_shard_refuse(
        world,
        "in a cluster, a loop cannot write the resource %s; use a summary, or an update "
        "that adds to it",
        info->name);
    return false;
}

static bool may_run_within_loop(const qn_query *query) {
    const qn_matcher *m = query->matcher;
    if (m->shared && m->divided) {
        return true;
    }
    if (!m->program.resources_only) {
        qn_shard_refuse(query->world,
                        "in a cluster, the query \"%s\" cannot run within a loop, as it would find "
                        "only one rank's entities; use a join",
                        m->text);
        return false;
    }
    for (uint32_t i = 0; i < m->program.accesses.count; i++) {
        if (writes_resource(&m->program.accesses.items[i])) {
            return refuse_resource(query->world, m->program.accesses.items[i].info);
        }
    }
    return true;
}

static bool has_fresh_ghosts(const qn_query *query) {
    const qn_matcher *m = query->matcher;
    qn_shard *shard = m->core->shard;
    bool is_fresh = !shard->needs_ghosts;
    for (uint32_t i = 0; i < m->program.accesses.count && !m->source.condition; i++) {
        const qn_access *access = &m->program.accesses.items[i];
        if (access->where == QN_OF_ANYONE) {
            is_fresh &= (*qn_shard_marks(shard, access->info) & QN_SHARD_WRITTEN) == 0;
        }
    }
    if (!is_fresh) {
        qn_shard_refuse(
            query->world,
            "the query \"%s\" reads what has just changed on other ranks of the cluster, "
            "which cannot be sent while changes are queued; run it in a later system",
            m->text);
    }
    return is_fresh;
}

static void note_run(const qn_query *query) {
    const qn_matcher *m = query->matcher;
    qn_shard *shard = m->core->shard;
    shard->turn++;
    shard->occasion += !shard->is_compiled;
    shard->digest = qn_shard_mix(shard->digest, qn_hash_text(m->text, strlen(m->text)));
    for (uint32_t i = 0; i < m->syntax.parameters.count; i++) {
        qn_shard_note_scalar(query->world, m->parameters[i].value);
    }
}

bool qn_shard_begin_run(const qn_query *query) {
    const qn_matcher *m = query->matcher;
    if (!is_bound(query)) {
        return false;
    }
    if (qn_shard_is_local(query->world)) {
        return may_run_within_loop(query);
    }
    if (m->program.resources_only) {
        return true;
    }
    bool reads_others = false;
    bool is_loop = !m->core->shard->is_compiled && !m->source.condition;
    if (!catch_up_for(query, is_loop, &reads_others)) {
        return false;
    }
    note_run(query);
    return qn_reach_check(m, query->world) && (!reads_others || has_fresh_ghosts(query));
}

// An update keeps its writes aside until it has read all. A loop's neighbour would show the new
// value if it is the same shard's, and the old one if it is a ghost.
static bool suits_users_loop(const qn_matcher *m, const qn_world *world) {
    qn_shard *shard = m->core->shard;
    for (uint32_t i = 0; i < m->program.accesses.count; i++) {
        const qn_access *access = &m->program.accesses.items[i];
        if (writes_resource(access)) {
            return refuse_resource(world, access->info);
        }
        // A query that runs parents first has been checked to stay within one shard.
        bool is_in_order = access->through != NULL && access->through == m->program.parents_first;
        if (access->where == QN_OF_ANYONE && !is_in_order && !m->source.condition) {
            *qn_shard_marks(shard, access->info) |= QN_SHARD_READ;
        }
    }
    return true;
}

static bool note_writes_of_loop(const qn_matcher *m, const qn_world *world) {
    const qn_infos *infos = &m->core->store.infos;
    for (uint32_t i = 0; i < m->program.accesses.count; i++) {
        const qn_access *access = &m->program.accesses.items[i];
        if (!access->writes || access->where != QN_OF_MATCH) {
            continue;
        }
        if (access->info != NULL && !qn_shard_note_write(world, access->info)) {
            return false;
        }
        for (uint32_t j = 0; j < infos->count && access->info == NULL; j++) {
            if (!qn_shard_note_write(world, infos->items[j])) {
                return false;
            }
        }
    }
    return true;
}

bool qn_shard_open_loop(const qn_matcher *matcher, const qn_world *world, const void *cursor) {
    qn_shard *shard = matcher->core->shard;
    if (matcher->program.resources_only || shard->is_divided || (cursor && shard->loop == cursor)) {
        return true;
    }
    if (shard->loop != NULL) {
        return may_run_within_loop(&(qn_query){(qn_matcher *)matcher, (qn_world *)world});
    }
    if ((!shard->is_compiled && !suits_users_loop(matcher, world)) ||
        !note_writes_of_loop(matcher, world)) {
        return false;
    }
    shard->loop = cursor;
    shard->is_divided = cursor == NULL;
    return true;
}

void qn_shard_close_loop(const qn_world *world, const void *cursor, bool is_finished) {
    qn_core *core = world->core_;
    qn_shard *shard = core->shard;
    if (shard->loop != cursor) {
        return;
    }
    shard->loop = NULL;
    shard->is_divided = false;
    // An error ends a loop early too, and must be the one that is told. So this is refused later.
    shard->has_left_early |= !is_finished;
    qn_shard_act_for(world, 0);
    for (uint32_t i = 0; i < core->store.infos.count; i++) {
        *qn_shard_marks(shard, core->store.infos.items[i]) &= (uint8_t)~QN_SHARD_READ;
    }
}

bool qn_shard_add_up(const qn_world *world, uint64_t *number) {
    qn_shard *shard = world->core_->shard;
    qn_bytes all = {0};
    if (!shard->calls->gather(shard, (qn_bytes){(const uint8_t *)number, sizeof *number}, &all)) {
        qn_shard_refuse(world, "%s", shard->failure.message);
        return false;
    }
    *number = 0;
    for (size_t at = 0; at < all.length; at += sizeof *number) {
        uint64_t part;
        memcpy(&part, all.data + at, sizeof part);
        *number += part;
    }
    return true;
}
