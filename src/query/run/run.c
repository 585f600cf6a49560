// A run of a query, from its start to the consuming of its changes.
#include "query/run/run.h"

#include "query/join/results.h"
#include "query/match/missed.h"
#include "query/match/order/lazy_plan.h"
#include "query/match/order/plan.h"
#include "query/match/order/targets.h"
#include "query/match/prepare.h"
#include "query/match/ready.h"
#include "query/run/masked.h"
#include "query/run/recorded.h"
#include "query/shard/loops.h"
#include "storage/tracking/watch.h"
#include "world/command/loop_queue.h"
#include "world/command/queue.h"
#include "world/random/streams.h"
#include "world/shard/shard.h"

#include <assert.h>

static const qn_entity no_entity = 0;
static const qn_fetched_ nothing_fetched = {0};

static void begin_empty(qn_iter *it, qn_matcher *m, const qn_world *world) {
    it->world = NULL;
    it->entities = NULL;
    it->count = 0;
    it->dt = world->scope_->dt;
    it->part = 0;
    it->part_count = 1;
    it->status = QN_OK;
    it->cursor_.matcher = m;
    it->cursor_.fetched = &nothing_fetched;
    it->cursor_.place = 0;
    it->cursor_.coming = QN_TABLE_DEAD;
    it->cursor_.next = 0;
    it->cursor_.ready_end = 0;
    it->cursor_.ahead_next = 0;
    it->cursor_.ahead_end = 0;
    it->cursor_.masked = false;
    it->cursor_.has_gaps = false;
    it->cursor_.row = 0;
    it->cursor_.table = NULL;
    it->cursor_.queries = NULL;
    it->cursor_.workspace = NULL;
    it->cursor_.lending = false;
    it->cursor_.counts_as_sorted = false;
    it->cursor_.state = QN_CURSOR_OVER;
    it->cursor_.world = world->mode_ == QN_MODE_SYSTEM ? *world : qn_loop_world(world->core_);
}

// Notes what the run relies on, and where inlined calls can see whether that still holds.
static void begin_watching(qn_cursor_ *c, const qn_matcher *m) {
    // The stress build moves values while the structure stays, so there they always find it
    // changed. So they do while an edit is recorded, for which the library must see every batch.
    static const uint64_t no_version = UINT64_MAX;
    const qn_store *store = &m->core->store;
    c->version = store->version;
    c->serial = m->serial;
    c->live_version = QN_STRESS || store->recording ? &no_version : &store->version;
    c->live_serial = &m->serial;
    c->fetched = m->fetched;
}

// While a run that writes is open, its pointers may be used after another reader has gone by.
static void begin_lending(qn_cursor_ *c) {
    const qn_program *program = &c->matcher->program;
    qn_store *store = &c->matcher->core->store;
    for (uint32_t i = 0; c->world.mode_ != QN_MODE_SYSTEM && i < program->accesses.count; i++) {
        const qn_access *access = &program->accesses.items[i];
        if (!access->writes) {
            continue;
        }
        if (!c->lending) {
            c->lending = true;
            c->lends_nothing = false;
            qn_loans_open_run(store);
        }
        if (access->info != NULL) {
            qn_loans_lend_to_run(store, access->info);
            continue;
        }
        for (uint32_t j = 0; j < store->infos.count; j++) {
            qn_loans_lend_to_run(store, store->infos.items[j]);
        }
    }
}

void qn_run_end_lending(qn_iter *it) {
    qn_cursor_ *c = &it->cursor_;
    qn_store *store = &c->matcher->core->store;
    // Left for the next reader to find, a write to a value on loan would get a later tick than the
    // run's own, and the query would see it.
    if (c->world.tick_ != 0 && qn_loans_any_noted(store) &&
        (c->lending || store->loans.own_tick_used)) {
        qn_loans_stamp_written(store, qn_write_tick(&c->world));
    }
    if (c->lending) {
        c->lending = false;
        if (!c->lends_nothing) {
            qn_loans_close_run(store, c->version);
        }
    }
    if (c->world.mode_ != QN_MODE_SYSTEM && store->ticks.loop == c->world.tick_) {
        store->ticks.loop = 0;
    }
}

