#include "support/dump.h"
#include "support/fixture.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

QN_COMPONENT(Health, (float, hp), (float, max));
QN_COMPONENT(Body, (int32_t, mass));
QN_TAG(Solid);
QN_TAG(Player);
QN_COMPONENT(NewHealth, (qn_string, note), (double, points), (int8_t, max));

static qn_type renamed(const qn_type *type, const char *name) {
    qn_type copy = *type;
    copy.name = name;
    return copy;
}

static void assert_not_registered(fixture *test, qn_component_desc desc, qn_status status,
                                  const char *part) {
    const size_t components = qn_world_get_stats(test->world).components;
    const uint64_t revision = qn_component_revision(test->world);
    assert_int_equal(qn_component_register(test->world, &desc).id, 0);
    assert_reported(test, status, part);
    assert_int_equal(qn_world_get_stats(test->world).components, components);
    assert_int_equal(qn_component_revision(test->world), revision);
}

#define DESC(T, ...) ((qn_component_desc){.type = QN_TYPE(T), __VA_ARGS__})

static void a_component_is_found_by_id_name_and_position(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    const uint64_t revision = qn_component_revision(world);
    assert_null(qn_component_get_info(world, QN_ID(Health)));
    assert_null(qn_component_get_info(world, (qn_component){0}));
    assert_int_equal(qn_register(world, Health, .is.transient = true, .was = "Life").id,
                     QN_ID(Health).id);
    assert_true(qn_component_revision(world) > revision);

    const qn_component_info *info = qn_component_get_info(world, QN_ID(Health));
    assert_string_equal(info->name, "Health");
    assert_string_equal(info->was, "Life");
    assert_true(info->is.transient && info->is.sparse);
    assert_ptr_equal(qn_component_find(world, "Health.hp", 6), info);
    assert_ptr_equal(qn_component_at(world, 4), info);
    assert_null(qn_component_at(world, 5));
}

static void an_unknown_name_is_answered_with_the_nearest(void **state) {
    fixture *test = *state;
    assert_ok(QN_REGISTER(test->world, Health, Body));
    assert_null(qn_component_find(test->world, "Helth", 5));
    assert_reported(test, QN_ERROR_NOT_FOUND, "Helth");
    assert_contains(test->error.message, "Health");
}

static void thousands_of_components_work_and_their_records_stay_put(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    assert_ok(QN_REGISTER(world, Body));
    const qn_component_info *first = qn_component_get_info(world, QN_ID(Body));
    const qn_accessor accessor = qn_accessor_of(world, Body);
    const qn_entity entity = qn_spawn(world, QN(Body, {-1}));
    qn_component ids[2000];
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        char name[16];
        (void)snprintf(name, sizeof name, "Body%zu", i);
        const qn_type type = renamed(QN_TYPE(Body), name);
        ids[i] = qn_component_register(
            world, &(qn_component_desc){.type = &type, .is.sparse = i % 10 != 0});
        assert_ok(qn_set_id(world, entity, ids[i], sizeof(Body), &(Body){(int32_t)i}));
    }
    for (size_t i = 0; i < COUNT_OF(ids); i++) {
        assert_int_equal(((const Body *)qn_get_id(world, entity, ids[i], sizeof(Body)))->mass, i);
    }
    assert_ptr_equal(qn_component_get_info(world, QN_ID(Body)), first);
    assert_int_equal(qn_access(accessor, entity, Body)->mass, -1);
}

static void reserved_words_and_other_bad_names_are_refused(void **state) {
    const char *names[] = {
        "Entity",   "mut",
        "res",      "has",
        "any",      "except",
        "allow",    "sources",
        "children", "from",
        "id",       "was",
        "2fast",    "a b",
        "",         "A_name_of_sixty_five_bytes_which_is_one_more_than_a_name_may_have"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const qn_type type = renamed(QN_TYPE(Body), names[i]);
        assert_not_registered(*state, (qn_component_desc){.type = &type}, QN_ERROR_INVALID,
                              strlen(names[i]) > QN_MAX_NAME ? "64" : names[i]);
    }
    const qn_type nameless = renamed(QN_TYPE(Body), NULL);
    assert_not_registered(*state, (qn_component_desc){.type = &nameless}, QN_ERROR_INVALID, "name");
}

static void two_names_with_one_hash_are_refused(void **state) {
    fixture *test = *state;
    const qn_type first = renamed(QN_TYPE(Body), "gMPflVXtwGDXbIhP73TX");
    const qn_type second = renamed(QN_TYPE(Body), "LtHf1prlU1bCeYZEdqWf");
    assert_int_equal(qn_component_register(test->world, &(qn_component_desc){.type = &first}).id,
                     qn_component_id(second.name, strlen(second.name)).id);
    assert_not_registered(test, (qn_component_desc){.type = &second}, QN_ERROR_CONFLICT,
                          first.name);
    assert_null(qn_component_find(test->world, second.name, strlen(second.name)));
    assert_reported(test, QN_ERROR_NOT_FOUND, second.name);
}

