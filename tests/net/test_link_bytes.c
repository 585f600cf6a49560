// What a change to a few of an entity's many links costs on the wire.
#include "rig.h"

#include "net/codec/delta.h"
#include "support/random.h"

enum {
    LINKS = 200, // whose data takes over 3,000 bytes
};

QN_COMPONENT(Route, (uint64_t, seal), (int32_t, cost), (qn_string, label));

typedef struct network {
    rig *net;
    player *who;
    random_source random;
    qn_entity hub;
    qn_entity towns[LINKS + 1]; // the last has no link at first
} network;

static void add_route(network *n, int town) {
    Route route = {random_bits(&n->random), random_below(&n->random, 1000), "road"};
    assert_ok(qn_link(n->net->world, n->hub, Route, n->towns[town], route));
}

static void change_route(network *n, int town, int32_t dearer, const char *label) {
    Route route = *qn_get_link(n->net->world, n->hub, Route, n->towns[town]);
    route.cost += dearer;
    route.label = label;
    assert_ok(qn_link(n->net->world, n->hub, Route, n->towns[town], route));
}

static void assert_same_links(const network *n, qn_walk there, qn_walk here) {
    while (qn_walk_next(&there)) {
        assert_true(qn_walk_next(&here));
        assert_int_equal(here.entity, rig_copy(n->who, there.entity));
    }
    assert_false(qn_walk_next(&here));
}

// Runs until the client has the hub as it is, and returns the bytes that the relation took.
static uint64_t deliver(network *n, qn_component relation) {
    uint64_t before = qn_client_component_bytes(n->who->client, relation);
    rig_run(n->net, 30);
    const qn_world *home = n->net->world;
    const qn_world *away = n->who->away.world;
    qn_entity hub = rig_copy(n->who, n->hub);
    assert_same_links(n, qn_targets(home, n->hub, Route), qn_targets(away, hub, Route));
    assert_same_links(n, qn_sources(home, n->hub, ChildOf), qn_sources(away, hub, ChildOf));
    const qn_type *type = qn_component_get_info(home, QN_ID(Route))->type;
    for (qn_walk link = qn_targets(home, n->hub, Route); qn_walk_next(&link);) {
        const Route *copy = qn_get_link(away, hub, Route, rig_copy(n->who, link.entity));
        assert_true(qn_value_equal(type, link.data, copy));
    }
    return qn_client_component_bytes(n->who->client, relation) - before;
}

static network open_network(rig *net) {
    network n = {.net = net, .random = {1}, .hub = qn_spawn(net->world)};
    qn_register(net->world, Route, .is = {.relation = true, .many = true});
    for (int i = 0; i <= LINKS; i++) {
        n.towns[i] = qn_spawn(net->world);
    }
    for (int i = 0; i < LINKS; i++) {
        add_route(&n, i);
        assert_ok(qn_link(net->world, n.towns[i], ChildOf, n.hub));
    }
    rig_serve(net, &(qn_server_desc){.components = NAMES("Route", "ChildOf")});
    n.who = rig_add(net, NULL, &(qn_client_desc){.learn = true});
    rig_await(net, n.who);
    deliver(&n, QN_ID(Route));
    assert_in_range(qn_client_component_bytes(n.who->client, QN_ID(Route)), 3000, UINT32_MAX);
    return n;
}

static void a_changed_field_goes_without_the_rest_of_its_link(void **state) {
    network n = open_network(*state);
    change_route(&n, 100, 1, "road");
    assert_in_range(deliver(&n, QN_ID(Route)), 1, 10);
}

static void a_cut_link_does_not_bring_those_after_it_along(void **state) {
    network n = open_network(*state);
    assert_ok(qn_unlink(n.net->world, n.hub, Route, n.towns[3]));
    change_route(&n, 190, 1, "road");
    assert_in_range(deliver(&n, QN_ID(Route)), 1, 16);
}

static void nor_does_data_that_grows(void **state) {
    network n = open_network(*state);
    change_route(&n, 3, 0, "toll road");
    change_route(&n, 190, 1, "road");
    assert_in_range(deliver(&n, QN_ID(Route)), 1, 32);
}

