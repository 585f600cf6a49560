// Who may see an entity is state of the world: what keeps it, and who inherits it.
#include "rig.h"

#include <quoin/checkpoint.h>
#include <quoin/scene.h>
#include <quoin/snapshot.h>
#include <quoin/space.h>
#include <quoin/state.h>

static bool has(const player *who, qn_entity entity) {
    return rig_find(who, entity) != 0;
}

static qn_entity spawn_child(rig *net, qn_entity parent) {
    qn_entity child = qn_spawn(net->world, QN(Count), QN(Purse, {3}));
    assert_ok(qn_link(net->world, child, ChildOf, parent));
    return child;
}

typedef struct saved {
    void *bytes;
    size_t length;
} saved;

static saved save(const qn_world *world) {
    saved made;
    made.bytes = qn_snapshot_save_bytes(world, NULL, &made.length);
    assert_non_null(made.bytes);
    return made;
}

static void load(qn_world *world, saved from) {
    qn_snapshot_load_desc desc = {.bytes = from.bytes, .length = from.length, .replace = true};
    assert_ok(qn_snapshot_load(world, &desc));
}

// Without a capture.
static void write_only(rig *net, player *who) {
    qn_datagrams datagrams;
    net->now += RIG_TICK;
    assert_ok(qn_peer_write(who->peer, net->now, &datagrams));
    for (size_t i = 0; i < datagrams.count; i++) {
        assert_ok(qn_client_read(who->client, net->now, datagrams.items[i]));
    }
}

static void what_a_restore_or_a_load_revives_is_as_hidden_as_it_was(void **state) {
    rig *net = *state;
    const player *owner = rig_join(net);
    const player *other = rig_join(net);
    qn_entity entities[3];
    qn_spawn_many(net->world, 3, entities, QN(Purse));
    assert_ok(qn_server_set_group(net->server, entities[0], 7));
    assert_ok(qn_peer_set_visibility(other->peer, entities[1], QN_VISIBLE_NEVER));
    assert_ok(qn_server_set_owner(net->server, entities[2], owner->peer));
    saved snapshot = save(net->world);
    qn_checkpoint *checkpoint = qn_checkpoint_take(net->world);
    for (int way = 0; way < 2; way++) {
        assert_ok(qn_despawn_many(net->world, entities, 3));
        rig_run(net, 2);
        if (way == 0) {
            assert_ok(qn_checkpoint_restore(net->world, checkpoint));
        } else {
            load(net->world, snapshot);
        }
        rig_run(net, 2);
        assert_false(has(owner, entities[0]) || has(other, entities[0]));
        assert_true(has(owner, entities[1]) && !has(other, entities[1]));
        assert_non_null(COPY(owner, entities[2], Purse));
        assert_null(COPY(other, entities[2], Purse));
    }
    qn_memory_resize(net->world, snapshot.bytes, 0);
}

static void a_restore_undoes_a_later_hiding_but_only_with_the_values(void **state) {
    rig *net = *state;
    player *who = rig_join(net);
    qn_entity entity = qn_spawn(net->world, QN(Count, {1}));
    qn_checkpoint *checkpoint = qn_checkpoint_take(net->world);
    assert_ok(qn_peer_set_visibility(who->peer, entity, QN_VISIBLE_NEVER));
    qn_set(net->world, entity, Count, {2});
    rig_run(net, 2);
    assert_ok(qn_checkpoint_restore(net->world, checkpoint));
    assert_ok(qn_server_set_owner(net->server, entity, NULL));
    write_only(net, who);
    assert_false(has(who, entity));
    rig_run(net, 1);
    assert_int_equal(COPY(who, entity, Count)->n, 1);
}

