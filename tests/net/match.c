#include "match.h"

#include <math.h>
#include <stdlib.h>

void match_register(qn_world *world) {
    assert_ok(QN_REGISTER(world, Stick, Place, Facing, Walker, Shot));
}

static void walk(qn_iter *it, void *context) {
    diary *kept = context;
    const NetTick *tick = qn_read_resource(it, NetTick);
    const Stick *stick = qn_read(it, Stick);
    Place *place = qn_write_unmarked(it, Place);
    Walker *walker = qn_write_unmarked(it, Walker);
    for (size_t i = 0; i < it->count; i++) {
        if (stick[i].push != 0) {
            place[i].x += (float)stick[i].push;
            qn_mark(it, Place, i);
        }
        if (stick[i].fire && !walker[i].is_jammed) {
            qn_random dice;
            assert_ok(qn_random_of_tick(it->world, it->entities[i], "luck", &dice));
            walker[i].luck = qn_random_int(&dice, 1, 1000000000);
            walker[i].shots++;
            qn_mark(it, Walker, i);
            for (int barrel = 0; barrel < 2; barrel++) {
                qn_spawn(it->world, QN(Shot, {40}), QN(Place, {place[i].x, (float)barrel}),
                         QN(NetPredicted, {.by = it->entities[i]}));
            }
        }
        if (!tick->replaying) {
            kept->push[tick->number % MATCH_LOG] = stick[i].push;
            kept->x[tick->number % MATCH_LOG] = place[i].x;
        }
        kept->runs++;
    }
}

static void fly(qn_iter *it, void *context) {
    (void)context;
    Place *place = qn_write(it, Place);
    Shot *shot = qn_write(it, Shot);
    for (size_t i = 0; i < it->count; i++) {
        place[i].x += 4;
        if (--shot[i].life == 0) {
            qn_despawn(it->world, it->entities[i]);
        }
    }
}

void match_add_rules(qn_world *world, diary *kept) {
    assert_ok(qn_system_add(
        world, &(qn_system_desc){.name = "walk",
                                 .set = "play",
                                 .query = "mut Place mut Walker Stick NetPredicted res NetTick",
                                 .batch = walk,
                                 .context = kept}));
    assert_ok(qn_system_add(world, &(qn_system_desc){.name = "fly",
                                                     .set = "play",
                                                     .query = "mut Place mut Shot, NetPredicted",
                                                     .batch = fly}));
}

void match_open(match *game) {
    *game = (match){.desc = {.input = "Stick",
                             .set = "play",
                             .step = MATCH_STEP,
                             .interpolated = {{"Place", .teleport = 100},
                                              {"Facing", .angles = "yaw", .rotations = "spin"}}}};
    rig_open(&game->net);
    game->world = game->net.world;
    match_register(game->world);
}

void match_close(match *game) {
    rig_close(&game->net);
}

int match_setup(void **state) {
    *state = malloc(sizeof(match));
    if (*state == NULL) {
        return -1;
    }
    match_open(*state);
    return 0;
}

int match_teardown(void **state) {
    match_close(*state);
    free(*state);
    return 0;
}

void match_serve(match *game, const qn_server_desc *desc) {
    // With these in the world from the start, owning a walker does not change the schema.
    qn_register(game->world, NetOwner, .is.sparse = true);
    rig_serve(&game->net, desc);
    assert_ok(qn_server_declare(game->net.server, &game->desc));
    if (game->desc.set != NULL) {
        match_add_rules(game->world, &game->diary);
    }
}

contestant *match_add(match *game, qn_lossy_desc weather) {
    if (game->net.server == NULL) {
        match_serve(game, &(qn_server_desc){.messages = NAMES("Target")});
    }
    contestant *who = &game->contestants[game->count++];
    who->link = rig_add(&game->net, NULL, NULL);
    who->world = who->link->away.world;
    who->client = who->link->client;
    who->frame_beats = BEATS_A_TICK;
    rig_weather(who->link, weather);
    match_register(who->world);
    assert_ok(qn_client_declare(who->client, &game->desc));
    if (game->desc.set != NULL) {
        match_add_rules(who->world, &who->diary);
        who->walker = qn_spawn(game->world, QN(Place), QN(Walker), QN(Stick));
        assert_ok(qn_server_set_owner(game->net.server, who->walker, who->link->peer));
    }
    return who;
}

