#define _POSIX_C_SOURCE 200809L

#include "trial.h"

#include "support/folder.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>

enum {
    EVERYDAY_MEBIBYTES = 256,
    SECONDS = 10,
    LARGE_SECONDS = 120,
};

static char *text;
static size_t length;
static size_t capacity;

void text_begin(const char *part) {
    length = 0;
    text_repeat(part, 1);
}

const char *text_repeat(const char *part, size_t times) {
    const size_t size = strlen(part);
    if (length + size * times >= capacity) {
        capacity = 2 * length + size * times + 1;
        char *grown = realloc(text, capacity);
        assert_non_null(grown);
        text = grown;
    }
    for (size_t i = 0; i < size * times; i++) {
        text[length++] = part[size == 1 ? 0 : i % size];
    }
    text[length] = '\0';
    return text;
}

void text_add(const char *format, ...) {
    char part[256];
    va_list arguments;
    va_start(arguments, format);
    const int size = vsnprintf(part, sizeof part, format, arguments);
    va_end(arguments);
    assert_in_range(size, 0, sizeof part - 1);
    text_repeat(part, 1);
}

const char *text_end(void) {
    return text;
}

qn_component register_bytes(qn_world *world, size_t number, size_t bytes) {
    char name[32];
    (void)snprintf(name, sizeof name, "T%zu", number);
    const qn_type array = {
        .kind = QN_KIND_ARRAY, .count = bytes, .element = qn_type_primitive(QN_KIND_U8)};
    const qn_field field = {.name = "bytes", .type = &array};
    const qn_type type = {.name = name, .count = bytes > 0, .fields = bytes > 0 ? &field : NULL};
    return qn_component_register(world, &(qn_component_desc){.type = &type});
}

bool spawn_one(qn_world *world, const qn_type *type) {
    const qn_component id = qn_component_register(world, &(qn_component_desc){.type = type});
    return id.id != 0 && qn_add_id(world, qn_spawn(world), id) == QN_OK;
}

bool spawn_deep(fixture *test, size_t size) {
    qn_type levels[QN_MAX_TYPE_DEPTH + 1];
    qn_field fields[COUNT_OF(levels)];
    for (size_t i = 0; i < size; i++) {
        fields[i] = (qn_field){.name = "inner",
                               .type = i == 0 ? qn_type_primitive(QN_KIND_U8) : &levels[i - 1]};
        levels[i] = (qn_type){.count = 1, .fields = &fields[i]};
    }
    levels[size - 1].name = "Deep";
    return spawn_one(test->world, &levels[size - 1]);
}

bool spawn_broad(fixture *test, size_t size) {
    static qn_field fields[QN_MAX_TYPE_PARTS + 1];
    static char names[COUNT_OF(fields)][24];
    for (size_t i = 0; i < size; i++) {
        (void)snprintf(names[i], sizeof names[i], "f%zu", i);
        fields[i] = (qn_field){.name = names[i], .type = qn_type_primitive(QN_KIND_STRING)};
    }
    return spawn_one(test->world, &(qn_type){.name = "Broad", .count = size, .fields = fields});
}

static void assert_documented(const limit *row) {
    static char page[16384];
    read_file(QUOIN_SOURCE_DIR "/docs/reference/limits.md", page, sizeof page);
    text_begin("");
    text_add("| %s | ", row->what);
    assert_contains(page, text);
    const char *at = strstr(page, text) + length;
    size_t stated = 0;
    for (; *at != ' '; at++) {
        stated = *at == ',' ? stated : 10 * stated + (size_t)(*at - '0');
    }
    stated <<= strncmp(at, " MiB", 4) == 0 ? 20 : strncmp(at, " GiB", 4) == 0 ? 30 : 0;
    assert_int_equal(stated, row->most);
}

// Past it the program ends with SIGXCPU. Other load on the machine does not count.
static void cap_time(rlim_t seconds) {
#ifdef SLOW_BUILD
    seconds *= 20;
#endif
    struct rlimit cap;
    assert_int_equal(getrlimit(RLIMIT_CPU, &cap), 0);
    cap.rlim_cur = (rlim_t)(clock() / CLOCKS_PER_SEC) + 1 + seconds;
    assert_true(cap.rlim_cur > cap.rlim_max || setrlimit(RLIMIT_CPU, &cap) == 0);
}

static void attempt(const limit *row, size_t size) {
    static fixture tests[2];
    cap_time(row->mebibytes > EVERYDAY_MEBIBYTES ? LARGE_SECONDS : SECONDS);
    for (int i = 0; i < 2; i++) {
        fixture_open(&tests[i], NULL);
        tests[i].allocator.max_bytes = row->mebibytes * MIB;
        assert_ok(QN_REGISTER(tests[i].world, Note));
    }
    const bool worked = row->attempt(tests, size);
    fixture *refuser = &tests[tests[0].unclaimed_errors == 0];
    if (worked != (size <= row->most)) {
        fail_test("%zu is %s: %s", size, worked ? "accepted" : "refused", refuser->error.message);
    }
    if (!worked) {
        assert_contains(refuser->error.message, row->says);
        refuser->unclaimed_errors = 0;
    }
    for (int i = 0; i < 2; i++) {
        assert_int_equal(tests[i].allocator.refusals, 0);
        assert_int_not_equal(qn_spawn(tests[i].world), 0);
        fixture_close(&tests[i]);
    }
}

static void holds(void **state) {
    const limit *row = *state;
    assert_documented(row);
    if (row->mebibytes > EVERYDAY_MEBIBYTES && getenv("QUOIN_LARGE") == NULL) {
        skip();
    }
    attempt(row, row->most - row->margin);
    attempt(row, row->most + 1);
}

int trials_run(const limit *limits, size_t count) {
    int failed = folder_enter(NULL) != 0;
    for (size_t i = 0; i < count; i++) {
        const struct CMUnitTest tests[] = {{limits[i].what, holds, NULL, NULL, (void *)&limits[i]}};
        failed += cmocka_run_group_tests(tests, NULL, NULL);
    }
    return failed + (folder_leave(NULL) != 0);
}
