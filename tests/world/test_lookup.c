#include "support/fixture.h"
#include "support/instructions.h"
#include "support/random.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static qn_entity named(qn_world *world, qn_entity parent, const char *name) {
    const qn_entity entity = name != NULL ? qn_spawn(world, QN(Name, {name})) : qn_spawn(world);
    if (parent != 0) {
        assert_ok(qn_link(world, entity, ChildOf, parent));
    }
    return entity;
}

static void assert_path(const qn_world *world, qn_entity entity, const char *expected) {
    char path[128];
    assert_int_equal(qn_path(world, entity, path, sizeof path), strlen(expected));
    assert_string_equal(path, expected);
    assert_int_equal(qn_lookup(world, 0, path), entity);
}

static void a_path_leads_from_a_root_or_from_a_parent(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    const qn_entity ship = named(world, 0, "ship");
    const qn_entity turret = named(world, ship, "turret");
    const qn_entity barrel = named(world, turret, "barrel");
    assert_path(world, barrel, "ship/turret/barrel");
    assert_int_equal(qn_lookup(world, ship, "turret/barrel"), barrel);
    const char *misses[] = {"turret", "ship/barrel", "shi",    "ships", "Ship",
                            "",       "/",           "ship\\", "#",     "#1."};
    for (size_t i = 0; i < COUNT_OF(misses); i++) {
        assert_int_equal(qn_lookup(world, 0, misses[i]), 0);
    }
    assert_int_equal(qn_lookup(world, ship, "ship"), 0);
}

static void slashes_and_backslashes_in_names_are_escaped(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    const qn_entity parent = named(world, 0, "a/b\\");
    assert_path(world, named(world, parent, "\\/"), "a\\/b\\\\/\\\\\\/");
    assert_int_equal(qn_lookup(world, 0, "a/b\\\\"), 0);
}

static void a_nameless_entity_stands_for_all_above_it(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    const qn_entity nameless = named(world, named(world, 0, "root"), NULL);
    const qn_entity leaf = named(world, nameless, "leaf");
    char path[64];
    (void)snprintf(path, sizeof path, "#%" PRIu32 ".%" PRIu32 "/leaf", qn_entity_slot(nameless),
                   qn_entity_generation(nameless));
    assert_path(world, leaf, path);
    *strchr(path, '/') = '\0';
    assert_path(world, nameless, path);
    assert_ok(qn_despawn(world, nameless));
    assert_int_equal(qn_lookup(world, 0, path), 0);
}

static void the_path_of_any_name_leads_back_to_its_entity(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    char handle[32];
    qn_path(world, qn_spawn(world), handle, sizeof handle);
    const char *names[] = {handle, "#", "#hash", "", " ", "..", "\xe4\xbd\x8d", "line\nbreak"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const qn_entity root = named(world, 0, names[i]);
        const qn_entity entities[] = {root, named(world, root, names[i])};
        for (size_t j = 0; j < COUNT_OF(entities); j++) {
            char path[64];
            qn_path(world, entities[j], path, sizeof path);
            assert_int_equal(qn_lookup(world, 0, path), entities[j]);
        }
    }
}

static void a_short_buffer_gets_the_start_of_the_path_and_the_whole_length(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    const qn_entity turret = named(world, named(world, 0, "ship"), "turret");
    assert_int_equal(qn_path(world, turret, NULL, 0), 11);
    for (size_t capacity = 1; capacity <= 12; capacity++) {
        char path[16] = "***************";
        assert_int_equal(qn_path(world, turret, path, capacity), 11);
        assert_int_equal(strlen(path), capacity - 1);
        assert_memory_equal(path, "ship/turret", capacity - 1);
        assert_int_equal(path[capacity], '*');
    }
}

static void a_name_written_by_a_query_is_found(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    const qn_entity entity = named(world, 0, "before");
    for (int i = 0; i < 200; i++) {
        named(world, 0, "crowd");
    }
    assert_int_equal(qn_lookup(world, 0, "before"), entity);
    for (qn_iter it = qn_query_iter(fixture_query(*state, "mut Name")); qn_next(&it);) {
        assert_ok(qn_string_set(it.world, &qn_write(&it, Name)[0].value, "after"));
    }
    assert_int_equal(qn_lookup(world, 0, "before"), 0);
    assert_int_equal(qn_lookup(world, 0, "after"), entity);
}

