#include "checkpoint/pending.h"

#include "storage/tracking/watch.h"

#include <assert.h>

typedef struct pending_noter {
    qn_store *store;
    qn_pending *pending;
    bool failed;
    // Of the change term whose rows are being noted:
    qn_track_kind kind;
    uint32_t since;
    uint32_t member_bit;
} pending_noter;

// Notes the rows that are newer than `since`, a block at a time.
static bool note_track(const pending_noter *noter, qn_track *const *track, uint32_t count) {
    uint32_t row = qn_track_next(*track, 0, count, noter->since);
    while (row < count) {
        uint32_t first = row / QN_BLOCK * QN_BLOCK;
        uint64_t care = qn_bit_range(0, QN_MIN(count - first, QN_BLOCK));
        qn_pending_rows rows = {.track = track,
                                .rows = qn_track_newer_rows(*track, first, care, noter->since),
                                .first = first,
                                .member_bit = noter->member_bit};
        if (!qn_push(&noter->store->heap, &noter->pending->rows, rows)) {
            return false;
        }
        row = qn_track_next(*track, first + QN_BLOCK, count, noter->since);
    }
    return true;
}

static bool note_column(qn_column *column, const qn_rows_in_use *used, void *context) {
    const pending_noter *noter = context;
    return note_track(noter, &column->tracks[noter->kind], used->count);
}

static bool note_watcher(pending_noter *noter, const qn_change_watch *watcher) {
    const qn_info *info = watcher->info;
    if (info->about.is.transient) {
        return true;
    }
    noter->kind = watcher->kind;
    if (info->links != NULL) {
        noter->member_bit = info->member_bit;
        return note_track(noter, &info->links->tracks[watcher->kind], info->links->ends.capacity);
    }
    noter->member_bit = 0;
    return qn_store_each_column(info, noter->store, note_column, noter);
}

static bool note_missed(const pending_noter *noter, const qn_map *missed) {
    if (missed->count == 0) {
        return true;
    }
    for (uint32_t i = 0; i < missed->size; i++) {
        qn_map_entry entry = missed->entries[i];
        if (entry.value != QN_NO_INDEX &&
            !qn_push(&noter->store->heap, &noter->pending->missed, entry)) {
            return false;
        }
    }
    return true;
}

// Keeps the readers in the order of their ticks.
static bool insert_reader(const qn_heap *heap, qn_pending *pending, qn_pending_reader reader) {
    if (!qn_push(heap, &pending->readers, reader)) {
        return false;
    }
    qn_pending_reader *readers = pending->readers.items;
    uint32_t place = pending->readers.count - 1;
    while (place > 0 && readers[place - 1].seen > reader.seen) {
        readers[place] = readers[place - 1];
        place--;
    }
    readers[place] = reader;
    return true;
}

static bool note_reader(pending_noter *noter, const qn_reader *reader) {
    qn_pending *pending = noter->pending;
    qn_pending_reader noted = {.id = reader->id,
                               .seen = *reader->seen,
                               .first = pending->rows.count,
                               .first_missed = pending->missed.count};
    if (!note_missed(noter, &reader->missed->entities)) {
        return false;
    }
    noter->since = noted.seen;
    for (uint32_t i = 0; i < reader->watcher_count; i++) {
        if (!note_watcher(noter, &reader->watchers[i])) {
            return false;
        }
    }
    noted.end = pending->rows.count;
    noted.end_missed = pending->missed.count;
    return insert_reader(&noter->store->heap, pending, noted);
}

static void visit_reader(const qn_reader *reader, void *context) {
    pending_noter *noter = context;
    // One that has never run sees everything, and will again.
    if (!noter->failed && *reader->seen != 0) {
        noter->failed = !note_reader(noter, reader);
    }
}

bool qn_pending_note(qn_core *core, qn_pending *pending) {
    pending_noter noter = {.store = &core->store, .pending = pending};
    if (core->queries.each_system_reader != NULL) {
        core->queries.each_system_reader(core, visit_reader, &noter);
    }
    return !noter.failed;
}

void qn_pending_free(const qn_heap *heap, qn_pending *pending) {
    qn_heap_free(heap, pending->readers.items);
    qn_heap_free(heap, pending->rows.items);
    qn_heap_free(heap, pending->missed.items);
}

typedef struct pending_replay {
    const qn_pending *pending;
    uint32_t tick;
} pending_replay;

// What is transient is not restored, so what is pending of it now must stay so.
static void keep_pending(const qn_change_watch *watcher, uint32_t since, uint32_t tick) {
    const qn_links *links = watcher->info->links;
    const qn_sparse *sparse = watcher->info->sparse;
    assert(links != NULL || sparse != NULL);
    qn_track *track =
        links != NULL ? links->tracks[watcher->kind] : sparse->column.tracks[watcher->kind];
    uint32_t count = links != NULL ? links->ends.capacity : sparse->set.count;
    QN_FOR_NEWER_ROWS(row, track, count, since) {
        qn_track_mark(track, row, tick);
    }
}

static uint32_t find_reader(const qn_pending *pending, uint64_t id) {
    for (uint32_t i = 0; i < pending->readers.count; i++) {
        if (pending->readers.items[i].id == id) {
            return i;
        }
    }
    return QN_NO_INDEX;
}

static void move_reader(const qn_reader *reader, void *context) {
    const pending_replay *replay = context;
    if (reader->missed->entities.count > 0) {
        qn_map_clear(&reader->missed->entities);
    }
    reader->missed->look_again = true;

    uint32_t place = find_reader(replay->pending, reader->id);
    if (place == QN_NO_INDEX) {
        // It had not run when the checkpoint was taken, so it sees everything again.
        *reader->seen = 0;
        return;
    }
    // The map has held these before, so it has the room.
    const qn_pending_reader *noted = &replay->pending->readers.items[place];
    for (uint32_t i = noted->first_missed; i < noted->end_missed; i++) {
        const qn_map_entry *entry = &replay->pending->missed.items[i];
        qn_map_put(&reader->missed->entities, entry->key, entry->value);
    }
    uint32_t seen = replay->tick + place;
    for (uint32_t i = 0; i < reader->watcher_count; i++) {
        if (reader->watchers[i].info->about.is.transient) {
            keep_pending(&reader->watchers[i], *reader->seen, seen + 1);
        }
    }
    *reader->seen = seen;
}

static void stamp_rows(qn_store *store, const qn_pending_rows *rows, uint32_t tick) {
    if (*rows->track != NULL) {
        qn_track_mark_rows(*rows->track, rows->first, rows->rows, tick);
    }
    if (rows->member_bit == 0) {
        return;
    }
    // Only a member's despawn clears its stamps, and a revived one may have no link left.
    QN_FOR_BITS(row, rows->rows) {
        store->slots.members.items[rows->first + row] |= rows->member_bit;
    }
}

void qn_pending_replay(qn_core *core, const qn_pending *pending, uint32_t tick) {
    // Reader `i` gets the tick `tick + i`, and its rows the next. Those before it then see its rows
    // too, which is right: they were further behind.
    for (uint32_t i = 0; i < pending->readers.count; i++) {
        const qn_pending_reader *reader = &pending->readers.items[i];
        for (uint32_t j = reader->first; j < reader->end; j++) {
            stamp_rows(&core->store, &pending->rows.items[j], tick + i + 1);
        }
    }
    if (core->queries.each_system_reader != NULL) {
        core->queries.each_system_reader(core, move_reader, &(pending_replay){pending, tick});
    }
}
