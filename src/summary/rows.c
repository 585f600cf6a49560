#include "summary/rows.h"

#include "base/sort.h"
#include "summary/groups.h"
#include "summary/tally.h"
#include "type/scalar.h"

#include <math.h>

static uint64_t rows_in_group(const qn_summary *summary, uint32_t group) {
    return summary->terms.items[summary->counter].tallies.items[group].rows;
}

qn_scalar qn_summary_cell(const qn_summary *summary, uint32_t group, uint32_t column) {
    const qn_summary_term *term = &summary->terms.items[column];
    if (term->measure == QN_MEASURE_NONE) {
        return summary->is_merged ? summary->merged.items[group][column]
                                  : qn_groups_key(summary, group, column);
    }
    if (term->measure == QN_MEASURE_ROWS) {
        return qn_scalar_int((int64_t)rows_in_group(summary, group));
    }
    return qn_tally_result(term, group);
}

// Values come first, then NaN, then null.
static int lateness(qn_scalar cell) {
    if (cell.kind == QN_SCALAR_NULL) {
        return 2;
    }
    return cell.kind == QN_SCALAR_REAL && isnan(cell.as.real);
}

static int compare_cells(const qn_summary *summary, uint32_t first, uint32_t second,
                         uint32_t column, bool descending) {
    qn_scalar a = qn_summary_cell(summary, first, column);
    qn_scalar b = qn_summary_cell(summary, second, column);
    if (lateness(a) != 0 || lateness(b) != 0) {
        return lateness(a) - lateness(b);
    }
    return descending ? qn_scalar_order(b, a) : qn_scalar_order(a, b);
}

static int compare_groups(const void *a, const void *b, void *context) {
    const qn_summary *summary = context;
    const uint32_t first = *(const uint32_t *)a;
    const uint32_t second = *(const uint32_t *)b;
    const bool by_column = summary->sort_column != QN_NO_INDEX;
    int order = 0;
    if (by_column) {
        order = compare_cells(summary, first, second, summary->sort_column, summary->descending);
    }
    for (uint32_t key = 0; order == 0 && key < summary->key_count; key++) {
        order = compare_cells(summary, first, second, key, summary->descending && !by_column);
    }
    return order;
}

void qn_summary_list_rows(qn_summary *summary) {
    const uint32_t groups = summary->is_merged ? summary->merged.count : qn_groups_count(summary);
    assert(summary->rows.capacity / 2 >= groups);
    uint32_t count = 0;
    for (uint32_t group = 0; group < groups; group++) {
        if (summary->key_count == 0 || rows_in_group(summary, group) > 0) {
            summary->rows.items[count++] = group;
        }
    }
    summary->rows.count = count;
    if (count > 1) {
        qn_sorter sorter = {sizeof(uint32_t), compare_groups, summary, summary->rows.items + count};
        qn_sort(&sorter, summary->rows.items, count);
    }
}
