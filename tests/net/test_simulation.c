// Several clients follow a world that is edited at random, over links that lose up to half of all
// datagrams and repeat and reorder the rest.
#include "digest.h"
#include "rig.h"

#include "support/random.h"

#include <quoin/checkpoint.h>
#include <quoin/scene.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PLAYERS = 3,
    CAST = 28,   // entities that come and go
    SECRETS = 6, // in a group that the spy never joins
    PROPS = 6,   // in the scene
    SLOTS = 64,
    STORM = 220, // ticks
    TICKS = STORM + 240,
    SECRET_GROUP = 9,
};

static const char *const sent[] = {"Count", "Position", "Target", "Notes", "Purse", "Disabled",
                                   "Name",  "ChildOf",  "Likes",  "Prop",  NULL};

// What the test has told the server about one entity.
typedef struct told {
    qn_entity entity;
    uint32_t incarnation;
    uint32_t group;
    int owner; // plus one
    qn_visibility visibility[PLAYERS];
} told;

typedef struct simulation {
    rig net;
    uint64_t seed;
    random_source random;
    random_source secretly; // decides only what the spy may not see
    int spy;
    qn_scene scene;
    int prop_fields;
    qn_entity cast[CAST];
    qn_entity secrets[SECRETS];
    qn_checkpoint *checkpoint;
    qn_entity cast_then[CAST];
    qn_entity secrets_then[SECRETS];
    told settings[SLOTS];
    bool member[PLAYERS][SECRET_GROUP + 1];
    double rate[PLAYERS];
    int tick;
    uint64_t truth[PLAYERS][SLOTS][TICKS + 1]; // by tick; zero where it is not visible
    int reached[PLAYERS][SLOTS];
    int32_t resource[TICKS + 1]; // by tick; -1 where there is none
    int resource_reached[PLAYERS];
    uint64_t bytes[PLAYERS][TICKS + 1]; // written up to each tick
    size_t checks;
} simulation;

static int below(simulation *sim, int limit) {
    return random_below(&sim->random, limit);
}

static told *told_of(simulation *sim, qn_entity entity) {
    assert_in_range(qn_entity_slot(entity), 0, SLOTS - 1);
    told *setting = &sim->settings[qn_entity_slot(entity)];
    uint32_t incarnation = qn_incarnation(sim->net.world, entity);
    if (setting->entity != entity || setting->incarnation != incarnation) {
        *setting = (told){.entity = entity, .incarnation = incarnation};
    }
    return setting;
}

static bool sees(simulation *sim, int who, qn_entity entity) {
    if (!qn_alive(sim->net.world, entity) || !qn_has(sim->net.world, entity, Networked)) {
        return false;
    }
    const told *setting = told_of(sim, entity);
    return setting->visibility[who] != QN_VISIBLE_BY_GROUP
               ? setting->visibility[who] == QN_VISIBLE_ALWAYS
               : setting->owner == who + 1 || sim->member[who][setting->group];
}

static size_t list_entities(qn_world *world, qn_entity *entities) {
    size_t count = 0;
    qn_query *query =
        qn_query_create(world, &(qn_query_desc){.text = "Entity, allow(Disabled) !IsResource"});
    for (qn_iter it = qn_query_iter(query); qn_next(&it); count += it.count) {
        assert_in_range(count + it.count, 0, SLOTS);
        memcpy(entities + count, it.entities, it.count * sizeof *entities);
    }
    qn_query_destroy(query);
    return count;
}

static viewpoint at_server(simulation *sim, int who, qn_entity entity) {
    return (viewpoint){.world = sim->net.world,
                       .components = sent,
                       .skipped = told_of(sim, entity)->owner == who + 1 ? NULL : "Purse",
                       .quantises = true};
}

static void record_truth(simulation *sim) {
    const Count *resource = qn_get_resource(sim->net.world, Count);
    sim->resource[sim->tick] = resource != NULL ? resource->n : -1;
    qn_entity entities[SLOTS];
    for (size_t i = list_entities(sim->net.world, entities); i-- > 0;) {
        for (int who = 0; who < PLAYERS; who++) {
            viewpoint view = at_server(sim, who, entities[i]);
            sim->truth[who][qn_entity_slot(entities[i])][sim->tick] =
                sees(sim, who, entities[i]) ? digest_entity(&view, entities[i]) + 2 * entities[i]
                                            : 0;
        }
    }
}

