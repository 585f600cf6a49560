// What tables cost, and worlds with more components and tables than can all have a directory.
#include "support/dump.h"
#include "support/fixture.h"
#include "support/random.h"

#include <stdio.h>
#include <stdlib.h>

QN_COMPONENT(Rare, (int32_t, number));

enum {
    KINDS = 600,
    ENTITIES = 1500,
    EACH = 3,
};

typedef struct crowd {
    qn_component kinds[KINDS];
    qn_entity entities[ENTITIES];
    int held[ENTITIES][EACH]; // which kinds; each value is its entity's index
} crowd;

static qn_component register_kind(qn_world *world, int number) {
    char name[16];
    (void)snprintf(name, sizeof name, "Kind%d", number);
    qn_field field = {.name = "number", .type = qn_type_primitive(QN_KIND_I32)};
    qn_type type = {
        .name = name, .size = 4, .align = 4, .kind = QN_KIND_STRUCT, .fields = &field, .count = 1};
    qn_component kind = qn_component_register(world, &(qn_component_desc){.type = &type});
    assert_int_not_equal(kind.id, 0);
    return kind;
}

static crowd *register_kinds(qn_world *world) {
    crowd *all = calloc(1, sizeof *all);
    assert_non_null(all);
    for (int i = 0; i < KINDS; i++) {
        all->kinds[i] = register_kind(world, i);
    }
    assert_ok(QN_REGISTER(world, Rare));
    return all;
}

// Each of an entity's components comes from a third of the kinds, so they are distinct.
static void spawn_member(qn_world *world, crowd *all, int32_t index, random_source *random) {
    all->entities[index] = qn_spawn(world);
    for (int i = 0; i < EACH; i++) {
        int kind = i * (KINDS / EACH) + random_below(random, KINDS / EACH);
        all->held[index][i] = kind;
        assert_ok(qn_set_id(world, all->entities[index], all->kinds[kind], 4, &index));
    }
}

static void spawn_crowd(qn_world *world, crowd *all, uint64_t seed) {
    random_source random = {seed};
    for (int32_t i = 0; i < ENTITIES; i++) {
        spawn_member(world, all, i, &random);
    }
}

static void check_crowd(const qn_world *world, const crowd *all) {
    for (int32_t i = 0; i < ENTITIES; i++) {
        for (int j = 0; all->entities[i] != 0 && j < EACH; j++) {
            const int32_t *value =
                qn_get_id(world, all->entities[i], all->kinds[all->held[i][j]], 4);
            assert_non_null(value);
            assert_int_equal(*value, i);
            int other = all->held[i][j] ^ 1;
            assert_false(qn_has_id(world, all->entities[i], all->kinds[other]));
        }
    }
}

static void memory_follows_the_columns_and_shrinking_gives_it_back(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    crowd *all = register_kinds(world);
    size_t before = test->allocator.live_bytes;
    spawn_crowd(world, all, 1);
    check_crowd(world, all);
    size_t tables = qn_world_get_stats(world).tables;
    assert_true(tables > 2 * ENTITIES);
    // One pointer for each table and each kind would be 4,800 bytes a table.
    assert_true(test->allocator.live_bytes - before < tables * 2000);

    assert_ok(qn_despawn_many(world, all->entities, ENTITIES));
    assert_ok(qn_world_shrink(world));
    assert_int_equal(qn_world_get_stats(world).tables, 1);
    assert_true(test->allocator.live_bytes - before < ENTITIES * 64);
    free(all);
}

static void components_that_no_entity_has_cost_nothing_for_each_table(void **state) {
    (void)state;
    size_t used[2];
    for (int side = 0; side < 2; side++) {
        fixture test;
        fixture_open(&test, NULL);
        qn_component kinds[KINDS];
        for (int i = 0; i < (side == 0 ? 10 : KINDS); i++) {
            kinds[i] = register_kind(test.world, i);
        }
        size_t before = test.allocator.live_bytes;
        for (int set = 0; set < 1024; set++) {
            qn_entity entity = qn_spawn(test.world);
            for (int i = 0; i < 10; i++) {
                assert_ok((set >> i & 1) != 0 ? qn_add_id(test.world, entity, kinds[i]) : QN_OK);
            }
        }
        used[side] = test.allocator.live_bytes - before;
        fixture_close(&test);
    }
    assert_int_equal(used[1], used[0]);
}

static int32_t sum_of_rare(qn_query *query) {
    int32_t sum = 0;
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        const Rare *rare = qn_read(&it, Rare);
        for (size_t i = 0; i < it.count; i++) {
            sum += rare[i].number;
        }
    }
    return sum;
}

