// A live prefab is edited at random, between play, clones, undos, restores and new worlds.
//
// An instance that is played has a twin, which is a scene of the same text and is played alike. The
// two must stay equal. An instance that is left alone must equal a fresh spawn with its overrides.
#include "loading.h"
#include "support/random.h"

#include <quoin/checkpoint.h>
#include <quoin/history.h>
#include <quoin/prefab.h>
#include <quoin/snapshot.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    NODES = 7, // the first is the root
    PLAYED = 3,
    IDLE = 4,
    MOST = 64, // entities in an instance, with those that the game adds
    ROUNDS = 30,
    NONE = -1,
};

QN_COMPONENT(Ref, (qn_entity, who), (qn_string, note), (int32_t, count));
QN_COMPONENT(Likes, (int32_t, weight));
QN_COMPONENT(Stamp, (int32_t, round)); // only the game gives it, so it shows whose handle was kept

typedef struct node {
    bool there;
    bool has_id;
    int key;
    int was; // or zero
    int parent;
    int rank;
    bool has_stats;
    int stats[2];
    bool has_mood;
    int who; // NONE for no Ref
    int note;
    int count;
    int likes[NODES]; // weights, or zero
} node;

typedef struct prefab_file {
    node nodes[NODES];
    int field_name; // of the first field of Stats
    bool field_renamed;
    int extra_fields;
    int mood_name; // of the one enumerator that is in use
    int next_key;
} prefab_file;

// What goes back in time with the world.
typedef struct cast {
    prefab_file file;
    qn_entity played[PLAYED];
    qn_entity hosts[PLAYED]; // of their twins
    qn_entity idle[IDLE];
} cast;

typedef struct model {
    fixture *test;
    random_source random;
    qn_prefab *prefab;
    cast now;
    qn_checkpoint *checkpoint;
    cast at_checkpoint;
    int round;
} model;

static int below(model *m, int limit) {
    return random_below(&m->random, limit);
}

static int some_node(model *m) {
    int index = below(m, NODES);
    while (!m->now.file.nodes[index].there) {
        index = below(m, NODES);
    }
    return index;
}

static bool is_below(const prefab_file *file, int index, int ancestor) {
    while (index != NONE && index != ancestor) {
        index = file->nodes[index].parent;
    }
    return index != NONE;
}

static void write_node(draft *text, const prefab_file *file, int index) {
    const node *n = &file->nodes[index];
    draft_add(text, "n%d: {", n->key);
    if (n->has_id) {
        draft_add(text, "id: i%d, ", index);
    }
    if (n->was != 0) {
        draft_add(text, "was: n%d, ", n->was);
    }
    if (n->has_stats) {
        draft_add(text, "Stats: [%d, %d], ", n->stats[0], n->stats[1]);
    }
    if (n->has_mood) {
        draft_add(text, "Mood: m%d, ", file->mood_name);
    }
    if (n->who != NONE && file->nodes[n->who].there) {
        draft_add(text, "Ref: [n%d, t%d, %d], ", file->nodes[n->who].key, n->note, n->count);
    }
    draft_add(text, "Likes: [");
    for (int i = 0; i < NODES; i++) {
        const int other = (i + n->rank) % NODES;
        if (n->likes[other] != 0 && file->nodes[other].there) {
            draft_add(text, "{to: n%d, weight: %d}, ", file->nodes[other].key, n->likes[other]);
        }
    }
    draft_add(text, "], children: {");
    for (int place = 0; place < NODES * NODES; place++) {
        const node *child = &file->nodes[place % NODES];
        if (child->there && child->parent == index && child->rank == place / NODES) {
            write_node(text, file, place % NODES);
        }
    }
    draft_add(text, "}}, ");
}

