#include "asking.h"

#include "inspect/calls/routes.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    MAX_TEXT = 2048
};

int desk_setup(void **state) {
    desk *at = *state = calloc(1, sizeof *at);
    assert_non_null(at);
    fixture_open(&at->home, NULL);
    qn_world *world = at->world = at->home.world;
    assert_ok(QN_REGISTER(world, Position, Mind, Score));
    qn_register(world, Likes, .is.relation = true, .is.many = true);
    qn_register(world, Boss, .is.sparse = true);
    at->camp = qn_spawn(world, QN(Name, {"camp"}), QN(Position, {1, 2}));
    at->ann = qn_spawn(world, QN(Name, {"ann"}), QN(Position, {3, 4}),
                       QN(Mind, {.seed = UINT64_MAX, .foe = at->camp, .motto = "a \"b\"\xff"}));
    assert_ok(qn_link(world, at->ann, ChildOf, at->camp));
    assert_ok(qn_link(world, at->ann, Likes, at->camp, {0.5f}));
    at->inspector = qn_inspector_create(world, &(qn_inspector_desc){.title = "desk"});
    assert_non_null(at->inspector);
    return 0;
}

int desk_teardown(void **state) {
    desk *at = *state;
    json_decref(at->answer);
    qn_inspector_destroy(at->inspector);
    fixture_close(&at->home);
    free(at);
    return 0;
}

static void double_quotes(char *text) {
    while ((text = strchr(text, '\'')) != NULL) {
        *text = '"';
    }
}

#define FORMAT(text, format)                                                                \
    va_list arguments;                                                                      \
    va_start(arguments, format);                                                            \
    assert_in_range(vsnprintf(text, sizeof(text), format, arguments), 0, sizeof(text) - 1); \
    va_end(arguments)

qn_status try_asking(desk *at, const char *call, const char *body) {
    char text[MAX_TEXT];
    (void)snprintf(text, sizeof text, "%s", body);
    double_quotes(text);
    qn_reply reply = {.world = at->world};
    qn_status status = qn_call_answer(at->inspector, call, text, strlen(text), &reply);
    json_decref(at->answer);
    at->answer = NULL;
    if (status == QN_OK) {
        json_error_t error;
        at->answer =
            json_loadb(reply.text.buffer, reply.text.length, JSON_REJECT_DUPLICATES, &error);
        if (!json_is_object(at->answer)) {
            fail_test("%s: %s in %s", call, error.text, reply.text.buffer);
        }
    }
    qn_reply_free(&reply);
    return status;
}

json_t *ask(desk *at, const char *call, const char *format, ...) {
    char body[MAX_TEXT];
    FORMAT(body, format);
    if (try_asking(at, call, body) != QN_OK) {
        fail_test("%s %s: %s", call, body, at->inspector->error.message);
    }
    return at->answer;
}

void assert_denied(desk *at, const char *call, const char *body, const char *part) {
    if (try_asking(at, call, body) == QN_OK) {
        fail_test("%s %s was not refused", call, body);
    }
    assert_contains(at->inspector->error.message, part);
}

json_t *part_at(const desk *at, const char *path) {
    json_t *part = at->answer;
    for (const char *step = path; *step != '\0' && part != NULL; step += *step == '.') {
        size_t length = strcspn(step, ".");
        part = json_is_array(part) ? json_array_get(part, strtoul(step, NULL, 10))
                                   : json_object_getn(part, step, length);
        step += length;
    }
    if (part == NULL) {
        fail_test("the answer has no %s", path);
    }
    return part;
}

void assert_part(const desk *at, const char *path, const char *format, ...) {
    char expected[MAX_TEXT];
    char actual[MAX_TEXT] = "";
    FORMAT(expected, format);
    double_quotes(expected);
    json_dumpb(part_at(at, path), actual, sizeof actual - 1, JSON_COMPACT | JSON_ENCODE_ANY);
    assert_string_equal(actual, expected);
}
