// Fails the Nth allocation of a script, for every N. A script is a row of steps, each one call.
#include "support/dump.h"
#include "support/stage.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    OPERATIONS = 70,
    MAX_STEPS = 160,
};

typedef struct script script;

typedef struct step {
    qn_status (*run)(stage *on, const script *plan, int argument);
    int argument;
    bool partial; // several calls in one, of which some may stand when another fails
} step;

// What a run without failures showed just before a step.
typedef struct landmark {
    char *dump;
    size_t components;
    size_t events;
    int lives;
    qn_entity next_handle;
} landmark;

struct script {
    unsigned sparse;
    stage_driver *drive;
    step steps[MAX_STEPS];
    int step_count;
    operation operations[OPERATIONS];
    int operation_count;
    model *expected; // after them all
    landmark before[MAX_STEPS + 1];
};

static qn_status status_if(bool done, const stage *on) {
    return done ? QN_OK : on->test.error.status;
}

static int threads_of(int seed) {
    return seed % 4 == 3 ? 2 : 1;
}

static qn_status create_world(stage *on, const script *plan, int threads) {
    (void)plan;
    qn_world_desc desc =
        fixture_describe(&on->test, &(qn_world_desc){.threads = (uint32_t)threads});
    on->test.world = qn_world_create(&desc);
    return status_if(on->test.world != NULL, on);
}

static qn_status register_component(stage *on, const script *plan, int component) {
    return stage_register_component(on, (component_kind)component, plan->sparse);
}

static qn_status register_relation(stage *on, const script *plan, int relation) {
    (void)plan;
    return stage_register_relation(on, (relation_kind)relation);
}

static const qn_query_desc queries[] = {
    {.text = "mut Point ?Story, (Marker | Engine) !(Tracked Pointer)"},
    {.text = "Query<(&mut Story, Option<&Name>), Or<(Changed<Point>, Added<Tracked>)>>"},
    {.text = "Point ?ChildOf:Point, Likes{Marker} | >sources(ChildOf) | >Follows"},
    {.text = "Point, Story.title != \"x\" | Unheard", .late = true, .sort_by = "Point.x"},
};

static qn_status create_query(stage *on, const script *plan, int number) {
    (void)plan;
    qn_query **query = &on->queries[MAX_STAGE_QUERIES - 1 - number];
    *query = qn_query_create(on->test.world, &queries[number]);
    return status_if(*query != NULL, on);
}

static qn_status run_query(stage *on, const script *plan, int number) {
    (void)plan;
    qn_iter it = qn_query_iter(on->queries[MAX_STAGE_QUERIES - 1 - number]);
    while (qn_next(&it)) {
        assert_true(qn_alive(it.world, it.entities[0]));
    }
    return it.status;
}

static void count_event(const qn_event *event, void *context) {
    (void)event;
    ((stage *)context)->events++;
}

static const struct {
    qn_event_kind on;
    const char *component;
} observed[] = {
    {QN_ON_ADD, "Point"},      {QN_ON_SET, "Story"},    {QN_ON_REMOVE, "Tracked"},
    {QN_ON_REMOVE, "Story"},   {QN_ON_ADD, "Disabled"}, {QN_ON_LINK, "ChildOf"},
    {QN_ON_UNLINK, "ChildOf"}, {QN_ON_LINK, "Likes"},   {QN_ON_UNLINK, "Likes"},
};

static qn_status add_observer(stage *on, const script *plan, int number) {
    (void)plan;
    const char *component = observed[number].component;
    char name[32];
    (void)snprintf(name, sizeof name, "observer%d", number);
    qn_observer_desc desc = {.name = name,
                             .on = observed[number].on,
                             .component = qn_component_id(component, strlen(component)),
                             .callback = count_event,
                             .context = on};
    return qn_observer_add(on->test.world, &desc);
}

static qn_status create_log(stage *on, const script *plan, int argument) {
    (void)plan;
    (void)argument;
    const qn_component logged[] = {QN_ID(Point), QN_ID(Story), QN_ID(ChildOf),
                                   on->relations[LIKES]->component};
    qn_log_desc desc = {logged, COUNT_OF(logged), .spawns = true, .despawns = true};
    return status_if(qn_log_create(on->test.world, &desc) != NULL, on);
}

