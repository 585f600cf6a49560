#include "query/match/shortlist/listed.h"

#include "base/sort.h"
#include "index/follower.h"
#include "query/match/cursor_state.h"
#include "storage/tracking/watch.h"

enum {
    // Looking at a stamp or a loan costs what testing this many rows does.
    ROWS_A_LOOK = 16,
    FREE_LOOKS = 64
};

static const uint64_t no_rank = UINT64_MAX;

static int compare_ranks(const void *a, const void *b, void *context) {
    (void)context;
    uint64_t x = ((const qn_candidate *)a)->rank;
    uint64_t y = ((const qn_candidate *)b)->rank;
    return (x > y) - (x < y);
}

void qn_listed_sort(qn_candidate *candidates, size_t count) {
    qn_sorter sorter = {sizeof *candidates, compare_ranks, NULL, candidates + count};
    qn_sort(&sorter, candidates, count);
}

QN_COLD static void go_on_as_scan(qn_cursor_ *c) {
    const qn_matcher *m = c->matcher;
    c->state = m->driver != NULL ? QN_CURSOR_DRIVER : QN_CURSOR_TABLES;
    c->end = m->tables.count;
    c->next = 0;
    if (c->listed_rank == 0) {
        return;
    }
    if (m->driver != NULL) {
        c->next = (uint32_t)c->listed_rank;
        return;
    }
    while (m->tables.items[c->next].table != c->table) {
        c->next++;
    }
    c->first_row = (uint32_t)c->listed_rank;
}

// Whether any value that an index was asked about may have been written since.
static bool find_writes(qn_cursor_ *c) {
    const qn_shortlist *list = &c->matcher->shortlist;
    qn_core *core = c->matcher->core;
    bool any = false;
    for (uint32_t i = 0; i < list->indexed.count; i++) {
        const qn_info *info = list->indexed.items[i];
        qn_notes_settle(&core->store);
        if (!core->schedule.in_segment) {
            c->listed_work += qn_follower_settle_loans(&core->store, info);
        }
        any |= qn_atomic_load(&info->newest_change) > list->quiet_up_to;
    }
    return any;
}

static void offer_stamped(qn_cursor_ *c, const qn_column *column, const qn_entity *entities,
                          uint32_t count, qn_candidate *first) {
    const qn_matcher *m = c->matcher;
    c->listed_work++;
    if (column == NULL) {
        return;
    }
    QN_FOR_NEWER_ROWS(row, column->tracks[QN_TRACK_CHANGED], count, m->shortlist.since) {
        qn_candidate written;
        if (qn_listed_locate(m, m->driver, entities[row], &written) &&
            written.rank >= c->listed_rank && written.rank < first->rank) {
            *first = written;
        }
        c->listed_work++;
    }
}

// Replaces `first` if the run comes to a written value before it.
static void offer_written(qn_cursor_ *c, qn_candidate *first) {
    const qn_matcher *m = c->matcher;
    for (uint32_t i = 0; i < m->shortlist.indexed.count; i++) {
        const qn_info *info = m->shortlist.indexed.items[i];
        const qn_sparse *sparse = info->sparse;
        if (sparse != NULL) {
            offer_stamped(c, &sparse->column, sparse->set.entities, sparse->set.count, first);
            continue;
        }
        for (uint32_t j = 0; j < m->tables.count; j++) {
            const qn_table *table = m->tables.items[j].table;
            offer_stamped(c, qn_column_in(info, table->number), table->entities, table->count,
                          first);
        }
    }
}

// The row after those of the cursor's table that a scan would test together with a candidate.
static uint32_t end_of_stretch(const qn_cursor_ *c, qn_candidate first) {
    const uint32_t last_of_unit = (c->tests_in_bulk ? QN_MAX_MASKED_ROWS : QN_BLOCK) - 1;
    const uint32_t end = QN_MIN(first.row | last_of_unit, c->table->count - 1) + 1;
    if (c->matcher->driver == NULL) {
        return end;
    }
    // A driver's span lasts while its set and the table go side by side.
    const qn_sparse_ *set = &c->matcher->driver->info->sparse->set;
    uint32_t row = first.row + 1;
    uint64_t place = first.rank + 1;
    while (row < end && place < set->count && set->entities[place] == c->table->entities[row]) {
        row++;
        place++;
    }
    return row;
}

// A sorted query's candidates may be in any order, and are all tested before its loop begins.
static bool next_neighbours(qn_cursor_ *c) {
    const qn_shortlist *list = &c->matcher->shortlist;
    if (c->next == list->candidates.count) {
        return false;
    }
    const qn_candidate first = list->candidates.items[c->next++];
    c->table = c->matcher->core->store.tables.items[first.table];
    c->span_row = first.row;
    c->span_end = first.row + 1;
    for (; c->next < list->candidates.count; c->next++, c->span_end++) {
        const qn_candidate *next = &list->candidates.items[c->next];
        if (next->table != first.table || next->row != c->span_end) {
            break;
        }
    }
    return true;
}

static bool can_go_on(const qn_cursor_ *c) {
    const qn_shortlist *list = &c->matcher->shortlist;
    const qn_store *store = &c->matcher->core->store;
    // A run of the same query, begun within this one, makes the shortlist anew.
    return c->end == list->edition && list->era == store->ticks.era &&
           list->watching == store->infos.watching &&
           c->listed_work <= FREE_LOOKS + store->index.record_count / ROWS_A_LOOK;
}

bool qn_listed_next_span(qn_cursor_ *c) {
    const qn_shortlist *list = &c->matcher->shortlist;
    c->sure = false;
    if (c->matcher->program.sorted) {
        return next_neighbours(c);
    }
    if (!can_go_on(c)) {
        go_on_as_scan(c);
        return false;
    }
    qn_candidate first = {.rank = no_rank};
    if (c->next < list->candidates.count) {
        first = list->candidates.items[c->next];
    }
    const bool written = find_writes(c);
    if (written) {
        offer_written(c, &first);
    }
    if (first.rank == no_rank) {
        return false;
    }
    c->table = c->matcher->core->store.tables.items[first.table];
    const uint32_t end = end_of_stretch(c, first);
    c->listed_rank = first.rank + (end - first.row);
    c->span_row = c->tests_in_bulk ? first.row / QN_BLOCK * QN_BLOCK : first.row;
    for (; c->next < list->candidates.count; c->next++) {
        if (list->candidates.items[c->next].rank >= c->listed_rank) {
            break;
        }
        c->span_end = list->candidates.items[c->next].row + 1;
    }
    if (written) {
        c->span_end = end;
    }
    return true;
}
