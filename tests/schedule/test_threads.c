// Nothing that a step does depends on its threads. Under ThreadSanitizer these also look for races.
#include "support/simulation.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

QN_COMPONENT(Heat, (int32_t, level));
QN_COMPONENT(Echo, (int32_t, level));
QN_TAG(Lit);
QN_TAG(Wet);

// A host's job system that starts a thread for each call.
typedef struct crew {
    bool eager; // the helpers do all that they can before the stepping thread does anything
    void (*work)(void *job);
    void *job;
    uint32_t count;
    pthread_t threads[8];
} crew;

static void *run_helper(void *context) {
    const crew *helpers = context;
    helpers->work(helpers->job);
    return NULL;
}

static void finish_crew(void *started, void *context) {
    (void)context;
    crew *helpers = started;
    while (helpers->count > 0) {
        pthread_join(helpers->threads[--helpers->count], NULL);
    }
}

static void *start_crew(void (*work)(void *job), void *job, uint32_t count, void *context) {
    crew *helpers = context;
    helpers->work = work;
    helpers->job = job;
    for (; helpers->count < count; helpers->count++) {
        assert_int_equal(
            pthread_create(&helpers->threads[helpers->count], NULL, run_helper, helpers), 0);
    }
    if (helpers->eager) {
        finish_crew(helpers, NULL);
    }
    return helpers;
}

static void random_schedules_give_one_result_on_any_threads(void **state) {
    (void)state;
    static simulation_result expected;
    static simulation_result actual;
    crew crews[] = {{.eager = false}, {.eager = true}};
    const qn_world_desc descs[] = {{.threads = 2},
                                   {.threads = 3},
                                   {.threads = 8},
                                   {.threads = 4, .jobs = {start_crew, finish_crew, &crews[0]}},
                                   {.threads = 2, .jobs = {start_crew, finish_crew, &crews[1]}}};
    const char *more = getenv("QUOIN_SEEDS");
    const int seeds = more != NULL ? (int)strtol(more, NULL, 10) : 16;
    for (int seed = 0; seed < seeds; seed++) {
        simulation_run(seed, (qn_world_desc){.threads = 1}, &expected);
        assert_true(expected.systems > 4 && expected.batches > 20 && expected.events > 0);
        for (size_t i = 0; i < COUNT_OF(descs); i++) {
            simulation_run(seed, descs[i], &actual);
            if (strcmp(actual.trace, expected.trace) != 0) {
                print_error("seed %d, %u threads\n", seed, (unsigned)descs[i].threads);
            }
            assert_same_text(actual.trace, expected.trace);
            assert_same_text(actual.dump, expected.dump);
            free(actual.dump);
        }
        free(expected.dump);
    }
}

static void open_warm_world(fixture *test, uint32_t threads) {
    fixture_open(test, &(qn_world_desc){.threads = threads});
    assert_ok(QN_REGISTER(test->world, Heat, Echo, Lit));
    qn_register(test->world, Wet, .is.sparse = true);
    assert_ok(qn_spawn_many(test->world, 500, NULL, QN(Heat)));
}

static void add(fixture *test, qn_system_desc desc) {
    assert_ok(qn_system_add(test->world, &desc));
}

static void do_nothing(qn_iter *it, void *context) {
    (void)it;
    (void)context;
}

static void fail_with(qn_iter *it, void *status) {
    qn_fail(it->world, *(qn_status *)status, "no luck");
}

// On several threads `third` runs before `second`, which has to wait.
static void the_failure_that_a_step_returns_is_the_first_in_order(void **state) {
    (void)state;
    qn_status statuses[] = {QN_ERROR_IO, QN_ERROR_LIMIT};
    for (uint32_t threads = 1; threads <= 2; threads++) {
        fixture test;
        open_warm_world(&test, threads);
        add(&test, (qn_system_desc){.name = "first", .query = "mut Heat", .run = do_nothing});
        add(&test,
            (qn_system_desc){
                .name = "second", .query = "Heat", .run = fail_with, .context = &statuses[0]});
        add(&test, (qn_system_desc){.name = "third", .run = fail_with, .context = &statuses[1]});
        assert_status(qn_step(test.world, 0), QN_ERROR_IO);
        assert_string_equal(qn_last_error(test.world)->message, "in system 'second': no luck");
        assert_int_equal(test.unclaimed_errors, 2);
        test.unclaimed_errors = 0;
        fixture_close(&test);
    }
}

typedef struct screen {
    pthread_t thread;
    char calls[4];
} screen;

static void draw(screen *target, char call) {
    assert_true(pthread_equal(pthread_self(), target->thread));
    target->calls[strlen(target->calls)] = call;
}

static void draw_scene(qn_iter *it, void *context) {
    (void)it;
    draw(context, 's');
}

static void draw_cursor(qn_iter *it, void *context) {
    (void)it;
    draw(context, 'c');
}

static void systems_of_the_main_thread_stay_on_it_and_keep_their_order(void **state) {
    (void)state;
    fixture test;
    open_warm_world(&test, 4);
    screen target = {.thread = pthread_self()};
    add(&test, (qn_system_desc){.name = "warm", .query = "mut Heat", .run = do_nothing});
    add(&test, (qn_system_desc){.name = "scene",
                                .query = "Heat",
                                .run = draw_scene,
                                .context = &target,
                                .main_thread = true});
    add(&test, (qn_system_desc){
                   .name = "cursor", .run = draw_cursor, .context = &target, .main_thread = true});
    assert_ok(qn_step(test.world, 0));
    assert_string_equal(target.calls, "sc");
    fixture_close(&test);
}

