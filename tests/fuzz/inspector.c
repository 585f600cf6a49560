// An input is a series of calls, each a name, a space and a body. They go straight to the handler,
// of an inspector that has no socket.
#include "crowd.h"
#include "inspect/calls/routes.h"
#include "state/worlds.h"

#include <stdlib.h>
#include <string.h>

static bool is_edit(const char *name) {
    static const char *const edits[] = {"set",          "append",  "erase", "retarget",
                                        "remove",       "despawn", "spawn", "clone",
                                        "add_resource", "undo",    "redo"};
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        if (strcmp(name, edits[i]) == 0) {
            return true;
        }
    }
    return false;
}

static bool call(fixture *test, qn_inspector *inspector, char *text) {
    char *body = text + strcspn(text, " ");
    if (*body != '\0') {
        *body++ = '\0';
    }
    const uint64_t before = hash_of(test->world);
    qn_reply reply = {.world = test->world};
    fuzz_begin(test);
    const qn_status status = qn_call_answer(inspector, text, body, strlen(body), &reply);
    // The failure goes to the caller, in place of the world's handler.
    assert_int_equal(test->unclaimed_errors, 0);
    test->unclaimed_errors = status != QN_OK;
    test->error = inspector->error;
    if (fuzz_end(test, status == QN_OK)) {
        json_error_t error;
        json_t *answer = json_loadb(reply.text.buffer, reply.text.length,
                                    JSON_REJECT_DUPLICATES | JSON_DECODE_INT_AS_REAL, &error);
        if (!json_is_object(answer)) {
            fail_test("the reply to %s is no JSON object: %s", text, error.text);
        }
        json_decref(answer);
    }
    if (status != QN_OK || !is_edit(text)) {
        assert_int_equal(hash_of(test->world), before);
    }
    qn_reply_free(&reply);
    return status == QN_OK;
}

bool fuzz_inspector(qn_bytes input) {
    fixture test;
    qn_entity crowd[CROWD];
    crowd_open(&test, input.length % 2 == 1);
    crowd_fill(test.world, crowd);
    qn_inspector *inspector = qn_memory_resize(test.world, NULL, sizeof *inspector);
    assert_non_null(inspector);
    qn_world_retain(test.world); // as qn_inspector_create would
    *inspector = (qn_inspector){.world = test.world, .can_pause = true};
    bool accepted = false;
    for (int calls = 0; calls < 8 && input.length > 0; calls++) {
        char *text = fuzz_take_text(&input);
        accepted |= call(&test, inspector, text);
        free(text);
    }
    qn_inspector_destroy(inspector);
    if (accepted) {
        fuzz_check_sound(&test);
    }
    fixture_close(&test);
    return accepted;
}