// Each replica's values are those of some tick, and that tick never goes backwards.
static void check_invariant(rig *net, player *reader) {
    simulation *sim = net->context;
    int who = (int)(reader - net->players);
    viewpoint view = {.world = reader->away.world, .components = sent};
    qn_entity entities[SLOTS];
    for (size_t i = list_entities(view.world, entities); i-- > 0; sim->checks++) {
        qn_entity remote = qn_client_remote(reader->client, entities[i]);
        uint64_t digest = digest_entity(&view, entities[i]) + 2 * remote;
        int *tick = &sim->reached[who][qn_entity_slot(remote)];
        while (*tick <= sim->tick && sim->truth[who][qn_entity_slot(remote)][*tick] != digest) {
            ++*tick;
        }
        if (remote == 0 || *tick > sim->tick) {
            fail_test("seed %d, tick %d: client %d has #%u.%u as it never was", (int)sim->seed,
                      sim->tick, who, qn_entity_slot(remote), qn_entity_generation(remote));
        }
    }
    bool has_learnt = qn_component_get_info(view.world, QN_ID(Count)) != NULL;
    const Count *resource = has_learnt ? qn_get_resource(view.world, Count) : NULL;
    while (resource != NULL && sim->resource[sim->resource_reached[who]] != resource->n) {
        assert_in_range(++sim->resource_reached[who], 1, sim->tick);
    }
}

typedef struct seer {
    simulation *sim;
    int who;
} seer;

static qn_entity if_seen(qn_entity entity, void *context) {
    const seer *by = context;
    return sees(by->sim, by->who, entity) ? entity : 0;
}

static qn_entity remote_of(qn_entity entity, void *client) {
    return qn_client_remote(client, entity);
}

static void check_equal(simulation *sim, int who) {
    const player *reader = &sim->net.players[who];
    viewpoint there = {reader->away.world, sent, NULL, false, remote_of, reader->client};
    qn_entity entities[SLOTS];
    size_t seen = 0;
    for (size_t i = list_entities(sim->net.world, entities); i-- > 0;) {
        viewpoint here = at_server(sim, who, entities[i]);
        here.name = if_seen;
        here.context = &(seer){sim, who};
        seen += sees(sim, who, entities[i]);
        if (sees(sim, who, entities[i]) &&
            digest_entity(&here, entities[i]) !=
                digest_entity(&there, rig_copy(reader, entities[i]))) {
            fail_test("seed %d: client %d differs in slot %u", (int)sim->seed, who,
                      qn_entity_slot(entities[i]));
        }
    }
    assert_int_equal(list_entities(there.world, entities), seen);
    const Count *kept = qn_get_resource(sim->net.world, Count);
    const Count *copy = qn_get_resource(there.world, Count);
    assert_int_equal(copy != NULL, kept != NULL && sim->member[who][0]);
    assert_true(copy == NULL || (kept != NULL && copy->n == kept->n));
}

static void check_budget(const simulation *sim, int who) {
    for (int first = 0; first < TICKS; first++) {
        for (int last = first + 1; last <= TICKS; last++) {
            double allowed =
                sim->rate[who] * ((last - first - 1) * RIG_TICK + 0.25) + QN_MAX_DATAGRAM;
            assert_true((double)(sim->bytes[who][last] - sim->bytes[who][first]) <= allowed + 1e-6);
        }
    }
}

static void load_scene(simulation *sim) {
    char text[2048];
    int at = snprintf(text, sizeof text, "types:\n  Prop: {size: i32");
    for (int i = 0; i < sim->prop_fields; i++) {
        at += snprintf(text + at, sizeof text - (size_t)at, ", extra%d: u8", i);
    }
    at += snprintf(text + at, sizeof text - (size_t)at,
                   "}\nentities:\n  room:\n    Networked:\n    children:\n      floor:\n");
    for (int i = 0, first = below(sim, PROPS); i < PROPS; i++) {
        if (below(sim, 4) != 0) {
            at += snprintf(text + at, sizeof text - (size_t)at,
                           "      p%d: {Networked: {}, Prop: {size: %d}}\n", (first + i) % PROPS,
                           below(sim, 3));
        }
    }
    qn_scene_desc desc = {.text = text};
    assert_ok(sim->scene.record == 0 ? qn_scene_load(sim->net.world, &desc, &sim->scene)
                                     : qn_scene_reload(sim->net.world, sim->scene, &desc));
}