// The caller frees it.
static char *write_prefab(const prefab_file *file) {
    draft text = {0};
    draft_add(&text, "types:\n  Mood: {now: {enum: [calm, m%d]}}\n", file->mood_name);
    draft_add(&text, "  Stats: {a%d: {type: i32", file->field_name);
    if (file->field_renamed) {
        draft_add(&text, ", was: a%d", file->field_name - 1);
    }
    draft_add(&text, "}, b: i32");
    for (int i = 0; i < file->extra_fields; i++) {
        draft_add(&text, ", x%d: {type: i32, default: %d}", i, i + 1);
    }
    draft_add(&text, "}\nentities: {");
    write_node(&text, file, 0);
    draft_add(&text, "}\n");
    return text.text;
}

static void add_or_drop_node(model *m) {
    prefab_file *file = &m->now.file;
    const int index = 1 + below(m, NODES - 1);
    node *n = &file->nodes[index];
    if (!n->there) {
        const int parent = some_node(m);
        *n = (node){true, below(m, 2) == 0, file->next_key++, .parent = parent, .who = NONE};
        return;
    }
    n->there = false;
    for (int i = 0; i < NODES; i++) {
        if (file->nodes[i].parent == index) {
            file->nodes[i].parent = n->parent;
        }
    }
}

static void edit_shape(model *m) {
    prefab_file *file = &m->now.file;
    const int index = some_node(m);
    const int other = some_node(m);
    node *n = &file->nodes[index];
    switch (below(m, 10)) {
    case 0:
        n->was = below(m, 2) == 0 && n->was == 0 ? n->key : 0;
        n->key = file->next_key++;
        break;
    case 1:
        if (!is_below(file, other, index)) {
            n->parent = other;
        }
        break;
    case 2:
        n->rank = below(m, NODES);
        break;
    case 3:
        n->has_stats = index == 0 || !n->has_stats;
        break;
    case 4:
        n->who = below(m, 4) == 0 ? NONE : other;
        n->note = below(m, 2);
        break;
    case 5:
        n->likes[other] = below(m, 3);
        break;
    case 6:
        n->has_mood = !n->has_mood;
        break;
    default:
        add_or_drop_node(m);
    }
}

static void edit_types(model *m) {
    prefab_file *file = &m->now.file;
    const int choice = below(m, 3);
    file->field_renamed = choice == 0;
    file->field_name += choice == 0;
    file->mood_name += choice == 1;
    if (choice == 2) {
        file->extra_fields = (file->extra_fields + 1) % 3;
    }
    // No checkpoint outlasts a migration.
    qn_checkpoint_destroy(m->checkpoint);
    m->checkpoint = NULL;
}

// Half of all edits change only numbers, which takes the shortcut.
static void edit_prefab(model *m) {
    prefab_file *file = &m->now.file;
    file->field_renamed = false;
    for (int i = 0; i < NODES; i++) {
        file->nodes[i].was = 0;
    }
    for (int edits = below(m, 4); edits > 0; edits--) {
        node *n = &file->nodes[below(m, 3) == 0 ? 0 : some_node(m)];
        const int field = below(m, 3);
        *(field == 2 ? &n->count : &n->stats[field]) = below(m, 3);
    }
    if (below(m, 2) == 0) {
        return;
    }
    for (int edits = below(m, 6); edits > 0; edits--) {
        edit_shape(m);
    }
    if (below(m, 4) == 0) {
        edit_types(m);
    }
}

// Parents first. Returns how many there are.
static int list_tree(const qn_world *world, qn_entity root, qn_entity *entities) {
    int count = 1;
    entities[0] = root;
    for (qn_walk walk = qn_descendants(world, root, ChildOf); qn_walk_next(&walk);) {
        assert_in_range(count, 0, MOST - 1);
        entities[count++] = walk.entity;
    }
    return count;
}

// An entity's place in the tree. One that is elsewhere is a fault.
static int place_of(const qn_world *world, const qn_entity *tree, int count, qn_entity entity) {
    if (!qn_alive(world, entity)) {
        return NONE;
    }
    for (int i = 0; i < count; i++) {
        if (tree[i] == entity) {
            return i;
        }
    }
    fail_test("an instance refers to an entity of another");
}

