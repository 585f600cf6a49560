#include "transport/listener/ledger.h"

#include <openssl/crypto.h>

#include <assert.h>

#define FIRST_SWEEP 64

static spent_token *find(const ledger *book, uint64_t serial) {
    uint64_t place = qn_id_map_get(&book->by_serial, serial);
    return place != 0 ? &book->tokens.items[place - 1] : NULL;
}

const char *qn_ledger_check(const ledger *book, const token_claims *claims,
                            const client_id *client) {
    if (claims->expires < book->today || claims->expires <= book->forgotten_until) {
        return "the token has expired";
    }
    const spent_token *spent = find(book, claims->serial);
    if (spent != NULL &&
        (spent->is_barred || CRYPTO_memcmp(&spent->client, client, sizeof *client) != 0)) {
        return "the token has been used";
    }
    return NULL;
}

static void sweep(ledger *book) {
    uint32_t kept = 0;
    for (uint32_t i = 0; i < book->tokens.count; i++) {
        spent_token token = book->tokens.items[i];
        bool is_live = token.expires >= book->today;
        if (is_live) {
            book->tokens.items[kept++] = token;
        } else {
            book->forgotten_until = QN_MAX(book->forgotten_until, token.expires);
        }
        qn_id_map_set(&book->by_serial, token.serial, is_live ? kept : 0);
    }
    book->tokens.count = kept;
    book->sweep_at = QN_MIN(QN_MAX(2 * kept, FIRST_SWEEP), LEDGER_MOST_TOKENS);
    book->swept_on = book->today;
}

bool qn_ledger_is_full(ledger *book) {
    // Within one second, another sweep would find nothing.
    if (book->tokens.count >= book->sweep_at && book->swept_on != book->today) {
        sweep(book);
    }
    return book->tokens.count == LEDGER_MOST_TOKENS;
}

bool qn_ledger_spend(const qn_world *world, ledger *book, const token_claims *claims,
                     const client_id *client) {
    if (find(book, claims->serial) != NULL) {
        return true;
    }
    assert(book->tokens.count < LEDGER_MOST_TOKENS);
    if (!qn_vector_reserve_more(world, &book->tokens, 1) ||
        !qn_id_map_reserve(world, &book->by_serial, 1)) {
        return false;
    }
    qn_vector_append(&book->tokens, (spent_token){claims->serial, claims->expires, *client, false});
    qn_id_map_set(&book->by_serial, claims->serial, book->tokens.count);
    return true;
}

void qn_ledger_dismiss(ledger *book, uint64_t serial, const client_id *client,
                       const link_reason *reason) {
    spent_token *spent = find(book, serial);
    if (spent != NULL) {
        spent->is_barred = true;
    }
    book->dismissals[book->dismissal_count++ % LEDGER_DISMISSALS] = (dismissal){*client, *reason};
}

const char *qn_ledger_dismissal(const ledger *book, const client_id *client) {
    for (uint64_t i = 0; i < QN_MIN(book->dismissal_count, LEDGER_DISMISSALS); i++) {
        if (CRYPTO_memcmp(&book->dismissals[i].client, client, sizeof *client) == 0) {
            return book->dismissals[i].reason.text;
        }
    }
    return NULL;
}

void qn_ledger_clear(const qn_world *world, ledger *book) {
    qn_vector_free(world, &book->tokens);
    qn_id_map_free(world, &book->by_serial);
}
