// DTLS 1.2 through OpenSSL, with bytes going in and coming out. It has no socket and no clock: the
// caller sends a handshake's last flight again when it thinks fit.
#ifndef QUOIN_TRANSPORT_LINK_DTLS_H
#define QUOIN_TRANSPORT_LINK_DTLS_H

#include "transport/link/socket.h"
#include "transport/token/token.h"

#include <openssl/bio.h>

#define DTLS_OVERHEAD 29 // a record's header and its tag

// What all the sessions of one transport share. It must not move.
typedef struct dtls_context {
    SSL_CTX *ssl;
    BIO_METHOD *exchange; // how OpenSSL gets at a session's `input` and `output`
    bool is_server;
    bool has_secret;
    token_key key;   // of a server
    token_pass pass; // of a client
    token_key cookie_key;
    int64_t period; // a cookie is good in the period in which it was made, and in the next
} dtls_context;

// Fill in `is_server` and the secret first. It reports why it fails, and must be closed even then.
bool qn_dtls_open_context(const qn_world *world, dtls_context *context);
void qn_dtls_close_context(dtls_context *context);

// It must not move.
typedef struct dtls_session {
    SSL *ssl;       // null once it is closed
    qn_bytes input; // these two of the call at hand
    udp_datagram *output;
    const dtls_context *context;
    udp_address remote;
    token_claims claims; // not to be trusted until the handshake is done
    const char *fault;   // why the handshake failed
} dtls_session;

// False for want of memory. Closing one that is zeroed or closed is ignored.
bool qn_dtls_open(dtls_session *session, const dtls_context *context);
void qn_dtls_close(dtls_session *session);

typedef enum dtls_kind {
    DTLS_FOREIGN,   // no end of ours would send it
    DTLS_HANDSHAKE, // or an alert in one
    DTLS_DATA,
} dtls_kind;

// What a datagram looks like. Only one of the right kind may be given to the calls below.
dtls_kind qn_dtls_classify(qn_bytes datagram);

// Whether it begins with a client's hello, with a cookie or without.
bool qn_dtls_is_hello(qn_bytes datagram);

typedef enum dtls_progress {
    DTLS_WAITING,
    DTLS_DONE,
    DTLS_FAILED,
} dtls_progress;

// A server's cookie exchange, which keeps nothing, so one session can serve all strangers. It is
// done once an address has echoed its cookie, and the session is then that address's. Until then
// `reply` may hold a cookie, and is no longer than the datagram.
dtls_progress qn_dtls_listen(dtls_session *session, const udp_address *from, qn_bytes datagram,
                             udp_datagram *reply);

// Carries a handshake on; the first step takes no datagram. `reply` is a whole flight, or empty.
dtls_progress qn_dtls_shake(dtls_session *session, qn_bytes datagram, udp_datagram *reply);

// After the handshake. The second is false for a record that is altered or repeated.
bool qn_dtls_seal(dtls_session *session, qn_bytes plain, udp_datagram *sealed);
bool qn_dtls_unseal(dtls_session *session, qn_bytes sealed, udp_datagram *plain);

#endif