// Rare comes too late for a free directory, and then earns one by its rows.
static void a_component_behaves_the_same_before_and_after_it_earns_a_directory(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    crowd *all = register_kinds(world);
    spawn_crowd(world, all, 2);
    qn_query *changed = fixture_query(test, "Rare, >Rare");
    qn_query *children = fixture_query(test, "ChildOf:Rare");
    for (int round = 0; round < 2; round++) {
        qn_entity parent = all->entities[round];
        qn_entity made = qn_spawn(world, QN(Rare, {1}));
        assert_ok(qn_set(world, parent, Rare, {20}));
        assert_ok(qn_set_resource(world, Rare, {7}));
        qn_get_mut(world, parent, Rare)->number += 10;
        assert_int_equal(qn_get_resource(world, Rare)->number, 7);
        assert_int_equal(qn_access(qn_accessor_of(world, Rare), parent, Rare)->number, 30);
        assert_int_equal(sum_of_rare(changed), 31);

        assert_ok(qn_link(world, made, ChildOf, parent));
        qn_iter it = qn_query_iter(children);
        assert_true(qn_next(&it));
        assert_int_equal(qn_read_target(&it, ChildOf, Rare)[0]->number, 30);
        assert_false(qn_next(&it));

        assert_ok(qn_remove(world, parent, Rare));
        assert_null(qn_get(world, parent, Rare));
        assert_ok(qn_despawn(world, made));
        assert_ok(qn_world_reserve(world, 10000, QN_ID(Rare)));
    }
    check_crowd(world, all);
    free(all);
}

static uint64_t order_of(qn_query *query) {
    uint64_t hash = 0;
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            hash = hash * 31 + it.entities[i];
        }
    }
    return hash;
}

static void thin_out(qn_world *world, crowd *all, int keep_one_in) {
    for (int i = 0; i < ENTITIES; i++) {
        if (i % keep_one_in != 0 && all->entities[i] != 0) {
            assert_ok(qn_despawn(world, all->entities[i]));
            all->entities[i] = 0;
        }
    }
}

static void shrinking_keeps_queries_and_the_tables_that_a_checkpoint_needs(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    crowd *all = register_kinds(world);
    qn_query *some = fixture_query(test, "Entity, !Kind3 !Kind250");
    spawn_crowd(world, all, 3);
    qn_checkpoint *full = qn_checkpoint_take(world);
    thin_out(world, all, 5);
    qn_checkpoint *thinned = qn_checkpoint_take(world);
    crowd *then = malloc(sizeof *then);
    assert_non_null(then);
    *then = *all;
    uint64_t order = order_of(some);

    thin_out(world, all, 50);
    assert_non_null(qn_checkpoint_take(world));
    qn_checkpoint_destroy(full);
    uint64_t thin_order = order_of(some);
    assert_ok(qn_world_shrink(world));
    assert_in_range(qn_world_get_stats(world).tables, ENTITIES / 6, ENTITIES / 5 + 1);
    assert_int_equal(order_of(some), thin_order);
    check_crowd(world, all);

    spawn_crowd(world, all, 4);
    check_crowd(world, all);
    assert_ok(qn_checkpoint_restore(world, thinned));
    check_crowd(world, then);
    assert_int_equal(order_of(some), order);
    free(then);
    free(all);
}

static void a_failed_allocation_leaves_every_component_within_reach(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_component kinds[6];
    for (int i = 0; i < 6; i++) {
        kinds[i] = register_kind(world, i);
    }
    qn_query *first = fixture_query(test, "Kind0");
    qn_entity entity = qn_spawn(world);
    size_t failures = 0;
    for (int32_t step = 0; step < 40; step++) {
        char *before = dump_world(world);
        for (size_t nth = 1;; nth++, failures++) {
            allocator_fail(&test->allocator, nth, FAIL_FROM_THEN_ON);
            qn_component kind = kinds[step * 7 / 3 % 6];
            qn_status status = QN_OK;
            if (step % 10 == 9) {
                status = qn_world_shrink(world);
            } else if (qn_has_id(world, entity, kind)) {
                status = qn_remove_id(world, entity, kind);
            } else {
                status = qn_set_id(world, entity, kind, 4, &step);
            }
            allocator_recover(&test->allocator);
            assert_int_equal(qn_query_count(first), qn_has_id(world, entity, kinds[0]));
            if (status == QN_OK) {
                break;
            }
            assert_reported(test, QN_ERROR_MEMORY, "");
            assert_dump(world, before);
        }
        free(before);
    }
    assert_true(failures > 50);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(memory_follows_the_columns_and_shrinking_gives_it_back),
        cmocka_unit_test(components_that_no_entity_has_cost_nothing_for_each_table),
        WORLD_TEST(a_component_behaves_the_same_before_and_after_it_earns_a_directory),
        WORLD_TEST(shrinking_keeps_queries_and_the_tables_that_a_checkpoint_needs),
        WORLD_TEST(a_failed_allocation_leaves_every_component_within_reach),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
