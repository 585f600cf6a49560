#include "fixture.h"

#include <stdlib.h>

static void keep_error(const qn_error *error, void *context) {
    fixture *test = context;
    test->unclaimed_errors++;
    test->error = *error;
}

qn_world_desc fixture_describe(fixture *test, const qn_world_desc *desc) {
    qn_world_desc described = desc != NULL ? *desc : (qn_world_desc){0};
    described.allocator = allocator_hooks(&test->allocator);
    described.on_error = (qn_error_handler){keep_error, test};
    return described;
}

void fixture_open(fixture *test, const qn_world_desc *desc) {
    *test = (fixture){0};
    qn_world_desc described = fixture_describe(test, desc);
    test->world = qn_world_create(&described);
    if (test->world == NULL) {
        fail_test("no world: %s", test->error.message);
    }
}

void fixture_close(fixture *test) {
    qn_world_destroy(test->world);
    test->world = NULL;
    if (test->unclaimed_errors != 0) {
        fail_test("%zu unexpected errors, the last %s: %s", test->unclaimed_errors,
                  status_name(test->error.status), test->error.message);
    }
    if (test->allocator.live_blocks != 0) {
        fail_test("%zu bytes leaked in %zu blocks", test->allocator.live_bytes,
                  test->allocator.live_blocks);
    }
}

int fixture_setup(void **state) {
    fixture *test = malloc(sizeof *test);
    if (test == NULL) {
        return -1;
    }
    *state = test;
    fixture_open(test, NULL);
    return 0;
}

int fixture_setup_sparse(void **state) {
    if (fixture_setup(state) != 0) {
        return -1;
    }
    ((fixture *)*state)->sparse = true;
    return 0;
}

int fixture_teardown(void **state) {
    fixture_close(*state);
    free(*state);
    return 0;
}

void check_reported(fixture *test, qn_status status, const char *part, const char *file, int line) {
    if (test->unclaimed_errors == 0) {
        fail_test_at(file, line, "no error was reported");
    }
    test->unclaimed_errors = 0;
    if (test->error.status != status) {
        fail_test_at(file, line, "the error is %s, not %s: %s", status_name(test->error.status),
                     status_name(status), test->error.message);
    }
    check_contains(test->error.message, part, file, line);
}

qn_query *fixture_query(fixture *test, const char *text) {
    qn_query *query = qn_query_of(test->world, text);
    if (query == NULL) {
        fail_test("no query: %s", test->error.message);
    }
    return query;
}
