#include "client.h"

#include <math.h>

#define TICKS_BEHIND 2.5 // enough to have the next tick at hand although a datagram was lost

static void on_shot(qn_entity bullet, uint64_t key, void *context) {
    qn_client_offer(context, key, bullet, true);
}

bool client_open(client *c, const char *folder) {
    *c = (client){.game.on_shot = on_shot};
    if (!game_open(&c->game, folder, NULL)) {
        return false;
    }
    c->own_player = qn_query_of(c->game.world, "Player Position Body Health, Yours");
    c->bodies =
        qn_query_of(c->game.world, "Position ?Health has(Enemy) has(Item) has(Hearth), !Bullet");
    c->net = qn_client_create(c->game.world, &(qn_client_desc){.predicted = "Yours"});
    return c->net != NULL;
}

void client_close(client *c) {
    qn_client_destroy(c->net);
    game_close(&c->game);
}

static void predict(client *c, uint32_t number) {
    game_obey(&c->game, c->player, &c->commands, number, c->net);
    qn_step(c->game.world, STEP);
}

// Goes back to what the server last said, and does again all that the server had yet to hear.
static bool reconcile(client *c, qn_rewind *rewind) {
    const qn_world *world = c->game.world;
    const Position *guess = qn_alive(world, c->player) ? qn_get(world, c->player, Position) : NULL;
    const bool guessed = guess != NULL;
    c->before = guessed ? *guess : c->before;
    if (qn_client_rewind(c->net, rewind) != QN_OK || rewind->tick == 0 ||
        (c->player = qn_query_first(c->own_player)) == 0) {
        c->player = 0;
        return false;
    }
    for (uint32_t number = first_command_after(&c->commands, rewind->input);
         number <= c->commands.newest; number++) {
        predict(c, number);
    }
    const Position at = *qn_get(world, c->player, Position);
    c->before = guessed ? c->before : at;
    c->corrections += distance(at, c->before) > 1;
    return true;
}

void client_step(client *c, const Command *command) {
    // The clock runs by itself, and leans towards the ticks that arrive.
    const double error = (double)qn_client_get_stats(c->net).tick - TICKS_BEHIND - ++c->shown_tick;
    c->shown_tick += fabs(error) > 10 ? error : error * 0.05;

    qn_rewind rewind;
    if (qn_client_get_stats(c->net).state < QN_NET_JOINING || !reconcile(c, &rewind)) {
        return;
    }
    if (command != NULL) {
        c->commands.by_number[++c->commands.newest % RECENT_COMMANDS] = *command;
        predict(c, c->commands.newest);
    }
    if (rewind.input < c->commands.newest) {
        qn_client_send(c->net, QN_SEND_UNRELIABLE, QN(Commands, c->commands));
    }
}

static pose between(Position from, Position to, float share, float steps) {
    const Velocity way = {to.x - from.x, to.y - from.y};
    return (pose){{from.x + way.x * share, from.y + way.y * share}, {way.x / steps, way.y / steps}};
}

pose client_pose(client *c, qn_entity entity, float late) {
    const qn_world *world = c->game.world;
    const Position at = *qn_get(world, entity, Position);
    const Bullet *bullet = qn_get(world, entity, Bullet);
    qn_bracket known;
    if (entity == c->player) {
        return between(c->before, at, late, 1);
    }
    if (bullet != NULL && qn_has(world, entity, Yours)) {
        const float way = bullet->speed * STEP;
        return between(
            (Position){at.x - cosf(bullet->angle) * way, at.y - sinf(bullet->angle) * way}, at,
            late, 1);
    }
    if (qn_client_bracket(c->net, entity, Position, c->shown_tick + late, &known)) {
        return between(*(const Position *)known.from, *(const Position *)known.to,
                       (float)known.fraction, fmaxf((float)(known.to_tick - known.from_tick), 1));
    }
    return (pose){.at = at};
}

Command command_of(Velocity walk, Velocity aim, bool fire) {
    const float scale = INT8_MAX / fmaxf(hypotf(walk.x, walk.y), 1);
    return (Command){(int8_t)(walk.x * scale), (int8_t)(walk.y * scale),
                     (uint16_t)lroundf(atan2f(aim.y, aim.x) * (65536 / TURN)), fire};
}
