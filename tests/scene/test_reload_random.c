// Random edits of a scene, with random play between the reloads, against the table of rules.
#include "loading.h"
#include "support/random.h"

#include <stdlib.h>
#include <string.h>

QN_COMPONENT(Pair, (int32_t, a), (int32_t, b));
QN_COMPONENT(Ref, (qn_entity, who));
QN_COMPONENT(Likes, (int32_t, weight));
QN_TAG(Aims);

enum {
    LISTED = 9,       // entities that the file may list
    ALL = LISTED + 3, // with those that the game adds
    HOST = ALL,
    NONE = -1,
    LOST = -2, // a reference to something that has no number any more
};

// One entity, in a file or in the world. Others are given by number.
typedef struct thing {
    bool there;
    bool has_pair;
    bool has_ref;
    int a;
    int b;
    int who;
    int parent;
    int aims;
    int likes[ALL]; // weights, or zero
} thing;

typedef struct version {
    thing things[ALL];
    int keys[LISTED];
    int renamed_from[LISTED]; // or zero
    int rank[LISTED];         // orders siblings, and lists of links
    int extra_fields;         // of the type that the file defines
} version;

typedef struct game {
    fixture test;
    random_source random;
    qn_scene scene;
    qn_entity handles[ALL + 1];
    bool unborn[LISTED];
    int events[ALL + 1];
    int next_key;
    version file;
} game;

static bool is_within(const thing *things, int entity, int ancestor) {
    for (int steps = 0; entity >= 0 && entity < ALL && steps <= ALL; steps++) {
        if (entity == ancestor) {
            return true;
        }
        entity = things[entity].parent;
    }
    return false;
}

static int pick(game *g, const thing *things, int count, int otherwise) {
    int entity = random_below(&g->random, count + 1);
    return entity < count && things[entity].there ? entity : otherwise;
}

static void drop_from_file(version *file, int dropped) {
    file->things[dropped].there = false;
    for (thing *t = file->things; t < file->things + LISTED; t++) {
        t->parent = t->parent == dropped ? file->things[dropped].parent : t->parent;
        t->who = t->who == dropped ? NONE : t->who;
        t->aims = t->aims == dropped ? NONE : t->aims;
        t->likes[dropped] = 0;
    }
}

static void edit_file(game *g, version *file, const version *old) {
    int i = random_below(&g->random, LISTED);
    int other = pick(g, file->things, LISTED, NONE);
    int number = 1 + random_below(&g->random, 3);
    thing *t = &file->things[i];
    if (!t->there) {
        if (!old->things[i].there) {
            *t = (thing){.there = true,
                         .has_pair = true,
                         .who = NONE,
                         .parent = other == NONE ? HOST : other,
                         .aims = NONE};
            file->keys[i] = ++g->next_key;
        }
        return;
    }
    switch (random_below(&g->random, 13)) {
    case 0:
        drop_from_file(file, i);
        break;
    case 1:
        t->has_pair = !t->has_pair;
        break;
    case 2:
        t->a = number;
        break;
    case 3:
        t->b = number - 1;
        break;
    case 4:
        t->has_ref = number > 1;
        t->who = other;
        break;
    case 5:
    case 6:
        t->parent = other == NONE ? HOST : is_within(file->things, other, i) ? t->parent : other;
        break;
    case 7:
        t->aims = other;
        break;
    case 8:
    case 9:
        t->likes[other == NONE ? i : other] = number - 1;
        break;
    case 10:
        file->renamed_from[i] = old->things[i].there ? old->keys[i] : 0;
        file->keys[i] = ++g->next_key;
        break;
    case 11:
        file->extra_fields = number - 1;
        break;
    default:
        file->rank[i] = random_below(&g->random, 1000) * LISTED + i;
    }
}

static int next_by_rank(const version *file, int after) {
    int next = NONE;
    for (int i = 0; i < LISTED; i++) {
        if (file->things[i].there && (after == NONE || file->rank[i] > file->rank[after]) &&
            (next == NONE || file->rank[i] < file->rank[next])) {
            next = i;
        }
    }
    return next;
}

