// Lookups and ranges agree with a look at every value, whatever has happened to the world.
#include "stir.h"

#include "index/value/walk.h"
#include "type/scalar.h"

#include <math.h>
#include <stdio.h>

enum {
    SEEDS = 6,
    ROUNDS = 250
};

typedef struct indexed {
    qn_world *world;
    qn_index *indexes[FIRST_COORDINATE];
    size_t hits;
} indexed;

static indexed index_all(qn_world *world) {
    indexed all = {.world = world};
    for (int i = 0; i < FIRST_COORDINATE; i++) {
        char name[32];
        (void)snprintf(name, sizeof name, "Thing.%s", thing_fields[i]);
        all.indexes[i] = qn_index_create(world, name);
    }
    return all;
}

// A number may be of another sort than the field's.
static qn_scalar invent_sought(random_source *random, int field) {
    qn_scalar value = invent_value(random, field);
    if (qn_scalar_is_number(value) && random_one_in(random, 3)) {
        return invent_value(random, random_below(random, 4));
    }
    return value;
}

static void check_lookup(indexed *all, int field, qn_scalar value) {
    qn_index *index = all->indexes[field];
    qn_entity first = qn_index_first(all->world, index, value);
    qn_found found = {0};
    assert_ok(qn_index_find(all->world, index, value, &found));
    assert_int_equal(qn_index_first(all->world, index, value), first);

    assert_ok(qn_scalar_suit(index->field.type, &value, &(qn_error){0}));
    qn_entity things[MOST_THINGS];
    size_t count = list_things(all->world, false, things);
    size_t equal = 0;
    for (size_t i = 0; i < count; i++) {
        if (qn_scalar_order(read_thing(all->world, things[i], field), value) == 0) {
            things[equal++] = things[i];
        }
    }
    assert_found(&found, things, equal);
    assert_int_equal(first, equal > 0 ? things[0] : 0);
    all->hits += equal;
    qn_found_free(all->world, &found);
}

static void check_range(indexed *all, int field, qn_scalar low, qn_scalar high) {
    qn_index *index = all->indexes[field];
    assert_true(qn_index_has_field(index) && qn_index_update(index, true));
    assert_ok(qn_scalar_suit(index->field.type, &low, &(qn_error){0}));
    assert_ok(qn_scalar_suit(index->field.type, &high, &(qn_error){0}));
    qn_entity things[MOST_THINGS];
    size_t count = list_things(all->world, true, things);
    size_t between = 0;
    for (size_t i = 0; i < count; i++) {
        qn_scalar value = read_thing(all->world, things[i], field);
        between += qn_scalar_order(low, value) <= 0 && qn_scalar_order(value, high) < 0;
    }
    qn_range_walk walk = qn_walk_ordered(index);
    qn_range_walk_narrow(&walk, QN_COMPARE_GREATER_EQUAL, low);
    qn_range_walk_narrow(&walk, QN_COMPARE_LESS, high);
    assert_int_equal(qn_range_walk_count(&walk, SIZE_MAX), between);
    for (qn_entity entity; (entity = qn_range_walk_next(&walk, false)) != 0; between--) {
        qn_scalar value = read_thing(all->world, entity, field);
        assert_true(qn_scalar_order(low, value) <= 0 && qn_scalar_order(value, high) < 0);
        low = value;
    }
    assert_int_equal(between, 0);
}

// An index that is passed over falls behind by several changes.
static void check_some(indexed *all, random_source *random) {
    for (int field = 0; field < FIRST_COORDINATE; field++) {
        if (random_one_in(random, 2)) {
            check_lookup(all, field, invent_sought(random, field));
        }
        if (random_one_in(random, 4)) {
            qn_scalar low = invent_sought(random, field);
            check_range(all, field, low, invent_sought(random, field));
        }
    }
}

static void indexes_follow_every_change(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        stirred s;
        stirred_open(&s, seed, seed % 2 == 1);
        stir(&s);
        indexed all = index_all(s.world);
        random_source random = {seed + 100};
        for (int round = 0; round < ROUNDS; round++) {
            stir(&s);
            check_some(&all, &random);
        }
        assert_true(all.hits > ROUNDS);
        stirred_close(&s);
    }
}

static void a_replica_keeps_its_indexes(void **state) {
    (void)state;
    for (uint64_t seed = 0; seed < 2; seed++) {
        stirred source;
        stirred copy;
        stirred_open(&source, seed + 20, seed == 1);
        stirred_open(&copy, 0, seed == 1);
        source.migrates = false;
        indexed all = index_all(copy.world);
        qn_selection_desc selection = {.components = (const char *[]){"Thing", "Red", NULL}};
        qn_diff_writer *writer = qn_diff_writer_create(source.world, &selection);
        qn_diff_reader *reader = qn_diff_reader_create(copy.world, NULL);
        random_source random = {seed};
        for (int round = 0; round < ROUNDS; round++) {
            stir(&source);
            qn_bytes diff;
            assert_ok(qn_diff_write(writer, &diff));
            assert_ok(qn_diff_apply(reader, diff));
            check_some(&all, &random);
        }
        assert_true(all.hits > ROUNDS);
        qn_diff_writer_destroy(writer);
        qn_diff_reader_destroy(reader);
        stirred_close(&source);
        stirred_close(&copy);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(indexes_follow_every_change),
        cmocka_unit_test(a_replica_keeps_its_indexes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
