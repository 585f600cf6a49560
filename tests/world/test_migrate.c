#include "support/dump.h"
#include "support/tracker.h"
#include "witness.h"

#include <stdlib.h>

// A game's component as its builds declare it. Each is registered under the name Body.
QN_COMPONENT(Body, (int32_t, mass));
QN_COMPONENT(Wider, (qn_string, note), (double, weight), (int16_t, marks, 3));
QN_COMPONENT(Narrow, (uint8_t, mass));
QN_COMPONENT(Holder, (int32_t, mass), (Tracked, held));
QN_TAG(Bare);
QN_TAG(Marker);

static qn_status migrate(qn_world *world, const qn_type *layout, qn_component_desc desc) {
    qn_type type = *layout;
    type.name = "Body";
    desc.type = &type;
    return qn_component_migrate(world, &desc);
}

static qn_status widen(qn_world *world) {
    return migrate(world, QN_TYPE(Wider),
                   (qn_component_desc){.fields = {{.name = "weight", .was = "mass"},
                                                  {.name = "note", QN_DEFAULT(qn_string, "new")}}});
}

static const Wider *wider_of(const qn_world *world, qn_entity entity) {
    return qn_get_id(world, entity, QN_ID(Body), sizeof(Wider));
}

static void migrated_values_go_on_moving_between_tables(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_register(world, Body, .is.sparse = test->sparse);
    assert_ok(QN_REGISTER(world, Marker));
    qn_entity entities[100];
    for (int32_t i = 0; i < 100; i++) {
        entities[i] = qn_spawn(world, QN(Body, {i}));
        assert_ok(qn_add(world, entities[i], Marker));
        assert_ok(i % 2 == 0 ? qn_remove(world, entities[i], Marker) : QN_OK);
    }
    assert_ok(widen(world));
    for (int32_t i = 0; i < 100; i++) {
        assert_ok((i % 2 == 0 ? qn_add_id : qn_remove_id)(world, entities[i], QN_ID(Marker)));
        assert_ok(qn_add_id(world, qn_spawn(world), QN_ID(Body)));
    }
    assert_ok(qn_despawn(world, entities[0]));
    for (int32_t i = 1; i < 100; i++) {
        assert_exactly(wider_of(world, entities[i])->weight, i);
        assert_string_equal(wider_of(world, entities[i])->note, "new");
    }
}

static void a_tag_gains_fields_and_loses_them_again(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    assert_ok(QN_REGISTER(world, Marker));
    assert_ok(migrate(world, QN_TYPE(Bare), (qn_component_desc){.is.sparse = test->sparse}));
    const qn_entity first = qn_spawn(world);
    const qn_entity second = qn_spawn(world);
    assert_ok(qn_add_id(world, first, QN_ID(Body)));
    assert_ok(qn_add_id(world, second, QN_ID(Body)));
    assert_ok(qn_add(world, first, Marker));
    assert_ok(qn_remove(world, first, Marker));

    assert_ok(migrate(world, QN_TYPE(Body),
                      (qn_component_desc){.fields = {{.name = "mass", QN_DEFAULT(int32_t, 7)}}}));
    qn_get_mut(world, second, Body)->mass++;
    assert_ok(qn_add(world, second, Marker));
    assert_int_equal(qn_get(world, first, Body)->mass, 7);
    assert_int_equal(qn_get(world, second, Body)->mass, 8);

    assert_ok(migrate(world, QN_TYPE(Bare), (qn_component_desc){0}));
    assert_ok(qn_add(world, first, Marker));
    assert_int_equal(qn_query_count(fixture_query(test, "Body Marker")), 2);
}

static void the_data_of_links_is_converted_and_counts_as_changed(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_register(world, Body, .is.relation = true, .is.many = true);
    const qn_entity ann = spawn_named(world, "ann");
    const qn_entity bob = spawn_named(world, "bob");
    assert_ok(qn_link(world, ann, Body, ann, {1}));
    assert_ok(qn_link(world, bob, Body, ann, {300}));
    assert_ok(qn_unlink(world, ann, Body, ann));
    qn_query *changed = fixture_query(test, ">Body");
    for (qn_iter it = qn_query_iter(changed); qn_next(&it);) {
    }
    assert_refused(test, migrate(world, QN_TYPE(Narrow), (qn_component_desc){0}), QN_ERROR_INVALID,
                   "(bob): field 'mass'");
    assert_int_equal(qn_query_count(changed), 0);
    assert_ok(widen(world));
    assert_int_equal(qn_query_count(changed), 1);
    const Wider *data = qn_get_link_id(world, bob, QN_ID(Body), ann, sizeof(Wider));
    assert_exactly(data->weight, 300);
}

static void count_rows(qn_iter *it, void *count) {
    *(size_t *)count += it->count;
}