static void a_later_run_keeps_groups_and_gives_grants_only_to_a_chosen_id(void **state) {
    rig *net = *state;
    rig earlier;
    rig_open(&earlier);
    const player *stranger = rig_join(&earlier);
    const player *regular = rig_join(&earlier);
    assert_ok(qn_peer_set_id(regular->peer, 41));
    qn_entity entities[3];
    qn_spawn_many(earlier.world, 3, entities, QN(Purse));
    for (size_t i = 0; i < 3; i++) {
        assert_ok(qn_server_set_group(earlier.server, entities[i], 7));
    }
    assert_ok(qn_server_set_owner(earlier.server, entities[0], stranger->peer));
    assert_ok(qn_peer_set_visibility(stranger->peer, entities[1], QN_VISIBLE_ALWAYS));
    assert_ok(qn_server_set_owner(earlier.server, entities[2], regular->peer));
    saved snapshot = save(earlier.world);

    // Once before there is a server, and once with its peers there.
    load(net->world, snapshot);
    const player *first = rig_join(net);
    const player *second = rig_join(net);
    assert_int_equal(rig_count(first->away.world, "Entity"), 0);
    load(net->world, snapshot);
    rig_run(net, 2);
    assert_int_equal(rig_count(first->away.world, "Entity"), 0);
    assert_int_equal(rig_count(second->away.world, "Entity"), 0);
    assert_ok(qn_peer_set_id(first->peer, 41));
    rig_run(net, 1);
    assert_non_null(COPY(first, entities[2], Purse));
    assert_int_equal(rig_count(first->away.world, "Entity"), 1);
    qn_memory_resize(earlier.world, snapshot.bytes, 0);
    rig_close(&earlier);
}

static void an_id_is_unique_and_cannot_change_once_used(void **state) {
    rig *net = *state;
    rig_serve(net, NULL);
    qn_peer *first = qn_peer_create(net->server, NULL);
    qn_peer *second = qn_peer_create(net->server, NULL);
    assert_ok(qn_peer_set_id(first, 5));
    assert_int_equal(qn_peer_id(first), 5);
    assert_refused(&net->home, qn_peer_set_id(second, 5), QN_ERROR_CONFLICT, "has the id 5");
    assert_refused(&net->home, qn_peer_set_id(second, 0), QN_ERROR_INVALID, "zero");
    assert_ok(qn_peer_set_visibility(second, qn_spawn(net->world), QN_VISIBLE_NEVER));
    assert_refused(&net->home, qn_peer_set_id(second, 6), QN_ERROR_STATE, "has been used");
    uint64_t by_default = qn_peer_id(second);
    qn_peer_destroy(first);
    qn_peer_destroy(second);
    qn_peer *third = qn_peer_create(net->server, NULL);
    assert_refused(&net->home, qn_peer_set_id(third, by_default), QN_ERROR_CONFLICT, "has left");
    assert_ok(qn_peer_set_id(third, 5));
}

static void clones_and_a_reloads_children_are_hidden_from_the_start(void **state) {
    rig *net = *state;
    qn_scene scene;
    assert_ok(qn_scene_load(net->world,
                            &(qn_scene_desc){.text = "entities: {vault: {NetGroup: 7, Count: 1}}"},
                            &scene));
    const player *who = rig_join(net);
    qn_entity mine = qn_spawn(net->world, QN(Count));
    assert_ok(qn_peer_set_visibility(who->peer, mine, QN_VISIBLE_NEVER));
    qn_clone(net->world, mine);
    qn_clone(net->world, qn_scene_find(net->world, scene, "vault"));
    const char *more = "entities: {vault: {NetGroup: 7, Count: 1, children: {gem: {Count: 2}}}}";
    assert_ok(qn_scene_reload(net->world, scene, &(qn_scene_desc){.text = more}));
    rig_run(net, 2);
    assert_int_equal(rig_count(who->away.world, "Count"), 0);
    assert_ok(qn_peer_set_membership(who->peer, 7, true));
    rig_run(net, 2);
    assert_int_equal(rig_count(who->away.world, "Count"), 3);
}

