// Pairing entities one to one with others near them.
//
// The targets of each cell lie side by side in a pool, those that are still free first. So a claim
// costs a look at each cell in reach, however many stand in it.
#include "grid/around.h"
#include "grid/roll.h"
#include "index/found.h"

// The targets of a cell that some claimer can reach.
typedef struct pen {
    uint32_t first; // in the pool
    uint32_t free;
} pen;

typedef struct claim_job {
    qn_board board;
    qn_around around;
    qn_roll claimers;
    qn_roll targets;       // its places are those in the pool
    uint32_t *pen_numbers; // by cell, and for nowhere; zero if it is out of reach
    uint32_t pen_count;    // with that of number zero, which is empty
    pen *pens;
    qn_entity *pool;
} claim_job;

static void number_pens(claim_job *job) {
    job->pen_count = 1;
    for (uint32_t i = 0; i < job->claimers.dwellers.count; i++) {
        const uint32_t count = qn_around_list(&job->around, job->claimers.dwellers.items[i].cell);
        for (uint32_t j = 0; j < count; j++) {
            uint32_t *number = &job->pen_numbers[job->around.cells[j]];
            if (*number == 0) {
                *number = job->pen_count++;
            }
        }
    }
}

static pen *pen_of(const claim_job *job, uint32_t cell) {
    return &job->pens[job->pen_numbers[cell]];
}

static void put_in_pool(claim_job *job, qn_entity entity, uint32_t place) {
    job->pool[place] = entity;
    job->targets.places[qn_entity_slot(entity)] = place;
}

// A counting sort, which keeps each pen in order of slot.
static void fill_pens(claim_job *job) {
    const qn_dweller *targets = job->targets.dwellers.items;
    for (uint32_t i = 0; i < job->targets.dwellers.count; i++) {
        pen_of(job, targets[i].cell)->free++;
    }
    uint32_t first = 0;
    for (uint32_t number = 0; number < job->pen_count; number++) {
        const uint32_t count = job->pens[number].free;
        job->pens[number] = (pen){first, 0};
        first += count;
    }
    for (uint32_t i = 0; i < job->targets.dwellers.count; i++) {
        pen *home = pen_of(job, targets[i].cell);
        put_in_pool(job, targets[i].entity, home->first + home->free++);
    }
}

static uint32_t count_free_targets(const claim_job *job, uint32_t cells_listed) {
    uint32_t count = 0;
    for (uint32_t i = 0; i < cells_listed; i++) {
        count += pen_of(job, job->around.cells[i])->free;
    }
    return count;
}

// Often most claimers have no target in reach. They are found more quickly here, in order and
// without a branch, than in their turns.
static void drop_hopeless_claimers(claim_job *job) {
    qn_dweller *claimers = job->claimers.dwellers.items;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < job->claimers.dwellers.count; i++) {
        const qn_dweller claimer = claimers[i];
        claimers[kept] = claimer;
        kept += count_free_targets(job, qn_around_list(&job->around, claimer.cell)) > 0;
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
    const uint32_t free_targets = count_free_targets(job, qn_around_list(&job->around, cell));
    if (free_targets == 0) {
        return 0;
    }
    uint32_t chosen = qn_draw_below(random, free_targets);
    for (uint32_t i = 0;; i++) {
        pen *home = pen_of(job, job->around.cells[i]);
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
    job->pen_numbers = qn_heap_zeroed(board->heap, (size_t)board->cells + 1, sizeof(uint32_t));
    if (!qn_around_init(&job->around, board, reach) || job->pen_numbers == NULL) {
        return qn_fail_memory(board->world);
    }
    qn_status status = qn_roll_call(&job->claimers, board, query, NULL);
    if (status != QN_OK) {
        return status;
    }
    number_pens(job);
    return qn_roll_call(&job->targets, board, targets, job->pen_numbers);
}

static qn_status make_claims(claim_job *job, qn_random random, qn_found *claimers,
                             qn_found *claimed) {
    const qn_heap *heap = job->board.heap;
    const uint32_t most = QN_MIN(job->claimers.dwellers.count, job->targets.dwellers.count);
    job->pens = qn_heap_zeroed(heap, job->pen_count, sizeof *job->pens);
    job->pool = qn_heap_resize(heap, NULL, job->targets.dwellers.count, sizeof *job->pool);
    if (job->pens == NULL || job->pool == NULL || !qn_found_reserve(heap, claimers, most) ||
        !qn_found_reserve(heap, claimed, most)) {
        return qn_fail_memory(job->board.world);
    }
    fill_pens(job);
    drop_hopeless_claimers(job);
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
    claimers->count = 0;
    claimed->count = 0;
    claim_job job = {0};
    const qn_board *board = &job.board;
    qn_status status = qn_board_open_whole(&job.board, grid, query, "make claims on a grid");
    if (status != QN_OK) {
        return status;
    }
    qn_random drawn;
    if (qn_board_need(board, query, board->axes[0].info, false) != QN_OK ||
        qn_board_need(board, targets, board->axes[0].info, false) != QN_OK ||
        qn_board_random(board, random, &drawn) != QN_OK) {
        return qn_failure(board->world);
    }
    status = gather_both(&job, reach, query, targets);
    if (status == QN_OK) {
        status = make_claims(&job, drawn, claimers, claimed);
    }
    qn_around_free(&job.around);
    qn_roll_free(&job.claimers, board);
    qn_roll_free(&job.targets, board);
    qn_heap_free(board->heap, job.pen_numbers);
    qn_heap_free(board->heap, job.pens);
    qn_heap_free(board->heap, job.pool);
    return status;
}