static void a_description_that_makes_no_sense_is_refused(void **state) {
    assert_not_registered(*state, (qn_component_desc){0}, QN_ERROR_INVALID, "");
    assert_not_registered(*state, (qn_component_desc){.type = qn_type_primitive(QN_KIND_F32)},
                          QN_ERROR_INVALID, "struct");
    assert_not_registered(*state, DESC(Health, .is.owned = true), QN_ERROR_INVALID, "relation");
    assert_not_registered(*state, DESC(Health, .fields = {{.name = "maks"}}), QN_ERROR_NOT_FOUND,
                          "maks");
    assert_not_registered(*state, DESC(Health, .fields = {{.name = "max", QN_DEFAULT(double, 1)}}),
                          QN_ERROR_INVALID, "max");
    assert_not_registered(*state, DESC(Health, .required = {QN_ID(Body)}), QN_ERROR_NOT_FOUND,
                          "Body");
    assert_not_registered(*state, DESC(Health, .required = {QN_ID(ChildOf)}), QN_ERROR_INVALID,
                          "ChildOf");
    assert_not_registered(*state, DESC(Health, .required = {QN_ID(IsResource)}), QN_ERROR_INVALID,
                          "IsResource");
}

static void registering_again_with_another_layout_or_storage_is_refused(void **state) {
    fixture *test = *state;
    assert_ok(QN_REGISTER(test->world, Health));
    const qn_type other = renamed(QN_TYPE(Body), "Health");
    assert_not_registered(test, (qn_component_desc){.type = &other}, QN_ERROR_CONFLICT, "Health");
    assert_not_registered(test, DESC(Health, .is.sparse = true), QN_ERROR_CONFLICT, "Health");
    assert_not_registered(test, DESC(Health, .is.relation = true), QN_ERROR_CONFLICT, "Health");
}

static void count_call(void *value, void *context) {
    (void)value;
    ++*(int *)context;
}

static void registering_again_replaces_what_is_given_and_keeps_the_rest(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    int frees[2] = {0};
    assert_ok(QN_REGISTER(world, Solid));
    qn_register(world, Health, .is.sparse = true, .required = {QN_ID(Solid)},
                .hooks = {.free = count_call, .context = &frees[0]},
                .fields = {{.name = "max", QN_DEFAULT(float, 100)}});
    const qn_entity old = qn_spawn(world, QN(Health));
    assert_ok(QN_REGISTER(world, Health));
    assert_ok(qn_despawn(world, qn_spawn(world, QN(Health))));
    qn_register(world, Health, .hooks = {.free = count_call, .context = &frees[1]},
                .fields = {{.name = "hp", QN_DEFAULT(float, 50)}});

    const qn_entity young = qn_spawn(world, QN(Health));
    const qn_component_info *info = qn_component_get_info(world, QN_ID(Health));
    assert_true(info->is.sparse && qn_has(world, young, Solid));
    assert_value(info->type, qn_get(world, old, Health), "{hp: 0, max: 100}");
    assert_value(info->type, qn_get(world, young, Health), "{hp: 50, max: 100}");
    assert_ok(qn_world_clear(world));
    assert_int_equal(frees[0], 1);
    assert_int_equal(frees[1], 2);
}

static void a_list_of_types_stops_at_its_first_failure(void **state) {
    fixture *test = *state;
    const qn_type bad = renamed(QN_TYPE(Body), "mut");
    const qn_type *types[] = {QN_TYPE(Health), &bad, QN_TYPE(Body)};
    assert_refused(test, qn_component_register_types(test->world, types, 3), QN_ERROR_INVALID,
                   "mut");
    assert_non_null(qn_component_get_info(test->world, QN_ID(Health)));
    assert_null(qn_component_get_info(test->world, QN_ID(Body)));
}

static void required_components_come_along_and_overwrite_nothing(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_register(world, Solid, .is.sparse = test->sparse);
    qn_register(world, Body, .is.sparse = test->sparse, .required = {QN_ID(Solid)},
                .fields = {{.name = "mass", QN_DEFAULT(int32_t, 70)}});
    qn_register(world, Player, .required = {QN_ID(Body)});
    assert_int_equal(qn_component_get_info(world, QN_ID(Player))->required_count, 2);

    const qn_entity plain = qn_spawn(world, QN(Player));
    const qn_entity heavy = qn_spawn(world, QN(Body, {90}));
    assert_ok(qn_add(world, heavy, Player));
    assert_true(qn_has(world, plain, Solid));
    assert_int_equal(qn_get(world, plain, Body)->mass, 70);
    assert_int_equal(qn_get(world, heavy, Body)->mass, 90);
}