contestant *match_join(match *game, qn_lossy_desc weather) {
    contestant *who = match_add(game, weather);
    match_run(game, 128);
    assert_int_equal(qn_client_get_stats(who->client).state, QN_NET_JOINED);
    return who;
}

static void need(const match *game, const fixture *end, qn_status status) {
    if (status != QN_OK && !(game->may_run_out && status == QN_ERROR_MEMORY)) {
        fail_test("%s: %s", status_name(status), end->error.message);
    }
}

static void post(const match *game, const player *who, qn_lossy *link, qn_datagrams datagrams) {
    for (size_t i = 0; i < datagrams.count; i++) {
        assert_in_range(datagrams.items[i].length, 1, QN_MAX_DATAGRAM);
        need(game, &who->away, qn_lossy_send(link, game->net.now, datagrams.items[i]));
    }
}

static void serve(match *game) {
    rig *net = &game->net;
    for (player *who = net->players; who < net->players + net->player_count; who++) {
        for (qn_bytes arrived; qn_lossy_receive(who->up, net->now, &arrived);) {
            if (who->peer != NULL) {
                need(game, &net->home, qn_peer_read(who->peer, net->now, arrived));
            }
        }
    }
    if (game->desc.set != NULL && !game->is_paused) {
        need(game, &net->home, qn_server_simulate(net->server));
    }
    if (game->before_capture != NULL) {
        game->before_capture(game, qn_peer_get_stats(net->players[0].peer).tick + 1);
    }
    need(game, &net->home, qn_server_capture(net->server));
    for (player *who = net->players; who < net->players + net->player_count; who++) {
        qn_datagrams datagrams = {0};
        if (who->peer != NULL) {
            need(game, &net->home, qn_peer_write(who->peer, net->now, &datagrams));
        }
        post(game, who, who->down, datagrams);
    }
}

double match_clock(const match *game, const contestant *who) {
    return 1000 + game->net.now * (1 + who->drift);
}

static void draw_frame(match *game, contestant *who) {
    const fixture *end = &who->link->away;
    double now = match_clock(game, who);
    for (qn_bytes arrived; qn_lossy_receive(who->link->down, game->net.now, &arrived);) {
        need(game, end, qn_client_read(who->client, now, arrived));
    }
    if (!who->is_minimised) {
        if (game->before_frame != NULL) {
            game->before_frame(game, who);
        }
        qn_value input = game->desc.input != NULL ? QN(Stick, who->stick) : (qn_value){0};
        need(game, end, qn_client_advance(who->client, now, input));
        if (game->after_frame != NULL) {
            game->after_frame(game, who);
        }
    }
    qn_datagrams datagrams;
    need(game, end, qn_client_write(who->client, now, &datagrams));
    post(game, who->link, who->link->up, datagrams);
}

void match_beat(match *game) {
    game->net.now = (double)++game->beats * (MATCH_STEP / BEATS_A_TICK);
    if (game->beats % BEATS_A_TICK == 0) {
        serve(game);
    }
    for (contestant *who = game->contestants; who < game->contestants + game->count; who++) {
        if (who->frame_beats != 0 && game->beats % who->frame_beats == 0) {
            draw_frame(game, who);
        }
    }
}

void match_run(match *game, int ticks) {
    for (int beat = 0; beat < ticks * BEATS_A_TICK; beat++) {
        match_beat(game);
    }
}

qn_entity match_copy(const contestant *who, qn_entity entity) {
    return qn_client_entity(who->client, entity);
}

float match_x(const contestant *who, qn_entity entity) {
    return qn_get(who->world, rig_copy(who->link, entity), Place)->x;
}

void match_check_near(double actual, double expected, double most, const char *file, int line) {
    if (!(fabs(actual - expected) <= most)) {
        fail_test_at(file, line, "%.9g is not within %g of %.9g", actual, most, expected);
    }
}
