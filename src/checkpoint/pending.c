// Carrying the changes that systems have yet to see across a restore.
//
// Ticks never go back, so each system's query is moved to a new tick above all that the restore
// stamps, in its old order among the others, and its pending rows are stamped just above that.
#include "checkpoint/history.h"
#include "storage/tracking/watch.h"

typedef struct noting {
    qn_store *store;
    qn_pending *pending;
    qn_track_kind kind;
    uint32_t since;
    uint32_t member_bit;
    bool failed;
} noting;

static void note_track(noting *n, qn_track *const *track, uint32_t count) {
    for (uint32_t row = 0;
         !n->failed && (row = qn_track_next(*track, row, count, n->since)) < count;) {
        uint32_t first = row / QN_BLOCK * QN_BLOCK;
        uint64_t care =
            count - first < QN_BLOCK ? (UINT64_C(1) << (count - first)) - 1 : UINT64_MAX;
        qn_pending_rows rows = {track, qn_track_newer_rows(*track, first, care, n->since), first,
                                n->member_bit};
        n->failed = !qn_push(&n->store->heap, &n->pending->rows, rows);
        row = first + QN_BLOCK;
    }
}

static bool note_column(qn_column *column, const qn_rows_in_use *used, void *context) {
    noting *n = context;
    note_track(n, &column->tracks[n->kind], used->count);
    return true;
}

static void note_missed(noting *n, const qn_map *missed) {
    for (uint32_t i = 0; !n->failed && missed->count > 0 && i <= missed->mask; i++) {
        if (missed->entries[i].value != QN_NO_INDEX) {
            n->failed = !qn_push(&n->store->heap, &n->pending->missed, missed->entries[i]);
        }
    }
}

static void note_reader(const qn_reader *reader, void *context) {
    noting *n = context;
    qn_pending *pending = n->pending;
    // One that has never run sees everything, and will again.
    if (*reader->seen == 0) {
        return;
    }
    qn_pending_reader noted = {.id = reader->id,
                               .seen = *reader->seen,
                               .first = pending->rows.count,
                               .first_missed = pending->missed.count};
    note_missed(n, &reader->missed->entities);
    noted.end_missed = pending->missed.count;
    n->since = noted.seen;
    for (uint32_t i = 0; i < reader->watcher_count; i++) {
        const qn_info *info = reader->watchers[i].info;
        n->kind = reader->watchers[i].kind;
        n->member_bit = info->links != NULL ? info->member_bit : 0;
        if (!info->about.is.transient && info->links != NULL) {
            note_track(n, &info->links->tracks[n->kind], info->links->ends.capacity);
        } else if (!info->about.is.transient) {
            qn_store_each_column(info, n->store, note_column, n);
        }
    }
    noted.end = pending->rows.count;
    n->failed = n->failed || !qn_push(&n->store->heap, &pending->readers, noted);
    qn_pending_reader *readers = pending->readers.items;
    for (uint32_t i = pending->readers.count - 1; !n->failed && i > 0; i--) {
        if (readers[i - 1].seen <= noted.seen) {
            break;
        }
        readers[i] = readers[i - 1];
        readers[i - 1] = noted;
    }
}

bool qn_pending_note(qn_core *core, qn_pending *pending) {
    noting n = {.store = &core->store, .pending = pending};
    if (core->queries.each_system_reader != NULL) {
        core->queries.each_system_reader(core, note_reader, &n);
    }
    return !n.failed;
}

typedef struct replaying {
    const qn_pending *pending;
    uint32_t tick;
} replaying;

// What is transient is not restored, so what is pending of it now must stay so.
static void keep_pending(const qn_watcher *watcher, uint32_t since, uint32_t tick) {
    const qn_links *links = watcher->info->links;
    const qn_sparse *sparse = watcher->info->sparse;
    qn_track *track = (links != NULL ? links->tracks : sparse->column.tracks)[watcher->kind];
    uint32_t count = links != NULL ? links->ends.capacity : sparse->set.count;
    for (uint32_t row = 0; (row = qn_track_next(track, row, count, since)) < count; row++) {
        qn_track_mark(track, row, tick);
    }
}

static void move_reader(const qn_reader *reader, void *context) {
    const replaying *r = context;
    uint32_t seen = 0;
    if (reader->missed->entities.count > 0) {
        qn_map_clear(&reader->missed->entities);
    }
    reader->missed->look_again = true;
    for (uint32_t i = 0; i < r->pending->readers.count; i++) {
        const qn_pending_reader *noted = &r->pending->readers.items[i];
        if (noted->id != reader->id) {
            continue;
        }
        seen = r->tick + i;
        // The map has held these before, so it has the room.
        for (uint32_t j = noted->first_missed; j < noted->end_missed; j++) {
            const qn_map_entry *entry = &r->pending->missed.items[j];
            qn_map_put(&reader->missed->entities, entry->key, entry->value);
        }
    }
    for (uint32_t i = 0; seen != 0 && i < reader->watcher_count; i++) {
        if (reader->watchers[i].info->about.is.transient) {
            keep_pending(&reader->watchers[i], *reader->seen, seen + 1);
        }
    }
    *reader->seen = seen;
}

void qn_pending_replay(qn_core *core, const qn_pending *pending, uint32_t tick) {
    for (uint32_t i = 0; i < pending->readers.count; i++) {
        const qn_pending_reader *reader = &pending->readers.items[i];
        for (uint32_t j = reader->first; j < reader->end; j++) {
            const qn_pending_rows *rows = &pending->rows.items[j];
            if (*rows->track != NULL) {
                qn_track_mark_rows(*rows->track, rows->first, rows->rows, tick + i + 1);
            }
            // Only a member's despawn clears its stamps, and a revived one may have no link left.
            QN_FOR_BITS(row, rows->member_bit != 0 ? rows->rows : 0) {
                core->store.slots.members.items[rows->first + row] |= rows->member_bit;
            }
        }
    }
    if (core->queries.each_system_reader != NULL) {
        core->queries.each_system_reader(core, move_reader, &(replaying){pending, tick});
    }
}
