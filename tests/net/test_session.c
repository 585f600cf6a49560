// Schemas, timeouts and reconnection.
#include "rig.h"

static qn_status run_until_refusal(rig *net, player *who) {
    qn_status status = QN_OK;
    for (int tick = 0; tick < 10 && status == QN_OK; tick++) {
        qn_datagrams datagrams;
        rig_read_up(net, who, rig_write_up(net, who));
        assert_ok(qn_server_capture(net->server));
        assert_ok(qn_peer_write(who->peer, net->now += RIG_TICK, &datagrams));
        for (size_t i = 0; i < datagrams.count && status == QN_OK; i++) {
            status = qn_client_read(who->client, net->now, datagrams.items[i]);
        }
    }
    return status;
}

static qn_type type_of(const char *name, const qn_field *fields, size_t count) {
    return (qn_type){.name = name, .fields = fields, .count = count};
}

static void a_mismatch_names_the_field_and_a_migration_mends_it(void **state) {
    rig *net = *state;
    qn_field fields[] = {{.name = "hp", .type = qn_type_primitive(QN_KIND_F32)},
                         {.name = "hp", .type = qn_type_primitive(QN_KIND_I32)}};
    qn_type here = type_of("Health", fields, 1);
    qn_type there = type_of("Health", fields + 1, 1);
    qn_component_register(net->world, &(qn_component_desc){.type = &here});
    qn_entity a = qn_spawn(net->world, QN(Count, {1}));
    rig_serve(net, NULL);
    player *who = rig_add(net, NULL, NULL);
    qn_component_register(who->away.world, &(qn_component_desc){.type = &there});
    assert_refused(&who->away, run_until_refusal(net, who), QN_ERROR_CONFLICT,
                   "Health.hp is f32 there and i32 here");
    rig_run(net, 20);
    assert_int_equal(qn_client_get_stats(who->client).state, QN_NET_REFUSED);
    assert_int_equal(qn_peer_get_stats(who->peer).state, QN_NET_REFUSED);
    assert_int_equal(rig_count(who->away.world, "Entity"), 0);
    assert_ok(qn_component_migrate(who->away.world, &(qn_component_desc){.type = &here}));
    rig_await(net, who);
    assert_int_equal(COPY(who, a, Count)->n, 1);
}

QN_COMPONENT(Pair, (int32_t, left), (int64_t, right));

static void fields_are_matched_by_name(void **state) {
    rig *net = *state;
    qn_field fields[] = {{.name = "right", .type = qn_type_primitive(QN_KIND_I64)},
                         {.name = "left", .type = qn_type_primitive(QN_KIND_I32)}};
    qn_type swapped = type_of("Pair", fields, 2);
    qn_component_register(net->world, &(qn_component_desc){.type = &swapped});
    qn_entity a = qn_spawn(net->world);
    struct {
        int64_t right;
        int32_t left;
    } value = {2, 1};
    qn_set_id(net->world, a, QN_ID(Pair), sizeof value, &value);
    rig_serve(net, NULL);
    const player *who = rig_add(net, NULL, NULL);
    QN_REGISTER(who->away.world, Pair);
    rig_await(net, who);
    assert_true(COPY(who, a, Pair)->left == 1 && COPY(who, a, Pair)->right == 2);
}

typedef struct Handle {
    void *pointer;
} Handle;
QN_OPAQUE(Handle);
QN_COMPONENT(Body, (int32_t, id));
QN_COMPONENT(Private, (int32_t, id));

