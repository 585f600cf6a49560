// A world for a test. It counts its memory and keeps its errors, and closing it fails the test if
// anything leaked or if an error was reported that the test did not claim.
#ifndef QUOIN_TESTS_FIXTURE_H
#define QUOIN_TESTS_FIXTURE_H

#include "allocator.h"
#include "check.h"

#include <quoin/quoin.h>

// The world points at it, so it must not move while open.
typedef struct fixture {
    qn_world *world;
    counting_allocator allocator;
    size_t unclaimed_errors;
    qn_error error; // the newest that reached the error handler
    bool sparse;    // in a STORAGE_TESTS test: whether to register components as sparse
} fixture;

// `desc` may be null; its allocator and error handler are replaced.
void fixture_open(fixture *test, const qn_world_desc *desc);
void fixture_close(fixture *test);

// The description that fixture_open uses, for tests in which creating the world may fail.
qn_world_desc fixture_describe(fixture *test, const qn_world_desc *desc);

// Entries for a cmocka table, whose tests find an open fixture in *state. STORAGE_TESTS runs the
// test twice, the second time with `sparse` set.
#define WORLD_TEST(test) cmocka_unit_test_setup_teardown(test, fixture_setup, fixture_teardown)
#define STORAGE_TESTS(test)                                                   \
    WORLD_TEST(test), {                                                       \
#test " (sparse)", test, fixture_setup_sparse, fixture_teardown, NULL \
    }
int fixture_setup(void **state);
int fixture_setup_sparse(void **state);
int fixture_teardown(void **state);

// Claims the errors reported so far. The newest must have this status, and `part` in its message.
#define assert_reported(test, status, part) check_reported(test, status, part, __FILE__, __LINE__)
void check_reported(fixture *test, qn_status status, const char *part, const char *file, int line);

// The same for a call that also returns the status.
#define assert_refused(test, call, status, part) \
    (assert_status(call, status), assert_reported(test, status, part))

// A query from text, which must be valid. The world destroys it.
qn_query *fixture_query(fixture *test, const char *text);

#endif
