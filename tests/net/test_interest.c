// Who is sent what, and in which order when the budget is short.
#include "rig.h"

#include <math.h>

QN_COMPONENT(Spark, (float, age));

static void groups_rules_and_ownership_decide_what_is_visible(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world);
    const player *who = rig_join(net);
    const struct {
        bool member;
        bool owner;
        qn_visibility rule;
        bool visible;
    } cases[] = {
        {false, false, QN_VISIBLE_BY_GROUP, false}, {true, false, QN_VISIBLE_BY_GROUP, true},
        {true, true, QN_VISIBLE_NEVER, false},      {false, true, QN_VISIBLE_BY_GROUP, true},
        {true, false, QN_VISIBLE_NEVER, false},     {false, false, QN_VISIBLE_ALWAYS, true}};
    assert_ok(qn_server_set_group(net->server, a, 5));
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_ok(qn_peer_set_membership(who->peer, 5, cases[i].member));
        assert_ok(qn_server_set_owner(net->server, a, cases[i].owner ? who->peer : NULL));
        assert_ok(qn_peer_set_visibility(who->peer, a, cases[i].rule));
        rig_run(net, 1);
        assert_int_equal(rig_find(who, a) != 0, cases[i].visible);
    }
}

static void an_owner_only_component_follows_the_owner(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world, QN(Purse, {9}));
    const player *first = rig_join(net);
    const player *second = rig_join(net);
    qn_server_set_owner(net->server, a, first->peer);
    rig_run(net, 1);
    assert_int_equal(COPY(first, a, Purse)->coins, 9);
    assert_null(COPY(second, a, Purse));
    assert_int_equal(qn_peer_component_bytes(second->peer, QN_ID(Purse)), 0);
    qn_server_set_owner(net->server, a, second->peer);
    rig_run(net, 1);
    assert_null(COPY(first, a, Purse));
    assert_int_equal(COPY(second, a, Purse)->coins, 9);
}

static void a_reference_to_a_hidden_entity_is_null_until_it_is_shown(void **state) {
    rig *net = *state;
    const player *who = rig_join(net);
    qn_entity hidden = qn_spawn(net->world);
    qn_entity a = qn_spawn(net->world, QN(Target, {hidden, 0}));
    qn_server_set_group(net->server, hidden, 1);
    rig_run(net, 1);
    assert_int_equal(COPY(who, a, Target)->who, 0);
    qn_peer_set_membership(who->peer, 1, true);
    rig_run(net, 1);
    assert_int_equal(COPY(who, a, Target)->who, rig_copy(who, hidden));
    qn_peer_set_membership(who->peer, 1, false);
    rig_run(net, 1);
    assert_int_equal(COPY(who, a, Target)->who, 0);
}

static void a_queued_spawn_can_be_hidden_and_a_dead_handle_cannot(void **state) {
    rig *net = *state;
    qn_entity dead = qn_spawn(net->world);
    qn_despawn(net->world, dead);
    qn_entity heir = qn_spawn(net->world);
    const player *who = rig_join(net);
    qn_defer_begin(net->world);
    qn_entity queued = qn_spawn(net->world);
    assert_ok(qn_server_set_group(net->server, queued, 1));
    assert_refused(&net->home, qn_server_set_group(net->server, dead, 1), QN_ERROR_DEAD,
                   "not alive");
    assert_refused(&net->home, qn_peer_set_visibility(who->peer, dead, QN_VISIBLE_NEVER),
                   QN_ERROR_DEAD, "not alive");
    qn_defer_end(net->world);
    rig_run(net, 2);
    assert_int_equal(rig_find(who, queued), 0);
    rig_copy(who, heir);
}

static void count_update(const qn_event *event, void *context) {
    ((int *)context)[qn_entity_slot(event->entity)]++;
}

