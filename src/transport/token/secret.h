// Keys and tokens as text, and in files. No failure's message shows any part of one.
#ifndef QUOIN_TRANSPORT_TOKEN_SECRET_H
#define QUOIN_TRANSPORT_TOKEN_SECRET_H

#include <quoin/token.h>

typedef enum secret_kind {
    SECRET_KEY,
    SECRET_TOKEN,
} secret_kind;

// Where the game says that a secret is: at most one of these.
typedef struct secret_source {
    const char *text;
    const char *file;
} secret_source;

bool qn_secret_is_given(secret_source source);

// Gives the bytes that the secret spells, which must be just so many. It reports why it fails.
bool qn_secret_read(const qn_world *world, secret_kind kind, secret_source source, uint8_t *bytes,
                    size_t size);
void qn_secret_spell(secret_kind kind, const uint8_t *bytes, size_t size, qn_secret *secret);

// `hex` takes twice the size, and a zero byte.
void qn_hex_write(const uint8_t *bytes, size_t size, char *hex);

// False unless the text is just twice the size in digits.
bool qn_hex_read(const char *hex, size_t length, uint8_t *bytes, size_t size);

#endif
