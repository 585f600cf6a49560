#include "grid/roll.h"

#include "world/random/keys.h"

enum {
    KEYS_A_DRAW = 256
};

// A bit for each of up to 64 cells. Finding them takes no branch and no store.
static uint64_t find_wanted_cells(const uint32_t *cells, size_t count, const uint64_t *wanted) {
    uint64_t found = 0;
    for (size_t i = count; i > 0; i--) {
        found = found * 2 + qn_cell_set_has(wanted, cells[i - 1]);
    }
    return found;
}

static void keep_wanted(qn_board_run *run, const uint64_t *wanted) {
    size_t kept = 0;
    for (size_t first = 0; first < run->rows.count; first += 64) {
        const size_t count = QN_MIN(run->rows.count - first, 64);
        QN_FOR_BITS(bit, find_wanted_cells(run->cells + first, count, wanted)) {
            run->cells[kept] = run->cells[first + bit];
            run->rows.rows[kept++] = run->rows.rows[first + bit];
        }
    }
    run->rows.count = kept;
}

qn_status qn_roll_gather(qn_roll *roll, const qn_board *board, qn_query *query,
                         const uint64_t *wanted) {
    qn_board_run run;
    qn_board_begin(&run, query);
    while (qn_board_next(board, &run)) {
        if (!qn_reserve(board->heap, &roll->dwellers, roll->dwellers.count + run.rows.count)) {
            qn_iter_end(&run.it);
            return qn_fail_memory(board->world);
        }
        if (wanted != NULL) {
            keep_wanted(&run, wanted);
        }
        uint32_t count = roll->dwellers.count;
        for (size_t i = 0; i < run.rows.count; i++) {
            const qn_entity entity = run.it.entities[run.rows.rows[i]];
            roll->dwellers.items[count++] = (qn_dweller){entity, run.cells[i]};
        }
        roll->dwellers.count = count;
    }
    return run.it.status;
}

// No two have one slot, so each one's place is the number of lower slots that are taken.
static bool order_by_slot(qn_roll *roll, const qn_heap *heap, size_t slots) {
    const uint32_t count = roll->dwellers.count;
    uint64_t *taken = roll->taken;
    qn_dweller *ordered = qn_heap_resize(heap, NULL, count, sizeof *ordered);
    if (ordered == NULL) {
        return false;
    }
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t slot = qn_entity_slot(roll->dwellers.items[i].entity);
        taken[slot / 64] |= UINT64_C(1) << slot % 64;
        roll->places[slot] = i;
    }
    uint32_t placed = 0;
    for (size_t word = 0; word <= slots / 64; word++) {
        QN_FOR_BITS(bit, taken[word]) {
            ordered[placed++] = roll->dwellers.items[roll->places[word * 64 + bit]];
        }
    }
    assert(placed == count);
    qn_heap_free(heap, roll->dwellers.items);
    roll->dwellers.items = ordered;
    roll->dwellers.capacity = count;
    return true;
}

qn_status qn_roll_order(qn_roll *roll, const qn_board *board) {
    const size_t slots = qn_store_of(board->world)->index.record_count;
    roll->places = qn_heap_resize(board->heap, NULL, slots, sizeof *roll->places);
    roll->taken = qn_heap_zeroed(board->heap, slots / 64 + 1, sizeof *roll->taken);
    if (roll->taken == NULL || roll->places == NULL || !order_by_slot(roll, board->heap, slots)) {
        return qn_fail_memory(board->world);
    }
    return QN_OK;
}

void qn_roll_free(qn_roll *roll, const qn_board *board) {
    qn_heap_free(board->heap, roll->dwellers.items);
    qn_heap_free(board->heap, roll->taken);
    qn_heap_free(board->heap, roll->places);
}

// Fisher and Yates: each dweller in turn swaps with itself or an earlier one, which its own key
// picks.
void qn_roll_shuffle(qn_roll *roll, const qn_board *board, const qn_random *random) {
    qn_dweller *dwellers = roll->dwellers.items;
    for (uint32_t first = 0; first < roll->dwellers.count; first += KEYS_A_DRAW) {
        const uint32_t count = QN_MIN(roll->dwellers.count - first, KEYS_A_DRAW);
        uint64_t keys[KEYS_A_DRAW];
        for (uint32_t i = 0; i < count; i++) {
            keys[i] = dwellers[first + i].entity;
        }
        qn_random_keys_for(board->world, random, keys, count);
        for (uint32_t i = 0; i < count; i++) {
            const uint32_t chosen = qn_pick_below(keys[i], first + i + 1);
            const qn_dweller next = dwellers[first + i];
            dwellers[first + i] = dwellers[chosen];
            dwellers[chosen] = next;
        }
    }
}