void qn_iter_lend_nothing_(qn_iter *it) {
    qn_cursor_ *c = &it->cursor_;
    if (c->lending && !c->lends_nothing) {
        c->lends_nothing = true;
        qn_loans_close_run(&c->matcher->core->store, c->version);
    }
}

// What an earlier loop has left queued must not later overwrite what this run writes.
static bool ready_to_write(const qn_matcher *m, const qn_world *world) {
    if (!qn_is_behind(m->core)) {
        return true;
    }
    for (uint32_t i = 0; i < m->program.accesses.count; i++) {
        const qn_access *access = &m->program.accesses.items[i];
        if (access->writes && !qn_loop_queue_place_all(world, access->info)) {
            return false;
        }
    }
    return true;
}

void qn_run_begin(qn_iter *it, const qn_query *query, qn_world *world) {
    qn_cursor_ *c = &it->cursor_;
    qn_matcher *m = query == NULL ? NULL : query->matcher;
    qn_store *store = qn_store_of(world);
    begin_empty(it, m, world);
    if (m == NULL) {
        return;
    }
    if (QN_UNLIKELY(m->core->shard != NULL) && !qn_shard_begin_run(query)) {
        it->status = qn_failure(world);
        return;
    }
    if (QN_UNLIKELY(m->source.shuffled) && world->mode_ != QN_MODE_SYSTEM) {
        m->plan.shuffle = qn_random_peek(world, QN_SHUFFLE_STREAM);
    }
    if (!ready_to_write(m, world) || !qn_query_ready(query, true)) {
        it->status = qn_failure(world);
        return;
    }
    if (QN_UNLIKELY(store->recording) && !qn_recorded_keep_resources(it)) {
        it->status = qn_failure(world);
        return;
    }
    // Through the run's own world, so that a first use does not end the loops around it.
    if (QN_UNLIKELY(m->source.shuffled) &&
        qn_random_advance(&c->world, QN_SHUFFLE_STREAM) != QN_OK) {
        it->status = qn_failure(world);
        return;
    }
    const bool has_own_tick = world->mode_ != QN_MODE_SYSTEM && m->program.watchers.count > 0;
    if (has_own_tick) {
        c->world.tick_ = qn_ticks_take(store, 1);
        m->begun = c->world.tick_;
    }
    c->world.era_ = store->ticks.era;
    begin_watching(c, m);
    begin_lending(c);
    if (has_own_tick) {
        store->ticks.loop = c->world.tick_;
        store->ticks.loop_writes = c->lending;
        store->ticks.loop_version = store->version;
    }
    if (m->program.sorted && !m->shared) {
        qn_lazy_plan_open_run(c);
    }
    qn_spans_begin(c, m, qn_matcher_has_plan(m));
}

qn_iter qn_query_iter(qn_query *query) {
    qn_iter it;
    if (query == NULL) {
        return (qn_iter){.status = QN_ERROR_INVALID, .cursor_.fetched = &nothing_fetched};
    }
    qn_run_begin(&it, query, query->world);
    return it;
}

qn_iter qn_query_iter_masked(qn_query *query) {
    qn_iter it = qn_query_iter(query);
    qn_masked_begin(&it.cursor_);
    return it;
}

qn_status qn_iter_end(qn_iter *it) {
    qn_cursor_ *c = &it->cursor_;
    c->ready_end = 0;
    c->ahead_end = 0;
    c->state = QN_CURSOR_OVER;
    c->fetched = &nothing_fetched;
    c->table = NULL;
    it->count = 0;
    if (c->world.core_ != NULL && QN_UNLIKELY(c->world.core_->shard != NULL)) {
        qn_shard_close_loop(&c->world, c, false);
    }
    if (c->lending || (c->world.tick_ != 0 && c->matcher != NULL)) {
        qn_run_end_lending(it);
    }
    if (QN_UNLIKELY(c->counts_as_sorted)) {
        qn_lazy_plan_close_run(c);
    }
    if (QN_UNLIKELY(c->workspace != NULL)) {
        qn_join_end(c);
    }
    if (c->world.round_ != 0) {
        it->status = qn_first_failure(it->status, qn_loop_end(&c->world));
    }
    return it->status;
}

