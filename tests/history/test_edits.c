// Single edits, and what becomes of them when play gets in their way.
#include "support/dump.h"
#include "support/fixture.h"
#include "support/tracker.h"

#include <stdlib.h>
#include <string.h>

QN_COMPONENT(Health, (float, hp), (float, max));
QN_COMPONENT(Target, (qn_entity, who));
QN_COMPONENT(Route, (qn_entity, via));
QN_COMPONENT(Body, (int32_t, id), (qn_entity, owner));
QN_COMPONENT(Machine, (int32_t, speed), (Tracked, part));

typedef struct Partial {
    int32_t listed;
    int32_t unlisted;
} Partial;
QN_REFLECT(Partial, (int32_t, listed));

#define RECORD(world, title, ...)                                              \
    do {                                                                       \
        assert_ok(qn_history_begin(world, &(qn_history_desc){.name = title})); \
        __VA_ARGS__;                                                           \
        assert_ok(qn_history_end(world));                                      \
    } while (0)

static qn_world *prepare(void **state) {
    qn_world *world = ((fixture *)*state)->world;
    assert_ok(QN_REGISTER(world, Health, Target));
    return world;
}

static qn_entity spawn_under(qn_world *world, qn_entity parent) {
    qn_entity child = qn_spawn(world, QN(Health, {1, 1}));
    assert_ok(qn_link(world, child, ChildOf, parent));
    return child;
}

static void an_entity_comes_back_with_a_new_handle_and_its_references(void **state) {
    qn_world *world = prepare(state);
    qn_register(world, Route, .is.relation = true);
    const qn_entity boss = qn_spawn(world, QN(Health, {9, 9}));
    const qn_entity guard = qn_spawn(world, QN(Target, {boss}));
    assert_ok(qn_link(world, guard, Route, guard, {boss}));
    RECORD(world, "heal", qn_set(world, boss, Health, {9, 20}));
    RECORD(world, "remove", qn_despawn(world, boss));
    const qn_entity stranger = qn_spawn(world, QN(Target, {boss}));
    assert_int_equal(qn_entity_slot(stranger), qn_entity_slot(boss));

    for (int round = 0; round < 3; round++) {
        assert_ok(qn_history_undo(world));
        const qn_entity back = qn_history_resolve(world, boss);
        assert_true(qn_alive(world, back) && !qn_alive(world, boss));
        assert_int_equal(qn_get(world, guard, Target)->who, back);
        assert_int_equal(qn_get(world, stranger, Target)->who, back);
        assert_int_equal(qn_get_link(world, guard, Route, guard)->via, back);
        assert_ok(qn_history_undo(world));
        assert_exactly(qn_get(world, back, Health)->max, 9);
        assert_ok(qn_history_redo(world));
        assert_ok(qn_history_redo(world));
        assert_false(qn_alive(world, back));
    }
}

static void what_play_has_removed_is_named(void **state) {
    qn_world *world = prepare(state);
    fixture *test = *state;
    const qn_entity room = qn_spawn(world);
    const qn_entity lamp = spawn_under(world, room);
    const qn_entity rat = qn_spawn(world, QN(Name, {"rat"}), QN(Health, {3, 3}));
    RECORD(world, "tidy", qn_despawn(world, lamp); qn_set(world, rat, Health, {3, 5}));
    assert_ok(qn_remove(world, rat, Health));
    assert_refused(test, qn_history_undo(world), QN_ERROR_NOT_FOUND,
                   "cannot undo \"tidy\": Health has been removed from");
    assert_contains(test->error.message, "rat");
    assert_ok(qn_add(world, rat, Health));
    assert_ok(qn_despawn(world, room));
    assert_refused(test, qn_history_undo(world), QN_ERROR_DEAD, "#0.1 for ChildOf");

    size_t left_out = 0;
    assert_ok(qn_history_undo_partly(world, &left_out));
    assert_int_equal(left_out, 1);
    assert_true(qn_alive(world, qn_history_resolve(world, lamp)));
    assert_refused(test, qn_history_undo(world), QN_ERROR_STATE, "nothing to undo");
}

