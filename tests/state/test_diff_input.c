// Whatever is wrong with a diff, or with memory, the cause is named and nothing changes.
#include "ends.h"
#include "state/diff/write/sent.h"
#include "support/dump.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

enum {
    MOST_BYTES = 4096
};

typedef struct kept_diff {
    uint8_t data[MOST_BYTES];
    size_t length;
} kept_diff;

static kept_diff keep(qn_bytes diff) {
    kept_diff kept = {.length = diff.length};
    assert_in_range(diff.length, 1, MOST_BYTES);
    memcpy(kept.data, diff.data, diff.length);
    return kept;
}

// From a block of just its size, so that reading past the end is noticed.
static qn_status apply(ends *both, const kept_diff *diff) {
    uint8_t *exact = memcpy(malloc(diff->length), diff->data, diff->length);
    qn_status status = qn_diff_apply(both->stream.reader, (qn_bytes){exact, diff->length});
    free(exact);
    return status;
}

static void refuse(ends *both, const kept_diff *diff, qn_status status, const char *part) {
    char *before = dump_world(both->to.world);
    assert_refused(&both->to, apply(both, diff), status, part);
    assert_dump(both->to.world, before);
    free(before);
}

// Plays the story up to an act, and gives that act's diff unapplied.
static kept_diff play_until(ends *both, int last) {
    qn_entity cast[ENDS_CAST];
    for (int act = 0; act < last; act++) {
        ends_act(both, act, cast);
        mirror_send(&both->stream);
    }
    ends_act(both, last, cast);
    return keep(mirror_write(&both->stream));
}

static void a_diff_that_is_cut_or_damaged_anywhere_is_refused(void **state) {
    (void)state;
    for (int act = 0; act < ENDS_ACTS; act++) {
        ends both;
        ends_open(&both, false);
        const kept_diff whole = play_until(&both, act);
        for (size_t at = 1; at < whole.length; at++) {
            kept_diff bad = whole;
            bad.length = at;
            refuse(&both, &bad, QN_ERROR_INVALID, "truncated");
            bad = whole;
            bad.data[at] ^= (uint8_t)(1 << at % 4);
            refuse(&both, &bad, QN_ERROR_INVALID, at < QN_DIFF_HEADER ? "diff" : "damaged");
        }
        assert_ok(apply(&both, &whole));
        mirror_check(&both.stream);
        ends_close(&both);
    }
}

// With the checksum made right again, the bytes reach the parser.
static void a_forged_diff_is_applied_whole_or_not_at_all(void **state) {
    (void)state;
    const char *wanted = getenv("QUOIN_SEEDS");
    int refused = 0;
    int accepted = 0;
    for (int seed = 0; seed < (wanted != NULL ? strtol(wanted, NULL, 10) : 600); seed++) {
        random_source random = {(uint64_t)seed};
        ends both;
        ends_open(&both, seed % 8 >= 4);
        const kept_diff whole = play_until(&both, seed % ENDS_ACTS);
        char *before = dump_world(both.to.world);
        int tries = 0;
        for (; tries < 10; tries++) {
            kept_diff bad = whole;
            int body = (int)bad.length - QN_DIFF_HEADER - QN_DIFF_TRAILER;
            size_t at = QN_DIFF_HEADER + (size_t)random_below(&random, body);
            bad.data[at] = (uint8_t)random_below(&random, random_one_in(&random, 2) ? 8 : 256);
            bad.length = random_one_in(&random, 5) ? at + QN_DIFF_TRAILER : bad.length;
            mirror_seal(bad.data, bad.length);
            if (apply(&both, &bad) == QN_OK) {
                break;
            }
            assert_int_equal(both.to.unclaimed_errors, 1);
            both.to.unclaimed_errors = 0;
            assert_dump(both.to.world, before);
            refused++;
        }
        accepted += tries < 10;
        if (tries == 10) {
            assert_ok(apply(&both, &whole));
            mirror_check(&both.stream);
        }
        free(dump_world(both.to.world));
        free(before);
        ends_close(&both);
    }
    assert_true(refused > 500 && accepted > 100);
}

