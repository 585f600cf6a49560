// An input is a summary's measures, then its keys, the column to sort by, and its query unless the
// usual one will do.
#include "crowd.h"
#include "state/worlds.h"

#include <quoin/summary.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

typedef struct side {
    fixture test;
    qn_query *query;
    qn_summary *summary;
    qn_entity crowd[CROWD];
    size_t rows;
} side;

static bool open_side(side *on, const char *query, const qn_summary_desc *desc, bool sparse) {
    crowd_open(&on->test, sparse);
    fuzz_begin(&on->test);
    on->query = qn_query_of(on->test.world, query);
    on->summary = on->query != NULL ? qn_summary_create(on->query, desc) : NULL;
    if (!fuzz_end(&on->test, on->summary != NULL)) {
        return false;
    }
    crowd_fill(on->test.world, on->crowd);
    crowd_bind_query(&on->test, on->query);
    return true;
}

static bool run(side *on) {
    const uint64_t before = hash_of(on->test.world);
    fuzz_begin(&on->test);
    const size_t matches = qn_query_count(on->query);
    qn_summary_run(on->summary, &on->rows);
    const bool ran = fuzz_end(&on->test, on->test.unclaimed_errors == 0);
    assert_int_equal(hash_of(on->test.world), before);
    size_t count;
    const qn_summary_column *columns = qn_summary_columns(on->summary, &count);
    for (size_t column = 0; ran && column < count; column++) {
        if (columns[column].is_key || strcmp(columns[column].label, "count") != 0) {
            continue;
        }
        int64_t counted = 0;
        for (size_t row = 0; row < on->rows; row++) {
            counted += qn_summary_get(on->summary, row, column).as.integer;
        }
        assert_int_equal(counted, matches);
    }
    return ran;
}

static void check_same(qn_scalar a, qn_scalar b) {
    assert_int_equal(a.kind, b.kind);
    if (a.kind == QN_SCALAR_STRING) {
        assert_string_equal(a.as.string, b.as.string);
    } else if (a.kind == QN_SCALAR_BOOL) {
        assert_int_equal(a.as.boolean, b.as.boolean);
    } else if (a.kind == QN_SCALAR_REAL) {
        // The order of the matches may show in the last bits of a sum.
        assert_true(a.as.real == b.as.real || (isnan(a.as.real) && isnan(b.as.real)) ||
                    fabs(a.as.real - b.as.real) <= 1e-12 * fabs(a.as.real));
    } else if (a.kind != QN_SCALAR_NULL) {
        assert_int_equal(a.as.natural, b.as.natural);
    }
}

static void compare(const side *a, const side *b) {
    size_t columns;
    qn_summary_columns(a->summary, &columns);
    assert_int_equal(a->rows, b->rows);
    for (size_t row = 0; row < a->rows; row++) {
        for (size_t column = 0; column < columns; column++) {
            check_same(qn_summary_get(a->summary, row, column),
                       qn_summary_get(b->summary, row, column));
        }
    }
}

bool fuzz_summary(qn_bytes input) {
    char *text = fuzz_take_text(&input);
    char *by = fuzz_take_text(&input);
    char *sort_by = fuzz_take_text(&input);
    char *given = fuzz_take_text(&input);
    const char *query = given[0] != '\0' ? given : "Entity * res Drift";
    const qn_summary_desc desc = {.text = text,
                                  .by = by[0] != '\0' ? by : NULL,
                                  .sort_by = sort_by[0] != '\0' ? sort_by : NULL,
                                  .descending = fuzz_take_byte(&input) & 1};
    side in_tables;
    side sparsely;
    const bool accepted = open_side(&in_tables, query, &desc, false);
    const bool both = open_side(&sparsely, query, &desc, true) && accepted;
    assert_true(both == accepted || fuzz_failure.fail_at != 0);
    for (int round = 1; both && round <= 3; round++) {
        if (run(&in_tables) && run(&sparsely) && fuzz_failure.fail_at == 0) {
            compare(&in_tables, &sparsely);
        }
        crowd_stir(in_tables.test.world, in_tables.crowd, round);
        crowd_stir(sparsely.test.world, sparsely.crowd, round);
    }
    fixture_close(&sparsely.test);
    fixture_close(&in_tables.test);
    free(given);
    free(sort_by);
    free(by);
    free(text);
    return accepted;
}
