// A client: it predicts its own player and bullets, and shows the rest a moment in the past.
#ifndef ARENA_CLIENT_H
#define ARENA_CLIENT_H

#include "game.h"

typedef struct client {
    game game;
    qn_client *net;
    qn_query *own_player;
    qn_query *bodies;
    qn_entity player; // null until the server has sent one
} client;

// It must stay where it is. Close it even if this fails.
bool client_open(client *c, const char *folder);
void client_close(client *c);

// Call it each frame, between reading datagrams and writing them. The world is then ready to draw.
void client_advance(client *c, double now, Command command);

// A command that walks one way, at full speed if that is 1 long or more, and aims another.
Command command_of(Velocity walk, Velocity aim, bool fire);

// What a bot would do, seeing only what this client has been sent.
Command bot_command(client *c);

#endif
