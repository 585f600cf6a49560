// Grouping the sources of a relation, and batches that share an inherited value.
#include "sample.h"
#include "support/random.h"

#include <quoin/checkpoint.h>
#include <quoin/update.h>

#include <stdio.h>

enum {
    BASES = 4,
    HEIRS = 700
};

typedef struct family {
    qn_world *world;
    random_source random;
    qn_entity bases[BASES];
    qn_entity heirs[HEIRS];
} family;

static qn_entity any_base(family *of) {
    return of->bases[random_below(&of->random, BASES)];
}

static void spawn_heir(family *of, int i) {
    char text[16];
    (void)snprintf(text, sizeof text, "%d", i);
    of->heirs[i] = qn_spawn(of->world, QN(Health, {.hp = i}), QN(Name, {text}));
    assert_ok(qn_link(of->world, of->heirs[i], Follows, any_base(of)));
}

static void found_family(family *of, fixture *test) {
    of->world = sample_world(test);
    of->random = (random_source){18};
    for (int i = 0; i < BASES; i++) {
        of->bases[i] = qn_spawn(of->world, QN(Armor, {(float)i + 1}));
    }
    for (int i = 0; i < HEIRS; i++) {
        spawn_heir(of, i);
    }
}

static const Armor *inherited_by(const qn_world *world, qn_entity entity) {
    while (entity != 0 && !qn_has(world, entity, Armor)) {
        entity = qn_target(world, entity, Follows);
    }
    return entity == 0 ? NULL : qn_get(world, entity, Armor);
}

typedef struct visit {
    size_t batches;
    size_t rows;
    size_t shared_rows;
    uint64_t order; // of the entities and the batches' ends
} visit;

// Checks each batch against a walk along the links.
static visit visit_all(const family *of, qn_query *query) {
    visit seen = {0};
    for (qn_iter it = qn_query_iter(query); qn_next(&it); seen.batches++) {
        const Armor *const *each = qn_read_target(&it, Follows, Armor);
        const Armor *common = each[0];
        for (size_t row = 0; row < it.count; row++) {
            assert_ptr_equal(each[row], inherited_by(of->world, it.entities[row]));
            common = each[row] == common ? common : NULL;
            seen.order = seen.order * 31 + it.entities[row] + row;
        }
        assert_ptr_equal(qn_read_shared(&it, Follows, Armor), common);
        seen.rows += it.count;
        seen.shared_rows += common != NULL ? it.count : 0;
    }
    return seen;
}

static void check_values(const family *of) {
    for (int i = 0; i < HEIRS; i++) {
        char text[16];
        (void)snprintf(text, sizeof text, "%d", i);
        assert_int_equal(qn_get(of->world, of->heirs[i], Health)->hp, i);
        assert_int_equal(qn_lookup(of->world, 0, text), of->heirs[i]);
    }
}

static void grouping_gives_each_base_one_batch(void **state) {
    family of;
    found_family(&of, *state);
    qn_query *query = fixture_query(*state, "Health Follows*:Armor");
    assert_int_equal(visit_all(&of, query).batches, 1);
    assert_ok(qn_group_sources(of.world, Follows));
    const visit grouped = visit_all(&of, query);
    assert_int_equal(grouped.batches, BASES);
    assert_int_equal(grouped.shared_rows, HEIRS);
    check_values(&of);

    // With nothing out of place, even an open run goes on.
    qn_iter it = qn_query_iter(query);
    assert_true(qn_next(&it));
    assert_ok(qn_group_sources(of.world, Follows));
    assert_true(qn_next(&it));
    assert_ok(qn_iter_end(&it));
    assert_int_equal(visit_all(&of, query).order, grouped.order);
}

static void a_very_long_stretch_is_shared_throughout(void **state) {
    family of;
    found_family(&of, *state);
    for (int i = 0; i < 3000; i++) {
        qn_entity heir = qn_spawn(of.world, QN(Health), QN(Player));
        assert_ok(qn_link(of.world, heir, Follows, of.bases[i >= 37]));
    }
    const visit seen = visit_all(&of, fixture_query(*state, "Follows*:Armor, Player"));
    assert_int_equal(seen.rows, 3000);
    assert_int_equal(seen.shared_rows, 3000);
}

