// The calls that change the world.
#include "asking.h"
#include "sdk/core.h"

#include <quoin/history.h>

#include <string.h>

#define ANN "'entity': 'camp/ann', "
#define MIND ANN "'component': 'Mind', "

QN_COMPONENT(Body, (int32_t, handle), (float, mass));

static const Mind *mind_of(const desk *at) {
    return qn_get(at->world, at->ann, Mind);
}

static const char *printed(const desk *at, qn_component component) {
    static char text[512];
    qn_print_component(at->world, at->ann, component, QN_PRINT_PLAIN, text, sizeof text);
    return text;
}

static void every_kind_of_field_can_be_set(void **state) {
    desk *at = *state;
    static const char *const edits[][2] = {
        {"'awake'", "true"},
        {"'level'", "-128"},
        {"'seed'", "'18446744073709551614'"},
        {"'mood'", "'angry'"},
        {"'foe'", "'camp/ann'"},
        {"'motto'", "'null'"},
        {"'home'", "{'y': 0.1}"},
        {"'home', 'x'", "'-Infinity'"},
        {"'dice', 1", "'6'"},
        {"'route'", "[{'x': 1}, {}]"},
        {"'route', 1, 'y'", "2"},
    };
    for (size_t i = 0; i < COUNT_OF(edits); i++) {
        ask(at, "set", "{" MIND "'path': [%s], 'value': %s}", edits[i][0], edits[i][1]);
    }
    assert_string_equal(printed(at, QN_ID(Mind)),
                        "{awake: true, level: -128, seed: 18446744073709551614, mood: angry, foe: "
                        "camp/ann, motto: \"null\", home: {x: -inf, y: 0.1}, dice: [0, 6], route: "
                        "[{x: 1, y: 0}, {x: 0, y: 2}]}");
    ask(at, "set", "{" MIND "'path': ['foe'], 'value': null}");
    assert_int_equal(mind_of(at)->foe, 0);
}

static void a_bad_edit_changes_nothing(void **state) {
    desk *at = *state;
    static const char *const cases[][3] = {
        {"set", "{" MIND "'value': {'awake': true, 'level': 128}}", "128"},
        {"set", "{" MIND "'value': {'motto': 'new', 'levl': 1}}", "has no field 'levl'"},
        {"set", "{" MIND "'path': ['level'], 'value': 1.5}", "1.5"},
        {"set", "{" MIND "'path': ['mood'], 'value': 'sad'}", "sad"},
        {"set", "{" MIND "'path': ['foe'], 'value': 'nobody'}", "there is no entity 'nobody'"},
        {"set", "{" MIND "'path': ['dice'], 'value': [1]}", "expected"},
        {"set", "{" MIND "'path': ['dice', 2], 'value': 1}", "no item 2"},
        {"set", "{" MIND "'path': ['route', -1], 'value': {}}", "past the end"},
        {"set", "{" MIND "'path': 'level', 'value': 1}", "a path must be an array"},
        {"set", "{" MIND "'target': 'camp'}", "Mind is no relation"},
        {"set", "{" ANN "'component': 'Mnid'}", "did you mean 'Mind'"},
        {"set", "{" ANN "'component': 'Likes'}", "target must be a string"},
        {"set", "{'entity': 'camp', 'component': 'ChildOf', 'target': 'camp/ann'}", "cycle"},
        {"append", "{" MIND "'path': ['dice']}", "no list"},
        {"append", "{" MIND "'path': ['route'], 'value': 3}", "expected"},
        {"erase", "{" MIND "'path': ['route'], 'index': 0}", "below the list's length"},
    };
    char before[512];
    memcpy(before, printed(at, QN_ID(Mind)), sizeof before);
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_denied(at, cases[i][0], cases[i][1], cases[i][2]);
        assert_string_equal(printed(at, QN_ID(Mind)), before);
    }
}

static void a_list_grows_and_shrinks(void **state) {
    desk *at = *state;
    for (int x = 1; x <= 3; x++) {
        ask(at, "append", "{" MIND "'path': ['route'], 'value': {'x': %d}}", x);
    }
    ask(at, "append", "{" MIND "'path': ['route']}");
    ask(at, "erase", "{" MIND "'path': ['route'], 'index': 1}");
    assert_contains(printed(at, QN_ID(Mind)), "route: [{x: 1, y: 0}, {x: 3, y: 0}, {x: 0, y: 0}]");
}

