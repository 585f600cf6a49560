// What a grid refuses, how fair its draws are, and how it works with the rest of a world.
#include "support/fixture.h"
#include "world/core/random_state.h"

#include <math.h>

QN_COMPONENT(Cell, (int32_t, x), (int32_t, y));
QN_COMPONENT(Stock, (double, amount), (int8_t, small), (uint64_t, large), (bool, any),
             (qn_string, label));
QN_TAG(Wolf);
QN_TAG(Sheep);

static const qn_grid_reach one_step = {.steps = 1};
static const qn_grid_reach own_cell = {0};

static qn_grid make_grid(fixture *test, uint32_t width, uint32_t height) {
    assert_ok(QN_REGISTER(test->world, Cell, Stock, Wolf, Sheep));
    return (qn_grid){.component = QN_ID(Cell), .width = width, .height = height};
}

static qn_random take_random(fixture *test) {
    qn_random random;
    assert_ok(qn_random_take(test->world, "grid", &random));
    return random;
}

static void mistakes_are_named(void **state) {
    fixture *test = *state;
    const qn_grid grid = make_grid(test, 4, 4);
    qn_query *cells = fixture_query(test, "Cell");
    qn_query *stocks = fixture_query(test, "Cell mut Stock");
    const qn_random random = take_random(test);

    qn_grid bad = grid;
    bad.height = 0;
    assert_refused(test, qn_grid_check(test->world, &bad), QN_ERROR_INVALID, "from 1 to");
    bad.height = QN_MAX_GRID_CELLS / 4 + 1;
    assert_refused(test, qn_grid_check(test->world, &bad), QN_ERROR_INVALID, "from 1 to");
    bad = (qn_grid){QN_ID(Stock), {"small", "large"}, .width = 129, .height = 1};
    assert_refused(test, qn_grid_check(test->world, &bad), QN_ERROR_INVALID, "of 129 cells");
    bad.width = 128;
    assert_ok(qn_grid_check(test->world, &bad));
    bad.fields[1] = "small";
    assert_refused(test, qn_grid_check(test->world, &bad), QN_ERROR_INVALID, "two different");

    assert_refused(test, qn_grid_wander(&grid, one_step, cells, &random), QN_ERROR_INVALID,
                   "to fetch `mut Cell`");
    assert_refused(test, qn_grid_sum(&grid, one_step, cells, "Stock.any", stocks, "Stock.any"),
                   QN_ERROR_INVALID, "to fetch `Stock`");
    assert_refused(test, qn_grid_sum(&grid, one_step, cells, NULL, stocks, "Stock.label"),
                   QN_ERROR_INVALID, "neither a number");
    assert_refused(test, qn_grid_sum(&grid, one_step, cells, NULL, stocks, "Stok.any"),
                   QN_ERROR_NOT_FOUND, "Stock");
    assert_refused(test, qn_grid_sum(&grid, one_step, cells, NULL, stocks, NULL), QN_ERROR_INVALID,
                   "needs a field");
    qn_query *optional = fixture_query(test, "Stock ?Cell");
    assert_refused(test, qn_grid_sum(&grid, one_step, optional, NULL, stocks, "Stock.any"),
                   QN_ERROR_INVALID, "to fetch `Cell`");
    qn_query *join = fixture_query(test, "mut Cell @parent, ChildOf[@parent]");
    assert_refused(test, qn_grid_wander(&grid, one_step, join, &random), QN_ERROR_INVALID,
                   "a variable");

    qn_found both = {0};
    assert_refused(test, qn_grid_claim(&grid, one_step, cells, cells, &random, &both, &both),
                   QN_ERROR_INVALID, "two different lists");

    qn_world *other = qn_world_create(NULL);
    QN_REGISTER(other, Cell);
    qn_query *foreign = qn_query_of(other, "Cell");
    assert_refused(test, qn_grid_sum(&grid, one_step, foreign, NULL, stocks, "Stock.any"),
                   QN_ERROR_INVALID, "of one world");
    qn_world_destroy(other);
}