// Renumbering ticks has left the run with stale ones, so it takes over the query's.
static void follow_era(qn_cursor_ *c) {
    const qn_matcher *m = c->matcher;
    if (QN_UNLIKELY(c->world.era_ != m->core->store.ticks.era)) {
        c->world.era_ = m->core->store.ticks.era;
        c->world.tick_ = c->world.tick_ == 0 ? 0 : m->begun;
        c->since = c->since == 0 ? 0 : m->seen;
    }
}

bool qn_run_finish(qn_iter *it) {
    qn_cursor_ *c = &it->cursor_;
    qn_matcher *m = c->matcher;
    if (QN_UNLIKELY(m->core->shard != NULL)) {
        qn_shard_close_loop(&c->world, c, true);
    }
    if (m->shared) {
        qn_atomic_store(&m->ended, 1);
    } else if (m->program.watchers.count > 0 && !m->idle) {
        follow_era(c);
        // Hidden entities may be another thread's to write, so a system's are noted when it ends.
        if (c->world.mode_ == QN_MODE_SYSTEM || qn_missed_note(m, m->seen)) {
            m->seen = QN_MAX(m->seen, c->world.tick_);
            qn_missed_consume(m);
        } else {
            it->status = qn_fail_memory(&c->world);
        }
    }
    qn_iter_end(it);
    return false;
}

QN_COLD static bool fail_as_stale(qn_iter *it) {
    const qn_cursor_ *c = &it->cursor_;
    const char *why = c->version != c->matcher->core->store.version
                          ? "the world's structure was changed; queue such changes through the "
                            "outermost iterator's `world`"
                          : "its parameters or its order were changed";
    it->status =
        qn_fail(&c->world, QN_ERROR_STATE, "during a run of \"%s\", %s", c->matcher->text, why);
    qn_iter_end(it);
    return false;
}

QN_NOINLINE static bool next_joined(qn_iter *it) {
    qn_status before = it->status;
    it->status = QN_OK;
    bool found = qn_join_next(it);
    bool failed = it->status != QN_OK;
    it->status = qn_first_failure(before, it->status);
    if (found) {
        return true;
    }
    // A run that failed has not seen all its changes.
    if (failed) {
        qn_iter_end(it);
        return false;
    }
    return qn_run_finish(it);
}

QN_NOINLINE static bool next_slowly(qn_iter *it) {
    qn_cursor_ *c = &it->cursor_;
    follow_era(c);
    c->fetched = c->matcher->fetched;
    c->ready_end = 0;
    c->coming = QN_TABLE_DEAD;
    if (QN_UNLIKELY(c->matcher->workspaces != NULL)) {
        return next_joined(it);
    }
    if (c->state == QN_CURSOR_DRIVER && c->matcher->packed && !c->masked) {
        it->count = qn_spans_next_packed(c, &it->entities);
        return it->count > 0 || qn_run_finish(it);
    }
    it->count = c->masked ? qn_masked_next(c) : qn_spans_next(c, true);
    if (it->count == 0) {
        return qn_run_finish(it);
    }
    c->place = c->table->number;
    c->entities = c->table->entities;
    it->entities = c->state == QN_CURSOR_RESOURCES ? &no_entity : c->entities + c->row;
    return true;
}

// Opens the way through the ready batches, on which the inlined qn_next then goes by itself.
QN_NOINLINE static bool next_ready(qn_iter *it) {
    qn_cursor_ *c = &it->cursor_;
    qn_matcher *m = c->matcher;
    // A share may end within its last span.
    uint32_t end = c->end - (c->end_row != QN_NO_INDEX);
    while (c->next < end && m->tables.items[c->next].table->count == 0) {
        c->next++;
    }
    if (c->next >= end || !m->tables.items[c->next].sure) {
        return next_slowly(it);
    }
    // The scheduler has filled those of a parallel system.
    if (!m->shared) {
        qn_ready_fill(m, c->next + 1);
    }
    c->ready = (const qn_ready_batch_ *const *)&m->ready.batches.items;
    c->ready_end = QN_MIN(m->ready.batches.count, end);
    c->fetched = m->ready.fetched;
    c->row = 0;
    assert(c->next < c->ready_end);
    const qn_ready_batch_ *batch = qn_cursor_take_ready_(c);
    assert(batch != NULL && batch->count == batch->table->count);
    it->entities = batch->entities;
    it->count = batch->count;
    return true;
}

