// The simulated link.
#include "rig.h"

#include <math.h>
#include <string.h>

enum {
    SENT = 4000
};

typedef struct outcome {
    size_t arrived;
    size_t overtaken;
    uint64_t order;
    double least_delay;
    double most_delay;
} outcome;

// Sends 100 bytes every millisecond.
static outcome measure(fixture *test, qn_lossy_desc desc) {
    qn_lossy *link = qn_lossy_create(test->world, &desc);
    outcome result = {.least_delay = INFINITY};
    uint32_t newest = 0;
    for (uint32_t at = 0; at < SENT + 2000; at++) {
        uint32_t words[25] = {at};
        if (at < SENT) {
            assert_ok(
                qn_lossy_send(link, at / 1000.0, (qn_bytes){(const uint8_t *)words, sizeof words}));
        }
        for (qn_bytes got; qn_lossy_receive(link, at / 1000.0 + 1e-9, &got); result.arrived++) {
            assert_int_equal(got.length, sizeof words);
            memcpy(words, got.data, sizeof words);
            result.overtaken += words[0] < newest;
            newest = words[0] > newest ? words[0] : newest;
            result.order = result.order * 31 + words[0];
            result.least_delay = fmin(result.least_delay, at - words[0]);
            result.most_delay = fmax(result.most_delay, at - words[0]);
        }
    }
    qn_lossy_destroy(link);
    return result;
}

static void it_loses_and_repeats_the_given_shares(void **state) {
    assert_int_equal(measure(*state, (qn_lossy_desc){0}).arrived, SENT);
    assert_int_equal(measure(*state, (qn_lossy_desc){.loss = 1}).arrived, 0);
    assert_in_range(measure(*state, (qn_lossy_desc){.loss = 0.25}).arrived, 2900, 3100);
    assert_in_range(measure(*state, (qn_lossy_desc){.repeats = 0.25}).arrived, 4900, 5100);
}

static void delay_keeps_the_order_and_jitter_does_not(void **state) {
    outcome steady = measure(*state, (qn_lossy_desc){.delay = 0.05});
    assert_true(steady.overtaken == 0 && steady.least_delay == 50 && steady.most_delay == 50);
    outcome shaky = measure(*state, (qn_lossy_desc){.delay = 0.05, .jitter = 0.02});
    assert_true(shaky.overtaken > SENT / 2 && shaky.least_delay == 51 && shaky.most_delay == 70);
}

static void a_narrow_link_queues_for_a_second_and_then_drops(void **state) {
    outcome narrow = measure(*state, (qn_lossy_desc){.bytes_per_second = 50000});
    assert_in_range(narrow.arrived, 2495, 2505);
    assert_in_range((int)narrow.most_delay, 1000, 1003);
}

static void the_queue_has_the_given_size_and_tells_how_it_stands(void **state) {
    fixture *test = *state;
    qn_lossy *link = qn_lossy_create(
        test->world, &(qn_lossy_desc){.bytes_per_second = 1000, .queue_bytes = 250});
    uint8_t bytes[100] = {0};
    for (int i = 0; i < 5; i++) {
        assert_ok(qn_lossy_send(link, 0, (qn_bytes){bytes, sizeof bytes}));
    }
    assert_true(qn_lossy_receive(link, 0.125, &(qn_bytes){0}));
    qn_lossy_stats stats = qn_lossy_get_stats(link);
    assert_int_equal(stats.bytes_carried, 300);
    assert_int_equal(stats.datagrams_dropped, 2);
    assert_true(fabs(stats.queueing - 0.175) < 1e-9);
    qn_lossy_destroy(link);
}

static void the_seed_decides(void **state) {
    qn_lossy_desc desc = {.loss = 0.2, .jitter = 0.01, .seed = 1};
    uint64_t order = measure(*state, desc).order;
    assert_int_equal(measure(*state, desc).order, order);
    desc.seed++;
    assert_int_not_equal(measure(*state, desc).order, order);
}

static void impossible_conditions_are_refused(void **state) {
    fixture *test = *state;
    assert_null(qn_lossy_create(test->world, &(qn_lossy_desc){.repeats = 1.5}));
    assert_reported(test, QN_ERROR_INVALID, "repeats must be from 0 to 1");
    assert_null(qn_lossy_create(test->world, &(qn_lossy_desc){.delay = NAN}));
    assert_reported(test, QN_ERROR_INVALID, "delay must be finite");
}

static void a_link_may_be_destroyed_after_its_world(void **state) {
    fixture *test = *state;
    qn_lossy *link = qn_lossy_create(test->world, NULL);
    qn_world_destroy(test->world);
    test->world = NULL;
    assert_ok(qn_lossy_send(link, 0, (qn_bytes){(const uint8_t *)"abc", 3}));
    qn_bytes arrived;
    assert_true(qn_lossy_receive(link, 0, &arrived));
    assert_memory_equal(arrived.data, "abc", 3);
    qn_lossy_destroy(link);
    assert_int_equal(test->allocator.live_blocks, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(it_loses_and_repeats_the_given_shares),
        WORLD_TEST(delay_keeps_the_order_and_jitter_does_not),
        WORLD_TEST(a_narrow_link_queues_for_a_second_and_then_drops),
        WORLD_TEST(the_queue_has_the_given_size_and_tells_how_it_stands),
        WORLD_TEST(the_seed_decides),
        WORLD_TEST(impossible_conditions_are_refused),
        WORLD_TEST(a_link_may_be_destroyed_after_its_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
