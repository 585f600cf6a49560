// Whatever stops a load, the world stays as it was.
#include "loading.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

QN_COMPONENT(Health, (float, hp), (qn_string, note));

static const char scene_text[] =
    "types:\n"
    "  Health: {note: string, hp: {type: i32, default: 3}}\n"
    "  Route: {stops: [Stop], label: {type: string, default: home}, life: Health}\n"
    "  Stop: {at: entity, mood: {enum: [calm, angry]}, signs: [string, 2]}\n"
    "relations: {Likes: {many: true, fields: {why: string}}}\n"
    "resources: {Health: [world], Route: {stops: [[ann]]}}\n"
    "entities:\n"
    "  ann: &ann\n"
    "    Health: {note: \"\\ud83d\\ude00\"}\n"
    "    Route: {stops: [[bob, angry, [a, b]], ['@player']]}\n"
    "    children: {a: , b: , c: , d: , e: , f: , g: , h: , i: , j: {Name: null}}\n"
    "  bob: {<<: *ann, id: b, was: rob, Likes: [ann, {to: '@player', why: fun}]}\n";

static qn_scene_desc prepare(fixture *test, qn_scene_binding *player) {
    fixture_open(test, NULL);
    QN_REGISTER(test->world, Health);
    assert_ok(qn_set_resource(test->world, Health, {1, "before"}));
    *player = (qn_scene_binding){"player", qn_spawn(test->world, QN(Health, {2, "player"}))};
    assert_ok(qn_despawn(test->world, qn_spawn(test->world)));
    return (qn_scene_desc){
        .text = scene_text, .under = player->entity, .bindings = player, .binding_count = 1};
}

// Returns whether an allocation was refused.
static bool fail_nth_allocation(size_t nth, failure_mode mode, bool queued, const char *loaded) {
    fixture test;
    qn_scene_binding player;
    qn_scene_desc desc = prepare(&test, &player);
    char *before = dump_everything(test.world);
    allocator_fail(&test.allocator, nth, mode);
    if (queued) {
        qn_defer_begin(test.world);
    }
    qn_status status = qn_scene_load(test.world, &desc, NULL);
    qn_status flushed = queued ? qn_defer_end(test.world) : QN_OK;
    bool refused = test.allocator.refusals > 0;
    allocator_recover(&test.allocator);
    if (status != QN_OK || flushed != QN_OK) {
        assert_refused(&test, status != QN_OK ? status : flushed, QN_ERROR_MEMORY, "memory");
        char *after = dump_everything(test.world);
        assert_same_text(after, before);
        free(after);
        load_with(&test, desc);
    }
    char *after = dump_everything(test.world);
    assert_same_text(after, loaded);
    free(after);
    free(before);
    fixture_close(&test);
    return refused;
}

static void a_load_fails_cleanly_at_every_allocation(void **state) {
    (void)state;
    fixture test;
    qn_scene_binding player;
    load_with(&test, prepare(&test, &player));
    char *loaded = dump_everything(test.world);
    fixture_close(&test);
    for (int form = 0; form < 4; form++) {
        size_t nth = 1;
        while (
            fail_nth_allocation(nth, form % 2 ? FAIL_ONCE : FAIL_FROM_THEN_ON, form / 2, loaded)) {
            nth++;
        }
        assert_true(nth > 50);
    }
    free(loaded);
}

static void reading_from_text_fails_cleanly_at_every_allocation(void **state) {
    fixture *test = *state;
    size_t nth = 1;
    for (bool done = false; !done; nth++) {
        allocator_fail(&test->allocator, nth, FAIL_ONCE);
        const qn_type *type =
            qn_type_from_yaml(test->world, "Notes", "all: {type: [string], default: [a]}, n: i8");
        qn_list value[2];
        done = type != NULL && qn_value_from_yaml(test->world, type, value, "[[b, c], 1]") == QN_OK;
        allocator_recover(&test->allocator);
        if (done) {
            assert_value(type, value, "{all: [\"b\", \"c\"], n: 1}");
            qn_value_free(test->world, type, value);
        } else {
            assert_reported(test, QN_ERROR_MEMORY, "out of memory");
        }
        qn_type_destroy(test->world, type);
    }
    assert_true(nth > 10);
}

static void a_damaged_scene_loads_or_changes_nothing(void **state) {
    (void)state;
    static const char marks[] = "{}[],:&*#'\"\\/@~!|-\n\t a0\xFF";
    random_source random = {1};
    int refusals = 0;
    for (int round = 0; round < 1500; round++) {
        char text[sizeof scene_text];
        memcpy(text, scene_text, sizeof text);
        for (int edits = 1 + random_below(&random, 2); edits > 0; edits--) {
            text[random_below(&random, sizeof text - 1)] =
                marks[random_below(&random, sizeof marks)];
        }
        fixture test;
        qn_scene_binding player;
        qn_scene_desc desc = prepare(&test, &player);
        desc.text = text;
        char *before = dump_everything(test.world);
        qn_status status = qn_scene_load(test.world, &desc, NULL);
        if (status != QN_OK) {
            assert_reported(&test, status, "<text>:");
            char *after = dump_everything(test.world);
            assert_same_text(after, before);
            free(after);
            refusals++;
        }
        free(before);
        fixture_close(&test);
    }
    assert_in_range(refusals, 500, 1490);
}

// One of the lists in a scene's map of keys, which a snapshot or a diff can fill with anything.
static qn_list *key_list(fixture *test, qn_scene scene, const char *name) {
    const qn_component_info *info = info_of(test, "QuoinScene");
    char *record = qn_get_mut_id(test->world, scene.record, info->component, info->type->size);
    const qn_field *keys = qn_type_field(info->type, "keys", strlen("keys"));
    const qn_field *list = qn_type_field(keys->type, name, strlen(name));
    return (void *)(record + keys->offset + list->offset);
}

static void a_damaged_record_finds_nothing(void **state) {
    fixture *test = *state;
    qn_scene scene = load(test, "entities: {ann: , bob: }");
    const qn_entity ann = find(test, scene, "ann");

    // Each list in turn is emptied, so that the others point past its end.
    static const char *const names[] = {"entries", "text", "by_key"};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++) {
        qn_list *list = key_list(test, scene, names[i]);
        const uint32_t count = list->count;
        list->count = 0;
        assert_int_equal(qn_scene_find(test->world, scene, "ann"), 0);
        list->count = count;
        assert_int_equal(qn_scene_find(test->world, scene, "ann"), ann);
    }

    // A table without a free place, and then one whose entries do not exist.
    static const uint32_t fillings[] = {1, 0x7FFFFFFF};
    qn_list *table = key_list(test, scene, "by_key");
    for (size_t i = 0; i < sizeof fillings / sizeof *fillings; i++) {
        for (uint32_t j = 0; j < table->count; j++) {
            ((uint32_t *)table->items)[j] = fillings[i];
        }
        assert_int_equal(qn_scene_find(test->world, scene, "ann"), 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_load_fails_cleanly_at_every_allocation),
        WORLD_TEST(reading_from_text_fails_cleanly_at_every_allocation),
        WORLD_TEST(a_damaged_scene_loads_or_changes_nothing),
        WORLD_TEST(a_damaged_record_finds_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
