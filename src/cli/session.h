// A world whose failures go to standard error, and opening files into it.
#ifndef QUOIN_CLI_SESSION_H
#define QUOIN_CLI_SESSION_H

#include <quoin/quoin.h>

// The world points at it, so it must not move while open.
typedef struct session {
    qn_world *world;
    bool failed;          // an error has been printed
    bool problems_listed; // so the error that sums them up is not printed too
} session;

// Both print why they fail.
bool session_open(session *work);
bool session_load(session *work, const char *path);

void session_close(session *work);

#endif
