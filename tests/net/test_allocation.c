// Each allocation of a whole session fails in turn, at either end. Once memory is back, the client
// catches up, no message is lost or repeated, and nothing leaks.
#include "digest.h"
#include "rig.h"

#include <quoin/space.h>

#include <stdlib.h>

// Its `handle` is made and freed by hooks, and is never copied.
QN_COMPONENT(Body, (int32_t, mass), (uint64_t, handle));

enum {
    CAST = 5,
    TROUBLED_TICKS = 12,
};

typedef struct trial {
    rig net;
    player *who;
    counting_allocator *failing;
    size_t fail_at; // while the test makes its own changes
    size_t paused_at;
    int bodies;
    qn_entity cast[CAST];
    uint32_t sent[2]; // up, down
    uint32_t received[2];
} trial;

static void pause_failures(trial *t) {
    t->fail_at = t->failing->fail_at;
    t->paused_at = t->failing->allocations;
    t->failing->fail_at = 0;
}

static void resume_failures(trial *t) {
    t->failing->allocations = t->paused_at;
    t->failing->fail_at = t->fail_at;
}

static void recover(trial *t) {
    allocator_recover(t->failing);
    t->fail_at = 0;
}

#define INSIST(t, succeeded)                             \
    if (!(succeeded)) {                                  \
        assert_int_not_equal((t)->failing->refusals, 0); \
        recover(t);                                      \
        assert_true(succeeded);                          \
    }

static void allow(qn_status status) {
    assert_true(status == QN_OK || status == QN_ERROR_MEMORY);
}

static void make_body(void *value, void *context) {
    ((Body *)value)->handle = 1;
    ++*(int *)context;
}

static void free_body(void *value, void *context) {
    assert_int_equal(((Body *)value)->handle, 1);
    --*(int *)context;
}

static void act(trial *t, int tick) {
    qn_world *world = t->net.world;
    qn_entity *cast = t->cast;
    static int64_t numbers[200];
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        numbers[i] = INT64_MAX / (int64_t)(i + 1);
    }
    qn_set(world, cast[0], Position, {(float)tick, 0, 0});
    qn_set(world, cast[3], Position, {(float)(100 - 7 * tick), 0, 0});
    qn_set(world, cast[1], Body, {tick / 4, 0});
    if (tick == 4) {
        qn_set(world, cast[1], Notes,
               {.text = "long",
                .numbers = {numbers, 200, 0},
                .targets = {&(Target){cast[2], cast[4]}, 1, 0}});
        qn_link(world, cast[0], Likes, cast[2], {1});
        qn_link(world, cast[0], Likes, cast[1], {2});
        qn_link(world, cast[2], ChildOf, cast[0]);
        qn_link(world, cast[1], ChildOf, cast[0]);
        qn_set_resource(world, Count, {3});
    } else if (tick == 6) {
        qn_despawn(world, cast[3]);
        cast[3] = qn_spawn(world, QN(Target, {cast[0], 0}), QN(Name, {"heir"}));
        qn_link(world, qn_spawn(world), ChildOf, cast[4]);
        qn_remove(world, cast[2], Count);
    } else if (tick == 10) {
        qn_toggle(world, cast[1], Notes, false);
    } else if (tick == 7) {
        qn_type late = {.name = "Late"};
        qn_component_register(world, &(qn_component_desc){.type = &late});
    }
}

// Between captures, at once and then queued.
static void hide_again(trial *t, bool is_queued) {
    qn_world *world = t->net.world;
    if (is_queued) {
        qn_defer_begin(world);
    }
    allow(qn_peer_set_visibility(t->who->peer, t->cast[4], QN_VISIBLE_NEVER));
    allow(qn_server_set_group(t->net.server, t->cast[4], is_queued ? 8 : 9));
    if (is_queued) {
        allow(qn_defer_end(world));
    }
}

