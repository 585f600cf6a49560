// Several clients follow a world that is edited at random, over links that lose up to half of all
// datagrams and repeat and reorder the rest. The edits mix reloads, live prefabs, checkpoints,
// snapshots, clones, reparenting, links' data, groups, owners, hiding, toggling, random draws,
// messages, undoing and redoing. Half of the servers give aliases, and of those some have a space.
//
// The test keeps its own account of who may see what, and never reads the world's. Before each
// capture it marks every entity with the clients that may not see it, and fills what one of them,
// the spy, may not see with noise. No client may ever hold a mark against it, and the bytes for the
// spy must be the same whatever the noise.
//
// Every world also steps, with a state that the server replicates and a timer of its own.
//
// At each tick, indexes, spaces, joins and summaries must also be right in every world.
#include "digest.h"
#include "probe.h"
#include "rig.h"

#include "net/server/core/peer.h"
#include "support/random.h"

#include <quoin/checkpoint.h>
#include <quoin/prefab.h>
#include <quoin/scene.h>
#include <quoin/snapshot.h>
#include <quoin/space.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    PLAYERS = 3,
    CAST = 28,   // entities that come and go
    SECRETS = 6, // in a group that the spy never joins
    PROPS = 6,   // in the scene
    CROWD = 60,  // entities, beyond which none is cloned
    HUBS = 3,    // of the cast, which have long lists of routes
    SLOTS = 128,
    STORM = 220, // ticks
    TICKS = STORM + 240,
    SECRET_GROUP = 9,
    ALIASES = 4096, // that a peer may give
    RADIUS = 7,
};

QN_COMPONENT(Mark, (uint8_t, unseen_by), (uint8_t, noise));                 // a bit for each client
QN_COMPONENT(Route, (int32_t, cost), (qn_string, label), (qn_entity, via)); // many targets
QN_COMPONENT(Allied, (int32_t, trust), (qn_entity, against)); // symmetric, with many targets
QN_COMPONENT(Married, (int32_t, year));                       // symmetric, with one
QN_COMPONENT(Cart, (qn_entity, wheel));

static const char *const sent[] = {"Count",    "Position", "Target", "Notes",   "Purse",
                                   "Disabled", "ChildOf",  "Name",   "Likes",   "Prop",
                                   "Mark",     "Route",    "Allied", "Married", NULL};

// What the test has said about one entity.
typedef struct told {
    qn_entity entity;
    bool is_of_scene; // its place and its group are the file's
    bool has_group;
    bool has_owner;
    uint32_t group;
    int owner; // plus one
    qn_visibility visibility[PLAYERS];
} told;

// The part of the test that goes back in time with the world.
typedef struct model {
    qn_entity cast[CAST];
    qn_entity secrets[SECRETS];
    told settings[SLOTS];
    int rolls;   // that have been taken from the world's stream
    int mode;    // the value of the state that is in effect, or -1
    int eighths; // of a second, on the timer
} model;

// A reliable message to a client.
typedef struct letter {
    qn_entity named;
    uint32_t incarnation;
    bool may_be_null; // since it was sent, there was a tick at which the client could not see that
} letter;

typedef struct mailbox {
    letter letters[STORM];
    uint32_t sent;
    uint32_t received;
} mailbox;

// What the systems of one world have done.
typedef struct doings {
    int entries; // into a value of the state
    int chimes;  // of the timer
} doings;

static const char *const modes[] = {"calm", "storm"};

typedef struct simulation {
    rig net;
    uint64_t seed;
    random_source random;
    random_source secretly; // decides only what the spy may not see
    int spy;
    qn_scene scene;
    int prop_fields;
    qn_prefab *cart; // it is live
    size_t cart_changes;
    model now;
    qn_checkpoint *checkpoint;
    model at_checkpoint;
    void *snapshot;
    size_t snapshot_length;
    model at_snapshot;
    model around_edit[STORM + 1][2]; // by the tick of an edit of the history: before and after it
    size_t revivals;
    mailbox mail[PLAYERS];
    bool member[PLAYERS][SECRET_GROUP + 1];
    double rate[PLAYERS];
    int tick;
    uint64_t truth[PLAYERS][SLOTS][TICKS + 1]; // by tick; zero where it is not visible
    int reached[PLAYERS][ALIASES];             // by the slot of what the client knows an entity by
    qn_entity aliased[PLAYERS][ALIASES];
    bool has_aliases;
    bool has_space;
    int32_t resource[TICKS + 1]; // by tick; -1 where there is none
    int resource_reached[PLAYERS];
    uint64_t bytes[PLAYERS][TICKS + 1]; // written up to each tick
    probe server_probe;
    probe client_probes[PLAYERS];
    uint64_t rolled[STORM]; // what each roll gave the first time, or zero
    doings server_doings;
    doings client_doings[PLAYERS];
    int client_modes[PLAYERS];
    size_t checks;
    size_t named_arrivals;
} simulation;

static int below(simulation *sim, int limit) {
    return random_below(&sim->random, limit);
}

static told *told_of(simulation *sim, qn_entity entity) {
    assert_in_range(qn_entity_slot(entity), 0, SLOTS - 1);
    told *setting = &sim->now.settings[qn_entity_slot(entity)];
    if (setting->entity != entity) {
        *setting = (told){.entity = entity};
    }
    return setting;
}