static void a_generic_client_learns_all_that_is_not_marked_otherwise(void **state) {
    rig *net = *state;
    qn_register(net->world, Handle, .is.sparse = false);
    qn_register(net->world, Body, .is.transient = true);
    qn_register(net->world, Private, .fields = {{.name = "id", .not_replicated = true}});
    qn_entity a = qn_spawn(net->world, QN(Count, {1}), QN(Handle), QN(Body), QN(Private));
    qn_set_resource(net->world, Count, {5});
    rig_serve(net, NULL);
    const player *who = rig_add(net, NULL, &(qn_client_desc){.learn = true});
    rig_await(net, who);
    qn_entity copy = rig_copy(who, a);
    assert_int_equal(qn_components_of(who->away.world, copy, NULL, 0), 1);
    assert_int_equal(qn_get_resource(who->away.world, Count)->n, 5);
    assert_int_equal(qn_component_get_info(who->away.world, QN_ID(Position))->type->count, 2);

    QN_REGISTER(net->world, Pair);
    qn_set(net->world, a, Pair, {3, 4});
    rig_run(net, 10);
    assert_int_equal(qn_get(who->away.world, copy, Pair)->right, 4);
}

static void reconnecting_keeps_handles_and_drops_what_went_meanwhile(void **state) {
    rig *net = *state;
    qn_entity stays = qn_spawn(net->world, QN(Count, {1}), QN(Networked));
    qn_entity goes = qn_spawn(net->world);
    player *who = rig_join(net);
    qn_entity copy = rig_copy(who, stays);
    rig_weather(who, (qn_lossy_desc){.loss = 1});
    qn_despawn(net->world, goes);
    qn_set(net->world, stays, Count, {2});
    qn_remove(net->world, stays, Networked);
    rig_run(net, 11 * 60);
    assert_int_equal(qn_peer_get_stats(who->peer).state, QN_NET_TIMED_OUT);
    assert_string_equal(qn_net_state_name(QN_NET_TIMED_OUT), "timed out");
    assert_null(qn_net_state_name(QN_NET_CLOSED + 1));
    assert_int_equal(qn_client_get_stats(who->client).state, QN_NET_CONNECTING);
    assert_int_equal(rig_count(who->away.world, "Entity"), 2);
    rig_weather(who, (qn_lossy_desc){0});
    rig_await(net, who);
    assert_int_equal(rig_copy(who, stays), copy);
    assert_int_equal(COPY(who, stays, Count)->n, 2);
    assert_int_equal(rig_count(who->away.world, "Entity, !Networked"), 1);
    assert_int_equal(rig_count(who->away.world, "Entity"), 1);
}

static void another_server_s_entities_are_new_ones(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world);
    player *who = rig_join(net);
    qn_entity copy = rig_copy(who, a);
    qn_server_destroy(net->server);
    rig_serve(net, &(qn_server_desc){.id = 2});
    who->peer = qn_peer_create(net->server, NULL);
    assert_ok(qn_client_reconnect(who->client));
    rig_await(net, who);
    assert_false(qn_alive(who->away.world, copy));
    rig_copy(who, a);
}

static void bad_descriptions_and_arguments_are_refused_by_name(void **state) {
    rig *net = *state;
    const struct {
        qn_server_desc desc;
        qn_status status;
        const char *part;
    } cases[] = {
        {{.components = NAMES("Cuont")}, QN_ERROR_NOT_FOUND, "Cuont"},
        {{.components = NAMES("Count", "Count")}, QN_ERROR_INVALID, "listed twice"},
        {{.components = NAMES("Count"), .owner_only = NAMES("Purse")},
         QN_ERROR_INVALID,
         "Purse is in owner_only"},
        {{.messages = NAMES("Likes")}, QN_ERROR_INVALID, "as Likes is"},
        {{.filter = ">Count"}, QN_ERROR_INVALID, "change"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_null(qn_server_create(net->world, &cases[i].desc));
        assert_reported(&net->home, cases[i].status, cases[i].part);
    }
    qn_entity a = qn_spawn(net->world);
    player *who = rig_join(net);
    assert_null(qn_peer_create(net->server, &(qn_peer_desc){.timeout = -1}));
    assert_reported(&net->home, QN_ERROR_INVALID, "timeout");
    assert_null(qn_client_create(net->world, &(qn_client_desc){.history = 65}));
    assert_reported(&net->home, QN_ERROR_LIMIT, "at most 64");
    assert_refused(&net->home, qn_peer_set_priority(who->peer, a, 0), QN_ERROR_INVALID, "priority");
    assert_refused(&net->home, qn_server_set_key(net->server, a, 0), QN_ERROR_INVALID, "zero");
    qn_datagrams datagrams;
    qn_defer_begin(who->away.world);
    assert_refused(&who->away, qn_client_write(who->client, 0, &datagrams), QN_ERROR_STATE,
                   "queued");
    qn_defer_end(who->away.world);
}

static void a_client_may_register_types_while_it_is_joined(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world, QN(Count, {1}), QN(Position, {1, 2, 0}));
    const player *who = rig_join(net);
    const uint64_t connections = qn_client_get_stats(who->client).connections;
    QN_REGISTER(who->away.world, Pair);
    rig_register(who->away.world);
    qn_get_mut(net->world, a, Position)->y = 5;
    rig_run(net, 1);
    assert_exactly(COPY(who, a, Position)->x, 1);
    assert_exactly(COPY(who, a, Position)->y, 5);
    assert_int_equal(qn_client_get_stats(who->client).connections, connections);
}

