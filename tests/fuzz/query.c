// An input is a query, then a field to sort by, then a byte of options.
#include "crowd.h"

#include <stdlib.h>
#include <string.h>

typedef struct side {
    fixture test;
    qn_query *query;
    qn_entity crowd[CROWD];
} side;

// A bit for each slot that a run visits, or all bits if it fails.
static uint64_t run(side *on) {
    fuzz_begin(&on->test);
    const size_t count = qn_query_count(on->query);
    uint64_t matched = 0;
    for (int i = 0; i < CROWD; i++) {
        matched |= (uint64_t)(qn_query_match(on->query, on->crowd[i], NULL) == QN_MATCH_YES) << i;
    }
    size_t fetches = 0;
    const qn_fetch *fetched = qn_query_fetches(on->query, &fetches);
    bool repeats = false;
    for (size_t fetch = 0; fetch < fetches; fetch++) {
        repeats |= fetched[fetch].variable != NULL;
    }
    uint64_t visited = 0;
    size_t rows = 0;
    for (qn_iter it = qn_query_iter(on->query); qn_next(&it); rows += it.count) {
        for (size_t row = 0; row < it.count && it.entities[row] != 0; row++) {
            const uint64_t bit = UINT64_C(1) << qn_entity_slot(it.entities[row]);
            assert_true(repeats || (visited & bit) == 0);
            visited |= bit;
            for (size_t fetch = 0; fetch < fetches; fetch++) {
                qn_iter_item(&it, fetch, row);
            }
        }
    }
    if (!fuzz_end(&on->test, on->test.unclaimed_errors == 0)) {
        return UINT64_MAX;
    }
    assert_int_equal(rows, count);
    if (visited != 0 || rows == 0) {
        assert_int_equal(visited & ((1U << CROWD) - 1), matched);
    }
    return visited;
}

static void explain(side *on) {
    char text[256];
    fuzz_begin(&on->test);
    const size_t length = qn_query_explain(on->query, text, sizeof text);
    if (fuzz_end(&on->test, length > 0)) {
        assert_true(strlen(text) == length || length >= sizeof text);
    }
}

// The printed query, on sparse storage, must match what the given one does on tables.
static void compare_with_printed(side *given, qn_query_desc desc) {
    side printed;
    crowd_open(&printed.test, true);
    desc.text = qn_query_text(given->query);
    printed.query = qn_query_create(printed.test.world, &desc);
    if (printed.query == NULL) {
        fail_test("\"%s\" does not parse: %s", desc.text, printed.test.error.message);
    }
    assert_string_equal(qn_query_text(printed.query), desc.text);
    side *const sides[] = {given, &printed};
    for (int round = 0; round < 3; round++) {
        uint64_t visited[2];
        for (int i = 0; i < 2; i++) {
            if (round == 0) {
                crowd_fill(sides[i]->test.world, sides[i]->crowd);
                crowd_bind_query(&sides[i]->test, sides[i]->query);
                explain(sides[i]);
            } else {
                crowd_stir(sides[i]->test.world, sides[i]->crowd, round);
            }
            visited[i] = run(sides[i]);
        }
        assert_true(visited[0] == visited[1] || fuzz_failure.fail_at != 0);
    }
    qn_query *other = fixture_query(&given->test, "mut Spot Force, !Aim");
    assert_int_equal(qn_query_conflicts(given->query, other, NULL),
                     qn_query_conflicts(other, given->query, NULL));
    fixture_close(&printed.test);
}

bool fuzz_query(qn_bytes input) {
    char *text = fuzz_take_text(&input);
    char *sort_by = fuzz_take_text(&input);
    const uint8_t options = fuzz_take_byte(&input);
    const qn_component orders[] = {{0}, QN_ID(ChildOf), QN_ID(Follows), QN_ID(Likes)};
    const qn_query_desc desc = {.text = text,
                                .sort_by = sort_by[0] != '\0' ? sort_by : NULL,
                                .late = options & 1,
                                .descending = options & 2,
                                .parents_first = orders[options >> 2 & 3]};
    side given;
    crowd_open(&given.test, false);
    fuzz_begin(&given.test);
    given.query = qn_query_create(given.test.world, &desc);
    const bool accepted = fuzz_end(&given.test, given.query != NULL);
    if (accepted) {
        compare_with_printed(&given, desc);
    }
    fixture_close(&given.test);
    free(sort_by);
    free(text);
    return accepted;
}
