// The set events of updates, and the old values that observers are given by every kind of set.
#include "query/sample.h"
#include "support/random.h"
#include "world/binding.h"
#include "world/edit/edit.h"

#include <stdio.h>
#include <string.h>

QN_COMPONENT(Position, (float, x), (float, y));

// The events so far, as "old>value " each.
typedef struct diary {
    char text[512];
} diary;

static void describe(const qn_event *event, const void *value, char text[32]) {
    if (value == NULL) {
        strcpy(text, "-");
    } else if (event->component.id == QN_ID(Title).id) {
        snprintf(text, 32, "%s", ((const Title *)value)->text);
    } else if (event->component.id == QN_ID(Health).id) {
        snprintf(text, 32, "%d", ((const Health *)value)->hp);
    } else {
        snprintf(text, 32, "%g", (double)*(const float *)value);
    }
}

static void write_down(const qn_event *event, void *context) {
    diary *heard = context;
    char old[32];
    char value[32];
    describe(event, event->old, old);
    describe(event, event->value, value);
    size_t length = strlen(heard->text);
    snprintf(heard->text + length, sizeof heard->text - length, "%s>%s ", old, value);
}

static void observe(qn_world *world, qn_component component, diary *heard, bool wants_old) {
    assert_ok(qn_observer_add(world, &(qn_observer_desc){.on = QN_ON_SET,
                                                         .component = component,
                                                         .callback = write_down,
                                                         .context = heard,
                                                         .wants_old = wants_old}));
}

#define assert_heard(heard, expected) \
    (assert_string_equal((heard).text, expected), (heard).text[0] = '\0')

static qn_update *make(fixture *test, const char *query, const char *text) {
    qn_update *update = qn_update_create(fixture_query(test, query), text);
    assert_non_null(update);
    return update;
}

static void apply(fixture *test, const char *query, const char *text) {
    assert_ok(qn_update_run(make(test, query, text), NULL));
}

static void an_update_raises_one_event_for_each_value_that_it_writes(void **state) {
    qn_world *world = sample_world(*state);
    qn_spawn(world, QN(Health, {.hp = 1}), QN(Armor, {5}));
    qn_spawn(world, QN(Health, {.hp = 2}), QN(Armor, {0}));
    qn_spawn(world, QN(Health, {.hp = 3}), QN(Armor, {5}));
    qn_spawn(world, QN(Health, {.hp = 4}));
    diary plain = {0};
    diary full = {0};
    observe(world, QN_ID(Health), &plain, false);
    apply(*state, "mut Health ?Armor, Health.hp != 2", ".hp += Armor.rating");
    assert_heard(plain, "->6 ->8 ");
    observe(world, QN_ID(Health), &full, true);
    apply(*state, "mut Health, Armor.rating > 0", ".hp += 1, .feeling = angry, .hp *= 2");
    assert_heard(plain, "->14 ->18 ");
    assert_heard(full, "6>14 8>18 ");
    apply(*state, "Health mut Armor", ".rating = Health.hp");
    assert_heard(plain, "");
}

static void fused_summed_listed_and_linked_values_are_heard_of(void **state) {
    qn_world *world = sample_world(*state);
    QN_REGISTER(world, Position);
    int32_t years[] = {1};
    qn_entity ann = qn_spawn(world, QN(Position, {1, 0}), QN(Title, {.text = "miss"}));
    qn_entity bob = qn_spawn(world, QN(Position, {2, 0}), QN(Title, {"sir", 0, {years, 1, 0}}));
    assert_ok(qn_link(world, ann, Likes, ann, {3}));
    assert_ok(qn_link(world, ann, Likes, bob, {4}));
    assert_ok(qn_set_resource(world, Armor, {10}));
    diary heard = {0};
    const qn_component all[] = {QN_ID(Position), QN_ID(Title), QN_ID(Likes), QN_ID(Armor)};
    for (size_t i = 0; i < COUNT_OF(all); i++) {
        observe(world, all[i], &heard, true);
    }
    apply(*state, "mut Position", ".x += 2, .y += 2");
    assert_heard(heard, "1>3 2>4 ");
    apply(*state, "Position mut res Armor", ".rating += Position.x");
    assert_heard(heard, "10>17 ");
    apply(*state, "mut Title", ".years[0] += 1");
    assert_heard(heard, "sir>sir ");
    apply(*state, "mut Title", ".text = 'dame', .text = 'doctor'");
    assert_heard(heard, "miss>doctor sir>doctor ");
    apply(*state, "mut Likes", ".weight += 1, .weight *= 2");
    assert_heard(heard, "3>8 4>10 ");
}