static void sums_are_stored_as_an_update_stores_them(void **state) {
    fixture *test = *state;
    const qn_grid grid = make_grid(test, 1, 1);
    qn_entity entity = qn_spawn(test->world, QN(Cell), QN(Stock));
    qn_query *stocks = fixture_query(test, "Cell mut Stock");
    static const struct {
        double amount;
        int8_t small;
        uint64_t large;
    } cases[] = {{2.9, 2, 2},     {(double)NAN, 2, 2},       {-2.9, -2, 0},
                 {-300, -128, 0}, {0x1p64, 127, UINT64_MAX}, {0, 0, 0}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        qn_get_mut(test->world, entity, Stock)->amount = cases[i].amount;
        assert_ok(qn_grid_sum(&grid, own_cell, stocks, "Stock.amount", stocks, "Stock.small"));
        assert_ok(qn_grid_sum(&grid, own_cell, stocks, "Stock.amount", stocks, "Stock.large"));
        assert_ok(qn_grid_sum(&grid, own_cell, stocks, "Stock.amount", stocks, "Stock.any"));
        const Stock *stock = qn_get(test->world, entity, Stock);
        assert_int_equal(stock->small, cases[i].small);
        assert_int_equal(stock->large, cases[i].large);
        assert_int_equal(stock->any, cases[i].amount != 0);
    }
}

enum {
    TRIALS = 3600
};

// Within five standard deviations of its share.
static void assert_share(int count, double share) {
    assert_true(fabs(count - TRIALS * share) < 5 * sqrt(TRIALS * share * (1 - share)));
}

static void wandering_is_fair_at_an_edge(void **state) {
    fixture *test = *state;
    const qn_grid grid = make_grid(test, 3, 3);
    static qn_entity entities[TRIALS];
    assert_ok(qn_spawn_many(test->world, TRIALS, entities, QN(Cell)));
    assert_ok(qn_grid_wander(&grid, one_step, fixture_query(test, "mut Cell"), NULL));
    int counts[3][3] = {{0}};
    for (int i = 0; i < TRIALS; i++) {
        const Cell *cell = qn_get(test->world, entities[i], Cell);
        counts[cell->x][cell->y]++;
    }
    assert_share(counts[0][1], 1.0 / 3);
    assert_share(counts[1][0], 1.0 / 3);
    assert_share(counts[1][1], 1.0 / 3);
}

static void the_last_cells_of_the_largest_grids_keep_their_coordinates(void **state) {
    fixture *test = *state;
    qn_grid grid = make_grid(test, 1, 1);
    qn_entity entity = qn_spawn(test->world, QN(Cell));
    qn_query *cells = fixture_query(test, "mut Cell");
    static const uint32_t widths[] = {1, 3, 7, 317, 16383, 16384, 16385, 89478485, 268435456};
    for (size_t i = 0; i < COUNT_OF(widths); i++) {
        grid.width = widths[i];
        grid.height = QN_MAX_GRID_CELLS / grid.width;
        for (int is_last = 0; is_last < 2; is_last++) {
            const Cell at = {is_last ? (int32_t)grid.width - 1 : 0, (int32_t)grid.height - 1};
            assert_ok(qn_set(test->world, entity, Cell, {at.x, at.y}));
            assert_ok(qn_grid_wander(&grid, own_cell, cells, NULL));
            assert_memory_equal(qn_get(test->world, entity, Cell), &at, sizeof at);
        }
    }
}