static void children_keep_their_audience_when_a_reload_drops_their_parents(void **state) {
    rig *net = *state;
    const char *text = "entities: {key: {Count: 1}, vault: {NetGroup: 7, children: {shelf: {}}}, "
                       "pit: {children: {sign: {Count: 5}}}}";
    qn_scene scene;
    assert_ok(qn_scene_load(net->world, &(qn_scene_desc){.text = text}, &scene));
    const player *owner = rig_join(net);
    const player *guest = rig_join(net);
    const player *other = rig_join(net);
    qn_entity vault = qn_scene_find(net->world, scene, "vault");
    qn_entity shelf = qn_scene_find(net->world, scene, "shelf");
    qn_entity pit = qn_scene_find(net->world, scene, "pit");
    qn_entity key = qn_scene_find(net->world, scene, "key");
    qn_entity gem = spawn_child(net, shelf);
    qn_entity trap = spawn_child(net, shelf);
    qn_entity spike = spawn_child(net, pit);
    assert_ok(qn_link(net->world, key, ChildOf, shelf));
    assert_ok(qn_server_set_owner(net->server, vault, owner->peer));
    assert_ok(qn_peer_set_visibility(guest->peer, shelf, QN_VISIBLE_ALWAYS));
    assert_ok(qn_server_set_group(net->server, trap, 8));
    assert_ok(qn_peer_set_visibility(other->peer, pit, QN_VISIBLE_NEVER));

    // The file itself takes the sign out of the pit.
    const char *less = "entities: {key: {Count: 2}, sign: {Count: 5}}";
    assert_ok(qn_scene_reload(net->world, scene, &(qn_scene_desc){.text = less}));
    assert_false(qn_alive(net->world, shelf));
    rig_run(net, 2);
    assert_non_null(COPY(owner, gem, Purse));
    assert_null(COPY(guest, gem, Purse));
    assert_int_equal(COPY(guest, key, Count)->n, 2);
    assert_false(has(owner, trap) || has(guest, trap));
    assert_true(has(guest, spike));
    assert_true(has(other, qn_scene_find(net->world, scene, "sign")));
    assert_int_equal(rig_count(other->away.world, "Entity"), 1);
}

static void a_group_of_its_own_shuts_out_grants_but_not_a_hiding(void **state) {
    rig *net = *state;
    const player *who = rig_join(net);
    qn_entity parent = qn_spawn(net->world);
    qn_entity plain = spawn_child(net, parent);
    qn_entity secret = spawn_child(net, parent);
    qn_entity public = spawn_child(net, parent);
    assert_ok(qn_server_set_group(net->server, parent, 1));
    assert_ok(qn_server_set_group(net->server, secret, 2));
    assert_ok(qn_server_set_group(net->server, public, 0));
    rig_run(net, 1);
    assert_true(!has(who, plain) && has(who, public));

    assert_ok(qn_server_set_owner(net->server, parent, who->peer));
    assert_ok(qn_peer_set_visibility(who->peer, parent, QN_VISIBLE_ALWAYS));
    rig_run(net, 1);
    assert_non_null(COPY(who, plain, Purse));
    assert_null(COPY(who, public, Purse));
    assert_false(has(who, secret));

    assert_ok(qn_peer_set_visibility(who->peer, parent, QN_VISIBLE_NEVER));
    rig_run(net, 1);
    assert_int_equal(rig_count(who->away.world, "Entity"), 0);
}

static void a_deep_tree_inherits_through_parents_that_are_not_sent(void **state) {
    rig *net = *state;
    qn_component_register(
        net->world, &(qn_component_desc){.type = &(qn_type){.name = "Asleep"}, .is.hides = true});
    rig_serve(net, &(qn_server_desc){.filter = "Networked", .components = NAMES("Count")});
    const player *who = rig_join(net);
    qn_entity leaf = qn_spawn(net->world, QN(Networked));
    qn_entity root = leaf;
    for (int depth = 0; depth < 20000; depth++) {
        qn_entity above = qn_spawn(net->world);
        assert_ok(qn_add_id(net->world, above, qn_component_id("Asleep", 6)));
        assert_ok(qn_link(net->world, root, ChildOf, above));
        root = above;
    }
    assert_ok(qn_server_set_group(net->server, root, 7));
    rig_run(net, 1);
    assert_false(has(who, leaf));
    assert_ok(qn_remove(net->world, root, NetGroup));
    rig_run(net, 1);
    assert_true(has(who, leaf));
    qn_entity room = qn_spawn(net->world, QN(NetGroup, {3}));
    assert_ok(qn_link(net->world, root, ChildOf, room));
    rig_run(net, 1);
    assert_false(has(who, leaf));
}

static void a_call_counts_at_the_next_write_without_a_capture(void **state) {
    rig *net = *state;
    player *who = rig_join(net);
    qn_entity parent = qn_spawn(net->world);
    qn_entity child = spawn_child(net, parent);
    assert_ok(qn_server_capture(net->server));
    assert_ok(qn_peer_set_visibility(who->peer, parent, QN_VISIBLE_NEVER));
    write_only(net, who);
    assert_false(has(who, parent) || has(who, child));
    assert_ok(qn_peer_set_visibility(who->peer, parent, QN_VISIBLE_BY_GROUP));
    write_only(net, who);
    assert_true(has(who, parent) && has(who, child));
}