static void changes_travel_with_their_rows(void **state) {
    family of;
    found_family(&of, *state);
    qn_query *changed = fixture_query(*state, ">Health");
    qn_query *added = fixture_query(*state, "+Health");
    sample_run(changed);
    sample_run(added);
    assert_ok(qn_set(of.world, of.heirs[5], Health, {.hp = 5}));
    assert_ok(qn_despawn(of.world, of.heirs[9]));
    spawn_heir(&of, 9);
    assert_ok(qn_group_sources(of.world, Follows));
    assert_visits(added, of.heirs[9]);
    assert_int_equal(qn_query_match(changed, of.heirs[5], NULL), QN_MATCH_YES);
    assert_int_equal(sample_run(changed), 2);
}

static void stir(family *of) {
    const int i = random_below(&of->random, HEIRS);
    const qn_entity heir = of->heirs[i];
    switch (random_below(&of->random, 7)) {
    case 0:
        assert_ok(qn_despawn(of->world, heir));
        spawn_heir(of, i);
        break;
    case 1:
        assert_ok(qn_link(of->world, heir, Follows, any_base(of)));
        break;
    case 2:
        assert_ok(qn_unlink_all(of->world, heir, Follows));
        break;
    case 3:
        assert_ok(qn_set(of->world, heir, Armor, {-1}));
        break;
    case 4:
        assert_ok(qn_remove(of->world, of->bases[0], Armor));
        assert_ok(qn_link(of->world, of->bases[0], Follows, of->bases[1 + i % 3]));
        break;
    case 5:
        assert_ok(qn_set(of->world, any_base(of), Armor, {(float)i}));
        break;
    default:
        assert_ok(qn_group_sources(of->world, Follows));
    }
}

// A query that has followed every change must give the batches that a new one does.
static void batches_follow_from_the_world_alone(void **state) {
    static const char *const texts[] = {"Health Follows*:Armor", "Health ?Follows*:Armor",
                                        "Follows*:Armor, Health.hp > 20"};
    family of;
    found_family(&of, *state);
    qn_query *kept[COUNT_OF(texts)];
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        kept[i] = fixture_query(*state, texts[i]);
    }
    for (int round = 0; round < 150; round++) {
        stir(&of);
        for (size_t i = 0; i < COUNT_OF(texts); i++) {
            qn_query *fresh = fixture_query(*state, texts[i]);
            assert_int_equal(visit_all(&of, kept[i]).order, visit_all(&of, fresh).order);
            qn_query_destroy(fresh);
        }
        size_t inheriting = 0;
        for (int i = 0; i < HEIRS; i++) {
            const bool inherits = inherited_by(of.world, of.heirs[i]) != NULL;
            assert_int_equal(qn_query_match(kept[0], of.heirs[i], NULL) == QN_MATCH_YES, inherits);
            inheriting += inherits;
        }
        assert_int_equal(qn_query_count(kept[0]), inheriting);
    }
    check_values(&of);
}

static void a_restore_brings_back_the_order(void **state) {
    family of;
    found_family(&of, *state);
    qn_query *query = fixture_query(*state, "Health Follows*:Armor");
    const uint64_t spawned = visit_all(&of, query).order;
    qn_checkpoint *before = qn_checkpoint_take(of.world);
    assert_ok(qn_group_sources(of.world, Follows));
    const uint64_t grouped = visit_all(&of, query).order;
    qn_checkpoint *after = qn_checkpoint_take(of.world);
    assert_true(grouped != spawned);
    assert_ok(qn_link(of.world, of.heirs[0], Follows, of.heirs[1]));
    assert_ok(qn_group_sources(of.world, Follows));
    assert_ok(qn_checkpoint_restore(of.world, after));
    assert_int_equal(visit_all(&of, query).order, grouped);
    check_values(&of);
    assert_ok(qn_checkpoint_restore(of.world, before));
    assert_int_equal(visit_all(&of, query).order, spawned);
    check_values(&of);
}