static void components_links_and_entities_come_and_go(void **state) {
    desk *at = *state;
    qn_register(at->world, Score, .fields = {{.name = "points", QN_DEFAULT(int32_t, 10)}});
    ask(at, "set", "{" ANN "'component': 'Score'}");
    assert_string_equal(printed(at, QN_ID(Score)), "{points: 10}");
    ask(at, "set", "{" ANN "'component': 'Boss'}");
    assert_true(qn_has(at->world, at->ann, Boss));
    ask(at, "remove", "{" ANN "'component': 'Boss'}");
    assert_false(qn_has(at->world, at->ann, Boss));
    ask(at, "set", "{" ANN "'component': 'Likes', 'target': 'camp/ann'}");
    ask(at, "set", "{" ANN "'component': 'Likes', 'target': 'camp', 'value': {'weight': 2}}");
    assert_string_equal(printed(at, QN_ID(Likes)),
                        "[{to: camp, weight: 2}, {to: camp/ann, weight: 0}]");
    ask(at, "remove", "{" ANN "'component': 'Likes', 'target': 'camp'}");
    assert_string_equal(printed(at, QN_ID(Likes)), "[{to: camp/ann, weight: 0}]");
    ask(at, "despawn", "{'entity': 'camp'}");
    assert_false(qn_alive(at->world, at->ann));
}