// Most often the next span is a whole batch, and neither the first nor the last of a share.
QN_NOINLINE static bool next_span(qn_iter *it) {
    qn_cursor_ *c = &it->cursor_;
    if (QN_UNLIKELY(c->masked || c->state == QN_CURSOR_DRIVER || c->next >= c->end ||
                    (c->span_end | c->first_row) != 0)) {
        return next_slowly(it);
    }
    if (c->state == QN_CURSOR_TABLES && c->matcher->ready.in_use) {
        return next_ready(it);
    }
    if (QN_UNLIKELY(c->state != QN_CURSOR_PLAN || c->next + 1 == c->end ||
                    c->matcher->program.cuts_spans)) {
        return next_slowly(it);
    }
    const qn_span *span = &qn_spans_of(c)[c->next];
    uint32_t count = qn_span_end(span) - span->row;
    if (QN_UNLIKELY(!span->sure || count == 0)) {
        return next_slowly(it);
    }
    c->next++;
    c->table = span->table;
    c->place = span->table->number;
    c->row = span->row;
    c->target_base = span->target_base;
    it->entities = span->table->entities + span->row;
    it->count = count;
    return true;
}

QN_COLD static bool next_recorded(qn_iter *it) {
    if (!next_span(it)) {
        return false;
    }
    if (!qn_recorded_keep_batch(it)) {
        it->status = qn_failure(it->world);
        qn_iter_end(it);
        return false;
    }
    return true;
}

QN_COLD static bool next_in_shard(qn_iter *it) {
    if (!qn_shard_open_loop(it->cursor_.matcher, it->world, &it->cursor_)) {
        it->status = qn_failure(it->world);
        qn_iter_end(it);
        return false;
    }
    return next_span(it);
}

QN_NOINLINE static bool stay_ended(qn_iter *it) {
    qn_iter_end(it);
    return false;
}

// Every call in it is its last act, so that it saves no registers.
bool(qn_next)(qn_iter *it) {
    qn_cursor_ *c = &it->cursor_;
    const qn_matcher *m = c->matcher;
    if (QN_UNLIKELY(c->state <= QN_CURSOR_ONE)) {
        return stay_ended(it);
    }
    it->world = &c->world;
    if (QN_UNLIKELY(c->version != m->core->store.version || c->serial != m->serial)) {
        return fail_as_stale(it);
    }
    qn_plan_follow_stress(c->matcher);
    if (QN_UNLIKELY(m->core->store.recording)) {
        return next_recorded(it);
    }
    if (QN_UNLIKELY(m->core->shard != NULL)) {
        return next_in_shard(it);
    }
    return next_span(it);
}

// The query of a parallel system stays prepared for its run, and so leaves this to its plan.
static bool inherits_what_it_must(const qn_matcher *m, qn_entity entity) {
    for (uint32_t i = 0; i < m->program.binding_count; i++) {
        const qn_binding *binding = &m->program.bindings[i];
        if (binding->by_plan && binding->inherited &&
            qn_target_value(&m->core->store, binding, true, entity) == NULL) {
            return false;
        }
    }
    return true;
}

