#include "village.h"

void village_register(qn_world *world) {
    assert_ok(QN_REGISTER(world, Stop, Route));
    qn_register(world, Villager,
                .fields = {{.name = "age", QN_DEFAULT(uint16_t, 20), .not_replicated = true},
                           {.name = "height", .step = 0.25},
                           {.name = "cache", .not_saved = true}});
    qn_register(world, Elder, .required = {QN_ID(Villager)});
    qn_register(world, Fever, .is.sparse = true);
    qn_register(world, Trusts, .is = {.relation = true, .many = true});
    qn_register(world, Sprite, .is.transient = true);
}

void village_build(qn_world *world) {
    village_register(world);
    const qn_entity gone[] = {qn_spawn(world), qn_spawn(world), qn_spawn(world)};
    assert_ok(qn_despawn(world, gone[1]));
    const qn_entity ann =
        qn_spawn(world, QN(Name, {"ann"}), QN(Elder),
                 QN(Villager, {true, -3, 70, -5000000000, 1.5, Temper_angry, "caf\xC3\xA9", 0}));
    const qn_entity bob = qn_spawn(world, QN(Name, {"bob"}), QN(Villager));
    const qn_entity cat = qn_spawn(world, QN(Name, {"cat"}), QN(Villager));
    Stop stops[] = {{bob, 1}, {gone[1], -0.0F}};
    assert_ok(qn_set(world, ann, Route, {{cat, 2}, {0, ann}, {stops, 2, 0}}));
    assert_ok(qn_set(world, cat, Fever, {39.5F}));
    assert_ok(qn_set(world, bob, Fever, {38}));
    assert_ok(qn_set_resource(world, Stop, {bob, 60}));
    assert_ok(qn_link(world, cat, ChildOf, ann));
    assert_ok(qn_link(world, bob, ChildOf, ann));
    assert_ok(qn_link(world, cat, Trusts, bob, {"kind"}));
    assert_ok(qn_link(world, cat, Trusts, ann, {"wise"}));
    assert_ok(qn_link(world, ann, Trusts, bob, {""}));
    assert_ok(qn_despawn(world, gone[0]));
    assert_ok(qn_despawn(world, gone[2]));
}
