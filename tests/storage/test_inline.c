// The typed macros change a world through inlined shortcuts. They must leave it just as the
// exported functions would, whatever is watching.
#include "support/dump.h"
#include "support/fixture.h"
#include "support/random.h"
#include "world/edit/edit.h"

#include <stdlib.h>

QN_COMPONENT(Spot, (float, x), (float, y), (float, z));
QN_COMPONENT(Heat, (int32_t, degrees));
QN_TAG(Marked);

enum {
    ENTITIES = 300
};

typedef struct twin {
    fixture test;
    qn_entity entities[ENTITIES];
    qn_query *reader;
    uint64_t heard; // sums up the events so far, in their order
} twin;

#define CHANGE(inlined, world, entity, kind, T, value)                                       \
    ((kind) == 0 ? (inlined ? qn_add(world, entity, T) : qn_add_id(world, entity, QN_ID(T))) \
     : (kind) == 1                                                                           \
         ? (inlined ? qn_remove(world, entity, T) : qn_remove_id(world, entity, QN_ID(T)))   \
     : inlined ? qn_set(world, entity, T, value)                                             \
               : qn_set_id(world, entity, QN_ID(T), sizeof(T), &(value)))

static qn_status change(qn_world *world, bool inlined, qn_entity entity, uint32_t what) {
    const Spot spot = {(float)what, 1, 2};
    const Heat heat = {(int32_t)what};
    const uint32_t kind = what / 8 % 6;
    Spot *written = NULL;
    switch (what % 8) {
    case 0:
        return kind < 3 ? (inlined ? qn_add(world, entity, Marked)
                                   : qn_add_id(world, entity, QN_ID(Marked)))
                        : (inlined ? qn_remove(world, entity, Marked)
                                   : qn_remove_id(world, entity, QN_ID(Marked)));
    case 1:
        return CHANGE(inlined, world, entity, kind, Heat, heat);
    case 2:
        written = inlined ? qn_get_mut(world, entity, Spot)
                          : qn_get_mut_id(world, entity, QN_ID(Spot), sizeof(Spot));
        if (written != NULL) {
            written->y += 1;
        }
        return written != NULL ? QN_OK : QN_ERROR_NOT_FOUND;
    default:
        return CHANGE(inlined, world, entity, kind, Spot, spot);
    }
}

static uint64_t read_changes(qn_query *reader) {
    uint64_t hash = qn_query_count(reader);
    for (qn_iter it = qn_query_iter(reader); qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            hash = hash * 31 + it.entities[i];
        }
    }
    return hash;
}

static void hear(const qn_event *event, void *context) {
    twin *side = context;
    uint32_t word = 0;
    if (event->component.id != QN_ID(Marked).id) {
        memcpy(&word, event->value, sizeof word);
    }
    side->heard = side->heard * 31 + event->entity + event->component.id + event->kind + word;
    assert_true(qn_is_deferred(event->world));
    if (side->heard % 8 == 0) {
        assert_ok(qn_set(event->world, event->entity, Heat, {(int32_t)(side->heard % 1000)}));
    }
}

static void ignore(const qn_event *event, void *context) {
    (void)event;
    (void)context;
}

// Adds one of nine observers, or else disables it. The exported functions' side has a second one
// for each event, so that it never takes the way of a sole observer.
static void switch_observer(twin *side, bool inlined, uint32_t what) {
    const qn_component components[] = {QN_ID(Spot), QN_ID(Heat), QN_ID(Marked)};
    const char name[] = {(char)('a' + what % 9), '\0'};
    qn_observer_desc desc = {.name = name,
                             .on = (qn_event_kind)(QN_ON_ADD + what % 3),
                             .component = components[what % 9 / 3],
                             .callback = hear,
                             .context = side};
    assert_ok(qn_observer_add(side->test.world, &desc));
    assert_ok(qn_observer_enable(side->test.world, name, what / 9 % 3 == 0));
    if (!inlined) {
        const char second[] = {name[0], '2', '\0'};
        desc.name = second;
        desc.callback = ignore;
        assert_ok(qn_observer_add(side->test.world, &desc));
    }
}