static void write_children(draft *text, const version *file, int parent) {
    for (int i = NONE; (i = next_by_rank(file, i)) != NONE;) {
        const thing *t = &file->things[i];
        if (t->parent != parent) {
            continue;
        }
        draft_add(text, "k%d: {Own: {n: %d}, ", file->keys[i], i);
        if (file->renamed_from[i] != 0) {
            draft_add(text, i % 2 == 0 ? "was: k%d, " : "", file->renamed_from[i]);
        }
        draft_add(text, i % 2 == 1 ? "id: e%d, " : "", i);
        draft_add(text,
                  !t->has_pair ? ""
                  : t->b == 0  ? "Pair: {a: %d}, "
                               : "Pair: [%d, %d], ",
                  t->a, t->b);
        draft_add(text,
                  !t->has_ref      ? ""
                  : t->who == NONE ? "Ref: {}, "
                                   : "Ref: k%d, ",
                  t->who == NONE ? 0 : file->keys[t->who]);
        draft_add(text, t->aims == NONE ? "" : "Aims: k%d, ",
                  t->aims == NONE ? 0 : file->keys[t->aims]);
        draft_add(text, "Likes: [");
        for (int j = NONE; (j = next_by_rank(file, j)) != NONE;) {
            draft_add(text, t->likes[j] == 0 ? "" : "{to: k%d, weight: %d}, ", file->keys[j],
                      t->likes[j]);
        }
        draft_add(text, "], children: {");
        write_children(text, file, i);
        draft_add(text, "}},\n");
    }
}

static char *write_file(const version *file) {
    static const char *const fields[] = {"", "s: {type: string, default: x}, ",
                                         "l: [f32], z: {type: u8, default: 2}, "};
    draft text = {0};
    draft_add(&text, "types: {Own: {%sn: i32}}\nentities: {", fields[file->extra_fields]);
    write_children(&text, file, HOST);
    draft_add(&text, "}\n");
    return text.text;
}

static int number_of(const game *g, qn_entity entity) {
    for (int i = 0; entity != 0 && i <= HOST; i++) {
        if (g->handles[i] == entity) {
            return i;
        }
    }
    return entity == 0 ? NONE : LOST;
}

static void count_event(const qn_event *event, void *context) {
    game *g = context;
    int number = number_of(g, event->entity);
    g->events[number >= 0 ? number : HOST]++;
}

static void find_handles(game *g) {
    for (int i = 0; i < LISTED; i++) {
        draft key = {0};
        draft_add(&key, "k%d", g->file.keys[i]);
        qn_entity found =
            g->file.things[i].there ? qn_scene_find(g->test.world, g->scene, key.text) : 0;
        g->handles[i] = found != 0 ? found : g->handles[i];
        free(key.text);
    }
}

static void open_game(game *g, uint64_t seed, const version *file) {
    *g = (game){.random = {seed}};
    fixture_open(&g->test, NULL);
    qn_world *world = g->test.world;
    qn_register(world, Pair, .is.sparse = seed % 2);
    qn_register(world, Ref, .is.sparse = seed % 3 == 0);
    qn_register(world, Likes, .is = {.relation = true, .many = true});
    qn_register(world, Aims, .is.relation = true);
    const qn_observer_desc observers[] = {{.on = QN_ON_SET, .component = QN_ID(Pair)},
                                          {.on = QN_ON_REMOVE, .component = QN_ID(Pair)},
                                          {.on = QN_ON_SET, .component = QN_ID(Ref)},
                                          {.on = QN_ON_LINK, .component = QN_ID(ChildOf)},
                                          {.on = QN_ON_LINK, .component = QN_ID(Aims)},
                                          {.on = QN_ON_UNLINK, .component = QN_ID(Aims)},
                                          {.on = QN_ON_SET, .component = QN_ID(Likes)},
                                          {.on = QN_ON_UNLINK, .component = QN_ID(Likes)}};
    for (size_t i = 0; i < COUNT_OF(observers); i++) {
        qn_observer_desc observer = observers[i];
        observer.callback = count_event;
        observer.context = g;
        assert_ok(qn_observer_add(world, &observer));
    }
    const qn_component logged[] = {QN_ID(ChildOf), QN_ID(Likes), QN_ID(Pair)};
    assert_non_null(qn_log_create(world, &(qn_log_desc){logged, COUNT_OF(logged), true, true}));
    g->handles[HOST] = qn_spawn(world, QN(Name, {"host"}));
    for (int i = 0; i < LISTED; i++) {
        g->file.rank[i] = i;
    }
    for (int i = 0; file == NULL && i < 30; i++) {
        edit_file(g, &g->file, &(version){0});
    }
    g->file = file != NULL ? *file : g->file;
    char *text = write_file(&g->file);
    g->scene = load_with(&g->test, (qn_scene_desc){.text = text, .under = g->handles[HOST]});
    free(text);
    find_handles(g);
}

