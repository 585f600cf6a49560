// Random changes, restores and reconnections under a declaration. Whatever was delayed or predicted
// on the way, each client comes to have just what the server shows it.
#include "digest.h"
#include "match.h"
#include "support/random.h"

#include "net/client/client.h"
#include "net/server/core/peer.h"

#include <quoin/checkpoint.h>

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    CAST = 14,
    STORM = 300, // ticks
    CALM = 200,
    SLOTS = 512,
    KEPT = 64, // captures, which is more than the window
};

static const char *const compared[] = {"Place",  "Count",   "Target", "Walker",
                                       "Facing", "ChildOf", "Likes",  NULL};

// Where a slot's subject was at a capture. `life` is zero if it had no Place.
typedef struct footprint {
    uint32_t life;
    float x;
} footprint;

static footprint footprints[KEPT][SLOTS];

typedef struct storm {
    match *game;
    random_source random;
    qn_entity cast[CAST];
    qn_query *placed;       // at the server
    qn_checkpoint *kept[3]; // of the two clients' worlds, and the server's
} storm;

static int below(storm *s, int limit) {
    return random_below(&s->random, limit);
}

static qn_entity someone(storm *s) {
    qn_entity *entity = &s->cast[below(s, CAST)];
    if (!qn_alive(s->game->world, *entity) || qn_has(s->game->world, *entity, IsResource)) {
        *entity = below(s, 3) == 0 ? qn_spawn(s->game->world, QN(Count))
                                   : qn_spawn(s->game->world, QN(Place), QN(Walker));
    }
    return *entity;
}

static bool is_above(const qn_world *world, qn_entity upper, qn_entity entity) {
    while (entity != 0 && entity != upper) {
        entity = qn_target(world, entity, ChildOf);
    }
    return entity != 0;
}

static void edit_entity(storm *s, contestant *who) {
    qn_world *world = s->game->world;
    qn_entity entity = someone(s);
    qn_entity other = someone(s);
    switch (below(s, 16)) {
    case 0:
        assert_ok(qn_despawn(world, entity));
        break;
    case 1:
        assert_ok(qn_remove(world, entity, Place));
        break;
    case 2:
        assert_ok(qn_set(world, entity, Count, {below(s, 100)}));
        break;
    case 3:
        assert_ok(qn_set(world, entity, Target, {other, entity}));
        break;
    case 4:
        assert_ok(is_above(world, entity, other) ? QN_OK : qn_link(world, entity, ChildOf, other));
        break;
    case 5:
        assert_ok(qn_link(world, entity, Likes, other, {below(s, 100)}));
        break;
    case 6:
        assert_ok(qn_unlink(world, entity, Likes, other));
        break;
    case 7:
        assert_ok(qn_peer_set_visibility(who->link->peer, entity, (qn_visibility)below(s, 3)));
        break;
    case 8:
        assert_ok(qn_add(world, entity, Stick));
        assert_ok(
            qn_server_set_owner(s->game->net.server, entity, below(s, 3) ? who->link->peer : NULL));
        break;
    case 9:
        assert_ok(qn_remove(world, entity, Stick));
        assert_ok(qn_remove(world, entity, NetPredicted));
        break;
    case 10:
        assert_ok(qn_set(world, entity, Facing, {(float)below(s, 7), {0, 0, 0, 1}, below(s, 3)}));
        break;
    default:
        assert_ok(qn_set(world, entity, Place, {(float)below(s, 150), 0}));
    }
}

static void take_or_restore(qn_world *world, qn_checkpoint **kept) {
    if (*kept == NULL) {
        *kept = qn_checkpoint_take(world);
        return;
    }
    assert_ok(qn_checkpoint_restore(world, *kept));
    qn_checkpoint_destroy(*kept);
    *kept = NULL;
}

static void upset(storm *s, int number) {
    contestant *who = &s->game->contestants[number];
    switch (below(s, 150)) {
    case 0:
        assert_ok(qn_client_reconnect(who->client));
        break;
    case 1:
    case 2:
        take_or_restore(who->world, &s->kept[number]);
        break;
    case 3:
        take_or_restore(s->game->world, &s->kept[2]);
        break;
    case 4:
    case 5:
        who->is_minimised = !who->is_minimised;
        break;
    case 6:
    case 7:
        rig_weather(who->link, (qn_lossy_desc){.loss = below(s, 5) / 10.0,
                                               .delay = below(s, 10) / 100.0,
                                               .jitter = below(s, 10) / 100.0,
                                               .repeats = 0.1});
        break;
    default:
        who->stick = (Stick){.push = (int8_t)(below(s, 5) - 2), .fire = below(s, 12) == 0};
    }
}

static void leave_footprints(const storm *s) {
    const qn_server *server = s->game->net.server;
    footprint *prints = footprints[server->capture.tick % KEPT];
    memset(prints, 0, sizeof *footprints);
    for (qn_iter it = qn_query_iter(s->placed); qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            uint32_t slot = qn_entity_slot(it.entities[i]);
            assert_true(slot < SLOTS);
            prints[slot] =
                (footprint){net_subject_at(server, slot)->life, qn_read(&it, Place)[i].x};
        }
    }
}

static void check_seen(const qn_peer *peer, qn_entity entity, float x) {
    const qn_server *server = peer->server;
    uint32_t slot = qn_entity_slot(entity);
    uint64_t tick = (uint64_t)qn_peer_get_realtime(peer).shown;
    assert_true(slot < SLOTS);
    footprint from = footprints[tick % KEPT][slot];
    footprint to = footprints[QN_MIN(tick + 1, server->capture.tick) % KEPT][slot];
    if (!net_is_subject(server, entity, qn_incarnation(server->world, entity)) ||
        net_subject_at(server, slot)->life != from.life) {
        assert_true(isnan(x));
    } else if (to.life != from.life) {
        assert_exactly(x, from.x);
    } else {
        assert_true(x >= fminf(from.x, to.x) && x <= fmaxf(from.x, to.x));
    }
}