// What an entity and its ancestors below `end` say together.
static told said_below(simulation *sim, qn_entity entity, qn_entity end) {
    told found = {0};
    bool is_decided[PLAYERS] = {false};
    for (; entity != end; entity = qn_target(sim->net.world, entity, ChildOf)) {
        const told *setting = told_of(sim, entity);
        for (int who = 0; who < PLAYERS; who++) {
            if (!is_decided[who] && setting->visibility[who] != QN_VISIBLE_BY_GROUP) {
                is_decided[who] = true;
                bool is_shut_out = found.has_group && setting->visibility[who] == QN_VISIBLE_ALWAYS;
                found.visibility[who] =
                    is_shut_out ? QN_VISIBLE_BY_GROUP : setting->visibility[who];
            }
        }
        if (!found.has_group && !found.has_owner && setting->has_owner) {
            found.has_owner = true;
            found.owner = setting->owner;
        }
        if (!found.has_group && setting->has_group) {
            found.has_group = true;
            found.group = setting->group;
        }
    }
    return found;
}

static told in_effect(simulation *sim, qn_entity entity) {
    return said_below(sim, entity, 0);
}

static bool owns(simulation *sim, int who, qn_entity entity) {
    return in_effect(sim, entity).owner == who + 1;
}

// Each peer has an eye at the origin, with next to no margin.
static bool is_near(const simulation *sim, qn_entity entity) {
    const qn_world *world = sim->net.world;
    while (entity != 0 && !qn_has(world, entity, Position)) {
        entity = qn_target(world, entity, ChildOf);
    }
    if (!sim->has_space || entity == 0) {
        return true;
    }
    const Position *at = qn_get(world, entity, Position);
    return hypot((double)at->x, (double)at->y) <= RADIUS;
}

static bool sees(simulation *sim, int who, qn_entity entity) {
    if (!qn_alive(sim->net.world, entity) || !qn_has(sim->net.world, entity, Networked)) {
        return false;
    }
    told setting = in_effect(sim, entity);
    if (setting.visibility[who] != QN_VISIBLE_BY_GROUP) {
        return setting.visibility[who] == QN_VISIBLE_ALWAYS;
    }
    return setting.owner == who + 1 || (sim->member[who][setting.group] && is_near(sim, entity));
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
                       .skipped = owns(sim, who, entity) ? NULL : "Purse",
                       .quantises = true};
}

static void mark(simulation *sim, qn_entity entity) {
    qn_world *world = sim->net.world;
    Mark mark = {0};
    for (int who = 0; who < PLAYERS; who++) {
        mark.unseen_by |= (uint8_t)(!sees(sim, who, entity) << who);
    }
    if (!sees(sim, sim->spy, entity)) {
        mark.noise = (uint8_t)random_below(&sim->secretly, 8);
    }
    assert_ok(qn_set(world, entity, Mark, mark));
    if (qn_has(world, entity, Purse)) {
        bool is_secret = !owns(sim, sim->spy, entity);
        uint64_t coins = is_secret ? (uint64_t)random_below(&sim->secretly, 8) : 8;
        assert_ok(qn_set(world, entity, Purse, {coins}));
        assert_ok(qn_toggle(world, entity, Purse, coins % 2 == 0));
    }
}