static void observe(const game *g, thing *things) {
    const qn_world *world = g->test.world;
    memset(things, 0, ALL * sizeof *things);
    for (int i = 0; i < ALL; i++) {
        qn_entity entity = g->handles[i];
        thing *t = &things[i];
        t->there = qn_alive(world, entity);
        if (!t->there) {
            continue;
        }
        const Pair *pair = qn_get(world, entity, Pair);
        const Ref *ref = qn_get(world, entity, Ref);
        t->has_pair = pair != NULL;
        t->a = pair != NULL ? pair->a : 0;
        t->b = pair != NULL ? pair->b : 0;
        t->has_ref = ref != NULL;
        t->who = ref != NULL && qn_alive(world, ref->who) ? number_of(g, ref->who) : NONE;
        t->parent = number_of(g, qn_target(world, entity, ChildOf));
        t->aims = number_of(g, qn_target(world, entity, Aims));
        for (qn_walk liked = qn_targets(world, entity, Likes); qn_walk_next(&liked);) {
            t->likes[number_of(g, liked.entity)] = ((const Likes *)liked.data)->weight;
        }
    }
}

static void play(game *g) {
    qn_world *world = g->test.world;
    thing live[ALL];
    observe(g, live);
    int i = random_below(&g->random, ALL);
    int j = pick(g, live, ALL, HOST);
    qn_entity entity = g->handles[i];
    qn_entity other = g->handles[j];
    if (!live[i].there) {
        if (i >= LISTED) {
            g->handles[i] = qn_spawn(world, QN(Name, {"added"}));
            assert_ok(qn_link(world, g->handles[i], ChildOf, other));
        }
        return;
    }
    int action = random_below(&g->random, 20);
    assert_ok(
        action == 0  ? qn_despawn(world, entity)
        : action < 3 ? qn_remove(world, entity, Pair)
        : action < 6
            ? qn_set(world, entity, Pair, {action % 2 ? 7 : live[i].a, action > 3 ? 8 : live[i].b})
        : action < 8  ? qn_set(world, entity, Ref, {other})
        : action < 9  ? qn_remove(world, entity, Ref)
        : action < 13 ? (is_within(live, j, i) ? QN_OK : qn_link(world, entity, ChildOf, other))
        : action < 14 ? qn_unlink(world, entity, ChildOf, 0)
        : action < 16 ? qn_link(world, entity, Aims, other)
        : action < 17 ? qn_unlink(world, entity, Aims, 0)
        : action < 19 ? (j == HOST ? QN_OK : qn_link(world, entity, Likes, other, {9}))
                      : qn_unlink(world, entity, Likes, other));
}

typedef struct rules {
    const thing *old;
    const thing *file;
    const thing *live;
    thing *expected;
    bool reset;
    bool fresh[ALL]; // the file's meaning of this number has a new handle
} rules;

static bool lasts(const rules *r, int entity) {
    return entity == HOST || (entity >= 0 && r->expected[entity].there);
}

static bool differs(const rules *r, int old, int now) {
    return r->reset || old != now || (now >= 0 && now < ALL && r->fresh[now]);
}

static void expect_values(const rules *r, const thing *old, const thing *file, thing *t) {
    bool a = r->reset || !old->has_pair || old->a != file->a;
    bool b = r->reset || !old->has_pair || old->b != file->b;
    if (file->has_pair && (a || b)) {
        t->a = a || !t->has_pair ? file->a : t->a;
        t->b = b || !t->has_pair ? file->b : t->b;
        t->has_pair = true;
    } else if (old->has_pair && !file->has_pair) {
        t->has_pair = false;
        t->a = t->b = 0;
    }
    if (file->has_ref && (!old->has_ref || differs(r, old->who, file->who))) {
        t->has_ref = true;
        t->who = file->who;
    } else if (old->has_ref && !file->has_ref) {
        t->has_ref = false;
        t->who = NONE;
    }
}

static void expect_links(const rules *r, const thing *old, const thing *file, thing *t) {
    if (file->aims == NONE
            ? old->aims != NONE
            : differs(r, old->aims, file->aims) && (old->aims != NONE || lasts(r, file->aims))) {
        t->aims = file->aims;
    }
    for (int j = 0; j < LISTED; j++) {
        if (old->likes[j] != file->likes[j] || (file->likes[j] != 0 && differs(r, j, j))) {
            t->likes[j] = file->likes[j];
        }
    }
    if (differs(r, old->parent, file->parent) && lasts(r, file->parent)) {
        t->parent = file->parent;
    }
}

static void expect_lives(rules *r, const bool *unborn) {
    for (int i = 0; i < ALL; i++) {
        r->expected[i] = r->live[i];
        r->expected[i].there &= i >= LISTED || r->file[i].there;
    }
    for (int round = 0; round < LISTED; round++) {
        for (int i = 0; i < LISTED; i++) {
            if (r->file[i].there && !r->expected[i].there &&
                (r->reset || !r->old[i].there || unborn[i]) && lasts(r, r->file[i].parent)) {
                r->expected[i] = (thing){.there = true, .who = NONE, .parent = NONE, .aims = NONE};
                r->fresh[i] = true;
            }
        }
    }
}

