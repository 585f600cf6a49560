// The search for cycles, on hierarchies deep enough for it to go both ways.
#include "support/fixture.h"
#include "support/random.h"
#include "world/edit/edit.h"

QN_TAG(Needs);

enum {
    COUNT = 150
};

static bool leads_to(const qn_world *world, qn_component relation, qn_entity from, qn_entity to,
                     bool *seen) {
    if (from == to || seen[qn_entity_slot(from)]) {
        return from == to;
    }
    seen[qn_entity_slot(from)] = true;
    for (qn_walk up = qn_targets_id(world, from, relation); qn_walk_next(&up);) {
        if (leads_to(world, relation, up.entity, to, seen)) {
            return true;
        }
    }
    return false;
}

static void link_at_random(fixture *test, qn_component relation) {
    qn_world *world = test->world;
    random_source random = {1};
    int cycles = 0;
    for (int round = 0; round < 40; round++) {
        qn_entity all[COUNT];
        for (int i = 0; i < COUNT; i++) {
            all[i] = qn_spawn(world);
            assert_true(qn_entity_slot(all[i]) < 2 * COUNT);
            int above = i - 1 - (random_one_in(&random, 6) ? random_below(&random, 4) : 0);
            assert_ok(above >= 0 ? qn_link_id(world, all[i], relation, all[above], 0, NULL)
                                 : QN_OK);
        }
        for (int i = 0; i < 30; i++) {
            qn_entity source = all[random_below(&random, COUNT)];
            qn_entity target = all[random_below(&random, COUNT)];
            bool closes = leads_to(world, relation, target, source, (bool[2 * COUNT]){0});
            qn_status status = qn_link_id(world, source, relation, target, 0, NULL);
            if (closes) {
                assert_refused(test, status, QN_ERROR_CYCLE, "");
            } else {
                assert_ok(status);
            }
            cycles += closes;
        }
        for (int i = 0; i < COUNT; i++) {
            assert_ok(qn_alive(world, all[i]) ? qn_despawn(world, all[i]) : QN_OK);
        }
    }
    assert_in_range(cycles, 50, 1000);
}

static void a_link_in_a_tree_is_refused_exactly_if_it_closes_a_cycle(void **state) {
    link_at_random(*state, QN_ID(ChildOf));
}

static void a_link_in_a_graph_is_refused_exactly_if_it_closes_a_cycle(void **state) {
    fixture *test = *state;
    qn_register(test->world, Needs, .is = {.relation = true, .many = true, .acyclic = true});
    link_at_random(test, QN_ID(Needs));
}

// The links of a ladder cost long searches, so the one after them is left to the commit.
static void a_commit_refuses_the_cycle_whose_search_was_put_off(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_register(world, Needs, .is = {.relation = true, .many = true, .acyclic = true});
    random_source random = {1};
    for (int round = 0; round < 20; round++) {
        qn_entity all[COUNT];
        assert_ok(qn_spawn_arrays(world, COUNT, all, NULL, 0));
        for (int i = 2; i < COUNT; i++) {
            assert_ok(qn_link(world, all[i], Needs, all[i - 2]));
        }
        qn_edit *edit = qn_edit_begin(world);
        for (int i = 1; i < COUNT; i++) {
            assert_ok(qn_edit_link_in_bulk(edit, all[i], QN(Needs), all[i - 1]));
        }
        int lower = random_below(&random, COUNT - 3);
        int upper = lower + 3 + random_below(&random, COUNT - 3 - lower);
        if (round % 2 == 0) {
            assert_ok(qn_edit_link_in_bulk(edit, all[upper], QN(Needs), all[lower]));
            assert_ok(qn_edit_commit(edit));
        } else {
            assert_ok(qn_edit_link_in_bulk(edit, all[lower], QN(Needs), all[upper]));
            assert_refused(test, qn_edit_commit(edit), QN_ERROR_CYCLE, "would close a cycle");
        }
        assert_int_equal(qn_source_count(world, all[COUNT - 2], Needs), round % 2 == 0);
        assert_ok(qn_despawn_many(world, all, COUNT));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_link_in_a_tree_is_refused_exactly_if_it_closes_a_cycle),
        WORLD_TEST(a_link_in_a_graph_is_refused_exactly_if_it_closes_a_cycle),
        WORLD_TEST(a_commit_refuses_the_cycle_whose_search_was_put_off),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
