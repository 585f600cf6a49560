// The game's world, and the play in it.
#include "game.h"

#include <stdlib.h>
#include <string.h>

QN_COMPONENT(Pair, (int32_t, a), (int32_t, b));
QN_COMPONENT(Ref, (qn_entity, who));
QN_COMPONENT(Likes, (int32_t, weight));
QN_TAG(Aims);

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
    int number =
        qn_has(event->world, event->entity, IsResource) ? HOST : number_of(g, event->entity);
    if (number >= 0) {
        g->events[number]++;
    }
}

void find_handles(game *g) {
    for (int i = 0; i < LISTED; i++) {
        draft key = {0};
        draft_add(&key, "k%d", g->file.keys[i]);
        qn_entity found =
            g->file.things[i].there ? qn_scene_find(g->test.world, g->scene, key.text) : 0;
        g->handles[i] = found != 0 ? found : g->handles[i];
        free(key.text);
    }
}

void open_game(game *g, uint64_t seed, const version *file) {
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
    g->handles[HOST] = seed % 5 == 0 ? 0 : qn_spawn(world, QN(Name, {"host"}));
    g->file.things[HOST] = (thing){.there = true, .who = NONE, .parent = NONE, .aims = NONE};
    for (int i = 0; i < LISTED; i++) {
        g->file.rank[i] = i;
    }
    for (int i = 0; file == NULL && i < 30; i++) {
        edit_file(g, &(version){0});
    }
    g->file = file != NULL ? *file : g->file;
    char *text = write_version(&g->file);
    g->scene = load_with(&g->test, (qn_scene_desc){.text = text, .under = g->handles[HOST]});
    free(text);
    find_handles(g);
}

static row row_of(const game *g, qn_walk walk) {
    row list = {0};
    while (qn_walk_next(&walk)) {
        assert_true(list.count < ALL);
        list.items[list.count++] = number_of(g, walk.entity);
    }
    return list;
}

static void observe_values(const game *g, sight *seen, int i) {
    const qn_world *world = g->test.world;
    const Pair *pair =
        i == HOST ? qn_get_resource(world, Pair) : qn_get(world, g->handles[i], Pair);
    const Ref *ref = i == HOST ? qn_get_resource(world, Ref) : qn_get(world, g->handles[i], Ref);
    seen->references[i] = ref != NULL ? ref->who : 0;
    seen->things[i] = (thing){
        .there = true,
        .has_pair = pair != NULL,
        .has_ref = ref != NULL,
        .a = pair != NULL ? pair->a : 0,
        .b = pair != NULL ? pair->b : 0,
        .who = qn_alive(world, seen->references[i]) ? number_of(g, seen->references[i]) : NONE,
        .parent = NONE,
        .aims = NONE};
}

void observe(const game *g, sight *seen) {
    const qn_world *world = g->test.world;
    memset(seen, 0, sizeof *seen);
    memcpy(seen->handles, g->handles, sizeof seen->handles);
    observe_values(g, seen, HOST);
    for (int i = 0; i < THINGS; i++) {
        qn_entity entity = g->handles[i];
        if (!qn_alive(world, entity)) {
            continue;
        }
        observe_values(g, seen, i);
        thing *t = &seen->things[i];
        t->parent = number_of(g, qn_target(world, entity, ChildOf));
        t->aims = number_of(g, qn_target(world, entity, Aims));
        for (qn_walk liked = qn_targets(world, entity, Likes); qn_walk_next(&liked);) {
            t->likes[number_of(g, liked.entity)] = ((const Likes *)liked.data)->weight;
        }
        seen->lists[i][CHILDREN] = row_of(g, qn_sources(world, entity, ChildOf));
        seen->lists[i][AIMERS] = row_of(g, qn_sources(world, entity, Aims));
        seen->lists[i][LIKERS] = row_of(g, qn_sources(world, entity, Likes));
        seen->lists[i][LIKED] = row_of(g, qn_targets(world, entity, Likes));
    }
}

static qn_status play_with_resources(game *g, const thing *live, qn_entity other) {
    qn_world *world = g->test.world;
    qn_entity holder = qn_resource_entity_id(world, QN_ID(Ref));
    switch (random_below(&g->random, 5)) {
    case 0:
        return qn_set_resource(world, Pair, {7, live->b});
    case 1:
        return qn_set_resource(world, Pair, {live->a, 8});
    case 2:
        return qn_remove_resource(world, Pair);
    case 3:
        return qn_set_resource(world, Ref, {other});
    default:
        return holder != 0 ? qn_despawn(world, holder) : QN_OK;
    }
}

static qn_status move_to_front(const game *g, qn_entity child) {
    qn_entity parent = qn_target(g->test.world, child, ChildOf);
    return parent != 0
               ? qn_splice(g->test.world, parent, ChildOf, 0, 0, .entities = &child, .count = 1)
               : QN_OK;
}

static qn_status play_with(game *g, const thing *live, int i, int j) {
    qn_world *world = g->test.world;
    qn_entity entity = g->handles[i];
    qn_entity other = g->handles[j];
    int action = random_below(&g->random, other != 0 ? 24 : 16);
    return action == 0   ? qn_despawn(world, entity)
           : action < 3  ? qn_remove(world, entity, Pair)
           : action < 6  ? qn_set(world, entity, Pair,
                                  {action % 2 ? 7 : live[i].a, action > 3 ? 8 : live[i].b})
           : action < 8  ? qn_set(world, entity, Ref, {other})
           : action < 9  ? qn_remove(world, entity, Ref)
           : action < 10 ? qn_unlink_all(world, entity, ChildOf)
           : action < 11 ? qn_unlink_all(world, entity, Aims)
           : action < 13 ? (other != 0 ? qn_unlink(world, entity, Likes, other)
                                       : qn_unlink_all(world, entity, Likes))
           : action < 16 ? move_to_front(g, entity)
           : action < 20 ? (is_within(live, j, i) ? QN_OK : qn_link(world, entity, ChildOf, other))
           : action < 22 ? qn_link(world, entity, Aims, other)
                         : (j == HOST ? QN_OK : qn_link(world, entity, Likes, other, {9}));
}

void play(game *g) {
    sight live;
    observe(g, &live);
    int i = random_below(&g->random, THINGS);
    int j = pick(g, live.things, ALL, HOST);
    if (i == HOST) {
        assert_ok(play_with_resources(g, &live.things[HOST], g->handles[j]));
    } else if (live.things[i].there) {
        assert_ok(play_with(g, live.things, i, j));
    } else if (i >= LISTED) {
        g->handles[i] = qn_spawn(g->test.world, QN(Name, {"added"}));
        assert_ok(g->handles[j] != 0 ? qn_link(g->test.world, g->handles[i], ChildOf, g->handles[j])
                                     : QN_OK);
    }
}