static qn_entity someone(simulation *sim) {
    qn_entity *member = &sim->cast[below(sim, CAST)];
    if (!qn_alive(sim->net.world, *member)) {
        *member = qn_spawn(sim->net.world, QN(Networked));
    }
    return *member;
}

static qn_entity a_secret(simulation *sim) {
    int which = random_below(&sim->secretly, SECRETS + 1);
    return which < SECRETS ? sim->secrets[which] : 0;
}

static void set_notes(simulation *sim, qn_entity entity) {
    int64_t numbers[400];
    Target targets[2] = {{someone(sim), a_secret(sim)}, {someone(sim), 0}};
    uint32_t count = (uint32_t)below(sim, below(sim, 6) == 0 ? 400 : 5);
    for (uint32_t i = 0; i < count; i++) {
        numbers[i] = (int64_t)random_bits(&sim->random);
    }
    Notes notes = {.text = &"a text of more than eight bytes"[below(sim, 32)]};
    notes.numbers.items = numbers;
    notes.numbers.count = count;
    notes.targets.items = targets;
    notes.targets.count = (uint32_t)below(sim, 3);
    assert_ok(qn_set(sim->net.world, entity, Notes, notes));
}

static void edit_values(simulation *sim, qn_entity entity) {
    static const float odd[] = {0, -0.0F, NAN, INFINITY, 1e30F, 0.004F};
    qn_world *world = sim->net.world;
    const qn_component removable[] = {QN_ID(Count), QN_ID(Position), QN_ID(Target), QN_ID(Notes),
                                      QN_ID(Disabled)};
    switch (below(sim, 9)) {
    case 0:
    case 1:
        qn_set(world, entity, Count, {below(sim, 3)});
        break;
    case 2:
    case 3: {
        float x = (float)below(sim, 2000) / 77 - 13;
        qn_set(world, entity, Position, {x, odd[below(sim, 6)], random_below(&sim->secretly, 9)});
        break;
    }
    case 4:
        qn_set(world, entity, Target, {someone(sim), a_secret(sim)});
        break;
    case 5:
        set_notes(sim, entity);
        break;
    case 6:
        qn_set(world, entity, Purse,
               {random_bits(qn_entity_slot(entity) % 2 == 0 ? &sim->random : &sim->secretly)});
        break;
    case 7:
        qn_remove_id(world, entity, removable[below(sim, 5)]);
        break;
    default:
        qn_add(world, entity, Disabled);
    }
}

static bool is_above(const qn_world *world, qn_entity upper, qn_entity entity) {
    while (entity != 0 && entity != upper) {
        entity = qn_target(world, entity, ChildOf);
    }
    return entity != 0;
}

static int by_shuffled_slot(const qn_world *world, qn_entity a, qn_entity b, void *salt) {
    (void)world;
    return (int)((qn_entity_slot(a) ^ *(uint32_t *)salt) % SLOTS) -
           (int)((qn_entity_slot(b) ^ *(uint32_t *)salt) % SLOTS);
}

static void edit_structure(simulation *sim, qn_entity entity) {
    qn_world *world = sim->net.world;
    qn_entity other = someone(sim);
    uint32_t salt = (uint32_t)below(sim, SLOTS);
    switch (below(sim, 12)) {
    case 0:
        qn_despawn(world, entity);
        break;
    case 1:
        (void)(salt % 3 == 0 ? qn_remove(world, entity, Networked)
                             : qn_add(world, entity, Networked));
        break;
    case 2:
    case 3:
        if (!is_above(world, entity, other)) {
            qn_link(world, entity, ChildOf, other);
        }
        break;
    case 4: // turns a link round, which the client may hear of in the wrong order
        if ((other = qn_target(world, entity, ChildOf)) != 0) {
            qn_unlink(world, entity, ChildOf, other);
            qn_link(world, other, ChildOf, entity);
        }
        break;
    case 5:
    case 6:
    case 7:
        qn_link(world, entity, Likes, other, {(int32_t)salt % 3});
        break;
    case 8:
        qn_unlink(world, entity, Likes, salt % 4 == 0 ? 0 : other);
        break;
    case 9:
    case 10:
        qn_sort_sources_id(world, entity, salt % 2 == 0 ? QN_ID(Likes) : QN_ID(ChildOf),
                           by_shuffled_slot, &salt);
        break;
    default:
        (void)(salt % 4 == 0 ? qn_remove_resource(world, Count)
                             : qn_set_resource(world, Count, {(int32_t)salt}));
    }
}