static void a_link_that_replaces_another_costs_its_own_data(void **state) {
    network n = open_network(*state);
    assert_ok(qn_unlink(n.net->world, n.hub, Route, n.towns[0]));
    add_route(&n, LINKS);
    assert_in_range(deliver(&n, QN_ID(Route)), 1, 40);
}

static void a_link_that_moves_goes_without_its_data(void **state) {
    network n = open_network(*state);
    Route route = *qn_get_link(n.net->world, n.hub, Route, n.towns[20]);
    route.label = "road"; // its own goes with the link
    assert_ok(qn_unlink(n.net->world, n.hub, Route, n.towns[20]));
    assert_ok(qn_link(n.net->world, n.hub, Route, n.towns[20], route));
    assert_in_range(deliver(&n, QN_ID(Route)), 1, 20);
}

static void a_parent_that_loses_children_is_not_sent_the_others(void **state) {
    network n = open_network(*state);
    assert_ok(qn_unlink(n.net->world, n.towns[3], ChildOf, n.hub));
    assert_ok(qn_unlink(n.net->world, n.towns[190], ChildOf, n.hub));
    assert_in_range(deliver(&n, QN_ID(ChildOf)), 1, 16);
}

// So many moves use up what the server spends on searching, and the rest goes by position.
static void a_list_that_is_shuffled_still_arrives(void **state) {
    network n = open_network(*state);
    for (int round = 0; round < 20; round++) {
        for (int moves = random_below(&n.random, 2 * LINKS); moves > 0; moves--) {
            int town = random_below(&n.random, LINKS + 1);
            assert_ok(qn_unlink(n.net->world, n.hub, Route, n.towns[town]));
            if (!random_one_in(&n.random, 4)) {
                add_route(&n, town);
            }
        }
        deliver(&n, QN_ID(Route));
    }
}

// Reads a section of two equal stretches against a baseline of two cells, and gives the fault.
static const char *read_stretches(const qn_world *world, uint64_t from, size_t most) {
    uint8_t bytes[64];
    net_writer out = {.bytes = bytes};
    for (uint64_t end = 0, i = 0; i < 2; i++, end = from + 3) {
        net_put(&out, 1, 1);
        net_put_count(&out, 3 - 1);
        net_put_count(&out, net_zigzag(from, end));
        net_put(&out, 0, 2); // one group, unchanged
        net_put_count(&out, 0);
    }
    net_put(&out, 0, 1);
    net_reader in = {.bytes = {bytes, net_length(&out)}};
    net_section base = {(uint64_t[]){7, 8}, 2, 0};
    net_cells cells = {0};
    if (qn_net_get_section(world, &in, NET_VARIES, base, most, &cells)) {
        assert_int_equal(cells.count, 6);
        assert_memory_equal(cells.items, ((uint64_t[]){8, 0, 0, 8, 0, 0}), 6 * sizeof(uint64_t));
    }
    qn_vector_free(world, &cells);
    return in.fault;
}

static void a_stretch_must_start_in_its_baseline_and_fit_the_limit(void **state) {
    const qn_world *world = ((rig *)*state)->world;
    assert_null(read_stretches(world, 1, 6));
    assert_contains(read_stretches(world, 1, 5), "too long");
    assert_contains(read_stretches(world, 3, 6), "baseline does not have");
    assert_contains(read_stretches(world, UINT64_MAX, 6), "baseline does not have");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_changed_field_goes_without_the_rest_of_its_link),
        RIG_TEST(a_cut_link_does_not_bring_those_after_it_along),
        RIG_TEST(nor_does_data_that_grows),
        RIG_TEST(a_link_that_replaces_another_costs_its_own_data),
        RIG_TEST(a_link_that_moves_goes_without_its_data),
        RIG_TEST(a_parent_that_loses_children_is_not_sent_the_others),
        RIG_TEST(a_list_that_is_shuffled_still_arrives),
        RIG_TEST(a_stretch_must_start_in_its_baseline_and_fit_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