static void talk(trial *t) {
    qn_value message;
    qn_entity named = t->cast[t->sent[1] == 1 ? 4 : 0];
    t->sent[0] +=
        qn_client_get_stats(t->who->client).state == QN_NET_JOINED && t->sent[0] < 3 &&
        qn_client_send(t->who->client, QN_SEND_RELIABLE, QN(Input, {t->sent[0], 0, 0})) == QN_OK;
    t->sent[1] += t->sent[1] < 3 && qn_peer_send(t->who->peer, QN_SEND_RELIABLE,
                                                 QN(Input, {t->sent[1], 0, named})) == QN_OK;
    allow(qn_peer_send(t->who->peer, QN_SEND_UNRELIABLE, QN(Notes, {.text = "loose"})));
    while (qn_peer_receive(t->who->peer, &message)) {
        assert_int_equal(((const Input *)message.data)->number, t->received[0]++);
    }
    while (qn_client_receive(t->who->client, &message)) {
        if (message.component.id == QN_ID(Input).id) {
            const Input *input = message.data;
            assert_int_equal(input->number, t->received[1]++);
            assert_true(input->number != 1 || input->at == 0);
        }
    }
}

static void exchange(trial *t) {
    const player *who = t->who;
    double now = t->net.now += 0.05;
    qn_datagrams datagrams;
    allow(qn_server_capture(t->net.server));
    allow(qn_peer_write(who->peer, now, &datagrams));
    for (size_t i = 0; i < datagrams.count; i++) {
        allow(qn_lossy_send(who->down, now, datagrams.items[i]));
    }
    for (qn_bytes arrived; qn_lossy_receive(who->down, now, &arrived);) {
        allow(qn_client_read(who->client, now, arrived));
    }
    allow(qn_client_rewind(who->client, &(qn_rewind){0}));
    qn_client_bracket(who->client, rig_find(who, t->cast[0]), Position, 5, &(qn_bracket){0});
    talk(t);
    allow(qn_client_write(who->client, now, &datagrams));
    for (size_t i = 0; i < datagrams.count; i++) {
        allow(qn_peer_read(who->peer, now, datagrams.items[i]));
    }
}

static void begin(trial *t, qn_entity door) {
    rig *net = &t->net;
    player *who = t->who;
    qn_server_desc server = {.filter = "!Networked",
                             .exclude = NAMES("res Input"),
                             .space = "Position",
                             .owner_only = NAMES("Purse"),
                             .messages = NAMES("Input", "Notes")};
    qn_client_desc client = {.learn = true, .predicted = "Position"};
    qn_space_desc space = {.component = QN_ID(Position), .fields = {"x", "y"}};
    INSIST(t, qn_space_create(net->world, &space) == QN_OK)
    INSIST(t, (net->server = qn_server_create(net->world, &server)) != NULL)
    INSIST(t, (who->peer = qn_peer_create(net->server, NULL)) != NULL)
    INSIST(t, (who->client = qn_client_create(who->away.world, &client)) != NULL)
    INSIST(t, (who->down = qn_lossy_create(who->away.world, NULL)) != NULL)
    INSIST(t, qn_peer_set_id(who->peer, 3) == QN_OK)
    INSIST(t, qn_server_set_owner(net->server, t->cast[0], who->peer) == QN_OK)
    INSIST(t, qn_server_set_sight(net->server, t->cast[0], 20) == QN_OK)
    INSIST(t, qn_server_set_group(net->server, t->cast[1], 7) == QN_OK)
    INSIST(t, qn_peer_set_membership(who->peer, 7, true) == QN_OK)
    INSIST(t, qn_peer_set_visibility(who->peer, t->cast[4], QN_VISIBLE_NEVER) == QN_OK)
    INSIST(t, qn_server_set_key(net->server, t->cast[2], 5) == QN_OK)
    INSIST(t, qn_client_offer(who->client, 5, door, false) == door)
}

static qn_entity unless_hidden(qn_entity entity, void *context) {
    const trial *t = context;
    return qn_alive(t->net.world, entity) && entity != t->cast[4] ? entity : 0;
}

static qn_entity remote_of(qn_entity entity, void *context) {
    const player *who = context;
    return qn_peer_entity(who->peer, qn_client_remote(who->client, entity));
}

