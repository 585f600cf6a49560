#include "index/follower.h"

#include "storage/tracking/watch.h"
#include "world/access/log.h"
#include "world/core/catch_up.h"
#include "world/shard/rules.h"

// The journal has outgrown the world, so starting anew will cost no more than reading it would.
static bool give_up(void *context) {
    qn_follower *follower = context;
    qn_log_entry entry;
    while (qn_log_next(follower->log, &entry)) {
        follower->lost = true;
    }
    return true;
}

bool qn_follower_begin(qn_follower *follower, qn_core *core, qn_info *info) {
    qn_store *store = &core->store;
    *follower = (qn_follower){.core = core, .info = info, .lost = true};
    if (!qn_tick_keep(store, &follower->seen)) {
        return false;
    }
    qn_log *log =
        qn_log_open(core, &(qn_log_desc){.components = &info->about.component, .count = 1});
    if (log != NULL && qn_watch(store, info, QN_TRACK_CHANGED)) {
        follower->log = log;
        qn_log_set_drain(log, give_up, follower);
        return true;
    }
    if (log != NULL) {
        qn_log_close(log);
    }
    qn_tick_drop(store, &follower->seen);
    return false;
}

void qn_follower_end(qn_follower *follower) {
    qn_store *store = &follower->core->store;
    qn_unwatch(store, follower->info, QN_TRACK_CHANGED);
    qn_log_close(follower->log);
    qn_tick_drop(store, &follower->seen);
    qn_heap_free(&store->heap, (const void *)follower->hiders.items);
}

uint32_t qn_follower_settle_loans(qn_store *store, const qn_info *info) {
    if (!qn_loans_any_noted_of(store, info)) {
        return 0;
    }
    // They get the tick that they would have got at the end of an open loop.
    uint32_t tick = qn_ticks_of_open_loop(store);
    if (tick == 0 || !(store->ticks.loop_writes || store->loans.own_tick_used)) {
        tick = store->tick;
    }
    uint32_t count = store->loans.noted.count;
    qn_loans_stamp_written(store, tick);
    return count;
}

static void meet_column(qn_info *info, const qn_column *column) {
    qn_track *track = column->tracks[QN_TRACK_CHANGED];
    if (track != NULL) {
        track->newest_of_all = &info->newest_change;
        info->newest_change = QN_MAX(info->newest_change, track->newest);
    }
}

// Has every column report its stamps to the component, so that one look tells whether any is new.
// A column gets its first row only with a change of structure.
static void meet_columns(qn_info *info) {
    if (info->sparse != NULL) {
        meet_column(info, &info->sparse->column);
    }
    for (const qn_column *column = info->first_column; column != NULL; column = column->next) {
        meet_column(info, column);
    }
}

static bool may_hide_any(const qn_follower *follower, const qn_info *hider) {
    if (hider->sparse != NULL) {
        return hider->sparse->set.count > 0;
    }
    const qn_info *info = follower->info;
    for (const qn_column *column = hider->first_column; column != NULL; column = column->next) {
        if (follower->core->store.tables.items[column->table]->count > 0 &&
            (info->sparse != NULL || qn_column_in(info, column->table) != NULL)) {
            return true;
        }
    }
    return false;
}

static bool find_hiders(qn_follower *follower) {
    const qn_store *store = &follower->core->store;
    if (follower->hiders_revision != store->infos.revision) {
        follower->hiders.count = 0;
        for (uint32_t i = 0; i < store->infos.count; i++) {
            const qn_info *info = store->infos.items[i];
            bool hides =
                (info->about.is.hides && !qn_is_ghost_tag(info)) || info == follower->info->off_tag;
            if (hides && !qn_push(&store->heap, &follower->hiders, info)) {
                return false;
            }
        }
        follower->hiders_revision = store->infos.revision;
    }
    follower->any_hidden = false;
    for (uint32_t i = 0; i < follower->hiders.count; i++) {
        follower->any_hidden |= may_hide_any(follower, follower->hiders.items[i]);
    }
    return true;
}

bool qn_follower_hides(const qn_follower *follower, qn_entity entity) {
    if (!follower->any_hidden) {
        return false;
    }
    const qn_record_ *record = qn_record_of(&follower->core->store, entity);
    for (uint32_t i = 0; i < follower->hiders.count; i++) {
        if (qn_entity_has(follower->hiders.items[i], entity, record)) {
            return true;
        }
    }
    return false;
}

typedef struct column_reader {
    const qn_follower *follower;
    const qn_follower_calls *calls;
    void *owner;
    qn_followed_rows batch;
} column_reader;