static void a_requirement_added_later_reaches_those_that_require_it(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    assert_ok(QN_REGISTER(world, Solid, Body));
    qn_register(world, Player, .required = {QN_ID(Body)});
    const qn_entity before = qn_spawn(world);
    assert_ok(qn_add(world, before, Player));
    qn_register(world, Body, .required = {QN_ID(Solid)});
    const qn_entity after = qn_spawn(world);
    assert_ok(qn_add(world, after, Player));
    assert_false(qn_has(world, before, Solid));
    assert_true(qn_has(world, after, Solid));
}

static void register_body(qn_iter *it, void *context) {
    *(qn_status *)context = QN_REGISTER(it->world, Body);
}

static void only_an_exclusive_system_may_register(void **state) {
    fixture *test = *state;
    qn_status status = QN_OK;
    qn_system_desc system = {
        .name = "enrol", .query = "Entity", .run = register_body, .context = &status};
    assert_ok(qn_system_add(test->world, &system));
    qn_step(test->world, 0);
    assert_refused(test, status, QN_ERROR_STATE, "");
    system.exclusive = true;
    assert_ok(qn_system_add(test->world, &system));
    assert_ok(qn_step(test->world, 0));
    assert_non_null(qn_component_get_info(test->world, QN_ID(Body)));
}

static qn_status migrate_health(qn_world *world) {
    const qn_type type = renamed(QN_TYPE(NewHealth), "Health");
    const qn_component_desc desc = {.type = &type,
                                    .fields = {{.name = "points", .was = "hp"},
                                               {.name = "note", QN_DEFAULT(qn_string, "fine")}}};
    return qn_component_migrate(world, &desc);
}

static void migration_converts_every_value_or_none(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    qn_register(world, Health, .is.sparse = test->sparse);
    qn_query *query = fixture_query(test, "Health");
    const qn_entity entity = qn_spawn(world, QN(Health, {1.5F, 10}));
    const qn_entity giant = qn_spawn(world, QN(Health, {1, 1000}), QN(Name, {"giant"}));
    assert_ok(qn_set_resource(world, Health, {2, 20}));
    char *before = dump_world(world);
    assert_refused(test, migrate_health(world), QN_ERROR_INVALID, "max");
    assert_dump(world, before);
    free(before);

    assert_ok(qn_set(world, giant, Health, {1, 100}));
    before = dump_world(world);
    allocator_fail(&test->allocator, 1, FAIL_ONCE);
    for (size_t nth = 2; migrate_health(world) != QN_OK; nth++) {
        assert_reported(test, QN_ERROR_MEMORY, "memory");
        assert_dump(world, before);
        allocator_fail(&test->allocator, nth, FAIL_ONCE);
    }
    allocator_recover(&test->allocator);
    free(before);

    const qn_type *type = qn_component_get_info(world, QN_ID(Health))->type;
    assert_value(type, qn_get_id(world, entity, QN_ID(Health), sizeof(NewHealth)),
                 "{note: \"fine\", points: 1.5, max: 10}");
    assert_value(type, qn_get_resource_id(world, QN_ID(Health), sizeof(NewHealth)),
                 "{note: \"fine\", points: 2, max: 20}");
    assert_int_equal(qn_query_count(query), 2);
    assert_null(qn_get(world, entity, Health));
    assert_reported(test, QN_ERROR_INVALID, "Health");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_component_is_found_by_id_name_and_position),
        WORLD_TEST(an_unknown_name_is_answered_with_the_nearest),
        WORLD_TEST(thousands_of_components_work_and_their_records_stay_put),
        WORLD_TEST(reserved_words_and_other_bad_names_are_refused),
        WORLD_TEST(two_names_with_one_hash_are_refused),
        WORLD_TEST(a_description_that_makes_no_sense_is_refused),
        WORLD_TEST(registering_again_with_another_layout_or_storage_is_refused),
        WORLD_TEST(registering_again_replaces_what_is_given_and_keeps_the_rest),
        WORLD_TEST(a_list_of_types_stops_at_its_first_failure),
        STORAGE_TESTS(required_components_come_along_and_overwrite_nothing),
        WORLD_TEST(a_requirement_added_later_reaches_those_that_require_it),
        WORLD_TEST(only_an_exclusive_system_may_register),
        STORAGE_TESTS(migration_converts_every_value_or_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
