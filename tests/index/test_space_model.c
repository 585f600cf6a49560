// Searches agree with a look at every position, whatever has happened to the world.
//
// The coordinates are quarters, or vast, so the plain sums here round as those of the space do.
#include "stir.h"

#include "type/scalar.h"

#include <math.h>
#include <stdlib.h>

enum {
    SEEDS = 8,
    ROUNDS = 150
};

typedef struct placed {
    qn_entity entity;
    double at[QN_MAX_AXES];
    double square;
} placed;

typedef struct model {
    qn_world *world;
    qn_space_desc desc;
    int axes;
    random_source random;
    size_t count;
    placed points[MOST_THINGS]; // the visible ones that are somewhere, in order of slot
    qn_found found;
    qn_pairs pairs;
    size_t hits;
} model;

static double wrapped(double coordinate, double length) {
    return length == 0 ? coordinate : fmod(fmod(coordinate, length) + length, length);
}

static void read_points(model *m) {
    qn_entity things[MOST_THINGS];
    size_t count = list_things(m->world, false, things);
    m->count = 0;
    for (size_t i = 0; i < count; i++) {
        placed point = {.entity = things[i]};
        bool finite = true;
        for (int axis = 0; axis < m->axes; axis++) {
            point.at[axis] = read_thing(m->world, things[i], FIRST_COORDINATE + axis).as.real;
            finite &= isfinite(point.at[axis]) != 0;
        }
        if (finite) {
            m->points[m->count++] = point;
        }
    }
}

static double square_between(const model *m, const double *a, const double *b) {
    double square = 0;
    for (int axis = 0; axis < m->axes; axis++) {
        double length = m->desc.wrap[axis];
        if (!isfinite(a[axis])) {
            return (double)NAN;
        }
        double gap = fabs(wrapped(a[axis], length) - wrapped(b[axis], length));
        gap = length > 0 ? fmin(gap, length - gap) : gap;
        square += gap * gap;
    }
    return square;
}

static void invent_point(model *m, double *point) {
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        point[axis] = invent_value(&m->random, FIRST_COORDINATE).as.real;
    }
}

static double invent_radius(model *m) {
    static const double radii[] = {0, 0.25, 1, 2.5, 5, 5, 9, 13, 40, 0x1p70, HUGE_VAL};
    return radii[random_below(&m->random, (int)COUNT_OF(radii))];
}

static size_t list_within(const model *m, const placed *centre, double radius, qn_entity *list) {
    size_t count = 0;
    for (size_t i = 0; i < m->count; i++) {
        if (m->points[i].entity != centre->entity &&
            square_between(m, centre->at, m->points[i].at) <= radius * radius) {
            list[count++] = m->points[i].entity;
        }
    }
    return count;
}

static void check_within(model *m, const placed *centre) {
    double radius = invent_radius(m);
    qn_component space = m->desc.component;
    if (centre->entity != 0) {
        assert_ok(qn_space_within_of(m->world, space, centre->entity, radius, &m->found));
    } else {
        assert_ok(qn_space_within(m->world, space, centre->at, radius, &m->found));
    }
    qn_entity expected[MOST_THINGS];
    assert_found(&m->found, expected, list_within(m, centre, radius, expected));
    m->hits += m->found.count;
}

static int compare_nearness(const void *a, const void *b) {
    const placed *x = a;
    const placed *y = b;
    if (x->square != y->square) {
        return x->square < y->square ? -1 : 1;
    }
    return (int)qn_entity_slot(x->entity) - (int)qn_entity_slot(y->entity);
}

static void check_nearest(model *m, const placed *centre) {
    size_t wanted = (size_t)random_below(&m->random, random_one_in(&m->random, 4) ? 600 : 8);
    qn_component space = m->desc.component;
    if (centre->entity != 0) {
        assert_ok(qn_space_nearest_of(m->world, space, centre->entity, wanted, &m->found));
    } else {
        assert_ok(qn_space_nearest(m->world, space, centre->at, wanted, &m->found));
    }
    static placed others[MOST_THINGS];
    size_t count = 0;
    for (size_t i = 0; i < m->count; i++) {
        others[count] = m->points[i];
        others[count].square = square_between(m, centre->at, m->points[i].at);
        count += others[count].entity != centre->entity && !isnan(others[count].square);
    }
    qsort(others, count, sizeof *others, compare_nearness);
    assert_int_equal(m->found.count, count < wanted ? count : wanted);
    for (size_t i = 0; i < m->found.count; i++) {
        assert_int_equal(m->found.entities[i], others[i].entity);
    }
}

static bool is_between(double at, double low, double high, double length) {
    if (length == 0 || !(high - low >= 0)) {
        return at >= low && at <= high;
    }
    return high - low >= length ||
           wrapped(wrapped(at, length) - wrapped(low, length), length) <= high - low;
}