static void a_client_that_migrates_away_from_the_schema_is_told_and_can_come_back(void **state) {
    rig *net = *state;
    qn_entity a = qn_spawn(net->world, QN(Count, {1}));
    player *who = rig_join(net);
    const qn_entity copy = rig_copy(who, a);
    qn_field wide = {.name = "n", .type = qn_type_primitive(QN_KIND_I64)};
    qn_type wider = type_of("Count", &wide, 1);
    assert_ok(qn_component_migrate(who->away.world, &(qn_component_desc){.type = &wider}));
    qn_datagrams datagrams;
    assert_refused(&who->away, qn_client_write(who->client, net->now, &datagrams),
                   QN_ERROR_CONFLICT, "Count.n");
    assert_ok(qn_component_migrate(who->away.world, &(qn_component_desc){.type = QN_TYPE(Count)}));
    qn_set(net->world, a, Count, {2});
    rig_await(net, who);
    assert_int_equal(qn_get(who->away.world, copy, Count)->n, 2);
}

static void a_server_may_be_destroyed_after_its_world(void **state) {
    rig *net = *state;
    qn_entity entity = qn_spawn(net->world, QN(Count, {1}));
    const player *who = rig_join(net);
    assert_ok(qn_server_set_owner(net->server, entity, who->peer));
    rig_run(net, 1);
    assert_ok(qn_peer_send(who->peer, QN_SEND_RELIABLE, QN(Input, {0, 0, entity})));
    qn_world_destroy(net->world);
    net->home.world = NULL;

    qn_datagrams datagrams;
    assert_ok(qn_peer_write(who->peer, net->now + RIG_TICK, &datagrams));
    assert_refused(&net->home, qn_server_capture(net->server), QN_ERROR_STATE, "destroyed");
    assert_refused(&net->home, qn_server_set_group(net->server, entity, 1), QN_ERROR_DEAD,
                   "not alive");
    qn_server_destroy(net->server);
    net->server = NULL;
    assert_int_equal(net->home.allocator.live_blocks, 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_mismatch_names_the_field_and_a_migration_mends_it),
        RIG_TEST(fields_are_matched_by_name),
        RIG_TEST(a_generic_client_learns_all_that_is_not_marked_otherwise),
        RIG_TEST(reconnecting_keeps_handles_and_drops_what_went_meanwhile),
        RIG_TEST(another_server_s_entities_are_new_ones),
        RIG_TEST(bad_descriptions_and_arguments_are_refused_by_name),
        RIG_TEST(a_client_may_register_types_while_it_is_joined),
        RIG_TEST(a_client_that_migrates_away_from_the_schema_is_told_and_can_come_back),
        RIG_TEST(a_server_may_be_destroyed_after_its_world),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
