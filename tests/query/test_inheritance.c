// Relation*: the entity itself, or else its nearest ancestor.
#include "sample.h"
#include "support/random.h"

// The leaf follows the middle, which follows the base. Only the base has Health and Enemy.
typedef struct line {
    qn_entity base, middle, leaf, stranger;
} line;

static line make_line(fixture *test) {
    qn_world *world = sample_world(test);
    line made;
    made.base = qn_spawn(world, QN(Name, {"base"}), QN(Health, {.hp = 10}), QN(Enemy));
    made.middle = qn_spawn(world);
    made.leaf = qn_spawn(world);
    made.stranger = qn_spawn(world);
    assert_ok(qn_link(world, made.middle, Follows, made.base));
    assert_ok(qn_link(world, made.leaf, Follows, made.middle));
    return made;
}

// A bit for the slot of each entity that a run visits.
static uint64_t visited(qn_query *query) {
    uint64_t slots = 0;
    qn_iter it = qn_query_iter(query);
    while (qn_next(&it)) {
        for (size_t row = 0; row < it.count; row++) {
            uint64_t bit = UINT64_C(1) << qn_entity_slot(it.entities[row]);
            assert_false(slots & bit);
            slots |= bit;
        }
    }
    assert_ok(it.status);
    return slots;
}

enum {
    BASE = 1,
    MIDDLE = 2,
    LEAF = 4,
    STRANGER = 8
};

static uint64_t matches(fixture *test, const char *text) {
    return visited(fixture_query(test, text));
}

static void a_filter_holds_of_the_entity_or_an_ancestor(void **state) {
    fixture *test = *state;
    line made = make_line(test);
    assert_int_equal(matches(test, "Follows*{Enemy}"), BASE | MIDDLE | LEAF);
    assert_int_equal(matches(test, "!Follows*{Enemy}"), STRANGER);
    assert_int_equal(matches(test, "Follows*[\"base\"]"), BASE | MIDDLE | LEAF);
    qn_query *below = fixture_query(test, "Follows*[$x]");
    assert_ok(qn_query_bind(below, "x", qn_scalar_entity(made.middle)));
    assert_int_equal(visited(below), MIDDLE | LEAF);
    assert_ok(qn_query_bind(below, "x", qn_scalar_entity(made.stranger)));
    assert_int_equal(visited(below), STRANGER);
}

static void a_comparison_sees_only_the_nearest_value(void **state) {
    fixture *test = *state;
    line made = make_line(test);
    assert_ok(qn_set(test->world, made.middle, Health, {.hp = 1}));
    assert_int_equal(matches(test, "Follows*:Health.hp > 5"), BASE);
    assert_int_equal(matches(test, "Follows*:Health.hp < 5"), MIDDLE | LEAF);
    assert_int_equal(matches(test, "Follows*{Health.hp > 5}"), BASE | MIDDLE | LEAF);
    assert_int_equal(matches(test, "Follows[@up] Follows*:Health.hp < @up:Health.hp"), MIDDLE);
}

static void a_change_to_the_base_is_one_for_its_heirs(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    line made = make_line(test);
    qn_query *changed = fixture_query(test, ">Follows*:Health");
    assert_int_equal(visited(changed), BASE | MIDDLE | LEAF);
    assert_int_equal(visited(changed), 0);
    assert_ok(qn_set(world, made.base, Health, {.hp = 11}));
    assert_int_equal(visited(changed), BASE | MIDDLE | LEAF);
    assert_ok(qn_set(world, made.middle, Health, {.hp = 1}));
    assert_int_equal(visited(changed), MIDDLE | LEAF);
    assert_ok(qn_set(world, made.base, Health, {.hp = 12}));
    assert_int_equal(visited(changed), BASE);
    assert_ok(qn_remove(world, made.middle, Health));
    assert_int_equal(visited(changed), MIDDLE | LEAF);
    assert_ok(qn_link(world, made.leaf, Follows, made.base));
    assert_int_equal(visited(changed), LEAF);
    assert_ok(qn_link(world, made.leaf, Follows, made.stranger));
    assert_int_equal(visited(changed), 0);
}

static void a_hidden_heir_gets_its_change_later(void **state) {
    fixture *test = *state;
    line made = make_line(test);
    qn_query *changed = fixture_query(test, ">Follows*:Health");
    visited(changed);
    assert_ok(qn_add(test->world, made.leaf, Disabled));
    assert_ok(qn_set(test->world, made.base, Health, {.hp = 11}));
    assert_int_equal(visited(changed), BASE | MIDDLE);
    assert_ok(qn_remove(test->world, made.leaf, Disabled));
    assert_int_equal(visited(changed), LEAF);
    assert_int_equal(visited(changed), 0);
}

static void an_unregistered_relation_leaves_the_entity_itself(void **state) {
    fixture *test = *state;
    make_line(test);
    const char *const texts[] = {"IsA*:Health", "IsA*{Enemy}", "IsA*[\"base\"]", ">IsA*:Health",
                                 "IsA*:Health.hp == 10"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        qn_query *query = sample_query(test, (qn_query_desc){.text = texts[i], .late = true});
        assert_int_equal(visited(query), BASE);
    }
}

