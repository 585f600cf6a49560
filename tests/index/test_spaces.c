// Spaces: what they refuse, the far ends of their numbers, and how they work in loops and systems.
#include "stir.h"

#include "index/space/space.h"
#include "query/match/matcher.h"

#include <math.h>

QN_COMPONENT(Position, (double, x), (double, y));
QN_COMPONENT(Cell, (int16_t, column), (uint8_t, row), (qn_string, label));
QN_COMPONENT(Crowding, (uint64_t, digest));

#define AT(...) ((const double[]){__VA_ARGS__})

static qn_found found;

#define assert_finds(call, ...) \
    (assert_ok(call),           \
     assert_found(&found, (qn_entity[]){__VA_ARGS__}, COUNT_OF(((qn_entity[]){__VA_ARGS__}))))

static qn_world *with_space(qn_world *world, double wrap) {
    QN_REGISTER(world, Position, Cell, Crowding, Red);
    qn_space_desc desc = {.component = QN_ID(Position), .wrap = {wrap, wrap}};
    assert_ok(qn_space_create(world, &desc));
    return world;
}

static qn_entity place(qn_world *world, double x, double y) {
    return qn_spawn(world, QN(Position, {x, y}), QN(Crowding));
}

static void scatter(qn_world *world, int count, int side) {
    random_source random = {1};
    for (int i = 0; i < count; i++) {
        double x = random_below(&random, side * 8) / 8.0;
        place(world, x, random_below(&random, side * 8) / 8.0);
    }
}

static qn_space *space_in(const qn_world *world) {
    return world->core_->indexing.spaces.items[0];
}

static void bad_declarations_and_searches_are_refused(void **state) {
    fixture *test = *state;
    qn_world *world = with_space(test->world, 0);
    const struct {
        qn_space_desc desc;
        const char *message;
    } faults[] = {{{.component = QN_ID(Crowding)}, "fewer than two numbers"},
                  {{.component = QN_ID(Cell), .fields = {"row"}}, "two or three fields"},
                  {{.component = QN_ID(Cell), .fields = {"row", "row"}}, "named twice"},
                  {{.component = QN_ID(Cell), .fields = {"row", "label"}}, "not a number"},
                  {{.component = QN_ID(Cell), .wrap = {-1}}, "not negative"},
                  {{.component = QN_ID(Position), .wrap = {1, 1, 1}}, "more lengths"}};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        assert_refused(test, qn_space_create(world, &faults[i].desc), QN_ERROR_INVALID,
                       faults[i].message);
    }
    assert_int_equal(qn_space_axes(world, QN_ID(Position)), 2);
    assert_int_equal(qn_space_axes(world, QN_ID(Cell)), 0);
    assert_refused(test, qn_space_within(world, QN_ID(Cell), AT(0, 0), 1, &found),
                   QN_ERROR_NOT_FOUND, "Cell has not been declared a space");
    assert_refused(test, qn_space_within(world, QN_ID(Position), AT(0, 0), -1, &found),
                   QN_ERROR_INVALID, "a radius");
    assert_refused(test, qn_space_nearest_of(world, QN_ID(Position), 0, 1, &found), QN_ERROR_DEAD,
                   "null");
    assert_refused(test, qn_space_drop(world, QN_ID(Cell)), QN_ERROR_NOT_FOUND, "it has none");
}

static void a_bad_term_gets_a_caret(void **state) {
    fixture *test = *state;
    qn_world *world = with_space(test->world, 0);
    assert_null(qn_query_of(world, "Entity, within(Cell, 1, 2, 3)"));
    assert_contains(test->error.message, "^");
    assert_reported(test, QN_ERROR_NOT_FOUND, "Cell has not been declared a space");
    assert_null(qn_query_of(world, "Entity, within(Position, 1, 2, 3, 4)"));
    assert_reported(test, QN_ERROR_INVALID, "has 2 coordinates, and not 3");
    assert_null(qn_query_of(world, "Entity, nearest(Position, 1.5, 2, 3)"));
    assert_reported(test, QN_ERROR_INVALID, "whole number");

    qn_query *near = qn_query_of(world, "Entity, within(Position, $r, 2, 3)");
    assert_status(qn_query_iter(near).status, QN_ERROR_STATE);
    assert_reported(test, QN_ERROR_STATE, "$r has not been given a value");
    assert_ok(qn_query_bind(near, "r", qn_scalar_bool(true)));
    assert_refused(test, qn_query_iter(near).status, QN_ERROR_INVALID, "must be a number");
    assert_ok(qn_query_bind(near, "r", qn_scalar_int(-1)));
    assert_refused(test, qn_query_iter(near).status, QN_ERROR_INVALID, "a radius");
    assert_ok(qn_space_drop(world, QN_ID(Position)));
    assert_refused(test, qn_query_iter(near).status, QN_ERROR_NOT_FOUND, "^");
}