// The caller frees it.
static char *describe(fixture *test, qn_entity root) {
    static const char *const plain[] = {"Name", "Stats", "Mood", "Stamp"};
    const qn_world *world = test->world;
    qn_entity tree[MOST];
    const int count = list_tree(world, root, tree);
    draft text = {0};
    for (int i = 0; i < count; i++) {
        const qn_entity parent = i > 0 ? qn_target(world, tree[i], ChildOf) : 0;
        draft_add(&text, "\n%d under %d", i, place_of(world, tree, count, parent));
        for (size_t j = 0; j < COUNT_OF(plain); j++) {
            const void *value = value_of(test, tree[i], plain[j]);
            if (value != NULL) {
                char *dumped = dump_value(info_of(test, plain[j])->type, value);
                draft_add(&text, " %s", dumped);
                free(dumped);
            }
        }
        const Ref *ref = qn_get(world, tree[i], Ref);
        if (ref != NULL) {
            draft_add(&text, " to %d %s %d", place_of(world, tree, count, ref->who), ref->note,
                      ref->count);
        }
        for (qn_walk liked = qn_targets(world, tree[i], Likes); qn_walk_next(&liked);) {
            draft_add(&text, " likes %d by %d", place_of(world, tree, count, liked.entity),
                      ((const Likes *)liked.data)->weight);
        }
    }
    return text.text;
}

static void assert_alike(fixture *test, qn_entity instance, qn_entity expected) {
    char *texts[] = {describe(test, instance), describe(test, expected)};
    assert_same_text(texts[0], texts[1]);
    free(texts[0]);
    free(texts[1]);
}

static qn_entity twin_of(const model *m, int which) {
    qn_walk top = qn_sources(m->test->world, m->now.hosts[which], ChildOf);
    assert_true(qn_walk_next(&top));
    return top.entity;
}

static bool is_within(const qn_world *world, qn_entity entity, qn_entity ancestor) {
    while (entity != 0 && entity != ancestor) {
        entity = qn_target(world, entity, ChildOf);
    }
    return entity != 0;
}

// The same random numbers make the same move in an instance and in its twin.
static void play_move(model *m, qn_entity root, random_source random) {
    qn_world *world = m->test->world;
    qn_entity tree[MOST];
    const int count = list_tree(world, root, tree);
    const qn_entity entity = tree[random_below(&random, count)];
    const qn_entity other = tree[random_below(&random, count)];
    const qn_component_info *stats = info_of(m->test, "Stats");
    int32_t *fields = qn_get_mut_id(world, entity, stats->component, stats->type->size);
    switch (random_below(&random, 10)) {
    case 0:
        assert_ok(entity != root ? qn_despawn(world, entity) : QN_OK);
        break;
    case 1:
        assert_ok(is_within(world, other, entity) ? QN_OK : qn_link(world, entity, ChildOf, other));
        break;
    case 2:
        assert_ok(qn_link(world, qn_spawn(world, QN(Name, {"extra"})), ChildOf, entity));
        break;
    case 3:
        assert_ok(qn_remove_id(world, entity, stats->component));
        break;
    case 4:
        assert_ok(qn_set(world, entity, Ref, {other, "played", 7}));
        break;
    case 5:
        assert_ok(qn_link(world, entity, Likes, other, {9}));
        break;
    case 6:
        assert_ok(qn_unlink_all(world, entity, Likes));
        break;
    default:
        if (fields != NULL) {
            const int field = random_below(&random, 2);
            fields[field] = random_below(&random, 5);
        }
    }
    for (int i = 0; i < count; i++) {
        if (qn_alive(world, tree[i])) {
            assert_ok(qn_set(world, tree[i], Stamp, {m->round}));
        }
    }
}

static void play_on(model *m) {
    for (int moves = below(m, 6); moves > 0; moves--) {
        const int which = below(m, PLAYED);
        const random_source random = {random_bits(&m->random)};
        play_move(m, m->now.played[which], random);
        play_move(m, twin_of(m, which), random);
    }
}

