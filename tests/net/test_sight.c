// Interest by distance.
#include "rig.h"

#include "support/random.h"

#include <quoin/checkpoint.h>
#include <quoin/space.h>

#include <math.h>
#include <stdlib.h>

#define AT(x, y) QN(Position, {x, y, 0})

static void declare_space(qn_world *world, double wrap) {
    assert_ok(qn_space_create(world, &(qn_space_desc){.component = QN_ID(Position),
                                                      .fields = {"x", "y"},
                                                      .wrap = {wrap, wrap}}));
}

static void serve(rig *net, double wrap, double margin) {
    declare_space(net->world, wrap);
    rig_serve(net, &(qn_server_desc){.space = "Position", .sight_margin = margin});
}

static qn_entity spawn_eye(rig *net, const player *who, float x, float radius) {
    qn_entity eye = qn_spawn(net->world, AT(x, 0));
    assert_ok(qn_server_set_owner(net->server, eye, who->peer));
    assert_ok(qn_server_set_sight(net->server, eye, radius));
    return eye;
}

static bool sees(rig *net, const player *who, qn_entity entity) {
    rig_run(net, 2);
    return rig_find(who, entity) != 0;
}

static bool sees_at(rig *net, const player *who, qn_entity entity, float x) {
    assert_ok(qn_set(net->world, entity, Position, {x, 0, 0}));
    return sees(net, who, entity);
}

static void what_comes_within_the_radius_stays_until_it_is_beyond_the_margin(void **state) {
    rig *net = *state;
    serve(net, 0, 0);
    const player *who = rig_join(net);
    qn_entity eye = spawn_eye(net, who, 0, 100);
    qn_entity wolf = qn_spawn(net->world);
    assert_true(sees(net, who, wolf));
    assert_false(sees_at(net, who, wolf, 100.5F));
    assert_true(sees_at(net, who, wolf, 100));
    qn_entity copy = rig_copy(who, wolf);
    assert_true(sees_at(net, who, wolf, 110));
    assert_int_equal(rig_copy(who, wolf), copy);
    assert_false(sees_at(net, who, wolf, 110.5F));
    assert_false(sees_at(net, who, wolf, 101));
    assert_true(sees_at(net, who, eye, 1));
    assert_true(sees(net, who, wolf));
    assert_false(sees_at(net, who, wolf, NAN));
}

static void groups_narrow_it_and_owning_or_showing_outranks_it(void **state) {
    rig *net = *state;
    serve(net, 0, 0);
    const player *who = rig_join(net);
    spawn_eye(net, who, 0, 10);
    qn_entity spy = qn_spawn(net->world, AT(5, 0));
    assert_ok(qn_server_set_group(net->server, spy, 2));
    assert_false(sees(net, who, spy));
    assert_ok(qn_peer_set_membership(who->peer, 2, true));
    assert_true(sees(net, who, spy));
    assert_false(sees_at(net, who, spy, 50));
    assert_ok(qn_peer_set_visibility(who->peer, spy, QN_VISIBLE_ALWAYS));
    assert_true(sees(net, who, spy));
    assert_ok(qn_peer_set_visibility(who->peer, spy, QN_VISIBLE_BY_GROUP));
    assert_false(sees(net, who, spy));
    assert_ok(qn_server_set_owner(net->server, spy, who->peer));
    assert_true(sees(net, who, spy));
    assert_ok(qn_set_resource(net->world, Position, {900, 0, 0}));
    rig_run(net, 2);
    assert_non_null(qn_get_resource(who->away.world, Position));
}

static void a_child_goes_with_its_parent_and_a_reference_follows_its_target(void **state) {
    rig *net = *state;
    serve(net, 0, 0);
    const player *who = rig_join(net);
    qn_entity eye = spawn_eye(net, who, 0, 10);
    qn_entity knight = qn_spawn(net->world, AT(50, 0));
    qn_entity sword = qn_spawn(net->world, QN(Count));
    assert_ok(qn_link(net->world, sword, ChildOf, knight));
    assert_ok(qn_set(net->world, eye, Target, {sword, knight}));
    assert_false(sees(net, who, sword));
    assert_int_equal(COPY(who, eye, Target)->who, 0);
    assert_true(sees_at(net, who, knight, 5));
    assert_int_equal(COPY(who, eye, Target)->who, rig_copy(who, sword));
    assert_int_equal(qn_target(who->away.world, rig_copy(who, sword), ChildOf),
                     rig_copy(who, knight));
    assert_false(sees_at(net, who, sword, 50));
    assert_int_equal(COPY(who, eye, Target)->who, 0);
    assert_int_equal(COPY(who, eye, Target)->other, rig_copy(who, knight));
}