// It queues changes that leave the world as it is, so that the model still holds.
static void rewrite_stories(qn_iter *it, void *context) {
    (void)context;
    const Story *stories = qn_read(it, Story);
    for (size_t i = 0; i < it->count; i++) {
        qn_set(it->world, it->entities[i], Story, stories[i]);
    }
}

static qn_status add_system(stage *on, const script *plan, int number) {
    (void)plan;
    static const qn_system_desc systems[] = {
        {.name = "first", .query = "Story", .when = "Marker", .batch = rewrite_stories},
        {.name = "second",
         .query = "Story mut Point",
         .more_queries = {"Engine"},
         .batch = rewrite_stories,
         .after = "first",
         .parallel = true},
        {.name = "first", .query = "Story, !Marker", .batch = rewrite_stories},
    };
    return qn_system_add(on->test.world, &systems[number]);
}

static qn_status run_systems(stage *on, const script *plan, int argument) {
    (void)plan;
    (void)argument;
    return qn_step(on->test.world, 1);
}

static qn_status play(stage *on, const script *plan, int number) {
    qn_status status = plan->drive(on, &plan->operations[number]);
    if (status == QN_OK) {
        stage_settle(on, &plan->operations[number]);
    }
    return status;
}

static void append(script *plan, qn_status (*run)(stage *, const script *, int), size_t count) {
    for (int i = 0; i < (int)count; i++) {
        assert_true(plan->step_count < MAX_STEPS);
        plan->steps[plan->step_count++] = (step){run, i, run == run_systems};
    }
}

static void append_operations(script *plan, random_source *random, int until) {
    while (plan->operation_count < until) {
        const operation op = model_invent(plan->expected, random);
        // While a tree is off, a link sets off a reaction, which is a change of its own.
        const bool too_soon = op.kind == OP_DISABLE && plan->operation_count + 1 < OPERATIONS;
        if (!too_soon && model_apply(plan->expected, &op) == STATUS_BIT(QN_OK)) {
            plan->steps[plan->step_count++] = (step){play, plan->operation_count, false};
            plan->operations[plan->operation_count++] = op;
        }
    }
}

static void run_steps(stage *on, const script *plan, int first, int end) {
    for (int i = first; i < end; i++) {
        assert_ok(plan->steps[i].run(on, plan, plan->steps[i].argument));
    }
}

static landmark survey(stage *on) {
    return (landmark){dump_world(on->test.world), qn_world_get_stats(on->test.world).components,
                      on->events, on->lives.living, 0};
}

// The watchers come once there are entities, so that what exists already has to be fitted out.
static script *script_create(int seed, stage_driver *drive) {
    script *plan = calloc(1, sizeof *plan);
    assert_non_null(plan);
    random_source random = {(uint64_t)seed};
    plan->sparse = seed % 2 == 0 ? 0 : ~0U;
    plan->drive = drive;
    plan->expected = model_create();
    plan->steps[plan->step_count++] = (step){create_world, threads_of(seed), false};
    append(plan, register_component, COMPONENT_KINDS);
    append(plan, register_relation, RELATION_KINDS);
    append_operations(plan, &random, OPERATIONS / 3);
    append(plan, create_query, COUNT_OF(queries));
    append(plan, add_observer, COUNT_OF(observed));
    append(plan, create_log, 1);
    append(plan, add_system, 3);
    append_operations(plan, &random, OPERATIONS);
    append(plan, run_query, COUNT_OF(queries));
    append(plan, run_systems, 1);

    for (int end = 1; end <= plan->step_count; end++) {
        stage on = {0};
        run_steps(&on, plan, 0, end);
        plan->before[end] = survey(&on);
        plan->before[end].next_handle = qn_spawn(on.test.world);
        stage_close(&on);
    }
    return plan;
}

static void script_destroy(script *plan) {
    for (int i = 0; i <= plan->step_count; i++) {
        free(plan->before[i].dump);
    }
    free(plan->expected);
    free(plan);
}

static void assert_unchanged(stage *on, const landmark *before, bool partial) {
    landmark now = survey(on);
    if (strcmp(now.dump, before->dump) != 0 || now.components != before->components ||
        now.lives != before->lives || (!partial && now.events != before->events)) {
        print_error("%s\n", on->where);
    }
    assert_same_text(now.dump, before->dump);
    assert_int_equal(now.components, before->components);
    assert_int_equal(now.lives, before->lives);
    assert_true(partial || now.events == before->events);
    free(now.dump);
}