static void despawn_all_wounded(const qn_event *event, void *context) {
    ++*(int *)context;
    qn_query *query = qn_query_of(event->world, "Health.hp == 0");
    assert_int_equal(qn_query_count(query), 3);
    qn_query_destroy(query);
    qn_despawn(event->world, event->entity);
}

static void observers_run_when_all_is_written_and_their_reactions_follow(void **state) {
    qn_world *world = sample_world(*state);
    for (int i = 0; i < 3; i++) {
        qn_spawn(world, QN(Health, {.hp = 5}));
    }
    int calls = 0;
    assert_ok(qn_observer_add(world, &(qn_observer_desc){.on = QN_ON_SET,
                                                         .component = QN_ID(Health),
                                                         .callback = despawn_all_wounded,
                                                         .context = &calls}));
    size_t matches = 0;
    assert_ok(qn_update_run(make(*state, "mut Health", ".hp = 0"), &matches));
    assert_int_equal(matches, 3);
    assert_int_equal(calls, 3);
    assert_int_equal(qn_query_count(fixture_query(*state, "Health")), 0);
}

static void heal_twice(qn_iter *it, void *context) {
    qn_update *update = qn_update_create(qn_system_query(it, 0), ".hp += 1");
    qn_update_run(update, NULL);
    qn_update_run(update, NULL);
    qn_update_destroy(update);
    assert_string_equal(((diary *)context)->text, "");
}

static void in_a_system_the_events_wait_and_each_tells_of_its_own_write(void **state) {
    qn_world *world = sample_world(*state);
    qn_spawn(world, QN(Health));
    diary plain = {0};
    diary full = {0};
    observe(world, QN_ID(Health), &plain, false);
    observe(world, QN_ID(Health), &full, true);
    qn_system_desc desc = {
        .name = "heal", .query = "mut Health", .run = heal_twice, .context = &full};
    assert_ok(qn_system_add(world, &desc));
    assert_ok(qn_step(world, 1));
    assert_heard(plain, "->2 ->2 ");
    assert_heard(full, "0>1 1>2 ");
}

static void an_update_within_a_loop_leaves_the_loop_running(void **state) {
    qn_world *world = sample_world(*state);
    qn_spawn(world, QN(Health));
    qn_spawn(world, QN(Enemy));
    qn_spawn(world, QN(Enemy), QN(Name, {"other"}));
    diary heard = {0};
    observe(world, QN_ID(Health), &heard, true);
    qn_update *update = make(*state, "mut Health", ".hp += 1");
    qn_iter it = qn_query_iter(fixture_query(*state, "Entity, Enemy"));
    while (qn_next(&it)) {
        qn_despawn(it.world, it.entities[0]);
        assert_ok(qn_update_run(update, NULL));
    }
    assert_ok(it.status);
    assert_heard(heard, "0>1 1>2 ");
}

static void retitle(void *value, size_t size, const void *context) {
    (void)size;
    ((Title *)value)->giver = *(const qn_entity *)context;
}