static void edit_interest(simulation *sim, qn_entity entity) {
    told *setting = told_of(sim, entity);
    int who = below(sim, PLAYERS);
    qn_peer *peer = sim->net.players[who].peer;
    uint32_t group = (uint32_t)below(sim, 3);
    switch (below(sim, 5)) {
    case 0:
        assert_ok(qn_server_set_group(sim->net.server, entity, setting->group = group));
        break;
    case 1:
        sim->member[who][group] = below(sim, 4) != 0;
        assert_ok(qn_peer_set_membership(peer, group, sim->member[who][group]));
        break;
    case 2:
        assert_ok(
            qn_peer_set_visibility(peer, entity, setting->visibility[who] = (qn_visibility)group));
        break;
    case 3: // the spy owns nothing in an odd slot, as those purses are secret
        setting->owner =
            group == 0 || (who == sim->spy && qn_entity_slot(entity) % 2 == 1) ? 0 : who + 1;
        assert_ok(qn_server_set_owner(sim->net.server, entity, setting->owner != 0 ? peer : NULL));
        break;
    default:
        assert_ok(qn_peer_set_priority(peer, entity, 0.5F + (float)group));
    }
}

static qn_entity conceal(simulation *sim, qn_entity entity) {
    assert_ok(
        qn_server_set_group(sim->net.server, entity, told_of(sim, entity)->group = SECRET_GROUP));
    return entity;
}

// A secret that dies is replaced at once, in the same slot, so that the others' handles stay put.
static void edit_secrets(simulation *sim) {
    qn_world *world = sim->net.world;
    qn_entity *secret = &sim->secrets[random_below(&sim->secretly, SECRETS)];
    qn_entity known = sim->cast[random_below(&sim->secretly, CAST)];
    int choice = random_below(&sim->secretly, 8);
    if (choice == 0) {
        qn_despawn(world, *secret);
        *secret = conceal(sim, qn_spawn(sim->net.world, QN(Networked)));
    } else if (choice < 3 && qn_alive(world, known)) {
        qn_link(world, choice == 1 ? *secret : known, Likes, choice == 1 ? known : *secret,
                {choice});
    } else if (choice == 3 && qn_alive(world, known)) {
        qn_set(world, known, Input,
               {.number = 7}); // not sent, but it moves the entity to another table
    } else {
        qn_set(world, *secret, Count, {random_below(&sim->secretly, 1000)});
    }
}

// What a restore revives is a new entity, so a secret must be concealed again.
static void take_or_restore(simulation *sim) {
    if (sim->checkpoint == NULL) {
        sim->checkpoint = qn_checkpoint_take(sim->net.world);
        memcpy(sim->cast_then, sim->cast, sizeof sim->cast);
        memcpy(sim->secrets_then, sim->secrets, sizeof sim->secrets);
        return;
    }
    assert_ok(qn_checkpoint_restore(sim->net.world, sim->checkpoint));
    qn_checkpoint_destroy(sim->checkpoint);
    sim->checkpoint = NULL;
    memcpy(sim->cast, sim->cast_then, sizeof sim->cast);
    for (int i = 0; i < SECRETS; i++) {
        sim->secrets[i] = conceal(sim, sim->secrets_then[i]);
    }
}