static void a_diff_out_of_sequence_is_refused(void **state) {
    ends *both = *state;
    qn_entity a = qn_spawn(both->from.world, QN(Networked));
    mirror other = MIRROR(both->from.world, both->to.world, "Networked", "Force");
    mirror_write(&other);
    kept_diff diffs[3];
    for (uint16_t i = 0; i < 3; i++) {
        qn_set(both->from.world, a, Force, {i});
        diffs[i] = keep(mirror_write(&both->stream));
    }
    refuse(both, &diffs[1], QN_ERROR_STATE,
           "diff 1 is out of sequence: the stream has not started");
    assert_ok(apply(both, &diffs[0]));
    refuse(both, &diffs[0], QN_ERROR_STATE, "diff 0 is out of sequence: 1 is next");
    refuse(both, &diffs[2], QN_ERROR_STATE, "diff 2 is out of sequence: 1 is next");
    const kept_diff foreign = keep(mirror_write(&other));
    refuse(both, &foreign, QN_ERROR_STATE, "another stream");
    assert_ok(apply(both, &diffs[1]));
    qn_diff_restart(other.writer);
    const kept_diff foreign_start = keep(mirror_write(&other));
    refuse(both, &foreign_start, QN_ERROR_STATE, "another stream");
    assert_ok(apply(both, &diffs[2]));
    mirror_check(&both->stream);
    mirror_close(&other);
}

static void sequence_numbers_wrap(void **state) {
    ends *both = *state;
    both->stream.writer->sequence = UINT32_MAX - 1;
    qn_entity cast[ENDS_CAST];
    for (int act = 0; act < ENDS_ACTS; act++) {
        ends_act(both, act, cast);
        mirror_sync(&both->stream);
    }
    assert_int_equal(both->stream.writer->sequence, ENDS_ACTS - 2);
}

static void other_versions_other_files_and_two_at_once_are_refused(void **state) {
    ends *both = *state;
    const kept_diff whole = play_until(both, 0);
    kept_diff bad = whole;
    bad.data[QN_DIFF_AT_VERSION] = 2;
    refuse(both, &bad, QN_ERROR_INVALID, "version 2");
    bad = (kept_diff){"entities: {a: {}, b: {}, c: {}}", 31};
    assert_int_equal(qn_diff_length((qn_bytes){bad.data, bad.length}), bad.length);
    refuse(both, &bad, QN_ERROR_INVALID, "not a diff");
    bad = whole;
    memcpy(bad.data + bad.length, whole.data, whole.length);
    bad.length *= 2;
    refuse(both, &bad, QN_ERROR_INVALID, "one at a time");
    assert_int_equal(qn_diff_length((qn_bytes){bad.data, bad.length}), whole.length);
    assert_int_equal(qn_diff_length((qn_bytes){bad.data, QN_DIFF_HEADER - 1}), 0);
}

static void limits_are_checked_before_memory_is_taken(void **state) {
    ends *both = *state;
    const kept_diff whole = play_until(both, 0);
    const qn_diff_reader_desc limits[] = {{whole.length - 1, 0}, {0, 4}, {whole.length, 5}};
    for (size_t i = 0; i < COUNT_OF(limits); i++) {
        qn_diff_reader_destroy(both->stream.reader);
        both->stream.reader = qn_diff_reader_create(both->to.world, &limits[i]);
        size_t allocations = both->to.allocator.allocations;
        qn_status status = apply(both, &whole);
        assert_true(i > 0 || both->to.allocator.allocations == allocations);
        if (i < 2) {
            assert_refused(&both->to, status, QN_ERROR_LIMIT, "limit");
        }
    }
    assert_int_equal(mirror_check(&both->stream), 5);
    qn_spawn(both->from.world, QN(Networked));
    const kept_diff sixth = keep(mirror_write(&both->stream));
    refuse(both, &sixth, QN_ERROR_LIMIT, "5 entities");
}

