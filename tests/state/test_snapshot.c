// Saving, loading and merging, and saves that outlive their types.
#include "support/random.h"
#include "support/tracker.h"
#include "village.h"

#include <stdio.h>
#include <stdlib.h>

typedef struct pair {
    fixture saved;
    fixture loaded;
    char warnings[1024];
} pair;

static int open_pair(void **state) {
    pair *p = calloc(1, sizeof *p);
    fixture_open(&p->saved, NULL);
    fixture_open(&p->loaded, NULL);
    *state = p;
    return 0;
}

static int close_pair(void **state) {
    pair *p = *state;
    fixture_close(&p->saved);
    fixture_close(&p->loaded);
    free(p);
    return 0;
}

static void keep_warning(const char *message, void *context) {
    pair *p = context;
    size_t length = strlen(p->warnings);
    (void)snprintf(p->warnings + length, sizeof p->warnings - length, "%s\n", message);
}

static qn_status pass(pair *p, bool merge) {
    return carry(p->saved.world, p->loaded.world,
                 (qn_snapshot_load_desc){.merge = merge, .on_warning = keep_warning, .context = p});
}

static void spawns_after_a_load_overwrite_nothing(void **state) {
    pair *p = *state;
    qn_entity all[20];
    assert_ok(QN_REGISTER(p->saved.world, Fever));
    for (int i = 0; i < 10; i++) {
        all[i] = qn_spawn(p->saved.world, QN(Fever, {(float)i}));
    }
    assert_ok(qn_despawn_many(p->saved.world, all + 2, 3));
    assert_ok(pass(p, false));
    for (int i = 10; i < 20; i++) {
        all[i] = qn_spawn(p->loaded.world, QN(Fever, {(float)i}));
    }
    assert_int_equal(qn_world_get_stats(p->loaded.world).entities, 17);
    for (int i = 0; i < 20; i++) {
        assert_int_equal(qn_alive(p->loaded.world, all[i]), i < 2 || i >= 5);
        if (i < 2 || i >= 5) {
            assert_exactly(qn_get(p->loaded.world, all[i], Fever)->degrees, i);
        }
    }
}

static void mourn(const qn_event *event, void *context) {
    ++*(int *)context;
    assert_non_null(qn_get(event->world, event->entity, Fever));
    qn_despawn(event->world, event->entity);
    for (int i = 0; i < 100; i++) {
        qn_spawn(event->world, QN(Fever, {-1}));
    }
}

static void a_load_replaces_a_running_world_or_leaves_it_whole(void **state) {
    pair *p = *state;
    qn_world *world = p->loaded.world;
    village_build(p->saved.world);
    village_build(world);
    assert_ok(qn_spawn_many(world, 5, NULL, QN(Fever)));
    const size_t feverish = qn_query_count(fixture_query(&p->loaded, "Fever allow(Disabled)"));
    int mourned = 0;
    assert_ok(qn_observer_add(world, &(qn_observer_desc){.on = QN_ON_REMOVE,
                                                         .component = QN_ID(Fever),
                                                         .callback = mourn,
                                                         .context = &mourned,
                                                         .name = "mourn"}));
    const uint64_t before = hash_of(world);
    const qn_entity ann = qn_lookup(world, 0, "ann");
    qn_snapshot_load_desc desc = {.path = "no such file.qns", .replace = true};
    assert_refused(&p->loaded, qn_snapshot_load(world, &desc), QN_ERROR_IO, "cannot read");
    desc.merge = true;
    assert_refused(&p->loaded, qn_snapshot_load(world, &desc), QN_ERROR_INVALID, "cannot both");
    assert_refused(&p->loaded, pass(p, false), QN_ERROR_STATE, "`replace`");
    assert_int_equal(hash_of(world), before);
    assert_int_equal(mourned, 0);

    assert_ok(carry(p->saved.world, world, (qn_snapshot_load_desc){.replace = true}));
    assert_int_equal(mourned, feverish);
    assert_int_equal(hash_of(world), hash_of(p->saved.world));
    assert_int_equal(qn_incarnation(world, ann), 1);
    assert_int_equal(qn_spawn(world), qn_spawn(p->saved.world));
    assert_ok(qn_observer_remove(world, "mourn"));
}