static void mistakes_are_pointed_out(void **state) {
    sample_world(*state);
    static const mistake mistakes[] = {
        {"", "Likes*:Health", QN_ERROR_INVALID, "may have many targets"},
        {">", "Likes*:Health", QN_ERROR_INVALID, "no one value to inherit"},
        {">Follows*:", "Likes", QN_ERROR_INVALID, "only components are inherited"},
        {"Entity, Follows*:Health", "", QN_ERROR_INVALID, "write Follows*{Health}"},
        {"mut Follows", "*:Health", QN_ERROR_INVALID, "cannot be 'mut'"},
    };
    for (size_t i = 0; i < COUNT_OF(mistakes); i++) {
        assert_null(qn_query_of(((fixture *)*state)->world, mistake_text(&mistakes[i])));
        assert_pointed_out(*state, &mistakes[i]);
    }
}

enum {
    FAMILY = 24
};

typedef struct family {
    qn_world *world;
    qn_entity members[FAMILY];
    int32_t last_value; // each value is written once, so equal values are one write
} family;

static const Health *inherited(const family *of, qn_entity entity) {
    for (int steps = 0; steps <= FAMILY && entity != 0; steps++) {
        const Health *own = qn_get(of->world, entity, Health);
        if (own != NULL) {
            return own;
        }
        entity = qn_target(of->world, entity, Follows);
    }
    return NULL;
}

static void stir(family *of, random_source *random) {
    qn_entity *member = &of->members[random_below(random, FAMILY)];
    qn_entity other = of->members[random_below(random, FAMILY)];
    int choice = random_below(random, 10);
    if (choice < 2) {
        assert_ok(qn_set(of->world, *member, Health, {.hp = ++of->last_value}));
    } else if (choice < 5) {
        assert_ok(qn_remove(of->world, *member, Health));
    } else if (choice < 8 && other != *member) {
        assert_ok(qn_link(of->world, *member, Follows, other));
    } else if (choice == 8) {
        assert_ok(qn_add(of->world, *member, Enemy));
    } else {
        assert_ok(qn_despawn(of->world, *member));
        *member = qn_spawn(of->world);
    }
}

static void check_fetches(const family *of, qn_query *query) {
    for (qn_iter it = qn_query_iter(query); qn_next(&it);) {
        const Health *const *values = qn_read_target(&it, Follows, Health);
        for (size_t row = 0; row < it.count; row++) {
            assert_ptr_equal(values[row], inherited(of, it.entities[row]));
        }
    }
}

static void fetches_changes_and_monitors_agree_with_a_walk(void **state) {
    fixture *test = *state;
    family of = {.world = sample_world(test)};
    for (int i = 0; i < FAMILY; i++) {
        of.members[i] = qn_spawn(of.world);
    }
    qn_query *needed = fixture_query(test, "Follows*:Health");
    qn_query *optional = fixture_query(test, "?Follows*:Health");
    qn_query *changed = fixture_query(test, ">Follows*:Health");
    qn_monitor *monitor =
        qn_monitor_create(of.world, &(qn_monitor_desc){.filter = "Follows*:Health.hp > 100"});
    int32_t known[64] = {0};
    random_source random = {7};
    for (int round = 0; round < 1500; round++) {
        for (int i = random_below(&random, 3); i >= 0; i--) {
            stir(&of, &random);
        }
        qn_turnover turnover;
        assert_ok(qn_monitor_poll(monitor, false, &turnover));
        uint64_t having = visited(needed);
        uint64_t seen = visited(changed);
        assert_int_equal(seen & ~having, 0);
        for (int i = 0; i < FAMILY; i++) {
            uint32_t slot = qn_entity_slot(of.members[i]);
            const Health *value = inherited(&of, of.members[i]);
            int32_t now = value != NULL ? value->hp : 0;
            assert_int_equal(having >> slot & 1, value != NULL);
            assert_true(now == known[slot] || now == 0 || (seen >> slot & 1));
            assert_int_equal(qn_monitor_stay(monitor, of.members[i]) != 0, now > 100);
            known[slot] = now;
        }
        check_fetches(&of, needed);
        check_fetches(&of, optional);
    }
    qn_monitor_destroy(monitor);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(a_filter_holds_of_the_entity_or_an_ancestor),
        STORAGE_TESTS(a_comparison_sees_only_the_nearest_value),
        STORAGE_TESTS(a_change_to_the_base_is_one_for_its_heirs),
        STORAGE_TESTS(a_hidden_heir_gets_its_change_later),
        WORLD_TEST(an_unregistered_relation_leaves_the_entity_itself),
        WORLD_TEST(mistakes_are_pointed_out),
        STORAGE_TESTS(fetches_changes_and_monitors_agree_with_a_walk),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