static void mark_all(simulation *sim) {
    qn_entity entities[SLOTS];
    for (size_t i = list_entities(sim->net.world, entities); i-- > 0;) {
        mark(sim, entities[i]);
    }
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

// A client may hold an alias for a while after its peer has forgotten it.
static void note_aliases(simulation *sim, int who) {
    const net_aliases *aliases = &sim->net.players[who].peer->aliases;
    const net_directory *directories[] = {&aliases->former, &aliases->present};
    for (size_t i = 0; i < COUNT_OF(directories); i++) {
        for (uint32_t number = 0; number < directories[i]->names.capacity; number++) {
            const net_name *name = &directories[i]->names.items[number];
            assert_in_range(name->alias, 0, ALIASES - 1);
            sim->aliased[who][name->alias] = name->alias != 0 ? name->entity : 0;
        }
    }
}

static qn_entity original_of(const simulation *sim, int who, qn_entity copy) {
    qn_entity remote = qn_client_remote(sim->net.players[who].client, copy);
    return sim->has_aliases ? sim->aliased[who][remote] : remote;
}

// Each replica's values are those of some tick, and that tick never goes backwards.
static void check_invariant(rig *net, player *reader) {
    simulation *sim = net->context;
    int who = (int)(reader - net->players);
    viewpoint view = {.world = reader->away.world, .components = sent};
    qn_entity entities[SLOTS];
    note_aliases(sim, who);
    for (size_t i = list_entities(view.world, entities); i-- > 0; sim->checks++) {
        qn_entity remote = original_of(sim, who, entities[i]);
        const Mark *mark = qn_get(view.world, entities[i], Mark);
        if (mark != NULL && (mark->unseen_by >> who & 1) != 0) {
            fail_test("seed %d, tick %d: client %d was sent #%u.%u while it was hidden",
                      (int)sim->seed, sim->tick, who, qn_entity_slot(remote),
                      qn_entity_generation(remote));
        }
        uint64_t digest = digest_entity(&view, entities[i]) + 2 * remote;
        int *tick =
            &sim->reached[who][qn_entity_slot(qn_client_remote(reader->client, entities[i]))];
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

static qn_entity remote_of(qn_entity entity, void *context) {
    const seer *by = context;
    return original_of(by->sim, by->who, entity);
}

static void check_equal(simulation *sim, int who) {
    const player *reader = &sim->net.players[who];
    viewpoint there = {reader->away.world, sent, NULL, false, remote_of, &(seer){sim, who}};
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
    assert_true(!sim->member[who][0] || sim->client_modes[who] == sim->now.mode);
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

// Gives an entity of the file a group, or none.
static told write_group(simulation *sim, char *text, size_t size) {
    told setting = {.has_group = below(sim, 3) == 0, .group = (uint32_t)below(sim, 3)};
    text[0] = 0;
    if (setting.has_group) {
        (void)snprintf(text, size, "NetGroup: %u, ", setting.group);
    }
    return setting;
}

static void tell_of_scene(simulation *sim, const char *path, told written) {
    qn_entity entity = qn_scene_find(sim->net.world, sim->scene, path);
    assert_int_not_equal(entity, 0);
    told *setting = told_of(sim, entity);
    setting->is_of_scene = true;
    setting->has_group = written.has_group;
    setting->group = written.group;
}

// The children of a prop that the file is about to drop keep what they had from it.
static void tell_of_dropping(simulation *sim, const char *path) {
    qn_world *world = sim->net.world;
    qn_entity prop = sim->scene.record != 0 ? qn_scene_find(world, sim->scene, path) : 0;
    if (!qn_alive(world, prop)) {
        return;
    }
    for (qn_walk child = qn_sources(world, prop, ChildOf); qn_walk_next(&child);) {
        told kept = said_below(sim, child.entity, qn_target(world, prop, ChildOf));
        kept.entity = child.entity;
        *told_of(sim, child.entity) = kept;
    }
}

// The filter leaves out the floor, but the props on it inherit through it.
static void load_scene(simulation *sim) {
    char text[2048];
    char group[32];
    int at = snprintf(text, sizeof text, "types:\n  Prop: {size: i32");
    for (int i = 0; i < sim->prop_fields; i++) {
        at += snprintf(text + at, sizeof text - (size_t)at, ", extra%d: u8", i);
    }
    told room = write_group(sim, group, sizeof group);
    at += snprintf(text + at, sizeof text - (size_t)at,
                   "}\nentities: {room: {%sNetworked: {}, children: {floor: {children: {", group);
    told props[PROPS] = {0};
    for (int i = 0, first = below(sim, PROPS); i < PROPS; i++) {
        if (below(sim, 4) != 0) {
            int prop = (first + i) % PROPS;
            props[prop] = write_group(sim, group, sizeof group);
            props[prop].is_of_scene = true;
            at +=
                snprintf(text + at, sizeof text - (size_t)at,
                         "p%d: {%sNetworked: {}, Prop: {size: %d}}, ", prop, group, below(sim, 3));
        }
    }
    (void)snprintf(text + at, sizeof text - (size_t)at, "}}}}}\n");
    char paths[PROPS][32];
    for (int prop = 0; prop < PROPS; prop++) {
        (void)snprintf(paths[prop], sizeof paths[prop], "room/floor/p%d", prop);
        if (!props[prop].is_of_scene) {
            tell_of_dropping(sim, paths[prop]);
        }
    }
    qn_scene_desc desc = {.text = text};
    assert_ok(sim->scene.record == 0 ? qn_scene_load(sim->net.world, &desc, &sim->scene)
                                     : qn_scene_reload(sim->net.world, sim->scene, &desc));
    tell_of_scene(sim, "room", room);
    tell_of_scene(sim, "room/floor", (told){0});
    for (int prop = 0; prop < PROPS; prop++) {
        if (props[prop].is_of_scene) {
            tell_of_scene(sim, paths[prop], props[prop]);
        }
    }
}

static void count_cart_change(const qn_scene_change *change, void *context) {
    (void)change;
    ((simulation *)context)->cart_changes++;
}

// The children of each wheel that the file is about to drop keep what they had from it. One wheel
// may hang on another, so all is worked out before anything is told.
static void tell_of_dropping_wheels(simulation *sim) {
    qn_world *world = sim->net.world;
    qn_entity entities[SLOTS];
    const size_t count = list_entities(world, entities);
    bool is_dropped[SLOTS] = {false};
    for (size_t i = 0; i < count; i++) {
        if (qn_has(world, entities[i], Cart)) {
            const qn_entity wheel = qn_get(world, entities[i], Cart)->wheel;
            is_dropped[qn_entity_slot(wheel)] |= qn_alive(world, wheel);
        }
    }
    told kept[SLOTS];
    for (size_t i = 0; i < count; i++) {
        qn_entity survivor = qn_target(world, entities[i], ChildOf);
        while (survivor != 0 && is_dropped[qn_entity_slot(survivor)]) {
            survivor = qn_target(world, survivor, ChildOf);
        }
        kept[i] = said_below(sim, entities[i], survivor);
        kept[i].entity = entities[i];
        kept[i].is_of_scene = told_of(sim, entities[i])->is_of_scene;
    }
    for (size_t i = 0; i < count; i++) {
        *told_of(sim, entities[i]) = kept[i];
    }
}

// Most edits change a number. Some add or drop the wheel, wherever the game has put it.
static void load_cart(simulation *sim) {
    const bool had_wheel = sim->cart != NULL && qn_prefab_get(sim->cart, Cart)->wheel != 0;
    const bool has_wheel = had_wheel != (below(sim, 3) == 0);
    char text[256];
    (void)snprintf(
        text, sizeof text, "entities: {cart: {Networked: {}, Count: %d, %s}}", below(sim, 3),
        has_wheel ? "Cart: wheel, Likes: [wheel], children: {wheel: {Networked: {}}}" : "Cart: {}");
    if (had_wheel && !has_wheel) {
        tell_of_dropping_wheels(sim);
    }
    const qn_scene_desc desc = {
        .text = text, .live = true, .on_change = count_cart_change, .context = sim};
    if (sim->cart == NULL) {
        sim->cart = qn_prefab_load(sim->net.world, &desc);
        assert_non_null(sim->cart);
    } else {
        assert_ok(qn_prefab_reload(sim->cart, &desc));
    }
}

static qn_entity spawn(simulation *sim) {
    qn_world *world = sim->net.world;
    int choice = below(sim, 8);
    int who = below(sim, PLAYERS);
    uint64_t id = qn_peer_id(sim->net.players[who].peer);
    told setting = {0};
    if (choice == 0) {
        setting = (told){.has_group = true, .group = (uint32_t)who};
        setting.entity = qn_spawn(world, QN(Networked), QN(NetGroup, {setting.group}));
    } else if (choice == 1) {
        setting = (told){.has_owner = true, .owner = who + 1};
        setting.entity = qn_spawn(world, QN(Networked), QN(NetOwner, {id}));
    } else if (choice == 2) {
        setting.visibility[who] = QN_VISIBLE_NEVER;
        setting.entity = qn_spawn(world, QN(Networked), QN(NetVisibility, {.hidden = {&id, 1, 0}}));
    } else if (choice < 5) {
        setting.entity = qn_prefab_spawn(world, sim->cart);
    } else {
        setting.entity = qn_spawn(world, QN(Networked));
    }
    *told_of(sim, setting.entity) = setting;
    return setting.entity;
}

static qn_entity someone(simulation *sim) {
    qn_entity *member = &sim->now.cast[below(sim, CAST)];
    if (!qn_alive(sim->net.world, *member)) {
        *member = spawn(sim);
    }
    return *member;
}

// One of the cast, of the scene or of the clones.
static qn_entity anyone(simulation *sim) {
    const told *setting = &sim->now.settings[below(sim, CROWD)];
    bool is_there = qn_alive(sim->net.world, setting->entity) && setting->group != SECRET_GROUP;
    bool is_eye = is_there && qn_has(sim->net.world, setting->entity, NetSight);
    return is_there && !is_eye ? setting->entity : someone(sim);
}

static qn_entity a_secret(simulation *sim) {
    int which = random_below(&sim->secretly, SECRETS + 1);
    return which < SECRETS ? sim->now.secrets[which] : 0;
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
                                      QN_ID(Purse)};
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
        qn_add(world, entity, Purse);
        break;
    case 7:
        qn_remove_id(world, entity, removable[below(sim, 5)]);
        break;
    default:
        assert_ok(qn_enable(world, entity, below(sim, 2) == 0));
    }
}

// The world's own stream decides, which must say the same again after a restore or a load.
static void toggle_by_chance(simulation *sim, qn_entity entity) {
    qn_random random;
    assert_ok(qn_random_take(sim->net.world, "toggles", &random));
    uint64_t *first = &sim->rolled[sim->now.rolls++];
    uint64_t roll = qn_random_bits(&random);
    assert_true(*first == 0 || *first == roll);
    *first = roll;
    qn_component component = roll % 2 == 0 ? QN_ID(Count) : QN_ID(Position);
    assert_ok(qn_toggle_id(sim->net.world, entity, component, qn_random_chance(&random, 0.7)));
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

static void tell_of_clone(simulation *sim, qn_entity original, qn_entity copy) {
    told *setting = told_of(sim, copy);
    *setting = *told_of(sim, original);
    setting->entity = copy;
    setting->is_of_scene = false;
    qn_walk copies = qn_sources(sim->net.world, copy, ChildOf);
    for (qn_walk child = qn_sources(sim->net.world, original, ChildOf); qn_walk_next(&child);) {
        assert_true(qn_walk_next(&copies));
        tell_of_clone(sim, child.entity, copies.entity);
    }
}

// The copy takes the place of one of the cast, which keeps the world from filling up with copies.
static void clone(simulation *sim) {
    qn_world *world = sim->net.world;
    qn_entity *member = &sim->now.cast[below(sim, CAST)];
    if (qn_alive(world, *member)) {
        assert_ok(qn_despawn(world, *member));
    }
    qn_entity original = anyone(sim);
    size_t count = qn_world_get_stats(world).entities + 1;
    for (qn_walk walk = qn_descendants(world, original, ChildOf); qn_walk_next(&walk);) {
        count++;
    }
    if (count <= CROWD) {
        *member = qn_clone(world, original);
        tell_of_clone(sim, original, *member);
    }
}

static void edit_structure(simulation *sim, qn_entity entity) {
    qn_world *world = sim->net.world;
    qn_entity other = anyone(sim);
    uint32_t salt = (uint32_t)below(sim, SLOTS);
    switch (below(sim, 12)) {
    case 0:
        if (salt % 2 == 0) {
            qn_despawn(world, entity);
        } else {
            clone(sim);
        }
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
            if (!told_of(sim, other)->is_of_scene) {
                qn_link(world, other, ChildOf, entity);
            }
        }
        break;
    case 5:
    case 6:
    case 7:
        qn_link(world, entity, Likes, other, {(int32_t)salt % 3});
        break;
    case 8:
        if (salt % 4 == 0 || other == 0) {
            qn_unlink_all(world, entity, Likes);
        } else {
            qn_unlink(world, entity, Likes, other);
        }
        break;
    case 9:
    case 10:
        qn_sort_sources_id(world, entity, salt % 2 == 0 ? QN_ID(Likes) : QN_ID(ChildOf),
                           by_shuffled_slot, &salt);
        qn_group_sources_id(world, salt % 3 == 0 ? QN_ID(Likes) : QN_ID(ChildOf));
        break;
    default:
        (void)(salt % 4 == 0 ? qn_remove_resource(world, Count)
                             : qn_set_resource(world, Count, {(int32_t)salt}));
    }
}

// Changes one field of a link, or makes or cuts one. Several of these fall between a baseline and
// the version that is sent, so the links do not stay in their places.
static void edit_route(simulation *sim) {
    qn_world *world = sim->net.world;
    qn_entity hub = sim->now.cast[below(sim, HUBS)];
    qn_entity town = someone(sim);
    qn_entity via = someone(sim);
    if (!qn_alive(world, hub)) {
        return;
    }
    int choice = below(sim, 6);
    const Route *route = qn_get_link(world, hub, Route, town);
    const char *label = &"a label that takes three cells"[below(sim, 31)];
    if (route == NULL) {
        assert_ok(qn_link(world, hub, Route, town, {choice, label, via}));
    } else if (choice == 0) {
        assert_ok(qn_unlink(world, hub, Route, town));
    } else if (choice == 1) {
        assert_ok(qn_link(world, hub, Route, town, {route->cost, label, route->via}));
    } else if (choice == 2) {
        qn_get_link_mut(world, hub, Route, town)->via = via;
    } else {
        qn_get_link_mut(world, hub, Route, town)->cost += choice;
    }
}

static void edit_group(simulation *sim, told *setting, uint32_t group) {
    if (setting->is_of_scene) {
        return;
    }
    setting->has_group = below(sim, 3) != 0;
    setting->group = group;
    if (setting->has_group) {
        assert_ok(qn_server_set_group(sim->net.server, setting->entity, group));
    } else {
        assert_ok(qn_remove(sim->net.world, setting->entity, NetGroup));
    }
}

static void edit_interest(simulation *sim) {
    qn_entity entity = anyone(sim);
    told *setting = told_of(sim, entity);
    int who = below(sim, PLAYERS);
    qn_peer *peer = sim->net.players[who].peer;
    uint32_t group = (uint32_t)below(sim, 3);
    switch (below(sim, 5)) {
    case 0:
        edit_group(sim, setting, group);
        break;
    case 1:
        sim->member[who][group] = below(sim, 4) < (group == 0 ? 4 - sim->tick % 2 : 2);
        assert_ok(qn_peer_set_membership(peer, group, sim->member[who][group]));
        break;
    case 2:
        setting->visibility[who] = (qn_visibility)group;
        assert_ok(qn_peer_set_visibility(peer, entity, setting->visibility[who]));
        break;
    case 3:
        setting->has_owner = true;
        setting->owner = group == 0 ? 0 : who + 1;
        assert_ok(qn_server_set_owner(sim->net.server, entity, setting->owner != 0 ? peer : NULL));
        break;
    default:
        assert_ok(qn_peer_set_priority(peer, entity, 0.5F + (float)group));
    }
}

static qn_entity spawn_secret(simulation *sim) {
    qn_entity entity = qn_spawn(sim->net.world, QN(Networked));
    *told_of(sim, entity) = (told){.entity = entity, .has_group = true, .group = SECRET_GROUP};
    assert_ok(qn_server_set_group(sim->net.server, entity, SECRET_GROUP));
    return entity;
}

// A secret that dies is replaced at once, in the same slot, so that the others' handles stay put.
static void edit_secrets(simulation *sim) {
    qn_world *world = sim->net.world;
    qn_entity *secret = &sim->now.secrets[random_below(&sim->secretly, SECRETS)];
    qn_entity known = sim->now.cast[random_below(&sim->secretly, CAST)];
    int choice = random_below(&sim->secretly, 8);
    if (choice == 0) {
        qn_despawn(world, *secret);
        *secret = spawn_secret(sim);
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

static void take_or_restore(simulation *sim) {
    if (sim->checkpoint == NULL) {
        sim->checkpoint = qn_checkpoint_take(sim->net.world);
        sim->at_checkpoint = sim->now;
        return;
    }
    assert_ok(qn_checkpoint_restore(sim->net.world, sim->checkpoint));
    qn_checkpoint_destroy(sim->checkpoint);
    sim->checkpoint = NULL;
    sim->now = sim->at_checkpoint;
}

static void save_or_load(simulation *sim) {
    qn_world *world = sim->net.world;
    if (sim->snapshot == NULL) {
        sim->snapshot = qn_snapshot_save_bytes(world, NULL, &sim->snapshot_length);
        assert_non_null(sim->snapshot);
        sim->at_snapshot = sim->now;
        return;
    }
    assert_ok(qn_snapshot_load(world, &(qn_snapshot_load_desc){.bytes = sim->snapshot,
                                                               .length = sim->snapshot_length,
                                                               .replace = true}));
    sim->snapshot = qn_memory_resize(world, sim->snapshot, 0);
    qn_checkpoint_destroy(sim->checkpoint);
    sim->checkpoint = NULL;
    sim->now = sim->at_snapshot;
}

// Each way, a message names an entity, which may be new, hidden or about to die.
static void send_messages(simulation *sim) {
    int who = below(sim, PLAYERS);
    const player *ends = &sim->net.players[who];
    mailbox *box = &sim->mail[who];
    qn_entity named = below(sim, 6) == 0 ? sim->now.secrets[below(sim, SECRETS)] : someone(sim);
    box->letters[box->sent] = (letter){named, qn_incarnation(sim->net.world, named), false};
    assert_ok(qn_peer_send(ends->peer, QN_SEND_RELIABLE, QN(Input, {box->sent++, 0, named})));

    // It also spells out the handle that the server should find.
    qn_entity copy = rig_find(ends, named);
    if (copy != 0 && qn_client_get_stats(ends->client).state == QN_NET_JOINED) {
        Input input = {qn_entity_slot(named), (float)qn_entity_generation(named), copy};
        assert_ok(qn_client_send(ends->client, QN_SEND_RELIABLE, QN(Input, input)));
    }
}

static void receive_at_client(simulation *sim, int who) {
    qn_client *client = sim->net.players[who].client;
    mailbox *box = &sim->mail[who];
    for (uint32_t i = box->received; i < box->sent; i++) {
        letter *waiting = &box->letters[i];
        waiting->may_be_null |=
            !sees(sim, who, waiting->named) ||
            qn_incarnation(sim->net.world, waiting->named) != waiting->incarnation;
    }
    for (qn_value message; qn_client_receive(client, &message);) {
        const Input *input = qn_message_as(message, Input);
        assert_int_equal(input->number, box->received++);
        const letter *arrived = &box->letters[input->number];
        if (input->at != 0) {
            assert_int_equal(original_of(sim, who, input->at), arrived->named);
            sim->named_arrivals++;
        } else if (!arrived->may_be_null) {
            fail_test("seed %d, tick %d: message %u reached client %d without its entity",
                      (int)sim->seed, sim->tick, input->number, who);
        }
    }
}

static void receive_at_server(simulation *sim, int who) {
    for (qn_value message; qn_peer_receive(sim->net.players[who].peer, &message);) {
        const Input *input = qn_message_as(message, Input);
        qn_entity named = (uint64_t)input->push << 32 | input->number;
        // One that was hidden meanwhile has another alias now.
        if (!sim->has_aliases || input->at != 0) {
            assert_int_equal(input->at, sees(sim, who, named) ? named : 0);
        }
    }
}

// The two ends of these links reach a client at different times, or only one does.
static void edit_partners(simulation *sim) {
    qn_world *world = sim->net.world;
    qn_entity entity = below(sim, 2) == 0 ? sim->now.cast[below(sim, HUBS)] : someone(sim);
    qn_entity other = someone(sim);
    qn_entity enemy = someone(sim);
    uint32_t salt = (uint32_t)below(sim, SLOTS);
    int choice = below(sim, 12);
    if (!qn_alive(world, entity)) {
        return;
    }
    if (choice < 5) {
        assert_ok(qn_link(world, entity, Allied, other, {choice, enemy}));
    } else if (choice < 7) {
        assert_ok(qn_unlink(world, entity, Allied, other));
    } else if (choice < 10) {
        assert_ok(qn_link(world, entity, Married, other, {choice}));
    } else if (choice == 10) {
        assert_ok(qn_unlink_all(world, entity, Married));
    } else {
        assert_ok(qn_sort_sources(world, entity, Allied, by_shuffled_slot, &salt));
        assert_ok(qn_group_sources_id(world, salt % 2 == 0 ? QN_ID(Allied) : QN_ID(ChildOf)));
    }
}

// Where a link comes back among others would depend on which secrets have died meanwhile.
static void cut_likes(qn_world *world, qn_entity entity) {
    assert_ok(qn_unlink_all(world, entity, Likes));
    assert_ok(qn_replace(world, entity, Likes, .count = 0));
    for (size_t i = 0; i < qn_source_count(world, entity, ChildOf); i++) {
        qn_walk child = qn_sources(world, entity, ChildOf);
        for (size_t step = 0; step <= i; step++) {
            assert_true(qn_walk_next(&child));
        }
        cut_likes(world, child.entity);
    }
}

static void keep_settings(simulation *sim, model *kept) {
    for (int slot = 0; slot < SLOTS; slot++) {
        const told *setting = &sim->now.settings[slot];
        kept->settings[slot] = qn_alive(sim->net.world, setting->entity) ? *setting : (told){0};
    }
}

static void record_edit(simulation *sim) {
    qn_world *world = sim->net.world;
    qn_entity victim = below(sim, 3) == 0 ? someone(sim) : 0;
    if (victim != 0) {
        cut_likes(world, victim);
    }
    char name[16];
    (void)snprintf(name, sizeof name, "%d", sim->tick);
    keep_settings(sim, &sim->around_edit[sim->tick][0]);
    assert_ok(qn_history_begin(world, &(qn_history_desc){.name = name}));
    if (victim != 0) {
        assert_ok(qn_despawn(world, victim));
    }
    qn_entity entity = someone(sim);
    qn_entity other = someone(sim);
    if (!is_above(world, entity, other)) {
        assert_ok(qn_link(world, entity, ChildOf, other));
    }
    assert_ok(qn_set(world, entity, Target, {other, a_secret(sim)}));
    assert_ok(qn_set(world, other, Count, {sim->tick + 3}));
    assert_ok(qn_enable(world, other, below(sim, 4) != 0));
    edit_route(sim);
    edit_partners(sim);
    assert_ok(qn_history_end(world));
    keep_settings(sim, &sim->around_edit[sim->tick][1]);
}

// What comes back has the settings that it had then.
static void undo_or_redo(simulation *sim, bool undoes) {
    qn_world *world = sim->net.world;
    qn_history_entry entry;
    if (!qn_history_at(world, qn_history_get_info(world).done - undoes, &entry)) {
        return;
    }
    const model *then = &sim->around_edit[strtol(entry.name, NULL, 10)][!undoes];
    assert_ok(undoes ? qn_history_undo_partly(world, NULL) : qn_history_redo_partly(world, NULL));
    for (int slot = 0; slot < SLOTS; slot++) {
        told setting = then->settings[slot];
        setting.entity = qn_history_resolve(world, setting.entity);
        if (qn_alive(world, setting.entity) &&
            sim->now.settings[qn_entity_slot(setting.entity)].entity != setting.entity) {
            *told_of(sim, setting.entity) = setting;
            sim->revivals++;
        }
    }
    for (int i = 0; i < CAST; i++) {
        sim->now.cast[i] = qn_history_resolve(world, sim->now.cast[i]);
    }
}

static void count_run(qn_iter *it, void *count) {
    (void)it;
    ++*(int *)count;
}

static void add_systems(qn_world *world, doings *done) {
    assert_ok(qn_state_add(world, "Mode", "calm storm"));
    assert_ok(qn_system_add(world, &(qn_system_desc){.name = "enter",
                                                     .run = count_run,
                                                     .context = &done->entries,
                                                     .on_enter = "Mode.calm Mode.storm"}));
    assert_ok(qn_system_add(world, &(qn_system_desc){.name = "chime",
                                                     .run = count_run,
                                                     .context = &done->chimes,
                                                     .every = 1,
                                                     .during = "Mode.storm"}));
}

// -1 if the resource is absent.
static int mode_of(const qn_world *world) {
    const char *value = qn_state_get(world, "Mode");
    if (value == NULL) {
        return -1;
    }
    return strcmp(value, modes[0]) == 0 ? 0 : 1;
}

// The test's account of the state and the timer goes back in time only as `model` does.
static void step_server(simulation *sim) {
    qn_world *world = sim->net.world;
    int mode = below(sim, 8) == 0 ? below(sim, 2) : mode_of(world);
    assert_ok(qn_state_set(world, "Mode", modes[mode]));
    qn_entity tied = someone(sim);
    bool ties = sim->now.mode >= 0 && below(sim, 8) == 0;
    if (ties) {
        assert_ok(qn_state_tie(world, tied, "Mode", modes[sim->now.mode]));
    }
    sim->server_doings = (doings){0};
    assert_ok(qn_step(world, 3.0 / 8));
    bool changed = mode != sim->now.mode;
    assert_int_equal(sim->server_doings.entries, changed);
    assert_false(changed && ties && qn_alive(world, tied));
    sim->now.mode = mode;
    sim->now.eighths += mode == 1 ? 3 : 0;
    assert_int_equal(sim->server_doings.chimes, sim->now.eighths / 8);
    sim->now.eighths %= 8;
}

// A client enters each value that reaches it, and its clock is its own.
static void step_client(simulation *sim, int who) {
    qn_world *world = sim->net.players[who].away.world;
    int entries = sim->client_doings[who].entries;
    assert_ok(qn_step(world, RIG_TICK));
    int mode = mode_of(world) >= 0 ? mode_of(world) : sim->client_modes[who];
    assert_int_equal(sim->client_doings[who].entries - entries, mode != sim->client_modes[who]);
    sim->client_modes[who] = mode;
    assert_int_equal(qn_clock_read(world).steps, sim->tick);
}

static void edit(simulation *sim) {
    int use_of_history = below(sim, 10);
    if (use_of_history < 2) {
        record_edit(sim);
    } else if (use_of_history < 6) {
        undo_or_redo(sim, use_of_history < 4);
    }
    for (int edits = below(sim, 8); edits > 0; edits--) {
        int kind = below(sim, 8);
        if (kind < 3) {
            edit_values(sim, someone(sim));
        } else if (kind < 6) {
            edit_structure(sim, someone(sim));
        } else {
            edit_interest(sim);
        }
    }
    for (int edits = below(sim, 5); edits > 0; edits--) {
        edit_route(sim);
    }
    for (int edits = below(sim, 5); edits > 0; edits--) {
        edit_partners(sim);
    }
    toggle_by_chance(sim, someone(sim));
    for (int edits = random_below(&sim->secretly, 4); edits > 0; edits--) {
        edit_secrets(sim);
    }
    if (below(sim, 2) == 0) {
        send_messages(sim);
    }
    if (below(sim, 15) == 0) {
        // A change of type would end the checkpoint, and leave the snapshot's scene behind.
        sim->prop_fields += below(sim, 2) == 0 && sim->checkpoint == NULL && sim->snapshot == NULL;
        load_scene(sim);
    }
    if (below(sim, 10) == 0) {
        load_cart(sim);
    }
    if (below(sim, sim->checkpoint == NULL ? 30 : 8) == 0) {
        take_or_restore(sim);
    }
    if (below(sim, sim->snapshot == NULL ? 60 : 12) == 0) {
        save_or_load(sim);
    }
    if (below(sim, 200) == 0) {
        assert_ok(qn_client_reconnect(sim->net.players[below(sim, PLAYERS)].client));
    }
    step_server(sim);
    mark_all(sim);
}

static void begin(simulation *sim) {
    rig_open(&sim->net);
    sim->net.context = sim;
    sim->net.after_read = check_invariant;
    QN_REGISTER(sim->net.world, Mark, Cart);
    qn_register(sim->net.world, Route, .is = {.relation = true, .many = true});
    qn_register(sim->net.world, Allied, .is = {.relation = true, .many = true, .symmetric = true});
    qn_register(sim->net.world, Married, .is = {.relation = true, .symmetric = true});
    // A game may keep them in tables, or sparse as the server would.
    const qn_component_options kept = {.sparse = sim->seed % 2 == 0};
    qn_register(sim->net.world, NetGroup, .is = kept);
    qn_register(sim->net.world, NetOwner, .is = kept);
    qn_register(sim->net.world, NetVisibility, .is = kept);
    load_scene(sim);
    load_cart(sim);
    add_systems(sim->net.world, &sim->server_doings);
    sim->now.mode = -1;
    const char *listed[COUNT_OF(sent) + 3] = {"res Count", "res Mode", "DuringMode"};
    memcpy(listed + 3, sent, sizeof sent);
    sim->has_aliases = sim->seed % 4 >= 2 || sim->seed % 8 == 4;
    sim->has_space = sim->has_aliases && sim->seed % 4 != 2;
    qn_register(sim->net.world, NetSight, .is = kept);
    assert_ok(qn_space_create(
        sim->net.world, &(qn_space_desc){.component = QN_ID(Position), .fields = {"x", "y"}}));
    rig_serve(&sim->net,
              &(qn_server_desc){.filter = "Networked",
                                .space = sim->has_space ? "Position" : NULL,
                                .sight_margin = 1e-9,
                                .naming = sim->has_aliases ? QN_NAMING_AUTO : QN_NAMING_HANDLES,
                                .components = listed,
                                .owner_only = NAMES("Purse"),
                                .messages = NAMES("Input")});
    for (int who = 0; who < PLAYERS; who++) {
        sim->rate[who] = who == 0 ? 12000 : 40000 * who;
        player *added = rig_add(&sim->net, &(qn_peer_desc){.bytes_per_second = sim->rate[who]},
                                &(qn_client_desc){.learn = true, .history = (uint32_t)who});
        qn_lossy_desc link = {
            .loss = 0.25 * ((who + (int)(sim->seed / 3)) % 3), .repeats = 0.2, .delay = 0.02};
        link.jitter = 0.01 * below(sim, 12);
        rig_weather(added, link);
        add_systems(added->away.world, &sim->client_doings[who]);
        qn_spawn(sim->net.world, QN(Position), QN(NetOwner, {qn_peer_id(added->peer)}),
                 QN(NetSight, {RADIUS}));
        sim->client_modes[who] = -1;
        sim->member[who][0] = true;
        sim->member[who][SECRET_GROUP] = who != sim->spy;
        assert_ok(qn_peer_set_membership(added->peer, SECRET_GROUP, who != sim->spy));
    }
    for (int i = 0; i < SECRETS; i++) {
        sim->now.secrets[i] = spawn_secret(sim);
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
        probe_check(&sim->server_probe, sim->net.world);
        for (int who = 0; who < PLAYERS; who++) {
            probe_check(&sim->client_probes[who], sim->net.players[who].away.world);
            step_client(sim, who);
            receive_at_client(sim, who);
            receive_at_server(sim, who);
            sim->bytes[who][sim->tick] = qn_peer_get_stats(sim->net.players[who].peer).bytes_sent;
            if (sim->tick == STORM + 20) {
                rig_weather(&sim->net.players[who], (qn_lossy_desc){0});
            }
        }
    }
    for (int who = 0; who < PLAYERS; who++) {
        check_equal(sim, who);
        check_budget(sim, who);
        const mailbox *box = &sim->mail[who];
        assert_int_equal(box->received, box->sent);
        digests[who] = sim->net.players[who].digest;
    }
    for (int kind = 0; kind < PROBE_KINDS; kind++) {
        assert_in_range(sim->server_probe.rows[kind], 100, SIZE_MAX);
        size_t rows = 0;
        for (int who = 0; who < PLAYERS; who++) {
            rows += sim->client_probes[who].rows[kind];
        }
        assert_in_range(rows, PLAYERS, SIZE_MAX);
    }
    int entries = 0;
    for (int who = 0; who < PLAYERS; who++) {
        entries += sim->client_doings[who].entries;
    }
    assert_in_range(entries, PLAYERS + 1, PLAYERS * TICKS);
    assert_in_range(sim->checks, 3000, SIZE_MAX);
    assert_in_range(sim->revivals, 1, SIZE_MAX);
    assert_in_range(sim->named_arrivals, 5, SIZE_MAX);
    assert_in_range(sim->cart_changes, 10, SIZE_MAX);
    qn_prefab_destroy(sim->cart);
    qn_memory_resize(sim->net.world, sim->snapshot, 0);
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