// What it does to each entity depends on all that it met before.
static void churn(qn_iter *it, void *context) {
    random_source *random = context;
    for (size_t i = 0; i < it->count; i++) {
        random->state += it->entities[i];
        const int choice = random_below(random, 12);
        if (choice == 0) {
            qn_despawn(it->world, it->entities[i]);
        } else if (choice == 1) {
            random->state += qn_spawn(it->world, QN(Villager));
        } else if (choice == 2) {
            qn_add(it->world, it->entities[i], Elder);
        }
    }
}

static void a_hundred_steps_after_a_load_give_the_same_handles_in_the_same_order(void **state) {
    pair *p = *state;
    qn_world *worlds[] = {p->saved.world, p->loaded.world};
    random_source digests[2] = {{0}, {0}};
    for (int i = 0; i < 2; i++) {
        village_register(worlds[i]);
        assert_ok(qn_system_add(worlds[i], &(qn_system_desc){.name = "churn",
                                                             .query = "Villager",
                                                             .batch = churn,
                                                             .context = &digests[i],
                                                             .spawns = true}));
    }
    assert_ok(qn_spawn_many(worlds[0], 300, NULL, QN(Villager)));
    for (int step = 0; step < 30; step++) {
        assert_ok(qn_step(worlds[0], 1));
    }
    assert_ok(pass(p, false));
    digests[1] = digests[0];
    for (int step = 0; step < 100; step++) {
        assert_ok(qn_step(worlds[0], 1));
        assert_ok(qn_step(worlds[1], 1));
        assert_int_equal(digests[0].state, digests[1].state);
    }
    assert_true(qn_world_get_stats(worlds[1]).entities > 50);
    assert_same_state(worlds[0], worlds[1]);
}

static void a_merge_leads_every_reference_to_the_new_entities(void **state) {
    pair *p = *state;
    qn_world *world = p->loaded.world;
    village_build(p->saved.world);
    village_register(world);
    // A stranger has the very handle of the dead entity that the route stops at.
    assert_ok(qn_spawn_many(world, 8, NULL, QN(Fever)));
    assert_ok(qn_set_resource(world, Stop, {0, 1}));
    const qn_entity holder = qn_resource_entity(world, Stop);
    assert_ok(pass(p, true));

    const qn_entity ann = qn_lookup(world, 0, "ann");
    const qn_entity bob = qn_lookup(world, ann, "bob");
    const qn_entity cat = qn_lookup(world, ann, "cat");
    assert_true(qn_entity_slot(ann) > 8 && bob != 0 && cat != 0);
    const Route *route = qn_get(world, ann, Route);
    const Stop *stops = route->stops.items;
    assert_true(route->home.at == cat && route->wells[0] == 0 && route->wells[1] == ann);
    assert_true(stops[0].at == bob && stops[1].at == 0);
    assert_int_equal(qn_get_resource(world, Stop)->at, bob);
    assert_int_equal(qn_resource_entity(world, Stop), holder);
    assert_string_equal(qn_get_link(world, cat, Trusts, ann)->why, "wise");
    assert_int_equal(qn_world_get_stats(world).entities, 12);
}

static void what_is_transient_or_not_saved_is_no_part_of_the_state(void **state) {
    pair *p = *state;
    village_build(p->saved.world);
    const uint64_t hash = hash_of(p->saved.world);
    const qn_entity ann = qn_lookup(p->saved.world, 0, "ann");
    assert_ok(qn_set(p->saved.world, ann, Sprite, {5}));
    qn_get_mut(p->saved.world, ann, Villager)->cache = 5;
    assert_int_equal(hash_of(p->saved.world), hash);

    village_register(p->loaded.world);
    assert_ok(pass(p, false));
    assert_false(qn_has(p->loaded.world, ann, Sprite));
    assert_int_equal(qn_get(p->loaded.world, ann, Villager)->cache, 0);
    assert_same_state(p->saved.world, p->loaded.world);
    assert_string_equal(p->warnings, "");
}

