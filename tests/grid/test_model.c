// The calls on a grid agree with a look at every pair of entities. Two worlds hold the same ones in
// different rows and storage, with whole and with real coordinates, and must come out the same.
#include "support/fixture.h"
#include "support/random.h"

#include <math.h>
#include <stdlib.h>

QN_COMPONENT(Whole, (int32_t, x), (int32_t, y));
QN_COMPONENT(Real, (float, x), (double, y));
QN_COMPONENT(Agent, (bool, seeks), (bool, is_sought), (int16_t, value), (int32_t, total));
QN_TAG(Odd);

enum {
    SEEDS = 400,
    MOST_AGENTS = 70,
    SIDES = 2
};

typedef struct side {
    fixture test;
    qn_grid grid;
    qn_query *seekers;
    qn_query *sought;
    qn_found claimers;
    qn_found claimed;
} side;

typedef struct model {
    random_source source;
    qn_grid grid;
    qn_grid_reach reach;
    qn_random random;
    int count;
    qn_entity entities[MOST_AGENTS];
    Agent agents[MOST_AGENTS];
    Whole at[MOST_AGENTS];
    side sides[SIDES];
} model;

static bool is_somewhere(const model *m, Whole at) {
    return m->grid.wrap ||
           (at.x >= 0 && at.x < (int)m->grid.width && at.y >= 0 && at.y < (int)m->grid.height);
}

static int gap(int a, int b, uint32_t length, bool wraps) {
    int direct = wraps ? abs(a - b) % (int)length : abs(a - b);
    return wraps && (int)length - direct < direct ? (int)length - direct : direct;
}

static bool reaches(const model *m, qn_grid_reach reach, Whole from, Whole to) {
    if (!is_somewhere(m, from) || !is_somewhere(m, to)) {
        return false;
    }
    int x = gap(from.x, to.x, m->grid.width, m->grid.wrap);
    int y = gap(from.y, to.y, m->grid.height, m->grid.wrap);
    int steps = x > y ? x : y;
    if (m->grid.orthogonal) {
        steps = x + y;
    }
    return steps == 0 ? reach.own_cell || reach.steps == 0 : (uint32_t)steps <= reach.steps;
}

static bool is_same_cell(const model *m, Whole a, Whole b) {
    return reaches(m, (qn_grid_reach){0}, a, b);
}

static void open_side(model *m, side *s, bool is_real) {
    fixture_open(&s->test, NULL);
    qn_world *world = s->test.world;
    assert_ok(QN_REGISTER(world, Whole, Real, Odd));
    qn_register(world, Agent, .is.sparse = is_real && random_one_in(&m->source, 2));
    s->grid = m->grid;
    s->grid.component = is_real ? QN_ID(Real) : QN_ID(Whole);
    s->seekers = fixture_query(&s->test, "mut Whole mut Real mut Agent, Agent.seeks == true");
    s->sought = fixture_query(&s->test, "Whole Real Agent, Agent.is_sought == true");
    for (int i = 0; i < m->count; i++) {
        const Whole at = m->at[i];
        m->entities[i] = qn_spawn(world, QN(Whole, {at.x, at.y}),
                                  QN(Real, {(float)at.x + 0.75F, at.y + 0.5}), QN(Agent));
        *qn_get_mut(world, m->entities[i], Agent) = m->agents[i];
        if (is_real && random_one_in(&m->source, 2)) {
            assert_ok(qn_add(world, m->entities[i], Odd));
        }
    }
}

static void invent(model *m) {
    static const uint32_t steps[] = {0, 1, 1, 1, 2, 3, 5, UINT32_MAX};
    random_source *source = &m->source;
    // Only a long row can have so few entities that they are spread one by one.
    m->grid.width = 1 + (uint32_t)random_below(source, random_one_in(source, 4) ? 60 : 8);
    m->grid.height = 1 + (uint32_t)random_below(source, 8);
    m->grid.wrap = random_one_in(source, 2);
    m->grid.orthogonal = random_one_in(source, 2);
    m->reach.steps = steps[random_below(source, (int)COUNT_OF(steps))];
    m->reach.own_cell = random_one_in(source, 2);
    m->random.key_ = random_bits(source);
    m->count = random_below(source, MOST_AGENTS + 1);
    for (int i = 0; i < m->count; i++) {
        m->at[i].x = random_below(source, (int)m->grid.width + 2) - 1;
        m->at[i].y = random_below(source, (int)m->grid.height + 2) - 1;
        m->agents[i].seeks = random_one_in(source, 2);
        m->agents[i].is_sought = random_one_in(source, 2);
        m->agents[i].value = (int16_t)(random_below(source, 7) - 3);
        m->agents[i].total = -1000;
    }
    open_side(m, &m->sides[0], false);
    open_side(m, &m->sides[1], true);
}

static void check_sums(model *m, const char *field) {
    for (side *s = m->sides; s < m->sides + SIDES; s++) {
        assert_ok(qn_grid_sum(&s->grid, m->reach, s->sought, field, s->seekers, "Agent.total"));
        for (int i = 0; i < m->count; i++) {
            int total = 0;
            for (int j = 0; j < m->count; j++) {
                if (m->agents[j].is_sought && reaches(m, m->reach, m->at[i], m->at[j])) {
                    total += field != NULL ? m->agents[j].value : 1;
                }
            }
            assert_int_equal(qn_get(s->test.world, m->entities[i], Agent)->total,
                             m->agents[i].seeks ? total : -1000);
        }
    }
}