static void integers_are_coordinates_too(void **state) {
    qn_world *world = with_space(((fixture *)*state)->world, 0);
    assert_ok(qn_space_create(world, &(qn_space_desc){.component = QN_ID(Cell), .wrap = {0, 10}}));
    qn_entity a = qn_spawn(world, QN(Cell, {-5, 0, NULL}));
    qn_entity b = qn_spawn(world, QN(Cell, {-4, 9, NULL}));
    qn_spawn(world, QN(Cell, {-3, 9, NULL}));
    assert_finds(qn_space_within_of(world, QN_ID(Cell), a, 1.5, &found), b);
    double offset[2];
    assert_ok(qn_space_offset(world, QN_ID(Cell), a, b, offset));
    assert_exactly(offset[0], 1);
    assert_exactly(offset[1], -1);
    assert_ok(qn_space_offset(world, QN_ID(Cell), a, qn_spawn(world), offset));
    assert_true(isnan(offset[0]));
    qn_found_free(world, &found);
}

static void squares_neither_overflow_nor_vanish(void **state) {
    qn_world *world = with_space(((fixture *)*state)->world, 0);
    qn_entity farthest = place(world, 1e300, 0);
    qn_entity far = place(world, 0, -1e200);
    qn_entity close = place(world, 1e-200, 0);
    qn_entity closest = place(world, 0, 1e-300);
    qn_entity origin = place(world, -0.0, 0);
    place(world, HUGE_VAL, 0);
    const qn_component space = QN_ID(Position);
    assert_finds(qn_space_within(world, space, AT(0, 0), 0, &found), origin);
    assert_finds(qn_space_within_of(world, space, origin, 1e-250, &found), closest);
    assert_finds(qn_space_within_of(world, space, origin, 1e250, &found), far, close, closest);
    assert_finds(qn_space_nearest_of(world, space, origin, 9, &found), closest, close, far,
                 farthest);
    qn_found_free(world, &found);
}

static void memory_follows_the_entities_and_not_their_extent(void **state) {
    fixture *test = *state;
    qn_world *world = with_space(test->world, 0);
    enum {
        COUNT = 20000
    };
    // A line of couples, far longer than any grid, and two outliers.
    for (int i = 0; i < COUNT; i++) {
        int couple = i / 2;
        place(world, couple * 1000.0 + i % 2, 0);
    }
    place(world, 0, 1e30);
    place(world, -1e30, -1e30);
    size_t before = test->allocator.live_bytes;
    qn_pairs pairs = {0};
    assert_ok(qn_space_pairs(world, QN_ID(Position), 1, &pairs));
    assert_int_equal(pairs.starts[pairs.count], COUNT);
    assert_true(test->allocator.live_bytes - before < (size_t)300 * COUNT);
    // So many shared each cell that the grid was given up.
    assert_true(space_in(world)->is_settled);
    qn_pairs_free(world, &pairs);
}

static void ties_in_a_heavy_cluster_go_by_slot(void **state) {
    qn_world *world = with_space(((fixture *)*state)->world, 0);
    static qn_entity cluster[20000];
    for (size_t i = 0; i < COUNT_OF(cluster); i++) {
        cluster[i] = place(world, 3, 3);
    }
    for (size_t i = 2; i < COUNT_OF(cluster); i++) {
        assert_finds(qn_space_nearest_of(world, QN_ID(Position), cluster[i], 2, &found), cluster[0],
                     cluster[1]);
    }
    assert_true(space_in(world)->trees[QN_SETTLED_TREE].nodes.count < COUNT_OF(cluster) / 4);
    qn_found_free(world, &found);
}