static void an_opaque_value_is_refused_by_name(void **state) {
    pair *p = *state;
    qn_world *world = p->saved.world;
    const qn_type opaque = {.kind = QN_KIND_STRUCT, .name = "Body", .size = 8, .align = 8};
    const qn_component body = qn_component_register(world, &(qn_component_desc){.type = &opaque});
    const qn_entity entity = qn_spawn(world);
    assert_ok(pass(p, false));
    assert_ok(qn_add_id(world, entity, body));
    size_t length = 0;
    assert_null(qn_snapshot_save_bytes(world, NULL, &length));
    assert_reported(&p->saved, QN_ERROR_INVALID, "Body is opaque");
    assert_refused(&p->saved, qn_world_hash(world, &(uint64_t){0}), QN_ERROR_INVALID, "Body");
}

QN_ENUM(Mood, glad, angry, calm);
QN_COMPONENT(Person, (Mood, temper), (float, purse), (int64_t, years), (qn_string, motto),
             (double, luck), (int64_t, debt), (bool, awake));
QN_COMPONENT(Halt, (qn_entity, at));
QN_COMPONENT(Way, (Halt, stops, 3), (Stop, home), (qn_entity, wells, QN_LIST));

static void an_older_save_loads_by_names_and_tells_what_it_dropped(void **state) {
    pair *p = *state;
    qn_world *world = p->loaded.world;
    village_build(p->saved.world);
    qn_register(
        world, Person, .was = "Villager",
        .fields = {{.name = "years", .was = "age"}, {.name = "purse", QN_DEFAULT(float, 9)}});
    qn_register(world, Way, .was = "Route", .is.sparse = true);
    qn_register(world, Fever, .is.transient = true);
    assert_ok(pass(p, false));

    const qn_entity ann = qn_lookup(world, 0, "ann");
    const Person *person = qn_get(world, ann, Person);
    assert_true(person->temper == Mood_angry && person->years == 70 && person->awake);
    assert_true(person->debt == -5000000000);
    assert_exactly(person->luck, -3);
    assert_exactly(person->purse, 9);
    assert_string_equal(person->motto, "caf\xC3\xA9");
    assert_int_equal(qn_get(world, qn_lookup(world, ann, "bob"), Person)->temper, Mood_calm);
    const Way *way = qn_get(world, ann, Way);
    assert_true(way->stops[0].at == qn_lookup(world, ann, "bob") && way->stops[2].at == 0);
    assert_true(way->wells.count == 2 && ((qn_entity *)way->wells.items)[1] == ann);
    assert_null(qn_component_get_info(world, QN_ID(Villager)));

    assert_contains(p->warnings, "the snapshot: Villager.height was dropped");
    assert_contains(p->warnings, "Route.stops.wait was dropped");
    assert_contains(p->warnings, "Fever was dropped: it is now transient");
    size_t lines = 0;
    for (const char *at = p->warnings; *at != '\0'; at++) {
        lines += *at == '\n';
    }
    assert_int_equal(lines, 3);
}

static void assert_unfit(const qn_world *saved, const qn_type *like, const char *name,
                         qn_component_options is, qn_status status, const char *why) {
    for (int merge = 0; merge < 2; merge++) {
        fixture test;
        fixture_open(&test, NULL);
        qn_type type = *like;
        type.name = name;
        qn_component_register(test.world, &(qn_component_desc){.type = &type, .is = is});
        const qn_world_stats before = qn_world_get_stats(test.world);
        assert_refused(&test, carry(saved, test.world, (qn_snapshot_load_desc){.merge = merge}),
                       status, why);
        assert_int_equal(qn_world_get_stats(test.world).components, before.components);
        assert_int_equal(qn_spawn(test.world), (qn_entity)1 << 32);
        fixture_close(&test);
    }
}

QN_ENUM(Meek, calm);
QN_COMPONENT(Narrow, (int32_t, debt));
QN_COMPONENT(Tame, (Meek, temper));
QN_COMPONENT(Flat, (float, home));
QN_COMPONENT(Short, (Stop, stops, 1));

