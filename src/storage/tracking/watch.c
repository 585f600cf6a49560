#include "storage/tracking/watch.h"

#include "base/sort.h"
#include "storage/links.h"
#include "storage/registry.h"

#include <assert.h>

typedef struct track_choice {
    qn_store *store;
    qn_track_kind kind;
} track_choice;

static bool start_column(qn_column *column, const qn_rows_in_use *used, void *context) {
    const track_choice *choice = context;
    if (column->capacity > 0 &&
        !qn_track_reserve(&choice->store->heap, &column->tracks[choice->kind], column->capacity)) {
        return false;
    }
    if (used->count > 0) {
        qn_track_mark_range(column->tracks[choice->kind], 0, used->count, used->count,
                            choice->store->tick);
    }
    return true;
}

static bool stop_column(qn_column *column, const qn_rows_in_use *used, void *context) {
    (void)used;
    const track_choice *choice = context;
    qn_heap_free(&choice->store->heap, column->tracks[choice->kind]);
    column->tracks[choice->kind] = NULL;
    return true;
}

static bool start_links(qn_store *store, qn_links *links, qn_track_kind kind) {
    if (!qn_track_reserve(&store->heap, &links->tracks[kind], links->ends.capacity)) {
        return false;
    }
    qn_side side = kind == QN_TRACK_SOURCES ? QN_SOURCES : QN_TARGETS;
    for (uint32_t slot = 0; slot < links->ends.capacity; slot++) {
        if (links->ends.items[slot].first[side] != 0) {
            qn_track_mark(links->tracks[kind], slot, store->tick);
        }
    }
    return true;
}

static bool start(qn_store *store, qn_info *info, qn_track_kind kind) {
    if (info->links != NULL) {
        return start_links(store, info->links, kind);
    }
    return qn_store_each_column(info, store, start_column, &(track_choice){store, kind});
}

static void stop(qn_store *store, qn_info *info, qn_track_kind kind) {
    if (info->links != NULL) {
        qn_heap_free(&store->heap, info->links->tracks[kind]);
        info->links->tracks[kind] = NULL;
    } else {
        qn_store_each_column(info, store, stop_column, &(track_choice){store, kind});
    }
}

bool qn_watch(qn_store *store, qn_info *info, qn_track_kind kind) {
    qn_notes_settle(store);
    if (info->watchers[kind] == 0) {
        if (!start(store, info, kind)) {
            stop(store, info, kind);
            return false;
        }
        store->infos.watching++;
    }
    info->watchers[kind]++;
    qn_store_refresh_info(store, info);
    return true;
}

void qn_unwatch(qn_store *store, qn_info *info, qn_track_kind kind) {
    assert(info->watchers[kind] > 0);
    if (--info->watchers[kind] == 0) {
        stop(store, info, kind);
        store->infos.watching++;
        qn_store_refresh_info(store, info);
    }
}

// Since its note, an entity may have moved, lost the component or died. Another in its slot was
// spawned at this same tick, so stamping that one changes nothing.
void qn_notes_stamp(qn_store *store) {
    const qn_notes_ *notes = &store->notes;
    const qn_record_ *records = store->index.records;
    for (size_t i = 0, count = notes->count; i < count;) {
        const uint64_t id = notes->items[i].id;
        const uint32_t table = records[qn_entity_slot(notes->items[i].entity)].table;
        // Most often the notes that follow are of the same column.
        uint32_t rows[QN_NOTES_];
        uint32_t row_count = 0;
        for (; i < count; i++) {
            const qn_record_ *record = &records[qn_entity_slot(notes->items[i].entity)];
            if (notes->items[i].id != id || record->table != table) {
                break;
            }
            rows[row_count++] = record->row;
        }
        const qn_column *column =
            qn_column_in(qn_store_info_or_none(store, (qn_component){.id = id}), table);
        if (column != NULL && column->tracks[QN_TRACK_CHANGED] != NULL) {
            qn_track_mark_listed(column->tracks[QN_TRACK_CHANGED], rows, row_count, store->tick);
        }
    }
    store->notes.count = 0;
}

void qn_stamp_notes_(qn_notes_ *notes) {
    qn_notes_stamp((qn_store *)((char *)notes - offsetof(qn_store, notes)));
}

bool qn_tick_keep(qn_store *store, uint32_t *tick) {
    // The second half is the scratch space for sorting.
    if (!qn_reserve(&store->heap, &store->ticks.kept, 2 * ((size_t)store->ticks.kept.count + 1))) {
        return false;
    }
    store->ticks.kept.items[store->ticks.kept.count++] = tick;
    return true;
}

void qn_tick_drop(qn_store *store, const uint32_t *tick) {
    for (uint32_t i = store->ticks.kept.count; i-- > 0;) {
        if (store->ticks.kept.items[i] == tick) {
            store->ticks.kept.items[i] = store->ticks.kept.items[--store->ticks.kept.count];
            return;
        }
    }
}

static int compare_ticks(const void *a, const void *b, void *context) {
    (void)context;
    uint32_t x = **(uint32_t *const *)a;
    uint32_t y = **(uint32_t *const *)b;
    return (x > y) - (x < y);
}

// One more than the number of kept ticks below it; zero stays zero. Stamps between the same two
// kept ticks become equal, which no reader can tell.
static uint32_t renumbered(const void *context, uint32_t stamp) {
    const qn_store *store = context;
    uint32_t low = 0;
    uint32_t high = store->ticks.kept.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (*store->ticks.kept.items[middle] < stamp) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return stamp == 0 ? 0 : low + 1;
}

static void renumber_tracks(const qn_store *store, qn_track *const *tracks, int kinds) {
    for (int kind = 0; kind < kinds; kind++) {
        if (tracks[kind] != NULL) {
            qn_track_renumber(tracks[kind], renumbered, store);
        }
    }
}

static bool renumber_column(qn_column *column, const qn_rows_in_use *used, void *store) {
    (void)used;
    renumber_tracks(store, column->tracks, QN_COLUMN_TRACKS);
    return true;
}

void qn_ticks_renumber(qn_store *store) {
    uint32_t **ticks = store->ticks.kept.items;
    uint32_t count = store->ticks.kept.count;
    if (count > 0) {
        qn_sort(&(qn_sorter){sizeof *ticks, compare_ticks, NULL, ticks + count}, ticks, count);
    }
    for (uint32_t i = 0; i < store->infos.count; i++) {
        qn_info *info = store->infos.items[i];
        qn_store_each_column(info, store, renumber_column, store);
        info->newest_change = renumbered(store, info->newest_change);
        if (info->links != NULL) {
            renumber_tracks(store, info->links->tracks, QN_TRACK_KINDS);
        }
    }
    // The kept ticks go last, since the stamps are mapped by their old values. Equal ones stay
    // equal.
    uint32_t old = 0;
    uint32_t new_tick = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (*ticks[i] != old) {
            old = *ticks[i];
            new_tick = i + 1;
        }
        *ticks[i] = new_tick;
    }
    store->tick = count + 1;
    store->ticks.loop = 0;
    store->ticks.era++;
}