static void an_edit_is_refused_unless_what_was_seen_still_holds(void **state) {
    desk *at = *state;
    ask(at, "set", "{" MIND "'path': ['route'], 'value': [{'x': 1e20}, {'x': 0.1}]}");
    static const char *const cases[][3] = {
        {"set", "{" ANN "'component': 'Score', 'exists': true}", "no longer has that Score"},
        {"remove", "{" ANN "'component': 'Boss', 'exists': true}", "no longer has that Boss"},
        {"set", "{" ANN "'component': 'Likes', 'target': 'camp/ann', 'exists': true}", "link"},
        {"set", "{" ANN "'component': 'ChildOf', 'target': 'camp/ann', 'exists': false}", "has"},
        {"set", "{" MIND "'exists': 1}", "true or false"},
        {"set", "{" MIND "'expect': 1}", "expect.json must be a string"},
        {"set", "{" MIND "'expect': {'json': '['}}", "cannot compare"},
        {"set", "{" MIND "'expect': {'path': ['route', 2, 'x'], 'json': '0'}}", "has changed"},
        {"erase",
         "{" MIND "'path': ['route'], 'index': 0, 'expect': {'path': ['route', 0, 'x'], 'json': "
         "'0.1'}}",
         "has changed"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_denied(at, cases[i][0], cases[i][1], cases[i][2]);
    }
    assert_false(qn_has(at->world, at->ann, Score));
    assert_int_equal(mind_of(at)->route.count, 2);
    // JavaScript spells the number like this.
    ask(at, "erase",
        "{" MIND "'exists': true, 'path': ['route'], 'index': 0, 'expect': {'path': ['route', 0, "
        "'x'], 'json': '100000000000000000000'}}");
    assert_contains(printed(at, QN_ID(Mind)), "route: [{x: 0.1, y: 0}]");
}

static void a_link_is_retargeted_with_its_data(void **state) {
    desk *at = *state;
    qn_register(at->world, Body, .is.relation = true);
    ask(at, "set", "{" ANN "'component': 'Body', 'target': 'camp', 'value': {'mass': 3}}");
    const char *move = "{" ANN "'component': 'Body', 'target': 'camp', 'to': 'camp/ann'}";
    ask(at, "retarget", "%s", move);
    assert_string_equal(printed(at, QN_ID(Body)), "{to: camp/ann, handle: 0, mass: 3}");
    assert_denied(at, "retarget", move, "no longer has that Body link");
    assert_denied(at, "retarget", "{" ANN "'component': 'Likes', 'target': 'camp'}", "one target");
}

static void a_component_that_is_off_is_shown_with_its_tag_and_can_be_edited(void **state) {
    desk *at = *state;
    assert_ok(qn_toggle(at->world, at->ann, Mind, false));
    ask(at, "set", "{" MIND "'path': ['level'], 'value': 9}");
    char *shown = json_dumps(ask(at, "get", "{'entity': 'camp/ann'}"), 0);
    assert_contains(shown, "QuoinOff_Mind");
    assert_contains(shown, "\"level\": 9");
    free(shown);
    assert_false(qn_is_on(at->world, at->ann, Mind));
    ask(at, "remove", "{" ANN "'component': 'QuoinOff_Mind'}");
    assert_true(qn_is_on(at->world, at->ann, Mind));
}

static void count_event(const qn_event *event, void *count) {
    (void)event;
    ++*(int *)count;
}

static void an_edit_is_an_ordinary_write(void **state) {
    desk *at = *state;
    static int sets;
    assert_ok(qn_observer_add(at->world, &(qn_observer_desc){.name = "count",
                                                             .on = QN_ON_SET,
                                                             .component = QN_ID(Position),
                                                             .callback = count_event,
                                                             .context = &sets}));
    ask(at, "query", "{'query': '>Position'}");
    ask(at, "set", "{" ANN "'component': 'Position', 'value': {'x': 9}}");
    assert_int_equal(sets, 1);
    ask(at, "query", "{'query': '>Position'}");
    assert_part(at, "total", "1");
}

static void count_free(void *value, void *count) {
    (void)value;
    ++*(int *)count;
}

static void a_value_that_cannot_be_copied_is_edited_where_it_is(void **state) {
    desk *at = *state;
    static int frees;
    qn_register(at->world, Body, .hooks = {.free = count_free, .context = &frees});
    assert_ok(qn_set(at->world, at->ann, Body, {7, 1}));
    ask(at, "set", "{" ANN "'component': 'Body', 'path': ['mass'], 'value': 80}");
    assert_denied(at, "set", "{" ANN "'component': 'Body', 'value': {}}", "cannot be copied");
    assert_string_equal(printed(at, QN_ID(Body)), "{handle: 7, mass: 80}");
    assert_int_equal(frees, 0);
}

// The fixture finds what leaks.
static void any_allocation_may_fail(void **state) {
    desk *at = *state;
    static const char *const calls[][2] = {
        {"set", "{" MIND "'value': {'motto': 'new', 'route': [{}, {}]}}"},
        {"append", "{" MIND "'path': ['route']}"},
        {"erase", "{" MIND "'path': ['route'], 'index': 0}"},
        {"set", "{" MIND "'exists': true, 'expect': {'path': ['route', 0, 'x'], 'json': '0'}}"},
        {"get", "{'entity': 'camp/ann'}"},
        {"tree", "{'open': ['camp']}"},
        {"query", "{'query': '*'}"},
        {"summary", "{'query': '*', 'summary': 'count, max(Position.x)', 'by': 'Name.value'}"},
        {"plot", "{'x': ['Position', 'x'], 'y': ['Position', 'y']}"},
        {"types", ""},
        {"resources", ""},
        {"memory", ""},
        {"network", ""},
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        char before[512];
        memcpy(before, printed(at, QN_ID(Mind)), sizeof before);
        size_t nth = 1;
        for (;; nth++) {
            allocator_fail(&at->home.allocator, nth, FAIL_ONCE);
            qn_status status = try_asking(at, calls[i][0], calls[i][1]);
            allocator_recover(&at->home.allocator);
            if (status == QN_OK) {
                break;
            }
            assert_status(status, QN_ERROR_MEMORY);
            assert_string_equal(printed(at, QN_ID(Mind)), before);
        }
        assert_true(nth > 1);
    }
    assert_int_equal(mind_of(at)->route.count, 2);
}

static void add_mass(const qn_event *event, void *total) {
    *(double *)total += ((const Body *)event->value)->mass;
}

static void observers_hear_of_an_edit_in_place(void **state) {
    desk *at = *state;
    static int frees;
    static double total;
    qn_register(at->world, Body, .hooks = {.free = count_free, .context = &frees});
    assert_ok(qn_set(at->world, at->ann, Body, {7, 1}));
    qn_observer_desc observer = {
        .on = QN_ON_SET, .component = QN_ID(Body), .callback = add_mass, .context = &total};
    assert_ok(qn_observer_add(at->world, &observer));
    ask(at, "set", "{" ANN "'component': 'Body', 'path': ['mass'], 'value': 80}");
    assert_denied(at, "set", "{" ANN "'component': 'Body', 'value': {}}", "cannot be copied");
    assert_true(total == 80);
    assert_int_equal(frees, 0);
}

static void what_is_made_can_be_undone(void **state) {
    desk *at = *state;
    const size_t before = qn_world_get_stats(at->world).entities;
    ask(at, "spawn", "{'parent': 'camp', 'history': 'Spawn'}");
    const qn_entity made = qn_lookup(at->world, 0, json_string_value(part_at(at, "entity")));
    assert_int_equal(qn_target(at->world, made, ChildOf), at->camp);
    ask(at, "clone", "{'entity': 'camp', 'history': 'Clone'}");
    ask(at, "add_resource", "{'component': 'Score', 'history': 'Add'}");
    assert_non_null(qn_get_resource(at->world, Score));
    assert_int_equal(qn_world_get_stats(at->world).entities, before + 5);
    assert_denied(at, "add_resource", "{'component': 'Score', 'history': 'Again'}", "already has");
    assert_denied(at, "undo", "{'name': 'Clone'}", "is now \"Add\"");
    assert_denied(at, "undo", "{'follow': '#1'}", "must be a handle");
    for (int i = 0; i < 3; i++) {
        ask(at, "undo", "{}");
    }
    assert_int_equal(qn_world_get_stats(at->world).entities, before);
    ask(at, "state", "{}");
    assert_part(at, "undo", "null");
    assert_part(at, "redo", "'Spawn'");
    ask(at, "redo", "{'name': 'Spawn', 'follow': '%s'}", HANDLE(made));
    const qn_entity again = qn_lookup(at->world, 0, json_string_value(part_at(at, "entity")));
    assert_int_equal(qn_target(at->world, again, ChildOf), at->camp);
}

static void drop_body(const qn_event *event, void *context) {
    (void)context;
    qn_remove(event->world, event->entity, Body);
}

// The page knows these refusals by their words.
static void an_edit_that_cannot_be_recorded_changes_nothing(void **state) {
    desk *at = *state;
    static int frees;
    qn_register(at->world, Body, .hooks = {.free = count_free, .context = &frees});
    assert_ok(qn_set(at->world, at->ann, Body, {7, 1}));
    qn_observer_desc observer = {.on = QN_ON_SET, .component = QN_ID(Mind), .callback = drop_body};
    assert_ok(qn_observer_add(at->world, &observer));
    assert_denied(at, "despawn", "{" ANN "'history': 'End'}", "cannot record a change");
    assert_denied(at, "set", "{" MIND "'history': 'Set', 'value': {'level': 99}}",
                  "cannot record a change");
    assert_int_not_equal(mind_of(at)->level, 99);
    assert_ok(qn_history_set_limits(at->world, (qn_history_limits){.bytes = 1}));
    assert_denied(at, "add_resource", "{'component': 'Score', 'history': 'Add'}",
                  "the history's limit");
    assert_null(qn_get_resource(at->world, Score));
}

static void making_and_undoing_may_run_out_of_memory(void **state) {
    desk *at = *state;
    static const char *const calls[][2] = {
        {"spawn", "{'parent': 'camp'}"},
        {"spawn", "{'parent': 'camp', 'history': 'Spawn'}"},
        {"clone", "{'entity': 'camp', 'history': 'Clone'}"},
        {"add_resource", "{'component': 'Score', 'history': 'Add'}"},
        {"undo", "{}"},
        {"redo", "{}"},
    };
    for (size_t i = 0; i < COUNT_OF(calls); i++) {
        const size_t before = qn_world_get_stats(at->world).entities;
        for (size_t nth = 1;; nth++) {
            allocator_fail(&at->home.allocator, nth, FAIL_ONCE);
            qn_status status = try_asking(at, calls[i][0], calls[i][1]);
            allocator_recover(&at->home.allocator);
            if (status == QN_OK) {
                break;
            }
            assert_status(status, QN_ERROR_MEMORY);
            assert_int_equal(qn_world_get_stats(at->world).entities, before);
        }
        assert_int_not_equal(qn_world_get_stats(at->world).entities, before);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        DESK_TEST(every_kind_of_field_can_be_set),
        DESK_TEST(a_bad_edit_changes_nothing),
        DESK_TEST(a_list_grows_and_shrinks),
        DESK_TEST(components_links_and_entities_come_and_go),
        DESK_TEST(an_edit_is_refused_unless_what_was_seen_still_holds),
        DESK_TEST(a_link_is_retargeted_with_its_data),
        DESK_TEST(a_component_that_is_off_is_shown_with_its_tag_and_can_be_edited),
        DESK_TEST(an_edit_is_an_ordinary_write),
        DESK_TEST(a_value_that_cannot_be_copied_is_edited_where_it_is),
        DESK_TEST(observers_hear_of_an_edit_in_place),
        DESK_TEST(any_allocation_may_fail),
        DESK_TEST(what_is_made_can_be_undone),
        DESK_TEST(an_edit_that_cannot_be_recorded_changes_nothing),
        DESK_TEST(making_and_undoing_may_run_out_of_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