static void what_cannot_convert_is_refused_by_name(void **state) {
    qn_world *world = ((pair *)*state)->saved.world;
    const qn_component_options plain = {0};
    village_build(world);
    assert_unfit(world, QN_TYPE(Narrow), "Villager", plain, QN_ERROR_INVALID,
                 "Villager of #1.2: field 'debt'");
    assert_unfit(world, QN_TYPE(Tame), "Villager", plain, QN_ERROR_NOT_FOUND, "'angry'");
    assert_unfit(world, QN_TYPE(Flat), "Route", plain, QN_ERROR_INVALID,
                 "field 'home': Stop does not convert to f32");
    assert_unfit(world, QN_TYPE(Short), "Route", plain, QN_ERROR_INVALID, "2 elements do not fit");
    assert_unfit(world, QN_TYPE(Trusts), "Trusts", plain, QN_ERROR_CONFLICT,
                 "Trusts was saved as a relation, and is now a component");
    assert_unfit(world, QN_TYPE(Trusts), "Trusts", (qn_component_options){.relation = true},
                 QN_ERROR_CONFLICT, "Trusts allows one target");
    assert_ok(qn_link(world, qn_lookup(world, 0, "ann/bob"), Trusts, qn_lookup(world, 0, "ann")));
    assert_unfit(world, QN_TYPE(Trusts), "Trusts",
                 (qn_component_options){.relation = true, .many = true, .acyclic = true},
                 QN_ERROR_CYCLE, "Trusts links form a cycle");
}

static void a_program_may_register_its_types_after_the_load(void **state) {
    pair *p = *state;
    village_build(p->saved.world);
    assert_ok(pass(p, false));
    village_register(p->loaded.world);
    assert_same_state(p->saved.world, p->loaded.world);
    assert_int_equal(qn_get(p->loaded.world, qn_lookup(p->loaded.world, 0, "ann"), Villager)->age,
                     70);
}

static void give_a_sprite(const qn_event *event, void *context) {
    (void)context;
    const uint32_t trusting = (uint32_t)qn_source_count(event->world, event->entity, Trusts);
    qn_set(event->world, event->entity, Sprite, {trusting});
}

static void observers_find_the_whole_world_and_hooks_run_once_a_value(void **state) {
    pair *p = *state;
    qn_world *world = p->loaded.world;
    tracker lives = {0};
    village_build(p->saved.world);
    assert_ok(QN_REGISTER(p->saved.world, Tracked));
    qn_spawn(p->saved.world, QN(Name, {"tracked"}), QN(Tracked, {.number = 4}));
    village_register(world);
    qn_register(world, Tracked, .hooks = tracker_hooks(&lives));
    assert_ok(qn_observer_add(world, &(qn_observer_desc){.on = QN_ON_ADD,
                                                         .component = QN_ID(Villager),
                                                         .callback = give_a_sprite}));
    for (int merge = 0; merge < 2; merge++) {
        assert_ok(pass(p, merge));
        assert_int_equal(qn_get(world, qn_lookup(world, 0, "ann/bob"), Sprite)->texture, 2);
        assert_int_equal(qn_get(world, qn_lookup(world, 0, "tracked"), Tracked)->number, 4);
        assert_int_equal(lives.living, 1);
        assert_ok(qn_world_clear(world));
    }
    assert_int_equal(lives.faults, 0);
}

typedef struct gauge {
    double share;
    int reports;
} gauge;

static void note_progress(double share, void *context) {
    gauge *seen = context;
    assert_true(share > seen->share && share <= 1);
    *seen = (gauge){share, seen->reports + 1};
}

// A Route has a list, so on no platform is its column copied in one piece.
static void long_work_tells_its_progress(void **state) {
    pair *p = *state;
    assert_ok(QN_REGISTER(p->saved.world, Route));
    assert_ok(qn_spawn_many(p->saved.world, 210000, NULL, QN(Route)));
    gauge saving = {0};
    gauge loading = {0};
    qn_snapshot_load_desc desc = {.progress = {note_progress, &loading}};
    void *bytes = qn_snapshot_save_bytes(
        p->saved.world, &(qn_snapshot_save_desc){true, {note_progress, &saving}}, &desc.length);
    desc.bytes = bytes;
    assert_ok(qn_snapshot_load(p->loaded.world, &desc));
    qn_memory_resize(p->saved.world, bytes, 0);
    assert_true(saving.reports >= 3 && saving.share > 0.9);
    assert_true(loading.reports >= 3 && loading.share > 0.9);
    assert_int_equal(hash_of(p->saved.world), hash_of(p->loaded.world));
}

