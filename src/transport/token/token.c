#include "transport/token/token.h"

#include "sdk/bytes.h"
#include "sdk/world_memory.h"
#include "transport/token/printable.h"

#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>
#include <openssl/sha.h>

#include <math.h>
#include <time.h>

#define DEFAULT_SECONDS 60
#define MOST_SECONDS 1e10
#define CHECK_SIZE 4

// A token's bytes. The check finds damage, which DTLS would answer with silence.
typedef struct token_bytes {
    token_pass pass;
    uint8_t check[CHECK_SIZE];
} token_bytes;
_Static_assert(sizeof(token_bytes) == TOKEN_TICKET_SIZE + TOKEN_KEY_SIZE + CHECK_SIZE, "padding");

static qn_status fail_in_openssl(const qn_world *world, const char *action) {
    const char *why = ERR_reason_error_string(ERR_peek_last_error());
    ERR_clear_error();
    return qn_fail(world, QN_ERROR_IO, "OpenSSL cannot %s: %s", action,
                   why != NULL ? why : "it gives no reason");
}

bool qn_token_random(const qn_world *world, void *bytes, size_t size) {
    if (RAND_bytes(bytes, (int)size) != 1) {
        fail_in_openssl(world, "give random numbers");
        return false;
    }
    return true;
}

// The key itself serves only to derive others. A label is shorter than a ticket, so that no two
// uses have the same input.
static bool derive(const token_key *key, const void *input, size_t size, token_key *derived) {
    return HMAC(EVP_sha256(), key->bytes, sizeof key->bytes, input, size, derived->bytes, NULL) !=
           NULL;
}

// Null on failure. The caller frees it.
static EVP_CIPHER_CTX *begin_cipher(const token_key *key, const uint8_t *nonce, bool seals) {
    static const char label[] = "quoin ticket 1";
    token_key sealing;
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    bool is_ready =
        cipher != NULL && derive(key, label, sizeof label - 1, &sealing) &&
        EVP_CipherInit_ex(cipher, EVP_chacha20_poly1305(), NULL, sealing.bytes, nonce, seals) == 1;
    OPENSSL_cleanse(&sealing, sizeof sealing);
    if (!is_ready) {
        EVP_CIPHER_CTX_free(cipher);
        return NULL;
    }
    return cipher;
}

// The ticket has its nonce already.
static bool seal(const token_key *key, const uint8_t *claims, uint8_t *ticket) {
    uint8_t *sealed = ticket + TOKEN_NONCE_SIZE;
    uint8_t *tag = sealed + TOKEN_CLAIMS_SIZE;
    int length = 0;
    EVP_CIPHER_CTX *cipher = begin_cipher(key, ticket, true);
    bool done = cipher != NULL &&
                EVP_CipherUpdate(cipher, sealed, &length, claims, TOKEN_CLAIMS_SIZE) == 1 &&
                EVP_CipherFinal_ex(cipher, tag, &length) == 1 &&
                EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_GET_TAG, TOKEN_TAG_SIZE, tag) == 1;
    EVP_CIPHER_CTX_free(cipher);
    return done;
}

static bool unseal(const token_key *key, const uint8_t *ticket, uint8_t *claims) {
    const uint8_t *sealed = ticket + TOKEN_NONCE_SIZE;
    uint8_t tag[TOKEN_TAG_SIZE];
    memcpy(tag, sealed + TOKEN_CLAIMS_SIZE, sizeof tag);
    int length = 0;
    EVP_CIPHER_CTX *cipher = begin_cipher(key, ticket, false);
    bool done = cipher != NULL &&
                EVP_CipherUpdate(cipher, claims, &length, sealed, TOKEN_CLAIMS_SIZE) == 1 &&
                EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_SET_TAG, sizeof tag, tag) == 1 &&
                EVP_CipherFinal_ex(cipher, tag, &length) == 1;
    EVP_CIPHER_CTX_free(cipher);
    return done;
}

bool qn_token_open(const token_key *key, const uint8_t *ticket, token_claims *claims,
                   token_key *shared) {
    uint8_t bytes[TOKEN_CLAIMS_SIZE];
    if (!unseal(key, ticket, bytes) || !derive(key, ticket, TOKEN_TICKET_SIZE, shared)) {
        return false;
    }
    // The tag is as good as random even if a backend counts its nonces.
    const uint8_t *tag = ticket + TOKEN_NONCE_SIZE + TOKEN_CLAIMS_SIZE;
    *claims = (token_claims){.serial = qn_load_u64(tag), .expires = (int64_t)qn_load_u64(bytes)};
    memcpy(claims->user, bytes + sizeof(uint64_t), QN_MAX_USER);
    // A backend may make its own tokens.
    return claims->user[0] != '\0' && qn_printable_check(claims->user);
}