// Bodies written out from the format's page, to follow the first act. The sections are numbered
// Force, Spot, Drift, Aim, Everything, Likes, ChildOf; the slots 0 to 4 are in the stream.
static void a_body_that_makes_no_sense_is_refused_by_name(void **state) {
#define BODY(...) {__VA_ARGS__}, sizeof((uint8_t[]){__VA_ARGS__})
    static const struct {
        uint8_t bytes[20];
        size_t length;
        qn_status status;
        const char *part;
    } bodies[] = {
        {BODY(1, 12, 0), QN_ERROR_INVALID, "never sent"},
        {BODY(2, 2, 0, 0), QN_ERROR_INVALID, "never sent, or is gone"},
        {BODY(1, 3, 0), QN_ERROR_INVALID, "slot is out of range"},
        {BODY(0, 1, 2, 9, 9), QN_ERROR_INVALID, "in use"},
        {BODY(0, 0xFF, 0xFF, 0xFF, 0xFF, 0x0F), QN_ERROR_LIMIT, "limit"},
        {BODY(0, 0, 9, 0), QN_ERROR_INVALID, "no component"},
        {BODY(0, 0, 1, 0, 0, 0), QN_ERROR_INVALID, "out of order"},
        {BODY(0, 0, 0, 9, 1, 7, 0, 0), QN_ERROR_INVALID, "changes a value that was never sent"},
        {BODY(0, 0, 0, 8, 7, 0, 4, 7, 0, 0), QN_ERROR_INVALID, "twice"},
        {BODY(0, 0, 1, 9, 8, 0), QN_ERROR_INVALID, "does not exist"},
        {BODY(0, 0, 3, 8, 1, 5, 0, 0), QN_ERROR_INVALID, "refers to an entity that was never"},
        {BODY(0, 0, 3, 8, 2, 1, 0, 0), QN_ERROR_INVALID, "refers to an entity that was never"},
        {BODY(0, 0, 3, 8, 0, 0xFF, 0xFF, 0xFF, 0x7F, 0), QN_ERROR_INVALID, "longer than the data"},
        {BODY(0, 0, 4, 9, 1, 2, 0, 1, 0), QN_ERROR_INVALID, "bool"},
        {BODY(0, 0, 4, 9, 0, 0, 32, 1, 0, 0, 0, 0), QN_ERROR_INVALID, "zero byte"},
        {BODY(0, 0, 6, 2, 2, 0, 0), QN_ERROR_CYCLE, "cycle"},
        {BODY(0, 0, 6, 2, 10, 5, 2, 1, 8, 0), QN_ERROR_CYCLE, "cycle"},
        {BODY(0, 0, 6, 4, 2, 2, 2, 0, 0), QN_ERROR_INVALID, "not once"},
    };
    ends *both = *state;
    const kept_diff next = play_until(both, 1);
    for (size_t i = 0; i < COUNT_OF(bodies); i++) {
        kept_diff bad = next;
        memcpy(bad.data + QN_DIFF_HEADER, bodies[i].bytes, bodies[i].length);
        bad.length = QN_DIFF_HEADER + bodies[i].length + QN_DIFF_TRAILER;
        mirror_seal(bad.data, bad.length);
        refuse(both, &bad, bodies[i].status, bodies[i].part);
    }
    assert_ok(apply(both, &next));
    mirror_check(&both->stream);
}

static qn_status apply_in_turn(ends *both, const kept_diff *diff) {
    qn_defer_begin(both->to.world);
    qn_status queued = apply(both, diff);
    qn_status applied = qn_defer_end(both->to.world);
    return queued != QN_OK ? queued : applied;
}

