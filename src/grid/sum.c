// The numbers of the entities are added up by cell, and those sums spread to the totals of the
// cells around. Each match then reads the total of its own.
#include "grid/around.h"

// `field` is null to count.
static qn_status add_by_cell(const qn_board *board, qn_query *of, const qn_number_field *field,
                             double *sums) {
    qn_board_run run;
    qn_board_begin(&run, of);
    while (qn_board_next(board, &run)) {
        if (field == NULL) {
            for (size_t i = 0; i < run.rows.count; i++) {
                sums[run.cells[i]]++;
            }
            continue;
        }
        double numbers[QN_MAX_MASKED_ROWS];
        const void *values = qn_read_id(&run.it, field->info->about.component, field->info->size);
        qn_numbers_read(field, values, &run.rows, numbers);
        for (size_t i = 0; i < run.rows.count; i++) {
            sums[run.cells[i]] += numbers[i];
        }
    }
    return run.it.status;
}

static qn_status store_totals(const qn_board *board, qn_query *query, const qn_number_field *into,
                              const double *totals) {
    qn_board_run run;
    qn_board_begin(&run, query);
    while (qn_board_next(board, &run)) {
        double numbers[QN_MAX_MASKED_ROWS];
        for (size_t i = 0; i < run.rows.count; i++) {
            numbers[i] = totals[run.cells[i]];
        }
        void *values = qn_write_id(&run.it, into->info->about.component, into->info->size);
        qn_numbers_write(into, values, &run.rows, numbers);
    }
    return run.it.status;
}

// Checks that the query has the cells, and a field by that name unless it is null.
static bool find_operand(const qn_board *board, const qn_query *query, const char *name,
                         bool writes, qn_number_field *field) {
    if (qn_board_need(board, query, board->axes[0].info, false) != QN_OK) {
        return false;
    }
    return name == NULL || (qn_number_field_named(board->world, name, field) == QN_OK &&
                            qn_board_need(board, query, field->info, writes) == QN_OK);
}

qn_status qn_grid_sum(const qn_grid *grid, qn_grid_reach reach, qn_query *of, const char *field,
                      qn_query *query, const char *into) {
    qn_board board;
    qn_status status = qn_board_open_whole(&board, grid, query, "sum over a grid");
    if (status != QN_OK) {
        return status;
    }
    if (into == NULL) {
        return qn_fail(board.world, QN_ERROR_INVALID, "a grid's sum needs a field to go into");
    }
    qn_number_field source;
    qn_number_field target;
    if (!find_operand(&board, of, field, false, &source) ||
        !find_operand(&board, query, into, true, &target)) {
        return qn_failure(board.world);
    }

    // Each has one more for nowhere, whose sum is not spread and whose total stays zero.
    const size_t length = (size_t)board.cells + 1;
    double *sums = qn_heap_zeroed(board.heap, 2 * length, sizeof *sums);
    qn_around around;
    if (qn_around_init(&around, &board, reach) && sums != NULL) {
        status = add_by_cell(&board, of, field != NULL ? &source : NULL, sums);
    } else {
        status = qn_fail_memory(board.world);
    }
    if (status == QN_OK) {
        double *totals = sums + length;
        qn_around_spread(&around, sums, totals);
        status = store_totals(&board, query, &target, totals);
    }
    qn_around_free(&around);
    qn_heap_free(board.heap, sums);
    return status;
}
