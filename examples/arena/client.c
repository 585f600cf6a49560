#include "client.h"

#include <math.h>

bool client_open(client *c, const char *folder) {
    *c = (client){0};
    if (!game_open(&c->game, folder, NULL)) {
        return false;
    }
    c->own_player = qn_query_of(c->game.world, "Player Position Body Health, Command");
    c->bodies =
        qn_query_of(c->game.world, "Position ?Health has(Enemy) has(Item) has(Hearth), !Bullet");
    c->net = qn_client_create(c->game.world, NULL);
    return qn_client_declare(c->net, &declaration) == QN_OK;
}

void client_close(client *c) {
    qn_client_destroy(c->net);
    game_close(&c->game);
}

void client_advance(client *c, double now, Command command) {
    qn_client_advance(c->net, now, QN(Command, command));
    c->player = qn_query_first(c->own_player);
}

Command command_of(Velocity walk, Velocity aim, bool fire) {
    const float scale = INT8_MAX / fmaxf(hypotf(walk.x, walk.y), 1);
    return (Command){(int8_t)(walk.x * scale), (int8_t)(walk.y * scale),
                     (uint16_t)lroundf(atan2f(aim.y, aim.x) * (65536 / TURN)), fire};
}