static void claims_favour_no_claimer_and_no_target(void **state) {
    fixture *test = *state;
    const qn_grid grid = make_grid(test, 3, 1);
    qn_entity wolf = qn_spawn(test->world, QN(Cell, {1, 0}), QN(Wolf));
    qn_spawn(test->world, QN(Cell, {1, 0}), QN(Wolf));
    qn_entity lone_sheep = qn_spawn(test->world, QN(Cell, {0, 0}), QN(Sheep));
    qn_entity first_of_two = qn_spawn(test->world, QN(Cell, {2, 0}), QN(Sheep));
    qn_spawn(test->world, QN(Cell, {2, 0}), QN(Sheep));
    qn_query *wolves = fixture_query(test, "Cell, Wolf");
    qn_query *sheep = fixture_query(test, "Cell, Sheep");
    qn_found claimers = {0};
    qn_found claimed = {0};
    int counts[3] = {0};
    for (int i = 0; i < TRIALS; i++) {
        assert_ok(qn_grid_claim(&grid, one_step, wolves, sheep, NULL, &claimers, &claimed));
        counts[0] += claimers.entities[0] == wolf;
        counts[1] += claimed.entities[0] == lone_sheep;
        counts[2] += claimed.entities[0] == first_of_two;
    }
    assert_share(counts[0], 1.0 / 2);
    assert_share(counts[1], 1.0 / 3);
    assert_share(counts[2], 1.0 / 3);
    qn_found_free(test->world, &claimers);
    qn_found_free(test->world, &claimed);
}

// Of four cells, the first to move takes one of the two empty ones, and the second either the other
// or the one that the first has left.
static void a_mover_may_take_the_cell_that_another_left(void **state) {
    fixture *test = *state;
    const qn_grid grid = make_grid(test, 4, 1);
    qn_entity first = qn_spawn(test->world, QN(Cell));
    qn_entity second = qn_spawn(test->world, QN(Cell));
    qn_query *movers = fixture_query(test, "mut Cell");
    int counts[4] = {0};
    for (int i = 0; i < TRIALS; i++) {
        assert_ok(qn_set(test->world, first, Cell, {0, 0}));
        assert_ok(qn_set(test->world, second, Cell, {1, 0}));
        assert_ok(qn_grid_move_to_empty(&grid, movers, movers, NULL, NULL));
        counts[qn_get(test->world, first, Cell)->x]++;
    }
    assert_int_equal(counts[0], 0);
    assert_share(counts[1], 1.0 / 4);
    assert_share(counts[2], 3.0 / 8);
}

static void moves_count_as_changes_and_are_restored(void **state) {
    fixture *test = *state;
    const qn_grid grid = make_grid(test, 9, 9);
    qn_entity wolf = qn_spawn(test->world, QN(Cell, {4, 4}), QN(Wolf));
    qn_spawn(test->world, QN(Cell, {2, 2}), QN(Sheep));
    qn_query *changed = fixture_query(test, "Entity, >Cell");
    qn_query *wolves = fixture_query(test, "mut Cell, Wolf");
    const qn_random random = take_random(test);
    qn_checkpoint *before = qn_checkpoint_take(test->world);
    for (int far = 0; far < 2; far++) {
        for (qn_iter it = qn_query_iter(changed); qn_next(&it);) {
        }
        assert_ok(far ? qn_grid_move_to_empty(&grid, wolves, wolves, &random, NULL)
                      : qn_grid_wander(&grid, one_step, wolves, &random));
        assert_int_equal(qn_query_count(changed), 1);
        assert_int_equal(qn_query_first(changed), wolf);
        assert_ok(qn_checkpoint_restore(test->world, before));
        assert_memory_equal(qn_get(test->world, wolf, Cell), (&(Cell){4, 4}), sizeof(Cell));
    }
    qn_checkpoint_destroy(before);
}

static void move_in_system(qn_iter *it, void *context) {
    qn_random random;
    qn_random_of_step(it->world, "move", &random);
    qn_query *query = qn_system_query(it, 0);
    qn_grid_move_to_empty(context, query, query, &random, NULL);
}

