// Keys and tokens, by which a server admits its players. Link with quoin-transport.
//
// A game's backend and its server share a key. The backend gives each player a token, over a
// connection of its own such as HTTPS, and the player's client connects with it. Both are secrets,
// and both are a line of ASCII. No message of Quoin's shows either.
//
// The world is only for reporting failures, so any will do.
#ifndef QUOIN_TOKEN_H
#define QUOIN_TOKEN_H

#include "base.h"

QN_BEGIN_DECLARATIONS

#define QN_MAX_USER 64 // bytes

// A key or a token.
typedef struct qn_secret {
    char text[320];
} qn_secret;

// Makes a new key from the system's random numbers.
QN_API qn_status qn_key_make(const qn_world *world, qn_secret *key);

typedef struct qn_token_desc {
    const char *key; // one of these two
    const char *key_file;
    const char *user; // from 1 to QN_MAX_USER bytes, without control characters
    // How long there is to connect with it, by the time of day. A client that has joined stays, and
    // resumes, for as long as it likes. Default: 60.
    double seconds;
    int64_t issued; // seconds since 1970, from which those count; default: now
} qn_token_desc;

// Makes a token, which admits one client to a listener that has the key.
QN_API qn_status qn_token_make(const qn_world *world, const qn_token_desc *desc, qn_secret *token);

// Writes a key or a token to a new file that only its owner can read. A file that exists is never
// replaced: that is QN_ERROR_CONFLICT.
QN_API qn_status qn_secret_save(const qn_world *world, const char *path, const char *secret);

QN_END_DECLARATIONS

#endif
