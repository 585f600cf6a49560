// The server: the level, the rules, the seats, and saved games. It knows peers, but no sockets.
#ifndef ARENA_SERVER_H
#define ARENA_SERVER_H

#include "game.h"

#include <quoin/inspect.h>
#include <quoin/watch.h>

typedef struct server_desc {
    const char *folder;
    const char *level; // default: level.yaml in the folder
    const char *save_path;
    uint32_t threads;
    int wave;    // the first
    int enemies; // the most at once
    uint64_t seed;
    const qn_inspector_desc *inspect; // or null
} server_desc;

typedef struct seat {
    qn_peer *peer; // null if the seat is free
    qn_entity player;
} seat;

typedef struct server {
    game game;
    qn_server *net;
    qn_watcher *watcher;
    qn_inspector *inspector; // or null
    struct lua_State *rules;
    char level[PATH_SIZE];
    const char *save_path;
    seat seats[SEATS];
    bool paused; // it still talks to its clients
    size_t errors;
    char last_error[QN_MAX_ERROR_TEXT];
    bool has_news; // an error that the players have yet to be shown
} server;

// The server must stay where it is. Close it even if this fails.
bool server_open(server *s, const server_desc *desc);
void server_close(server *s);

// A null peer frees the seat. Its player is kept, with the inventory, for the next to take it.
void server_seat(server *s, uint32_t number, qn_peer *peer);

// A failure is shown to the players, and the game goes on.
void server_save(server *s);
void server_load(server *s);

// Call it between reading the peers' datagrams and writing them.
void server_step(server *s, double now);

#endif
