// Pairing entities one to one with others near them.
//
// The targets of each cell lie side by side in a pool, those that are still free first. So a claim
// costs a look at each cell in reach, however many stand in it.
#include "base/bits.h"
#include "grid/around.h"
#include "grid/roll.h"
#include "index/found.h"
#include "query/match/matcher.h"

// The targets of one cell.
typedef struct pen {
    uint32_t first; // in the pool
    uint32_t free;
} pen;

typedef struct claim_job {
    qn_board board;
    qn_around around;
    qn_roll claimers;
    qn_roll targets;       // the places of those that are claimers too are those in the pool
    uint64_t *penned;      // the cells with a target that some claimer can reach
    uint32_t *pens_before; // for each word of that set
    pen *pens;             // in order of cell
    qn_entity *pool;
} claim_job;

static void mark_cells_in_reach(claim_job *job, uint64_t *set) {
    for (uint32_t i = 0; i < job->claimers.dwellers.count; i++) {
        const uint32_t count = qn_around_list(&job->around, job->claimers.dwellers.items[i].cell);
        for (uint32_t j = 0; j < count; j++) {
            qn_cell_set_add(set, job->around.cells[j]);
        }
    }
}

// Returns how many pens there are.
static uint32_t number_pens(claim_job *job) {
    const size_t words = qn_cell_set_words(&job->board);
    memset(job->penned, 0, words * sizeof *job->penned);
    for (uint32_t i = 0; i < job->targets.dwellers.count; i++) {
        qn_cell_set_add(job->penned, job->targets.dwellers.items[i].cell);
    }
    uint32_t count = 0;
    for (size_t word = 0; word < words; word++) {
        job->pens_before[word] = count;
        count += qn_bit_count(job->penned[word]);
    }
    return count;
}

static pen *pen_of(const claim_job *job, uint32_t cell) {
    assert(qn_cell_set_has(job->penned, cell));
    const uint64_t earlier = job->penned[cell / 64] & ((UINT64_C(1) << cell % 64) - 1);
    return &job->pens[job->pens_before[cell / 64] + qn_bit_count(earlier)];
}

static void put_in_pool(claim_job *job, qn_entity entity, uint32_t place) {
    job->pool[place] = entity;
    if (qn_roll_has(&job->claimers, entity)) {
        job->targets.places[qn_entity_slot(entity)] = place;
    }
}

// A counting sort, which keeps each pen in order of slot.
static void fill_pens(claim_job *job, uint32_t pen_count) {
    const qn_dweller *targets = job->targets.dwellers.items;
    for (uint32_t i = 0; i < job->targets.dwellers.count; i++) {
        pen_of(job, targets[i].cell)->free++;
    }
    uint32_t first = 0;
    for (uint32_t number = 0; number < pen_count; number++) {
        const uint32_t count = job->pens[number].free;
        job->pens[number] = (pen){first, 0};
        first += count;
    }
    for (uint32_t i = 0; i < job->targets.dwellers.count; i++) {
        pen *home = pen_of(job, targets[i].cell);
        put_in_pool(job, targets[i].entity, home->first + home->free++);
    }
}

static bool reaches_a_pen(claim_job *job, uint32_t cell) {
    if (job->around.is_own_cell_alone) {
        return qn_cell_set_has(job->penned, cell);
    }
    const uint32_t count = qn_around_list(&job->around, cell);
    bool reaches = false;
    for (uint32_t i = 0; i < count; i++) {
        reaches |= qn_cell_set_has(job->penned, job->around.cells[i]);
    }
    return reaches;
}

// Often most claimers have no target in reach. They are found more quickly here, in order and
// without a branch, than in their turns.
static void drop_hopeless_claimers(claim_job *job) {
    qn_dweller *claimers = job->claimers.dwellers.items;
    uint32_t kept = 0;
    const uint32_t count = job->claimers.dwellers.count;
    for (uint32_t i = 0; i < count; i++) {
        const qn_dweller claimer = claimers[i];
        claimers[kept] = claimer;
        kept += reaches_a_pen(job, claimer.cell);
    }
    job->claimers.dwellers.count = kept;
}

// Swaps a free target with the last free one of its pen, where it is free no longer.
static qn_entity take_from_pen(claim_job *job, pen *home, uint32_t place) {
    const qn_entity taken = job->pool[place];
    const uint32_t last = home->first + --home->free;
    put_in_pool(job, job->pool[last], place);
    put_in_pool(job, taken, last);
    return taken;
}

// Null if none is free.
static qn_entity take_target_around(claim_job *job, uint32_t cell, qn_random *random) {
    // The list of cells becomes one of the numbers of their pens.
    uint32_t *nearby = job->around.cells;
    const uint32_t cell_count = qn_around_list(&job->around, cell);
    uint32_t pen_count = 0;
    uint32_t free_targets = 0;
    for (uint32_t i = 0; i < cell_count; i++) {
        if (qn_cell_set_has(job->penned, nearby[i])) {
            const pen *home = pen_of(job, nearby[i]);
            nearby[pen_count++] = (uint32_t)(home - job->pens);
            free_targets += home->free;
        }
    }
    if (free_targets == 0) {
        return 0;
    }
    uint32_t chosen = qn_draw_below(random, free_targets);
    for (uint32_t i = 0;; i++) {
        pen *home = &job->pens[nearby[i]];
        if (chosen < home->free) {
            return take_from_pen(job, home, home->first + chosen);
        }
        chosen -= home->free;
    }
}