static void expect(rules *r, const bool *unborn) {
    static const thing nothing = {.who = NONE, .parent = NONE, .aims = NONE};
    expect_lives(r, unborn);
    for (int i = 0; i < ALL; i++) {
        thing *t = &r->expected[i];
        if (!t->there) {
            memset(t, 0, sizeof *t);
            continue;
        }
        if (i < LISTED) {
            expect_values(r, r->fresh[i] ? &nothing : &r->old[i], &r->file[i], t);
            expect_links(r, r->fresh[i] ? &nothing : &r->old[i], &r->file[i], t);
        }
        while (t->parent != NONE && !lasts(r, t->parent)) {
            t->parent = r->live[t->parent].parent;
        }
        t->who = lasts(r, t->who) ? t->who : NONE;
        t->aims = lasts(r, t->aims) ? t->aims : NONE;
        for (int j = 0; j < ALL; j++) {
            t->likes[j] = lasts(r, j) ? t->likes[j] : 0;
        }
    }
}

static bool same(const thing *a, const thing *b) {
    return a->there == b->there && a->has_pair == b->has_pair && a->has_ref == b->has_ref &&
           a->a == b->a && a->b == b->b && a->who == b->who && a->parent == b->parent &&
           a->aims == b->aims && memcmp(a->likes, b->likes, sizeof a->likes) == 0;
}

static bool has_cycle(const thing *things) {
    bool found = false;
    for (int i = 0; i < ALL; i++) {
        found |= things[i].there && is_within(things, things[i].parent, i);
    }
    return found;
}

// A reference to an entity that was never spawned is null, which the rules above cannot see.
static bool refers_to_unborn(const game *g, const thing *old, const thing *file) {
    return (old->who >= 0 && g->unborn[old->who]) || (file->who >= 0 && g->unborn[file->who]) ||
           (old->aims >= 0 && g->unborn[old->aims]);
}

// Returns whether the game's moves and the file's made a cycle.
static bool check(game *g, const version *old, const thing *live, const qn_entity *handles,
                  bool reset) {
    thing expected[ALL];
    thing actual[ALL];
    rules r = {old->things, g->file.things, live, expected, reset, {0}};
    expect(&r, g->unborn);
    observe(g, actual);
    bool cycle = has_cycle(expected);
    bool was_unborn[LISTED];
    for (int i = 0; i < LISTED; i++) {
        was_unborn[i] = refers_to_unborn(g, &old->things[i], &g->file.things[i]);
    }
    for (int i = 0; i < LISTED; i++) {
        g->unborn[i] = g->file.things[i].there && !expected[i].there &&
                       (reset || !old->things[i].there || g->unborn[i]);
    }
    for (int i = 0; i < ALL; i++) {
        int file_parent =
            i < LISTED && lasts(&r, g->file.things[i].parent) ? g->file.things[i].parent : HOST;
        if (cycle && i < LISTED && actual[i].parent == file_parent) {
            expected[i].parent = file_parent;
        }
        if (i < LISTED &&
            (was_unborn[i] || refers_to_unborn(g, &old->things[i], &g->file.things[i]))) {
            expected[i].has_ref = actual[i].has_ref;
            expected[i].who = actual[i].who;
            expected[i].aims = actual[i].aims;
            continue;
        }
        if (!same(&actual[i], &expected[i])) {
            fail_test("entity %d breaks the rules%s:\n%s\n%s", i, reset ? " of a reset" : "",
                      write_file(old), write_file(&g->file));
        }
        assert_true(!live[i].there || !actual[i].there || handles[i] == g->handles[i]);
        if (live[i].there && same(&live[i], &actual[i]) && !live[i].has_ref) {
            assert_int_equal(g->events[i], 0);
        }
    }
    return cycle;
}

static void edit_a_little(game *g, version *old) {
    *old = g->file;
    for (int edits = random_below(&g->random, 7); edits > 0; edits--) {
        edit_file(g, &g->file, old);
    }
    memset(g->events, 0, sizeof g->events);
}