static void undoing_a_spawn_spares_what_play_put_below_it(void **state) {
    qn_world *world = prepare(state);
    qn_entity cart = 0;
    RECORD(world, "cart", cart = qn_spawn(world));
    const qn_entity rider = spawn_under(world, cart);
    assert_ok(qn_history_undo(world));
    assert_true(qn_alive(world, rider) && !qn_alive(world, cart));
}

static void a_switch_reaches_the_children_that_play_has_added(void **state) {
    qn_world *world = prepare(state);
    const qn_entity room = qn_spawn(world);
    RECORD(world, "hide", qn_enable(world, room, false));
    const qn_entity lamp = spawn_under(world, room);
    assert_ok(qn_history_undo(world));
    assert_false(qn_has(world, lamp, Disabled));
    assert_ok(qn_history_redo(world));
    assert_true(qn_has(world, lamp, Disabled));
}

static void a_component_comes_back_off_if_it_was_off(void **state) {
    qn_world *world = prepare(state);
    qn_entity rat = qn_spawn(world, QN(Health, {3, 3}));
    RECORD(world, "off", qn_toggle(world, rat, Health, false));
    RECORD(world, "remove", qn_remove(world, rat, Health));
    assert_ok(qn_history_undo(world));
    assert_true(qn_has(world, rat, Health) && !qn_is_on(world, rat, Health));
    RECORD(world, "despawn", qn_despawn(world, rat));
    assert_ok(qn_history_undo(world));
    rat = qn_history_resolve(world, rat);
    assert_true(qn_has(world, rat, Health) && !qn_is_on(world, rat, Health));
    assert_ok(qn_history_undo(world));
    assert_true(qn_is_on(world, rat, Health));

    assert_ok(qn_remove(world, rat, Health));
    assert_refused(*state, qn_history_redo(world), QN_ERROR_NOT_FOUND, "Health has been removed");
    assert_ok(qn_history_redo_partly(world, NULL));
    assert_ok(qn_add(world, rat, Health));
    assert_true(qn_is_on(world, rat, Health));
}

static qn_status spawn_and_fail(qn_world *world, void *victim) {
    qn_spawn(world, QN(Health, {1, 1}));
    qn_defer_begin(world);
    qn_set(world, *(qn_entity *)victim, Health, {0, 0});
    return QN_ERROR_IO;
}

static void a_function_that_fails_is_rolled_back(void **state) {
    qn_world *world = prepare(state);
    qn_entity rat = qn_spawn(world, QN(Health, {3, 3}));
    RECORD(world, "heal", qn_set(world, rat, Health, {4, 4}));
    assert_ok(qn_history_undo(world));
    char *before = dump_world(world);
    assert_status(qn_history_record(world, &(qn_history_desc){.name = "x"}, spawn_and_fail, &rat),
                  QN_ERROR_IO);
    assert_dump(world, before);
    free(before);
    // Neither that nor an edit that changes nothing ends the redo.
    RECORD(world, "same", qn_set(world, rat, Health, {3, 3}));
    assert_ok(qn_history_redo(world));
    assert_exactly(qn_get(world, rat, Health)->hp, 4);
}