static void a_system_uses_its_own_queries_unless_parallel(void **state) {
    fixture *test = *state;
    qn_grid grid = make_grid(test, 2, 1);
    qn_entity entity = qn_spawn(test->world, QN(Cell));
    qn_system_desc desc = {
        .name = "move", .query = "mut Cell", .run = move_in_system, .context = &grid};
    assert_ok(qn_system_add(test->world, &desc));
    assert_ok(qn_step(test->world, 1));
    assert_int_equal(qn_get(test->world, entity, Cell)->x, 1);

    desc.run = NULL;
    desc.batch = move_in_system;
    desc.parallel = true;
    assert_ok(qn_system_add(test->world, &desc));
    qn_step(test->world, 1);
    assert_reported(test, QN_ERROR_STATE, "a parallel one not at all");
    assert_int_equal(qn_get(test->world, entity, Cell)->x, 1);
}

typedef struct sweep {
    qn_grid grid;
    qn_query *query;
    qn_found claimers;
    qn_found claimed;
} sweep;

static qn_status make_call(sweep *s, int call) {
    switch (call) {
    case 0:
        return qn_grid_sum(&s->grid, one_step, s->query, NULL, s->query, "Cell.x");
    case 1:
        return qn_grid_wander(&s->grid, one_step, s->query, NULL);
    case 2:
        return qn_grid_move_to_empty(&s->grid, s->query, s->query, NULL, NULL);
    default:
        return qn_grid_claim(&s->grid, one_step, s->query, s->query, NULL, &s->claimers,
                             &s->claimed);
    }
}

static uint64_t count_drawn(fixture *test) {
    const QuoinRandom *random = qn_get_resource(test->world, QuoinRandom);
    assert_int_equal(random->streams.count, 1);
    return random->streams.items[0].taken;
}

static void without_memory_nothing_is_written_or_drawn(void **state) {
    fixture *test = *state;
    sweep s = {.grid = make_grid(test, 50, 50)};
    assert_ok(qn_grid_wander(&s.grid, one_step, fixture_query(test, "mut Cell"), NULL));
    s.query = fixture_query(test, "mut Cell");
    Cell cells[40];
    qn_entity entities[COUNT_OF(cells)];
    for (int i = 0; i < (int)COUNT_OF(cells); i++) {
        cells[i] = (Cell){i + 5, i};
        entities[i] = qn_spawn(test->world, QN(Cell));
    }
    for (int call = 0; call < 4; call++) {
        for (size_t i = 0; i < COUNT_OF(cells); i++) {
            assert_ok(qn_set(test->world, entities[i], Cell, {cells[i].x, cells[i].y}));
        }
        const uint64_t drawn = count_drawn(test);
        for (size_t nth = 1;; nth++) {
            allocator_fail(&test->allocator, nth, FAIL_ONCE);
            qn_status status = make_call(&s, call);
            allocator_recover(&test->allocator);
            if (status == QN_OK) {
                assert_true(nth > 2);
                break;
            }
            assert_refused(test, status, QN_ERROR_MEMORY, "memory");
            assert_int_equal(s.claimers.count, 0);
            assert_int_equal(count_drawn(test), drawn);
            for (size_t i = 0; i < COUNT_OF(cells); i++) {
                assert_memory_equal(qn_get(test->world, entities[i], Cell), &cells[i],
                                    sizeof(Cell));
            }
        }
    }
    qn_found_free(test->world, &s.claimers);
    qn_found_free(test->world, &s.claimed);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(mistakes_are_named),
        WORLD_TEST(sums_are_stored_as_an_update_stores_them),
        WORLD_TEST(wandering_is_fair_at_an_edge),
        WORLD_TEST(the_last_cells_of_the_largest_grids_keep_their_coordinates),
        WORLD_TEST(claims_favour_no_claimer_and_no_target),
        WORLD_TEST(a_mover_may_take_the_cell_that_another_left),
        WORLD_TEST(moves_count_as_changes_and_are_restored),
        WORLD_TEST(a_system_uses_its_own_queries_unless_parallel),
        WORLD_TEST(without_memory_nothing_is_written_or_drawn),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