static void every_kind_of_set_gives_the_old_value(void **state) {
    qn_world *world = sample_world(*state);
    diary heard = {0};
    observe(world, QN_ID(Title), &heard, true);
    observe(world, QN_ID(Health), &heard, true);
    observe(world, QN_ID(Likes), &heard, true);
    qn_entity bob = qn_spawn(world, QN(Title, {.text = "a"}));
    assert_ok(qn_set(world, bob, Title, {.text = "b"}));
    assert_ok(qn_set(world, bob, Health, {.hp = 1}));
    assert_ok(qn_set(world, bob, Health, {.hp = 2}));
    assert_heard(heard, "->a a>b ->1 1>2 ");

    assert_ok(qn_link(world, bob, Likes, bob, {1}));
    assert_ok(qn_link(world, bob, Likes, bob, {2}));
    assert_ok(qn_set_resource(world, Title, {.text = "r"}));
    assert_ok(qn_set_resource(world, Title, {.text = "s"}));
    assert_heard(heard, "1>2 ->r r>s ");

    qn_defer_begin(world);
    assert_ok(qn_set(world, bob, Title, {.text = "c"}));
    assert_ok(qn_set(world, bob, Title, {.text = "d"}));
    assert_ok(qn_defer_end(world));
    assert_heard(heard, "b>c c>d ");

    qn_edit *edit = qn_edit_begin(world);
    assert_ok(qn_edit_entity(edit, bob, &QN(Health, {.hp = 3}), 1, NULL, 0));
    assert_ok(qn_edit_overwrite(edit, bob, QN_ID(Title), retitle, &bob));
    assert_ok(qn_edit_link(edit, bob, QN(Likes, {3}), bob));
    assert_ok(qn_edit_commit(edit));
    assert_heard(heard, "2>3 d>d 2>3 ");

    qn_defer_begin(world);
    assert_ok(qn_set_through_id(world, bob, QN_ID(Title), sizeof(Title), &(Title){.text = "e"}));
    assert_ok(qn_set_through_id(world, bob, QN_ID(Title), sizeof(Title), &(Title){.text = "f"}));
    assert_ok(qn_link_through_id(world, bob, QN_ID(Likes), bob, sizeof(Likes), &(Likes){4}));
    assert_ok(qn_defer_end(world));
    assert_heard(heard, "d>e e>f 3>4 ");
}

// A write past the loops' queue makes the queued sets of that value first.
static void a_set_that_is_made_ahead_of_its_turn_keeps_its_old_value(void **state) {
    qn_world *world = sample_world(*state);
    qn_entity bob = qn_spawn(world, QN(Title, {.text = "a"}));
    assert_ok(qn_link(world, bob, Likes, bob, {1}));
    diary plain = {0};
    diary full = {0};
    observe(world, QN_ID(Title), &plain, false);
    observe(world, QN_ID(Title), &full, true);
    observe(world, QN_ID(Likes), &full, true);
    for (qn_iter it = qn_query_iter(fixture_query(*state, "Title")); qn_next(&it);) {
        assert_ok(qn_set(it.world, bob, Title, {.text = "b"}));
        assert_ok(qn_set(it.world, bob, Title, {.text = "c"}));
        assert_ok(qn_link(it.world, bob, Likes, bob, {2}));
        assert_string_equal(qn_get_mut(world, bob, Title)->text, "c");
        assert_exactly(qn_get_link_mut(world, bob, Likes, bob)->weight, 2);
    }
    assert_heard(plain, "->c ->c ");
    assert_heard(full, "a>b b>c 1>2 ");
}

static void leave(const qn_event *event, void *context) {
    (void)context;
    assert_ok(qn_observer_remove(event->world, "sets"));
    assert_ok(qn_observer_remove(event->world, "removals"));
}

// Closing the fixture would find the leak.
static void an_old_value_ends_even_if_its_observer_has_left(void **state) {
    qn_world *world = sample_world(*state);
    qn_entity bob = qn_spawn(world, QN(Title, {.text = "a long title"}), QN(Armor));
    diary heard = {0};
    assert_ok(qn_observer_add(world, &(qn_observer_desc){.name = "sets",
                                                         .on = QN_ON_SET,
                                                         .component = QN_ID(Title),
                                                         .callback = write_down,
                                                         .context = &heard,
                                                         .wants_old = true}));
    qn_observer_desc desc = {
        .name = "removals", .on = QN_ON_REMOVE, .component = QN_ID(Armor), .callback = leave};
    assert_ok(qn_observer_add(world, &desc));
    assert_ok(
        qn_modify(world, bob, &QN(Title, {.text = "b"}), 1, (qn_component[]){QN_ID(Armor)}, 1));
    assert_heard(heard, "");

    desc.wants_old = true;
    assert_refused(*state, qn_observer_add(world, &desc), QN_ERROR_INVALID,
                   "only an observer of sets");
}

static void keep_total(const qn_event *event, void *context) {
    const Title *old = event->old;
    *(long *)context += (long)strlen(((const Title *)event->value)->text);
    *(long *)context -= old != NULL ? (long)strlen(old->text) : 0;
}

