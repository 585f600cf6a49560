// The example game, played on a copy of its files over bad links.
#include "online.h"
#include "rehearsal.h"
#include "support/check.h"
#include "support/folder.h"

#include <quoin/state.h>

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SECOND = STEPS_PER_SECOND,
};

static const qn_lossy_desc bad_link = {.loss = 0.1, .delay = 0.15, .jitter = 0.03};
static const Command stand = {0};

static rehearsal r;
static qn_world *home;

static int copy_files(void **state) {
    (void)state;
    return system("rm -rf data game.qns && cp -R '" ARENA_DATA "' data");
}

static int end_game(void **state) {
    (void)state;
    const size_t errors = r.server.errors;
    rehearsal_close(&r);
    return errors != 0;
}

static void play(int steps) {
    for (int i = 0; i < steps; i++) {
        rehearsal_step(&r);
    }
}

// With no `command` bots play.
static void begin(server_desc desc, uint32_t players, const Command *command) {
    desc.folder = "data";
    desc.save_path = "game.qns";
    assert_true(rehearsal_open(&r, &desc, bad_link));
    home = r.server.game.world;
    for (uint32_t i = 0; i < players; i++) {
        assert_true(rehearsal_join(&r, i));
        r.actors[i].command = command;
    }
    play(2 * SECOND);
}

static void settle(void) {
    if (rehearsal_settle(&r) < 0) {
        fail_test("the clients differ in %s", r.difference);
    }
}

static qn_world *away(int number) {
    return r.actors[number].client.game.world;
}

static size_t count(qn_world *world, const char *text) {
    qn_query *query = qn_query_of(world, text);
    assert_non_null(query);
    const size_t matches = qn_query_count(query);
    qn_query_destroy(query);
    return matches;
}

static void edit(const char *path, const char *old, const char *new) {
    static char before[16384];
    static char after[2 * sizeof before];
    read_file(path, before, sizeof before);
    const char *at = strstr(before, old);
    assert_non_null(at);
    (void)snprintf(after, sizeof after, "%.*s%s%s", (int)(at - before), before, new,
                   at + strlen(old));
    write_file(path, after);
}

static void expect_error(const char *part) {
    assert_true(r.server.errors > 0);
    assert_contains(qn_get_resource(away(0), Notice)->text, part);
    r.server.errors = 0;
}

static void four_clients_converge_across_a_level_edit(void **state) {
    (void)state;
    begin((server_desc){.wave = 4, .enemies = 300}, 4, NULL);
    play(3 * SECOND);
    const qn_entity moved = qn_lookup(home, 0, "north/left/stone");
    const qn_entity copy = rehearsal_copy(&r.actors[3], moved);
    edit("data/level.yaml", "[790, 150]", "[600, 120]");
    edit("data/level.yaml", "  south-west: {from: parts/lair.yaml", "  # ");
    edit("data/parts/cairn.yaml", "[15,", "[17,");
    play(2 * SECOND);
    assert_false(rehearsal_agrees(&r));
    settle();
    for (int i = 0; i < 4; i++) {
        assert_int_equal(count(away(i), "Rock Body.radius == 17"), 8);
        assert_int_equal(count(away(i), "Nest"), 3);
        assert_int_equal(count(away(i), "Player"), 4);
        assert_int_equal(count(away(i), "Gun"), 1);
        assert_in_range(count(away(i), "Enemy"), 200, 300);
        assert_true(qn_peer_get_stats(r.actors[i].peer).datagrams_lost > 10);
    }
    assert_exactly(qn_get(away(3), copy, Position)->x, 600 - 52);
    assert_true(qn_get_resource(away(0), Match)->score > 0);
}