qn_match qn_query_match(qn_query *query, qn_entity entity, qn_iter *it) {
    if (query == NULL) {
        return QN_MATCH_FAILED;
    }
    qn_matcher *m = query->matcher;
    const qn_store *store = &m->core->store;
    if (it != NULL) {
        begin_empty(it, m, query->world);
        it->world = &it->cursor_.world;
    }
    if (qn_need_whole(query->world, "match one entity against a query") != QN_OK ||
        (it != NULL && !ready_to_write(m, query->world)) || !qn_query_ready(query, false)) {
        return QN_MATCH_FAILED;
    }
    const qn_record_ *record = qn_store_record(store, entity);
    if (record == NULL) {
        return QN_MATCH_DEAD;
    }
    for (uint32_t i = 0; qn_loans_any_noted(store) && i < m->program.watchers.count; i++) {
        qn_loans_settle_one(&m->core->store, m->program.watchers.items[i].info, entity);
    }
    // Another system may be writing the tables that the query cannot match, so none is looked into.
    if (m->idle || m->program.resources_only || m->verdicts.items[record->table] == QN_NO_ROW ||
        !(qn_filter_entity(m->program.filter, store, entity, m->seen) ||
          qn_missed_matches(m, entity))) {
        return QN_MATCH_NO;
    }
    if (QN_UNLIKELY(m->shared) && !inherits_what_it_must(m, entity)) {
        return QN_MATCH_NO;
    }
    if (QN_UNLIKELY(m->program.join != NULL)) {
        qn_match joined = qn_join_match(m, query->world, entity, it != NULL ? &it->cursor_ : NULL);
        if (joined != QN_MATCH_YES) {
            return joined;
        }
    }
    if (it == NULL) {
        return QN_MATCH_YES;
    }
    qn_cursor_ *c = &it->cursor_;
    c->state = QN_CURSOR_ONE;
    begin_watching(c, m);
    c->table = store->tables.items[record->table];
    c->place = record->table;
    c->row = record->row;
    begin_lending(c);
    it->entities = c->table->entities + c->row;
    it->count = 1;
    if (QN_UNLIKELY(store->recording) &&
        (!qn_recorded_keep_resources(it) || !qn_recorded_keep_batch(it))) {
        qn_iter_end(it);
        return QN_MATCH_FAILED;
    }
    for (uint32_t i = 0; m->program.target_count > 0 && i < m->program.binding_count; i++) {
        const qn_binding *binding = &m->program.bindings[i];
        if (m->syntax.fetches[i].relation_name != NULL) {
            c->targets[binding->target] =
                qn_target_value(store, binding, m->syntax.fetches[i].ancestor, entity);
        }
    }
    return QN_MATCH_YES;
}

bool qn_share_next(qn_matcher *m, uint32_t grain, qn_share *share) {
    assert(grain > 0 && grain % QN_BLOCK == 0);
    qn_cursor_ c;
    qn_spans_begin(&c, m, qn_matcher_has_plan(m));
    if (c.state == QN_CURSOR_RESOURCES) {
        return share->end_span++ == 0;
    }
    const qn_span *spans = qn_spans_of(&c);
    // If the share before it ended within a span, this one begins with the rest of that span.
    bool within = share->end_span > 0 && share->end_row != QN_NO_INDEX;
    *share = (qn_share){.first_span = share->end_span - within,
                        .first_row = within ? share->end_row : 0,
                        .end_row = QN_NO_INDEX};
    share->end_span = share->first_span;
    uint64_t rows = 0;
    while (share->end_span < c.end && rows < grain) {
        const qn_span *span = &spans[share->end_span];
        uint32_t first = span->row;
        if (share->end_span == share->first_span) {
            first = QN_MAX(first, share->first_row);
        }
        share->end_span++;
        // It stops at the end of a block, so that no two threads write the stamps of one.
        uint64_t stop = (first + (grain - rows) + QN_BLOCK - 1) / QN_BLOCK * QN_BLOCK;
        if (stop < qn_span_end(span)) {
            share->end_row = (uint32_t)stop;
            return true;
        }
        rows += qn_span_end(span) - first;
    }
    return rows > 0;
}

void qn_run_narrow(qn_iter *it, qn_share share) {
    qn_cursor_ *c = &it->cursor_;
    if (c->state == QN_CURSOR_TABLES || c->state == QN_CURSOR_PLAN) {
        c->next = share.first_span;
        c->end = share.end_span;
        c->first_row = share.first_row;
        c->end_row = share.end_row;
    }
}