static void a_name_written_through_a_pointer_after_a_lookup_is_found(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    const qn_entity entity = named(world, 0, "before");
    for (int i = 0; i < 200; i++) {
        named(world, 0, "crowd");
    }
    qn_name *name = qn_get_mut(world, entity, Name);
    assert_int_equal(qn_lookup(world, 0, "after"), 0);
    assert_ok(qn_string_set(world, &name->value, "after"));
    assert_int_equal(qn_lookup(world, 0, "after"), entity);
}

enum {
    CROWD = 4000,
    CROWD_NAMES = 2500,
    HOMES = 3, // the first stands for the roots
};

typedef struct member {
    qn_entity entity;
    int name; // or -1
    int home;
    int arrival; // when it was last linked
} member;

static const char *name_text(int name) {
    static char text[16];
    (void)snprintf(text, sizeof text, "name %d", name);
    return text;
}

static qn_entity first_member(const member *crowd, int home, int name) {
    const member *first = NULL;
    for (const member *one = crowd; one < crowd + CROWD; one++) {
        if (one->home == home && one->name == name &&
            (first == NULL ||
             (home == 0 ? qn_entity_slot(one->entity) < qn_entity_slot(first->entity)
                        : one->arrival < first->arrival))) {
            first = one;
        }
    }
    return first != NULL ? first->entity : 0;
}

static void disturb(qn_world *world, member *one, member wish, const qn_entity *homes, int way) {
    qn_name *name = way == 0 ? qn_get_mut(world, one->entity, Name) : NULL;
    if (name != NULL) {
        assert_ok(qn_string_set(world, &name->value, name_text(wish.name)));
        one->name = wish.name;
    } else if (way <= 1) {
        assert_ok(qn_set(world, one->entity, Name, {name_text(wish.name)}));
        one->name = wish.name;
    } else if (way == 2) {
        assert_ok(qn_remove(world, one->entity, Name));
        one->name = -1;
    } else if (way == 3) {
        assert_ok(qn_despawn(world, one->entity));
        *one = wish;
        one->entity = named(world, homes[wish.home], name_text(wish.name));
    } else if (wish.home != one->home) {
        assert_ok(wish.home == 0 ? qn_unlink_all(world, one->entity, ChildOf)
                                 : qn_link(world, one->entity, ChildOf, homes[wish.home]));
        one->home = wish.home;
        one->arrival = wish.arrival;
    }
}

static member some_member(random_source *random, int arrival) {
    member one = {.name = random_below(random, CROWD_NAMES), .arrival = arrival};
    one.home = random_below(random, HOMES);
    return one;
}

static void thousands_of_names_are_found_through_renaming_and_reparenting(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    static member crowd[CROWD];
    random_source random = {1};
    const qn_entity homes[HOMES] = {0, named(world, 0, "east"), named(world, 0, "west")};
    for (int i = 0; i < CROWD; i++) {
        crowd[i] = some_member(&random, i);
        crowd[i].entity = named(world, homes[crowd[i].home], name_text(crowd[i].name));
    }
    for (int step = 0; step < 2 * CROWD; step++) {
        member *one = &crowd[random_below(&random, CROWD)];
        const member before = *one;
        const member wish = some_member(&random, CROWD + step);
        disturb(world, one, wish, homes, random_below(&random, 6));
        const member asked[] = {before, *one, wish};
        for (size_t i = 0; i < COUNT_OF(asked); i++) {
            if (asked[i].name >= 0) {
                assert_int_equal(qn_lookup(world, homes[asked[i].home], name_text(asked[i].name)),
                                 first_member(crowd, asked[i].home, asked[i].name));
            }
        }
    }
}