static void check_inside(model *m) {
    double low[QN_MAX_AXES];
    double high[QN_MAX_AXES];
    invent_point(m, low);
    for (int axis = 0; axis < QN_MAX_AXES; axis++) {
        high[axis] = low[axis] + invent_radius(m) * 3 - 0.5;
    }
    assert_ok(qn_space_inside(m->world, m->desc.component, low, high, &m->found));
    qn_entity expected[MOST_THINGS];
    size_t count = 0;
    for (size_t i = 0; i < m->count; i++) {
        bool inside = true;
        for (int axis = 0; axis < m->axes; axis++) {
            inside &= is_between(m->points[i].at[axis], low[axis], high[axis], m->desc.wrap[axis]);
        }
        expected[count] = m->points[i].entity;
        count += inside;
    }
    assert_found(&m->found, expected, count);
}

static void check_spelling(const model *m) {
    const qn_pairs *pairs = &m->pairs;
    const size_t count = pairs->starts[pairs->count];
    int64_t *numbers = calloc(2 * count + 1, sizeof *numbers);
    double *reals = calloc(2 * count + 1, sizeof *reals);
    const qn_pair_arrays arrays = {numbers, numbers + count, {NULL, reals}, reals + count};
    qn_pairs_spell(pairs, &arrays);
    for (size_t i = 0; i < count; i++) {
        const int64_t source = arrays.sources[i];
        assert_true(pairs->starts[source] <= i && i < pairs->starts[source + 1]);
        assert_int_equal(arrays.targets[i], pairs->neighbours[i]);
        double way[QN_MAX_AXES] = {0};
        assert_ok(qn_space_offset(m->world, m->desc.component, pairs->entities[source],
                                  pairs->entities[arrays.targets[i]], way));
        assert_exactly(arrays.offsets[1][i], way[1]);
        const double distance = hypot(hypot(way[0], way[1]), way[2]);
        assert_true(arrays.distances[i] == distance ||
                    fabs(arrays.distances[i] - distance) <= distance * 1e-15);
    }
    free(numbers);
    free(reals);
}

static void check_pairs(model *m) {
    double radius = invent_radius(m);
    const qn_pairs *pairs = &m->pairs;
    assert_ok(qn_space_pairs(m->world, m->desc.component, radius, &m->pairs));
    assert_int_equal(pairs->count, m->count);
    check_spelling(m);
    for (size_t i = 0; i < m->count; i++) {
        size_t number = qn_pairs_number(pairs, m->points[i].entity);
        assert_true(number < pairs->count);
        assert_true(pairs->coordinates[1][number] == wrapped(m->points[i].at[1], m->desc.wrap[1]));
        bool listed[MOST_THINGS] = {false};
        for (uint32_t j = pairs->starts[number]; j < pairs->starts[number + 1]; j++) {
            listed[pairs->neighbours[j]] = true;
        }
        qn_entity expected[MOST_THINGS];
        size_t count = list_within(m, &m->points[i], radius, expected);
        assert_int_equal(pairs->starts[number + 1] - pairs->starts[number], count);
        for (size_t j = 0; j < count; j++) {
            assert_true(listed[qn_pairs_number(pairs, expected[j])]);
        }
    }
}

static void check_all(model *m) {
    read_points(m);
    for (int i = 0; i < 4; i++) {
        placed centre = {0};
        invent_point(m, centre.at);
        if (m->count > 0 && random_one_in(&m->random, 2)) {
            centre = m->points[random_below(&m->random, (int)m->count)];
        }
        check_within(m, &centre);
        check_nearest(m, &centre);
        check_inside(m);
    }
    if (random_one_in(&m->random, 10)) {
        check_pairs(m);
    }
}

static void searches_follow_every_change(void **state) {
    (void)state;
    static const double wraps[][QN_MAX_AXES] = {{0}, {40, 24, 16}, {0, 32, 0}, {0x1p30, 8, 50}};
    static model m;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        stirred s;
        stirred_open(&s, seed, seed % 3 == 1);
        m = (model){.world = s.world, .axes = seed < SEEDS / 2 ? 2 : 3, .random = {seed + 100}};
        m.desc.component = s.thing;
        for (int axis = 0; axis < m.axes; axis++) {
            m.desc.fields[axis] = thing_fields[FIRST_COORDINATE + axis];
            m.desc.wrap[axis] = wraps[seed % COUNT_OF(wraps)][axis];
        }
        assert_ok(qn_space_create(s.world, &m.desc));
        for (int round = 0; round < ROUNDS; round++) {
            do {
                stir(&s);
            } while (random_one_in(&m.random, 3));
            check_all(&m);
        }
        assert_true(m.hits > ROUNDS);
        qn_found_free(s.world, &m.found);
        qn_pairs_free(s.world, &m.pairs);
        stirred_close(&s);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(searches_follow_every_change)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