static void a_short_budget_goes_by_priority_and_starves_nothing(void **state) {
    rig *net = *state;
    qn_entity entities[1200];
    qn_spawn_many(net->world, COUNT_OF(entities), entities, QN(Count));
    rig_serve(net, NULL);
    const player *who = rig_add(net, &(qn_peer_desc){.bytes_per_second = 12000}, NULL);
    rig_await(net, who);
    qn_peer_set_priority(who->peer, entities[300], 8);
    qn_peer_set_priority(who->peer, entities[301], 0.25F);
    qn_server_set_owner(net->server, entities[302], who->peer);
    int updates[COUNT_OF(entities) + 8] = {0};
    qn_observer_add(who->away.world, &(qn_observer_desc){.name = "count",
                                                         .on = QN_ON_SET,
                                                         .component = QN_ID(Count),
                                                         .callback = count_update,
                                                         .context = updates});
    uint64_t before = qn_peer_get_stats(who->peer).bytes_sent;
    for (int tick = 1; tick <= 360; tick++) {
        for (size_t i = 0; i < COUNT_OF(entities); i++) {
            qn_set(net->world, entities[i], Count, {tick * tick * 4999});
        }
        rig_run(net, 1);
    }
    qn_observer_remove(who->away.world, "count");
    assert_in_range(qn_peer_get_stats(who->peer).bytes_sent - before, 12000 * 5,
                    12000 * 6 + 3000 + 1200);
    int usual = updates[qn_entity_slot(rig_copy(who, entities[0]))];
    for (size_t i = 0; i < COUNT_OF(entities); i++) {
        int count = updates[qn_entity_slot(rig_copy(who, entities[i]))];
        if (i == 300 || i == 302) {
            assert_in_range(count, usual * 2, 360);
        } else if (i == 301) {
            assert_in_range(count, 2, usual / 2);
        } else {
            assert_in_range(count, usual / 2, usual * 2);
        }
    }
}

static void statistics_say_where_the_bytes_went(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world, QN(Count, {0}), QN(Position));
    player *who = rig_join(net);
    rig_weather(who, (qn_lossy_desc){.delay = 0.095});
    uint64_t still = qn_peer_component_bytes(who->peer, QN_ID(Position));
    for (int tick = 0; tick < 120; tick++) {
        qn_set(net->world, a, Count, {tick * 1000});
        rig_run(net, 1);
    }
    qn_net_stats sent = qn_peer_get_stats(who->peer);
    qn_net_stats got = qn_client_get_stats(who->client);
    assert_int_equal(qn_peer_component_bytes(who->peer, QN_ID(Position)), still);
    assert_in_range(qn_peer_component_bytes(who->peer, QN_ID(Count)), 240, sent.bytes_sent);
    assert_true(fabs(sent.round_trip - 0.2) < 0.02);
    assert_int_equal(got.datagrams_received, who->delivered);
    assert_int_equal(sent.tick - got.tick, 6);
    assert_true(sent.state == QN_NET_JOINED && sent.entities == 1 && got.entities == 1);
}

static void a_client_counts_the_bytes_that_its_peer_counts(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world, QN(Count, {0}), QN(Position));
    const player *who = rig_join(net);
    for (int tick = 0; tick < 50; tick++) {
        qn_set(net->world, a, Count, {tick * 1000});
        qn_link(net->world, qn_spawn(net->world), ChildOf, a);
        rig_run(net, 1);
    }
    const qn_component sent[] = {QN_ID(Count), QN_ID(Position), QN_ID(ChildOf)};
    for (size_t i = 0; i < COUNT_OF(sent); i++) {
        assert_int_not_equal(qn_client_component_bytes(who->client, sent[i]), 0);
        assert_int_equal(qn_client_component_bytes(who->client, sent[i]),
                         qn_peer_component_bytes(who->peer, sent[i]));
    }
    assert_int_equal(qn_client_component_bytes(who->client, QN_ID(Purse)), 0);
}