static void a_peer_whose_entity_dies_sees_only_what_has_no_place(void **state) {
    rig *net = *state;
    serve(net, 0, 0);
    const player *who = rig_join(net);
    qn_entity eye = spawn_eye(net, who, 0, 10);
    qn_entity tree = qn_spawn(net->world, AT(5, 0));
    qn_entity score = qn_spawn(net->world, QN(Count));
    assert_true(sees(net, who, tree));
    qn_checkpoint *alive = qn_checkpoint_take(net->world);
    assert_ok(qn_despawn(net->world, eye));
    assert_false(sees(net, who, tree));
    assert_true(sees(net, who, score));
    assert_ok(qn_checkpoint_restore(net->world, alive));
    assert_true(sees(net, who, tree));
    qn_checkpoint_destroy(alive);

    // A ghost takes over without a blink.
    qn_entity copy = rig_copy(who, tree);
    spawn_eye(net, who, 1, INFINITY);
    assert_ok(qn_despawn(net->world, eye));
    assert_true(sees_at(net, who, tree, 1e30F));
    assert_int_equal(rig_copy(who, tree), copy);
}

static void count_update(const qn_event *event, void *context) {
    const Position *position = qn_get(event->world, event->entity, Position);
    ((int *)context)[(int)position->x / 10]++;
}

static void near_entities_are_sent_more_often_when_not_all_fit(void **state) {
    rig *net = *state;
    serve(net, 0, 0);
    player *who = rig_add(net, &(qn_peer_desc){.bytes_per_second = 12000}, NULL);
    spawn_eye(net, who, 0, 100);
    qn_entity entities[1000];
    for (size_t i = 0; i < COUNT_OF(entities); i++) {
        entities[i] = qn_spawn(net->world, AT((float)i / 10, 0), QN(Count));
    }
    rig_await(net, who);
    int updates[10] = {0};
    qn_observer_add(who->away.world, &(qn_observer_desc){.name = "count",
                                                         .on = QN_ON_SET,
                                                         .component = QN_ID(Count),
                                                         .callback = count_update,
                                                         .context = updates});
    for (int tick = 1; tick <= 300; tick++) {
        for (size_t i = 0; i < COUNT_OF(entities); i++) {
            qn_set(net->world, entities[i], Count, {tick * tick * 4999});
        }
        rig_run(net, 1);
    }
    qn_observer_remove(who->away.world, "count");
    assert_in_range(updates[9], 200, updates[4]);
    assert_in_range(updates[0], 3 * updates[9], 12 * updates[9]);
}

static void what_cannot_work_is_refused(void **state) {
    rig *net = *state;
    assert_null(qn_server_create(net->world, &(qn_server_desc){.space = "Position"}));
    assert_reported(&net->home, QN_ERROR_NOT_FOUND, "has not been declared a space");
    assert_null(qn_server_create(net->world, &(qn_server_desc){.sight_margin = -1}));
    assert_reported(&net->home, QN_ERROR_INVALID, "sight_margin");
    qn_entity eye = qn_spawn(net->world, AT(0, 0));
    qn_server *plain = qn_server_create(net->world, NULL);
    assert_refused(&net->home, qn_server_set_sight(plain, eye, 1), QN_ERROR_STATE, "no space");
    qn_server_destroy(plain);
    serve(net, 0, 0);
    assert_refused(&net->home, qn_server_set_sight(net->server, eye, NAN), QN_ERROR_INVALID,
                   "radius");
    const player *who = rig_join(net);
    assert_ok(qn_space_drop(net->world, QN_ID(Position)));
    assert_refused(&net->home, qn_server_capture(net->server), QN_ERROR_NOT_FOUND, "a space");
    declare_space(net->world, 0);
    assert_false(sees(net, who, eye));
}

// The model: a world is edited at random, and every pair's distance is worked out in each tick.

enum {
    ACTORS = 90,
    EYES = 6, // the first actors
    PEERS = 3,
    SIDE = 200,
    MARGIN = 3,
};