static void grouping_waits_for_the_end_of_a_loop(void **state) {
    family of;
    found_family(&of, *state);
    qn_query *query = fixture_query(*state, "Health Follows*:Armor");
    qn_iter it = qn_query_iter(query);
    while (qn_next(&it)) {
        assert_ok(qn_group_sources(it.world, Follows));
        assert_int_equal(it.entities[0], of.heirs[0]);
    }
    assert_ok(it.status);
    assert_int_equal(visit_all(&of, query).batches, BASES);
}

static void without_memory_no_row_moves(void **state) {
    fixture *test = *state;
    family of;
    found_family(&of, test);
    qn_query *query = fixture_query(test, "Health Follows*:Armor");
    const uint64_t spawned = visit_all(&of, query).order;
    size_t nth = 1;
    for (;; nth++) {
        allocator_fail(&test->allocator, nth, FAIL_ONCE);
        const qn_status status = qn_group_sources(of.world, Follows);
        allocator_recover(&test->allocator);
        if (status == QN_OK) {
            break;
        }
        assert_reported(test, QN_ERROR_MEMORY, "memory");
        assert_int_equal(visit_all(&of, query).order, spawned);
    }
    assert_true(nth > 3);
    assert_int_equal(visit_all(&of, query).batches, BASES);
}

static void an_update_reads_a_shared_value(void **state) {
    family of;
    found_family(&of, *state);
    assert_ok(qn_group_sources(of.world, Follows));
    qn_query *query = fixture_query(*state, "mut Health Follows*:Armor");
    assert_ok(qn_update_run(qn_update_create(query, ".hp *= Follows*:Armor.rating"), NULL));
    for (int i = 0; i < HEIRS; i++) {
        const int factor = (int)inherited_by(of.world, of.heirs[i])->rating;
        assert_int_equal(qn_get(of.world, of.heirs[i], Health)->hp, i * factor);
    }
}

typedef struct matching {
    qn_entity heir;
    qn_entity stranger;
    int right;
} matching;

static void match_both(qn_iter *it, void *context) {
    matching *asked = context;
    qn_query *own = qn_system_query(it, 0);
    asked->right += qn_query_match(own, asked->heir, NULL) == QN_MATCH_YES;
    asked->right += qn_query_match(own, asked->stranger, NULL) == QN_MATCH_NO;
}

static void a_parallel_system_matches_only_heirs(void **state) {
    qn_world *world = sample_world(*state);
    matching asked = {qn_spawn(world, QN(Health)), qn_spawn(world, QN(Health)), 0};
    assert_ok(qn_link(world, asked.heir, Follows, qn_spawn(world, QN(Armor))));
    assert_ok(qn_system_add(world, &(qn_system_desc){.name = "ask",
                                                     .query = "Health Follows*:Armor",
                                                     .batch = match_both,
                                                     .context = &asked,
                                                     .parallel = true}));
    assert_ok(qn_step(world, 1));
    assert_int_equal(asked.right, 2);
}

static void mistakes_are_refused(void **state) {
    fixture *test = *state;
    family of;
    found_family(&of, test);
    assert_int_not_equal(qn_group_sources(of.world, Health), QN_OK);
    assert_reported(test, QN_ERROR_INVALID, "not a relation");
    qn_iter it = qn_query_iter(fixture_query(test, "Health"));
    assert_true(qn_next(&it));
    assert_null(qn_read_shared(&it, Follows, Armor));
    assert_int_equal(it.count, 0);
    assert_reported(test, QN_ERROR_INVALID, "does not fetch");
    assert_int_equal(qn_iter_end(&it), QN_ERROR_INVALID);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(grouping_gives_each_base_one_batch),
        WORLD_TEST(a_very_long_stretch_is_shared_throughout),
        STORAGE_TESTS(changes_travel_with_their_rows),
        STORAGE_TESTS(batches_follow_from_the_world_alone),
        WORLD_TEST(a_restore_brings_back_the_order),
        WORLD_TEST(grouping_waits_for_the_end_of_a_loop),
        WORLD_TEST(without_memory_no_row_moves),
        STORAGE_TESTS(an_update_reads_a_shared_value),
        WORLD_TEST(a_parallel_system_matches_only_heirs),
        WORLD_TEST(mistakes_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
