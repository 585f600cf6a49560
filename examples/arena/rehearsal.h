// A server and its clients in one process, on simulated links and a simulated clock.
#ifndef ARENA_REHEARSAL_H
#define ARENA_REHEARSAL_H

#include "client.h"
#include "server.h"

typedef struct actor {
    client client;
    qn_peer *peer; // null if the seat is free
    qn_lossy *up;
    qn_lossy *down;
    const Command *command; // in place of the bot's
} actor;

typedef struct rehearsal {
    server server;
    actor actors[SEATS];
    qn_lossy_desc link;
    int64_t steps;
    char difference[QN_MAX_ERROR_TEXT]; // the last that was found between a client and the server
} rehearsal;

// It must stay where it is. Close it even if opening or joining fails.
bool rehearsal_open(rehearsal *r, const server_desc *desc, qn_lossy_desc link);
void rehearsal_close(rehearsal *r);

bool rehearsal_join(rehearsal *r, uint32_t number);
void rehearsal_leave(rehearsal *r, uint32_t number);
void rehearsal_step(rehearsal *r);

// A client's copy of one of the server's entities, or null.
qn_entity rehearsal_copy(const actor *a, qn_entity original);

// Whether every client has just what the server has to show it.
bool rehearsal_agrees(rehearsal *r);

// Stops the game, but not the bad links, until they agree. Returns the steps
// that it took, or -1 after ten seconds.
int rehearsal_settle(rehearsal *r);

#endif