static void a_hidden_entity_that_died_stays_hidden_when_its_slot_is_reused(void **state) {
    rig *net = *state;
    player *who = rig_join(net);
    qn_entity hidden = qn_spawn(net->world);
    assert_ok(qn_server_set_group(net->server, hidden, 7));
    rig_run(net, 1);
    assert_ok(qn_despawn(net->world, hidden));
    qn_entity heir = qn_spawn(net->world);
    assert_int_equal(qn_entity_slot(heir), qn_entity_slot(hidden));
    assert_ok(qn_peer_set_visibility(who->peer, heir, QN_VISIBLE_ALWAYS));
    write_only(net, who);
    assert_int_equal(rig_count(who->away.world, "Entity"), 0);
}

static void nothing_is_sent_while_a_hiding_is_queued(void **state) {
    rig *net = *state;
    player *who = rig_join(net);
    qn_entity entity = qn_spawn(net->world);
    assert_ok(qn_server_capture(net->server));
    qn_defer_begin(net->world);
    assert_ok(qn_server_set_group(net->server, entity, 7));
    write_only(net, who);
    assert_refused(&net->home, qn_server_capture(net->server), QN_ERROR_STATE, "is queued");
    assert_ok(qn_defer_end(net->world));
    rig_run(net, 1);
    assert_false(has(who, entity));
}

static void a_queued_call_outlives_its_server(void **state) {
    rig *net = *state;
    qn_server *server = qn_server_create(net->world, NULL);
    qn_peer *peer = qn_peer_create(server, NULL);
    qn_defer_begin(net->world);
    qn_entity entity = qn_spawn(net->world);
    assert_ok(qn_server_set_group(server, entity, 7));
    assert_ok(qn_peer_set_visibility(peer, entity, QN_VISIBLE_NEVER));
    qn_server_destroy(server);
    assert_ok(qn_defer_end(net->world));
    assert_int_equal(qn_get(net->world, entity, NetGroup)->id, 7);
    assert_int_equal(qn_get(net->world, entity, NetVisibility)->hidden.count, 1);
}

static void place_in_group(const qn_event *event, void *server) {
    assert_ok(qn_server_set_group(server, event->entity, 7));
}

static void an_observer_can_place_what_is_spawned(void **state) {
    rig *net = *state;
    const player *who = rig_join(net);
    assert_ok(qn_observer_add(net->world, &(qn_observer_desc){.name = "place",
                                                              .on = QN_ON_ADD,
                                                              .component = QN_ID(Count),
                                                              .callback = place_in_group,
                                                              .context = net->server}));
    qn_entity entity = qn_spawn(net->world, QN(Count));
    rig_run(net, 1);
    assert_false(has(who, entity));
}

static void a_second_server_hides_the_same_groups_and_has_its_own_peers(void **state) {
    rig *net = *state;
    const player *here = rig_join(net);
    qn_entity grouped = qn_spawn(net->world);
    qn_entity hidden = qn_spawn(net->world);
    assert_ok(qn_server_set_group(net->server, grouped, 7));
    assert_ok(qn_server_set_owner(net->server, grouped, here->peer));
    assert_ok(qn_peer_set_visibility(here->peer, hidden, QN_VISIBLE_NEVER));
    rig_run(net, 1);
    qn_server *first = net->server;
    rig_serve(net, NULL);
    const player *there = rig_join(net);
    assert_true(has(here, grouped) && !has(here, hidden));
    assert_true(!has(there, grouped) && has(there, hidden));
    qn_server_destroy(first);
}