// A claimer may be a target too. Then it is out of the pool while it looks, and for good if it
// finds one.
static qn_entity claim_for(claim_job *job, qn_dweller claimer, qn_random *random) {
    if (!qn_roll_has(&job->targets, claimer.entity)) {
        return take_target_around(job, claimer.cell, random);
    }
    const uint32_t place = job->targets.places[qn_entity_slot(claimer.entity)];
    pen *home = pen_of(job, claimer.cell);
    const bool is_claimed = place >= home->first + home->free;
    if (is_claimed) {
        return 0;
    }
    take_from_pen(job, home, place);
    const qn_entity target = take_target_around(job, claimer.cell, random);
    home->free += target == 0;
    return target;
}

static qn_status gather_both(claim_job *job, qn_grid_reach reach, qn_query *query,
                             qn_query *targets) {
    const qn_board *board = &job->board;
    const size_t words = qn_cell_set_words(board);
    job->penned = qn_heap_zeroed(board->heap, words, sizeof *job->penned);
    job->pens_before = qn_heap_resize(board->heap, NULL, words, sizeof *job->pens_before);
    if (!qn_around_init(&job->around, board, reach) || job->penned == NULL ||
        job->pens_before == NULL) {
        return qn_fail_memory(board->world);
    }
    qn_status status = qn_roll_gather(&job->claimers, board, query, NULL);
    if (status != QN_OK) {
        return status;
    }
    // Until the pens are numbered, their set serves for the cells that could have one.
    mark_cells_in_reach(job, job->penned);
    return qn_roll_gather(&job->targets, board, targets, job->penned);
}

static qn_status build_pens(claim_job *job) {
    const qn_board *board = &job->board;
    const uint32_t pen_count = number_pens(job);
    drop_hopeless_claimers(job);
    if (qn_roll_order(&job->claimers, board) != QN_OK ||
        qn_roll_order(&job->targets, board) != QN_OK) {
        return QN_ERROR_MEMORY;
    }
    job->pens = qn_heap_zeroed(board->heap, pen_count, sizeof *job->pens);
    job->pool = qn_heap_resize(board->heap, NULL, job->targets.dwellers.count, sizeof *job->pool);
    if (job->pens == NULL || job->pool == NULL) {
        return qn_fail_memory(board->world);
    }
    fill_pens(job, pen_count);
    return QN_OK;
}

static qn_status make_claims(claim_job *job, const qn_random *given, qn_found *claimers,
                             qn_found *claimed) {
    const qn_heap *heap = job->board.heap;
    const uint32_t most = QN_MIN(job->claimers.dwellers.count, job->targets.dwellers.count);
    if (!qn_found_reserve(heap, claimers, most) || !qn_found_reserve(heap, claimed, most)) {
        return qn_fail_memory(job->board.world);
    }
    qn_random random;
    qn_status status = qn_board_random(&job->board, given, &random);
    if (status != QN_OK) {
        return status;
    }
    qn_roll_shuffle(&job->claimers, &job->board, &random);
    for (uint32_t i = 0; i < job->claimers.dwellers.count; i++) {
        const qn_dweller claimer = job->claimers.dwellers.items[i];
        const qn_entity target = claim_for(job, claimer, &random);
        if (target != 0) {
            claimers->entities[claimers->count++] = claimer.entity;
            claimed->entities[claimed->count++] = target;
        }
    }
    return QN_OK;
}

qn_status qn_grid_claim(const qn_grid *grid, qn_grid_reach reach, qn_query *query,
                        qn_query *targets, const qn_random *random, qn_found *claimers,
                        qn_found *claimed) {
    if (claimers == NULL || claimed == NULL || claimers == claimed) {
        if (query == NULL) {
            return QN_ERROR_INVALID;
        }
        return qn_fail(query->world, QN_ERROR_INVALID, "claims need two different lists");
    }
    claimers->count = 0;
    claimed->count = 0;
    claim_job job = {0};
    const qn_board *board = &job.board;
    qn_status status = qn_board_open_whole(&job.board, grid, query, "make claims on a grid");
    if (status != QN_OK) {
        return status;
    }
    if (qn_board_need(board, query, board->axes[0].info, false) != QN_OK ||
        qn_board_need(board, targets, board->axes[0].info, false) != QN_OK) {
        return qn_failure(board->world);
    }
    status = gather_both(&job, reach, query, targets);
    if (status == QN_OK) {
        status = build_pens(&job);
    }
    if (status == QN_OK) {
        status = make_claims(&job, random, claimers, claimed);
    }
    qn_around_free(&job.around);
    qn_roll_free(&job.claimers, board);
    qn_roll_free(&job.targets, board);
    qn_heap_free(board->heap, job.penned);
    qn_heap_free(board->heap, job.pens_before);
    qn_heap_free(board->heap, job.pens);
    qn_heap_free(board->heap, job.pool);
    return status;
}