static bool make_check(const token_pass *pass, uint8_t *check) {
    uint8_t digest[SHA256_DIGEST_LENGTH];
    if (SHA256((const uint8_t *)pass, sizeof *pass, digest) == NULL) {
        return false;
    }
    memcpy(check, digest, CHECK_SIZE);
    return true;
}

bool qn_token_read_key(const qn_world *world, secret_source source, token_key *key) {
    return qn_secret_read(world, SECRET_KEY, source, key->bytes, sizeof key->bytes);
}

static bool verify(const qn_world *world, const token_bytes *token) {
    uint8_t check[CHECK_SIZE];
    if (!make_check(&token->pass, check)) {
        fail_in_openssl(world, "check a token");
        return false;
    }
    if (memcmp(check, token->check, CHECK_SIZE) != 0) {
        qn_fail(world, QN_ERROR_INVALID, "the token is damaged");
        return false;
    }
    return true;
}

bool qn_token_read_pass(const qn_world *world, secret_source source, token_pass *pass) {
    token_bytes token = {0};
    bool is_valid = qn_secret_read(world, SECRET_TOKEN, source, (uint8_t *)&token, sizeof token) &&
                    verify(world, &token);
    *pass = token.pass;
    OPENSSL_cleanse(&token, sizeof token);
    return is_valid;
}

qn_status qn_key_make(const qn_world *world, qn_secret *key) {
    token_key made;
    if (RAND_priv_bytes(made.bytes, sizeof made.bytes) != 1) {
        return fail_in_openssl(world, "give random numbers");
    }
    qn_secret_spell(SECRET_KEY, made.bytes, sizeof made.bytes, key);
    OPENSSL_cleanse(&made, sizeof made);
    return QN_OK;
}

static qn_status write_claims(const qn_world *world, const qn_token_desc *desc, uint8_t *claims) {
    size_t length = desc->user != NULL ? strlen(desc->user) : 0;
    if (length == 0 || length > QN_MAX_USER || !qn_printable_check(desc->user)) {
        return qn_fail(world, length > QN_MAX_USER ? QN_ERROR_LIMIT : QN_ERROR_INVALID,
                       "a token's user must be 1 to %d bytes of UTF-8 without control characters",
                       QN_MAX_USER);
    }
    if (!(desc->seconds >= 0 && desc->seconds <= MOST_SECONDS)) {
        return qn_fail(world, QN_ERROR_INVALID, "a token's seconds must be from 0 to %.0f",
                       MOST_SECONDS);
    }
    // This also finds a time that was given in milliseconds.
    if (desc->issued < 0 || (double)desc->issued > MOST_SECONDS) {
        return qn_fail(world, QN_ERROR_INVALID, "a token's time of issue is in seconds since 1970");
    }
    int64_t issued = desc->issued != 0 ? desc->issued : (int64_t)time(NULL);
    int64_t seconds = desc->seconds > 0 ? (int64_t)ceil(desc->seconds) : DEFAULT_SECONDS;
    qn_store_little(claims, (uint64_t)(issued + seconds), sizeof(uint64_t));
    memcpy(claims + sizeof(uint64_t), desc->user, length);
    return QN_OK;
}

static qn_status issue(const qn_world *world, const token_key *key, const uint8_t *claims,
                       qn_secret *token) {
    token_bytes made;
    token_pass *pass = &made.pass;
    bool done = RAND_bytes(pass->ticket, TOKEN_NONCE_SIZE) == 1 &&
                seal(key, claims, pass->ticket) &&
                derive(key, pass->ticket, sizeof pass->ticket, &pass->shared) &&
                make_check(pass, made.check);
    if (done) {
        qn_secret_spell(SECRET_TOKEN, (const uint8_t *)&made, sizeof made, token);
    }
    OPENSSL_cleanse(&made, sizeof made);
    return done ? QN_OK : fail_in_openssl(world, "make a token");
}

qn_status qn_token_make(const qn_world *world, const qn_token_desc *desc, qn_secret *token) {
    const qn_token_desc given = desc != NULL ? *desc : (qn_token_desc){0};
    uint8_t claims[TOKEN_CLAIMS_SIZE] = {0};
    qn_status status = write_claims(world, &given, claims);
    if (status != QN_OK) {
        return status;
    }
    token_key key;
    bool has_key = qn_token_read_key(world, (secret_source){given.key, given.key_file}, &key);
    status = has_key ? issue(world, &key, claims, token) : qn_last_failure(world);
    OPENSSL_cleanse(&key, sizeof key);
    return status;
}