static void the_components_are_never_sent(void **state) {
    rig *net = *state;
    QN_REGISTER(net->world, NetGroup, NetOwner, NetVisibility);
    const qn_server_desc refused[] = {{.components = NAMES("NetGroup")},
                                      {.components = NAMES("res NetOwner")},
                                      {.messages = NAMES("NetVisibility")}};
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_null(qn_server_create(net->world, &refused[i]));
        assert_reported(&net->home, QN_ERROR_INVALID, "is never sent");
    }
    qn_entity entity = qn_spawn(net->world, QN(NetGroup), QN(NetOwner), QN(NetVisibility));
    rig_serve(net, NULL);
    const player *who = rig_add(net, NULL, &(qn_client_desc){.learn = true});
    rig_await(net, who);
    assert_int_equal(qn_components_of(who->away.world, rig_copy(who, entity), NULL, 0), 0);
    assert_null(qn_component_get_info(who->away.world, QN_ID(NetGroup)));
}

static void another_type_of_the_same_name_stops_the_server(void **state) {
    rig *net = *state;
    const char *text = "types: {NetGroup: {id: f32}}\nentities: {vault: {NetGroup: 7}}";
    assert_ok(qn_scene_load(net->world, &(qn_scene_desc){.text = text}, NULL));
    rig_serve(net, NULL);
    assert_refused(&net->home, qn_server_capture(net->server), QN_ERROR_CONFLICT, "another type");
    assert_refused(&net->home, qn_server_set_group(net->server, qn_spawn(net->world), 1),
                   QN_ERROR_CONFLICT, "another type");
}

static void a_server_leaves_no_trace_in_a_world_that_hides_nothing(void **state) {
    rig *net = *state;
    spawn_child(net, qn_spawn(net->world));
    saved before = save(net->world);
    rig_join(net);
    saved after = save(net->world);
    assert_int_equal(after.length, before.length);
    assert_memory_equal(after.bytes, before.bytes, before.length);
    qn_memory_resize(net->world, before.bytes, 0);
    qn_memory_resize(net->world, after.bytes, 0);
}

static uint64_t hash_with_a_peer(uint32_t group) {
    rig net;
    rig_open(&net);
    rig_serve(&net, NULL);
    qn_peer *peer = qn_peer_create(net.server, NULL);
    qn_entity entity = qn_spawn(net.world);
    assert_ok(qn_server_set_group(net.server, entity, group));
    assert_ok(qn_server_set_owner(net.server, entity, peer));
    assert_ok(qn_peer_set_visibility(peer, entity, QN_VISIBLE_ALWAYS));
    uint64_t hash = 0;
    assert_ok(qn_world_hash(net.world, &hash));
    rig_close(&net);
    return hash;
}

static void the_same_play_has_the_same_hash_whatever_the_peers_ids(void **state) {
    (void)state;
    assert_int_equal(hash_with_a_peer(1), hash_with_a_peer(1));
    assert_int_not_equal(hash_with_a_peer(1), hash_with_a_peer(2));
}

static void a_scene_needs_no_description_of_the_components(void **state) {
    rig *net = *state;
    const char *text = "entities:\n"
                       "  mine: {Count: 1, NetGroup: 7, NetOwner: 3}\n"
                       "  hidden: {Count: 2, NetVisibility: {hidden: [3]}}\n"
                       "  shown: {Count: 3, NetGroup: 7, NetVisibility: {shown: [4]}}\n";
    qn_scene scene;
    assert_ok(qn_scene_load(net->world, &(qn_scene_desc){.text = text}, &scene));
    const player *who = rig_join(net);
    assert_ok(qn_peer_set_id(who->peer, 3));
    rig_run(net, 2);
    assert_true(has(who, qn_scene_find(net->world, scene, "mine")));
    assert_int_equal(rig_count(who->away.world, "Count"), 1);
}

static void peers_that_have_left_do_not_pile_up_in_an_entity(void **state) {
    rig *net = *state;
    rig_serve(net, NULL);
    qn_entity entity = qn_spawn(net->world);
    for (int i = 0; i < 20; i++) {
        qn_peer *peer = qn_peer_create(net->server, NULL);
        assert_ok(qn_peer_set_visibility(peer, entity, QN_VISIBLE_NEVER));
        qn_peer_destroy(peer);
    }
    assert_int_equal(qn_get(net->world, entity, NetVisibility)->hidden.count, 1);
}