static void a_lookup_needs_no_memory(void **state) {
    fixture *test = *state;
    qn_entity last = 0;
    for (int i = 0; i < CROWD; i++) {
        last = named(test->world, 0, name_text(i));
    }
    allocator_fail(&test->allocator, 1, FAIL_FROM_THEN_ON);
    assert_int_equal(qn_lookup(test->world, 0, name_text(CROWD - 1)), last);
}

typedef struct search {
    qn_world *world;
    const char *path;
    qn_entity found;
} search;

static void look_up(qn_iter *it, void *context) {
    search *wanted = context;
    wanted->found = qn_lookup(it->world, 0, wanted->path);
}

static bool step_and_find(void *context) {
    const search *wanted = context;
    return qn_step(wanted->world, 0) == QN_OK && wanted->found != 0;
}

static long cost_of_a_lookup_in_a_system(int crowd) {
    fixture test;
    fixture_open(&test, NULL);
    for (int i = 0; i < crowd; i++) {
        named(test.world, 0, name_text(i));
    }
    named(test.world, 0, "last");
    search wanted = {test.world, "last", 0};
    assert_ok(qn_system_add(
        test.world,
        &(qn_system_desc){.name = "find", .query = "Name", .run = look_up, .context = &wanted}));
    assert_true(step_and_find(&wanted) && step_and_find(&wanted) && step_and_find(&wanted));
    long cost = count_instructions(step_and_find, &wanted);
    fixture_close(&test);
    return cost;
}

static void a_lookup_in_a_system_costs_the_same_among_more_names(void **state) {
    (void)state;
    need_instruction_counts();
    assert_true(cost_of_a_lookup_in_a_system(4000) < 2 * cost_of_a_lookup_in_a_system(100));
}

static void rename_and_look_up(qn_iter *it, void *context) {
    search *wanted = context;
    const qn_entity entity = qn_lookup(it->world, 0, "last");
    if (entity != 0) {
        assert_ok(qn_string_set(it->world, &qn_get_mut(it->world, entity, Name)->value, "new"));
    }
    wanted->found = qn_lookup(it->world, 0, "last") == 0 ? qn_lookup(it->world, 0, "new") : 0;
}

static void a_name_that_a_system_writes_is_found_by_it_and_by_the_next(void **state) {
    (void)state;
    for (uint32_t threads = 1; threads <= 3; threads += 2) {
        fixture test;
        fixture_open(&test, &(qn_world_desc){.threads = threads});
        for (int i = 0; i < CROWD; i++) {
            named(test.world, 0, name_text(i));
        }
        const qn_entity last = named(test.world, 0, "last");
        search searches[3] = {{.path = "new"}, {.path = "new"}, {.path = "new"}};
        const qn_system_desc systems[] = {
            {.name = "a", .query = "mut Name", .run = rename_and_look_up, .context = &searches[0]},
            {.name = "b", .query = "Name", .run = look_up, .context = &searches[1]},
            {.name = "c", .query = "Name", .run = look_up, .context = &searches[2]}};
        for (size_t i = 0; i < COUNT_OF(systems); i++) {
            assert_ok(qn_system_add(test.world, &systems[i]));
        }
        assert_ok(qn_step(test.world, 0));
        for (size_t i = 0; i < COUNT_OF(searches); i++) {
            assert_int_equal(searches[i].found, last);
        }
        fixture_close(&test);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_path_leads_from_a_root_or_from_a_parent),
        WORLD_TEST(slashes_and_backslashes_in_names_are_escaped),
        WORLD_TEST(a_nameless_entity_stands_for_all_above_it),
        WORLD_TEST(the_path_of_any_name_leads_back_to_its_entity),
        WORLD_TEST(a_short_buffer_gets_the_start_of_the_path_and_the_whole_length),
        WORLD_TEST(a_name_written_by_a_query_is_found),
        WORLD_TEST(a_name_written_through_a_pointer_after_a_lookup_is_found),
        WORLD_TEST(thousands_of_names_are_found_through_renaming_and_reparenting),
        WORLD_TEST(a_lookup_needs_no_memory),
        cmocka_unit_test(a_lookup_in_a_system_costs_the_same_among_more_names),
        cmocka_unit_test(a_name_that_a_system_writes_is_found_by_it_and_by_the_next),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