static void the_comparison_sees_a_wrong_value_and_a_stray_or_missing_entity(void **state) {
    (void)state;
    begin((server_desc){.wave = 1}, 1, &stand);
    settle();
    const qn_entity hearth = rehearsal_copy(&r.actors[0], qn_lookup(home, 0, "keep/hearth"));
    qn_get_mut(away(0), hearth, Position)->x += 0.25f;
    assert_false(rehearsal_agrees(&r));
    assert_string_equal(r.difference, "Position of the server's keep/hearth");
    qn_get_mut(away(0), hearth, Position)->x -= 0.25f;
    assert_true(rehearsal_agrees(&r));
    qn_spawn(away(0), QN(Name, {"ghost"}), QN(Body));
    assert_false(rehearsal_agrees(&r));
    assert_string_equal(r.difference, "the twin of the client's ghost");
    assert_ok(qn_despawn(away(0), hearth));
    assert_false(rehearsal_agrees(&r));
    assert_string_equal(r.difference, "the twin of the server's keep/hearth");
}

static void a_player_moves_and_shoots_at_once_and_others_see_it_smoothly(void **state) {
    (void)state;
    write_file("data/level.yaml", "entities: {}");
    begin((server_desc){.wave = 1}, 2, &stand);
    play(2 * SECOND);
    const client *own = &r.actors[0].client;
    const qn_entity seen = rehearsal_copy(&r.actors[1], r.server.seats[0].player);
    const float start = qn_get(away(0), own->player, Position)->x;
    const uint64_t first = qn_client_get_realtime(own->net).tick;
    const Command charge = command_of((Velocity){1, 0}, (Velocity){0, 1}, true);
    r.actors[0].command = &charge;
    float shown = qn_get(away(1), seen, Position)->x;
    for (int step = 1; step <= 3 * SECOND; step++) {
        play(1);
        // What is drawn lies between the last two ticks.
        const uint64_t ticks = qn_client_get_realtime(own->net).tick - first;
        const float way = qn_get(away(0), own->player, Position)->x - start;
        assert_true(way > 7 * (float)ticks - 7.2f && way < 7 * (float)ticks + 0.2f);
        if (step <= 20) {
            assert_int_equal(count(away(0), "Bullet"), (ticks + 3) / 4);
        }
        assert_true(step > 4 || count(home, "Bullet") == 0);
        const float x = qn_get(away(1), seen, Position)->x;
        assert_true(x >= shown && x - shown < 7 * 1.2f);
        shown = x;
    }
    assert_true(shown > start + 7 * 2 * SECOND);
}

static qn_entity spawn_target(Position at) {
    return qn_spawn(home, QN(Enemy), QN(Position, at), QN(Body, {4, 0}), QN(Health, {1000, 1000}));
}

static void a_bullet_hits_an_enemy_where_its_shooter_saw_it(void **state) {
    (void)state;
    write_file("data/level.yaml", "entities: {}");
    begin((server_desc){.wave = 1}, 1, &stand);
    assert_ok(qn_set(home, r.server.seats[0].player, Position, {100, 100}));
    const qn_entity target = spawn_target((Position){122, 100});
    play(2 * SECOND);

    // It dodges on the server just as the player fires, a round trip before the player can know.
    assert_ok(qn_set(home, target, Position, {122, 400}));
    r.actors[0].command = &(Command){.fire = true};
    play(1);
    r.actors[0].command = &stand;
    play(SECOND);
    assert_exactly(qn_get(home, target, Health)->points, 997);

    r.actors[0].command = &(Command){.fire = true};
    play(SECOND);
    assert_exactly(qn_get(home, target, Health)->points, 997);
}

static void a_player_is_sent_the_whole_level_but_only_the_enemies_in_sight(void **state) {
    (void)state;
    begin((server_desc){.wave = 1}, 1, &stand);
    const qn_entity far = spawn_target((Position){1500, 800});
    assert_ok(qn_set(home, r.server.seats[0].player, Position, {20, 20}));
    play(SECOND);
    assert_int_equal(rehearsal_copy(&r.actors[0], far), 0);
    assert_int_equal(count(away(0), "Enemy"), 0);
    assert_int_equal(count(away(0), "Rock | Nest"), count(home, "Rock | Nest"));
    assert_ok(qn_set(home, r.server.seats[0].player, Position, {1000, 800}));
    play(SECOND);
    assert_int_equal(count(away(0), "Enemy"), 1);
}