static void check(trial *t, qn_entity door) {
    const char *const *names =
        NAMES("Count", "Position", "Target", "Notes", "Purse", "Name", "ChildOf", "Likes");
    const player *who = t->who;
    viewpoint here = {t->net.world, names, NULL, true, unless_hidden, t};
    viewpoint there = {who->away.world, names, NULL, false, remote_of, t->who};
    for (int i = 0; i < CAST - 1; i++) {
        assert_int_equal(digest_entity(&there, rig_copy(who, t->cast[i])),
                         digest_entity(&here, t->cast[i]));
    }
    assert_int_equal(rig_copy(who, t->cast[2]), door);
    assert_int_equal(COPY(who, t->cast[1], Body)->mass, (TROUBLED_TICKS - 1) / 4);
    assert_int_equal(rig_count(who->away.world, "Entity, !IsResource"), CAST - 1);
    assert_int_equal(qn_get_resource(who->away.world, Count)->n, 3);
    assert_true(t->received[0] == 3 && t->received[1] == 3 && t->bodies == 1);
}

// Returns whether the allocation was reached.
static bool survive(bool at_client, size_t nth, failure_mode mode) {
    trial *t = calloc(1, sizeof *t);
    assert_non_null(t);
    rig_open(&t->net);
    t->who = &t->net.players[t->net.player_count++];
    fixture_open(&t->who->away, NULL);
    qn_world *away = t->who->away.world;
    QN_REGISTER(away, Input);
    qn_register(away, Position, .fields = {{.name = "local", .not_replicated = true}});
    qn_register(away, Body, .hooks = {.init = make_body, .free = free_body, .context = &t->bodies},
                .fields = {{.name = "handle", .not_replicated = true}});
    qn_register(t->net.world, Body, .fields = {{.name = "handle", .not_replicated = true}});
    for (int i = 0; i < CAST; i++) {
        t->cast[i] = qn_spawn(t->net.world, QN(Count, {i}));
    }
    qn_set(t->net.world, t->cast[0], Purse, {8});
    qn_entity door = qn_spawn(away);

    fixture *end = at_client ? &t->who->away : &t->net.home;
    t->failing = &end->allocator;
    allocator_fail(t->failing, nth, mode);
    begin(t, door);
    for (int tick = 0; tick < TROUBLED_TICKS; tick++) {
        pause_failures(t);
        act(t, tick);
        resume_failures(t);
        exchange(t);
        if (tick == 8 || tick == 9) {
            hide_again(t, tick == 9);
        }
        assert_int_equal(rig_find(t->who, t->cast[4]), 0);
    }
    recover(t);
    bool was_reached = t->failing->refusals > 0;
    // The world can do without some of what it asks for, and does not report that.
    if (end->unclaimed_errors > 0) {
        assert_reported(end, QN_ERROR_MEMORY, "");
    }
    for (int tick = 0; tick < 14; tick++) {
        exchange(t);
    }
    check(t, door);
    rig_close(&t->net);
    assert_int_equal(t->bodies, 0);
    free(t);
    return was_reached;
}

static void sweep(bool at_client, failure_mode mode, size_t stride) {
    size_t nth = 1;
    while (survive(at_client, nth, mode)) {
        nth += stride;
    }
    assert_in_range(nth, 200, SIZE_MAX);
}

static void the_server_survives_each_failure(void **state) {
    (void)state;
    sweep(false, FAIL_ONCE, 1);
}

static void the_client_survives_each_failure(void **state) {
    (void)state;
    sweep(true, FAIL_ONCE, 1);
}

static void both_survive_a_spell_without_any_memory(void **state) {
    (void)state;
    sweep(false, FAIL_FROM_THEN_ON, 13);
    sweep(true, FAIL_FROM_THEN_ON, 13);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_server_survives_each_failure),
        cmocka_unit_test(the_client_survives_each_failure),
        cmocka_unit_test(both_survive_a_spell_without_any_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
