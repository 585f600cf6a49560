#include "transport/link/dtls.h"

#include "sdk/bytes.h"

#include <openssl/err.h>
#include <openssl/hmac.h>
#include <openssl/ssl.h>

#include <limits.h>

// OpenSSL's only suite that has a pre-shared key, forward secrecy by elliptic curves, and AEAD.
#define SUITE "ECDHE-PSK-CHACHA20-POLY1305"
#define COOKIE_SIZE 16

// Without a token, both ends use this identity and a key of zeros. The key exchange still keeps out
// whoever only listens.
#define ANYONE "anyone"

static dtls_session *session_of(const SSL *ssl) {
    return SSL_get_app_data(ssl);
}

static bool compute_cookie(const dtls_session *session, int64_t period, uint8_t *cookie) {
    uint8_t subject[sizeof session->remote + sizeof period];
    memcpy(subject, &session->remote, sizeof session->remote);
    memcpy(subject + sizeof session->remote, &period, sizeof period);
    const token_key *key = &session->context->cookie_key;
    uint8_t digest[EVP_MAX_MD_SIZE];
    if (HMAC(EVP_sha256(), key, sizeof *key, subject, sizeof subject, digest, NULL) == NULL) {
        return false;
    }
    memcpy(cookie, digest, COOKIE_SIZE);
    return true;
}

static int make_cookie(SSL *ssl, unsigned char *cookie, unsigned *length) {
    *length = COOKIE_SIZE;
    return compute_cookie(session_of(ssl), session_of(ssl)->context->period, cookie);
}

static int check_cookie(SSL *ssl, const unsigned char *cookie, unsigned length) {
    const dtls_session *session = session_of(ssl);
    if (length != COOKIE_SIZE) {
        return false;
    }
    for (int age = 0; age < 2; age++) {
        uint8_t expected[COOKIE_SIZE];
        if (compute_cookie(session, session->context->period - age, expected) &&
            CRYPTO_memcmp(cookie, expected, COOKIE_SIZE) == 0) {
            return true;
        }
    }
    return false;
}

static unsigned give_identity(SSL *ssl, const char *hint, char *identity, unsigned identity_space,
                              unsigned char *shared, unsigned shared_space) {
    (void)hint;
    const dtls_context *context = session_of(ssl)->context;
    if (identity_space <= 2 * TOKEN_TICKET_SIZE || shared_space < TOKEN_KEY_SIZE) {
        return 0;
    }
    if (context->has_secret) {
        qn_hex_write(context->pass.ticket, TOKEN_TICKET_SIZE, identity);
        memcpy(shared, &context->pass.shared, TOKEN_KEY_SIZE);
    } else {
        memcpy(identity, ANYONE, sizeof ANYONE);
        memset(shared, 0, TOKEN_KEY_SIZE);
    }
    return TOKEN_KEY_SIZE;
}

// Returns why the identity is refused, or null.
static const char *open_identity(dtls_session *session, const char *identity, token_key *shared) {
    bool is_anyone = strcmp(identity, ANYONE) == 0;
    if (!session->context->has_secret) {
        return is_anyone ? NULL : "it has a token, and the server has no key";
    }
    if (is_anyone) {
        return "it has no token";
    }
    uint8_t ticket[TOKEN_TICKET_SIZE];
    if (!qn_hex_read(identity, strlen(identity), ticket, sizeof ticket) ||
        !qn_token_open(&session->context->key, ticket, &session->claims, shared)) {
        return "its token was not made with the server's key";
    }
    return NULL;
}

// An expired token passes here. Its holder may be resuming, and if not, is told so in a way that
// nobody else could forge.
static unsigned take_identity(SSL *ssl, const char *identity, unsigned char *shared,
                              unsigned shared_space) {
    dtls_session *session = session_of(ssl);
    token_key derived = {{0}};
    session->fault = open_identity(session, identity, &derived);
    bool is_known = session->fault == NULL && shared_space >= sizeof derived;
    if (is_known) {
        memcpy(shared, &derived, sizeof derived);
    }
    OPENSSL_cleanse(&derived, sizeof derived);
    return is_known ? TOKEN_KEY_SIZE : 0;
}

// OpenSSL's timer follows the time of day, and would send flights again from within any read. This
// puts it off for over an hour.
static unsigned put_off_timer(SSL *ssl, unsigned microseconds) {
    (void)ssl;
    (void)microseconds;
    return UINT_MAX;
}