static bool hand_over(column_reader *reader) {
    bool put = reader->batch.count == 0 || reader->calls->put(reader->owner, &reader->batch);
    reader->batch.count = 0;
    return put;
}

// Reads the group of blocks that begins at the row `group`, of a column with `count` rows.
static bool read_group(column_reader *reader, uint32_t group, uint32_t count) {
    const qn_follower *follower = reader->follower;
    qn_followed_rows *batch = &reader->batch;
    const qn_track *track = batch->column->tracks[QN_TRACK_CHANGED];
    uint64_t blocks = qn_bit_range(0, QN_MIN((count - group - 1) / QN_BLOCK + 1, 64));
    if (!follower->lost) {
        blocks = qn_track_newer_blocks(track, group, blocks, follower->seen);
    }
    QN_FOR_BITS(block, blocks) {
        uint32_t first = group + (uint32_t)block * QN_BLOCK;
        uint64_t rows = qn_bit_range(0, QN_MIN(count - first, QN_BLOCK));
        if (!follower->lost) {
            rows = qn_track_newer_rows(track, first, rows, follower->seen);
        }
        uint32_t listed = batch->count;
        QN_FOR_BITS(row, rows) {
            batch->rows[listed++] = first + (uint32_t)row;
        }
        batch->count = listed;
        if (listed > QN_FOLLOWED_ROWS - QN_BLOCK && !hand_over(reader)) {
            return false;
        }
    }
    return true;
}

static bool read_column(column_reader *reader, const qn_column *column, const qn_entity *entities,
                        uint32_t count) {
    const qn_follower *follower = reader->follower;
    if (count == 0 ||
        (!follower->lost && column->tracks[QN_TRACK_CHANGED]->newest <= follower->seen)) {
        return true;
    }
    reader->batch.column = column;
    reader->batch.entities = entities;
    reader->batch.count = 0;
    for (size_t group = 0; group < count; group += QN_GROUP) {
        if (!read_group(reader, (uint32_t)group, count)) {
            return false;
        }
    }
    return hand_over(reader);
}

static bool read_values(const qn_follower *follower, const qn_follower_calls *calls, void *owner) {
    const qn_info *info = follower->info;
    column_reader reader;
    reader.follower = follower;
    reader.calls = calls;
    reader.owner = owner;
    if (info->sparse != NULL) {
        const qn_sparse *sparse = info->sparse;
        return read_column(&reader, &sparse->column, sparse->set.entities, sparse->set.count);
    }
    for (const qn_column *column = info->first_column; column != NULL; column = column->next) {
        const qn_table *table = follower->core->store.tables.items[column->table];
        if (!read_column(&reader, column, table->entities, table->count)) {
            return false;
        }
    }
    return true;
}

// An entity that has got the component again since its removal has a new stamp, so removals can all
// go first.
static void read_removals(const qn_follower *follower, const qn_follower_calls *calls,
                          void *owner) {
    if (follower->lost) {
        calls->clear(owner);
    }
    for (qn_log_entry entry; qn_log_next(follower->log, &entry);) {
        assert(entry.kind == QN_LOG_REMOVE);
        calls->remove(owner, qn_entity_slot(entry.entity));
    }
}

bool qn_follower_catch_up(qn_follower *follower, const qn_follower_calls *calls, void *owner) {
    qn_core *core = follower->core;
    qn_store *store = &core->store;
    qn_notes_settle(store);
    qn_follower_settle_loans(store, follower->info);
    if (follower->lost || follower->version != store->version) {
        if (!find_hiders(follower)) {
            return false;
        }
        read_removals(follower, calls, owner);
        follower->version = store->version;
        meet_columns(follower->info);
    }
    if (!follower->lost && !qn_follower_has_stamps_to_read(follower)) {
        return true;
    }
    follower->lost = !read_values(follower, calls, owner);
    if (follower->lost) {
        return false;
    }
    follower->seen = qn_tick_after_catching_up(core, follower->seen);
    return true;
}

qn_status qn_need_declared_search(const qn_world *world, const qn_info *info) {
    const qn_scope *scope = world->scope_;
    for (uint32_t i = 0; world->mode_ == QN_MODE_SYSTEM && i < scope->searched_count; i++) {
        if (scope->searched[i] == info) {
            return QN_OK;
        }
    }
    return qn_fail_once(world, qn_summand_(info->id) - 1, QN_ERROR_STATE,
                        "to search %s, a system that is not exclusive must name it in its "
                        "`searches`, and use its iterator's world",
                        info->name);
}
