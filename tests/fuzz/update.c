// An input is an update, and then its query unless the usual one will do.
#include "crowd.h"
#include "state/worlds.h"
#include "support/dump.h"

#include <stdlib.h>
#include <string.h>

static qn_status bind_update(void *update, const char *name, qn_scalar value) {
    return qn_update_bind(update, name, value);
}

// A restore undoes only what was marked, so it shows a write that was not.
static char *run_and_undo(fixture *test, qn_update *update) {
    const uint64_t before = hash_of(test->world);
    qn_checkpoint *checkpoint = qn_checkpoint_take(test->world);
    char plan[256];
    fuzz_begin(test);
    qn_update_explain(update, plan, sizeof plan);
    qn_update_run(update, NULL);
    char *result = NULL;
    if (fuzz_end(test, test->unclaimed_errors == 0)) {
        result = dump_world(test->world);
        *strrchr(result, '\n') = '\0'; // leaves out the order of iteration
    } else if (test->error.status != QN_ERROR_MEMORY && test->allocator.refusals == 0) {
        assert_int_equal(hash_of(test->world), before);
    }
    assert_ok(qn_checkpoint_restore(test->world, checkpoint));
    assert_int_equal(hash_of(test->world), before);
    return result;
}

// An undo puts back only what the history was shown, so it shows a write that was not.
static void record_and_undo(fixture *test, qn_update *update) {
    const uint64_t before = hash_of(test->world);
    assert_ok(qn_history_begin(test->world, &(qn_history_desc){.name = "update"}));
    assert_ok(qn_update_run(update, NULL));
    assert_ok(qn_history_end(test->world));
    if (qn_history_get_info(test->world).done > 0) {
        assert_ok(qn_history_undo(test->world));
    }
    assert_int_equal(hash_of(test->world), before);
}

// The world afterwards as text, or null if the update is refused.
static char *apply(const char *text, const char *query_text, bool sparse) {
    fixture test;
    crowd_open(&test, sparse);
    fuzz_begin(&test);
    qn_query *query = qn_query_create(test.world, &(qn_query_desc){.text = query_text});
    qn_update *update = query != NULL ? qn_update_create(query, text) : NULL;
    char *result = NULL;
    if (fuzz_end(&test, update != NULL)) {
        qn_entity crowd[CROWD];
        crowd_fill(test.world, crowd);
        crowd_bind_query(&test, query);
        const char *name = NULL;
        for (size_t i = 0; (name = qn_update_parameter(update, i)) != NULL; i++) {
            crowd_bind(&test, name, bind_update, update);
        }
        result = run_and_undo(&test, update);
        if (result != NULL && fuzz_failure.fail_at == 0) {
            record_and_undo(&test, update);
        }
    }
    fixture_close(&test);
    return result;
}

bool fuzz_update(qn_bytes input) {
    char *text = fuzz_take_text(&input);
    char *given = fuzz_take_text(&input);
    const char *query = given[0] != '\0' ? given : "mut * res Drift";
    char *in_tables = apply(text, query, false);
    const bool accepted = in_tables != NULL;
    if (accepted && fuzz_failure.fail_at == 0) {
        // Sparse rows go one at a time, and in another order, which shows only through a resource
        // or a link.
        char *sparsely = apply(text, query, true);
        assert_non_null(sparsely);
        if (strstr(given, "res") == NULL && strstr(given, "Res") == NULL && !strchr(text, ':')) {
            assert_same_text(sparsely, in_tables);
        }
        free(sparsely);
    }
    free(in_tables);
    free(given);
    free(text);
    return accepted;
}