static void over_a_narrow_link_the_clients_are_not_flooded(void **state) {
    (void)state;
    begin((server_desc){.wave = 20, .enemies = 1000}, 1, NULL);
    qn_lossy *down = r.actors[0].down;
    assert_ok(qn_lossy_set(down, &(qn_lossy_desc){.delay = 0.05, .bytes_per_second = 30000}));
    play(6 * SECOND);
    const uint64_t dropped = qn_lossy_get_stats(down).datagrams_dropped;
    for (int step = 0; step < 2 * SECOND; step++) {
        play(1);
        assert_true(qn_lossy_get_stats(down).queueing < 0.3);
    }
    assert_true(qn_peer_get_stats(r.actors[0].peer).backlog > 0);
    assert_int_equal(qn_lossy_get_stats(down).datagrams_dropped, dropped);
    settle();
}

static void edits_of_rules_and_prefabs_are_live_and_a_mistake_is_shown(void **state) {
    (void)state;
    begin((server_desc){.wave = 1, .enemies = 200}, 1, &stand);
    edit("data/rules.lua", "barrels[player] = 1 +", "barrels[player] = 5 + +");
    play(SECOND);
    expect_error("rules.lua:");
    edit("data/level.yaml", "Offset: [800", "Ofset: [800");
    play(SECOND);
    expect_error("did you mean 'Offset'?");
    assert_true(count(away(0), "Enemy") > 30);

    edit("data/rules.lua", "5 + +", "5 +");
    edit("data/prefabs/grub.yaml", "speed: 52", "speed: 20");
    edit("data/prefabs/bullet.yaml", "speed: 660", "speed: 90");
    play(SECOND);
    r.actors[0].command = &(Command){.fire = true};
    play(SECOND);
    settle();
    assert_int_equal(count(away(0), "Gun.barrels == 5"), 1);
    assert_true(count(away(0), "Enemy.speed == 20") > 10);
    assert_true(count(away(0), "Enemy.speed == 52") > 10);
    assert_true(count(away(0), "Bullet.speed == 90") > 10);
}

static void a_prefab_that_is_added_during_the_game_is_live_too(void **state) {
    (void)state;
    begin((server_desc){.wave = 1, .enemies = 200}, 1, &stand);
    write_file("data/prefabs/slug.yaml", "entities: {slug: {from: grub.yaml, Enemy: {sped: 7}}}");
    edit("data/rules.lua", "/grub.yaml", "/slug.yaml");
    play(SECOND);
    expect_error("did you mean 'speed'?");
    edit("data/prefabs/slug.yaml", "sped", "speed");
    play(SECOND);
    settle();
    assert_true(count(away(0), "Enemy.speed == 7") > 10);
}

static void the_mod_is_live_and_keeps_to_its_components(void **state) {
    (void)state;
    begin((server_desc){.wave = 1}, 1, &stand);
    qn_get_mut(home, qn_lookup(home, 0, "keep/hearth"), Health)->points = 1;
    edit("data/hearth.lua", "mut Health Position", "mut Health Position ?mut Gun");
    play(SECOND);
    expect_error("the mod 'hearth' may not write Gun");
    assert_int_equal(count(home, "Hearth Health.points > 10 Health.points < 12"), 1);
    edit("data/hearth.lua", " ?mut Gun", "");
    edit("data/hearth.lua", "10 * dt", "1e6");
    play(SECOND);
    assert_int_equal(count(home, "Hearth Health.points == Health.max"), 1);
}

static void a_cold_hearth_ends_the_enemies_and_the_game_begins_again(void **state) {
    (void)state;
    begin((server_desc){.wave = 3, .enemies = 50}, 1, &stand);
    play(SECOND);
    assert_true(count(home, "Enemy") > 0);
    qn_get_mut(home, qn_lookup(home, 0, "keep/hearth"), Health)->points = 0;
    play(2 * SECOND);
    assert_contains(qn_get_resource(away(0), Notice)->text, "Overrun in wave 3");
    assert_int_equal(count(away(0), "Enemy"), 0);
    play(2 * SECOND);
    assert_int_equal(qn_get_resource(away(0), Match)->wave, 1);
    assert_true(count(away(0), "Enemy") > 0 && count(home, "Hearth Health.points > 0") == 1);
}