static void set_somehow(qn_world *world, qn_world *through, qn_entity entity, qn_update *update,
                        random_source *random) {
    Title title = {.text = &"the title of a long book"[random_below(random, 20)]};
    qn_edit *edit = NULL;
    switch (random_below(random, 5)) {
    case 0:
        qn_set_id(through, entity, QN_ID(Title), sizeof title, &title);
        break;
    case 1:
        qn_set_id(world, entity, QN_ID(Title), sizeof title, &title);
        break;
    case 2:
        qn_set_through_id(world, entity, QN_ID(Title), sizeof title, &title);
        break;
    case 3:
        if (qn_update_bind(update, "text", qn_scalar_string(title.text)) == QN_OK) {
            qn_update_run(update, NULL);
        }
        break;
    default:
        edit = through == world && !qn_is_deferred(world) ? qn_edit_begin(world) : NULL;
        if (edit != NULL &&
            qn_edit_overwrite(edit, entity, QN_ID(Title), retitle, &entity) != QN_OK) {
            qn_edit_cancel(edit);
        } else if (edit != NULL) {
            qn_edit_commit(edit);
        }
    }
}

// Some sets at rest, deferred, or within a loop.
static void set_at_random(qn_world *world, const qn_entity entities[3], qn_query *one,
                          qn_update *update, random_source random) {
    int way = random_below(&random, 3);
    qn_iter it = qn_query_iter(one);
    qn_world *through = way == 0 && qn_next(&it) ? it.world : world;
    if (way == 1) {
        qn_defer_begin(world);
    }
    for (int i = 0; i < 6; i++) {
        set_somehow(world, through, entities[random_below(&random, 3)], update, &random);
    }
    if (way == 1) {
        qn_defer_end(world);
    }
    qn_iter_end(&it);
}

// Whichever allocation fails, nothing leaks, and the changes that are heard of are those made.
static void the_differences_that_an_observer_hears_add_up(void **state) {
    const bool sparse = ((fixture *)*state)->sparse;
    size_t refusals = 0;
    for (uint64_t seed = 0; seed < 40; seed++) {
        for (size_t nth = 1, failed = 1; failed > 0; nth++) {
            fixture test;
            fixture_open(&test, NULL);
            test.sparse = sparse;
            qn_world *world = sample_world(&test);
            long total = 0;
            assert_ok(qn_observer_add(world, &(qn_observer_desc){.on = QN_ON_SET,
                                                                 .component = QN_ID(Title),
                                                                 .callback = keep_total,
                                                                 .context = &total,
                                                                 .wants_old = true}));
            qn_entity entities[3];
            for (size_t i = 0; i < COUNT_OF(entities); i++) {
                entities[i] = qn_spawn(world, QN(Title, {.text = "mister"}));
            }
            qn_query *query = fixture_query(&test, "Title");
            qn_update *update = make(&test, "mut Title", ".text = $text");
            allocator_fail(&test.allocator, nth, FAIL_ONCE);
            set_at_random(world, entities, query, update, (random_source){seed});
            failed = test.allocator.refusals;
            allocator_recover(&test.allocator);
            if (test.unclaimed_errors > 0) {
                assert_reported(&test, QN_ERROR_MEMORY, "memory");
            }
            for (size_t i = 0; i < COUNT_OF(entities); i++) {
                total -= (long)strlen(qn_get(world, entities[i], Title)->text);
            }
            if (total != 0) {
                fail_test("off by %ld with seed %d and allocation %zu", total, (int)seed, nth);
            }
            refusals += failed;
            fixture_close(&test);
        }
    }
    assert_true(refusals > 400);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        STORAGE_TESTS(an_update_raises_one_event_for_each_value_that_it_writes),
        STORAGE_TESTS(fused_summed_listed_and_linked_values_are_heard_of),
        STORAGE_TESTS(observers_run_when_all_is_written_and_their_reactions_follow),
        STORAGE_TESTS(in_a_system_the_events_wait_and_each_tells_of_its_own_write),
        WORLD_TEST(an_update_within_a_loop_leaves_the_loop_running),
        STORAGE_TESTS(every_kind_of_set_gives_the_old_value),
        STORAGE_TESTS(a_set_that_is_made_ahead_of_its_turn_keeps_its_old_value),
        WORLD_TEST(an_old_value_ends_even_if_its_observer_has_left),
        STORAGE_TESTS(the_differences_that_an_observer_hears_add_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
