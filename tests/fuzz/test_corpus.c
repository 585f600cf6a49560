// Replays each target's corpus, and then again with one allocation failing. With QUOIN_LARGE set,
// each allocation fails in turn, once and from then on.
#define _POSIX_C_SOURCE 200809L

#include "fuzz.h"
#include "support/folder.h"
#include "support/random.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct corpus {
    const char *name;
    fuzz_target *target;
    glob_t files;
    size_t at;
} corpus;

static bool replay(const corpus *all, fuzz_plan plan) {
    static uint8_t bytes[1 << 16];
    const size_t length = read_file(all->files.gl_pathv[all->at], bytes, sizeof bytes);
    fuzz_failure = plan;
    return all->target((qn_bytes){bytes, length});
}

static void every_input_keeps_the_rules(void **state) {
    corpus *all = *state;
    random_source random = {1};
    char pattern[1024];
    (void)snprintf(pattern, sizeof pattern, "%s/tests/fuzz/corpus/%s/*", QUOIN_SOURCE_DIR,
                   all->name);
    assert_int_equal(glob(pattern, 0, NULL, &all->files), 0);
    size_t accepted = 0;
    for (; all->at < all->files.gl_pathc; all->at++) {
        accepted += replay(all, (fuzz_plan){0});
        const size_t allocations = fuzz_failure.allocations;
        const bool sweeps = getenv("QUOIN_LARGE") != NULL;
        const size_t ways = 2 * allocations;
        const size_t first = sweeps || ways == 0 ? 0 : random_bits(&random) % ways;
        for (size_t way = first; way < ways && (sweeps || way == first); way++) {
            replay(all, (fuzz_plan){.fail_at = 1 + way / 2,
                                    .mode = way % 2 ? FAIL_ONCE : FAIL_FROM_THEN_ON});
        }
    }
    // A corpus that a change of format has left behind would test nothing.
    assert_in_range(accepted, all->at / 10 + 1, all->at);
}

static int name_the_failure(void **state) {
    corpus *all = *state;
    if (all->at < all->files.gl_pathc) {
        print_error("%s, failing allocation %zu\n", all->files.gl_pathv[all->at],
                    fuzz_failure.fail_at);
    }
    globfree(&all->files);
    return 0;
}

#define CORPUS_TEST(id)                                                       \
    {                                                                         \
#id, every_input_keeps_the_rules, NULL, name_the_failure, &(corpus) { \
            .name = #id, .target = fuzz_##id                                  \
        }                                                                     \
    }

int main(int count, char **arguments) {
    const struct CMUnitTest tests[] = {
        CORPUS_TEST(query),    CORPUS_TEST(update),    CORPUS_TEST(summary),  CORPUS_TEST(scene),
        CORPUS_TEST(gltf),     CORPUS_TEST(diff),      CORPUS_TEST(snapshot), CORPUS_TEST(client),
        CORPUS_TEST(server),   CORPUS_TEST(inspector), CORPUS_TEST(schedule), CORPUS_TEST(token),
        CORPUS_TEST(listener),
    };
    if (count > 1) {
        cmocka_set_test_filter(arguments[1]);
    }
    return cmocka_run_group_tests(tests, NULL, NULL);
}