// As a script's loop does, it marks each write and keeps no pointer.
static void a_search_after_each_move_costs_little(void **state) {
    enum {
        FLOCK = 20000
    };
    qn_world *world = with_space(((fixture *)*state)->world, 0);
    scatter(world, FLOCK, 1000);
    qn_iter it = qn_query_iter(qn_query_of(world, "mut Position"));
    qn_iter_lend_nothing_(&it);
    while (qn_next(&it)) {
        for (size_t i = 0; i < it.count; i++) {
            Position *at = qn_get_mut_once_(it.world, it.entities[i], QN_ID(Position), sizeof *at);
            const double from[] = {at->x, at->y};
            at->y = 2000 + (float)i;
            const double to[] = {at->x, at->y};
            assert_finds(qn_space_nearest(it.world, QN_ID(Position), to, 1, &found),
                         it.entities[i]);
            assert_ok(qn_space_within(it.world, QN_ID(Position), from, 0, &found));
            assert_true(found.count == 0 || found.entities[0] != it.entities[i]);
        }
        assert_int_equal(qn_store_of(world)->loans.noted.count, 0);
    }
    assert_true(space_in(world)->work < 30 * FLOCK);
    qn_found_free(world, &found);
}

static void a_few_moves_leave_the_rest_as_they_are(void **state) {
    qn_world *world = with_space(((fixture *)*state)->world, 0);
    scatter(world, 5000, 100);
    qn_entity mover = place(world, 0, 0);
    qn_query *near = qn_query_of(world, "Entity, within(Position, 1, $x, -50)");
    for (int x = 0; x < 200; x++) {
        assert_ok(qn_set(world, mover, Position, {x, -50}));
        assert_ok(qn_query_bind(near, "x", qn_scalar_int(x)));
        assert_int_equal(qn_query_first(near), mover);
        assert_true(near->matcher->shortlist.in_use);
    }
    assert_int_equal(space_in(world)->moved, 1);
    assert_true(space_in(world)->work < 5001 + 200);
    char text[512];
    qn_query_explain(near, text, sizeof text);
    assert_contains(text, "space: Position gives the candidates");
}

static void a_run_keeps_its_matches_and_a_search_sees_its_moves(void **state) {
    qn_world *world = with_space(((fixture *)*state)->world, 0);
    qn_entity a = place(world, 0, 0);
    qn_entity b = place(world, 9, 9);
    qn_entity c = place(world, 1, 0);
    qn_query *near = qn_query_of(world, "mut Position, within(Position, 2, 0, 0)");
    size_t visits = 0;
    for (qn_iter it = qn_query_iter(near); qn_next(&it); visits++) {
        assert_int_equal(it.entities[0], visits == 0 ? a : c);
        Position *own = qn_write(&it, Position);
        assert_finds(qn_space_within(it.world, QN_ID(Position), AT(own->x, 0), 0, &found),
                     it.entities[0]);
        own->y = 50;
        assert_finds(qn_space_within(it.world, QN_ID(Position), AT(own->x, 50), 0, &found),
                     it.entities[0]);
        *qn_get_mut(it.world, b, Position) = (Position){-1, -1};
    }
    assert_int_equal(visits, 2);
    assert_int_equal(qn_query_first(near), b);
    qn_found_free(world, &found);
}

static void pairs_do_not_depend_on_tables_or_history(void **state) {
    (void)state;
    fixture tests[2];
    qn_pairs pairs[2] = {{0}, {0}};
    for (int i = 0; i < 2; i++) {
        fixture_open(&tests[i], NULL);
        scatter(with_space(tests[i].world, 60), 1000, 60);
    }
    assert_ok(qn_space_pairs(tests[1].world, QN_ID(Position), 7, &pairs[1]));
    for (size_t i = 0; i < pairs[1].count; i += 3) {
        assert_ok(qn_add(tests[1].world, pairs[1].entities[i], Red));
    }
    for (int i = 0; i < 2; i++) {
        assert_ok(qn_space_pairs(tests[i].world, QN_ID(Position), 3, &pairs[i]));
    }
    assert_true(pairs[0].starts[1000] > 1000);
    assert_memory_equal(pairs[0].entities, pairs[1].entities, 1000 * sizeof(qn_entity));
    assert_memory_equal(pairs[0].starts, pairs[1].starts, 1001 * sizeof(uint32_t));
    assert_memory_equal(pairs[0].neighbours, pairs[1].neighbours,
                        pairs[0].starts[1000] * sizeof(uint32_t));
    for (int i = 0; i < 2; i++) {
        qn_pairs_free(tests[i].world, &pairs[i]);
        fixture_close(&tests[i]);
    }
}