static void assert_explained(fixture *test, const char *part) {
    char text[1024];
    assert_true(qn_schedule_explain(test->world, NULL, text, sizeof text) < sizeof text);
    assert_contains(text, part);
}

// The filter compares Heat in every row of a table before it asks which rows are wet.
static void a_comparison_waits_for_a_writer_of_the_same_table(void **state) {
    (void)state;
    fixture test;
    open_warm_world(&test, 2);
    add(&test, (qn_system_desc){.name = "dry", .query = "mut Heat, Wet !Lit", .run = do_nothing});
    add(&test, (qn_system_desc){.name = "near", .query = "Heat.level > 0 !Wet", .run = do_nothing});
    add(&test, (qn_system_desc){.name = "apart", .query = "Heat.level > 0 Lit", .run = do_nothing});
    add(&test, (qn_system_desc){.name = "self",
                                .query = "mut Echo, Wet",
                                .batch = do_nothing,
                                .more_queries = {"Echo.level > 0 !Wet"},
                                .parallel = true});
    assert_explained(&test, "after dry: they share the storage of Heat");
    assert_explained(&test, "apart (wave 1)");
    assert_explained(&test, "self (wave 1, parts take turns)");
    fixture_close(&test);
}

typedef struct trespass {
    qn_world *world;
    qn_status status;
} trespass;

static void use_the_world_itself(qn_iter *it, void *context) {
    (void)it;
    trespass *attempt = context;
    attempt->status = qn_set_resource(attempt->world, Heat, {1});
}

static void a_change_past_the_iterator_is_refused_alike_on_any_threads(void **state) {
    (void)state;
    for (uint32_t threads = 1; threads <= 2; threads++) {
        fixture test;
        open_warm_world(&test, threads);
        trespass attempts[] = {{test.world, QN_OK}, {test.world, QN_OK}};
        add(&test,
            (qn_system_desc){.name = "a", .run = use_the_world_itself, .context = &attempts[0]});
        add(&test,
            (qn_system_desc){.name = "b", .run = use_the_world_itself, .context = &attempts[1]});
        assert_status(qn_step(test.world, 0), QN_ERROR_STATE);
        assert_status(attempts[0].status, QN_ERROR_STATE);
        assert_status(attempts[1].status, QN_ERROR_STATE);
        assert_reported(&test, QN_ERROR_STATE, "through its iterator's");
        assert_null(qn_get_resource(test.world, Heat));
        fixture_close(&test);
    }
}

static void flicker(qn_iter *it, void *context) {
    (void)context;
    Heat *heat = qn_write_unmarked(it, Heat);
    for (size_t i = 0; i < it->count; i++) {
        const qn_entity entity = it->entities[i];
        const bool on = heat[i].level++ % 2 == 0;
        qn_mark(it, Heat, i);
        (on ? qn_add_id : qn_remove_id)(it->world, entity, i % 2 == 0 ? QN_ID(Lit) : QN_ID(Wet));
        qn_emit(it->world, entity, Echo, {heat[i].level});
    }
}

static void spawn_an_echo(const qn_event *event, void *context) {
    ++*(size_t *)context;
    qn_link(event->world, qn_spawn(event->world, QN(Echo)), ChildOf, event->entity);
    qn_set_resource(event->world, Echo, *(const Echo *)event->value);
}

static void despawn_echoes(qn_iter *it, void *context) {
    (void)context;
    qn_despawn_many(it->world, it->entities, it->count);
}

static void a_steady_step_allocates_nothing(void **state) {
    (void)state;
    for (uint32_t threads = 1; threads <= 4; threads += 3) {
        fixture test;
        open_warm_world(&test, threads);
        size_t events = 0;
        assert_ok(qn_observer_add(test.world, &(qn_observer_desc){.on = QN_ON_EMIT,
                                                                  .component = QN_ID(Echo),
                                                                  .callback = spawn_an_echo,
                                                                  .context = &events}));
        add(&test, (qn_system_desc){.name = "flicker",
                                    .query = "mut Heat",
                                    .batch = flicker,
                                    .parallel = true,
                                    .grain = 64});
        add(&test, (qn_system_desc){.name = "watch",
                                    .query = "Heat, >Heat",
                                    .when = "res Echo",
                                    .sort_by = "Heat.level",
                                    .batch = do_nothing});
        add(&test, (qn_system_desc){.name = "sweep",
                                    .query = "Echo ChildOf:Heat",
                                    .batch = despawn_echoes,
                                    .after = "flicker"});
        add(&test, (qn_system_desc){.name = "alone", .run = do_nothing, .exclusive = true});
        size_t allocations = 0;
        for (int step = 0; step < 40; step++) {
            allocations = step == 10 ? test.allocator.allocations : allocations;
            assert_ok(qn_step(test.world, 1));
        }
        assert_int_equal(test.allocator.allocations, allocations);
        assert_int_equal(events, 40 * 500);
        assert_int_equal(qn_world_get_stats(test.world).entities, 501);
        fixture_close(&test);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_failure_that_a_step_returns_is_the_first_in_order),
        cmocka_unit_test(systems_of_the_main_thread_stay_on_it_and_keep_their_order),
        cmocka_unit_test(a_comparison_waits_for_a_writer_of_the_same_table),
        cmocka_unit_test(a_change_past_the_iterator_is_refused_alike_on_any_threads),
        cmocka_unit_test(a_steady_step_allocates_nothing),
        cmocka_unit_test(random_schedules_give_one_result_on_any_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
