// Queries that run parents first or fetch from targets keep their rows up to date as the world
// changes. Whatever led to a state, they must run as a query does that is made in that state.
#include "support/fixture.h"
#include "support/instructions.h"
#include "support/random.h"

#include <quoin/checkpoint.h>
#include <quoin/snapshot.h>
#ifdef WITH_SCENES
#include <quoin/scene.h>
#endif

#include <stdio.h>
#include <stdlib.h>

QN_COMPONENT(Place, (int32_t, x));
QN_COMPONENT(Tint, (int32_t, shade));
QN_TAG(Red);
QN_TAG(Rare);
QN_TAG(Follows); // a relation that may have cycles

enum {
    POOL = 120,
    MOST_ROWS = 1024
};

typedef struct subject {
    const char *text;
    const char *order;    // the relation whose parents go first, if any
    const char *relation; // that its last fetch follows, if any
    bool ancestor;
    bool tint; // whether it fetches that, or else Place
} subject;

static const subject subjects[] = {
    {"mut Place ?ChildOf:Place", "ChildOf", "ChildOf", false, false},
    {"mut Place ChildOf:Place", "ChildOf", "ChildOf", false, false},
    {"mut Place ChildOf+:Place, !Red", "ChildOf", "ChildOf", true, false},
    {"Place ?ChildOf+:Tint", NULL, "ChildOf", true, true},
    {"Place ChildOf:Tint, !Rare", NULL, "ChildOf", false, true},
    {"Place ?Follows:Tint", "ChildOf", "Follows", false, true},
    {"mut Place ?Follows:Place", "Follows", "Follows", false, false},
    {"Place", "ChildOf", NULL, false, false},
};

typedef struct visit {
    qn_entity entity;
    const void *fetched;
    size_t batch;
} visit;

typedef struct forest {
    qn_world *world;
    random_source random;
    qn_entity pool[POOL];
    qn_query *queries[COUNT_OF(subjects)];
    qn_checkpoint *checkpoint;
    void *snapshot;
    size_t snapshot_length;
} forest;

static qn_component relation_named(const char *name) {
    return name[0] == 'C' ? QN_ID(ChildOf) : QN_ID(Follows);
}

static qn_query *make_query(qn_world *world, const subject *s) {
    qn_query_desc desc = {.text = s->text};
    if (s->order != NULL) {
        desc.parents_first = relation_named(s->order);
    }
    qn_query *query = qn_query_create(world, &desc);
    assert_non_null(query);
    return query;
}

static size_t run(qn_query *query, const subject *s, visit *visits) {
    size_t count = 0;
    size_t batch = 0;
    qn_iter it = qn_query_iter(query);
    for (; qn_next(&it); batch++) {
        for (size_t i = 0; i < it.count; i++) {
            assert_true(count < MOST_ROWS);
            const void *fetched = s->relation != NULL ? qn_iter_item(&it, 1, i) : NULL;
            visits[count++] = (visit){it.entities[i], fetched, batch};
        }
    }
    assert_ok(it.status);
    return count;
}

static const void *expected_fetch(const qn_world *world, const subject *s, qn_entity entity) {
    qn_walk up = qn_ancestors_id(world, entity, relation_named(s->relation));
    qn_entity target = qn_target_id(world, entity, relation_named(s->relation));
    while (target != 0) {
        const void *value = qn_get(world, target, Place);
        if (s->tint) {
            value = qn_get(world, target, Tint);
        }
        if (value != NULL || !s->ancestor) {
            return value;
        }
        target = qn_walk_next(&up) ? up.entity : 0;
    }
    return NULL;
}

static void check_parents_come_first(const qn_world *world, const visit *visits, size_t count) {
    size_t batch_of[MOST_ROWS] = {0}; // by slot, and plus one
    for (size_t i = 0; i < count; i++) {
        assert_true(qn_entity_slot(visits[i].entity) < MOST_ROWS);
        batch_of[qn_entity_slot(visits[i].entity)] = visits[i].batch + 1;
    }
    for (size_t i = 0; i < count; i++) {
        for (qn_walk up = qn_ancestors(world, visits[i].entity, ChildOf); qn_walk_next(&up);) {
            assert_true(batch_of[qn_entity_slot(up.entity)] <= visits[i].batch);
        }
    }
}