static void edit(simulation *sim) {
    for (int edits = below(sim, 8); edits > 0; edits--) {
        int kind = below(sim, 7);
        (kind < 3 ? edit_values : kind < 6 ? edit_structure : edit_interest)(sim, someone(sim));
    }
    for (int edits = random_below(&sim->secretly, 4); edits > 0; edits--) {
        edit_secrets(sim);
    }
    if (below(sim, 20) == 0) {
        sim->prop_fields += below(sim, 4) == 0 && sim->checkpoint == NULL;
        load_scene(sim);
    }
    if (below(sim, sim->checkpoint == NULL ? 40 : 8) == 0) {
        take_or_restore(sim);
    }
    if (below(sim, 200) == 0) {
        assert_ok(qn_client_reconnect(sim->net.players[below(sim, PLAYERS)].client));
    }
}

static void begin(simulation *sim) {
    rig_open(&sim->net);
    sim->net.context = sim;
    sim->net.after_read = check_invariant;
    load_scene(sim);
    const char *listed[COUNT_OF(sent) + 1] = {"res Count"};
    memcpy(listed + 1, sent, sizeof sent);
    rig_serve(&sim->net, &(qn_server_desc){.filter = "Networked",
                                           .components = listed,
                                           .owner_only = NAMES("Purse")});
    for (int who = 0; who < PLAYERS; who++) {
        sim->rate[who] = who == 0 ? 12000 : 40000 * who;
        player *added = rig_add(&sim->net, &(qn_peer_desc){.bytes_per_second = sim->rate[who]},
                                &(qn_client_desc){.learn = true, .history = (uint32_t)who});
        qn_lossy_desc link = {
            .loss = 0.25 * ((who + (int)(sim->seed / 3)) % 3), .repeats = 0.2, .delay = 0.02};
        link.jitter = 0.01 * below(sim, 12);
        rig_weather(added, link);
        sim->member[who][0] = true;
        sim->member[who][SECRET_GROUP] = who != sim->spy;
        assert_ok(qn_peer_set_membership(added->peer, SECRET_GROUP, who != sim->spy));
    }
    for (int i = 0; i < SECRETS; i++) {
        sim->secrets[i] = conceal(sim, qn_spawn(sim->net.world, QN(Networked)));
    }
}

// Gives a digest of the bytes that each peer wrote.
static void simulate(uint64_t seed, uint64_t secret_seed, uint64_t *digests) {
    simulation *sim = calloc(1, sizeof *sim);
    assert_non_null(sim);
    sim->seed = sim->random.state = seed;
    sim->secretly.state = secret_seed;
    sim->spy = (int)(seed % PLAYERS);
    begin(sim);
    for (sim->tick = 1; sim->tick <= TICKS; sim->tick++) {
        if (sim->tick <= STORM) {
            edit(sim);
        }
        record_truth(sim);
        rig_run(&sim->net, 1);
        for (int who = 0; who < PLAYERS; who++) {
            sim->bytes[who][sim->tick] = qn_peer_get_stats(sim->net.players[who].peer).bytes_sent;
            if (sim->tick == STORM + 20) {
                rig_weather(&sim->net.players[who], (qn_lossy_desc){0});
            }
        }
    }
    for (int who = 0; who < PLAYERS; who++) {
        check_equal(sim, who);
        check_budget(sim, who);
        digests[who] = sim->net.players[who].digest;
    }
    assert_in_range(sim->checks, 3000, SIZE_MAX);
    rig_close(&sim->net);
    free(sim);
}

// Each seed runs twice, with other secrets the second time. QUOIN_SEEDS asks for a longer search.
static void clients_converge_and_learn_nothing_hidden(void **state) {
    (void)state;
    const char *wanted = getenv("QUOIN_SEEDS");
    uint64_t seeds = wanted != NULL ? strtoull(wanted, NULL, 10) : 6;
    for (uint64_t seed = 0; seed < seeds; seed++) {
        uint64_t first[PLAYERS];
        uint64_t second[PLAYERS];
        simulate(seed, seed + 1000, first);
        simulate(seed, seed + 2000, second);
        for (uint64_t who = 0; who < PLAYERS; who++) {
            if ((first[who] == second[who]) != (who == seed % PLAYERS)) {
                fail_test("seed %d: the bytes for client %d %s on the secrets", (int)seed, (int)who,
                          first[who] == second[who] ? "do not depend" : "depend");
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(clients_converge_and_learn_nothing_hidden)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