static int read_input(BIO *bio, char *bytes, int space) {
    dtls_session *session = BIO_get_data(bio);
    size_t length = session->input.length;
    BIO_clear_retry_flags(bio);
    if (length == 0 || length > (size_t)space) {
        BIO_set_retry_read(bio);
        return -1;
    }
    memcpy(bytes, session->input.data, length);
    session->input.length = 0;
    return (int)length;
}

// All that one call writes makes one datagram, so a flight arrives whole or not at all. What has no
// place is as good as lost.
static int write_output(BIO *bio, const char *bytes, int length) {
    udp_datagram *output = ((const dtls_session *)BIO_get_data(bio))->output;
    if (output != NULL && (size_t)length <= UDP_MOST_BYTES - output->length) {
        memcpy(output->bytes + output->length, bytes, (size_t)length);
        output->length += (size_t)length;
    }
    return length;
}

static long answer_control(BIO *bio, int command, long number, void *pointer) {
    (void)bio;
    (void)number;
    (void)pointer;
    return command == BIO_CTRL_FLUSH;
}

static bool make_exchange(dtls_context *context) {
    context->exchange = BIO_meth_new(BIO_TYPE_SOURCE_SINK, "quoin");
    return context->exchange != NULL && BIO_meth_set_read(context->exchange, read_input) == 1 &&
           BIO_meth_set_write(context->exchange, write_output) == 1 &&
           BIO_meth_set_ctrl(context->exchange, answer_control) == 1;
}

static bool configure(SSL_CTX *ssl, bool is_server) {
    SSL_CTX_set_options(ssl, SSL_OP_NO_QUERY_MTU | SSL_OP_NO_TICKET | SSL_OP_NO_RENEGOTIATION |
                                 SSL_OP_NO_COMPRESSION);
    SSL_CTX_set_session_cache_mode(ssl, SSL_SESS_CACHE_OFF);
    // This also bounds what is set aside for a handshake message that comes in fragments.
    SSL_CTX_set_max_cert_list(ssl, 0);
    if (is_server) {
        SSL_CTX_set_cookie_generate_cb(ssl, make_cookie);
        SSL_CTX_set_cookie_verify_cb(ssl, check_cookie);
        SSL_CTX_set_psk_server_callback(ssl, take_identity);
    } else {
        SSL_CTX_set_psk_client_callback(ssl, give_identity);
    }
    return SSL_CTX_set_min_proto_version(ssl, DTLS1_2_VERSION) == 1 &&
           SSL_CTX_set_max_proto_version(ssl, DTLS1_2_VERSION) == 1 &&
           SSL_CTX_set_cipher_list(ssl, SUITE) == 1 &&
           SSL_CTX_set1_groups_list(ssl, "X25519") == 1 &&
           SSL_CTX_set_max_send_fragment(ssl, UDP_MOST_BYTES) == 1;
}

bool qn_dtls_open_context(const qn_world *world, dtls_context *context) {
    context->ssl = SSL_CTX_new(context->is_server ? DTLS_server_method() : DTLS_client_method());
    if (context->ssl == NULL || !make_exchange(context) ||
        !configure(context->ssl, context->is_server)) {
        const char *why = ERR_reason_error_string(ERR_peek_last_error());
        ERR_clear_error();
        qn_fail(world, QN_ERROR_IO, "OpenSSL cannot set up DTLS 1.2 with " SUITE ": %s",
                why != NULL ? why : "it gives no reason");
        return false;
    }
    return qn_token_random(world, &context->cookie_key, sizeof context->cookie_key);
}

void qn_dtls_close_context(dtls_context *context) {
    SSL_CTX_free(context->ssl);
    BIO_meth_free(context->exchange);
    OPENSSL_cleanse(context, sizeof *context);
}

bool qn_dtls_open(dtls_session *session, const dtls_context *context) {
    *session = (dtls_session){.ssl = SSL_new(context->ssl), .context = context};
    BIO *bio = BIO_new(context->exchange);
    if (session->ssl == NULL || bio == NULL || SSL_set_app_data(session->ssl, session) != 1) {
        BIO_free(bio);
        qn_dtls_close(session);
        ERR_clear_error();
        return false;
    }
    BIO_set_data(bio, session);
    BIO_set_init(bio, 1);
    SSL_set_bio(session->ssl, bio, bio);
    SSL_set_mtu(session->ssl, UDP_MOST_BYTES);
    DTLS_set_timer_cb(session->ssl, put_off_timer);
    if (context->is_server) {
        SSL_set_accept_state(session->ssl);
    } else {
        SSL_set_connect_state(session->ssl);
    }
    return true;
}

