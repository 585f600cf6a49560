// Bad snapshots are refused with the cause and change nothing, and a failed save spoils no file.
#define _XOPEN_SOURCE 700

#include "state/snapshot/format.h"
#include "support/dump.h"
#include "support/folder.h"
#include "village.h"

#include <signal.h>
#include <stdio.h>
#include <stdlib.h>

#if !defined(_WIN32) && !defined(__EMSCRIPTEN__)
#define HAS_FORK
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>
#endif

#include <xxhash.h>

static qn_bytes saved_village(bool compress) {
    fixture test;
    fixture_open(&test, NULL);
    village_build(test.world);
    qn_bytes bytes = snapshot_of(test.world, compress);
    fixture_close(&test);
    return bytes;
}

static void assert_untouched(qn_world *world) {
    const qn_world_stats stats = qn_world_get_stats(world);
    assert_true(stats.entities == 0 && stats.links == 0);
    assert_null(qn_component_get_info(world, QN_ID(Villager)));
}

// The copy ends where the bytes do, so that reading on is an error to the sanitizer.
static qn_status load_copy(qn_world *world, qn_bytes bytes, size_t length, bool merge) {
    uint8_t *copy = calloc(length + (length == 0), 1);
    memcpy(copy, bytes.data, length < bytes.length ? length : bytes.length);
    qn_status status =
        load_bytes(world, (qn_bytes){copy, length}, (qn_snapshot_load_desc){.merge = merge});
    free(copy);
    return status;
}

static void every_cut_and_every_damaged_byte_is_refused(void **state) {
    fixture *test = *state;
    for (int compress = 0; compress < 2; compress++) {
        const qn_bytes whole = saved_village(compress);
        uint8_t *bytes = (uint8_t *)whole.data;
        for (size_t at = 0; at < whole.length; at++) {
            assert_refused(test, load_copy(test->world, whole, at, at % 2), QN_ERROR_INVALID,
                           at == 0 ? "it is empty" : "it is cut short");
            bytes[at] ^= (uint8_t)(1U << at % 8);
            const qn_status status = load_copy(test->world, whole, whole.length, at % 2);
            bytes[at] ^= (uint8_t)(1U << at % 8);
            assert_int_not_equal(status, QN_OK);
            assert_reported(test, status, at < QN_SNAPSHOT_HEADER ? "it" : "checksum");
            assert_untouched(test->world);
        }
        assert_refused(test, load_copy(test->world, whole, whole.length + 1, false),
                       QN_ERROR_INVALID, "bytes after its end");
        assert_ok(compress ? load_copy(test->world, whole, whole.length, false) : QN_OK);
        free(bytes);
    }
    assert_int_equal(qn_lookup(test->world, 0, "ann"), (qn_entity)2 << 32 | 1);
}

static void reseal(uint8_t *bytes, size_t length) {
    qn_store_little(bytes + length - 8, XXH3_64bits(bytes, length - 8), 8);
}

static void ignore(const char *message, void *context) {
    (void)message;
    (void)context;
}

// A world that loaded must keep every rule: it saves, loads again and can be cleared.
static bool loads_soundly(qn_bytes bytes, bool merge, bool registered) {
    fixture test;
    fixture_open(&test, NULL);
    if (registered) {
        village_register(test.world);
    }
    const size_t components = qn_world_get_stats(test.world).components;
    const qn_status status = load_bytes(
        test.world, bytes, (qn_snapshot_load_desc){.merge = merge, .on_warning = ignore});
    if (status != QN_OK) {
        assert_reported(&test, status, "the snapshot: ");
        assert_int_equal(qn_world_get_stats(test.world).components, components);
        assert_int_equal(qn_spawn(test.world), (qn_entity)1 << 32);
    } else {
        fixture again;
        fixture_open(&again, NULL);
        assert_ok(carry(test.world, again.world, (qn_snapshot_load_desc){0}));
        assert_same_state(test.world, again.world);
        fixture_close(&again);
        assert_ok(qn_world_clear(test.world));
    }
    fixture_close(&test);
    return status == QN_OK;
}

static void a_wrong_body_under_a_right_checksum_is_refused_or_is_a_sound_world(void **state) {
    (void)state;
    static const uint8_t steps[] = {1, 255, 2, 128, 4, 16, 8, 253, 32, 64};
    const size_t rounds = seed_count() > SEEDS ? 4 * COUNT_OF(steps) : 2;
    const qn_bytes whole = saved_village(false);
    uint8_t *bytes = (uint8_t *)whole.data;
    size_t outcomes[2] = {0, 0};
    for (size_t at = QN_SNAPSHOT_HEADER; at < whole.length - QN_SNAPSHOT_TRAILER; at++) {
        const uint8_t right = bytes[at];
        for (size_t round = 0; round < rounds; round++) {
            const size_t manner = at + round / COUNT_OF(steps);
            bytes[at] = (uint8_t)(right + steps[round % COUNT_OF(steps)]);
            reseal(bytes, whole.length);
            outcomes[loads_soundly(whole, manner % 2 == 1, manner % 4 >= 2)]++;
        }
        bytes[at] = right;
    }
    assert_true(outcomes[false] > 500 && outcomes[true] > 200);
    free(bytes);
}

static void write_bytes(const char *path, qn_bytes bytes) {
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes.data, 1, bytes.length, file), bytes.length);
    assert_int_equal(fclose(file), 0);
}

static qn_status load_file(qn_world *world, const char *path, size_t max_bytes) {
    return qn_snapshot_load(world, &(qn_snapshot_load_desc){.path = path, .max_bytes = max_bytes});
}