static qn_entity drop(const char *name) {
    const Position at = *qn_get(home, r.server.seats[0].player, Position);
    const qn_entity item =
        qn_spawn(home, QN(Position, at), QN(Body, {11, 0}), QN(Item, {name, 1, 9}));
    play(1);
    return item;
}

static const char *inventory(void) {
    static char text[128];
    settle();
    int length = 0;
    text[0] = '\0';
    for (qn_walk w = qn_sources(away(0), r.actors[0].client.player, HeldBy); qn_walk_next(&w);) {
        const Item *item = qn_get(away(0), w.entity, Item);
        length += snprintf(text + length, 32, "%s %d;", item->name, item->level);
    }
    return text;
}

static void the_inventory_keeps_its_stacks_in_order_and_outlasts_a_rejoin(void **state) {
    (void)state;
    begin((server_desc){.wave = 1}, 1, &stand);
    const qn_entity spread = drop("spread");
    const qn_entity rapid = drop("rapid");
    assert_string_equal(inventory(), "rapid 1;spread 1;");
    const qn_entity copy = rehearsal_copy(&r.actors[0], spread);
    assert_false(qn_alive(home, drop("spread")));
    assert_string_equal(inventory(), "spread 2;rapid 1;");
    assert_int_equal(qn_get(away(0), copy, Item)->level, 2);
    assert_int_equal(count(away(0), "Gun.barrels == 5 Gun.reload == 2"), 1);

    qn_get_mut(home, rapid, Item)->seconds = 0.1f;
    play(5);
    assert_false(qn_alive(home, rapid));
    rehearsal_leave(&r, 0);
    play(30 * SECOND);
    assert_int_equal(count(home, "Player"), 0);
    assert_true(rehearsal_join(&r, 0));
    assert_string_equal(inventory(), "spread 2;");
}

static void ask(qn_value message) {
    assert_ok(qn_client_send(r.actors[0].client.net, QN_SEND_RELIABLE, message));
    play(SECOND);
}

static void a_load_brings_back_the_game_in_todays_level_or_changes_nothing(void **state) {
    (void)state;
    begin((server_desc){.wave = 1, .enemies = 50}, 1, &stand);
    ask(QN(Load));
    expect_error("game.qns: cannot read");
    drop("mend");
    qn_get_resource_mut(home, Match)->score = 77;
    ask(QN(Save));

    qn_get_resource_mut(home, Match)->score = 5000;
    drop("pierce");
    assert_true(rehearsal_join(&r, 1));
    r.actors[1].command = &stand;
    edit("data/parts/cairn.yaml", "[15,", "[17,");
    play(SECOND);
    ask(QN(Load));
    assert_string_equal(inventory(), "mend 1;");
    assert_int_equal(count(away(1), "Player"), 2);
    assert_int_equal(count(away(1), "Rock Body.radius == 17"), 8);
    assert_int_equal(qn_get_resource(away(1), Match)->score, 77);

    edit("data/parts/cairn.yaml", "[17,", "[19,");
    play(SECOND);
    write_file("game.qns", "something else");
    ask(QN(Load));
    expect_error("not a snapshot");
    assert_string_equal(inventory(), "mend 1;");
    assert_int_equal(count(away(1), "Rock Body.radius == 19"), 8);
}

static void a_save_loads_on_a_server_whose_files_are_elsewhere(void **state) {
    (void)state;
    begin((server_desc){.wave = 3}, 1, &stand);
    ask(QN(Save));
    rehearsal_close(&r);
    assert_int_equal(rename("data", "moved [1]"), 0);
    const server_desc desc = {.folder = "moved [1]", .save_path = "game.qns"};
    assert_true(rehearsal_open(&r, &desc, bad_link) && rehearsal_join(&r, 0));
    server_load(&r.server);
    edit("moved [1]/parts/cairn.yaml", "[15,", "[17,");
    edit("moved [1]/prefabs/bullet.yaml", "speed: 660", "speed: 90");
    play(2 * SECOND);
    assert_int_equal(count(away(0), "Rock Body.radius == 17"), 8);
    assert_int_equal(qn_get_resource(away(0), Match)->wave, 3);
    assert_exactly(qn_prefab_get(r.server.game.bullet, Bullet)->speed, 90);
}