// The server visits only what it takes to have moved, and this visits everything.
static qn_status check_past(void *context) {
    const storm *s = context;
    const qn_peer *peer = s->game->contestants[0].link->peer;
    if (peer->player.shown == 0 || !peer->server->capture.is_complete) {
        return QN_OK;
    }
    for (qn_iter it = qn_query_iter(s->placed); qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            qn_entity entity = it.entities[i];
            if (!qn_has(it.world, entity, NetPredicted) ||
                qn_server_owner(peer->server, entity) != peer) {
                check_seen(peer, entity, qn_read(&it, Place)[i].x);
            }
        }
    }
    return QN_OK;
}

static void look_back(storm *s) {
    qn_peer *peer = s->game->contestants[0].link->peer;
    assert_ok(qn_server_as_seen(peer->server, peer, check_past, s));
}

static bool lists(const uint64_t *peers, size_t count, uint64_t peer) {
    while (count > 0 && peers[count - 1] != peer) {
        count--;
    }
    return count > 0;
}

// The nearest word on an entity or its ancestors counts.
static qn_entity if_sent(qn_entity entity, void *context) {
    const contestant *who = context;
    const qn_world *world = who->link->peer->server->world;
    uint64_t id = qn_peer_id(who->link->peer);
    for (qn_entity at = entity; qn_alive(world, at); at = qn_target(world, at, ChildOf)) {
        const NetVisibility *said = qn_get(world, at, NetVisibility);
        if (said != NULL && lists(said->hidden.items, said->hidden.count, id)) {
            return 0;
        }
        if (said != NULL && lists(said->shown.items, said->shown.count, id)) {
            break;
        }
    }
    if (!qn_alive(world, entity)) {
        return 0;
    }
    qn_entity remote = qn_peer_remote(who->link->peer, entity);
    assert_int_not_equal(remote, 0);
    return remote;
}

static qn_entity remote_of(qn_entity entity, void *who) {
    return qn_client_remote(((contestant *)who)->client, entity);
}

static void check_equal(match *game, contestant *who, uint64_t seed) {
    viewpoint there = {game->world, compared, NULL, true, if_sent, who};
    viewpoint here = {who->world, compared, NULL, false, remote_of, who};
    size_t sent = 0;
    qn_query *all = fixture_query(&game->net.home, "Entity, !IsResource");
    for (qn_iter it = qn_query_iter(all); qn_next(&it);) {
        for (size_t i = 0; i < it.count; i++) {
            qn_entity remote = if_sent(it.entities[i], who);
            if (remote == 0) {
                continue;
            }
            qn_entity copy = qn_client_entity(who->client, remote);
            if (copy == 0 || digest_entity(&there, it.entities[i]) != digest_entity(&here, copy)) {
                fail_test("seed %d: #%u %s", (int)seed, qn_entity_slot(it.entities[i]),
                          copy == 0 ? "is missing" : "differs");
            }
            sent++;
        }
    }
    if (rig_count(who->world, "Entity, !IsResource") != sent ||
        who->client->replicas.lists[NET_DELAYED].count != 0) {
        fail_test("seed %d: something is left over", (int)seed);
    }
    // With nothing going on, nothing is mispredicted.
    uint64_t replays = qn_client_get_realtime(who->client).replays;
    match_run(game, 16);
    if (qn_client_get_realtime(who->client).replays != replays) {
        fail_test("seed %d: it keeps replaying", (int)seed);
    }
}

static void weather_storm(match *game, uint64_t seed) {
    storm s = {.game = game, .random = {seed}};
    qn_register(game->world, NetVisibility, .is.sparse = true);
    match_serve(game,
                &(qn_server_desc){.naming = seed % 2 ? QN_NAMING_ALIASES : QN_NAMING_HANDLES});
    for (int number = 0; number < 2; number++) {
        contestant *who = match_add(game, (qn_lossy_desc){.delay = 0.05, .loss = 0.1});
        who->frame_beats = 5 + below(&s, 30);
        who->drift = (below(&s, 5) - 2) / 200.0;
    }
    s.placed = fixture_query(&game->net.home, "Place");
    for (int tick = 0; tick < STORM; tick++) {
        for (int number = 0; number < 2; number++) {
            edit_entity(&s, &game->contestants[number]);
            upset(&s, number);
        }
        // Looking back marks what it moves, so looking in every tick could hide an omission.
        if (tick % 5 == 0) {
            look_back(&s);
        }
        match_run(game, 1);
        leave_footprints(&s);
    }
    for (int number = 0; number < 2; number++) {
        contestant *who = &game->contestants[number];
        rig_weather(who->link, (qn_lossy_desc){.delay = 0.02});
        who->is_minimised = false;
        who->stick = (Stick){0};
    }
    match_run(game, CALM);
    for (int number = 0; number < 2; number++) {
        check_equal(game, &game->contestants[number], seed);
    }
    for (size_t i = 0; i < COUNT_OF(s.kept); i++) {
        qn_checkpoint_destroy(s.kept[i]);
    }
}

static void clients_come_to_agree_with_the_server(void **state) {
    match *game = *state;
    uint64_t seeds = getenv("QUOIN_LARGE") != NULL ? 500 : 16;
    for (uint64_t seed = 1; seed <= seeds; seed++) {
        weather_storm(game, seed);
        match_close(game);
        match_open(game);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {MATCH_TEST(clients_come_to_agree_with_the_server)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
