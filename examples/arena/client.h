// A client: it predicts its own player and bullets, and shows the rest a moment in the past.
#ifndef ARENA_CLIENT_H
#define ARENA_CLIENT_H

#include "game.h"

#include <quoin/net.h>

typedef struct client {
    game game;
    qn_client *net;
    qn_query *own_player;
    qn_query *bodies;
    qn_entity player; // null until the server has sent one
    Position before;  // where it stood a step ago
    Commands commands;
    double shown_tick;  // the server's tick that is on show
    size_t corrections; // the steps in which the prediction was over a pixel out
} client;

// Close it even if this fails.
bool client_open(client *c, const char *folder);
void client_close(client *c);

// Call it between reading datagrams and writing them. `command` may be null.
void client_step(client *c, const Command *command);

typedef struct pose {
    Position at;
    Velocity motion; // in pixels a step
} pose;

// Where to draw an entity that has a Position, when `late` of the next step has gone by.
pose client_pose(client *c, qn_entity entity, float late);

// A command that walks one way, at full speed if that is 1 long or more, and aims another.
Command command_of(Velocity walk, Velocity aim, bool fire);

// What a bot would do, seeing only what this client has been sent.
Command bot_command(client *c);

#endif