typedef struct model {
    rig *net;
    random_source random;
    double wrap;
    qn_entity actors[ACTORS];
    qn_entity saved[ACTORS];
    qn_checkpoint *checkpoint;
    qn_entity seen[EYES][ACTORS]; // the handles that each eye saw in the last tick
    qn_entity eyes[EYES];         // and whose eye it was
    uint64_t owners[EYES];
    size_t changes;
} model;

static int below(model *m, int limit) {
    return random_below(&m->random, limit);
}

// The nearest of the entity and its ancestors that has the component, or null.
static qn_entity holder_of(const model *m, qn_entity entity, qn_component component) {
    while (entity != 0 && !qn_has_id(m->net->world, entity, component)) {
        entity = qn_target(m->net->world, entity, ChildOf);
    }
    return entity;
}

static uint64_t owner_of(const model *m, qn_entity entity) {
    qn_entity holder = holder_of(m, entity, QN_ID(NetOwner));
    return holder != 0 ? qn_get(m->net->world, holder, NetOwner)->peer : 0;
}

static double gap(const model *m, float a, float b) {
    double direct = fabs((double)a - (double)b);
    if (m->wrap == 0) {
        return direct;
    }
    direct = fmod(direct, m->wrap);
    return fmin(direct, m->wrap - direct);
}

static void look(model *m, int eye) {
    qn_world *world = m->net->world;
    qn_entity entity = m->actors[eye];
    qn_entity place = holder_of(m, entity, QN_ID(Position));
    bool is_same = m->eyes[eye] == entity && m->owners[eye] == owner_of(m, entity);
    m->eyes[eye] = entity;
    m->owners[eye] = owner_of(m, entity);
    for (int i = 0; i < ACTORS; i++) {
        const Position *at = qn_get(world, m->actors[i], Position);
        bool was_seen = is_same && m->seen[eye][i] == m->actors[i];
        m->seen[eye][i] = 0;
        if (at == NULL || place == 0 || !qn_is_on(world, entity, NetSight)) {
            continue;
        }
        const Position *from = qn_get(world, place, Position);
        double x = gap(m, at->x, from->x);
        double y = gap(m, at->y, from->y);
        double reach = (double)qn_get(world, entity, NetSight)->radius + (was_seen ? MARGIN : 0);
        m->seen[eye][i] = sqrt(x * x + y * y) <= reach ? m->actors[i] : 0;
        m->changes += was_seen != (m->seen[eye][i] != 0);
    }
}

static bool should_see(const model *m, uint64_t peer, qn_entity entity) {
    qn_entity place = holder_of(m, entity, QN_ID(Position));
    bool is_seen = place == 0 || owner_of(m, entity) == peer;
    for (int eye = 0; eye < EYES; eye++) {
        for (int i = 0; m->owners[eye] == peer && i < ACTORS; i++) {
            is_seen |= m->seen[eye][i] == place;
        }
    }
    return is_seen;
}

// Eighths keep every distance exact.
static void move(model *m, qn_entity entity, int eighths) {
    const Position *old = qn_get(m->net->world, entity, Position);
    Position at = old != NULL && isfinite(old->x) ? *old : (Position){0};
    at.x = fmodf(at.x + (float)(below(m, 2 * eighths + 1) - eighths) / 8, SIDE);
    at.y = fmodf(at.y + (float)(below(m, 2 * eighths + 1) - eighths) / 8, SIDE / 4.0F);
    assert_ok(qn_set(m->net->world, entity, Position, at));
}

static void give_sight(model *m, qn_entity entity) {
    assert_ok(qn_server_set_owner(m->net->server, entity, m->net->players[below(m, PEERS)].peer));
    assert_ok(qn_server_set_sight(m->net->server, entity, (float)(below(m, 8) * below(m, 20))));
}

static void replace_the_dead(model *m) {
    for (int i = 0; i < ACTORS; i++) {
        if (!qn_alive(m->net->world, m->actors[i])) {
            m->actors[i] = qn_spawn(m->net->world);
            move(m, m->actors[i], 8 * SIDE);
            if (i < EYES) {
                give_sight(m, m->actors[i]);
            }
        }
    }
}

static void take_or_restore(model *m) {
    qn_entity *from = m->checkpoint == NULL ? m->actors : m->saved;
    qn_entity *to = m->checkpoint == NULL ? m->saved : m->actors;
    for (int i = 0; i < ACTORS; i++) {
        to[i] = from[i];
    }
    if (m->checkpoint == NULL) {
        m->checkpoint = qn_checkpoint_take(m->net->world);
        return;
    }
    assert_ok(qn_checkpoint_restore(m->net->world, m->checkpoint));
    qn_checkpoint_destroy(m->checkpoint);
    m->checkpoint = NULL;
}