static void a_newer_oversized_or_foreign_file_is_refused_before_any_allocation(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    const qn_bytes whole = saved_village(false);
    uint8_t *bytes = (uint8_t *)whole.data;
    const size_t allocations = test->allocator.allocations;
    write_bytes("a.qns", whole);
    assert_refused(test, load_file(world, "a.qns", 100), QN_ERROR_LIMIT, "the limit is 100");
    for (int power = 30; power <= 62; power += 32) {
        qn_store_little(bytes + 16, UINT64_C(1) << power, 8);
        qn_store_little(bytes + 24, UINT64_C(1) << power, 8);
        write_bytes("a.qns", whole);
        assert_refused(test, load_file(world, "a.qns", 0),
                       power == 30 ? QN_ERROR_INVALID : QN_ERROR_LIMIT,
                       power == 30 ? "a.qns: it is cut short" : "the limit is 2147483648");
    }
    bytes[8] = 2;
    write_bytes("a.qns", whole);
    assert_refused(test, load_file(world, "a.qns", 0), QN_ERROR_INVALID,
                   "a.qns: it has format version 2, and this library reads up to version 1");
    write_file("a.qns", "entities: {}\n");
    assert_refused(test, load_file(world, "a.qns", 0), QN_ERROR_INVALID, "it is not a snapshot");
    assert_refused(test, load_file(world, "b.qns", 0), QN_ERROR_IO, "b.qns: cannot read the file");
    assert_refused(test, load_file(world, ".", 0), QN_ERROR_IO, ".: cannot read the file");
    assert_int_equal(test->allocator.allocations, allocations);
    free(bytes);
}

static void a_world_that_is_busy_or_not_empty_is_left_alone(void **state) {
    fixture *test = *state;
    village_build(test->world);
    char *before = dump_world(test->world);
    assert_refused(test, carry(test->world, test->world, (qn_snapshot_load_desc){0}),
                   QN_ERROR_STATE, "`replace` or `merge`");
    qn_defer_begin(test->world);
    assert_refused(test, carry(test->world, test->world, (qn_snapshot_load_desc){.merge = true}),
                   QN_ERROR_STATE, "queued");
    assert_ok(qn_defer_end(test->world));
    assert_dump(test->world, before);
    free(before);
}

static void a_save_replaces_a_file_but_not_a_folder(void **state) {
    fixture *test = *state;
    write_file("a.qns", "an earlier file");
    village_build(test->world);
    assert_ok(qn_snapshot_save(test->world, "a.qns", NULL));
    assert_refused(test, qn_snapshot_save(test->world, ".", NULL), QN_ERROR_IO, "cannot write");
    assert_refused(test, qn_snapshot_save(test->world, "absent/a.qns", NULL), QN_ERROR_IO,
                   "absent/a.qns: cannot write the file");
    assert_int_equal(remove("a.qns"), 0);
    assert_ok(qn_snapshot_save(test->world, "a.qns", NULL));
    qn_spawn(test->world, QN(Elder));
    const uint64_t hash = hash_of(test->world);
    assert_ok(qn_snapshot_save(test->world, "a.qns", NULL));
    assert_ok(qn_world_clear(test->world));
    assert_ok(load_file(test->world, "a.qns", 0));
    assert_int_equal(hash_of(test->world), hash);
}

#ifdef HAS_FORK
// A limit on the size of files stops the write half way: by a signal that ends the process, or, if
// that is ignored, by an error, as a full disk does.
static int save_beyond_limit(qn_world *world, void (*on_limit)(int)) {
    const pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0) {
        const bool limited = signal(SIGXFSZ, on_limit) != SIG_ERR &&
                             setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}) == 0 &&
                             setrlimit(RLIMIT_FSIZE, &(struct rlimit){500, 500}) == 0;
        _exit(!limited || qn_snapshot_save(world, "a.qns", NULL) != QN_ERROR_IO ||
              strstr(qn_last_error(world)->message, "a.qns: cannot write the file") == NULL);
    }
    int status = 0;
    assert_int_equal(waitpid(child, &status, 0), child);
    return status;
}

static void a_save_that_is_killed_or_has_no_room_leaves_the_earlier_file(void **state) {
    fixture *test = *state;
    village_build(test->world);
    const uint64_t hash = hash_of(test->world);
    assert_ok(qn_snapshot_save(test->world, "a.qns", NULL));
    qn_spawn(test->world, QN(Elder));

    assert_int_equal(save_beyond_limit(test->world, SIG_IGN), 0);
    const int status = save_beyond_limit(test->world, SIG_DFL);
    assert_true(WIFSIGNALED(status) && WTERMSIG(status) == SIGXFSZ);

    assert_ok(qn_world_clear(test->world));
    assert_ok(load_file(test->world, "a.qns", 0));
    assert_int_equal(hash_of(test->world), hash);
}
#endif

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(every_cut_and_every_damaged_byte_is_refused),
        cmocka_unit_test(a_wrong_body_under_a_right_checksum_is_refused_or_is_a_sound_world),
        WORLD_TEST(a_newer_oversized_or_foreign_file_is_refused_before_any_allocation),
        WORLD_TEST(a_world_that_is_busy_or_not_empty_is_left_alone),
        WORLD_TEST(a_save_replaces_a_file_but_not_a_folder),
#ifdef HAS_FORK
        WORLD_TEST(a_save_that_is_killed_or_has_no_room_leaves_the_earlier_file),
#endif
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