// Returns something that sums up the result.
static uint64_t act(twin *side, bool inlined, uint32_t action, uint32_t index, uint32_t what) {
    qn_world *world = side->test.world;
    if (action < 5) {
        switch_observer(side, inlined, what);
        return 0;
    }
    if (action < 960) {
        return change(world, inlined, side->entities[index], what);
    }
    if (action < 970) {
        return qn_despawn(world, side->entities[index]);
    }
    if (action < 994) {
        side->entities[index] = qn_spawn(world, QN(Spot));
        return side->entities[index];
    }
    if (side->reader == NULL) {
        side->reader = fixture_query(&side->test, what % 2 ? ">Spot" : ">Spot | +Heat");
    }
    uint64_t seen = read_changes(side->reader);
    if (action == 999) {
        qn_query_destroy(side->reader);
        side->reader = NULL;
    }
    return seen;
}

static void run_twins(uint64_t seed, bool sparse) {
    static twin sides[2];
    for (int i = 0; i < 2; i++) {
        sides[i] = (twin){0};
        fixture_open(&sides[i].test, NULL);
        qn_register(sides[i].test.world, Spot, .is.sparse = sparse);
        qn_register(sides[i].test.world, Heat, .is.sparse = seed % 2);
        qn_register(sides[i].test.world, Marked, .is.sparse = sparse);
        assert_ok(qn_spawn_many(sides[i].test.world, ENTITIES, sides[i].entities, QN(Spot)));
    }
    random_source random = {seed};
    for (int step = 0; step < 20000; step++) {
        uint32_t action = (uint32_t)random_below(&random, 1000);
        uint32_t index = (uint32_t)random_below(&random, ENTITIES);
        uint32_t what = (uint32_t)random_below(&random, 1 << 20);
        assert_int_equal(act(&sides[0], true, action, index, what),
                         act(&sides[1], false, action, index, what));
        assert_int_equal(sides[0].heard, sides[1].heard);
    }
    assert_int_not_equal(sides[0].heard, 0);
    char *expected = dump_world(sides[1].test.world);
    assert_dump(sides[0].test.world, expected);
    free(expected);
    assert_int_equal(sides[0].test.unclaimed_errors, sides[1].test.unclaimed_errors);
    for (int i = 0; i < 2; i++) {
        assert_reported(&sides[i].test, QN_ERROR_DEAD, "");
        fixture_close(&sides[i].test);
    }
}

static void inlined_changes_equal_those_of_the_exported_functions(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 4; seed++) {
        run_twins(seed, false);
        run_twins(seed, true);
    }
}

static void a_component_of_a_cancelled_edit_has_no_shortcut(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_entity entity = qn_spawn(world);
    qn_edit *edit = qn_edit_begin(world);
    assert_non_null(qn_edit_register(
        edit, &(qn_component_desc){.type = QN_TYPE(Heat), .is.sparse = test->sparse}));
    qn_edit_cancel(edit);
    assert_int_equal(qn_set(world, entity, Heat, {20}), QN_ERROR_NOT_FOUND);
    assert_reported(test, QN_ERROR_NOT_FOUND, "Heat");
    assert_ok(QN_REGISTER(world, Heat));
    assert_ok(qn_set(world, entity, Heat, {21}));
    assert_int_equal(qn_get(world, entity, Heat)->degrees, 21);
}

// The first spawn makes the table, so that those after it can take the shortcut.
static void a_spawn_into_a_known_table_is_checked_and_whole(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    assert_ok(QN_REGISTER(world, Spot, Marked));
    qn_register(world, Heat, .fields = {{.name = "degrees", QN_DEFAULT(int32_t, 20)}});
    qn_spawn(world, QN(Spot), QN(Heat), QN(Marked));
    qn_query *added = fixture_query(test, "Entity, +Heat");

    qn_entity given = qn_spawn(world, QN(Marked), QN(Heat, {7}), QN(Spot, {1, 2, 3}));
    qn_entity plain = qn_spawn(world, QN(Spot, {4, 5, 6}), QN(Heat), QN(Marked));
    assert_memory_equal(qn_get(world, given, Spot), (&(Spot){1, 2, 3}), sizeof(Spot));
    assert_memory_equal(qn_get(world, plain, Spot), (&(Spot){4, 5, 6}), sizeof(Spot));
    assert_int_equal(qn_get(world, given, Heat)->degrees, 7);
    assert_int_equal(qn_get(world, plain, Heat)->degrees, 20);
    assert_true(qn_has(world, given, Marked));

    assert_int_equal(qn_spawn(world, QN(Spot, {0}), QN(Heat, {1}), QN(Heat, {2})), 0);
    assert_reported(test, QN_ERROR_CONFLICT, "Heat is given twice");
    const qn_value wide = {QN_ID(Heat), sizeof(int64_t), &(int64_t){1}};
    assert_int_equal(qn_spawn(world, QN(Spot, {0}), wide, QN(Marked)), 0);
    assert_reported(test, test->error.status, "Heat");
    assert_int_equal(qn_query_count(added), 3);
}

