// A symmetric link of which a peer is sent only one end.
#include "rig.h"

QN_COMPONENT(Married, (int32_t, year));

static void a_link_is_whole_while_either_end_is_sent(void **state) {
    rig *net = *state;
    qn_world *world = net->world;
    qn_register(world, Married, .is = {.relation = true, .symmetric = true});
    rig_serve(net, &(qn_server_desc){.filter = "Networked",
                                     .components = NAMES("Count", "Married"),
                                     .owner_only = NAMES("Married")});
    player *who = rig_add(net, NULL, &(qn_client_desc){.learn = true});
    rig_await(net, who);
    qn_world *away = who->away.world;
    qn_entity ann = qn_spawn(world, QN(Count), QN(Networked));
    qn_entity bob = qn_spawn(world, QN(Count));
    assert_ok(qn_server_set_owner(net->server, ann, who->peer));
    assert_ok(qn_link(world, bob, Married, ann, {1}));
    rig_run(net, 5);
    assert_false(qn_has(away, rig_copy(who, ann), Married));

    assert_ok(qn_add(world, bob, Networked));
    rig_run(net, 5);
    assert_int_equal(qn_target(away, rig_copy(who, bob), Married), rig_copy(who, ann));

    assert_ok(qn_server_set_owner(net->server, bob, who->peer));
    rig_run(net, 5);
    assert_ok(qn_server_set_owner(net->server, ann, NULL));
    assert_ok(qn_link(world, bob, Married, ann, {2}));
    rig_run(net, 5);
    assert_int_equal(qn_get_link(away, rig_copy(who, ann), Married, rig_copy(who, bob))->year, 2);

    assert_ok(qn_server_set_owner(net->server, bob, NULL));
    rig_run(net, 5);
    assert_int_equal(rig_count(away, "Married"), 0);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        RIG_TEST(a_link_is_whole_while_either_end_is_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
