// A join is linear if the cost of one datagram does not grow with the world. That cost is counted
// as the instructions that a child process is stepped through.
#include "rig.h"

#include "support/instructions.h"

#include <stdlib.h>

enum {
    FEW = 150,
    MANY = 2400,
};

typedef enum crowd_shape {
    SIBLINGS,
    TARGETS,
    REFERENCES,
    SHAPES,
} crowd_shape;

typedef struct delivery {
    const rig *net;
    datagram held;
} delivery;

static bool deliver(void *context) {
    const delivery *late = context;
    return qn_client_read(late->net->players->client, late->net->now, BYTES_OF(late->held)) ==
           QN_OK;
}

// Hands the client all that one write gives, and the server no acknowledgement.
static void write_and_read(rig *net, const player *who) {
    qn_datagrams datagrams;
    net->now += RIG_TICK;
    assert_ok(qn_server_capture(net->server));
    assert_ok(qn_peer_write(who->peer, net->now, &datagrams));
    for (size_t i = 0; i < datagrams.count; i++) {
        assert_ok(qn_client_read(who->client, net->now, datagrams.items[i]));
    }
}

static qn_entity spawn_member(qn_world *world, crowd_shape shape, qn_entity hub) {
    qn_entity member = qn_spawn(world);
    if (shape == SIBLINGS) {
        qn_link(world, member, ChildOf, hub);
    }
    return member;
}

static void list_members(qn_world *world, crowd_shape shape, qn_entity hub,
                         const qn_entity *members, uint32_t count) {
    if (shape == SIBLINGS) {
        assert_ok(qn_replace_id(world, hub, QN_ID(ChildOf),
                                &(qn_source_list){.entities = members, .count = count}));
    } else if (shape == TARGETS) {
        for (uint32_t i = 0; i < count; i++) {
            qn_link(world, hub, Likes, members[i], {1});
        }
    } else {
        qn_set(world, hub, Notes, {.targets = {(Target *)members, count / 2, 0}});
    }
}

static qn_entity member_at(const player *who, crowd_shape shape, qn_entity hub, uint32_t index) {
    const qn_world *away = who->away.world;
    if (shape == REFERENCES) {
        return ((const qn_entity *)COPY(who, hub, Notes)->targets.items)[index];
    }
    qn_walk walk = shape == SIBLINGS ? qn_sources(away, rig_copy(who, hub), ChildOf)
                                     : qn_targets(away, rig_copy(who, hub), Likes);
    for (uint32_t i = 0; i <= index; i++) {
        assert_true(qn_walk_next(&walk));
    }
    return walk.entity;
}

// Two members from the middle of a long list arrive after all the rest. The cost is the second's.
static long cost_of_latecomer(crowd_shape shape, uint32_t count) {
    rig net;
    rig_open(&net);
    qn_entity hub = qn_spawn(net.world);
    rig_serve(&net, NULL);
    player *who = rig_add(&net, &(qn_peer_desc){.bytes_per_second = 1e8}, NULL);
    rig_await(&net, who);
    qn_entity *members = calloc(count, sizeof *members);
    assert_non_null(members);
    datagram held[2];
    for (uint32_t i = 0; i < 2; i++) {
        members[count / 2 + i] = spawn_member(net.world, shape, hub);
        held[i] = rig_write_down(&net, who);
    }
    for (uint32_t i = 0; i < count; i++) {
        if (members[i] == 0) {
            members[i] = spawn_member(net.world, shape, hub);
        }
    }
    list_members(net.world, shape, hub, members, count);
    write_and_read(&net, who);
    rig_read_down(&net, who, held[0]);
    assert_int_equal(qn_client_get_stats(who->client).entities, count);

    long cost = count_instructions(deliver, &(delivery){&net, held[1]});
    rig_read_down(&net, who, held[1]);
    assert_int_equal(member_at(who, shape, hub, count / 2 + 1),
                     rig_copy(who, members[count / 2 + 1]));
    free(members);
    rig_close(&net);
    return cost;
}

static void assert_level(long few, long many) {
    print_message("%ld instructions among few, %ld among many\n", few, many);
    assert_in_range(many, 1, few + few / 2);
}

static void a_latecomer_costs_the_same_in_a_list_of_any_length(void **state) {
    (void)state;
    need_instruction_counts();
    for (crowd_shape shape = 0; shape < SHAPES; shape++) {
        assert_level(cost_of_latecomer(shape, FEW), cost_of_latecomer(shape, MANY));
    }
}

// After a reconnection, every predicted entity waits for a rewind.
static long cost_beside_predicted(uint32_t count) {
    rig net;
    rig_open(&net);
    qn_spawn_many(net.world, count, NULL, QN(Count));
    rig_serve(&net, NULL);
    player *who = rig_add(&net, &(qn_peer_desc){.bytes_per_second = 1e8},
                          &(qn_client_desc){.predicted = "Count"});
    rig_await(&net, who);
    assert_ok(qn_client_reconnect(who->client));
    rig_await(&net, who);
    // The client looks at them all once in so many calls, so of two in a row one is spared that.
    long least = 0;
    for (int i = 0; i < 2; i++) {
        qn_spawn(net.world);
        delivery next = {&net, rig_write_down(&net, who)};
        long cost = count_instructions(deliver, &next);
        least = i == 0 || cost < least ? cost : least;
        assert_true(deliver(&next));
    }
    rig_close(&net);
    return least;
}

static void entities_that_wait_for_a_rewind_do_not_slow_each_datagram(void **state) {
    (void)state;
    need_instruction_counts();
    assert_level(cost_beside_predicted(4 * FEW), cost_beside_predicted(MANY));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_latecomer_costs_the_same_in_a_list_of_any_length),
        cmocka_unit_test(entities_that_wait_for_a_rewind_do_not_slow_each_datagram),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
