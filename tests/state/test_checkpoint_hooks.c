// What a checkpoint tells values that have a `move` hook and no other.
#include "worlds.h"

// A library outside the world knows where each body is, and each points into itself.
typedef struct Body {
    int32_t id;
    int32_t cells[3];
    int32_t *cursor;
} Body;
QN_OPAQUE(Body);
QN_TAG(Lit);

QN_COMPONENT(Joint, (int32_t, angle));
QN_COMPONENT(Chain, (Joint, joints, QN_LIST));

typedef struct library {
    const Body *places[2];
    int moves;
} library;

static void move_body(void *to, void *from, void *context) {
    library *outside = context;
    Body *body = to;
    const Body *old = from;
    body->cursor = body->cells + (old->cursor - old->cells);
    outside->places[body->id] = body;
    outside->moves++;
}

static qn_entity spawn_body(qn_world *world, int32_t id) {
    Body body = {id, {10, 20, 30}, NULL};
    body.cursor = &body.cells[1];
    qn_entity entity = qn_spawn(world);
    assert_ok(qn_set_id(world, entity, QN_ID(Body), sizeof body, &body));
    return entity;
}

static void assert_in_place(const qn_world *world, const library *outside, qn_entity entity) {
    const Body *body = qn_get(world, entity, Body);
    assert_ptr_equal(outside->places[body->id], body);
    assert_ptr_equal(body->cursor, &body->cells[1]);
}

static void a_value_hears_only_of_places_that_it_has(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    library outside = {0};
    qn_register(world, Body, .is.sparse = test->sparse,
                .hooks = {.move = move_body, .context = &outside});
    assert_ok(QN_REGISTER(world, Lit));
    qn_entity first = spawn_body(world, 0);
    qn_entity second = spawn_body(world, 1);

    outside.moves = 0;
    qn_checkpoint *checkpoint = qn_checkpoint_take(world);
    assert_ok(qn_checkpoint_restore(world, checkpoint));
    assert_int_equal(outside.moves, 0);

    assert_ok(qn_despawn(world, first));
    assert_ok(qn_add(world, second, Lit));
    assert_ok(qn_world_shrink(world));
    qn_checkpoint_destroy(qn_checkpoint_take(world));
    size_t nth = 1;
    for (;; nth++) {
        assert_in_place(world, &outside, second);
        allocator_fail(&test->allocator, nth, FAIL_FROM_THEN_ON);
        qn_status status = qn_checkpoint_restore(world, checkpoint);
        allocator_recover(&test->allocator);
        if (status == QN_OK) {
            break;
        }
        assert_reported(test, QN_ERROR_MEMORY, "");
    }
    assert_true(nth > 2);
    assert_in_place(world, &outside, first);
    assert_in_place(world, &outside, second);
}

static void move_joint(void *to, void *from, void *context) {
    (void)to;
    (void)from;
    ++*(int *)context;
}

static void items_of_a_list_that_could_not_be_told_are_refused(void **state) {
    fixture *test = *state;
    int moves = 0;
    qn_register(test->world, Joint, .hooks = {.move = move_joint, .context = &moves});
    assert_ok(QN_REGISTER(test->world, Chain));
    qn_spawn(test->world, QN(Chain, {{&(Joint){1}, 1, 0}}));
    assert_true(moves > 0);
    moves = 0;
    assert_null(qn_checkpoint_take(test->world));
    assert_reported(test, QN_ERROR_INVALID,
                    "a list in Chain have a `move` hook but no `copy` hook");
    assert_int_equal(moves, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(a_value_hears_only_of_places_that_it_has),
        WORLD_TEST(items_of_a_list_that_could_not_be_told_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
