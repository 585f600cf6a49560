// Moving entities to random cells: near ones, or empty ones anywhere.
#include "grid/around.h"
#include "grid/roll.h"
#include "world/random/keys.h"

// Gives each of the batch's matches its new cell, and drops those that have none from its rows.
static void choose_cells(qn_around *around, qn_board_run *run, const qn_random *random) {
    uint64_t keys[QN_MAX_MASKED_ROWS];
    for (size_t i = 0; i < run->rows.count; i++) {
        keys[i] = run->it.entities[run->rows.rows[i]];
    }
    qn_random_keys_for(run->it.world, random, keys, run->rows.count);
    size_t kept = 0;
    for (size_t i = 0; i < run->rows.count; i++) {
        const uint32_t cell = qn_around_pick(around, run->cells[i], keys[i]);
        run->rows.rows[kept] = run->rows.rows[i];
        run->cells[kept] = cell;
        kept += cell != around->board->cells;
    }
    run->rows.count = kept;
}

static qn_status wander_all(qn_around *around, qn_query *query, const qn_random *given) {
    const qn_board *board = around->board;
    qn_random random;
    qn_status status = qn_board_random(board, given, &random);
    if (status != QN_OK) {
        return status;
    }
    const qn_info *info = board->axes[0].info;
    qn_board_run run;
    qn_board_begin(&run, query);
    while (qn_board_next(board, &run)) {
        choose_cells(around, &run, &random);
        void *values = qn_write_id(&run.it, info->about.component, info->size);
        qn_board_place_rows(board, values, &run.rows, run.cells);
    }
    return run.it.status;
}

qn_status qn_grid_wander(const qn_grid *grid, qn_grid_reach reach, qn_query *query,
                         const qn_random *random) {
    qn_board board;
    qn_status status = qn_board_open(&board, grid, query);
    if (status != QN_OK) {
        return status;
    }
    if (qn_board_need(&board, query, board.axes[0].info, true) != QN_OK) {
        return qn_failure(board.world);
    }
    qn_around around;
    if (qn_around_init(&around, &board, reach)) {
        status = wander_all(&around, query, random);
    } else {
        status = qn_fail_memory(board.world);
    }
    qn_around_free(&around);
    return status;
}

typedef struct relocation {
    qn_board board;
    qn_roll movers;
    uint32_t *crowds;  // by cell, and for nowhere: how many are in it
    uint32_t *empties; // the cells with none
    uint32_t empty_count;
    void **values; // by mover
    uint32_t moved;
} relocation;

static qn_status count_crowds(relocation *job, qn_query *others) {
    const qn_roll *movers = &job->movers;
    for (uint32_t i = 0; i < movers->dwellers.count; i++) {
        job->crowds[movers->dwellers.items[i].cell]++;
    }
    qn_board_run run;
    qn_board_begin(&run, others);
    while (qn_board_next(&job->board, &run)) {
        for (size_t i = 0; i < run.rows.count; i++) {
            job->crowds[run.cells[i]] += !qn_roll_has(movers, run.it.entities[run.rows.rows[i]]);
        }
    }
    return run.it.status;
}

// Gives the movers their new cells. Once no cell is empty none will be again, so those that move
// are the first ones.
static void choose_empties(relocation *job, qn_random random) {
    const uint32_t cells = job->board.cells;
    for (uint32_t cell = 0; cell < cells; cell++) {
        job->empties[job->empty_count] = cell;
        job->empty_count += job->crowds[cell] == 0;
    }
    qn_roll_shuffle(&job->movers, &job->board, &random);
    while (job->moved < job->movers.dwellers.count && job->empty_count > 0) {
        qn_dweller *mover = &job->movers.dwellers.items[job->moved++];
        uint32_t *chosen = &job->empties[qn_draw_below(&random, job->empty_count)];
        const uint32_t left = mover->cell;
        mover->cell = *chosen;
        if (--job->crowds[left] == 0 && left != cells) {
            *chosen = left;
        } else {
            *chosen = job->empties[--job->empty_count];
        }
    }
}

// Getting a value to write can fail, so all are got before any is written.
static qn_status place_movers(relocation *job) {
    const qn_info *info = job->board.axes[0].info;
    const qn_dweller *movers = job->movers.dwellers.items;
    for (uint32_t i = 0; i < job->moved; i++) {
        job->values[i] =
            qn_get_mut_once_(job->board.world, movers[i].entity, info->about.component, info->size);
        if (job->values[i] == NULL) {
            return qn_failure(job->board.world);
        }
    }
    for (uint32_t i = 0; i < job->moved; i++) {
        qn_board_place(&job->board, job->values[i], movers[i].cell);
    }
    return QN_OK;
}

// Finds the movers and, if there are any, how crowded each cell is.
static qn_status survey_cells(relocation *job, qn_query *query, qn_query *others) {
    const qn_board *board = &job->board;
    qn_status status = qn_roll_gather(&job->movers, board, query, NULL);
    if (status != QN_OK || job->movers.dwellers.count == 0) {
        return status;
    }
    status = qn_roll_order(&job->movers, board);
    if (status != QN_OK) {
        return status;
    }
    job->crowds = qn_heap_zeroed(board->heap, (size_t)board->cells + 1, sizeof *job->crowds);
    job->empties = qn_heap_resize(board->heap, NULL, board->cells, sizeof *job->empties);
    job->values =
        (void **)qn_heap_resize(board->heap, NULL, job->movers.dwellers.count, sizeof *job->values);
    if (job->crowds == NULL || job->empties == NULL || job->values == NULL) {
        return qn_fail_memory(board->world);
    }
    return count_crowds(job, others);
}

static qn_status relocate(relocation *job, qn_query *query, qn_query *others,
                          const qn_random *given) {
    qn_status status = survey_cells(job, query, others);
    if (status != QN_OK) {
        return status;
    }
    qn_random random;
    status = qn_board_random(&job->board, given, &random);
    if (status != QN_OK || job->movers.dwellers.count == 0) {
        return status;
    }
    choose_empties(job, random);
    return place_movers(job);
}

qn_status qn_grid_move_to_empty(const qn_grid *grid, qn_query *query, qn_query *others,
                                const qn_random *random, size_t *moved) {
    if (moved != NULL) {
        *moved = 0;
    }
    relocation job = {0};
    const qn_board *board = &job.board;
    qn_status status = qn_board_open_whole(&job.board, grid, query, "move to empty cells");
    if (status != QN_OK) {
        return status;
    }
    if (qn_board_need(board, query, board->axes[0].info, true) != QN_OK ||
        qn_board_need(board, others, board->axes[0].info, false) != QN_OK) {
        return qn_failure(board->world);
    }
    status = relocate(&job, query, others, random);
    if (status == QN_OK && moved != NULL) {
        *moved = job.moved;
    }
    qn_roll_free(&job.movers, board);
    qn_heap_free(board->heap, job.crowds);
    qn_heap_free(board->heap, job.empties);
    qn_heap_free(board->heap, (const void *)job.values);
    return status;
}