static void edit(model *m) {
    qn_world *world = m->net->world;
    int index = below(m, ACTORS);
    qn_entity entity = m->actors[index];
    qn_entity eye = m->actors[below(m, EYES)];
    switch (below(m, 24)) {
    case 0:
        assert_ok(qn_despawn(world, entity));
        break;
    case 1:
    case 2:
        // Parents come later in the list, so there are no circles.
        if (index + 1 < ACTORS) {
            qn_entity parent = m->actors[index + 1 + below(m, ACTORS - index - 1)];
            assert_ok(qn_link(world, entity, ChildOf, parent));
        }
        assert_ok(qn_remove(world, entity, Position));
        break;
    case 3:
        assert_ok(qn_unlink_all(world, entity, ChildOf));
        break;
    case 4:
        assert_ok(qn_enable(world, entity, below(m, 2) == 0));
        break;
    case 5:
        assert_ok(qn_toggle(world, entity, Position, below(m, 2) == 0));
        break;
    case 6:
        assert_ok(qn_toggle(world, eye, NetSight, below(m, 4) != 0));
        break;
    case 7:
        give_sight(m, eye);
        break;
    case 8:
        assert_ok(qn_set(world, entity, Position, {NAN, 0, 0}));
        break;
    case 9:
        take_or_restore(m);
        break;
    case 10:
        move(m, entity, 8 * SIDE);
        break;
    case 11:
        if (below(m, 8) == 0) {
            m->wrap = below(m, 2) * SIDE;
            declare_space(world, m->wrap);
        }
        break;
    default:
        break;
    }
    replace_the_dead(m);
}

static void run_model(rig *net, uint64_t seed) {
    model *m = calloc(1, sizeof *m);
    assert_non_null(m);
    *m = (model){.net = net, .random.state = seed, .wrap = (double)(seed % 2) * SIDE};
    serve(net, m->wrap, MARGIN);
    for (int i = 0; i < PEERS; i++) {
        rig_await(net, rig_add(net, NULL, &(qn_client_desc){.learn = true, .history = 1}));
    }
    replace_the_dead(m);
    for (int tick = 0; tick < 400; tick++) {
        edit(m);
        for (int i = tick % 50 < 40 ? 0 : ACTORS; i < ACTORS; i += 1 + below(m, 2)) {
            if (qn_has(net->world, m->actors[i], Position)) {
                move(m, m->actors[i], 1 + (int)seed % 3 * 6);
            }
        }
        rig_run(net, 1);
        for (int eye = 0; eye < EYES; eye++) {
            look(m, eye);
        }
        for (const player *who = net->players; who < net->players + PEERS; who++) {
            for (int i = 0; i < ACTORS; i++) {
                bool should = should_see(m, qn_peer_id(who->peer), m->actors[i]);
                if ((rig_find(who, m->actors[i]) != 0) != should) {
                    fail_test("seed %d, tick %d: actor %d should %sbe seen", (int)seed, tick, i,
                              should ? "" : "not ");
                }
            }
        }
    }
    assert_in_range(m->changes, 300, SIZE_MAX);
    qn_checkpoint_destroy(m->checkpoint);
    free(m);
}

// QUOIN_SEEDS asks for a longer search.
static void clients_see_what_comparing_every_pair_gives(void **state) {
    (void)state;
    const char *wanted = getenv("QUOIN_SEEDS");
    uint64_t seeds = wanted != NULL ? strtoull(wanted, NULL, 10) : 3;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        rig net;
        rig_open(&net);
        run_model(&net, seed);
        rig_close(&net);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(what_comes_within_the_radius_stays_until_it_is_beyond_the_margin),
        RIG_TEST(groups_narrow_it_and_owning_or_showing_outranks_it),
        RIG_TEST(a_child_goes_with_its_parent_and_a_reference_follows_its_target),
        RIG_TEST(a_peer_whose_entity_dies_sees_only_what_has_no_place),
        RIG_TEST(near_entities_are_sent_more_often_when_not_all_fit),
        RIG_TEST(what_cannot_work_is_refused),
        cmocka_unit_test(clients_see_what_comparing_every_pair_gives),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
