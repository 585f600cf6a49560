#include "inspect/calls/routes.h"
#include "trial.h"

#include <string.h>

static bool ask(fixture *test, const char *call, const char *body) {
    qn_inspector *inspector = qn_inspector_create(test->world, NULL);
    assert_non_null(inspector);
    qn_reply reply = {.world = test->world};
    const qn_status status = qn_call_answer(inspector, call, body, strlen(body), &reply);
    if (status != QN_OK) {
        qn_fail(test->world, status, "%s", inspector->error.message);
    }
    qn_reply_free(&reply);
    qn_inspector_destroy(inspector);
    return status == QN_OK;
}

static bool reply_bytes(fixture *test, size_t size) {
    text_begin("");
    const Note note = {.text = text_repeat("x", size / 128)};
    for (int i = 0; i < 128; i++) {
        qn_spawn(test->world, QN(Note, note));
    }
    return ask(test, "query", "{\"query\": \"Note\", \"limit\": 128}");
}

int main(void) {
    const limit reply = {
        "A reply of the inspector", QN_MAX_INSPECT_REPLY, reply_bytes, "pass 16 MiB", 64, 32768};
    return trials_run(&reply, 1);
}
