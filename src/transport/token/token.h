// What is in a token. docs/internals/transport.md has the format.
//
// A token is a DTLS pre-shared key with its identity. The identity travels in clear, so it is a
// ticket that only the key's holders can open, and from which they derive the pre-shared key.
#ifndef QUOIN_TRANSPORT_TOKEN_TOKEN_H
#define QUOIN_TRANSPORT_TOKEN_TOKEN_H

#include "transport/token/secret.h"

enum {
    TOKEN_KEY_SIZE = 32,
    TOKEN_NONCE_SIZE = 12,
    TOKEN_CLAIMS_SIZE = 8 + QN_MAX_USER, // the user is padded, so that its length does not show
    TOKEN_TAG_SIZE = 16,
    TOKEN_TICKET_SIZE = TOKEN_NONCE_SIZE + TOKEN_CLAIMS_SIZE + TOKEN_TAG_SIZE,
};

typedef struct token_key {
    uint8_t bytes[TOKEN_KEY_SIZE];
} token_key;

// What a client holds.
typedef struct token_pass {
    uint8_t ticket[TOKEN_TICKET_SIZE];
    token_key shared;
} token_pass;

// What a listener learns from a ticket.
typedef struct token_claims {
    uint64_t serial; // random
    int64_t expires; // the last second in which it admits, since 1970
    char user[QN_MAX_USER + 1];
} token_claims;

// These three report why they fail.
bool qn_token_random(const qn_world *world, void *bytes, size_t size);
bool qn_token_read_key(const qn_world *world, secret_source source, token_key *key);
bool qn_token_read_pass(const qn_world *world, secret_source source, token_pass *pass);

// False unless the ticket was made with this key.
bool qn_token_open(const token_key *key, const uint8_t *ticket, token_claims *claims,
                   token_key *shared);

#endif
