#include "grid/roll.h"

static qn_status gather_dwellers(qn_roll *roll, const qn_board *board, qn_query *query,
                                 const uint32_t *wanted) {
    qn_board_run run;
    qn_board_begin(&run, query);
    while (qn_board_next(board, &run)) {
        if (!qn_reserve(board->heap, &roll->dwellers, roll->dwellers.count + run.rows.count)) {
            qn_iter_end(&run.it);
            return qn_fail_memory(board->world);
        }
        // Each is written, and only the wanted ones are counted, which takes no branch.
        uint32_t count = roll->dwellers.count;
        for (size_t i = 0; i < run.rows.count; i++) {
            const uint32_t cell = run.cells[i];
            roll->dwellers.items[count] = (qn_dweller){run.it.entities[run.rows.rows[i]], cell};
            count += wanted == NULL || wanted[cell] != 0;
        }
        roll->dwellers.count = count;
    }
    return run.it.status;
}

// No two have one slot, so each one's place is the number of lower slots that are taken.
static bool order_by_slot(qn_roll *roll, const qn_heap *heap, size_t slots) {
    const uint32_t count = roll->dwellers.count;
    uint64_t *taken = qn_heap_zeroed(heap, slots / 64 + 1, sizeof *taken);
    qn_dweller *ordered = qn_heap_resize(heap, NULL, count, sizeof *ordered);
    if (taken == NULL || ordered == NULL) {
        qn_heap_free(heap, taken);
        qn_heap_free(heap, ordered);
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
            uint32_t *place = &roll->places[word * 64 + bit];
            ordered[placed++] = roll->dwellers.items[*place];
            *place = placed;
        }
    }
    assert(placed == count);
    qn_heap_free(heap, taken);
    qn_heap_free(heap, roll->dwellers.items);
    roll->dwellers.items = ordered;
    roll->dwellers.capacity = count;
    return true;
}

qn_status qn_roll_call(qn_roll *roll, const qn_board *board, qn_query *query,
                       const uint32_t *wanted) {
    qn_status status = gather_dwellers(roll, board, query, wanted);
    if (status != QN_OK) {
        return status;
    }
    const size_t slots = qn_store_of(board->world)->index.record_count;
    roll->places = qn_heap_zeroed(board->heap, slots, sizeof *roll->places);
    if (roll->places == NULL || !order_by_slot(roll, board->heap, slots)) {
        return qn_fail_memory(board->world);
    }
    return QN_OK;
}

void qn_roll_free(qn_roll *roll, const qn_board *board) {
    qn_heap_free(board->heap, roll->dwellers.items);
    qn_heap_free(board->heap, roll->places);
}

void qn_roll_shuffle(qn_roll *roll, qn_random *random) {
    qn_dweller *dwellers = roll->dwellers.items;
    for (uint32_t left = roll->dwellers.count; left > 1; left--) {
        const uint32_t chosen = qn_draw_below(random, left);
        const qn_dweller last = dwellers[left - 1];
        dwellers[left - 1] = dwellers[chosen];
        dwellers[chosen] = last;
    }
}