static void an_owner_only_resource_is_unknown_to_others(void **state) {
    rig *net = *state;
    qn_set_resource(net->world, Purse, {5});
    const player *who = rig_join(net);
    assert_int_equal(qn_client_get_stats(who->client).entities, 0);
    qn_entity holder = qn_resource_entity(net->world, Purse);
    assert_ok(qn_server_set_owner(net->server, holder, who->peer));
    rig_run(net, 2);
    assert_int_equal(qn_get_resource(who->away.world, Purse)->coins, 5);
    assert_ok(qn_server_set_owner(net->server, holder, NULL));
    rig_run(net, 2);
    assert_null(qn_get_resource(who->away.world, Purse));
}

// Gives a digest of what the owner of a target is sent, when two of its own link to it and maybe
// two of nobody's.
static uint64_t send_owner_only_links(bool others_link) {
    rig net;
    rig_open(&net);
    rig_serve(&net, &(qn_server_desc){.owner_only = NAMES("Likes")});
    const player *who = rig_join(&net);
    qn_entity target = qn_spawn(net.world);
    qn_entity sources[4];
    qn_spawn_many(net.world, 4, sources, QN(Count));
    assert_ok(qn_server_set_owner(net.server, target, who->peer));
    for (size_t i = others_link ? 4 : 2; i-- > 0;) {
        assert_ok(qn_link(net.world, sources[i], Likes, target));
    }
    rig_run(&net, 3);
    assert_ok(qn_server_set_owner(net.server, sources[0], who->peer));
    assert_ok(qn_server_set_owner(net.server, sources[1], who->peer));
    rig_run(&net, 3);
    qn_walk first = qn_sources(who->away.world, rig_copy(who, target), Likes);
    assert_true(qn_walk_next(&first));
    assert_int_equal(first.entity, rig_copy(who, sources[1]));
    uint64_t digest = who->digest;
    rig_close(&net);
    return digest;
}

static void an_order_tells_nothing_of_others_owner_only_links(void **state) {
    (void)state;
    assert_int_equal(send_owner_only_links(true), send_owner_only_links(false));
}

static void a_peer_that_nobody_writes_or_reads_costs_bounded_memory(void **state) {
    rig *net = *state;
    const player *who = rig_join(net);
    size_t settled = 0;
    for (int tick = 0; tick < 3000; tick++) {
        qn_entity parent = qn_spawn(net->world, QN(Count, {tick}));
        qn_entity child = spawn_child(net, parent);
        assert_ok(qn_server_set_group(net->server, child, (uint32_t)tick % 2));
        assert_ok(qn_server_set_owner(net->server, parent, who->peer));
        assert_ok(qn_peer_set_visibility(who->peer, parent, QN_VISIBLE_ALWAYS));
        assert_ok(qn_peer_set_priority(who->peer, parent, 2));
        assert_ok(qn_peer_send(who->peer, QN_SEND_UNRELIABLE, QN(Input, {0, 0, parent})));
        assert_ok(qn_server_capture(net->server));
        assert_ok(qn_despawn(net->world, parent));
        settled = tick == 1000 ? net->home.allocator.live_bytes : settled;
    }
    assert_in_range(net->home.allocator.live_bytes, 0, settled + 1000);

    qn_entity named = qn_spawn(net->world);
    while (qn_peer_send(who->peer, QN_SEND_RELIABLE, QN(Input, {0, 0, named})) == QN_OK) {
        assert_in_range(net->home.allocator.live_bytes, 0, settled + (2 << 20));
    }
    assert_reported(&net->home, QN_ERROR_LIMIT, "a megabyte is waiting");
}

static void children_stay_hidden_when_a_new_parent_takes_the_place_of_theirs(void **state) {
    rig *net = *state;
    const char *text = "entities: {vault: {children: {gem: {Count: 1}}}, "
                       "pit: {NetGroup: 8, children: {sign: {Count: 2}}}}";
    qn_scene scene;
    assert_ok(qn_scene_load(net->world, &(qn_scene_desc){.text = text}, &scene));
    const player *who = rig_join(net);
    qn_entity gem = qn_scene_find(net->world, scene, "gem");
    qn_entity sign = qn_scene_find(net->world, scene, "sign");
    assert_ok(qn_server_set_group(net->server, qn_scene_find(net->world, scene, "vault"), 7));

    // The pit's group was the file's to give, and so is the file's to change.
    const char *renamed = "entities: {safe: {children: {gem: {Count: 1}}}, "
                          "hole: {NetGroup: 0, children: {sign: {Count: 2}}}}";
    assert_ok(qn_scene_reload(net->world, scene, &(qn_scene_desc){.text = renamed}));
    assert_int_equal(qn_scene_find(net->world, scene, "safe/gem"), gem);
    rig_run(net, 2);
    assert_false(has(who, gem));
    assert_true(has(who, sign));
    assert_ok(qn_peer_set_membership(who->peer, 7, true));
    rig_run(net, 2);
    assert_true(has(who, gem));
}

