#include "sample.h"

#include <stdio.h>
#include <string.h>

qn_world *sample_world(const fixture *test) {
    qn_world *world = test->world;
    qn_register(world, Health, .is.sparse = test->sparse);
    qn_register(world, Armor, .is.sparse = test->sparse);
    qn_register(world, Title, .is.sparse = test->sparse);
    qn_register(world, Player, .is.sparse = test->sparse);
    QN_REGISTER(world, Enemy);
    qn_register(world, Likes, .is.relation = true, .is.many = true);
    qn_register(world, Follows, .is.relation = true);
    return world;
}

qn_query *sample_query(fixture *test, qn_query_desc desc) {
    qn_query *query = qn_query_create(test->world, &desc);
    if (query == NULL) {
        fail_test("no query: %s", test->error.message);
    }
    return query;
}

void check_visits(qn_query *query, const qn_entity *expected, size_t count, const char *file,
                  int line) {
    size_t visited = 0;
    qn_iter it = qn_query_iter(query);
    while (qn_next(&it)) {
        for (size_t row = 0; row < it.count; row++, visited++) {
            if (visited >= count || it.entities[row] != expected[visited]) {
                fail_test_at(file, line, "match %zu of \"%s\" is wrong: it is in slot %u", visited,
                             qn_query_text(query), qn_entity_slot(it.entities[row]));
            }
        }
    }
    check_status(it.status, QN_OK, file, line);
    if (visited != count) {
        fail_test_at(file, line, "\"%s\" visited %zu, not %zu", qn_query_text(query), visited,
                     count);
    }
}

size_t sample_run(qn_query *query) {
    size_t visited = 0;
    qn_iter it = qn_query_iter(query);
    while (qn_next(&it)) {
        visited += it.count;
    }
    assert_ok(it.status);
    return visited;
}

const char *mistake_text(const mistake *made) {
    static char text[128];
    snprintf(text, sizeof text, "%s%s", made->before, made->after);
    return text;
}

void assert_pointed_out(fixture *test, const mistake *made) {
    char expected[256];
    int at = (int)strlen(made->before);
    assert_reported(test, made->status, made->says);
    snprintf(expected, sizeof expected, "column %d: ", at + 1);
    assert_contains(test->error.message, expected);
    snprintf(expected, sizeof expected, "\n  %s\n  %*s^", mistake_text(made), at, "");
    assert_contains(test->error.message, expected);
}