static void systems_follow_the_layout_and_stop_while_their_field_is_gone(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    assert_ok(QN_REGISTER(world, Body));
    qn_spawn(world, QN(Body, {1}));
    qn_spawn(world, QN(Body, {9}));
    size_t rows = 0;
    const qn_system_desc heavy = {
        .name = "heavy", .query = ">Body Body.mass > 5", .batch = count_rows, .context = &rows};
    assert_ok(qn_system_add(world, &heavy));
    assert_ok(qn_step(world, 0));
    assert_ok(migrate(world, QN_TYPE(Narrow), (qn_component_desc){0}));
    assert_ok(qn_step(world, 0));
    assert_ok(qn_step(world, 0));
    assert_int_equal(rows, 2);

    assert_ok(widen(world));
    for (int step = 0; step < 2; step++) {
        assert_refused(test, qn_step(world, 0), QN_ERROR_NOT_FOUND,
                       "in system 'heavy': column 12: unknown field 'mass'");
    }
    assert_ok(migrate(world, QN_TYPE(Body),
                      (qn_component_desc){.fields = {{.name = "mass", .was = "weight"}}}));
    assert_ok(qn_step(world, 0));
    assert_int_equal(rows, 3);
}

static qn_status widen_in_turn(qn_world *world, void *context) {
    (void)context;
    return widen(world);
}

static void what_cannot_be_migrated_is_refused_and_changes_nothing(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    static tracker lives;
    qn_register(world, Tracked, .hooks = tracker_hooks(&lives));
    assert_ok(QN_REGISTER(world, Body));
    qn_spawn(world, QN(Body, {1}));
    char *before = dump_world(world);

    assert_refused(test, migrate(world, QN_TYPE(Holder), (qn_component_desc){0}), QN_ERROR_INVALID,
                   "Tracked has hooks");
    assert_refused(test, migrate(world, QN_TYPE(Narrow), (qn_component_desc){.is.sparse = true}),
                   QN_ERROR_CONFLICT, "sparse");
    const qn_component_desc renamed = {.type = QN_TYPE(Narrow), .was = "Body"};
    assert_refused(test, qn_component_migrate(world, &renamed), QN_ERROR_CONFLICT,
                   "keeps its name");
    qn_type name = *QN_TYPE(Narrow);
    name.name = "Name";
    assert_refused(test, qn_component_migrate(world, &(qn_component_desc){.type = &name}),
                   QN_ERROR_INVALID, "built in");

    qn_defer_begin(world);
    assert_refused(test, widen(world), QN_ERROR_STATE, "queued");
    assert_ok(qn_defer(world, widen_in_turn, NULL, NULL));
    assert_refused(test, qn_defer_end(world), QN_ERROR_STATE, "queued");
    assert_dump(world, before);
    free(before);
}

static void count_free(void *value, void *count) {
    (void)value;
    ++*(int *)count;
}

// After a reload the old hooks lie in a library that is gone.
static void values_end_under_the_new_hooks(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    int frees[2] = {0};
    qn_register(world, Body, .hooks = {.free = count_free, .context = &frees[0]});
    const qn_entity entity = qn_spawn(world, QN(Body, {1}));
    const qn_component_desc desc = {.hooks = {.free = count_free, .context = &frees[1]}};
    assert_ok(migrate(world, QN_TYPE(Narrow), desc));
    assert_ok(qn_despawn(world, entity));
    assert_int_equal(frees[0], 0);
    assert_int_equal(frees[1], 1);
}

QN_COMPONENT(Handle, (int32_t, number));
QN_COMPONENT(Hands, (Handle, held, 2));
QN_COMPONENT(MoreHands, (Handle, held, 3));
QN_COMPONENT(TwoPairs, (Handle, held, 2), (Handle, spare, 2));

static void a_part_with_hooks_cannot_come_go_or_be_doubled(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    int frees = 0;
    qn_register(world, Handle, .hooks = {.free = count_free, .context = &frees});
    assert_ok(migrate(world, QN_TYPE(Hands), (qn_component_desc){0}));
    const qn_entity entity = qn_spawn(world);
    assert_ok(qn_add_id(world, entity, QN_ID(Body)));
    const qn_type *const layouts[] = {QN_TYPE(Narrow), QN_TYPE(MoreHands), QN_TYPE(TwoPairs)};
    for (size_t i = 0; i < COUNT_OF(layouts); i++) {
        assert_refused(test, migrate(world, layouts[i], (qn_component_desc){0}), QN_ERROR_INVALID,
                       "has hooks");
    }
    const qn_component_desc doubled = {.fields = {{.name = "spare", .was = "held"}}};
    assert_refused(test, migrate(world, QN_TYPE(TwoPairs), doubled), QN_ERROR_INVALID, "has hooks");
    assert_int_equal(frees, 0);
    assert_ok(qn_despawn(world, entity));
    assert_int_equal(frees, 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(migrated_values_go_on_moving_between_tables),
        STORAGE_TESTS(a_tag_gains_fields_and_loses_them_again),
        WORLD_TEST(the_data_of_links_is_converted_and_counts_as_changed),
        WORLD_TEST(systems_follow_the_layout_and_stop_while_their_field_is_gone),
        WORLD_TEST(what_cannot_be_migrated_is_refused_and_changes_nothing),
        WORLD_TEST(values_end_under_the_new_hooks),
        WORLD_TEST(a_part_with_hooks_cannot_come_go_or_be_doubled),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
