#include "query/join/shortcut.h"

#include "base/sort.h"

enum {
    FEWEST_CANDIDATES = 32,
    CANDIDATES_PER_STEP = 8 // so a shortcut that fails adds little to the run
};

static int compare_places(const void *a, const void *b, void *context) {
    (void)context;
    uint64_t x = *(const uint64_t *)a;
    uint64_t y = *(const uint64_t *)b;
    return (x > y) - (x < y);
}

static bool list_places(qn_workspace *workspace, const qn_found *found) {
    const qn_store *store = &workspace->run.core->store;
    // The second half is scratch for the sort.
    if (!qn_reserve(&store->heap, &workspace->places, 2 * found->count + 1)) {
        return false;
    }
    uint64_t *places = workspace->places.items;
    for (size_t i = 0; i < found->count; i++) {
        const qn_record_ *record = qn_record_of(store, found->entities[i]);
        places[i] = qn_pair(record->table, record->row);
    }
    qn_sort(&(qn_sorter){sizeof *places, compare_places, NULL, places + found->count}, places,
            found->count);
    workspace->places.count = (uint32_t)found->count;
    return true;
}

// A driver's candidates are few already, and are not counted without going through them.
static size_t count_candidates(const qn_matcher *m) {
    size_t count = 0;
    if (m->driver != NULL) {
        return 0;
    }
    for (uint32_t i = 0; i < m->tables.count; i++) {
        count += m->tables.items[i].table->count;
    }
    return count;
}

bool qn_shortcuts_try(const qn_matcher *m, qn_workspace *workspace) {
    qn_execution *run = &workspace->run;
    const qn_join *join = run->join;
    if (workspace->has_tried_shortcuts || join->shortcut_count == 0) {
        return true;
    }
    size_t candidates = count_candidates(m);
    for (uint32_t i = 0; candidates >= FEWEST_CANDIDATES && i < join->shortcut_count; i++) {
        const qn_operator *shortcut = join->shortcuts[i];
        run->budget = candidates / CANDIDATES_PER_STEP;
        qn_operator_step(run, shortcut, false);
        run->budget = SIZE_MAX;
        if (run->failure == QN_ERROR_LIMIT) {
            run->failure = QN_OK;
            continue;
        }
        if (run->failure != QN_OK || !list_places(workspace, &qn_state_of(run, shortcut)->found)) {
            return qn_execution_fail(run, QN_ERROR_MEMORY);
        }
        workspace->shortcut = shortcut;
        break;
    }
    workspace->has_tried_shortcuts = true;
    return true;
}

uint32_t qn_shortcut_next_row(const qn_workspace *workspace, const qn_table *table, uint32_t row,
                              uint32_t end) {
    const uint64_t *places = workspace->places.items;
    const uint64_t wanted = qn_pair(table->number, row);
    uint32_t low = 0;
    uint32_t high = workspace->places.count;
    while (low < high) {
        uint32_t middle = low + (high - low) / 2;
        if (places[middle] < wanted) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    bool found = low < workspace->places.count && places[low] < qn_pair(table->number, end);
    return found ? (uint32_t)places[low] : end;
}