static void the_default_components_can_be_extended_and_reduced(void **state) {
    rig *net = *state;
    // With no field to send, it is not among the defaults.
    qn_register(net->world, Spark, .fields = {{.name = "age", .not_replicated = true}});
    assert_null(qn_server_create(net->world, &(qn_server_desc){.exclude = NAMES("Pures")}));
    assert_reported(&net->home, QN_ERROR_NOT_FOUND, "Pures");
    qn_entity a = qn_spawn(net->world, QN(Count), QN(Purse, {4}), QN(Spark));
    qn_toggle(net->world, a, Purse, false);
    qn_set_resource(net->world, Count, {1});
    qn_set_resource(net->world, Purse, {2});
    rig_serve(net, &(qn_server_desc){.include = NAMES("Spark", "Count"),
                                     .exclude = NAMES("Purse", "res Count")});
    const player *who = rig_add(net, NULL, &(qn_client_desc){.learn = true});
    rig_await(net, who);
    qn_world *away = who->away.world;
    assert_true(qn_has_id(away, rig_copy(who, a), QN_ID(Spark)));
    assert_non_null(COPY(who, a, Count));
    assert_null(qn_get_resource(away, Count));
    assert_null(qn_component_get_info(away, QN_ID(Purse)));

    // What is registered later is still sent.
    qn_type type = {.name = "Late"};
    qn_component late = qn_component_register(net->world, &(qn_component_desc){.type = &type});
    rig_run(net, 10);
    assert_non_null(qn_component_get_info(away, late));
    assert_int_equal(qn_client_get_stats(who->client).entities, 1);
}

static void a_first_toggle_sends_only_its_own_entity(void **state) {
    rig *net = *state;
    qn_entity entities[500];
    qn_spawn_many(net->world, COUNT_OF(entities), entities, QN(Count), QN(Purse));
    const player *who = rig_join(net);
    rig_run(net, 5);
    uint64_t before = qn_peer_get_stats(who->peer).bytes_sent;
    assert_ok(qn_toggle(net->world, entities[9], Count, false));
    assert_ok(qn_toggle(net->world, entities[9], Purse, false));
    rig_run(net, 1);
    assert_false(qn_is_on(who->away.world, rig_copy(who, entities[9]), Count));
    assert_null(qn_toggle_tag(who->away.world, QN_ID(Purse)));
    assert_ok(qn_toggle(net->world, entities[9], Count, true));
    rig_run(net, 5);
    assert_int_equal(rig_count(who->away.world, "Count"), COUNT_OF(entities));
    assert_in_range(qn_peer_get_stats(who->peer).bytes_sent - before, 1, 100);
}

static void a_server_lists_the_peers_that_it_still_has(void **state) {
    rig *net = *state;
    rig_serve(net, NULL);
    qn_peer *gone = qn_peer_create(net->server, NULL);
    qn_peer *kept = qn_peer_create(net->server, NULL);
    qn_peer *listed[1];
    assert_int_equal(qn_server_peers(net->server, listed, 1), 2);
    qn_peer_destroy(gone);
    assert_int_equal(qn_server_peers(net->server, listed, 1), 1);
    assert_ptr_equal(listed[0], kept);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(groups_rules_and_ownership_decide_what_is_visible),
        RIG_TEST(an_owner_only_component_follows_the_owner),
        RIG_TEST(a_reference_to_a_hidden_entity_is_null_until_it_is_shown),
        RIG_TEST(a_queued_spawn_can_be_hidden_and_a_dead_handle_cannot),
        RIG_TEST(a_short_budget_goes_by_priority_and_starves_nothing),
        RIG_TEST(statistics_say_where_the_bytes_went),
        RIG_TEST(a_client_counts_the_bytes_that_its_peer_counts),
        RIG_TEST(the_default_components_can_be_extended_and_reduced),
        RIG_TEST(a_first_toggle_sends_only_its_own_entity),
        RIG_TEST(a_server_lists_the_peers_that_it_still_has),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