static void note_trust(const qn_event *event, void *context) {
    char note[64];
    (void)snprintf(note, sizeof note, "%s>%s", qn_get(event->world, event->entity, Name)->value,
                   qn_get(event->world, event->target, Name)->value);
    keep_warning(note, context);
}

static void link_observers_hear_each_loaded_link_once(void **state) {
    pair *p = *state;
    village_build(p->saved.world);
    village_register(p->loaded.world);
    assert_ok(qn_observer_add(p->loaded.world, &(qn_observer_desc){.on = QN_ON_LINK,
                                                                   .component = QN_ID(Trusts),
                                                                   .callback = note_trust,
                                                                   .context = p}));
    for (int merge = 0; merge < 2; merge++) {
        p->warnings[0] = '\0';
        assert_ok(pass(p, merge));
        assert_contains(p->warnings, "cat>bob\n");
        assert_contains(p->warnings, "cat>ann\n");
        assert_contains(p->warnings, "ann>bob\n");
        assert_int_equal(strlen(p->warnings), 3 * strlen("cat>bob\n"));
    }
}

QN_COMPONENT(Motto, (qn_string, text));

static void change_mottos(qn_iter *it, void *is_on) {
    if (!*(const bool *)is_on) {
        return;
    }
    Motto *mottos = qn_write(it, Motto);
    for (size_t i = 0; i < it->count; i++) {
        qn_string_set(it->world, &mottos[i].text, "");
    }
}

// Loaded strings share their allocations, across the rows that each thread is given.
static void threads_may_replace_the_strings_of_one_load(void **state) {
    pair *p = *state;
    assert_ok(QN_REGISTER(p->saved.world, Motto));
    for (int i = 0; i < 20000; i++) {
        qn_spawn(p->saved.world, QN(Motto, {"onward"}));
    }
    fixture busy;
    fixture_open(&busy, &(qn_world_desc){.threads = 4});
    assert_ok(QN_REGISTER(busy.world, Motto));
    assert_ok(carry(p->saved.world, busy.world, (qn_snapshot_load_desc){0}));
    assert_in_range(busy.allocator.live_blocks, 1, 1000);
    bool is_on = false;
    qn_system_add(busy.world, &(qn_system_desc){.name = "change",
                                                .query = "mut Motto",
                                                .batch = change_mottos,
                                                .context = &is_on,
                                                .parallel = true,
                                                .grain = 64});
    assert_ok(qn_step(busy.world, 1)); // which allocates what stepping needs
    is_on = true;
    size_t blocks = busy.allocator.live_blocks;
    assert_ok(qn_step(busy.world, 1));
    assert_in_range(busy.allocator.live_blocks, 1, blocks - 200);
    fixture_close(&busy);
}

#define PAIR_TEST(test) cmocka_unit_test_setup_teardown(test, open_pair, close_pair)

int main(void) {
    const struct CMUnitTest tests[] = {
        PAIR_TEST(spawns_after_a_load_overwrite_nothing),
        PAIR_TEST(a_load_replaces_a_running_world_or_leaves_it_whole),
        PAIR_TEST(a_hundred_steps_after_a_load_give_the_same_handles_in_the_same_order),
        PAIR_TEST(a_merge_leads_every_reference_to_the_new_entities),
        PAIR_TEST(what_is_transient_or_not_saved_is_no_part_of_the_state),
        PAIR_TEST(an_opaque_value_is_refused_by_name),
        PAIR_TEST(an_older_save_loads_by_names_and_tells_what_it_dropped),
        PAIR_TEST(what_cannot_convert_is_refused_by_name),
        PAIR_TEST(a_program_may_register_its_types_after_the_load),
        PAIR_TEST(observers_find_the_whole_world_and_hooks_run_once_a_value),
        PAIR_TEST(long_work_tells_its_progress),
        PAIR_TEST(link_observers_hear_each_loaded_link_once),
        PAIR_TEST(threads_may_replace_the_strings_of_one_load),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