static void a_game_is_the_same_on_any_number_of_threads(void **state) {
    (void)state;
    uint64_t hashes[2];
    for (uint32_t i = 0; i < 2; i++) {
        rehearsal_close(&r);
        begin((server_desc){.wave = 20, .enemies = 700, .threads = 1 + 3 * i}, 1, NULL);
        play(2 * SECOND);
        assert_true(count(home, "Enemy") > 600);
        assert_ok(qn_world_hash(home, &hashes[i]));
    }
    assert_int_equal(hashes[0], hashes[1]);
}

static void a_private_host_admits_its_own_guest_over_udp_and_no_stranger(void **state) {
    (void)state;
    static host h;
    static guest g;
    static guest stranger;
    char port[8];
    const options o = {.server = {.folder = "data", .wave = 1}};
    const options outside = {.server = o.server, .join = port};
    assert_true(host_open(&h, &o));
    (void)snprintf(port, sizeof port, "%u", qn_transport_port(h.transport));
    assert_true(guest_open(&g, &o, &h, "ann") && guest_open(&stranger, &outside, NULL, NULL));
    int step = 0;
    for (; count(h.server.game.world, "Bullet") == 0; step++) {
        assert_in_range(step, 0, 5 * SECOND);
        host_step(&h, (double)step / SECOND);
        guest_step(&g, (double)step / SECOND, (Command){.fire = true});
        guest_step(&stranger, (double)step / SECOND, stand);
    }
    assert_string_equal(qn_transport_caller(h.transport, h.server.seats[0].peer).user, "ann");
    assert_int_equal(count(h.server.game.world, "Player"), 1);
    assert_true(qn_transport_get_stats(h.transport).refused > 0);
    assert_int_equal(count(stranger.client.game.world, "Body"), 0);
    guest_close(&stranger);
    guest_close(&g);
    for (; count(h.server.game.world, "Player") > 0; step++) {
        assert_in_range(step, 0, 10 * SECOND);
        host_step(&h, (double)step / SECOND);
    }
    assert_int_equal(h.server.errors, 0);
    host_close(&h);
}

#define GAME_TEST(test) cmocka_unit_test_setup_teardown(test, copy_files, end_game)

int main(void) {
    const struct CMUnitTest tests[] = {
        GAME_TEST(four_clients_converge_across_a_level_edit),
        GAME_TEST(the_comparison_sees_a_wrong_value_and_a_stray_or_missing_entity),
        GAME_TEST(a_player_moves_and_shoots_at_once_and_others_see_it_smoothly),
        GAME_TEST(a_bullet_hits_an_enemy_where_its_shooter_saw_it),
        GAME_TEST(a_player_is_sent_the_whole_level_but_only_the_enemies_in_sight),
        GAME_TEST(over_a_narrow_link_the_clients_are_not_flooded),
        GAME_TEST(edits_of_rules_and_prefabs_are_live_and_a_mistake_is_shown),
        GAME_TEST(the_mod_is_live_and_keeps_to_its_components),
        GAME_TEST(a_cold_hearth_ends_the_enemies_and_the_game_begins_again),
        GAME_TEST(a_prefab_that_is_added_during_the_game_is_live_too),
        GAME_TEST(the_inventory_keeps_its_stacks_in_order_and_outlasts_a_rejoin),
        GAME_TEST(a_load_brings_back_the_game_in_todays_level_or_changes_nothing),
        GAME_TEST(a_save_loads_on_a_server_whose_files_are_elsewhere),
        GAME_TEST(a_game_is_the_same_on_any_number_of_threads),
        GAME_TEST(a_private_host_admits_its_own_guest_over_udp_and_no_stranger),
    };
    return cmocka_run_group_tests(tests, folder_enter, folder_leave);
}