static void check_query(const forest *f, size_t index) {
    static visit kept[MOST_ROWS];
    static visit fresh[MOST_ROWS];
    const subject *s = &subjects[index];
    size_t count = run(f->queries[index], s, kept);
    for (size_t i = 0; s->relation != NULL && i < count; i++) {
        assert_ptr_equal(kept[i].fetched, expected_fetch(f->world, s, kept[i].entity));
    }
    if (s->order != NULL && relation_named(s->order).id == QN_ID(ChildOf).id) {
        check_parents_come_first(f->world, kept, count);
    }
    qn_query *query = make_query(f->world, s);
    assert_int_equal(run(query, s, fresh), count);
    qn_query_destroy(query);
    for (size_t i = 0; i < count; i++) {
        assert_int_equal(kept[i].entity, fresh[i].entity);
        assert_int_equal(kept[i].batch, fresh[i].batch);
    }
}

// A live entity of the pool, which is spawned if need be.
static qn_entity pick(forest *f) {
    qn_entity *entity = &f->pool[random_below(&f->random, POOL)];
    if (!qn_alive(f->world, *entity)) {
        *entity = qn_spawn(f->world, QN(Place));
    }
    return *entity;
}

static bool is_above(const qn_world *world, qn_entity upper, qn_entity lower) {
    while (lower != 0 && lower != upper) {
        lower = qn_target(world, lower, ChildOf);
    }
    return lower != 0;
}

static void toggle(const forest *f, qn_entity entity, qn_component component) {
    if (qn_has_id(f->world, entity, component)) {
        assert_ok(qn_remove_id(f->world, entity, component));
    } else {
        assert_ok(qn_add_id(f->world, entity, component));
    }
}

static void replace_children(forest *f, qn_entity parent) {
    qn_entity children[3];
    size_t count = 0;
    int first = random_below(&f->random, POOL - (int)COUNT_OF(children));
    for (size_t i = 0; i < COUNT_OF(children); i++) {
        qn_entity child = f->pool[(size_t)first + i];
        bool listed = (count > 0 && children[0] == child) || (count > 1 && children[1] == child);
        if (qn_alive(f->world, child) && !listed && !is_above(f->world, child, parent)) {
            children[count++] = child;
        }
    }
    assert_ok(qn_replace(f->world, parent, ChildOf, .entities = children, .count = count));
}

static void change_one(forest *f) {
    qn_world *world = f->world;
    qn_entity entity = pick(f);
    qn_entity other = pick(f);
    switch (random_below(&f->random, 16)) {
    case 0:
        assert_ok(qn_despawn(world, entity));
        break;
    case 1:
        assert_ok(qn_unlink_all(world, entity, ChildOf));
        break;
    case 2:
        toggle(f, entity, QN_ID(Place));
        break;
    case 3:
        toggle(f, entity, QN_ID(Tint));
        break;
    case 4:
        toggle(f, entity, QN_ID(Red));
        break;
    case 5:
        toggle(f, entity, QN_ID(Rare));
        break;
    case 6:
        replace_children(f, entity);
        break;
    case 7:
    case 8:
        assert_ok(qn_link(world, entity, Follows, other));
        break;
    case 9:
        assert_ok(qn_unlink_all(world, entity, Follows));
        break;
    default:
        if (!is_above(world, entity, other)) {
            assert_ok(qn_link(world, entity, ChildOf, other));
        }
    }
}

static void take_or_restore(forest *f) {
    if (f->checkpoint == NULL) {
        f->checkpoint = qn_checkpoint_take(f->world);
        assert_non_null(f->checkpoint);
        return;
    }
    assert_ok(qn_checkpoint_restore(f->world, f->checkpoint));
    qn_checkpoint_destroy(f->checkpoint);
    f->checkpoint = NULL;
}

static void save_or_load(forest *f) {
    if (f->snapshot == NULL) {
        f->snapshot = qn_snapshot_save_bytes(f->world, NULL, &f->snapshot_length);
        assert_non_null(f->snapshot);
        return;
    }
    qn_snapshot_load_desc desc = {
        .bytes = f->snapshot, .length = f->snapshot_length, .replace = true};
    assert_ok(qn_snapshot_load(f->world, &desc));
    qn_memory_resize(f->world, f->snapshot, 0);
    f->snapshot = NULL;
    // No restore goes back past a load.
    qn_checkpoint_destroy(f->checkpoint);
    f->checkpoint = NULL;
}

#ifdef WITH_SCENES
// Loads a random tree, or reloads the world's scene as one, and lets the changes at its entities.
static void reload_scene(forest *f) {
    char text[2048];
    int length = snprintf(text, sizeof text, "entities:\n  n0: {Place: {}}\n");
    for (int i = 1; i < 12; i++) {
        length += snprintf(
            text + length, sizeof text - (size_t)length, "  n%d: {%s: {}, ChildOf: n%d}\n", i,
            random_one_in(&f->random, 4) ? "Tint" : "Place", random_below(&f->random, i));
    }
    qn_scene scene;
    qn_scene_desc desc = {.text = text};
    if (qn_scenes(f->world, &scene, 1) == 0) {
        assert_ok(qn_scene_load(f->world, &desc, &scene));
    } else {
        desc.reset = random_one_in(&f->random, 2);
        assert_ok(qn_scene_reload(f->world, scene, &desc));
    }
    f->pool[random_below(&f->random, POOL)] = qn_scene_find(f->world, scene, "n3");
}
#endif

