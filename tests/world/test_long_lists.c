// Lists of links and trees that are long enough to be worked on in chunks and in bulk.
#include "support/fixture.h"
#include "support/random.h"

QN_COMPONENT(Number, (int32_t, value));

enum {
    POOL = 400
};

typedef struct entity_list {
    qn_entity items[POOL];
    size_t count;
} entity_list;

static bool contains(const entity_list *list, qn_entity entity) {
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] == entity) {
            return true;
        }
    }
    return false;
}

static entity_list children_of(const qn_world *world, qn_entity parent) {
    entity_list list = {.count = 0};
    for (qn_walk child = qn_sources(world, parent, ChildOf); qn_walk_next(&child);) {
        list.items[list.count++] = child.entity;
    }
    return list;
}

static void assert_same_list(const entity_list *actual, const entity_list *expected) {
    assert_int_equal(actual->count, expected->count);
    assert_memory_equal(actual->items, expected->items, actual->count * sizeof(qn_entity));
}

static void append_unlisted(entity_list *to, const entity_list *from, size_t first, size_t end,
                            const entity_list *listed) {
    for (size_t i = first; i < end; i++) {
        if (!contains(listed, from->items[i])) {
            to->items[to->count++] = from->items[i];
        }
    }
}

static void shuffle(entity_list *list, random_source *random) {
    for (int i = POOL - 1; i > 0; i--) {
        int other = random_below(random, i + 1);
        qn_entity swapped = list->items[i];
        list->items[i] = list->items[other];
        list->items[other] = swapped;
    }
}

static void note_unlink(const qn_event *event, void *context) {
    entity_list *unlinked = context;
    unlinked->items[unlinked->count++] = event->entity;
}

static void a_long_splice_drops_the_unlisted_in_their_order(void **state) {
    fixture *test = *state;
    qn_world *world = test->world;
    random_source random = {1};
    const qn_entity parent = qn_spawn(world);
    entity_list listed;
    entity_list unlinked;
    assert_ok(qn_spawn_arrays(world, POOL, listed.items, NULL, 0));
    qn_observer_desc observer = {.on = QN_ON_UNLINK,
                                 .component = QN_ID(ChildOf),
                                 .callback = note_unlink,
                                 .context = &unlinked};
    assert_ok(qn_observer_add(world, &observer));
    for (int round = 0; round < 100; round++) {
        const entity_list old = children_of(world, parent);
        size_t first = round % 2 == 0 ? 0 : (size_t)random_below(&random, (int)old.count + 1);
        size_t end = old.count;
        if (round % 4 > 1) {
            end -= (size_t)random_below(&random, (int)(old.count - first) + 1);
        }
        shuffle(&listed, &random);
        listed.count = (size_t)random_below(&random, round < 75 ? 5 * round + 1 : POOL + 1);

        entity_list expected = {.count = 0};
        entity_list dropped = {.count = 0};
        append_unlisted(&expected, &old, 0, first, &listed);
        append_unlisted(&expected, &listed, 0, listed.count, &dropped);
        append_unlisted(&expected, &old, end, old.count, &listed);
        append_unlisted(&dropped, &old, first, end, &listed);

        unlinked.count = 0;
        assert_ok(qn_splice(world, parent, ChildOf, first, end - first, .entities = listed.items,
                            .count = listed.count));
        const entity_list actual = children_of(world, parent);
        assert_same_list(&actual, &expected);
        assert_same_list(&unlinked, &dropped);
    }
    entity_list twice = children_of(world, parent);
    assert_true(twice.count > 70);
    twice.items[70] = twice.items[3];
    assert_refused(test, qn_replace(world, parent, ChildOf, .entities = twice.items, .count = 71),
                   QN_ERROR_CONFLICT, "is listed twice");
    // The observer's list does not last until the world's end.
    unlinked.count = 0;
    assert_ok(qn_despawn(world, parent));
}

static void ignore_event(const qn_event *event, void *context) {
    (void)event;
    (void)context;
}

// Despawns branches of a random tree, and returns the rows that are left, and then new handles.
static entity_list prune(uint64_t seed, bool observed) {
    fixture test = {0};
    fixture_open(&test, NULL);
    qn_world *world = test.world;
    random_source random = {seed};
    assert_ok(QN_REGISTER(world, Number));
    qn_observer_desc observer = {
        .on = QN_ON_UNLINK, .component = QN_ID(ChildOf), .callback = ignore_event};
    assert_ok(observed ? qn_observer_add(world, &observer) : QN_OK);
    qn_entity nodes[POOL];
    for (int32_t i = 0; i < POOL; i++) {
        nodes[i] = qn_spawn(world, QN(Number, {i}));
        if (i >= 8) {
            assert_ok(qn_link(world, nodes[i], ChildOf, nodes[random_below(&random, i)]));
        }
    }
    assert_ok(qn_despawn_many(world, &nodes[5], 12));

    entity_list left = {.count = 0};
    for (qn_iter it = qn_query_iter(fixture_query(&test, "Number")); qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            assert_int_equal(nodes[qn_read(&it, Number)[i].value], it.entities[i]);
            assert_int_equal(children_of(world, it.entities[i]).count,
                             qn_source_count(world, it.entities[i], ChildOf));
            left.items[left.count++] = it.entities[i];
        }
    }
    while (left.count < POOL) {
        left.items[left.count++] = qn_spawn(world);
    }
    fixture_close(&test);
    return left;
}

static void a_despawn_of_branches_leaves_the_same_world_whether_observed_or_not(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 10; seed++) {
        const entity_list unobserved = prune(seed, false);
        const entity_list observed = prune(seed, true);
        assert_same_list(&unobserved, &observed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        WORLD_TEST(a_long_splice_drops_the_unlisted_in_their_order),
        cmocka_unit_test(a_despawn_of_branches_leaves_the_same_world_whether_observed_or_not),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