static void every_rule_holds_through_random_edits_and_play(void **state) {
    (void)state;
    static game g;
    int cycles = 0;
    for (uint64_t seed = 1; seed <= 150; seed++) {
        open_game(&g, seed, NULL);
        for (int round = 0; round < 20; round++) {
            for (int moves = random_below(&g.random, 8); moves > 0; moves--) {
                play(&g);
            }
            version old;
            thing live[ALL];
            qn_entity handles[ALL];
            observe(&g, live);
            memcpy(handles, g.handles, sizeof handles);
            edit_a_little(&g, &old);
            bool resets = random_one_in(&g.random, 5);
            char *text = write_file(&g.file);
            (resets ? reset : reload)(&g.test, g.scene, text);
            free(text);
            find_handles(&g);
            cycles += check(&g, &old, live, handles, resets);
        }
        fixture_close(&g.test);
    }
    assert_true(cycles > 10);
}

// Everything by name, with the order at both ends of every link.
static char *describe(game *g) {
    const qn_world *world = g->test.world;
    draft text = {0};
    draft_add(&text, "%zu: %s\n", qn_world_get_stats(world).entities,
              names_of(qn_sources(world, g->handles[HOST], ChildOf), world));
    thing things[ALL];
    observe(g, things);
    for (int i = 0; i < LISTED; i++) {
        const thing *t = &things[i];
        const qn_component relations[] = {QN_ID(ChildOf), QN_ID(Aims), QN_ID(Likes)};
        for (size_t j = 0; t->there && j < COUNT_OF(relations); j++) {
            draft_add(&text, "[%s] ",
                      names_of(qn_sources_id(world, g->handles[i], relations[j]), world));
            draft_add(&text, "[%s] ",
                      names_of(qn_targets_id(world, g->handles[i], relations[j]), world));
        }
        for (int j = 0; j < LISTED; j++) {
            draft_add(&text, "%d", t->likes[j]);
        }
        char *own = t->there ? dump_value(info_of(&g->test, "Own")->type,
                                          value_of(&g->test, g->handles[i], "Own"))
                             : NULL;
        draft_add(&text, " %d %d %d %d %d %s\n", t->has_pair, t->a, t->b, t->has_ref, t->who,
                  own != NULL ? own : "");
        free(own);
    }
    return text.text;
}

static void without_play_a_reload_equals_a_fresh_load(void **state) {
    (void)state;
    static game g;
    static game fresh;
    for (uint64_t seed = 1; seed <= 60; seed++) {
        open_game(&g, seed, NULL);
        for (int round = 0; round < 15; round++) {
            version old;
            edit_a_little(&g, &old);
            char *text = write_file(&g.file);
            reload(&g.test, g.scene, text);
            find_handles(&g);
            open_game(&fresh, seed, &g.file);
            char *actual = describe(&g);
            char *expected = describe(&fresh);
            assert_same_text(actual, expected);
            fixture_close(&fresh.test);
            free(text);
            free(actual);
            free(expected);
        }
        fixture_close(&g.test);
    }
}

static void ignore_change(const qn_scene_change *change, void *context) {
    (void)change;
    (void)context;
}

static void a_failure_at_any_allocation_changes_nothing(void **state) {
    (void)state;
    static game g;
    for (uint64_t seed = 1; seed <= 8; seed++) {
        open_game(&g, seed, NULL);
        for (int i = 0; i < 10; i++) {
            play(&g);
        }
        version old = g.file;
        for (int i = 0; i < 25; i++) {
            edit_file(&g, &g.file, &old);
        }
        g.file.extra_fields = (old.extra_fields + 1) % 3;
        thing live[ALL];
        qn_entity handles[ALL];
        observe(&g, live);
        memcpy(handles, g.handles, sizeof handles);
        memset(g.events, 0, sizeof g.events);
        char *before = dump_everything(g.test.world);
        qn_scene_desc desc = {
            .text = write_file(&g.file), .reset = seed % 4 == 0, .on_change = ignore_change};
        for (size_t nth = 1;; nth++) {
            allocator_fail(&g.test.allocator, nth, seed % 2 ? FAIL_ONCE : FAIL_FROM_THEN_ON);
            qn_status status = qn_scene_reload(g.test.world, g.scene, &desc);
            allocator_recover(&g.test.allocator);
            if (status == QN_OK) {
                assert_true(nth > 50);
                break;
            }
            assert_refused(&g.test, status, QN_ERROR_MEMORY, "memory");
            char *after = dump_everything(g.test.world);
            assert_same_text(after, before);
            free(after);
        }
        find_handles(&g);
        check(&g, &old, live, handles, desc.reset);
        free(before);
        free((char *)desc.text);
        fixture_close(&g.test);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(without_play_a_reload_equals_a_fresh_load),
        cmocka_unit_test(every_rule_holds_through_random_edits_and_play),
        cmocka_unit_test(a_failure_at_any_allocation_changes_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
