// The typed macros have expansions of their own in C++17.
#include <quoin/quoin.h>

#include <csetjmp>
#include <cstdarg>
extern "C" {
#include <cmocka.h>
}

QN_ENUM(Mood, calm, angry);
QN_COMPONENT(Cell, (int, x), (int, y));
QN_COMPONENT(Route, (Mood, mood), (int, history, 4), (Cell, stops, QN_LIST), (qn_string, label));
QN_COMPONENT(Stride, (int, cells));
QN_TAG(Player);

struct Foreign {
    int shown;
    int hidden;
};
QN_REFLECT(Foreign, (int, shown));

static qn_world *create_world() {
    qn_world *world = qn_world_create(nullptr);
    assert_int_equal(QN_REGISTER(world, Cell, Route, Stride, Player, Foreign), QN_OK);
    return world;
}

static void values_may_be_braces_expressions_or_defaults(void **) {
    qn_world *world = create_world();
    Cell stop = {5, 6};
    qn_entity entity = qn_spawn(world, QN(Cell, {1, 2}), QN(Player), QN(Stride));
    assert_int_equal(qn_get(world, entity, Cell)->y, 2);
    assert_int_equal(qn_get(world, entity, Stride)->cells, 0);
    assert_true(qn_has(world, entity, Player));

    assert_int_equal(qn_set(world, entity, Cell, stop), QN_OK);
    assert_int_equal(qn_access(qn_accessor_of(world, Cell), entity, Cell)->x, 5);
    assert_int_equal(qn_set(world, entity, Route, {Mood_angry, {}, {&stop, 1, 0}, "home"}), QN_OK);
    assert_int_equal(qn_get(world, entity, Route)->stops.items[0].y, 6);
    assert_string_equal(qn_get(world, entity, Route)->label, "home");

    assert_int_equal(qn_add(world, entity, Foreign), QN_OK);
    qn_get_mut(world, entity, Foreign)->shown = 3;
    assert_int_equal(qn_get(world, entity, Foreign)->shown, 3);
    assert_int_equal(qn_remove(world, entity, Player), QN_OK);
    assert_false(qn_has(world, entity, Player));
    qn_world_destroy(world);
}

static void a_lambda_is_a_system(void **) {
    qn_world *world = create_world();
    const Cell cells[] = {{1, 0}, {2, 0}};
    qn_entity entities[2];
    assert_int_equal(qn_spawn_many(world, 2, entities, QN_ARRAY(Cell, cells), QN(Player)), QN_OK);
    assert_int_equal(qn_set_resource(world, Stride, {10}), QN_OK);

    qn_system_desc walk = {};
    walk.name = "walk";
    walk.query = "mut Cell res Stride, Player";
    walk.batch = [](qn_iter *it, void *) {
        Cell *cell = qn_write(it, Cell);
        for (size_t i = 0; i < it->count; i++) {
            cell[i].x += qn_read_resource(it, Stride)->cells;
        }
    };
    assert_int_equal(qn_system_add(world, &walk), QN_OK);
    assert_int_equal(qn_step(world, 1), QN_OK);
    assert_int_equal(qn_get(world, entities[1], Cell)->x, 12);
    qn_world_destroy(world);
}

static void links_take_a_type_name(void **) {
    qn_world *world = create_world();
    qn_entity parent = qn_spawn(world);
    qn_entity child = qn_spawn(world);
    assert_int_equal(qn_link(world, child, ChildOf, parent), QN_OK);
    assert_int_equal(qn_target(world, child, ChildOf), parent);
    assert_int_equal(qn_source_count(world, parent, ChildOf), 1);
    qn_world_destroy(world);
}

static void options_are_designated(void **) {
    qn_world *world = qn_world_create(nullptr);
    const int pace = 7;
    qn_register(world, Stride, .is.sparse = true, .fields[0].name = "cells",
                .fields[0].default_value = &pace, .fields[0].default_size = sizeof pace);
    assert_true(qn_component_get_info(world, QN_ID(Stride))->is.sparse);
    qn_entity parent = qn_spawn(world, QN(Stride));
    assert_int_equal(qn_get(world, parent, Stride)->cells, 7);

    const qn_entity rows[] = {qn_spawn(world), qn_spawn(world), qn_spawn(world)};
    assert_int_equal(qn_replace(world, parent, ChildOf, .entities = rows, .count = 2), QN_OK);
    assert_int_equal(qn_splice(world, parent, ChildOf, 0, 1, .entities = &rows[2], .count = 1),
                     QN_OK);
    qn_walk children = qn_sources(world, parent, ChildOf);
    assert_true(qn_walk_next(&children) && children.entity == rows[2]);
    assert_true(qn_walk_next(&children) && children.entity == rows[1]);
    assert_int_equal(qn_world_reserve(world, 100, QN_ID(Stride), QN_ID(Name)), QN_OK);
    qn_world_destroy(world);
}

static void a_built_filter_outlasts_its_statement(void **) {
    qn_world *world = create_world();
    qn_query_desc desc = {};
    desc.filter =
        &QN_ANY(QN_ALL(QN_WITH(Player), QN_WITHOUT(Route)), QN_ADDED(Cell), QN_CHANGED(Stride));
    qn_query *built = qn_query_create(world, &desc);
    desc = {};
    desc.text = "Entity, Player !Route | +Cell | >Stride";
    assert_string_equal(qn_query_text(built), qn_query_text(qn_query_create(world, &desc)));
    qn_world_destroy(world);
}

int main() {
    const CMUnitTest tests[] = {
        cmocka_unit_test(values_may_be_braces_expressions_or_defaults),
        cmocka_unit_test(a_lambda_is_a_system),
        cmocka_unit_test(links_take_a_type_name),
        cmocka_unit_test(options_are_designated),
        cmocka_unit_test(a_built_filter_outlasts_its_statement),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