// In one mode the diff is queued, and in the other the components are sparse.
static bool starve_reader(int act, size_t nth, failure_mode mode) {
    ends both;
    ends_open(&both, mode == FAIL_ONCE);
    const kept_diff whole = play_until(&both, act);
    char *before = dump_world(both.to.world);
    allocator_fail(&both.to.allocator, nth, mode);
    qn_status status = (mode == FAIL_ONCE ? apply : apply_in_turn)(&both, &whole);
    allocator_recover(&both.to.allocator);
    bool starved = both.to.allocator.refusals > 0;
    if (status != QN_OK) {
        assert_refused(&both.to, status, QN_ERROR_MEMORY, "memory");
        assert_dump(both.to.world, before);
        assert_ok(apply(&both, &whole));
    }
    mirror_check(&both.stream);
    free(before);
    ends_close(&both);
    return starved;
}

static bool starve_writer(int act, size_t nth, failure_mode mode) {
    ends both;
    ends_open(&both, mode == FAIL_ONCE);
    qn_entity cast[ENDS_CAST];
    for (int i = 0; i < ENDS_ACTS; i++) {
        ends_act(&both, i, cast);
        if (i == act && act == 1) {
            qn_register(both.from.world, Stop, .is.hides = true);
        }
        allocator_fail(&both.from.allocator, nth, mode);
        if (i != act) {
            allocator_recover(&both.from.allocator);
        }
        qn_bytes diff;
        qn_status status = qn_diff_write(both.stream.writer, &diff);
        allocator_recover(&both.from.allocator);
        if (status != QN_OK) {
            assert_refused(&both.from, status, QN_ERROR_MEMORY, "memory");
            assert_int_equal(diff.length, 0);
            diff = mirror_write(&both.stream);
        }
        assert_ok(qn_diff_apply(both.stream.reader, diff));
        mirror_check(&both.stream);
    }
    bool starved = both.from.allocator.refusals > 0;
    ends_close(&both);
    return starved;
}

static bool starve_creation(int act, size_t nth, failure_mode mode) {
    (void)act;
    fixture test;
    fixture_open(&test, NULL);
    ends_register(test.world, false);
    allocator_fail(&test.allocator, nth, mode);
    qn_selection_desc desc = {"Spot.x > 1 ChildOf+{Force}", (const char *[]){"Aim", "Likes", NULL}};
    qn_diff_writer *writer = qn_diff_writer_create(test.world, &desc);
    qn_diff_reader *reader = writer != NULL ? qn_diff_reader_create(test.world, NULL) : NULL;
    if (reader == NULL) {
        assert_reported(&test, QN_ERROR_MEMORY, "memory");
    }
    qn_diff_writer_destroy(writer);
    qn_diff_reader_destroy(reader);
    bool starved = test.allocator.refusals > 0;
    fixture_close(&test);
    return starved;
}

static size_t sweep(bool (*starve)(int act, size_t nth, failure_mode mode), int acts) {
    size_t failures = 0;
    for (int run = 0; run < 2 * acts; run++) {
        for (size_t nth = 1; starve(run / 2, nth, run % 2 ? FAIL_ONCE : FAIL_FROM_THEN_ON); nth++) {
            failures++;
        }
    }
    return failures;
}

static void no_failed_allocation_loses_anything(void **state) {
    (void)state;
    assert_true(sweep(starve_reader, ENDS_ACTS) > 200);
    assert_true(sweep(starve_writer, ENDS_ACTS) > 200);
    assert_true(sweep(starve_creation, 1) > 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_diff_that_is_cut_or_damaged_anywhere_is_refused),
        cmocka_unit_test(a_forged_diff_is_applied_whole_or_not_at_all),
        ENDS_TEST(a_diff_out_of_sequence_is_refused),
        ENDS_TEST(sequence_numbers_wrap),
        ENDS_TEST(other_versions_other_files_and_two_at_once_are_refused),
        ENDS_TEST(limits_are_checked_before_memory_is_taken),
        ENDS_TEST(a_body_that_makes_no_sense_is_refused_by_name),
        cmocka_unit_test(no_failed_allocation_loses_anything),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