static void children_stay_out_of_sight_when_a_reload_drops_what_placed_them(void **state) {
    rig *net = *state;
    qn_world *world = net->world;
    const char *text = "entities: {tower: {Position: {x: 500}, children: {shelf: {}}}, "
                       "knight: {Position: {x: 600}, children: {sword: {Count: 1}}}}";
    qn_scene scene;
    assert_ok(qn_scene_load(world, &(qn_scene_desc){.text = text}, &scene));
    assert_ok(qn_space_create(
        world, &(qn_space_desc){.component = QN_ID(Position), .fields = {"x", "y"}}));
    rig_serve(net, &(qn_server_desc){.space = "Position"});
    const player *who = rig_join(net);
    qn_entity gem = spawn_child(net, qn_scene_find(world, scene, "shelf"));
    qn_entity sword = qn_scene_find(world, scene, "sword");
    assert_ok(qn_set(world, qn_scene_find(world, scene, "knight"), Position, {700, 0, 0}));

    const char *less = "entities: {lord: {Position: {x: 600}, children: {sword: {Count: 1}}}}";
    assert_ok(qn_scene_reload(world, scene, &(qn_scene_desc){.text = less}));
    rig_run(net, 2);
    assert_false(has(who, gem) || has(who, sword));
    assert_int_equal(qn_scene_find(world, scene, "lord/sword"), sword);
    assert_false(qn_has(world, sword, Position));

    qn_entity eye = qn_spawn(world, QN(Position, {495, 0, 0}));
    assert_ok(qn_server_set_owner(net->server, eye, who->peer));
    assert_ok(qn_server_set_sight(net->server, eye, 10));
    rig_run(net, 2);
    assert_true(has(who, gem));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(what_a_restore_or_a_load_revives_is_as_hidden_as_it_was),
        RIG_TEST(a_restore_undoes_a_later_hiding_but_only_with_the_values),
        RIG_TEST(a_later_run_keeps_groups_and_gives_grants_only_to_a_chosen_id),
        RIG_TEST(an_id_is_unique_and_cannot_change_once_used),
        RIG_TEST(clones_and_a_reloads_children_are_hidden_from_the_start),
        RIG_TEST(children_stay_out_of_sight_when_a_reload_drops_what_placed_them),
        RIG_TEST(children_keep_their_audience_when_a_reload_drops_their_parents),
        RIG_TEST(children_stay_hidden_when_a_new_parent_takes_the_place_of_theirs),
        RIG_TEST(a_group_of_its_own_shuts_out_grants_but_not_a_hiding),
        RIG_TEST(a_deep_tree_inherits_through_parents_that_are_not_sent),
        RIG_TEST(a_call_counts_at_the_next_write_without_a_capture),
        RIG_TEST(a_hidden_entity_that_died_stays_hidden_when_its_slot_is_reused),
        RIG_TEST(nothing_is_sent_while_a_hiding_is_queued),
        RIG_TEST(a_queued_call_outlives_its_server),
        RIG_TEST(an_observer_can_place_what_is_spawned),
        RIG_TEST(a_second_server_hides_the_same_groups_and_has_its_own_peers),
        RIG_TEST(the_components_are_never_sent),
        RIG_TEST(another_type_of_the_same_name_stops_the_server),
        RIG_TEST(a_server_leaves_no_trace_in_a_world_that_hides_nothing),
        cmocka_unit_test(the_same_play_has_the_same_hash_whatever_the_peers_ids),
        RIG_TEST(a_scene_needs_no_description_of_the_components),
        RIG_TEST(peers_that_have_left_do_not_pile_up_in_an_entity),
        RIG_TEST(an_owner_only_resource_is_unknown_to_others),
        cmocka_unit_test(an_order_tells_nothing_of_others_owner_only_links),
        RIG_TEST(a_peer_that_nobody_writes_or_reads_costs_bounded_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