static void a_drag_does_not_join_the_one_before(void **state) {
    qn_world *world = prepare(state);
    const qn_entity rat = qn_spawn(world, QN(Health, {0, 1}));
    // The first frame of the second drag moves nothing, and the third drag ends where it began.
    const struct {
        float max;
        bool merge;
        size_t count;
    } frames[] = {{2, false, 1}, {3, true, 1},  {3, false, 1},
                  {4, true, 2},  {5, false, 3}, {4, true, 2}};
    for (size_t i = 0; i < COUNT_OF(frames); i++) {
        assert_ok(qn_history_begin(world, &(qn_history_desc){"drag", frames[i].merge}));
        qn_get_mut(world, rat, Health)->max = frames[i].max;
        assert_ok(qn_history_end(world));
        assert_int_equal(qn_history_get_info(world).count, frames[i].count);
    }
    assert_ok(qn_history_undo(world));
    assert_exactly(qn_get(world, rat, Health)->max, 3);
    qn_history_entry entry;
    assert_true(qn_history_at(world, 1, &entry) && entry.undone);
    assert_string_equal(entry.name, "drag");
    assert_false(qn_history_at(world, 2, &entry));
}

static void memory_stays_within_the_limit(void **state) {
    qn_world *world = prepare(state);
    fixture *test = *state;
    const size_t limit = 16 * 1024;
    assert_ok(qn_history_set_limits(world, (qn_history_limits){.bytes = limit}));
    const qn_entity rat = qn_spawn(world, QN(Name, {"rat"}));
    const size_t before = test->allocator.live_bytes;
    char *name = calloc(2 * limit, 1);
    assert_non_null(name);
    for (int i = 0; i < 500; i++) {
        memset(name, 'a' + i % 26, 200);
        RECORD(world, "rename", qn_set(world, rat, Name, {name}));
    }
    assert_in_range(qn_history_get_info(world).bytes, limit / 2, limit);
    assert_in_range(test->allocator.live_bytes - before, limit / 2, limit + limit / 2);

    const size_t count = qn_history_get_info(world).count;
    memset(name, 'x', limit);
    assert_ok(qn_history_begin(world, &(qn_history_desc){.name = "huge"}));
    assert_ok(qn_set(world, rat, Name, {name}));
    assert_refused(test, qn_history_end(world), QN_ERROR_LIMIT, "the edit \"huge\" takes");
    assert_int_equal(strlen(qn_get(world, rat, Name)->value), 200);
    assert_int_equal(qn_history_get_info(world).count, count);
    free(name);
}

static size_t bytes_to_move_one_of(int child_count) {
    fixture test;
    fixture_open(&test, NULL);
    qn_world *world = prepare(&(void *){&test});
    const qn_entity parent = qn_spawn(world);
    const qn_entity other = spawn_under(world, parent);
    qn_entity middle = 0;
    for (int i = 0; i < child_count; i++) {
        qn_entity child = spawn_under(world, parent);
        middle = i == child_count / 2 ? child : middle;
    }
    const size_t before = test.allocator.live_bytes;
    assert_ok(qn_history_begin(world, &(qn_history_desc){.name = "move"}));
    assert_ok(qn_link(world, middle, ChildOf, other));
    qn_get_mut(world, middle, Health)->max = 5;
    const size_t bytes = test.allocator.live_bytes - before;
    assert_ok(qn_history_end(world));
    fixture_close(&test);
    return bytes;
}

static void recording_costs_what_the_edit_touches(void **state) {
    (void)state;
    assert_int_equal(bytes_to_move_one_of(20000), bytes_to_move_one_of(20));
}

static void count_free(void *value, void *context) {
    (void)value;
    ++*(int *)context;
}