// Two bits of `which` say whether it overrides the first field of Stats, and the name.
static qn_entity spawn_idle(model *m, const qn_prefab *prefab, int which) {
    const qn_component_info *stats = info_of(m->test, "Stats");
    int32_t fields[4];
    memcpy(fields, qn_prefab_get_id(prefab, stats->component, stats->type->size),
           stats->type->size);
    fields[0] = 100;
    const qn_value values[] = {{stats->component, stats->type->size, fields}, QN(Name, {"mine"})};
    const size_t first = which % 2 == 1 ? 0 : 1;
    const size_t end = which / 2 == 1 ? 2 : 1;
    const qn_entity root =
        qn_prefab_spawn_values(m->test->world, prefab, values + first, end - first);
    assert_int_not_equal(root, 0);
    return root;
}

static void spawn_played(model *m, int which) {
    qn_world *world = m->test->world;
    char *text = write_prefab(&m->now.file);
    m->now.played[which] = qn_prefab_spawn(world, m->prefab);
    m->now.hosts[which] = qn_spawn(world);
    load_with(m->test, (qn_scene_desc){.text = text, .under = m->now.hosts[which]});
    free(text);
}

// One instance of each kind makes way for a new spawn, or for its own clone.
static void replace_some(model *m) {
    qn_world *world = m->test->world;
    const int played = below(m, PLAYED);
    const int idle = below(m, IDLE);
    const qn_entity old[] = {m->now.played[played], m->now.hosts[played], m->now.idle[idle]};
    if (below(m, 2) == 0) {
        spawn_played(m, played);
        m->now.idle[idle] = spawn_idle(m, m->prefab, idle);
    } else {
        m->now.played[played] = qn_clone(world, old[0]);
        m->now.hosts[played] = qn_clone(world, old[1]);
        m->now.idle[idle] = qn_clone(world, old[2]);
    }
    assert_ok(qn_despawn_many(world, old, COUNT_OF(old)));
}

static void open_world(model *m) {
    m->test = malloc(sizeof *m->test);
    assert_non_null(m->test);
    fixture_open(m->test, NULL);
    QN_REGISTER(m->test->world, Stamp);
    qn_register(m->test->world, Ref, .is.sparse = below(m, 2) == 0);
    qn_register(m->test->world, Likes, .is = {.relation = true, .many = true});
}

static void load_prefab(model *m) {
    char *text = write_prefab(&m->now.file);
    m->prefab = qn_prefab_load(m->test->world,
                               &(qn_scene_desc){.path = "prefab", .text = text, .live = true});
    assert_non_null(m->prefab);
    free(text);
}

static void close_world(const model *m) {
    qn_prefab_destroy(m->prefab);
    fixture_close(m->test);
    free(m->test);
}

// The new world loads the prefab before the snapshot, or after.
static void move_to_new_world(model *m) {
    const model old = *m;
    qn_snapshot_load_desc desc = {.replace = true};
    void *bytes = qn_snapshot_save_bytes(old.test->world, NULL, &desc.length);
    desc.bytes = bytes;
    m->checkpoint = NULL;
    open_world(m);
    const bool is_first = below(m, 2) == 0;
    if (is_first) {
        load_prefab(m);
    }
    assert_ok(qn_snapshot_load(m->test->world, &desc));
    if (!is_first) {
        load_prefab(m);
    }
    qn_memory_resize(old.test->world, bytes, 0);
    close_world(&old);
}

static void take_or_restore_checkpoint(model *m) {
    if (m->checkpoint == NULL) {
        m->checkpoint = qn_checkpoint_take(m->test->world);
        m->at_checkpoint = m->now;
        return;
    }
    assert_ok(qn_checkpoint_restore(m->test->world, m->checkpoint));
    m->now = m->at_checkpoint;
}

