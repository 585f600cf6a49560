// The queries that the manual sets beside those of flecs are ones that Quoin accepts.
#include "support/fixture.h"

#include <stdio.h>
#include <string.h>

QN_COMPONENT(Position, (float, x), (float, y));
QN_COMPONENT(Velocity, (float, x), (float, y));
QN_COMPONENT(Clock, (float, now));
QN_COMPONENT(Aim, (qn_entity, target));
QN_TAG(Enemy);
QN_TAG(Boss);
QN_TAG(Ship);
QN_TAG(Likes);
QN_TAG(DockedAt);
QN_TAG(LocatedIn);
QN_TAG(IsA);

// Creates each query that stands in backquotes, and returns their number.
static size_t create_queries(fixture *test, const char *cell) {
    char text[256];
    size_t length = 0;
    size_t count = 0;
    bool quoted = false;
    for (const char *next = cell; *next != '\0'; next++) {
        if (*next == '`' && quoted) {
            text[length] = '\0';
            fixture_query(test, text);
            count++;
        }
        if (*next == '`') {
            quoted = !quoted;
            length = 0;
        } else if (quoted && *next != '\\') {
            assert_true(length + 1 < sizeof text);
            text[length++] = *next;
        }
    }
    return count;
}

static const char *third_cell(const char *row) {
    for (int i = 0; i < 2; i++) {
        row = strstr(row + 1, " | ");
        assert_non_null(row);
    }
    return row;
}

static void every_query_in_the_table_compiles(void **state) {
    fixture *test = *state;
    QN_REGISTER(test->world, Position, Velocity, Clock, Aim, Enemy, Boss, Ship);
    qn_register(test->world, Likes, .is = {.relation = true, .many = true});
    qn_register(test->world, DockedAt, .is.relation = true);
    qn_register(test->world, LocatedIn, .is.relation = true);
    qn_register(test->world, IsA, .is = {.relation = true, .acyclic = true});

    FILE *page = fopen(QUOIN_SOURCE_DIR "/docs/start/comparison.md", "r");
    assert_non_null(page);
    char line[512];
    bool in_table = false;
    size_t count = 0;
    while (fgets(line, sizeof line, page) != NULL) {
        if (in_table && line[0] != '|') {
            break;
        }
        if (in_table) {
            count += create_queries(test, third_cell(line));
        }
        in_table |= strcmp(line, "| Feature | flecs | Quoin |\n") == 0;
    }
    assert_int_equal(fclose(page), 0);
    assert_true(count >= 30);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_query_in_the_table_compiles),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
