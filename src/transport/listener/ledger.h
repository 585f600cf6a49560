// What a listener remembers of those who have come: which client spent each token, until it
// expires, and why the last few clients were dismissed.
#ifndef QUOIN_TRANSPORT_LISTENER_LEDGER_H
#define QUOIN_TRANSPORT_LISTENER_LEDGER_H

#include "sdk/world_memory.h"
#include "transport/link/frame.h"
#include "transport/token/token.h"

#include <quoin/id_map.h>

#define LEDGER_MOST_TOKENS (1U << 20)
#define LEDGER_DISMISSALS 64

typedef struct spent_token {
    uint64_t serial;
    int64_t expires;
    client_id client;
    bool is_barred; // to that client too
} spent_token;

typedef struct dismissal {
    client_id client;
    link_reason reason;
} dismissal;

// Zeroed, it is empty.
typedef struct ledger {
    QN_VECTOR(spent_token) tokens;
    qn_id_map by_serial; // to an index, plus one
    uint32_t sweep_at;   // that many tokens
    int64_t today;       // the time of day, which may be set back
    // The latest expiry of a token that was forgotten, which must not be good again even then.
    int64_t forgotten_until;
    int64_t swept_on;
    dismissal dismissals[LEDGER_DISMISSALS]; // a ring
    uint64_t dismissal_count;
} ledger;

// Why the token does not admit this client, or null.
const char *qn_ledger_check(const ledger *book, const token_claims *claims,
                            const client_id *client);

// Forgets expired tokens if it is time to, and says whether there is no room for another.
bool qn_ledger_is_full(ledger *book);

// It reports why it fails. A token may be spent again by the same client.
bool qn_ledger_spend(const qn_world *world, ledger *book, const token_claims *claims,
                     const client_id *client);

void qn_ledger_dismiss(ledger *book, uint64_t serial, const client_id *client,
                       const link_reason *reason);

// Null unless it was dismissed lately.
const char *qn_ledger_dismissal(const ledger *book, const client_id *client);

void qn_ledger_clear(const qn_world *world, ledger *book);

#endif