// Returns the step that failed, or the number of steps.
static int run_until_failure(stage *on, const script *plan, size_t nth, failure_mode mode) {
    allocator_fail(&on->test.allocator, nth, mode);
    int at = 0;
    qn_status status = QN_OK;
    while (at < plan->step_count &&
           (status = plan->steps[at].run(on, plan, plan->steps[at].argument)) == QN_OK) {
        at++;
    }
    allocator_recover(&on->test.allocator);

    int used = snprintf(on->where, sizeof on->where, "allocation %zu, step %d\n", nth, at);
    if (at < plan->step_count && plan->steps[at].run == play) {
        operation_describe(&plan->operations[plan->steps[at].argument], on->where + used,
                           sizeof on->where - (size_t)used);
    }
    if (status != QN_OK && (status != QN_ERROR_MEMORY || on->test.unclaimed_errors == 0)) {
        fail_test("%s\n%s: %s", on->where, status_name(status), on->test.error.message);
    }
    if (status != QN_OK) {
        assert_reported(&on->test, QN_ERROR_MEMORY, "memory");
    }
    return at;
}

// After a single failure the script is taken up again and must end as it does without one. After a
// lasting one the world gives the next handle, and is destroyed while there is still no memory.
static bool try_failure(const script *plan, size_t nth, failure_mode mode) {
    // A queued spawn gives its handle out before it can fail, and so uses it up.
    const bool same_handles = plan->drive != drive_queued_in_bulk;
    stage on = {0};
    const int at = run_until_failure(&on, plan, nth, mode);
    const bool reached = on.test.allocator.refusals > 0;
    if (at > 0) {
        assert_unchanged(&on, &plan->before[at], at < plan->step_count && plan->steps[at].partial);
    }
    if (mode == FAIL_ONCE) {
        run_steps(&on, plan, at, plan->step_count);
        stage_check(&on, plan->expected);
        if (same_handles) {
            assert_unchanged(&on, &plan->before[plan->step_count], at == plan->step_count - 1);
        }
    } else if (at > 0) {
        qn_entity next = qn_spawn(on.test.world);
        if (next == 0 || (same_handles && next != plan->before[at].next_handle)) {
            fail_test("%s\nthe next handle changed", on.where);
        }
        allocator_fail(&on.test.allocator, 1, FAIL_FROM_THEN_ON);
    }
    stage_close(&on);
    return reached;
}

static void sweep(int first_seed, stage_driver *drive, failure_mode mode) {
    const char *more = getenv("QUOIN_SEEDS");
    const int seeds = more != NULL ? (int)strtol(more, NULL, 10) : 4;
    for (int seed = first_seed; seed < first_seed + seeds; seed++) {
#ifdef QUOIN_THREAD_SANITIZER
        if (threads_of(seed) == 1) {
            continue;
        }
#endif
        script *plan = script_create(seed, drive);
        size_t nth = 1;
        while (try_failure(plan, nth, mode)) {
            nth++;
        }
        assert_true(nth > OPERATIONS);
        script_destroy(plan);
    }
}

static void a_call_that_lacks_memory_changes_nothing_and_can_be_repeated(void **state) {
    (void)state;
    sweep(0, drive_in_bulk, FAIL_ONCE);
}

static void a_lasting_lack_of_memory_keeps_the_next_handle_and_leaks_nothing(void **state) {
    (void)state;
    sweep(1000, drive_in_bulk, FAIL_FROM_THEN_ON);
}

static void a_queued_call_that_lacks_memory_changes_nothing_and_can_be_repeated(void **state) {
    (void)state;
    sweep(2000, drive_queued_in_bulk, FAIL_ONCE);
}

static void a_lasting_lack_of_memory_leaks_nothing_from_a_queue(void **state) {
    (void)state;
    sweep(3000, drive_queued_in_bulk, FAIL_FROM_THEN_ON);
}

static void an_edit_that_lacks_memory_changes_nothing(void **state) {
    (void)state;
    sweep(4000, drive_by_edit, FAIL_ONCE);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_call_that_lacks_memory_changes_nothing_and_can_be_repeated),
        cmocka_unit_test(a_lasting_lack_of_memory_keeps_the_next_handle_and_leaks_nothing),
        cmocka_unit_test(a_queued_call_that_lacks_memory_changes_nothing_and_can_be_repeated),
        cmocka_unit_test(a_lasting_lack_of_memory_leaks_nothing_from_a_queue),
        cmocka_unit_test(an_edit_that_lacks_memory_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
