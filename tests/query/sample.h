// The components that the tests of the query language share, and checks on what a query visits.
#ifndef QUOIN_TESTS_QUERY_SAMPLE_H
#define QUOIN_TESTS_QUERY_SAMPLE_H

#include "support/fixture.h"

QN_ENUM(Feeling, calm, angry);
QN_COMPONENT(Health, (int32_t, hp), (float, history, 3), (Feeling, feeling));
QN_COMPONENT(Armor, (float, rating));
QN_COMPONENT(Title, (qn_string, text), (qn_entity, giver), (int32_t, years, QN_LIST));
QN_COMPONENT(Likes, (float, weight));
QN_TAG(Player);
QN_TAG(Enemy);
QN_TAG(Follows);

// Likes has many targets and Follows one; both allow cycles. On the sparse run, all of the
// components but Enemy are sparse.
qn_world *sample_world(const fixture *test);

qn_query *sample_query(fixture *test, qn_query_desc desc);

// Runs the query to its end, and checks that it visits just these entities, in this order.
#define assert_visits(query, ...)                         \
    check_visits(query, (const qn_entity[]){__VA_ARGS__}, \
                 COUNT_OF(((const qn_entity[]){__VA_ARGS__})), __FILE__, __LINE__)
#define assert_visits_none(query) check_visits(query, NULL, 0, __FILE__, __LINE__)
void check_visits(qn_query *query, const qn_entity *expected, size_t count, const char *file,
                  int line);

// Runs the query to its end, and returns how many entities it visited.
size_t sample_run(qn_query *query);

typedef struct mistake {
    const char *before; // the text up to the caret
    const char *after;
    qn_status status;
    const char *says;
} mistake;

// It lasts until the next call.
const char *mistake_text(const mistake *made);

// Claims the error, which must also give the column, the text and the caret.
void assert_pointed_out(fixture *test, const mistake *made);

#endif