static void change_much(forest *f) {
    switch (random_below(&f->random, 7)) {
    case 0:
        take_or_restore(f);
        break;
    case 1:
        save_or_load(f);
        break;
    case 2:
        assert_ok(qn_world_shrink(f->world));
        break;
    case 3:
        assert_ok(qn_enable(f->world, pick(f), random_one_in(&f->random, 2)));
        break;
#ifdef WITH_SCENES
    case 4:
    case 5:
        reload_scene(f);
        break;
#endif
    default:
        // More than a trail holds.
        for (int i = 0; i < 100; i++) {
            change_one(f);
        }
    }
}

static void play(uint64_t seed) {
    fixture test = {0};
    fixture_open(&test, NULL);
    forest f = {.world = test.world, .random = {seed}};
    assert_ok(QN_REGISTER(f.world, Place, Tint, Red));
    qn_register(f.world, Rare, .is.sparse = true);
    qn_register(f.world, Follows, .is.relation = true);
    for (size_t i = 0; i < COUNT_OF(subjects); i++) {
        f.queries[i] = make_query(f.world, &subjects[i]);
    }
    for (int step = 0; step < 500; step++) {
        if (random_one_in(&f.random, 25)) {
            change_much(&f);
        }
        for (int left = random_below(&f.random, 4); left > 0; left--) {
            change_one(&f);
        }
        // Each query falls behind by its own amount.
        for (size_t i = 0; i < COUNT_OF(subjects); i++) {
            if (random_one_in(&f.random, 3)) {
                check_query(&f, i);
            }
        }
    }
    qn_checkpoint_destroy(f.checkpoint);
    qn_memory_resize(f.world, f.snapshot, 0);
    fixture_close(&test);
}

static void a_query_that_lives_through_changes_runs_as_a_new_one(void **state) {
    (void)state;
    for (uint64_t seed = 1; seed <= 20; seed++) {
        play(seed);
    }
}

typedef struct grove {
    qn_world *world;
    qn_entity *nodes;
    size_t count;
    size_t rows;
    size_t round;
} grove;

static void count_rows(qn_iter *it, void *context) {
    ((grove *)context)->rows += it->count;
}

// Moves a leaf and a branch, replaces a leaf, and moves a parent to another table.
static bool change_and_step(void *context) {
    grove *g = context;
    qn_entity *leaves = &g->nodes[g->count / 2 + 2 * g->round];
    qn_entity *branches = &g->nodes[g->count / 16 + 2 * g->round];
    qn_link(g->world, leaves[0], ChildOf, branches[0]);
    qn_link(g->world, branches[0], ChildOf, g->nodes[1]);
    qn_despawn(g->world, leaves[1]);
    qn_link(g->world, qn_spawn(g->world, QN(Place)), ChildOf, branches[1]);
    qn_add(g->world, branches[1], Red);
    g->round++;
    g->rows = 0;
    return qn_step(g->world, 1) == QN_OK && g->rows == g->count;
}

static long cost_of_a_step(size_t count) {
    fixture test = {0};
    fixture_open(&test, &(qn_world_desc){.threads = 1});
    grove g = {.world = test.world, .nodes = calloc(count, sizeof(qn_entity)), .count = count};
    assert_non_null(g.nodes);
    assert_ok(QN_REGISTER(g.world, Place, Red));
    for (size_t i = 0; i < count; i++) {
        g.nodes[i] = qn_spawn(g.world, QN(Place));
        assert_ok(i > 0 ? qn_link(g.world, g.nodes[i], ChildOf, g.nodes[(i - 1) / 8]) : QN_OK);
    }
    qn_system_desc system = {"propagate", .query = "mut Place ?ChildOf:Place", .batch = count_rows,
                             .context = &g};
    assert_ok(qn_system_add(g.world, &system));
    assert_true(change_and_step(&g));
    assert_true(change_and_step(&g));
    long cost = count_instructions(change_and_step, &g);
    free(g.nodes);
    fixture_close(&test);
    return cost;
}

// What grows with the tree is a look at one bit for each row.
static void a_few_changes_cost_less_than_an_instruction_a_row(void **state) {
    (void)state;
    need_instruction_counts();
    assert_in_range(cost_of_a_step(41000), 1, cost_of_a_step(1000) + 40000);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_query_that_lives_through_changes_runs_as_a_new_one),
        cmocka_unit_test(a_few_changes_cost_less_than_an_instruction_a_row),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