static void a_value_that_cannot_be_copied_is_refused_by_name(void **state) {
    qn_world *world = prepare(state);
    fixture *test = *state;
    int frees = 0;
    qn_register(world, Body, .hooks = {.free = count_free, .context = &frees});
    const qn_entity owner = qn_spawn(world);
    const qn_entity crate = qn_spawn(world, QN(Body, {7, owner}), QN(Health, {1, 1}));
    qn_query *bodies = fixture_query(test, "mut Body");
    const char *const message = "cannot record a change of Body";

    assert_ok(qn_history_begin(world, &(qn_history_desc){.name = "edit"}));
    assert_refused(test, qn_despawn(world, crate), QN_ERROR_INVALID, message);
    assert_refused(test, qn_remove(world, crate, Body), QN_ERROR_INVALID, message);
    assert_refused(test, qn_set(world, owner, Body, {8, 0}), QN_ERROR_INVALID, message);
    assert_null(qn_get_mut(world, crate, Body));
    assert_reported(test, QN_ERROR_INVALID, message);
    qn_iter it = qn_query_iter(bodies);
    assert_false(qn_next(&it));
    assert_refused(test, it.status, QN_ERROR_INVALID, message);
    // The entity's other components can be edited, and a reference in the value is mended.
    assert_ok(qn_remove(world, crate, Health));
    assert_ok(qn_despawn(world, owner));
    assert_ok(qn_history_end(world));
    assert_ok(qn_history_undo(world));
    assert_int_equal(qn_get(world, crate, Body)->owner, qn_history_resolve(world, owner));
    assert_int_equal(frees, 0);
    assert_ok(qn_despawn(world, crate));
    assert_int_equal(frees, 1);
}

static void give_body(const qn_event *event, void *context) {
    *(int *)context += qn_history_get_info(event->world).replaying;
    qn_set(event->world, event->entity, Body, {1, 0});
}

static void observers_rebuild_what_is_transient(void **state) {
    qn_world *world = prepare(state);
    int frees = 0;
    int replays = 0;
    qn_register(world, Body, .is.transient = true,
                .hooks = {.free = count_free, .context = &frees});
    assert_ok(qn_observer_add(world, &(qn_observer_desc){.on = QN_ON_ADD,
                                                         .component = QN_ID(Health),
                                                         .callback = give_body,
                                                         .context = &replays}));
    qn_entity crate = 0;
    RECORD(world, "add", crate = qn_spawn(world, QN(Health, {1, 1})));
    RECORD(world, "remove", qn_despawn(world, crate));
    assert_ok(qn_history_undo(world));
    assert_true(qn_has(world, qn_history_resolve(world, crate), Body));
    assert_ok(qn_history_undo(world));
    assert_int_equal(frees, 2);
    assert_int_equal(replays, 1);
}

static void a_part_with_hooks_is_copied_by_them_and_changes_whole(void **state) {
    qn_world *world = prepare(state);
    tracker lives = {0};
    qn_register(world, Tracked, .hooks = tracker_hooks(&lives));
    assert_ok(QN_REGISTER(world, Machine));
    const qn_entity press = qn_spawn(world, QN(Machine, {1, {.number = 1}}));
    RECORD(world, "fit", qn_get_mut(world, press, Machine)->part.number = 2);
    qn_get_mut(world, press, Machine)->speed = 5;

    lives.refuse_copies = true;
    assert_refused(*state, qn_history_undo(world), QN_ERROR_MEMORY, "cannot undo \"fit\"");
    lives.refuse_copies = false;
    assert_ok(qn_history_undo(world));
    const Machine *machine = qn_get(world, press, Machine);
    assert_true(machine->speed == 5 && machine->part.number == 1);
    assert_ptr_equal(machine->part.home, &machine->part);
    assert_ok(qn_history_clear(world));
    assert_ok(qn_despawn(world, press));
    assert_true(lives.living == 0 && lives.faults == 0);
}

static void members_that_are_not_listed_are_undone_too(void **state) {
    qn_world *world = prepare(state);
    assert_ok(QN_REGISTER(world, Partial));
    const qn_entity entity = qn_spawn(world, QN(Partial, {1, 1}));
    RECORD(world, "edit", qn_get_mut(world, entity, Partial)->unlisted = 2);
    qn_get_mut(world, entity, Partial)->listed = 3;
    assert_ok(qn_history_undo(world));
    assert_memory_equal(qn_get(world, entity, Partial), (&(Partial){3, 1}), sizeof(Partial));
}