static void spawn_spots(qn_world *world, int count) {
    for (int i = 0; i < count; i++) {
        qn_entity entity = qn_spawn(world, QN(Spot, {(float)i, 2, 3}));
        assert_true(qn_get(world, entity, Spot)->x == (float)i);
        assert_int_equal(qn_components_of(world, entity, NULL, 0), 1);
    }
}

static void count_event(const qn_event *event, void *count) {
    (void)event;
    ++*(int *)count;
}

static void a_spawn_does_not_trust_the_table_of_the_one_before(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    assert_ok(QN_REGISTER(world, Spot, Heat, Marked));
    assert_ok(qn_despawn(world, qn_spawn(world, QN(Marked))));
    spawn_spots(world, 5);
    // The table gets another number and less room, and then it is freed.
    assert_ok(qn_world_shrink(world));
    spawn_spots(world, 5);
    assert_ok(qn_world_clear(world));
    assert_ok(qn_world_shrink(world));
    spawn_spots(world, 5);

    // Two sets of components may share a hint, and one may be part of the other.
    for (int i = 0; i < 3; i++) {
        qn_spawn(world, QN(Spot, {0}), QN(Heat, {1}));
    }
    qn_spawn_hint_ *hints = (qn_spawn_hint_ *)world->index_->spawns;
    const uint64_t spot = qn_summand_(QN_ID(Spot).id);
    hints[qn_spawn_hint_of_(spot)] = hints[qn_spawn_hint_of_(spot + qn_summand_(QN_ID(Heat).id))];
    spawn_spots(world, 1);

    int added = 0;
    assert_ok(qn_observer_add(world, &(qn_observer_desc){.on = QN_ON_ADD,
                                                         .component = QN_ID(Spot),
                                                         .callback = count_event,
                                                         .context = &added}));
    spawn_spots(world, 1);
    assert_int_equal(added, 1);
}

static void assert_heat_is(const qn_world *world, int32_t degrees) {
    const Heat *heat = qn_get_resource(world, Heat);
    assert_ptr_equal(heat, qn_get(world, qn_resource_entity(world, Heat), Heat));
    assert_int_equal(heat->degrees, degrees);
}

static void a_resource_is_found_wherever_its_row_has_gone(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    assert_ok(QN_REGISTER(world, Spot, Heat, Marked));
    assert_ok(qn_set_resource(world, Spot));
    assert_ok(qn_set(world, qn_resource_entity(world, Spot), Heat, {1}));
    assert_ok(qn_set_resource(world, Heat, {2}));
    const qn_entity home = qn_resource_entity(world, Heat);
    assert_ok(qn_add(world, home, Spot));
    assert_heat_is(world, 2);

    // The two share a table, so it fills the gap that the other leaves.
    qn_checkpoint *checkpoint = qn_checkpoint_take(world);
    assert_ok(qn_add(world, qn_resource_entity(world, Spot), Marked));
    assert_heat_is(world, 2);
    assert_ok(qn_checkpoint_restore(world, checkpoint));
    assert_heat_is(world, 2);
    assert_ok(qn_despawn(world, qn_resource_entity(world, Spot)));
    assert_heat_is(world, 2);
    assert_ok(qn_world_shrink(world));
    assert_heat_is(world, 2);
    assert_ok(qn_remove(world, home, Heat));
    assert_null(qn_get_resource(world, Heat));
    assert_ok(qn_set(world, home, Heat, {3}));
    assert_heat_is(world, 3);
}

// Link-time optimisation makes the library's own count a constant, as this one is.
static void a_spawn_of_no_values_works_with_a_constant_count(void **state) {
    fixture *test = *state;
    const qn_value unused = QN(Marked);
    for (int i = 0; i < 100; i++) {
        assert_true(qn_alive(test->world, qn_spawn_inline_(test->world, &unused, 0)));
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(inlined_changes_equal_those_of_the_exported_functions),
        STORAGE_TESTS(a_component_of_a_cancelled_edit_has_no_shortcut),
        WORLD_TEST(a_spawn_into_a_known_table_is_checked_and_whole),
        WORLD_TEST(a_spawn_does_not_trust_the_table_of_the_one_before),
        WORLD_TEST(a_resource_is_found_wherever_its_row_has_gone),
        WORLD_TEST(a_spawn_of_no_values_works_with_a_constant_count),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