static int number_of(const model *m, qn_entity entity) {
    for (int i = 0; i < m->count; i++) {
        if (m->entities[i] == entity) {
            return i;
        }
    }
    fail_test("an unknown entity");
}

static size_t check_claims(model *m) {
    for (side *s = m->sides; s < m->sides + SIDES; s++) {
        assert_ok(qn_grid_claim(&s->grid, m->reach, s->seekers, s->sought, &m->random, &s->claimers,
                                &s->claimed));
    }
    const side *first = &m->sides[0];
    assert_int_equal(first->claimed.count, m->sides[1].claimed.count);
    bool is_paired[MOST_AGENTS] = {0};
    for (size_t i = 0; i < first->claimers.count; i++) {
        assert_int_equal(first->claimers.entities[i], m->sides[1].claimers.entities[i]);
        assert_int_equal(first->claimed.entities[i], m->sides[1].claimed.entities[i]);
        int claimer = number_of(m, first->claimers.entities[i]);
        int target = number_of(m, first->claimed.entities[i]);
        assert_true(m->agents[claimer].seeks && m->agents[target].is_sought);
        assert_true(claimer != target && !is_paired[claimer] && !is_paired[target]);
        assert_true(reaches(m, m->reach, m->at[claimer], m->at[target]));
        is_paired[claimer] = is_paired[target] = true;
    }
    // No claim is left that could still be made.
    for (int i = 0; i < m->count; i++) {
        for (int j = 0; j < m->count; j++) {
            bool are_free = i != j && !is_paired[i] && !is_paired[j];
            assert_false(are_free && m->agents[i].seeks && m->agents[j].is_sought &&
                         reaches(m, m->reach, m->at[i], m->at[j]));
        }
    }
    return first->claimers.count;
}

static Whole position_on_both_sides(const model *m, int i) {
    const Whole at = *qn_get(m->sides[0].test.world, m->entities[i], Whole);
    const Real *real = qn_get(m->sides[1].test.world, m->entities[i], Real);
    assert_int_equal(at.x, (int)floorf(real->x));
    assert_int_equal(at.y, (int)floor(real->y));
    return at;
}

static void check_wandering(model *m) {
    for (side *s = m->sides; s < m->sides + SIDES; s++) {
        assert_ok(qn_grid_wander(&s->grid, m->reach, s->seekers, &m->random));
    }
    const bool has_way = m->grid.width * m->grid.height > 1;
    for (int i = 0; i < m->count; i++) {
        const Whole at = position_on_both_sides(m, i);
        if (!m->agents[i].seeks || !is_somewhere(m, m->at[i])) {
            assert_memory_equal(&at, &m->at[i], sizeof at);
        } else if (has_way) {
            assert_true(reaches(m, m->reach, m->at[i], at));
        }
        m->at[i] = at;
    }
}

static int count_in_cell(const model *m, Whole at) {
    int count = 0;
    for (int i = 0; i < m->count; i++) {
        count += (m->agents[i].seeks || m->agents[i].is_sought) && is_same_cell(m, m->at[i], at);
    }
    return count;
}

static size_t check_moves_to_empty(model *m) {
    size_t moved = 0;
    for (side *s = m->sides; s < m->sides + SIDES; s++) {
        assert_ok(qn_grid_move_to_empty(&s->grid, s->seekers, s->sought, &m->random, &moved));
    }
    bool has_moved[MOST_AGENTS];
    size_t seen = 0;
    bool has_any_stayed = false;
    for (int i = 0; i < m->count; i++) {
        const Whole at = position_on_both_sides(m, i);
        has_moved[i] = at.x != m->at[i].x || at.y != m->at[i].y;
        assert_true(m->agents[i].seeks || !has_moved[i]);
        has_any_stayed |= m->agents[i].seeks && !has_moved[i];
        seen += has_moved[i];
        m->at[i] = at;
    }
    assert_int_equal(moved, seen);
    for (int i = 0; i < m->count; i++) {
        assert_true(!has_moved[i] || count_in_cell(m, m->at[i]) == 1);
    }
    // One stays only if no cell is empty.
    for (uint32_t cell = 0; cell < m->grid.width * m->grid.height; cell++) {
        const Whole at = {(int)(cell % m->grid.width), (int)(cell / m->grid.width)};
        assert_true(!has_any_stayed || count_in_cell(m, at) > 0);
    }
    return moved;
}

static void grids_agree_with_every_pair(void **state) {
    (void)state;
    size_t claims = 0;
    size_t moves = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        model m = {.source = {seed}};
        invent(&m);
        check_sums(&m, NULL);
        check_sums(&m, "Agent.value");
        claims += check_claims(&m);
        check_wandering(&m);
        moves += check_moves_to_empty(&m);
        for (side *s = m.sides; s < m.sides + SIDES; s++) {
            qn_found_free(s->test.world, &s->claimers);
            qn_found_free(s->test.world, &s->claimed);
            fixture_close(&s->test);
        }
    }
    assert_true(claims > SEEDS && moves > SEEDS);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(grids_agree_with_every_pair)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