static void migrate_with_a_new_field(qn_world *world, const qn_type *old, qn_hooks hooks) {
    const qn_field fields[] = {{.name = "added", .type = qn_type_primitive(QN_KIND_I32)},
                               {.name = old->fields[0].name, .type = old->fields[0].type},
                               {.name = old->fields[1].name, .type = old->fields[1].type}};
    const qn_type type = {.name = old->name, .count = COUNT_OF(fields), .fields = fields};
    assert_ok(qn_component_migrate(world, &(qn_component_desc){.type = &type, .hooks = hooks}));
}

static bool count_copy(void *to, const void *from, void *context) {
    (void)to;
    (void)from;
    --*(int *)context;
    return true;
}

static void edits_outlast_a_migration_unless_their_values_have_hooks(void **state) {
    qn_world *world = prepare(state);
    int balance = 0;
    const qn_hooks hooks = {.copy = count_copy, .free = count_free, .context = &balance};
    qn_register(world, Body, .hooks = hooks);
    const qn_entity rat = qn_spawn(world, QN(Health, {3, 3}), QN(Body, {1, 0}));
    RECORD(world, "body", qn_set(world, rat, Body, {2, 0}));
    RECORD(world, "heal", qn_set(world, rat, Health, {3, 5}));
    migrate_with_a_new_field(world, QN_TYPE(Health), (qn_hooks){0});
    migrate_with_a_new_field(world, QN_TYPE(Body), hooks);
    assert_int_equal(balance, -1);

    assert_ok(qn_history_undo(world));
    const qn_type *type = qn_component_get_info(world, QN_ID(Health))->type;
    assert_value(type, qn_get_id(world, rat, QN_ID(Health), type->size),
                 "{added: 0, hp: 3, max: 3}");
    assert_refused(*state, qn_history_undo(world), QN_ERROR_CONFLICT, "Body has hooks");
    assert_ok(qn_despawn(world, rat));
    assert_int_equal(balance, 0);
}

static void what_no_edit_could_take_back_is_refused_meanwhile(void **state) {
    qn_world *world = prepare(state);
    fixture *test = *state;
    const char *const message = "while the history records an edit";
    qn_checkpoint *checkpoint = qn_checkpoint_take(world);
    assert_refused(test, qn_history_end(world), QN_ERROR_STATE, "none has been begun");
    assert_refused(test, qn_history_begin(world, NULL), QN_ERROR_INVALID, "needs a name");
    assert_ok(qn_history_begin(world, &(qn_history_desc){.name = "open"}));
    assert_refused(test, qn_step(world, 1), QN_ERROR_STATE, message);
    assert_refused(test, qn_checkpoint_restore(world, checkpoint), QN_ERROR_STATE, message);
    assert_refused(test, qn_history_undo(world), QN_ERROR_STATE, message);
    // The world is destroyed with the edit open.
    assert_int_not_equal(qn_spawn(world, QN(Name, {"last"})), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(an_entity_comes_back_with_a_new_handle_and_its_references),
        WORLD_TEST(what_play_has_removed_is_named),
        WORLD_TEST(undoing_a_spawn_spares_what_play_put_below_it),
        WORLD_TEST(a_switch_reaches_the_children_that_play_has_added),
        WORLD_TEST(a_component_comes_back_off_if_it_was_off),
        WORLD_TEST(a_function_that_fails_is_rolled_back),
        WORLD_TEST(a_drag_does_not_join_the_one_before),
        WORLD_TEST(memory_stays_within_the_limit),
        cmocka_unit_test(recording_costs_what_the_edit_touches),
        WORLD_TEST(a_value_that_cannot_be_copied_is_refused_by_name),
        WORLD_TEST(observers_rebuild_what_is_transient),
        WORLD_TEST(a_part_with_hooks_is_copied_by_them_and_changes_whole),
        WORLD_TEST(members_that_are_not_listed_are_undone_too),
        WORLD_TEST(edits_outlast_a_migration_unless_their_values_have_hooks),
        WORLD_TEST(what_no_edit_could_take_back_is_refused_meanwhile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