// Any of them may be the one that migrates a type under the others.
static void reload_all(model *m) {
    char *text = write_prefab(&m->now.file);
    const qn_scene_desc desc = {.text = text, .reset = below(m, 10) == 0};
    qn_scene scenes[PLAYED];
    assert_int_equal(qn_scenes(m->test->world, scenes, PLAYED), PLAYED);
    const int first = below(m, PLAYED + 1);
    for (int i = 0; i <= PLAYED; i++) {
        const int turn = (first + i) % (PLAYED + 1);
        const qn_status status = turn == PLAYED
                                     ? qn_prefab_reload(m->prefab, &desc)
                                     : qn_scene_reload(m->test->world, scenes[turn], &desc);
        if (status != QN_OK) {
            fail_test("%s\n%s", qn_last_error(m->test->world)->message, text);
        }
    }
    free(text);
}

static void check_instances(model *m) {
    for (int i = 0; i < PLAYED; i++) {
        assert_alike(m->test, m->now.played[i], twin_of(m, i));
    }
    char *text = write_prefab(&m->now.file);
    qn_prefab *plain = qn_prefab_load(m->test->world, &(qn_scene_desc){.text = text});
    for (int i = 0; i < IDLE; i++) {
        const qn_entity fresh = spawn_idle(m, plain, i);
        assert_alike(m->test, m->now.idle[i], fresh);
        assert_ok(qn_despawn(m->test->world, fresh));
    }
    qn_prefab_destroy(plain);
    free(text);
}

// The edit is undone, and then left so, redone, or applied by another reload.
static void edit_and_undo(model *m) {
    qn_world *world = m->test->world;
    const prefab_file before = m->now.file;
    edit_prefab(m);
    const prefab_file after = m->now.file;
    assert_ok(qn_history_clear(world));
    assert_ok(qn_history_begin(world, &(qn_history_desc){.name = "reload"}));
    reload_all(m);
    assert_ok(qn_history_end(world));
    if (qn_history_get_info(world).count == 0) {
        return;
    }
    assert_ok(qn_history_undo(world));
    m->now.file = before;
    const qn_entity fresh = spawn_idle(m, m->prefab, 0);
    assert_alike(m->test, fresh, m->now.idle[0]);
    assert_ok(qn_despawn(world, fresh));
    check_instances(m);
    const int choice = below(m, 3);
    if (choice == 1) {
        m->now.file = after;
        assert_ok(qn_history_redo(world));
    } else if (choice == 2) {
        m->now.file = after;
        reload_all(m);
    }
}

static void run_seed(uint64_t seed) {
    model m = {.random = {seed}, .now.file = {.next_key = 2}};
    m.now.file.nodes[0] = (node){true, true, 1, .parent = NONE, .has_stats = true, .who = NONE};
    for (int i = 0; i < 20; i++) {
        edit_shape(&m);
    }
    open_world(&m);
    load_prefab(&m);
    for (int i = 0; i < PLAYED; i++) {
        spawn_played(&m, i);
    }
    for (int i = 0; i < IDLE; i++) {
        m.now.idle[i] = spawn_idle(&m, m.prefab, i);
    }
    for (m.round = 0; m.round < ROUNDS; m.round++) {
        play_on(&m);
        if (below(&m, 5) == 0) {
            edit_and_undo(&m);
        } else {
            edit_prefab(&m);
            reload_all(&m);
        }
        if (below(&m, 4) == 0) {
            take_or_restore_checkpoint(&m);
        }
        if (below(&m, 12) == 0) {
            move_to_new_world(&m);
        }
        if (below(&m, 3) == 0) {
            replace_some(&m);
        }
        check_instances(&m);
    }
    close_world(&m);
}

// QUOIN_SEEDS asks for a longer search.
static void instances_follow_as_a_scene_would_and_equal_a_fresh_spawn(void **state) {
    (void)state;
    const char *wanted = getenv("QUOIN_SEEDS");
    const uint64_t seeds = wanted != NULL ? strtoull(wanted, NULL, 10) : 15;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        run_seed(seed);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(instances_follow_as_a_scene_would_and_equal_a_fresh_spawn)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