// Each entity notes its neighbours, and moves away from the nearest.
static void jostle(qn_iter *it, void *context) {
    (void)context;
    Position *position = qn_write(it, Position);
    Crowding *crowding = qn_write(it, Crowding);
    qn_found near = {0};
    for (size_t i = 0; i < it->count; i++) {
        qn_space_within_of(it->world, QN_ID(Position), it->entities[i], 3, &near);
        for (size_t j = 0; j < near.count; j++) {
            crowding[i].digest = crowding[i].digest * 31 + near.entities[j];
        }
        double offset[2] = {0};
        if (qn_space_nearest_of(it->world, QN_ID(Position), it->entities[i], 1, &near) == QN_OK) {
            qn_space_offset(it->world, QN_ID(Position), it->entities[i], near.entities[0], offset);
        }
        position[i].x -= offset[0];
        position[i].y -= offset[1];
    }
    qn_found_free(it->world, &near);
}

static void push_east(qn_iter *it, void *context) {
    (void)context;
    Position *position = qn_write(it, Position);
    for (size_t i = 0; i < it->count; i++) {
        position[i].x += 1;
    }
}

static uint64_t jostle_on(uint32_t threads, bool parallel) {
    fixture test;
    fixture_open(&test, &(qn_world_desc){.threads = threads});
    qn_world *world = with_space(test.world, 50);
    scatter(world, 1000, 50);
    qn_spawn(world, QN(Position, {5, 5}), QN(Red));
    qn_system_desc systems[] = {
        {.name = "jostle",
         .query = "mut Position mut Crowding",
         .batch = jostle,
         .searches = "Position"},
        {.name = "red", .query = "mut Position, Red !Crowding", .batch = push_east},
        {.name = "gust", .query = "mut Position, within(Position, 9, 5, 5)", .batch = push_east}};
    for (size_t i = 0; i < COUNT_OF(systems); i++) {
        systems[i].parallel = parallel;
        systems[i].grain = 64;
        assert_ok(qn_system_add(world, &systems[i]));
    }
    char text[1024];
    qn_schedule_explain(world, NULL, text, sizeof text);
    assert_contains(text, "searches of Position");
    for (int step = 0; step < 4; step++) {
        assert_ok(qn_step(world, 1));
    }
    uint64_t digest = 0;
    for (qn_iter it = qn_query_iter(qn_query_of(world, "Crowding")); qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            digest = digest * 33 + qn_read(&it, Crowding)[i].digest;
        }
    }
    fixture_close(&test);
    return digest;
}

static void parallel_systems_move_and_search_alike_on_any_threads(void **state) {
    (void)state;
    uint64_t expected = jostle_on(1, false);
    assert_int_not_equal(expected, 0);
    assert_int_equal(jostle_on(1, true), expected);
    assert_int_equal(jostle_on(4, true), expected);
    assert_int_equal(jostle_on(4, false), expected);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(bad_declarations_and_searches_are_refused),
        WORLD_TEST(a_bad_term_gets_a_caret),
        WORLD_TEST(integers_are_coordinates_too),
        WORLD_TEST(squares_neither_overflow_nor_vanish),
        WORLD_TEST(memory_follows_the_entities_and_not_their_extent),
        WORLD_TEST(ties_in_a_heavy_cluster_go_by_slot),
        WORLD_TEST(a_search_after_each_move_costs_little),
        WORLD_TEST(a_few_moves_leave_the_rest_as_they_are),
        WORLD_TEST(a_run_keeps_its_matches_and_a_search_sees_its_moves),
        cmocka_unit_test(pairs_do_not_depend_on_tables_or_history),
        cmocka_unit_test(parallel_systems_move_and_search_alike_on_any_threads),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