void qn_dtls_close(dtls_session *session) {
    SSL_free(session->ssl);
    session->ssl = NULL;
}

// OpenSSL 3.0 ends a session on a record that is too short for its tag, which anyone could send.
// So data is just one record, of the right epoch and of a length that could be genuine.
dtls_kind qn_dtls_classify(qn_bytes datagram) {
    const uint8_t *header = datagram.data;
    if (datagram.length < DTLS1_RT_HEADER_LENGTH || datagram.length > UDP_MOST_BYTES ||
        header[1] != DTLS1_VERSION_MAJOR) {
        return DTLS_FOREIGN;
    }
    if (header[0] >= SSL3_RT_CHANGE_CIPHER_SPEC && header[0] <= SSL3_RT_HANDSHAKE) {
        return DTLS_HANDSHAKE;
    }
    unsigned epoch = (unsigned)header[3] << 8 | header[4];
    size_t length = (size_t)header[11] << 8 | header[12];
    bool is_data = header[0] == SSL3_RT_APPLICATION_DATA && epoch == 1 &&
                   header[2] == (DTLS1_2_VERSION & 0xFF) && datagram.length > DTLS_OVERHEAD &&
                   length == datagram.length - DTLS1_RT_HEADER_LENGTH;
    return is_data ? DTLS_DATA : DTLS_FOREIGN;
}

bool qn_dtls_is_hello(qn_bytes datagram) {
    return datagram.length > DTLS1_RT_HEADER_LENGTH && datagram.data[0] == SSL3_RT_HANDSHAKE &&
           datagram.data[DTLS1_RT_HEADER_LENGTH] == SSL3_MT_CLIENT_HELLO;
}

// Comes before each call into OpenSSL that may read or write. `output` may be null.
static void offer(dtls_session *session, qn_bytes input, udp_datagram *output) {
    session->input = input;
    session->output = output;
    if (output != NULL) {
        output->length = 0;
    }
}

dtls_progress qn_dtls_listen(dtls_session *session, const udp_address *from, qn_bytes datagram,
                             udp_datagram *reply) {
    session->remote = *from;
    offer(session, datagram, reply);
    BIO_ADDR *unused = BIO_ADDR_new();
    int result = unused != NULL ? DTLSv1_listen(session->ssl, unused) : -1;
    BIO_ADDR_free(unused);
    ERR_clear_error();
    // Whoever forges a sender's address gains no bytes by it.
    if (reply->length > datagram.length) {
        reply->length = 0;
    }
    if (result < 0) {
        return DTLS_FAILED;
    }
    return result > 0 ? DTLS_DONE : DTLS_WAITING;
}

static const char *explain_failure(const dtls_session *session) {
    if (ERR_GET_REASON(ERR_peek_error()) != SSL_AD_REASON_OFFSET + SSL_AD_UNKNOWN_PSK_IDENTITY) {
        return "the DTLS handshake failed";
    }
    if (session->context->has_secret) {
        return "the server does not have the key that the token was made with";
    }
    return "the server admits only those who have a token";
}

dtls_progress qn_dtls_shake(dtls_session *session, qn_bytes datagram, udp_datagram *reply) {
    // SSL_get_error would take the program's own earlier errors for ours.
    ERR_clear_error();
    offer(session, datagram, reply);
    int result = SSL_do_handshake(session->ssl);
    dtls_progress progress = DTLS_DONE;
    if (result != 1) {
        bool waits = SSL_get_error(session->ssl, result) == SSL_ERROR_WANT_READ;
        progress = waits ? DTLS_WAITING : DTLS_FAILED;
    }
    if (progress == DTLS_FAILED && session->fault == NULL) {
        session->fault = explain_failure(session);
    }
    ERR_clear_error();
    return progress;
}

bool qn_dtls_seal(dtls_session *session, qn_bytes plain, udp_datagram *sealed) {
    assert(plain.length > 0 && plain.length + DTLS_OVERHEAD <= UDP_MOST_BYTES);
    offer(session, (qn_bytes){0}, sealed);
    if (SSL_write(session->ssl, plain.data, (int)plain.length) <= 0) {
        ERR_clear_error();
        return false;
    }
    return sealed->length > 0;
}

bool qn_dtls_unseal(dtls_session *session, qn_bytes sealed, udp_datagram *plain) {
    offer(session, sealed, NULL);
    int length = SSL_read(session->ssl, plain->bytes, UDP_MOST_BYTES);
    if (length <= 0) {
        ERR_clear_error();
        return false;
    }
    plain->length = (size_t)length;
    return true;
}
